//! What in a map to believe.
