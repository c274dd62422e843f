//! Reads people's files as they are, and writes maps.
//!
//! Every format gives one [`Table`]. The functions here use rayon, so call them inside a pool.

mod error;
mod model_file;
mod prepare;
mod read;
mod table;
mod write;

pub use error::{Error, Result};
pub use model_file::{Placed, SavedModel};
pub use prepare::{
    Classes, Fill, Graph, Preparation, PrepareOptions, Prepared, Recipe, Role, Scale, find_column,
};
pub use read::{ReadOptions, Stream, read};
pub use table::{
    Acquisition, Block, Cells, Channel, Column, Floats, Origin, Source, Sparsity, Spillover, Table, Texts,
    is_missing,
};
pub use write::{Output, TableFormat, TableWriter, abandon_writes, check_output, write_table, write_whole};
