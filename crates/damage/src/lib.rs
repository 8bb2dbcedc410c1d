//! Damages as declared parameters that become byte edits.
