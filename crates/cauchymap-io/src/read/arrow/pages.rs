//! A Parquet file whose pages are checked before the library allocates the size that each one claims.

use std::fs::File;
use std::io::{BufRead, BufReader};

use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};

use crate::table::room_for;

pub(super) struct CheckedPages(pub File);

/// A page's header starts with two Thrift integers, each tagged 0x15: its kind and its unpacked size.
fn claimed_size(header: &[u8]) -> Option<usize> {
    let [0x15, _, 0x15, size @ ..] = header else { return None };
    let length = size.iter().take(5).position(|byte| byte & 0x80 == 0)? + 1;
    let zigzag = size[..length].iter().rev().fold(0u64, |all, byte| all << 7 | u64::from(byte & 0x7f));
    usize::try_from(zigzag / 2).ok()
}

impl Length for CheckedPages {
    fn len(&self) -> u64 {
        self.0.len()
    }
}

impl ChunkReader for CheckedPages {
    type T = BufReader<File>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        let mut reader = self.0.get_read(start)?;
        match claimed_size(reader.fill_buf()?) {
            Some(size) if size > 1 << 24 && room_for::<u8>(size).is_err() => {
                Err(ParquetError::General(format!("a page claims {size} bytes, which do not fit in memory")))
            }
            _ => Ok(reader),
        }
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<bytes::Bytes> {
        self.0.get_bytes(start, length)
    }
}

#[cfg(test)]
mod tests {
    use super::claimed_size;

    #[test]
    fn the_claimed_size_is_a_zigzag_varint() {
        assert_eq!(claimed_size(b"\x15\x00\x15\x10\x15"), Some(8));
        assert_eq!(claimed_size(b"\x15\x00\x15\xfe\xff\xff\xff\x0f"), Some(i32::MAX as usize));
        assert_eq!(claimed_size(b"\x15\x00\x19\x10"), None);
    }
}
