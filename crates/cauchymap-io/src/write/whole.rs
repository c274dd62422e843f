//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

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

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Writes a temporary file beside `path`, and renames it once it is complete. On any failure an existing
/// file is untouched and nothing is left behind. Wrap other errors with [`io::Error::other`].
pub fn write_whole(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> Result<()> {
    replace(path, write).map_err(Error::writing(path))
}

fn replace(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> io::Result<()> {
    let fill = |file: &File| {
        let mut buffer = BufWriter::with_capacity(1 << 18, file);
        write(&mut buffer)?;
        buffer.flush()
    };
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        // A pipe or a device is written to, not replaced.
        return fill(&File::options().write(true).open(path)?);
    }
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let abandoned = || io::Error::other("interrupted");
    let temporary = {
        let mut unfinished = unfinished();
        let unfinished = unfinished.as_mut().ok_or_else(abandoned)?;
        let create = |path: &Path| File::options().write(true).create_new(true).open(path);
        let temporary = tempfile::Builder::new().prefix(".cauchymap-").make_in(folder_of(&target), create)?;
        unfinished.push(temporary.path().into());
        temporary
    };
    let file = temporary.as_file();
    let filled = existing
        .map_or(Ok(()), |existing| file.set_permissions(existing.permissions()))
        .and_then(|()| fill(file))
        .and_then(|()| file.sync_data());
    let mut unfinished = unfinished();
    unfinished.as_mut().ok_or_else(abandoned)?.retain(|path| path != temporary.path());
    // Moved here so that a failed file is removed before the lock is released.
    let temporary = temporary;
    filled?;
    temporary.persist(target).map(drop).map_err(|failure| failure.error)
}
