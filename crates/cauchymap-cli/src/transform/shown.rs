//! New rows on their map, as a picture or a page.

use std::collections::HashSet;

use cauchymap::Sample;
use cauchymap_io::{Column, Result, SavedModel, Table};
use cauchymap_plot::Scene;
use cauchymap_view::{Coloring, Page, Panel};

use super::batches::Batch;
use crate::account::Account;

/// Of more new rows than this, an even sample is shown.
const MOST_SHOWN: usize = 1_000_000;

/// What is kept of each batch.
pub struct Gathering {
    rows: usize,
    sample: Sample,
    for_page: bool,
    results: Vec<Table>,
    colors: Vec<Table>,
    annotations: Vec<Table>,
}

impl Gathering {
    pub fn new(rows: usize, for_page: bool) -> Result<Self> {
        let sample = Sample::new(rows as u64, MOST_SHOWN, 0)?;
        Ok(Self { rows, sample, for_page, results: Vec::new(), colors: Vec::new(), annotations: Vec::new() })
    }

    pub fn add(&mut self, color: Option<Column>, Batch { first, results, annotations }: Batch) -> Result<()> {
        let drawn = self.sample.drawn(first..first + results[0].len() as u64);
        let own: Vec<usize> = drawn.into_iter().map(|row| (row - first) as usize).collect();
        let annotations = if self.for_page { annotations } else { Vec::new() };
        let parts = [&mut self.results, &mut self.colors, &mut self.annotations];
        for (part, columns) in parts.into_iter().zip([results, Vec::from_iter(color), annotations]) {
            if !columns.is_empty() {
                part.push(Table::new(columns, None)?.take(&own));
            }
        }
        Ok(())
    }

    /// With `is_chosen`, the colour is the column that came with the batches, or else the novelty.
    pub fn finish<'a>(
        self,
        saved: &'a SavedModel,
        is_chosen: bool,
        account: &mut Account,
    ) -> Result<Shown<'a>> {
        let mut results = Table::stacked(self.results)?.columns;
        if self.rows > MOST_SHOWN {
            account.tell(format!("note: an even sample of {MOST_SHOWN} of the new rows is drawn"));
        }
        let axes: Vec<Column> = results.drain(..saved.model.parts().dims).collect();
        let axes: Vec<_> = axes.iter().filter_map(Column::numbers).collect();
        let rows = 0..results[0].len();
        let points = rows.flat_map(|row| axes.iter().map(move |axis| axis.get(row) as f32)).collect();
        let unasked = if is_chosen { results.first() } else { results.last() };
        let color = Table::stacked(self.colors)?.columns.pop().or_else(|| unasked.cloned());
        Ok(Shown { saved, points, results, color, annotations: Table::stacked(self.annotations)?.columns })
    }
}

/// The new rows that are drawn.
pub struct Shown<'a> {
    saved: &'a SavedModel,
    points: Vec<f32>,
    /// The novelty, and the prediction if there is one.
    results: Vec<Column>,
    color: Option<Column>,
    annotations: Vec<Column>,
}

impl Shown<'_> {
    /// The new rows over the fitted ones in grey.
    pub fn scene(&self, title: &str) -> Scene {
        let (model, parts) = (&self.saved.model, self.saved.model.parts());
        let colors = self
            .color
            .as_ref()
            .map(|color| Coloring::usual(color, false).of(color).then_grey("fitted rows", model.rows()));
        Scene::new(title, &[&self.points[..], &parts.coordinates].concat(), parts.dims, colors.as_ref())
    }

    /// The new rows, and then the fitted rows that are not among them. The model has no annotations for those.
    pub fn page(&self, title: &str) -> Result<Page> {
        let (dims, fitted) = (self.saved.model.parts().dims, &self.saved.model.parts().coordinates);
        let place = |point: &[f32]| point.iter().map(|value| value.to_bits()).collect::<Vec<_>>();
        let taken: HashSet<_> = self.points.chunks(dims).map(place).collect();
        let others = fitted.chunks(dims).filter(|point| !taken.contains(&place(point)));
        let all: Vec<&[f32]> = self.points.chunks(dims).chain(others).collect();
        let empty_rows: Vec<usize> = (0..all.len()).filter(|&row| all[row][0].is_nan()).collect();
        let coordinates: Vec<f32> = all.concat().into_iter().filter(|value| !value.is_nan()).collect();

        let mut page = Page::new(title, all.len(), &empty_rows)?;
        page.add_map(Panel { coordinates: &coordinates, ..Panel::default() })?;
        self.results.iter().try_for_each(|column| page.add_result(&column.padded(all.len())))?;
        self.annotations.iter().try_for_each(|column| page.add_column(&column.padded(all.len()), false))?;
        if let Some(color) = &self.color {
            if !page.has(&color.name) {
                page.add_feature(&color.padded(all.len()))?;
            }
            page.color_by(&color.name);
        }
        Ok(page)
    }
}
