//! Whether the features share a unit, and putting them on one scale when they do not.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::cells::Profile;
use super::fill::mix;
use super::names::stem;
use super::options::Scale;
use crate::table::{Block, Floats};

/// At most `wanted` rows in rising order: one from each equal stretch, so that no period in the data is hit.
pub(super) fn sample_rows(rows: usize, wanted: usize) -> impl Iterator<Item = usize> + Clone {
    let taken = wanted.min(rows) as u64;
    (0..taken).map(move |stretch| {
        let (start, end) = (stretch * rows as u64 / taken, (stretch + 1) * rows as u64 / taken);
        (start + mix(stretch) % (end - start)) as usize
    })
}

/// A column's usual values: all but the absurd ones, which would otherwise squash the rest to nothing.
#[derive(Debug, Clone, Copy)]
pub(super) struct Spread {
    pub range: Profile,
    mean: f64,
    deviation: f64,
}

impl Spread {
    fn of(values: &[f64]) -> Self {
        let mut some: Vec<f64> =
            sample_rows(values.len(), 2000).map(|at| values[at]).filter(|v| !v.is_nan()).collect();
        let mut fences = f64::MIN..=f64::MAX;
        if some.len() >= 10 {
            let tail = some.len().div_ceil(20);
            let [low, high] = [tail, some.len() - 1 - tail]
                .map(|rank| *some.select_nth_unstable_by(rank, f64::total_cmp).1);
            if high > low {
                fences = low - 100.0 * (high - low)..=high + 100.0 * (high - low);
            }
        }
        let usual = values.iter().copied().filter(|value| fences.contains(value));
        let range = Profile::of(usual.clone());
        if range.least >= range.most {
            return Self { range, mean: if range.filled > 0 { range.least } else { 0.0 }, deviation: 0.0 };
        }
        // In units of the range, squares neither overflow nor vanish.
        let (width, count) = (range.most - range.least, range.filled as f64);
        let mean =
            range.least + width * (usual.clone().map(|v| (v - range.least) / width).sum::<f64>() / count);
        let deviation = width * (usual.map(|v| ((v - mean) / width).powi(2)).sum::<f64>() / count).sqrt();
        Self { range, mean, deviation }
    }

    /// Of each column of a dense block, from at most `rows` rows.
    pub fn of_columns(block: &Block, rows: usize) -> Vec<Self> {
        let rows: Vec<usize> = sample_rows(block.rows, rows).collect();
        let column =
            |at| rows.iter().map(|row| block.values.get(row * block.columns + at)).collect::<Vec<_>>();
        (0..block.columns).into_par_iter().map(|at| Self::of(&column(at))).collect()
    }

    /// Of each column of a sparse block, about zero: moving a column would fill it, and changes no distance.
    fn of_sparse(block: &Block, indices: &[u32]) -> Vec<Self> {
        let mut sums = vec![[0.0f64; 4]; block.columns];
        for (&at, value) in indices.iter().zip(block.values.iter()) {
            let [sum, squares, least, most] = sums[at as usize];
            sums[at as usize] = [sum + value, squares + value * value, least.min(value), most.max(value)];
        }
        let rows = block.rows as f64;
        let spread = |[sum, squares, least, most]: [f64; 4]| Self {
            range: Profile::of([0.0, most - least].into_iter()),
            mean: 0.0,
            deviation: (squares / rows - (sum / rows).powi(2)).max(0.0).sqrt(),
        };
        sums.into_iter().map(spread).collect()
    }
}

fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_unstable_by(f64::total_cmp);
    values.get(((values.len() as f64 - 1.0) * share).round() as usize).copied().unwrap_or(0.0)
}

/// Whether the columns start from one floor and many come near one ceiling, as pixels and ratings do.
pub(super) fn share_a_range(spreads: &[Spread]) -> bool {
    let ranges: Vec<Profile> =
        spreads.iter().map(|spread| spread.range).filter(|r| r.least < r.most).collect();
    let floor = quantile(ranges.iter().map(|range| range.least), 0.0);
    let ceiling = |share| quantile(ranges.iter().map(|range| range.most - floor), share);
    let on_floor = ranges.iter().filter(|range| range.least == floor).count();
    let near =
        if ranges.len() >= 16 { ceiling(0.5) >= 0.25 * ceiling(1.0) } else { ceiling(0.0) == ceiling(1.0) };
    near && on_floor * 10 >= ranges.len() * 8
}

/// Why the columns of a dense block are taken to be in one unit, if they are.
pub(super) fn common_unit(block: &Block, spreads: &[Spread]) -> Option<&'static str> {
    let names = &block.column_names;
    let all_alike = |part: &dyn Fn(&str) -> Option<String>| {
        names
            .first()
            .and_then(|first| part(first))
            .filter(|first| names.iter().all(|n| part(n).as_ref() == Some(first)))
    };
    let series = all_alike(&|name| Some(stem(name)));
    let unit = all_alike(&|name| Some(name.strip_suffix([')', ']'])?.rsplit_once(['(', '['])?.1.to_owned()));
    let one_quantity = "pixel pix px pc pca comp component dim emb embedding latent lv";
    let positions = names.iter().all(|name| name.parse::<usize>().is_ok_and(|n| n <= names.len() + 1));

    let deviations: Vec<f64> = spreads.iter().map(|spread| spread.deviation).filter(|&d| d > 0.0).collect();
    let at = |share| quantile(deviations.iter().copied(), share);
    // So many columns of one name are one instrument's or one network's, however unevenly it uses them.
    let (usual, largest) = if deviations.len() >= 100 { (20.0, 50.0) } else { (4.0, 6.0) };
    let similar = at(0.9) <= usual * at(0.1) && at(1.0) <= largest * at(0.5);
    let signed = spreads.iter().all(|spread| spread.range.least <= 0.0 && spread.range.most >= 0.0)
        && spreads.iter().any(|spread| spread.range.least < 0.0);
    let falling = deviations.len() >= 3 && deviations.array_windows().all(|&[one, next]| next <= one * 1.5);
    match series.as_deref() {
        _ if deviations.len() <= 1 => Some("only one column varies"),
        _ if share_a_range(spreads) => Some("the columns share one range, as pixels and ratings do"),
        _ if unit.is_some() && similar => Some("the columns' names give one unit"),
        Some("") if !positions => Some("the columns are one series"),
        Some(series) if one_quantity.split(' ').any(|known| known == series) => {
            Some("the columns are one series")
        }
        None if !names.is_empty() => None,
        _ if similar => Some("the columns have similar spreads"),
        _ if signed && falling => Some("the columns look like principal components"),
        _ => None,
    }
}

/// Each value becomes `(curve(value) - centre) / unit`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Scaling {
    pub scale: Scale,
    cofactor: f64,
    /// The centre and unit of each column; empty where the scale has none. A unit of 0 marks a constant.
    lines: Vec<[f64; 2]>,
}

impl Scaling {
    pub const NONE: Self = Self { scale: Scale::None, cofactor: 1.0, lines: Vec::new() };

    /// Only the `measured` columns are scaled: a category's levels stay 0 and 1.
    pub fn fit(block: &Block, scale: Scale, cofactor: f64, measured: &[bool]) -> Self {
        let spreads = match (scale, &block.sparsity) {
            (Scale::ZScore | Scale::MinMax, None) => Spread::of_columns(block, block.rows),
            (Scale::ZScore | Scale::MinMax, Some(sparsity)) => Spread::of_sparse(block, &sparsity.indices),
            _ => Vec::new(),
        };
        let line = |(spread, &measured): (&Spread, &bool)| match scale {
            _ if !measured => [0.0, 1.0],
            Scale::MinMax if spread.deviation > 0.0 => {
                [spread.range.least, spread.range.most - spread.range.least]
            }
            _ => [spread.mean, spread.deviation],
        };
        Self { scale, cofactor, lines: spreads.iter().zip(measured).map(line).collect() }
    }

    /// A column without spread is scaled to 0. This makes any other value in it lie far away instead.
    pub fn magnify_constants(&mut self) {
        for [centre, unit] in self.lines.iter_mut().filter(|line| line[1] == 0.0) {
            *unit = 1e-6 * centre.abs().max(1e-6);
        }
    }

    pub fn keeps_zeros(&self) -> bool {
        self.lines.iter().all(|&[centre, _]| centre == 0.0)
    }

    pub fn fits(&self, columns: usize) -> bool {
        self.lines.len() == if matches!(self.scale, Scale::ZScore | Scale::MinMax) { columns } else { 0 }
    }

    /// Computes in double precision and rounds once to single, so that the result is the same whichever
    /// precision the file had.
    pub fn apply(&self, block: &mut Block, measured: &[bool]) {
        if self.scale == Scale::None {
            return;
        }
        let scaled = |at: usize, value: f64| {
            let value = match self.scale {
                _ if !measured[at] || value.is_nan() => value,
                Scale::Log => value.ln_1p(),
                Scale::Arcsinh => (value / self.cofactor).asinh(),
                _ if self.lines[at][1] == 0.0 => 0.0,
                _ => (value - self.lines[at][0]) / self.lines[at][1],
            };
            value.clamp(-1e30, 1e30) as f32
        };
        let (mut single, double) = match std::mem::take(&mut block.values) {
            Floats::F32(values) => (values, None),
            Floats::F64(values) => (vec![0.0; values.len()], Some(values)),
        };
        let (width, sparsity) = (block.columns, &block.sparsity);
        single.par_chunks_mut(width).enumerate().for_each(|(chunk, values)| {
            for (offset, value) in values.iter_mut().enumerate() {
                let entry = chunk * width + offset;
                let at = sparsity.as_ref().map_or(offset, |sparsity| sparsity.indices[entry] as usize);
                *value = scaled(at, double.as_ref().map_or(f64::from(*value), |double| double[entry]));
            }
        });
        block.values = single.into();
    }
}
