//! One file of an input that is read in batches.

use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::input::Input;
use super::vectors::InText;
use super::{Format, ReadOptions, arrow, check_rows, in_file, npy, projector, read_opened, text};
use crate::error::{Error, Result, ensure};
use crate::table::{Source, Table};

pub(super) type Batches = Box<dyn Iterator<Item = Result<Table>> + Send>;

/// A narrow row still costs this much, with its results and its place in the input.
pub(super) const LEAST_ROW_BYTES: usize = 128;

/// How a file is cut into batches, with what had to be learnt beforehand.
#[derive(Clone)]
enum Cutting {
    /// It is one batch.
    Whole {
        joined: bool,
    },
    Npy,
    Arrow(Arc<arrow::Survey>),
    Text(Arc<text::Survey>),
}

#[derive(Clone)]
pub(super) struct Shard {
    path: PathBuf,
    /// What came from a pipe, which can be read only once.
    copy: Option<Arc<File>>,
    cutting: Cutting,
    vectors: Option<InText>,
    batch_bytes: usize,
    pub rows: usize,
}

impl Shard {
    /// Looks a file through, and gives its first batch too. `joined` says that it is one of several.
    pub fn open(
        path: &Path,
        joined: bool,
        batch_bytes: usize,
        options: &ReadOptions,
    ) -> Result<(Self, Table)> {
        let (copy, cutting) = (copy_of_pipe(path)?.map(Arc::new), Cutting::Whole { joined });
        let mut shard = Self { path: path.into(), copy, cutting, vectors: None, batch_bytes, rows: 0 };
        shard.survey(options).map_err(in_file(path))?;
        let first = |shard: &Self| shard.parts(options)?.next().unwrap_or_else(|| Ok(Table::default()));
        if let Cutting::Whole { .. } = shard.cutting {
            let table = first(&shard)?;
            return Ok((Self { rows: table.rows, ..shard }, table));
        }
        let mut complete = || {
            let mut table = first(&shard)?;
            if table.block.is_none() {
                shard.vectors = InText::find(&table, options)?;
            }
            shard.complete(&mut table, 0, options).map(|()| table)
        };
        let table = complete().map_err(in_file(path))?;
        Ok((shard, table))
    }

    fn input(&self) -> Result<Input> {
        let Some(copy) = &self.copy else { return Input::open(&self.path) };
        let rewound = copy.try_clone().and_then(|mut file| file.rewind().map(|()| file));
        Input::from_file(&self.path, rewound.map_err(Error::reading(&self.path))?)
    }

    fn survey(&mut self, options: &ReadOptions) -> Result<()> {
        let input = self.input()?;
        match Format::of(input.start()) {
            Format::Npy => (self.rows, self.cutting) = (npy::count_rows(input)?, Cutting::Npy),
            Format::Parquet | Format::Arrow => {
                let survey = arrow::Survey::new(input, self.batch_bytes, options)?;
                (self.rows, self.cutting) = (survey.rows, Cutting::Arrow(survey.into()));
            }
            Format::Text if projector::metadata_for(&self.path).is_none() => {
                input.refuse_other_formats()?;
                let survey = text::Survey::new(|| self.input(), self.batch_bytes, options)?;
                (self.rows, self.cutting) = (survey.rows, Cutting::Text(survey.into()));
            }
            _ => {}
        }
        Ok(())
    }

    /// The batches as the format's reader gives them.
    fn parts(&self, options: &ReadOptions) -> Result<Batches> {
        let options = options.clone();
        Ok(match self.cutting.clone() {
            Cutting::Whole { joined } => {
                Box::new([read_opened(&self.path, self.input(), &options, joined)].into_iter())
            }
            Cutting::Npy => npy::batches(|| self.input(), self.batch_bytes, options)?,
            Cutting::Arrow(survey) => Box::new(survey.batches(self.input()?, options)?),
            Cutting::Text(survey) => Box::new(survey.batches(self.input()?, options)),
        })
    }

    /// Finishes a batch as a whole file would be, and says where its rows are from.
    fn complete(&self, table: &mut Table, above: usize, options: &ReadOptions) -> Result<()> {
        if let Some(vectors) = &self.vectors {
            vectors.lift(table, above, options)?;
        }
        check_rows(table)?;
        let lines = table.sources.pop().map(|source| source.lines).unwrap_or_default();
        let (path, positions) = (self.path.clone(), (above..above + table.rows).collect());
        table.sources = vec![Source { path, rows: 0..table.rows, lines, positions }];
        table.files.push(self.path.clone());
        Ok(())
    }

    /// The file's rows in order, or an error if they are no longer as many as were counted.
    pub fn batches(self, options: ReadOptions) -> impl Iterator<Item = Result<Table>> + Send {
        let (mut parts, mut above) = (None::<Batches>, 0);
        let is_whole = matches!(self.cutting, Cutting::Whole { .. });
        let path = self.path.clone();
        let mut next = move || {
            let parts = match &mut parts {
                Some(parts) => parts,
                None => parts.insert(self.parts(&options)?),
            };
            let mut part = parts.next().transpose()?;
            if let Some(table) = part.as_mut().filter(|_| !is_whole) {
                self.complete(table, above, &options)?;
            }
            above += part.as_ref().map_or(0, |table| table.rows);
            ensure!(
                above == self.rows || (above < self.rows && part.is_some()),
                "the input has changed since its rows were counted; run again"
            );
            Ok(part)
        };
        std::iter::from_fn(move || if is_whole { next() } else { next().map_err(in_file(&path)) }.transpose())
    }
}

/// The bytes of standard input or of a named pipe, in a temporary file that has no name.
fn copy_of_pipe(path: &Path) -> Result<Option<File>> {
    let mut pipe: Box<dyn io::Read> = match path.as_os_str() == "-" {
        true => Box::new(io::stdin()),
        false if path.is_file() => return Ok(None),
        false => Box::new(File::open(path).map_err(Error::reading(path))?),
    };
    let copy = tempfile::tempfile().and_then(|mut file| io::copy(&mut pipe, &mut file).map(|_| file));
    copy.map(Some).map_err(Error::writing(&std::env::temp_dir()))
}
