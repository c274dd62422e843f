//! A map as one HTML file that works offline: the viewer from `web/`, and the data that it shows.
//!
//! ```
//! use cauchymap_io::Column;
//! use cauchymap_view::{Page, Panel};
//!
//! let mut page = Page::new("Three points", 3, &[])?;
//! page.add_map(Panel { coordinates: &[0.0, 0.0, 1.0, 0.5, 4.0, 3.0], ..Panel::default() })?;
//! page.add_column(&Column::from_text("kind", ["a", "a", "b"]), true)?;
//! assert!(page.html()?.starts_with("<!doctype html>"));
//! # Ok::<(), cauchymap_io::Error>(())
//! ```

mod coloring;
mod column;
mod contents;
mod features;
mod pack;
mod page;

pub use coloring::Coloring;
pub use page::{Findings, Island, Page, Panel};
