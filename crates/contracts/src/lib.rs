//! Rules over model outputs, and the operators that mutate those outputs.
