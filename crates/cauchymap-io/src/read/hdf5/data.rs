//! Reading the datasets of an HDF5 file, a slab at a time.

use std::collections::HashMap;
use std::fs::File;

use hdf5_pure::{AttrValue, Dataset, Datatype, DatatypeByteOrder, ReadSeekSource};
use rayon::prelude::*;

use crate::error::{Result, bail, ensure};
use crate::read::ReadOptions;
use crate::read::element::{Class, Element, Strided};
use crate::read::guard::{damaged, guarded};
use crate::table::{Block, Column, Floats, Sparsity, room_for};

pub(super) struct Store<'a> {
    file: hdf5_pure::File,
    pub options: &'a ReadOptions,
}

/// A dataset whose size has been found possible.
pub(super) struct Array {
    dataset: Dataset,
    pub shape: Vec<usize>,
    pub datatype: Datatype,
}

/// The element for a type of fixed size.
pub(super) fn element(datatype: &Datatype) -> Option<Element> {
    let size = datatype.type_size() as usize;
    match datatype {
        Datatype::FloatingPoint(float) => {
            Element::new(Class::Float, size, float.byte_order() == DatatypeByteOrder::BigEndian)
        }
        Datatype::FixedPoint(whole) => {
            let class = if whole.layout().signed() { Class::Signed } else { Class::Unsigned };
            Element::new(class, size, whole.byte_order() == DatatypeByteOrder::BigEndian)
        }
        // h5py stores truth values as an enumeration of two members.
        Datatype::Enumeration { members, .. } if members.len() == 2 => {
            Element::new(Class::Truth, size, false)
        }
        Datatype::String { .. } => Element::new(Class::Bytes, size, false),
        _ => None,
    }
}

impl<'a> Store<'a> {
    pub fn open(file: File, options: &'a ReadOptions) -> Result<Self> {
        let source = ReadSeekSource::new(file).map_err(damaged("HDF5"))?;
        Ok(Self { file: hdf5_pure::File::from_source(source).map_err(damaged("HDF5"))?, options })
    }

    pub fn dataset(&self, path: &str) -> Option<Dataset> {
        self.file.dataset(path).ok()
    }

    /// The names in a group, sorted; none if there is no such group.
    pub fn members(&self, path: &str) -> Result<Vec<String>> {
        let group = if path.is_empty() { Ok(self.file.root()) } else { self.file.group(path) };
        let Ok(group) = group else { return Ok(Vec::new()) };
        let mut names =
            [group.groups().map_err(damaged("HDF5"))?, group.datasets().map_err(damaged("HDF5"))?].concat();
        names.sort_unstable();
        Ok(names)
    }

    pub fn group_attributes(&self, path: &str) -> Result<HashMap<String, AttrValue>> {
        self.file.group(path).and_then(|group| group.attrs()).map_err(damaged("HDF5"))
    }

    pub fn array(&self, path: &str) -> Result<Array> {
        let open = || {
            let dataset = self.file.dataset(path)?;
            Ok((dataset.shape()?, dataset.datatype()?, dataset))
        };
        let (shape, datatype, dataset) =
            open().map_err(|error: hdf5_pure::Error| damaged("HDF5")(format!("{path}: {error}")))?;
        let bytes =
            shape.iter().try_fold(u64::from(datatype.type_size()), |all, &size| all.checked_mul(size.max(1)));
        // Deflate packs at most 1,032 bytes into one.
        ensure!(
            !shape.is_empty() && bytes.is_some_and(|bytes| bytes / 1032 <= self.file.file_size()),
            "`{path}` claims the shape {shape:?}, which the file cannot hold; copy or save it again"
        );
        Ok(Array { dataset, shape: shape.into_iter().map(|size| size as usize).collect(), datatype })
    }

    /// Hands over the bytes of whole rows, in order. Slabs are unpacked in parallel.
    pub fn read_slabs(&self, array: &Array, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let rows = array.shape[0];
        let row_size = array.shape[1..].iter().product::<usize>() * array.datatype.type_size() as usize;
        let chunk =
            array.dataset.chunk_shape().map_err(damaged("HDF5"))?.and_then(|shape| shape.first().copied());
        let slab = ((1 << 22) / row_size.max(1))
            .max(1)
            .next_multiple_of(chunk.unwrap_or(1).clamp(1, rows.max(1) as u64) as usize);
        let starts: Vec<_> = (0..rows).step_by(slab).collect();
        for wave in starts.chunks(rayon::current_num_threads()) {
            self.options.check_cancelled()?;
            let read = |&start: &usize| {
                let count = slab.min(rows - start);
                let bytes = guarded("HDF5", || {
                    array.dataset.read_raw_rows(start as u64, count as u64).map_err(damaged("HDF5"))
                })?;
                if bytes.len() == count * row_size {
                    Ok(bytes)
                } else {
                    Err(damaged("HDF5")("a dataset has the wrong length"))
                }
            };
            wave.par_iter().map(read).collect::<Vec<_>>().into_iter().try_for_each(|bytes| take(&bytes?))?;
        }
        Ok(())
    }

    fn read_elements(
        &self,
        path: &str,
        array: &Array,
        mut take: impl FnMut(Strided) -> Result<()>,
    ) -> Result<()> {
        let Some(element) = element(&array.datatype) else {
            bail!("`{path}` does not hold plain numbers; convert it to numbers")
        };
        self.read_slabs(array, |bytes| take(element.packed(bytes)))
    }

    pub fn numbers(&self, path: &str) -> Result<(Floats, Vec<usize>)> {
        let array = self.array(path)?;
        let mut values = Floats::with_room(array.shape.iter().product())?;
        self.read_elements(path, &array, |slab| slab.append_numbers(&mut values))?;
        Ok((values, array.shape))
    }

    pub fn indices<T: TryFrom<u64> + Default>(&self, path: &str) -> Result<Vec<T>> {
        let array = self.array(path)?;
        let mut indices = room_for(array.shape.iter().product())?;
        self.read_elements(path, &array, |slab| slab.append_indices(&mut indices))?;
        Ok(indices)
    }

    /// A dataset of one dimension, or `None` if it is of another shape or an unusual type.
    pub fn column(&self, path: &str, name: &str) -> Result<Option<Column>> {
        let array = self.array(path)?;
        Ok(match (&array.datatype, element(&array.datatype)) {
            _ if array.shape.len() != 1 => None,
            (Datatype::VariableLength(_), _) => {
                Some(Column::from_text(name, array.dataset.read_string().map_err(damaged("HDF5"))?))
            }
            (_, Some(element)) => {
                let mut column = element.packed(&[]).column(name)?;
                self.read_elements(path, &array, |slab| column.append(slab.column(name)?))?;
                Some(column)
            }
            _ => None,
        })
    }

    pub fn texts(&self, path: &str) -> Result<Vec<String>> {
        Ok(self
            .column(path, "")?
            .map(|column| column.spelled().iter().map(String::from).collect())
            .unwrap_or_default())
    }

    /// A group with `data`, `indices` and `indptr`.
    pub fn sparse(&self, path: &str, shape: [usize; 2], by_column: bool) -> Result<Block> {
        let sparsity = Sparsity {
            offsets: self.indices(&format!("{path}/indptr"))?,
            indices: self.indices(&format!("{path}/indices"))?,
        };
        Block::from_compressed(sparsity, self.numbers(&format!("{path}/data"))?.0, shape, by_column)
    }
}
