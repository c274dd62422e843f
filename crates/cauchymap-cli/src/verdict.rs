//! What to believe in a map, in plain words.
