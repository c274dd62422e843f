//! Where the results go: checked before the work, and written after it.

use std::borrow::Borrow;
use std::io::Write;
use std::path::{Path, PathBuf};

use cauchymap::Runner;
use cauchymap_io::{
    Column, Error, Output, Result, Table, TableFormat, check_output, write_table, write_whole,
};
use cauchymap_plot::Scene;
use serde_json::json;

use crate::account::Account;
use crate::terminal::unless_closed;

pub struct Outputs {
    tables: Vec<(PathBuf, TableFormat)>,
    /// Tables that the caller writes.
    taken: Vec<PathBuf>,
    drawings: Vec<(PathBuf, Kind)>,
    model: Option<PathBuf>,
    inputs: Vec<PathBuf>,
}

/// An output that is not a table.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Png,
    Svg,
    Gif,
    Html,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Png, Self::Svg, Self::Gif, Self::Html];

    fn extension(self) -> &'static str {
        ["png", "svg", "gif", "html"][self as usize]
    }
}

/// A scene as the bytes of an SVG file, or else of a PNG file.
pub fn picture<S: Borrow<Scene>>(kind: Kind, scene: impl FnOnce() -> S, account: &mut Account) -> Vec<u8> {
    let (bytes, note) = account.during("drawing", || match (kind, scene().borrow()) {
        (Kind::Svg, scene) => (scene.svg().into_bytes(), None),
        (_, scene) => (scene.png(), scene.missing_letters()),
    });
    note.into_iter().for_each(|note| account.tell(format!("note: {note}")));
    bytes
}

fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The last part of a file's or folder's name.
fn file_name(input: &Path) -> String {
    let name = |path: &Path| path.file_name().map(|name| name.to_string_lossy().into_owned());
    match is_stream(input) {
        true => "stdin".into(),
        false => name(input).or_else(|| name(&input.canonicalize().ok()?)).unwrap_or("map".into()),
    }
}

/// The picture's title.
pub fn title(inputs: &[PathBuf], rows: usize) -> String {
    let more = if inputs.len() > 1 { format!(" and {} more", inputs.len() - 1) } else { String::new() };
    format!("{}{more} · {rows} row{}", file_name(&inputs[0]), if rows == 1 { "" } else { "s" })
}

/// The columns `tsne1`, `tsne2` and so on.
pub fn coordinate_columns(coordinates: &[f32], dims: usize) -> Vec<Column> {
    axis_columns(coordinates, dims, |axis| format!("tsne{axis}"))
}

/// A column for each axis, named from its number, which counts from 1.
pub fn axis_columns(coordinates: &[f32], dims: usize, name: impl Fn(usize) -> String) -> Vec<Column> {
    let axis = |axis: usize| coordinates.iter().skip(axis).step_by(dims).copied().collect::<Vec<_>>();
    (0..dims).map(|at| Column::from_numbers(name(at + 1), axis(at))).collect()
}

/// An array's columns have no names, so it holds only the first `axes` results.
pub fn results_for<'a>(path: &Path, results: &'a [Column], axes: usize) -> &'a [Column] {
    if TableFormat::of(path) == Some(TableFormat::Npy) { &results[..axes] } else { results }
}

impl Outputs {
    /// Tables and these other kinds. With no paths, a table and a picture named after the first input, with
    /// `suffix`.
    pub fn new(
        kinds: &[Kind],
        paths: &[PathBuf],
        model: Option<&Path>,
        inputs: Vec<PathBuf>,
        suffix: &str,
        json: bool,
    ) -> Result<Self> {
        let name = file_name(&inputs[0]);
        let stem = Path::new(name.trim_suffix(".gz")).with_extension("");
        let usual =
            ["csv", "png"].map(|extension| PathBuf::from(format!("{}_{suffix}.{extension}", stem.display())));
        let mut outputs = Self {
            tables: Vec::new(),
            taken: Vec::new(),
            drawings: Vec::new(),
            model: model.map(PathBuf::from),
            inputs,
        };
        let usual = &usual[..1 + usize::from(kinds.contains(&Kind::Png))];
        for path in if paths.is_empty() { usual } else { paths } {
            let ends_so =
                |kind: &&Kind| path.extension().is_some_and(|e| e.eq_ignore_ascii_case(kind.extension()));
            match (TableFormat::of(path), kinds.iter().find(ends_so)) {
                (Some(format), _) => outputs.tables.push((path.clone(), format)),
                (_, Some(&kind)) => outputs.drawings.push((path.clone(), kind)),
                _ => {
                    let others: String = kinds.iter().map(|kind| format!(" .{}", kind.extension())).collect();
                    let formats = format!("one of .csv .tsv .parquet .xlsx .npy .fcs{others}");
                    return Err(Error::Usage(format!(
                        "-o {} must end in {formats}, or be - for standard output",
                        path.display()
                    )));
                }
            }
        }
        if json && outputs.paths().any(is_stream) {
            return Err(Error::Usage(
                "--json and -o - would share standard output; write the table to a file".into(),
            ));
        }
        if model.is_some_and(is_stream) {
            return Err(Error::Usage("--save needs the name of a file".into()));
        }
        let mut places = Vec::new();
        for path in outputs.paths().filter(|path| !is_stream(path)) {
            check_output(path, &outputs.inputs)?;
            let place = try_place(path).map_err(|source| Error::System {
                action: "write",
                path: path.into(),
                source,
            })?;
            if places.contains(&place) {
                return Err(Error::Usage(format!(
                    "{} is named as an output twice; give each its own name",
                    path.display()
                )));
            }
            places.push(place);
        }
        Ok(outputs)
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.tables
            .iter()
            .map(|table| &table.0)
            .chain(&self.taken)
            .chain(self.drawings.iter().map(|drawing| &drawing.0))
            .chain(&self.model)
            .map(PathBuf::as_path)
    }

    /// The checks that need the table: its companion files, and what each format can hold.
    pub fn check(&mut self, table: &Table) -> Result<()> {
        self.inputs.extend(table.files.iter().cloned());
        self.paths().try_for_each(|path| check_output(path, &self.inputs))?;
        self.tables.iter().try_for_each(|(_, format)| format.check(table))
    }

    pub fn has_picture(&self) -> bool {
        !self.drawings.is_empty()
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.drawings.iter().any(|drawing| drawing.1 == kind)
    }

    /// Leaves the tables to the caller. They are still named among what was written.
    pub fn take_tables(&mut self) -> Vec<PathBuf> {
        self.taken.extend(self.tables.drain(..).map(|table| table.0));
        self.taken.clone()
    }

    /// Writes the tables, of `results` and the rest of the input `table`, and then what `draw` gives, once for
    /// each other kind that is wanted. The first `axes` results are coordinates.
    pub fn write(
        &self,
        (results, axes): (&[Column], usize),
        table: &Table,
        mut draw: impl FnMut(Kind, &mut Account) -> Result<Vec<u8>>,
        runner: &Runner,
        account: &mut Account,
    ) -> Result<()> {
        let output =
            Output { results, annotations: &table.columns, sources: &table.sources, inputs: &self.inputs };

        let write = |path: &Path| {
            let output = Output { results: results_for(path, results, axes), ..output };
            unless_closed(runner.install(|| write_table(path, &output)))
        };
        let (streams, files): (Vec<&Path>, Vec<&Path>) =
            self.tables.iter().map(|t| &*t.0).partition(|path| is_stream(path));
        let mut notes: Vec<Vec<String>> =
            account.during("writing", || files.into_iter().map(write).collect::<Result<_>>())?;
        for kind in Kind::ALL.into_iter().filter(|&kind| self.has(kind)) {
            let bytes = draw(kind, account)?;
            let mut paths = self.drawings.iter().filter(|drawing| drawing.1 == kind);
            paths.try_for_each(|(path, _)| write_whole(path, |file| file.write_all(&bytes)))?;
        }
        // Last, as its reader may be slow; and with no spinner, as it may be the same terminal.
        notes.extend(streams.first().copied().map(write).transpose()?);
        notes.concat().into_iter().for_each(|note| account.tell(format!("note: {note}")));
        let shown =
            |path: &Path| if is_stream(path) { "standard output".into() } else { path.display().to_string() };
        let written: Vec<String> = self.paths().map(shown).collect();
        account.tell(format!("wrote: {}", written.join(", ")));
        account.record(json!({ "outputs": written }));
        Ok(())
    }
}

/// The file's real place, once its folder has been seen to take a new file.
fn try_place(path: &Path) -> std::io::Result<PathBuf> {
    let absolute = std::path::absolute(path)?;
    let place = match (path.canonicalize(), absolute.parent(), absolute.file_name()) {
        (Ok(existing), ..) => existing,
        (Err(error), ..) if error.kind() != std::io::ErrorKind::NotFound => return Err(error),
        (_, Some(folder), Some(name)) => folder.canonicalize()?.join(name),
        _ => absolute,
    };
    // A pipe or a device is written to where it is.
    if let Some(folder) = place.parent().filter(|_| path.is_file() || !path.exists()) {
        tempfile::tempfile_in(folder)?;
    }
    Ok(place)
}
