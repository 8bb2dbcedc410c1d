//! A file's named byte ranges.
