//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempPath;

use crate::error::{Error, Result, ensure};

/// The temporary files being written; `None` once writing has been abandoned.
static UNFINISHED: Mutex<Option<Vec<PathBuf>>> = Mutex::new(Some(Vec::new()));

fn unfinished() -> MutexGuard<'static, Option<Vec<PathBuf>>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes the temporary files of every [`write_whole`] in progress, and makes those and later calls fail.
/// Call it on Ctrl-C just before ending the process, from a thread and not from a raw signal handler.
pub fn abandon_writes() {
    let mut unfinished = unfinished();
    for path in unfinished.take().into_iter().flatten() {
        let _ = fs::remove_file(path);
    }
}

/// Refuses an output that is one of the inputs under any name, is a folder, or has no folder to go in.
pub fn check_output(path: &Path, inputs: &[impl AsRef<Path>]) -> Result<()> {
    if path.as_os_str() == "-" {
        return Ok(());
    }
    let name = path.display();
    ensure!(!path.is_dir(), "{name} is a folder; name a file to write");
    ensure!(folder_of(path).is_dir(), "the folder for {name} does not exist; create it or write elsewhere");
    // Comparing opens both files, which would block on a named pipe.
    let same = |input: &Path| input.is_file() && same_file::is_same_file(input, path).unwrap_or(false);
    ensure!(
        !(path.is_file() && inputs.iter().any(|input| same(input.as_ref()))),
        "{name} is an input and is never overwritten; choose another name with -o"
    );
    Ok(())
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Writes a temporary file beside `path`, and renames it once it is complete. On any failure an existing
/// file is untouched and nothing is left behind. Wrap other errors with [`io::Error::other`].
pub fn write_whole(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> Result<()> {
    let written = Unfinished::new(path).and_then(|file| file.fill(write).and_then(|()| file.finish()));
    written.map_err(Error::writing(path))
}

/// A file that is being written. Dropped before it is finished, it is removed.
pub(super) struct Unfinished {
    file: File,
    /// Its name for now, and in the end. A pipe or a device is written to where it is.
    names: Option<(TempPath, PathBuf)>,
}

fn abandoned() -> io::Error {
    io::Error::other("interrupted")
}

impl Unfinished {
    pub fn new(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Ok(Self { file: File::options().write(true).open(path)?, names: None });
        }
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        let begun = {
            let mut unfinished = unfinished();
            let unfinished = unfinished.as_mut().ok_or_else(abandoned)?;
            let create = |path: &Path| File::options().write(true).create_new(true).open(path);
            let (file, temporary) = tempfile::Builder::new()
                .prefix(".cauchymap-")
                .make_in(folder_of(&target), create)?
                .into_parts();
            unfinished.push(temporary.to_path_buf());
            Self { file, names: Some((temporary, target)) }
        };
        existing.map_or(Ok(()), |existing| begun.file.set_permissions(existing.permissions()))?;
        Ok(begun)
    }

    pub fn fill(&self, write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> io::Result<()> {
        let mut buffer = BufWriter::with_capacity(1 << 18, &self.file);
        write(&mut buffer)?;
        buffer.flush()
    }

    pub fn finish(mut self) -> io::Result<()> {
        if self.names.is_some() {
            self.file.sync_data()?;
        }
        self.end(|temporary, target| temporary.persist(target).map_err(|failure| failure.error))
    }

    /// The temporary file is renamed or removed under the lock, so that Ctrl-C cannot come between.
    fn end(&mut self, last_act: impl FnOnce(TempPath, PathBuf) -> io::Result<()>) -> io::Result<()> {
        let Some((temporary, target)) = self.names.take() else { return Ok(()) };
        let mut unfinished = unfinished();
        unfinished.as_mut().ok_or_else(abandoned)?.retain(|path| *path != *temporary);
        last_act(temporary, target)
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        let _ = self.end(|temporary, _| temporary.close());
    }
}
