//! The public interface against plain references, and on inputs that are hard to map.

mod affinities;
mod family;
mod hard_inputs;
mod maps;
mod neighbors;
mod placement;
mod support;
