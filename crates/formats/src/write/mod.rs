//! Files of an exact size.
