//! The page's data as bytes, which `web/src/data.ts` unpacks: one zlib stream of the length of a JSON header,
//! the header, and the arrays that it points to.

use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use serde_json::{Value, json};

#[derive(Debug, Clone, Default)]
pub(crate) struct Arrays(Vec<u8>);

impl Arrays {
    /// Stores all the first bytes, then all the second, and so on, as like bytes compress better together.
    fn add<T: Copy, const N: usize>(&mut self, kind: &str, values: &[T], bytes: fn(T) -> [u8; N]) -> Value {
        let start = self.0.len();
        (0..N).for_each(|plane| self.0.extend(values.iter().map(|&value| bytes(value)[plane])));
        json!({ "type": kind, "start": start, "length": values.len() })
    }

    pub fn singles(&mut self, values: &[f32]) -> Value {
        self.add("f32", values, f32::to_le_bytes)
    }

    pub fn doubles(&mut self, values: &[f64]) -> Value {
        self.add("f64", values, f64::to_le_bytes)
    }

    pub fn integers(&mut self, values: &[u32]) -> Value {
        self.add("u32", values, u32::to_le_bytes)
    }

    /// In the narrowest type that holds them.
    pub fn codes(&mut self, values: &[u32]) -> Value {
        match values.iter().max() {
            Some(0x1_0000..) => self.integers(values),
            Some(0x100..) => self.add("u16", values, |value| (value as u16).to_le_bytes()),
            _ => self.add("u8", values, |value| [value as u8]),
        }
    }

    pub fn compressed_with(&self, header: &Value) -> Vec<u8> {
        let header = header.to_string();
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(3));
        let parts = [&(header.len() as u32).to_le_bytes(), header.as_bytes(), &self.0];
        let written = parts.iter().try_for_each(|part| encoder.write_all(part));
        written.and_then(|()| encoder.finish()).expect("writing to memory cannot fail")
    }
}
