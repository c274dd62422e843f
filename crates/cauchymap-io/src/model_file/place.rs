//! From a prepared table to a model, and from a new table to its places.

use std::borrow::Cow;

use cauchymap::{Map, Model, Runner};

use super::SavedModel;
use crate::error::Result;
use crate::prepare::{Preparation, Prepared};
use crate::table::Table;

/// Where a table's rows lie on a fitted map. A row with no value at all has NaN and no label.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Placed {
    /// The table as it was prepared, with its annotations and the notes for the user.
    pub prepared: Prepared,
    /// The model's dimensions for each row, row after row.
    pub coordinates: Vec<f32>,
    /// See [`cauchymap::Placement::novelty`].
    pub novelty: Vec<f32>,
    /// Each row's place in [`SavedModel::classes`], if the model has labels.
    pub labels: Option<Vec<Option<u32>>>,
}

impl SavedModel {
    /// The model of a map made from a prepared table, with the label's classes if it has any.
    pub fn fitted(map: &Map, preparation: Preparation, prepared: &Prepared) -> Result<Self> {
        let model = Model::new(map, prepared.graph.is_none().then(|| prepared.matrix.view()))?;
        let mut saved = Self { preparation: Some(preparation), ..Self::new(model) };
        if let Some(classes) = prepared.classes() {
            saved.model = saved.model.with_labels(classes.of_row)?;
            (saved.label, saved.classes) = (Some(classes.column), classes.names);
        }
        let about = [
            ("kl", map.kl.into()),
            ("steps", map.steps.into()),
            ("recall", map.recall.into()),
            ("settings", map.plan.to_string().into()),
            ("empty_rows", prepared.empty_rows.clone().into()),
        ];
        saved.about.extend(about.map(|(name, value)| (name.to_owned(), value)));
        Ok(saved)
    }

    /// The stored preparation, or else one that takes the features as they are.
    pub fn steps(&self) -> Cow<'_, Preparation> {
        let plain = || Cow::Owned(Preparation::plain(self.model.columns(), &self.feature_names));
        self.preparation.as_ref().map_or_else(plain, Cow::Borrowed)
    }

    /// Prepares a table as the fitted one was, and places its rows.
    pub fn place(&self, table: Table, runner: &mut Runner) -> Result<Placed> {
        let prepared = self.steps().apply(table, runner)?;
        let placement = self.model.transform(&prepared.matrix, runner)?;
        Ok(Placed {
            coordinates: prepared.restore_rows(&placement.coordinates, self.model.parts().dims, f32::NAN),
            novelty: prepared.restore_rows(&placement.novelty, 1, f32::NAN),
            labels: placement.labels.map(|labels| prepared.restore_rows(&labels, 1, None)),
            prepared,
        })
    }
}
