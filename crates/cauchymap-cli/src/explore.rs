//! `cauchymap explore`.

#[derive(clap::Args)]
pub struct Explore {}

impl Explore {
    pub fn run(self) -> cauchymap_io::Result<()> {
        Err(cauchymap_io::Error::Usage("explore is not built yet".into()))
    }
}
