//! The perplexities of a run, and the neighbours that each needs.
//!
//! A large perplexity beside a small one is thinned: the rows are dealt into groups, and beyond its
//! nearest rows each row sees only those of its own group. That samples the same wide Gaussian, at a cost
//! that does not grow with the perplexity, and no row is chosen more often than another.

use super::{Input, require};
use crate::error::Result;
use crate::options::{Method, Options, Preset};

const USUAL_PERPLEXITY: f64 = 30.0;
/// Neighbours for each unit of perplexity: those further out would get almost no weight.
const NEIGHBORS_PER_PERPLEXITY: f64 = 3.0;
/// Up to this many edges in all, nothing is thinned.
const FEW_EDGES: usize = 2_000_000;
/// Kobak and Berens take 100. Thinned, a larger perplexity costs no more, and keeps more of the layout.
const ROWS_PER_GLOBAL_PERPLEXITY: f64 = 20.0;
const MOST_PERPLEXITIES: usize = 8;

/// One of a run's perplexities.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Scale {
    /// The perplexity.
    pub perplexity: f64,
    /// The groups that the rows are dealt into; 1 where the nearest rows of all are used.
    pub groups: usize,
}

impl Scale {
    /// The neighbours that each of this many rows needs, within its group.
    pub(crate) fn neighbors(self, rows: usize) -> usize {
        neighbors_for(self.perplexity / self.groups as f64).min(rows / self.groups - 1)
    }
}

/// The neighbours that a perplexity calls for, when there are enough rows.
pub(crate) fn neighbors_for(perplexity: f64) -> usize {
    ((NEIGHBORS_PER_PERPLEXITY * perplexity).ceil() as usize).max(3)
}

pub(crate) fn check_perplexity(perplexity: f64, rows: usize, neighbors: usize) -> Result<()> {
    let cause =
        if neighbors + 1 == rows { format!("{rows} rows") } else { format!("{neighbors} neighbours a row") };
    let limit = neighbors + 1;
    let remedy = format!("with {cause} it must be above 0 and below {limit}");
    require("perplexity", perplexity, perplexity > 0.0 && perplexity < limit as f64, remedy)
}

/// The scales, smallest first, for an input that has `at_hand` neighbours a row.
pub(super) fn resolve(
    options: &Options,
    input: Input,
    (method, at_hand): (Method, usize),
    notes: &mut Vec<String>,
) -> Result<Vec<Scale>> {
    let (rows, mut perplexities) = (input.rows(), options.perplexity.clone());
    let count = perplexities.len();
    let remedy = format!("give at most {MOST_PERPLEXITIES}");
    require("perplexity", format!("a list of {count}"), count <= MOST_PERPLEXITIES, remedy)?;
    if perplexities.is_empty() {
        perplexities.push(usual(at_hand, notes));
    }
    perplexities.sort_by(f64::total_cmp);
    if options.preset == Preset::Global {
        let within = |neighbors: usize| {
            let wanted = (rows as f64 / ROWS_PER_GLOBAL_PERPLEXITY).max(4.0 * perplexities[0]);
            wanted.min(neighbors as f64 / NEIGHBORS_PER_PERPLEXITY).floor()
        };
        let is_thinned =
            matches!(input, Input::Neighbors(found) if found.groups_for(within(rows - 1)).is_some());
        let wide = within(if is_thinned { rows - 1 } else { at_hand });
        if wide > perplexities[perplexities.len() - 1] {
            perplexities.push(wide);
        } else {
            notes.push(format!("The global preset adds no perplexity, as a row has only {at_hand} neighbours or a larger one is given."));
        }
    }
    let scale = |(at, &perplexity): (usize, &f64)| {
        let groups = match input {
            _ if at == 0 || method == Method::Exact => 1,
            Input::Neighbors(found) => found.groups_for(perplexity).unwrap_or(1),
            Input::Features(_)
                if options.recall < 1.0 && neighbors_for(perplexity).saturating_mul(rows) > FEW_EDGES =>
            {
                ((perplexity / USUAL_PERPLEXITY) as usize).max(1)
            }
            _ => 1,
        };
        check_perplexity(perplexity, rows, if groups == 1 { at_hand } else { rows - 1 })?;
        Ok(Scale { perplexity, groups })
    };
    perplexities.iter().enumerate().map(scale).collect()
}

fn usual(at_hand: usize, notes: &mut Vec<String>) -> f64 {
    let perplexity =
        (at_hand as f64 / NEIGHBORS_PER_PERPLEXITY).floor().max(at_hand.min(3) as f64 / 2.0 + 0.5);
    if perplexity < USUAL_PERPLEXITY {
        notes.push(format!("Perplexity is lowered to {perplexity}, as a row has only {at_hand} neighbours."));
    }
    perplexity.min(USUAL_PERPLEXITY)
}
