//! Runs a program on a file and reports facts.
