//! `cauchymap explore`, through its server. The page itself is tested in `web/tests`.

mod explorer;
mod server;
mod steering;
