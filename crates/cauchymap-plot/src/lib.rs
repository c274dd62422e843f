//! Pictures of maps. A [`Scene`] is a list of marks that knows nothing of file formats; [`Scene::png`] and
//! [`Scene::svg`] draw it, and [`gif`] plays several.
//!
//! ```
//! use cauchymap_plot::{Colors, Scene};
//!
//! let points = [0.0, 0.0, 1.0, 0.5, 4.0, 3.0];
//! let colors = Colors::categories("kind", [Some("a"), Some("a"), Some("b")]);
//! let png = Scene::new("Three points", &points, 2, Some(&colors)).png();
//! assert!(png.starts_with(b"\x89PNG"));
//! ```

mod align;
mod animation;
mod camera;
mod colors;
mod font;
mod labels;
mod legend;
mod mark;
mod palette;
mod panel;
mod raster;
mod scene;
mod svg;
mod text;

pub use align::align;
pub use animation::gif;
pub use colors::{Class, Colors, Key};
pub use mark::Rgb;
pub use palette::{GREY, PLAIN, ramp};
pub use panel::Panel;
pub use scene::{Scene, Style};
