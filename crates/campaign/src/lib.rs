//! Prepares, controls, evaluates and merges a plan.
