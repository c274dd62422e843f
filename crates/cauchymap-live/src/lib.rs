//! A t-SNE run that is watched and steered from a browser.
//!
//! A [`Session`] runs on the calling thread and knows nothing of HTTP. It takes orders from a queue, and leaves
//! its newest frame where any number of readers can take it, so that none of them can hold it up. [`serve`]
//! passes both over a loopback port.

mod data;
mod frame;
mod guard;
mod link;
mod lists;
mod run;
mod server;
mod session;

pub use data::Data;
pub use link::{Link, Remote, link};
pub use server::serve;
pub use session::{Host, Session, Snapshot};

/// The page, as a template for the viewer's data.
pub const TEMPLATE: &str = include_str!("../assets/page.html");
