//! The stored format of plans, observations, blobs and seals.
