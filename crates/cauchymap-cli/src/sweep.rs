//! `cauchymap sweep`.

#[derive(clap::Args)]
pub struct Sweep {}

impl Sweep {
    pub fn run(self) -> cauchymap_io::Result<()> {
        Err(cauchymap_io::Error::Usage("sweep is not built yet".into()))
    }
}
