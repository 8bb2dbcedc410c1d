//! Renders evidence for people and programs.
