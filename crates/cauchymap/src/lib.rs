//! Fast t-SNE: a map in one, two or three dimensions of rows that have many.
//!
//! ```
//! use cauchymap::{Input, Matrix, Model, Options, Runner};
//!
//! // Two clouds of 100 rows in five columns.
//! let values: Vec<f32> = (0..1000).map(|i| (i as f32 * 1.7).sin() + 10.0 * (i / 500) as f32).collect();
//! let data = Matrix::dense(values, 200, 5)?;
//! let runner = &mut Runner::new(None)?;
//!
//! let map = cauchymap::fit(Input::Features(&data), &Options::default(), runner)?;
//! assert_eq!(map.coordinates.len(), 200 * 2);
//!
//! // Place a new row on the finished map.
//! let model = Model::new(&map, Some(data))?;
//! let placed = model.transform(&Matrix::dense(vec![0.1f32; 5], 1, 5)?, runner)?;
//! assert_eq!(placed.coordinates.len(), 2);
//! # Ok::<(), cauchymap::Error>(())
//! ```
//!
//! [`fit`] runs the stages in order, and each is a value that can be kept and used again:
//!
//! ```
//! # use std::sync::Arc;
//! # use cauchymap::*;
//! # let values: Vec<f32> = (0..1000).map(|i| (i as f32 * 1.7).sin() + 10.0 * (i / 500) as f32).collect();
//! # let data = Matrix::dense(values, 200, 5)?;
//! # let runner = &mut Runner::new(None)?;
//! let input = Input::Features(&data);
//! let plan = Options::default().plan(input)?;
//! let neighbors = Neighbors::search(input, &plan, runner)?;
//! for perplexity in [10.0, 30.0] {
//!     let plan = Options { perplexity: vec![perplexity], ..Options::default() }.plan(input)?;
//!     let nearest = Neighbors::search(Input::Neighbors(&neighbors), &plan, runner)?;
//!     let affinities = Arc::new(Affinities::calibrate(nearest, &plan, runner)?);
//!     let start = cauchymap::start(Some(&data), &affinities, &plan, runner)?;
//!     let mut descent = Descent::new(affinities, &start, &plan, runner)?;
//!     descent.advance(100, runner)?;
//!     let halfway = descent.kl(runner)?;
//!     descent.finish(runner)?;
//!     assert!(descent.kl(runner)? < halfway);
//! }
//! # Ok::<(), cauchymap::Error>(())
//! ```

mod affinity;
mod descent;
mod error;
mod fit;
mod forces;
mod graph;
mod matrix;
mod memory;
mod metric;
mod model;
mod neighbors;
mod options;
mod outliers;
mod pca;
mod plan;
pub mod quality;
mod rows;
mod runner;
mod sampling;
mod simd;
mod start;

pub use affinity::Affinities;
pub use descent::{Descent, Schedule};
pub use error::{Error, Result};
pub use fit::{Map, fit, reduce, sweep};
pub use matrix::{Matrix, Pattern, Values};
pub use metric::{Distance, Metric};
pub use model::{Coverage, Model, ModelParts, Placement, Sample, Stray};
pub use neighbors::{Neighbors, Precision, Refinement};
pub use options::{Algorithm, Init, Method, Options, Preset, Regime};
pub use outliers::Outliers;
pub use pca::Pca;
pub use plan::{Input, Plan, Scale};
pub use runner::{Observer, Runner, Stage};
pub use start::start;
