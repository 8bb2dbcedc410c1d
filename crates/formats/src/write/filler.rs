//! Bytes for padding.
