//! Folders: a 10x matrix, a TensorBoard pair, the shards of one table, or several inputs of one kind.

use std::path::{Path, PathBuf};

use super::{Walk, listed, projector};
use crate::error::{Error, Result, ensure};
use crate::table::{Column, Table};

const SHARDS: [&str; 5] = ["parquet", "pq", "arrow", "feather", "ipc"];
const OTHERS: [&str; 11] =
    ["csv", "tsv", "fcs", "h5ad", "h5", "jsonl", "ndjson", "npy", "npz", "xlsx", "mtx"];

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The extension in lower case, before any `.gz`.
fn kind(path: &Path) -> String {
    name(path).to_lowercase().trim_end_matches(".gz").rsplit_once('.').map_or("", |(_, kind)| kind).into()
}

/// Sorts `part-2` before `part-10`.
fn natural_key(path: &Path) -> Vec<(usize, Vec<u8>)> {
    let runs = path.as_os_str().as_encoded_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let key = |run: &[u8]| {
        let zeros = run.iter().take_while(|&&byte| byte == b'0').count();
        (if run[0].is_ascii_digit() { run.len() - zeros } else { 0 }, run[zeros..].to_vec())
    };
    runs.map(key).collect()
}

/// The files in a folder and in its partitions (`year=2024`), without hidden ones and markers (`_SUCCESS`).
fn files_in(folder: &Path, depth: usize) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).map_err(Error::reading(folder))? {
        let path = entry.map_err(Error::reading(folder))?.path();
        match name(&path) {
            name if name.starts_with(['.', '_', '~']) => {}
            name if path.is_dir() && name.contains('=') && depth < 8 => {
                files.extend(files_in(&path, depth + 1)?)
            }
            _ => files.extend(path.is_file().then_some(path)),
        }
    }
    files.sort_by_cached_key(|path| (natural_key(path), path.clone()));
    Ok(files)
}

/// The size of a file or of the files in a folder; `None` for a pipe, and where gzip hides it.
pub(super) fn bytes_in(path: &Path) -> Option<u64> {
    if path.is_dir() {
        return files_in(path, 0).ok()?.iter().map(|file| bytes_in(file)).sum();
    }
    let is_plain = path.as_os_str() != "-" && !name(path).to_lowercase().ends_with(".gz");
    path.metadata().ok().filter(|facts| is_plain && facts.is_file()).map(|facts| facts.len())
}

pub(super) fn read(folder: &Path, walk: &Walk, joined: bool) -> Result<Table> {
    let all = files_in(folder, 0)?;
    let matching = |test: &dyn Fn(&Path) -> bool| {
        all.iter().map(PathBuf::as_path).filter(|path| test(path)).collect::<Vec<_>>()
    };
    let is_shard = |path: &Path| SHARDS.contains(&kind(path).as_str());
    // A matrix that was unpacked beside its original counts once.
    let is_10x = |path: &Path| {
        kind(path) == "mtx"
            && name(path).contains("matrix.mtx")
            && !all.contains(&path.with_extension("mtx.gz"))
    };
    let choices = [
        matching(&is_10x),
        matching(&|path| projector::metadata_for(path).is_some()),
        matching(&is_shard),
        matching(&|path| kind(path) == "fcs"),
        matching(&|path| OTHERS.contains(&kind(path).as_str())),
    ];
    let files = choices.into_iter().find(|files| !files.is_empty()).unwrap_or_default();
    let names: Vec<_> = files.iter().map(|path| name(path)).collect();
    let shown = folder.display();
    ensure!(
        !files.is_empty(),
        "{shown}: the folder has no 10x matrix, TensorBoard pair or tables; name a file in it"
    );
    ensure!(
        files.iter().all(|path| kind(path) == kind(files[0])),
        "{shown}: the folder has files of several kinds ({}); name those to map",
        listed(&names)
    );
    let mut table = match files[..] {
        [only] => walk.one(only, joined)?,
        _ => walk.all(&files, !is_shard(files[0]))?,
    };
    add_partitions(&mut table, folder);
    Ok(table)
}

/// Folders such as `year=2024` hold the value of a column that their files leave out.
fn add_partitions(table: &mut Table, folder: &Path) {
    let partitions = |path: &Path| -> Vec<(String, String)> {
        let inside =
            path.parent().and_then(|parent| parent.strip_prefix(folder).ok()).unwrap_or(Path::new(""));
        inside
            .iter()
            .filter_map(|part| part.to_str()?.split_once('='))
            .map(|(key, value)| (key.into(), unescaped(value)))
            .collect()
    };
    for (key, _) in partitions(&table.sources[0].path) {
        let values = table.sources.iter().flat_map(|source| {
            let value =
                partitions(&source.path).into_iter().find(|(other, _)| *other == key).map(|(_, value)| value);
            std::iter::repeat_n(value.unwrap_or_default(), source.rows.len())
        });
        if table.position(&key).is_none() {
            let column = Column::from_text(&key, values);
            table.columns.push(Column { annotation: true, ..column });
        }
    }
}

/// A partition's value is percent-encoded, and has a word of its own for a missing one.
fn unescaped(value: &str) -> String {
    match value {
        "__HIVE_DEFAULT_PARTITION__" => String::new(),
        _ => percent_encoding::percent_decode_str(value).decode_utf8_lossy().into_owned(),
    }
}
