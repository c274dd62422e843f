//! Matrix Market files, alone or with 10x's lists of barcodes and features beside them.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::input::{Input, stream_error};
use super::{ReadOptions, in_file};
use crate::error::{Error, Result, bail, ensure};
use crate::table::{Block, Column, Entries, Origin, Table, append};

/// What the first line says.
struct Banner {
    /// Every value is listed, column after column, with no positions.
    dense: bool,
    /// Only positions are listed.
    pattern: bool,
    /// The factor that gives the entry across the diagonal, where only one triangle is stored.
    mirror: Option<f64>,
}

impl Banner {
    fn parse(line: &str) -> Result<Self> {
        let line = line.to_ascii_lowercase();
        let words: Vec<_> = line.split_whitespace().skip(1).collect();
        let ["matrix", layout, "real" | "double" | "integer" | "unsigned-integer" | "pattern", symmetry] =
            words[..]
        else {
            bail!("line 1 does not describe a matrix of real numbers; save it with scipy.io.mmwrite");
        };
        let mirror = match (layout, symmetry) {
            ("coordinate" | "array", "general") => None,
            ("coordinate" | "array", "symmetric") => Some(1.0),
            ("coordinate", "skew-symmetric") => Some(-1.0),
            _ => bail!(
                "the layout `{layout} {symmetry}` on line 1 is not read; save it with symmetry='general'"
            ),
        };
        Ok(Self { dense: layout == "array", pattern: words[2] == "pattern", mirror })
    }
}

/// The entries of some lines, counting from 0.
#[derive(Default)]
struct Piece {
    positions: [Vec<u32>; 2],
    values: Vec<f64>,
    lines: usize,
    /// Reading stopped at the last line counted.
    failed: bool,
}

fn parse_piece(bytes: &[u8], banner: &Banner, shape: [usize; 2]) -> Piece {
    let mut piece = Piece::default();
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', bytes) {
        let mut rest = bytes[std::mem::replace(&mut start, end + 1)..end].trim_ascii();
        piece.lines += 1;
        if rest.first().is_none_or(|&first| first == b'%') {
            continue;
        }
        let mut entry = || {
            for (positions, size) in piece.positions.iter_mut().zip(shape).filter(|_| !banner.dense) {
                let digits = rest.iter().take(11).take_while(|byte| byte.is_ascii_digit());
                let (length, position) = digits
                    .fold((0, 0), |(length, all), digit| (length + 1, all * 10 + usize::from(digit - b'0')));
                let apart = rest.get(length).is_none_or(u8::is_ascii_whitespace);
                positions.push((apart && (1..=size).contains(&position)).then(|| position as u32 - 1)?);
                rest = rest[length..].trim_ascii_start();
            }
            piece.values.push(match rest {
                [] if banner.pattern => 1.0,
                [digit @ b'0'..=b'9'] => (digit - b'0').into(),
                _ => fast_float2::parse(rest).ok()?,
            });
            Some(())
        };
        if entry().is_none() {
            return Piece { failed: true, ..piece };
        }
    }
    piece
}

/// Reads the matrix, or its transpose if `turn`.
fn read_matrix(input: Input, turn: impl Fn([usize; 2]) -> bool, options: &ReadOptions) -> Result<Block> {
    let mut reader = BufReader::new(input.into_reader());
    let mut lines = 0;
    let mut next_line = || {
        let mut line = Vec::new();
        lines += 1;
        let length = (&mut reader).take(1 << 20).read_until(b'\n', &mut line).map_err(stream_error)?;
        ensure!(length > 0, "the file ends before the line of sizes; copy or save it again");
        Ok(String::from_utf8_lossy(&line).trim().to_owned())
    };
    let banner = Banner::parse(&next_line()?)?;
    let sizes = loop {
        let line = next_line()?;
        if !line.is_empty() && !line.starts_with('%') {
            break line.split_whitespace().map(|size| size.parse::<usize>().ok()).collect::<Option<Vec<_>>>();
        }
    };
    let (shape, count) = match (sizes.as_deref(), banner.dense, banner.mirror) {
        (Some(&[rows, columns, ..]), _, Some(_)) if rows != columns => {
            bail!("line {lines} gives a symmetric matrix that is not square")
        }
        (Some(&[rows, columns, count]), false, _) => ([rows, columns], count),
        (Some(&[rows, columns]), true, None) => ([rows, columns], rows.saturating_mul(columns)),
        (Some(&[rows, columns]), true, Some(_)) => {
            ([rows, columns], rows.saturating_mul(rows.saturating_add(1)) / 2)
        }
        _ => bail!("line {lines} should give the numbers of rows, columns and entries; save the file again"),
    };
    Block::check_sparse_shape(shape[0], shape[1], count)?;
    let entries = read_entries(reader, &banner, shape, lines, options)?;
    let found = entries.values.len();
    ensure!(
        found == count,
        "the header claims {count} entries and the file has {found}; copy or save it again"
    );
    assemble(entries, &banner, shape, turn(shape))
}

fn read_entries(
    mut reader: impl BufRead,
    banner: &Banner,
    shape: [usize; 2],
    mut lines: usize,
    options: &ReadOptions,
) -> Result<Entries> {
    let mut entries = Entries::default();
    let mut buffers = vec![Vec::new(); rayon::current_num_threads() * 4];
    loop {
        options.check_cancelled()?;
        for bytes in &mut buffers {
            bytes.clear();
            (&mut reader).take(1 << 19).read_to_end(bytes).map_err(stream_error)?;
            (&mut reader).take(1 << 20).read_until(b'\n', bytes).map_err(stream_error)?;
            if bytes.last().is_some_and(|&last| last != b'\n') {
                bytes.push(b'\n');
            }
        }
        for piece in buffers.par_iter().map(|bytes| parse_piece(bytes, banner, shape)).collect::<Vec<_>>() {
            lines += piece.lines;
            ensure!(
                !piece.failed,
                "line {lines} is not an entry of a {} by {} matrix; copy or save the file again",
                shape[0],
                shape[1]
            );
            let [rows, columns] = piece.positions;
            append(&mut entries.rows, rows.into_iter())?;
            append(&mut entries.columns, columns.into_iter())?;
            entries.values.extend(&piece.values)?;
        }
        if buffers.iter().any(Vec::is_empty) {
            return Ok(entries);
        }
    }
}

fn assemble(mut entries: Entries, banner: &Banner, [rows, columns]: [usize; 2], turn: bool) -> Result<Block> {
    if banner.dense {
        let Some(_) = banner.mirror else {
            let turned = Block::dense("X", entries.values, columns, rows);
            return Ok(if turn { turned } else { turned.transposed() });
        };
        // Column `low` of the lower triangle starts after `low` ever shorter ones.
        let stored = |low: usize, high: usize| entries.values.get(low * rows - low * (low + 1) / 2 + high);
        let values =
            (0..rows * rows).map(|at| (at / rows, at % rows)).map(|(a, b)| stored(a.min(b), a.max(b)));
        return Ok(Block::dense("X", values.collect::<Vec<_>>(), rows, rows));
    }
    if let Some(factor) = banner.mirror {
        for at in 0..entries.rows.len() {
            let (row, column) = (entries.rows[at], entries.columns[at]);
            if row != column {
                entries.rows.push(column);
                entries.columns.push(row);
                entries.values.extend(&[factor * entries.values.get(at)])?;
            }
        }
    }
    if turn {
        std::mem::swap(&mut entries.rows, &mut entries.columns);
        return Block::from_entries(entries, columns, rows);
    }
    Block::from_entries(entries, rows, columns)
}

/// A list that goes with `PREFIXmatrix.mtx`: its path, and the fields of its lines.
fn companion(
    matrix: &Path,
    kinds: &[&str],
    options: &ReadOptions,
) -> Result<Option<(PathBuf, Vec<Vec<String>>)>> {
    let name = matrix.file_name().unwrap_or_default().to_string_lossy();
    let Some((prefix, _)) = name.rsplit_once("matrix.mtx") else { return Ok(None) };
    let paths = kinds.iter().flat_map(|kind| {
        [".tsv.gz", ".tsv"].map(|end| matrix.with_file_name(format!("{prefix}{kind}{end}")))
    });
    let Some(path) = paths.into_iter().find(|path| path.is_file()) else { return Ok(None) };
    let text = Input::open(&path).and_then(|input| input.into_text(options)).map_err(in_file(&path))?;
    let lines = text.lines().filter(|line| !line.is_empty());
    Ok(Some((path, lines.map(|line| line.split('\t').map(String::from).collect()).collect())))
}

pub(super) fn read(input: Input, options: &ReadOptions) -> Result<Table> {
    let barcodes = companion(&input.path, &["barcodes"], options)?;
    let features = companion(&input.path, &["features", "genes"], options)?;
    let Some(((barcodes_path, barcodes), (features_path, features))) = barcodes.zip(features) else {
        return Table::new(Vec::new(), Some(read_matrix(input, |_| false, options)?));
    };
    // 10x stores genes by cells; other programs use the same names for cells by genes.
    let mut block = read_matrix(input, |[rows, _]| rows == features.len(), options)?;
    if [block.rows, block.columns] != [barcodes.len(), features.len()] {
        return Err(Error::Data(format!(
            "a {} by {} matrix does not fit the {} barcodes and {} features beside it; copy all three files again",
            block.rows,
            block.columns,
            barcodes.len(),
            features.len()
        )));
    }
    block.column_names = features.iter().map(|fields| fields.get(1).unwrap_or(&fields[0]).clone()).collect();
    block.feature_types =
        features.iter().map(|fields| fields.get(2).cloned()).collect::<Option<_>>().unwrap_or_default();
    let barcodes = Column::row_names("barcode", barcodes.iter().map(|fields| &fields[0]));
    Ok(Table {
        origin: Origin::SingleCell,
        files: vec![barcodes_path, features_path],
        ..Table::new(vec![barcodes], Some(block))?
    })
}
