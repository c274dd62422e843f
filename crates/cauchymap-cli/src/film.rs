//! The descent as an animation and as snapshots.
