//! The model file: safetensors, with a version, a description and a checksum. See docs/model-file.md.

mod place;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;

use bytemuck::Pod;
use cauchymap::{Matrix, Model, ModelParts, Pca, Values};
use safetensors::tensor::{Dtype, SafeTensors, TensorView};
use serde::{Deserialize, Serialize};

pub use place::Placed;

use crate::error::{Error, Result, bail, ensure};
use crate::prepare::Preparation;
use crate::write::write_whole;

const VERSION: u32 = 1;
/// The header's only metadata: the version.
const FORMAT: &str = "cauchymap_model";
/// The CRC-32 of every byte before it. safetensors sorts by falling width and then by name, so this is last.
const CHECKSUM: &str = "~crc32";

const _: () = assert!(cfg!(target_endian = "little"), "arrays are stored as they lie in memory");

/// A model, with all that it takes to place the rows of a file.
pub struct SavedModel {
    /// The fitted map.
    pub model: Model,
    /// How a table becomes the model's features; `None` where numbers were taken as they are.
    pub preparation: Option<Preparation>,
    /// The names of the model's features, where there is no preparation to hold them; or empty.
    pub feature_names: Vec<String>,
    /// The name of the label column, if it had one.
    pub label: Option<String>,
    /// The name of each of the model's class numbers.
    pub classes: Vec<String>,
    /// A record of the fit, such as its settings and KL divergence. Placing rows needs none of it.
    pub about: serde_json::Map<String, serde_json::Value>,
}

#[derive(Serialize, Deserialize)]
struct Description {
    metric: String,
    perplexity: f64,
    /// The columns of the stored features; `None` for a map of distances.
    columns: Option<usize>,
    feature_names: Vec<String>,
    label: Option<String>,
    classes: Vec<String>,
    preparation: Option<Preparation>,
    about: serde_json::Map<String, serde_json::Value>,
}

impl SavedModel {
    /// A model with no preparation and no names.
    pub fn new(model: Model) -> Self {
        let (feature_names, classes, about) = Default::default();
        Self { model, preparation: None, feature_names, label: None, classes, about }
    }

    /// Writes the file whole or not at all.
    pub fn save(&self, path: &Path) -> Result<()> {
        let bytes = self.to_bytes()?;
        write_whole(path, |file| file.write_all(&bytes))
    }

    /// Reads a file.
    pub fn load(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(Error::reading(path))?;
        Self::from_bytes(&bytes).map_err(|error| Error::Data(format!("{}: {error}", path.display())))
    }

    /// The file's contents. The same model always gives the same bytes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.check()?;
        let parts = self.model.parts();
        let description = Description {
            metric: parts.metric.name().into(),
            perplexity: parts.perplexity,
            columns: parts.features.as_ref().map(Matrix::columns),
            feature_names: self.feature_names.clone(),
            label: self.label.clone(),
            classes: self.classes.clone(),
            preparation: self.preparation.clone(),
            about: self.about.clone(),
        };
        let description = serde_json::to_vec(&description).map_err(unwritable)?;
        let labels: Option<Vec<u32>> =
            parts.labels.as_ref().map(|all| all.iter().map(|l| l.unwrap_or(u32::MAX)).collect());

        let mut arrays = Arrays::default();
        arrays.add("description", &description, 1);
        arrays.add("coordinates", &parts.coordinates, parts.dims);
        arrays.add("reaches", &parts.reaches, 1);
        arrays.add("labels", labels.as_deref().unwrap_or_default(), 1);
        arrays.add_pca("pca", parts.pca.as_ref());
        if let Some(features) = &parts.features {
            arrays.add_features(features);
        }
        if let Some(preparation) = &self.preparation {
            arrays.add("preparation.donors", &preparation.donors.values, 1);
            arrays.add_pca("preparation.pca", preparation.pca.as_ref());
        }
        arrays.add(CHECKSUM, &[0u8; 4], 1);

        let format = HashMap::from([(FORMAT.to_owned(), VERSION.to_string())]);
        let mut bytes = safetensors::serialize(arrays.0, Some(format)).map_err(unwritable)?;
        let (body, checksum) = bytes.split_last_chunk_mut().expect("the checksum is there");
        *checksum = crc32fast::hash(body).to_le_bytes();
        Ok(bytes)
    }

    /// A model from a file's contents.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        check_version(bytes)?;
        let read = || {
            let intact = bytes
                .split_last_chunk()
                .is_some_and(|(body, sum)| crc32fast::hash(body).to_le_bytes() == *sum);
            ensure!(intact, "its checksum does not match");
            Self::from_arrays(&Stored(
                SafeTensors::deserialize(bytes).map_err(|error| Error::Data(error.to_string()))?,
            ))
        };
        read().map_err(|error| {
            Error::Data(format!("the model is damaged ({error}); copy it again, or save it again"))
        })
    }

    fn from_arrays(stored: &Stored) -> Result<Self> {
        let Description {
            metric,
            perplexity,
            columns,
            feature_names,
            label,
            classes,
            mut preparation,
            about,
        } = serde_json::from_slice(&stored.get::<u8>("description")?)
            .map_err(|error| Error::Data(error.to_string()))?;
        let (coordinates, reaches): (Vec<f32>, Vec<f64>) =
            (stored.get("coordinates")?, stored.get("reaches")?);
        let labels: Vec<_> = stored
            .get("labels")?
            .into_iter()
            .map(|label: u32| (label != u32::MAX).then_some(label))
            .collect();
        if let Some(preparation) = &mut preparation {
            preparation.donors.values = stored.get("preparation.donors")?;
            preparation.pca = stored.pca("preparation.pca")?;
        }
        let model = Model::from_parts(ModelParts {
            features: columns.map(|columns| stored.features(reaches.len(), columns)).transpose()?,
            pca: stored.pca("pca")?,
            metric: metric.parse()?,
            perplexity,
            dims: coordinates.len().checked_div(reaches.len()).unwrap_or(0),
            coordinates,
            reaches,
            labels: (!labels.is_empty()).then_some(labels),
        })?;
        let saved = Self { model, preparation, feature_names, label, classes, about };
        saved.check().map(|()| saved)
    }

    fn check(&self) -> Result<()> {
        let columns = self.model.columns();
        let labels = self.model.parts().labels.iter().flatten().flatten();
        ensure!(
            labels.max().is_none_or(|&last| (last as usize) < self.classes.len()),
            "a class of the model has no name"
        );
        ensure!(
            [0, columns].contains(&self.feature_names.len()),
            "the model needs {columns} feature names, or none"
        );
        let fits = |preparation: &Preparation| preparation.width() == Some(columns);
        ensure!(
            self.preparation.as_ref().is_none_or(fits),
            "the preparation does not give the model's {columns} columns"
        );
        Ok(())
    }
}

fn unwritable(error: impl std::fmt::Display) -> Error {
    Error::Data(format!("the model cannot be saved: {error}"))
}

/// Reads the version from the header's text, before anything that a later version might change.
fn check_version(bytes: &[u8]) -> Result<()> {
    let header = String::from_utf8_lossy(bytes.get(8..bytes.len().min(1 << 16)).unwrap_or_default());
    let version = header
        .split_once(&format!("\"{FORMAT}\":\""))
        .and_then(|(_, rest)| rest.split('"').next()?.parse::<u32>().ok());
    match version {
        Some(VERSION) => Ok(()),
        Some(newer) if newer > VERSION => {
            bail!(
                "the model is of version {newer}, and this cauchymap reads version {VERSION}; upgrade cauchymap"
            )
        }
        _ => bail!(
            "this is not a cauchymap model, or its start is damaged; make one with `cauchymap embed --save`"
        ),
    }
}

trait Element: Pod {
    const TYPE: Dtype;
}

macro_rules! elements {
    ($($number:ty = $name:ident),+) => { $(impl Element for $number { const TYPE: Dtype = Dtype::$name; })+ };
}
elements!(u8 = U8, u32 = U32, u64 = U64, f32 = F32, f64 = F64);

/// The arrays to be written. An empty one is left out.
#[derive(Default)]
struct Arrays<'a>(Vec<(String, TensorView<'a>)>);

impl<'a> Arrays<'a> {
    fn add<T: Element>(&mut self, name: &str, values: &'a [T], width: usize) {
        let whole_rows = width > 1 && values.len().is_multiple_of(width);
        let shape = if whole_rows { vec![values.len() / width, width] } else { vec![values.len()] };
        let array =
            TensorView::new(T::TYPE, shape, bytemuck::cast_slice(values)).expect("the shape fits the values");
        self.0.extend((!values.is_empty()).then(|| (name.to_owned(), array)));
    }

    fn add_pca(&mut self, name: &str, pca: Option<&'a Pca>) {
        let Some(pca) = pca else { return };
        self.add(&format!("{name}.mean"), &pca.mean, 1);
        self.add(&format!("{name}.axes"), &pca.axes, pca.deviations.len());
        self.add(&format!("{name}.deviations"), &pca.deviations, 1);
    }

    fn add_features(&mut self, features: &'a Matrix) {
        let width = if features.pattern().is_some() { 1 } else { features.columns() };
        match features.values() {
            Values::F32(values) => self.add("features", values, width),
            Values::F64(values) => self.add("features", values, width),
        }
        if let Some(pattern) = features.pattern() {
            self.add("features.offsets", &pattern.offsets, 1);
            self.add("features.indices", &pattern.indices, 1);
        }
    }
}

/// The arrays of a file. One that is absent is empty.
struct Stored<'a>(SafeTensors<'a>);

impl Stored<'_> {
    fn get<T: Element>(&self, name: &str) -> Result<Vec<T>> {
        let Ok(array) = self.0.tensor(name) else { return Ok(Vec::new()) };
        ensure!(array.dtype() == T::TYPE, "`{name}` holds the wrong type");
        Ok(bytemuck::pod_collect_to_vec(array.data()))
    }

    fn pca(&self, name: &str) -> Result<Option<Pca>> {
        let part = |part: &str| format!("{name}.{part}");
        let pca = Pca {
            mean: self.get(&part("mean"))?,
            axes: self.get(&part("axes"))?,
            deviations: self.get(&part("deviations"))?,
        };
        ensure!(
            pca.mean.len().checked_mul(pca.deviations.len()) == Some(pca.axes.len()),
            "`{name}` has the wrong shape"
        );
        Ok((!pca.axes.is_empty()).then_some(pca))
    }

    fn features(&self, rows: usize, columns: usize) -> Result<Matrix<'static>> {
        let values = self
            .get::<f32>("features")
            .map(Values::from)
            .or_else(|_| self.get::<f64>("features").map(Values::from))?;
        let offsets: Vec<u64> = self.get("features.offsets")?;
        Ok(match offsets.is_empty() {
            true => Matrix::dense(values, rows, columns)?,
            false => Matrix::sparse(offsets, self.get::<u32>("features.indices")?, values, columns)?,
        })
    }
}
