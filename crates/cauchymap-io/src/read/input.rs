//! A file, a pipe or standard input, with gzip undone.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use flate2::read::MultiGzDecoder;

use super::ReadOptions;
use super::guard::damaged;
use crate::error::{Error, Result, ensure};
use crate::table::room_for;

type Stream = Box<dyn Read + Send>;

/// The most bytes taken from a pipe or a gzip file for a format that must be held whole.
const MAX_UNPACKED: u64 = 1 << 34;
const TOO_LONG: &str = "16 GiB is the limit for a pipe or gzip; unpack it into a file first";

pub(super) struct Input {
    pub path: PathBuf,
    start: Vec<u8>,
    /// What follows `start`.
    rest: Stream,
    /// The file and its length, if it is an ordinary one and not gzipped.
    plain: Option<(File, u64)>,
}

fn first_bytes(stream: &mut Stream) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    stream.take(512).read_to_end(&mut start)?;
    Ok(start)
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        if path.as_os_str() == "-" {
            return Self::new(path, Box::new(io::stdin()), None);
        }
        Self::from_file(path, File::open(path).map_err(Error::reading(path))?)
    }

    /// `path` names the file in messages.
    pub fn from_file(path: &Path, file: File) -> Result<Self> {
        let facts = file.metadata().map_err(Error::reading(path))?;
        let rest = Box::new(file.try_clone().map_err(Error::reading(path))?);
        Self::new(path, rest, facts.is_file().then_some((file, facts.len())))
    }

    fn new(path: &Path, mut rest: Stream, mut plain: Option<(File, u64)>) -> Result<Self> {
        let mut start = first_bytes(&mut rest).map_err(Error::reading(path))?;
        if start.starts_with(b"\x1f\x8b") {
            rest = Box::new(MultiGzDecoder::new(Cursor::new(start).chain(rest)));
            start = first_bytes(&mut rest).map_err(damaged("gzip"))?;
            plain = None;
        }
        ensure!(!start.is_empty(), "the file is empty; check the step that wrote it");
        Ok(Self { path: path.into(), start, rest, plain })
    }

    /// The first few hundred bytes.
    pub fn start(&self) -> &[u8] {
        &self.start
    }

    /// The number of bytes, where it is known beforehand.
    pub fn length(&self) -> Option<u64> {
        self.plain.as_ref().map(|(_, length)| *length)
    }

    /// Names the formats that would otherwise be taken for damaged text.
    pub fn refuse_other_formats(&self) -> Result<()> {
        let known: [(&[&[u8]], &str); 6] = [
            (
                &[b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf"],
                "compressed, but not with gzip; unpack it first",
            ),
            (&[b"X\n\0\0", b"RDX2\n", b"RDX3\n"], "an R object; export it with write.csv or as .h5ad"),
            (
                &[b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"],
                "a Python pickle; save it with numpy.save or to_parquet",
            ),
            (
                &[b"MATLAB ", b"$FL2", b"<stata_dta>", b"SQLite format", b"FEA1"],
                "another program's own format; export it as CSV",
            ),
            (
                &[b"<!DOCTYPE", b"<!doctype", b"<html", b"<?xml"],
                "a web page or XML, not a table; download or export it again",
            ),
            (&[b"version https://git-lfs"], "a Git LFS pointer, not the data; run git lfs pull"),
        ];
        for (signatures, remedy) in known {
            ensure!(
                !signatures.iter().any(|signature| self.start.trim_ascii_start().starts_with(signature)),
                "this is {remedy}"
            );
        }
        ensure!(self.start.get(257..262) != Some(b"ustar"), "this is a tar archive; unpack it first");
        Ok(())
    }

    pub fn into_reader(self) -> impl Read + Send {
        Cursor::new(self.start).chain(self.rest)
    }

    /// A file to seek in; a pipe or a gzip file is copied to one that has no name.
    pub fn into_file(mut self) -> Result<File> {
        let path = self.path.clone();
        let mut file = match self.plain.take() {
            Some((file, _)) => file,
            None => {
                let mut file = tempfile::tempfile().map_err(Error::writing(&std::env::temp_dir()))?;
                let copied =
                    io::copy(&mut self.into_reader().take(MAX_UNPACKED), &mut file).map_err(stream_error)?;
                ensure!(copied < MAX_UNPACKED, "{TOO_LONG}");
                file
            }
        };
        file.rewind().map_err(Error::reading(&path))?;
        Ok(file)
    }

    pub fn into_text(self, options: &ReadOptions) -> Result<String> {
        const PIECE: usize = 1 << 25;
        let is_stream = self.length().is_none();
        let mut bytes = room_for(self.length().map_or(0, |length| length as usize + 1))?;
        let (most, mut reader) = (self.length().unwrap_or(0).max(MAX_UNPACKED), self.into_reader());
        loop {
            // With no room to begin in, `read_to_end` aborts if memory runs out, where otherwise it fails.
            if is_stream {
                bytes.try_reserve(PIECE + 1).map_err(|error| stream_error(error.into()))?;
            }
            if (&mut reader).take(PIECE as u64).read_to_end(&mut bytes).map_err(stream_error)? == 0 {
                return Ok(decode(bytes));
            }
            options.check_cancelled()?;
            ensure!(bytes.len() as u64 <= most, "{TOO_LONG}");
        }
    }
}

/// The error for a stream that ends early or cannot be unpacked.
pub(super) fn stream_error(error: io::Error) -> Error {
    Error::Data(match error.kind() {
        io::ErrorKind::UnexpectedEof => "the file ends too soon; copy or download it again".into(),
        io::ErrorKind::OutOfMemory => "the contents do not fit in memory; map a part of them".into(),
        _ => format!("reading failed ({error}); copy or download the file again"),
    })
}

/// The library is shown this much of a text, from its first byte that is not ASCII.
pub(super) const GUESSED_FROM: usize = 1 << 18;

pub(super) fn encoding_of(text: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&text[..text.len().min(Encoding::ascii_valid_up_to(text) + GUESSED_FROM)], false);
    detector.guess(None, Utf8Detection::Allow)
}

/// Text that is UTF-8 already is not copied.
pub(super) fn decode(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|text| encoding_of(text.as_bytes()).decode(text.as_bytes()).0.into_owned())
}
