//! Telling a table's data from what surrounds it: comments, titles, the header and footnotes.

use super::fields::{Document, Fields, Row, SPACES};
use super::infer::counted;
use super::sample::{Cut, Kind, Sample, first_rows, is_surely_comment};
use super::{header, separator};
use crate::error::{Error, Result, bail, ensure};
use crate::read::ReadOptions;

pub(super) struct Layout {
    /// The rows of data.
    pub rows: Vec<Row>,
    /// The rows of the header, as they were written.
    pub header: Vec<Vec<String>>,
    /// The header's first line, if another like it is to be passed over.
    pub repeated: Option<String>,
    /// A name for each column, which may be empty.
    pub names: Vec<String>,
    /// The fields that a row must have.
    pub required: usize,
    /// The columns that hold something other than bare numbers.
    pub wordy: Vec<bool>,
    pub decimal_mark: u8,
    pub notes: Vec<String>,
}

/// The error for a row of the wrong width.
pub(super) fn ragged(document: &Document, row: Row, width: usize) -> Error {
    let fields = document.fields(row).count();
    let remedy = match () {
        _ if row.end == document.text.len() && fields < width => {
            "the file ends there, so it may have been cut short"
        }
        _ if fields < width => "give every row a field for each column, empty where a value is missing",
        _ => "put quotes around a value that contains the separator, or remove the extra fields",
    };
    let (line, separator) = (row.line, separator::name(document.separator));
    let fields = counted(fields, "field");
    Error::Data(format!(
        "line {line} has {fields} where the table has {width}, separated by {separator}; {remedy}"
    ))
}

impl Layout {
    /// `usual_mark` settles numbers such as `1,234` where no other number does. Unless the table `ends` with
    /// the document, the rest of its rows are for a [`Body`].
    pub fn find(
        document: &Document,
        usual_mark: Option<u8>,
        ends: bool,
        options: &ReadOptions,
    ) -> Result<Self> {
        let sample = Sample::new(document)?;
        let mut notes = Vec::new();
        let (mut rows, comments): (Vec<Row>, Vec<Row>) =
            document.rows.iter().partition(|&&row| !is_comment(document, row, &sample));
        let filled = rows.iter().copied().filter(|&row| !document.is_bare(row));
        let head_rows = first_rows(filled, |row| row.end - row.start);
        ensure!(
            !head_rows.is_empty(),
            "there are no rows, only comments; check the step that wrote the file"
        );
        let mut head: Vec<_> = head_rows.iter().map(|&row| Cut::new(document.fields(row))).collect();
        let short = indent_short_header(&mut head, &sample);
        let found = match options.header_rows {
            None => header::find(&head, &set_apart(document, &head_rows), &sample),
            Some(count) => {
                let first = head.iter().position(|row| sample.fits(row)).unwrap_or(0);
                first..first.saturating_add(count).min(head.len())
            }
        };
        let found = match short {
            Some(at) if found.is_empty() && options.header_rows.is_none() && at == found.start => at..at + 1,
            _ => found,
        };
        let first_line = head_rows[found.start.min(head.len() - 1)].line;
        let mut repeated = None;
        if found.is_empty() {
            // Rows of bare separators count as data from the top, if nothing else is there.
            rows.retain(|row| row.line >= first_line || (found.start == 0 && row.line == 1));
        } else {
            let (first, last) = (head_rows[found.start], head_rows[found.end - 1]);
            repeated =
                (sample.numbers_and_words(&head[found.start]).1 > 0).then(|| document.line(first).into());
            rows.retain(|row| row.start > last.start);
            let repeats = drop_repeats(document, &mut rows, &repeated);
            notes.extend(repeats_note(repeats).filter(|_| ends));
        }
        let counts_rows = |count: usize| count == rows.len() || (!ends && count > rows.len());
        check_titles(document, &head_rows[..found.start], &head, found.is_empty(), &sample, counts_rows)?;
        if found.start > 0 {
            notes.push(format!("passed over {} above the table", counted(found.start, "line")));
        }
        let mut header: Vec<_> = head.drain(found.clone()).collect();
        if header.is_empty() && options.header_rows.is_none() {
            header.extend(commented_header(document, &comments, first_line, &sample));
        }
        notes.extend(match header.len() {
            _ if options.header_rows.is_some() || options.transpose => None,
            0 => Some("found no header, so the columns are numbered (see --header-rows)".into()),
            1 if sample.numbers_and_words(&header[0]).0 == 0 => None,
            1 => Some("the header has numbers as names (--header-rows 0 reads them as data)".into()),
            count => Some(format!("read {count} rows as the header (see --header-rows)")),
        });
        if ends {
            drop_footer(document, &mut rows, &sample, &mut notes);
        }
        drop_bare(document, &mut rows, &sample);
        ensure!(
            !rows.is_empty(),
            "there is a header but no rows of data; check the step that wrote the file"
        );

        let decimal_mark = decimal_mark(&sample, usual_mark, options, &mut notes)?;
        Ok(Self {
            rows,
            repeated,
            names: header::names(&header, sample.width),
            header: header
                .iter()
                .map(|row| row.cells.iter().map(|cell| cell.to_string()).collect())
                .collect(),
            required: sample.reach,
            wordy: sample.columns.iter().map(|kind| matches!(kind, Kind::Word | Kind::Quantity)).collect(),
            decimal_mark,
            notes,
        })
    }
}

/// Tells the rows of data in any piece of a text, by what its first piece showed.
pub(super) struct Body {
    sample: Sample<'static>,
    repeated: Option<String>,
    first_line: u32,
}

impl Body {
    pub fn new(first: &Document, layout: &Layout) -> Result<Self> {
        let (sample, repeated) = (Sample::new(first)?.into_owned(), layout.repeated.clone());
        Ok(Self { sample, repeated, first_line: layout.rows[0].line })
    }

    /// Leaves a piece only its rows of data, and returns how many repeats of the header it had.
    pub fn keep_data(&self, piece: &mut Document, ends: bool, notes: &mut Vec<String>) -> usize {
        let mut rows = std::mem::take(&mut piece.rows);
        rows.retain(|&row| row.line >= self.first_line && !is_comment(piece, row, &self.sample));
        let repeats = drop_repeats(piece, &mut rows, &self.repeated);
        if ends {
            drop_footer(piece, &mut rows, &self.sample, notes);
        }
        drop_bare(piece, &mut rows, &self.sample);
        piece.rows = rows;
        repeats
    }
}

fn drop_repeats(document: &Document, rows: &mut Vec<Row>, header: &Option<String>) -> usize {
    rows.extract_if(.., |row| header.as_deref() == Some(document.line(*row))).count()
}

pub(super) fn repeats_note(repeats: usize) -> Option<String> {
    (repeats > 0).then(|| format!("passed over {} of the header", counted(repeats, "repeat")))
}

/// Where rows have no name, only their order tells them apart, so one with no value keeps its place.
fn drop_bare(document: &Document, rows: &mut Vec<Row>, sample: &Sample) {
    if sample.columns.contains(&Kind::Word) || !sample.columns.contains(&Kind::Number) {
        rows.retain(|&row| !document.is_bare(row));
    }
}

/// Whether more lines lie between each row and the next than usual; some files have a blank after every row.
fn set_apart(document: &Document, rows: &[Row]) -> Vec<bool> {
    let gap = |&[row, next]: &[Row; 2]| {
        ((next.line - row.line) as usize).saturating_sub(document.line(row).matches('\n').count())
    };
    let usual = rows.array_windows().map(gap).min().unwrap_or(1).max(1);
    rows.array_windows().map(|pair| gap(pair) > usual).chain([false]).collect()
}

/// A line that begins with `#` is a comment unless it reads as a row of data.
fn is_comment(document: &Document, row: Row, sample: &Sample) -> bool {
    let line = document.line(row);
    line.starts_with('#') && {
        let cut = Cut::new(document.fields(row));
        let (numbers, words) = sample.numbers_and_words(&cut);
        !sample.fits(&cut) || words > 0 || (is_surely_comment(line) && numbers == 0 && line != "#")
    }
}

/// NumPy's `savetxt` and many instruments write the header as the last comment above the data.
fn commented_header<'a>(
    document: &'a Document,
    comments: &[Row],
    data_line: u32,
    sample: &Sample,
) -> Option<Cut<'a>> {
    let above = comments.iter().filter(|row| row.line < data_line).map(|&row| document.line(row));
    let line = above.rev().find(|line| line.contains(char::is_alphanumeric))?;
    let names = line.trim_start_matches('#');
    let starts_blank = document.separator != SPACES && names.as_bytes().first() == Some(&document.separator);
    let cut = Cut::new(Fields::new(if starts_blank { line } else { names }, document.separator));
    let (numbers, words) = sample.numbers_and_words(&cut);
    (sample.fits(&cut) && sample.is_full(&cut) && (words > numbers || starts_blank)).then_some(cut)
}

/// R's `write.table` leaves out the header's first field, above the row names. Gives the header's position.
fn indent_short_header(head: &mut [Cut], sample: &Sample) -> Option<usize> {
    let at = head.iter().position(|row| sample.fits(row) && sample.is_full(row))?.checked_sub(1)?;
    let (row, next) = (&head[at], &head[at + 1]);
    let (numbers, words) = sample.numbers_and_words(next);
    let names_rows = !sample.is_numeric(0) || row.kinds.iter().all(|&kind| kind != Kind::Number);
    let is_short = row.cells.len() + 1 == sample.reach && row.filled == row.cells.len();
    let is_row = row.kinds[0] == Kind::Word
        && row.kinds.len() > 1
        && row.kinds[1..].iter().all(|&kind| kind == Kind::Number);
    let is_title = row.filled == 1 && words > 0;
    (is_short && names_rows && !is_row && !is_title && words <= numbers).then(|| {
        head[at].indent();
        at
    })
}

/// Refuses to pass over what looks like a row of data, or a header, of the wrong width.
fn check_titles(
    document: &Document,
    titles: &[Row],
    head: &[Cut],
    headless: bool,
    sample: &Sample,
    counts_rows: impl Fn(usize) -> bool,
) -> Result<()> {
    let Some((&row, cut)) = titles.last().zip(head[..titles.len()].last()) else { return Ok(()) };
    let numbers = cut.kinds.iter().filter(|&&kind| kind == Kind::Number).count();
    // word2vec and scikit-learn put the numbers of rows and columns on the first line.
    let counts_rows = cut.cells[0].parse().is_ok_and(counts_rows);
    let is_table = cut.filled > 1 && cut.filled * 2 >= sample.filled || numbers == cut.filled;
    if headless && is_table && !counts_rows && !sample.fits(cut) {
        bail!("{}, or pass over a title with --skip-lines {}", ragged(document, row, sample.width), row.line);
    }
    Ok(())
}

/// Removes empty rows, footnotes and a row of totals from the end.
fn drop_footer(document: &Document, rows: &mut Vec<Row>, sample: &Sample, notes: &mut Vec<String>) {
    const TOTALS: [&str; 7] = ["total", "totals", "grand total", "sum", "summe", "gesamt", "totaal"];
    let cut = |row: Row| Cut::new(document.fields(row));
    let first_word =
        |row: Row| document.fields(row).find(|field| !field.is_empty()).unwrap_or_default().to_lowercase();
    let is_lone_text = |cut: &Cut| cut.filled == 1 && !cut.kinds.contains(&Kind::Number) && sample.filled > 1;
    let last_bare = rows.iter().rposition(|&row| !document.is_bare(row));
    rows.truncate(last_bare.map_or(0, |last| last + 1));
    let lone = rows
        .iter()
        .rev()
        .take(30)
        .take_while(|&&row| document.is_bare(row) || is_lone_text(&cut(row)))
        .count();
    // A name with no values is still a row: a footnote is set apart, or could not be a row.
    let is_footnote = |&at: &usize| {
        let (row, text) = (rows[at], first_word(rows[at]));
        let apart = document.is_bare(row)
            || (rows[at - 1].line + 1 < row.line && !document.line(rows[at - 1]).contains('\n'));
        let unfit = !sample.fits(&cut(row)) && (row.end < document.text.len() || text.contains([' ', '`']));
        apart
            || unfit
            || sample.numbers_and_words(&cut(row)).1 > 0
            || text.starts_with("source:")
            || text.starts_with("note:")
    };
    if let Some(first) = ((rows.len() - lone).max(1)..rows.len()).find(is_footnote) {
        notes.push(format!("passed over the notes below the table, from line {}", rows[first].line));
        rows.truncate(first);
    }
    if let [_, .., before, last] = rows[..] {
        let is_total = |row: Row| TOTALS.contains(&first_word(row).trim_end_matches(':'));
        let elsewhere =
            sample.rows.iter().filter(|other| other.cells[0].to_lowercase() == first_word(last)).count() > 1;
        if is_total(last) && !is_total(before) && !elsewhere {
            notes.push(format!("passed over the row of totals on line {}", last.line));
            rows.pop();
            while rows.pop_if(|row| document.is_bare(*row)).is_some() {}
        }
    }
}

fn decimal_mark(
    sample: &Sample,
    usual: Option<u8>,
    options: &ReadOptions,
    notes: &mut Vec<String>,
) -> Result<u8> {
    if let Some(mark) = options.decimal {
        return Ok(mark as u8);
    }
    let (evidence, doubtful) = sample.decimal_evidence();
    let mark = match (evidence.mark(), doubtful, usual) {
        (Some(mark), ..) => mark,
        (None, None, _) => b'.',
        (None, Some(number), Some(mark)) => {
            let reading = if mark == b',' { "decimals" } else { "thousands" };
            notes.push(format!(
                "took the comma in numbers such as {number} to mark {reading} (see --decimal)"
            ));
            return Ok(mark);
        }
        (None, Some(number), None) => {
            bail!(
                "the comma in {number} could mark decimals or thousands; say which with --decimal , or --decimal ."
            )
        }
    };
    notes.extend((mark == b',').then(|| "read decimal commas".into()));
    Ok(mark)
}
