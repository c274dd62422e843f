//! Pictures of maps. A [`Scene`] is a list of marks that knows nothing of file formats; [`Scene::png`] draws it.
//!
//! ```
//! use cauchymap_plot::{Colors, Scene};
//!
//! let points = [0.0, 0.0, 1.0, 0.5, 4.0, 3.0];
//! let colors = Colors::categories("kind", [Some("a"), Some("a"), Some("b")]);
//! let png = Scene::new("Three points", &points, 2, Some(&colors)).png();
//! assert!(png.starts_with(b"\x89PNG"));
//! ```

mod colors;
mod font;
mod legend;
mod mark;
mod panel;
mod raster;
mod scene;
mod tags;

pub use colors::{Class, Colors, GREY, Key, PLAIN, ramp};
pub use mark::Rgb;
pub use scene::Scene;
