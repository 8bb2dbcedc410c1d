//! The second opinion on sealed evidence.
