//! `cauchymap score`.

#[derive(clap::Args)]
pub struct Score {}

impl Score {
    pub fn run(self) -> cauchymap_io::Result<()> {
        Err(cauchymap_io::Error::Usage("score is not built yet".into()))
    }
}
