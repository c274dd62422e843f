//! The names that a session's saves get. They come from the command line alone, and never replace a file.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cauchymap_io::{Error, Result, Table, write_whole};
use serde_json::{Value, json};

use crate::outputs::{Kind, Outputs};

const KINDS: [Kind; 3] = [Kind::Png, Kind::Svg, Kind::Html];

pub struct Saves {
    asked: Outputs,
    inputs: Vec<PathBuf>,
}

/// The files of one save.
pub struct Save {
    pub outputs: Outputs,
    settings: PathBuf,
}

/// `map.csv` is `map-2.csv` the second time.
fn numbered(path: &Path, number: usize) -> PathBuf {
    let mut name = OsString::from(path.file_stem().unwrap_or_default());
    name.push(if number > 1 { format!("-{number}.") } else { ".".into() });
    name.push(path.extension().unwrap_or_default());
    path.with_file_name(name)
}

impl Saves {
    pub fn new(paths: &[PathBuf], inputs: Vec<PathBuf>) -> Result<Self> {
        if paths.iter().any(|path| path.as_os_str() == "-") {
            return Err(Error::Usage(
                "-o - is not for explore, which may save many times; name a file".into(),
            ));
        }
        Ok(Self { asked: Outputs::new(&KINDS, paths, None, inputs.clone(), "tsne", false)?, inputs })
    }

    pub fn check(&mut self, table: &Table) -> Result<()> {
        self.asked.check(table)
    }

    /// The first number at which all the names are free.
    pub fn next(&self) -> Result<Save> {
        let mut number = 1;
        loop {
            let paths: Vec<PathBuf> = self.asked.paths().map(|path| numbered(path, number)).collect();
            let settings = paths[0].with_extension("settings.json");
            if paths.iter().chain([&settings]).all(|path| path.symlink_metadata().is_err()) {
                let outputs = Outputs::new(&KINDS, &paths, None, self.inputs.clone(), "tsne", false)?;
                return Ok(Save { outputs, settings });
            }
            number += 1;
        }
    }
}

impl Save {
    /// Writes the record beside the outputs, and returns the names of all the files.
    pub fn finish(self, record: &mut Value) -> Result<Vec<String>> {
        let paths = self.outputs.paths().chain([self.settings.as_path()]);
        let files: Vec<String> = paths.map(|path| path.display().to_string()).collect();
        (record["version"], record["outputs"]) = (json!(env!("CARGO_PKG_VERSION")), json!(files));
        write_whole(&self.settings, |file| Ok(serde_json::to_writer_pretty(file, record)?))?;
        Ok(files)
    }
}
