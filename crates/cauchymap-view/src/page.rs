//! The page, put together a part at a time.

use base64::prelude::{BASE64_STANDARD, Engine};
use cauchymap_io::{Block, Column, Error, Result};
use cauchymap_plot::{Colors, GREY, PLAIN, ramp};
use serde_json::{Value, json};

use crate::column::{self, colored, hex};
use crate::contents::{AllFeatures, Contents};
use crate::features;
use crate::pack::Arrays;

/// Made by `web/build.js`.
const TEMPLATE: &str = include_str!("../assets/page.html");

/// In Base64 this is just under the longest string that Chromium can make.
const MOST_BYTES: usize = 380_000_000;

/// One map of a page. Its rows are those that were mapped, without the empty ones.
#[derive(Debug, Clone, Copy, Default)]
pub struct Panel<'a> {
    /// Its heading, where the page has several maps.
    pub title: &'a str,
    /// A line of figures.
    pub caption: &'a str,
    /// Row after row.
    pub coordinates: &'a [f32],
    /// The first map that has them also gives the page its neighbours.
    pub findings: Option<&'a Findings<'a>>,
}

/// What a report found out about a map.
#[derive(Debug, Clone, Default)]
pub struct Findings<'a> {
    /// From 0 to 1 for each row.
    pub trust: &'a [f32],
    /// Equally many neighbours in the input for each row, nearest first, padded with `u32::MAX`.
    pub nearest: &'a [u32],
    /// Largest first.
    pub islands: Vec<Island>,
}

/// A group on a map. It holds no means, as those of a small group are nearly its rows' values.
#[derive(Debug, Clone, Default)]
pub struct Island {
    /// Its rows.
    pub rows: Vec<u32>,
    /// Whether it is set apart in the input.
    pub supported: bool,
    /// A few words to call it by.
    pub name: String,
    /// A sentence on it.
    pub summary: String,
    /// The features that mark it, with their effect sizes.
    pub traits: Vec<(String, f64)>,
}

/// The viewer and what it shows. It holds no feature values but those that are added.
#[derive(Debug, Clone, Default)]
pub struct Page {
    title: String,
    rows: usize,
    /// The table's row for each row of a map.
    mapped: Vec<u32>,
    arrays: Arrays,
    maps: Vec<Value>,
    columns: Vec<column::Packed>,
    label: Option<usize>,
    color: Option<String>,
    colors: Option<(String, Colors)>,
    neighbors: Value,
    features: Value,
    contents: Contents,
}

impl Page {
    /// More rows than this are refused.
    pub const MOST_ROWS: usize = 10_000_000;
    /// A page of more rows than this leaves out the neighbours.
    pub const MOST_ROWS_WITH_NEIGHBORS: usize = 250_000;
    /// More stored values than this, or more features, are left out.
    pub const MOST_FEATURE_VALUES: usize = 20_000_000;

    /// A page for a table of so many rows, of which `empty_rows`, rising, have no place on the map.
    pub fn new(title: &str, rows: usize, empty_rows: &[usize]) -> Result<Self> {
        Self::check_rows(rows)?;
        let mapped = (0..rows).filter(|row| empty_rows.binary_search(row).is_err()).map(|row| row as u32);
        Ok(Self { title: title.into(), rows, mapped: mapped.collect(), ..Self::default() })
    }

    /// Refuses more rows than a page can hold, so that a caller can ask before it maps them.
    pub fn check_rows(rows: usize) -> Result<()> {
        match rows > Self::MOST_ROWS {
            true => Err(Error::Data(format!(
                "a page holds up to {} rows, and there are {rows}; draw a .png, or map a sample",
                Self::MOST_ROWS
            ))),
            false => Ok(()),
        }
    }

    /// Adds a map.
    pub fn add_map(&mut self, Panel { title, caption, coordinates, findings }: Panel) -> Result<()> {
        let (rows, dims) = (self.mapped.len(), coordinates.len() / self.mapped.len().max(1));
        let fits = |found: &Findings| {
            let mut members = found.islands.iter().flat_map(|island| &island.rows);
            found.trust.len() == rows
                && found.nearest.len().is_multiple_of(rows)
                && members.all(|&r| (r as usize) < rows)
        };
        if dims == 0 || dims * rows != coordinates.len() || !findings.is_none_or(fits) {
            return Err(Error::Data(format!(
                "the map does not have the page's {rows} rows; give each a place"
            )));
        }
        let coordinates = self.arrays.singles(&self.restored(coordinates, f32::NAN));
        let findings = findings.map(|findings| self.findings(findings));
        self.maps.push(json!({
            "title": title,
            "caption": caption,
            "dims": dims,
            "coordinates": coordinates,
            "findings": findings,
        }));
        Ok(())
    }

    /// From values for the rows of a map to values for the rows of the table.
    fn restored<T: Copy>(&self, values: &[T], blank: T) -> Vec<T> {
        let width = values.len() / self.mapped.len();
        let mut all = vec![blank; self.rows * width];
        for (&row, values) in self.mapped.iter().zip(values.chunks(width)) {
            all[row as usize * width..][..width].copy_from_slice(values);
        }
        all
    }

    fn findings(&mut self, Findings { trust, nearest, islands }: &Findings) -> Value {
        self.contents.findings = true;
        self.contents.too_many_for_neighbors = self.rows > Self::MOST_ROWS_WITH_NEIGHBORS;
        if !(self.contents.neighbors || self.contents.too_many_for_neighbors || nearest.is_empty()) {
            let in_table = |&row: &u32| self.mapped.get(row as usize).copied().unwrap_or(u32::MAX);
            let nearest = self.restored(&nearest.iter().map(in_table).collect::<Vec<_>>(), u32::MAX);
            self.neighbors =
                json!({ "count": nearest.len() / self.rows, "rows": self.arrays.integers(&nearest) });
            self.contents.neighbors = true;
        }
        let mut codes = vec![islands.len() as u32; self.rows];
        for (code, island) in (0..).zip(islands) {
            island.rows.iter().for_each(|&row| codes[self.mapped[row as usize] as usize] = code);
        }
        let island = |Island { supported, name, summary, traits, .. }: &Island| {
            let traits = traits.iter().map(|(name, effect)| json!({ "name": name, "effect": effect }));
            json!({ "supported": supported, "name": name, "summary": summary, "traits": traits.collect::<Vec<_>>() })
        };
        json!({
            "trust": self.arrays.singles(&self.restored(trust, f32::NAN)),
            "codes": self.arrays.codes(&codes),
            "islands": islands.iter().map(island).collect::<Vec<_>>(),
        })
    }

    /// Adds an identifier or an annotation. The label names the islands and, unless [`Self::color_by`] says
    /// otherwise, colours the map.
    pub fn add_column(&mut self, column: &Column, is_label: bool) -> Result<()> {
        self.add(column, "annotation", is_label)?;
        self.label = is_label.then_some(self.columns.len() - 1).or(self.label);
        self.contents.annotations.push(column.name.clone());
        Ok(())
    }

    /// Adds a column that was computed, such as the bandwidths.
    pub fn add_result(&mut self, column: &Column) -> Result<()> {
        self.add(column, "result", false)
    }

    /// Adds one feature's values.
    pub fn add_feature(&mut self, column: &Column) -> Result<()> {
        self.add(column, "feature", false)?;
        self.contents.features.push(column.name.clone());
        Ok(())
    }

    fn add(&mut self, column: &Column, role: &str, is_label: bool) -> Result<()> {
        self.check_length(&column.name, column.len())?;
        let colors = self.colors.take_if(|(name, _)| *name == column.name).map(|(_, colors)| colors);
        self.columns.push(column::pack(column, role, is_label, colors, &mut self.arrays));
        Ok(())
    }

    fn check_length(&self, name: &str, rows: usize) -> Result<()> {
        match rows == self.rows {
            true => Ok(()),
            false => Err(Error::Data(format!(
                "`{name}` has {rows} rows and the map has {}; give a value for each row",
                self.rows
            ))),
        }
    }

    /// Whether a block of features is small enough for a page.
    pub fn takes(block: &Block) -> bool {
        block.values.len().max(block.columns) <= Self::MOST_FEATURE_VALUES
    }

    /// Adds the values of all features, unless they are too many; `None` stands for a block that is.
    pub fn add_features(&mut self, block: Option<&Block>) -> Result<()> {
        self.contents.all_features = AllFeatures::TooMany;
        if let Some(block) = block.filter(|block| Self::takes(block)) {
            if block.columns > 0 {
                self.check_length(&block.name, block.rows)?;
                self.features = features::pack(block, &mut self.arrays);
            }
            self.contents.all_features = AllFeatures::Held;
        }
        Ok(())
    }

    /// As [`Self::add_features`], for features that are columns of numbers or of categories.
    pub fn add_feature_columns(&mut self, columns: Vec<Column>) -> Result<()> {
        if columns.len() * self.rows > Self::MOST_FEATURE_VALUES {
            return self.add_features(None);
        }
        let (numbers, categories): (Vec<_>, Vec<_>) =
            columns.into_iter().map(features::measured).partition(|column| column.numbers().is_some());
        categories.iter().try_for_each(|column| self.add_feature(column))?;
        self.add_features(Some(&Block::from_columns("features", numbers)))
    }

    /// Says on the page that the feature values are left out, and that `how`, such as a flag, would add them.
    pub fn withhold_features(&mut self, how: &str) {
        self.contents.all_features = AllFeatures::NotAsked(how.into());
    }

    /// Whether the page holds a column of this name.
    pub fn has(&self, name: &str) -> bool {
        self.columns.iter().any(|column| column.name == name)
    }

    /// Writes the texts of a column that has been added beside the points.
    pub fn name_by(&mut self, name: &str) {
        self.columns.iter_mut().for_each(|column| column.names_rows = column.name == name);
    }

    /// Opens the page coloured by a column, a feature, `trust` or `island`.
    pub fn color_by(&mut self, name: &str) {
        self.color = Some(name.into());
    }

    /// Gives these colours, such as a picture's, to a column that is yet to be added.
    pub fn color_like(&mut self, column: &str, colors: Colors) {
        self.colors = Some((column.into(), colors));
    }

    /// What the page holds and what it leaves out, in the words that it shows itself.
    pub fn contents(&self) -> String {
        self.contents.sentences()
    }

    /// The data alone, for `decode` in `web/src/data.ts`.
    pub fn data(&self) -> Vec<u8> {
        let palette = Colors::categories("", (0..256).map(|class| Some(class.to_string())));
        let inks = json!({
            "palette": colored(palette.key()).map(|class| hex(class.color)).collect::<Vec<_>>(),
            "ramp": (0..=255).map(|step| hex(ramp(f64::from(step) / 255.0))).collect::<Vec<_>>(),
            "grey": hex(GREY),
            "plain": hex(PLAIN),
        });
        let label = self.label.map(|at| &*self.columns[at].name);
        self.arrays.compressed_with(&json!({
            "title": self.title,
            "rows": self.rows,
            "contents": self.contents(),
            "advice": self.contents.advice(),
            "inks": inks,
            "color": self.color.as_deref().or(label),
            "label": self.label,
            "names": self.columns.iter().position(|column| column.names_rows),
            "columns": self.columns.iter().map(|column| &column.header).collect::<Vec<_>>(),
            "maps": self.maps,
            "neighbors": self.neighbors,
            "features": self.features,
        }))
    }

    /// The whole file. All of the user's text is inside the Base64 of [`Self::data`], so none can be markup.
    pub fn html(&self) -> Result<String> {
        self.html_in(TEMPLATE)
    }

    /// The same in another of the templates that `web/build.js` makes.
    pub fn html_in(&self, template: &str) -> Result<String> {
        if self.maps.is_empty() {
            return Err(Error::Usage("a page needs a map; add one".into()));
        }
        let data = self.data();
        if data.len() > MOST_BYTES {
            return Err(Error::Data(format!(
                "the page's data would take {} MB, and a browser opens up to {}; give it fewer rows or columns",
                data.len() / 1_000_000,
                MOST_BYTES / 1_000_000
            )));
        }
        Ok(template.replacen("%DATA%", &BASE64_STANDARD.encode(data), 1))
    }
}
