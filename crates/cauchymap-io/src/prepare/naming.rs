//! What to call each column of a prepared matrix.

use super::Preparation;
use super::inputs::Feature;

/// The heaviest weights that name a principal component.
const WEIGHTS: usize = 3;
/// The columns of a named array (`X_pca 2`) that get its name.
const MOST_NUMBERED: usize = 10_000;

impl Preparation {
    /// A name for each column before any principal components are taken, as far as the input gave any.
    /// A category has a column for each level (`island=dream`).
    pub fn unreduced_names(&self) -> Vec<String> {
        let of_feature = |Feature { name, levels, .. }: &Feature| match levels.is_empty() {
            true => vec![name.clone()],
            false => levels.iter().map(|level| format!("{name}={level}")).collect(),
        };
        let mut names: Vec<String> =
            self.inputs.features.iter().filter(|_| self.graph.is_none()).flat_map(of_feature).collect();
        if let Some(block) =
            self.block().filter(|block| *block != "X" && names.is_empty() && self.counts.is_none())
        {
            names = (1..=self.inputs.count.min(MOST_NUMBERED))
                .map(|number| format!("{block} {number}"))
                .collect();
        }
        if let Some(genes) = self.counts.as_ref().and_then(|counts| counts.genes.as_ref()) {
            names = genes.iter().filter_map(|&gene| names.get(gene as usize).cloned()).collect();
        }
        names
    }

    /// A name for each column of the matrix. A principal component of counts is known by its heaviest genes
    /// (`PC2 [+NKG7 +GNLY -LYZ]`).
    pub fn column_names(&self) -> Vec<String> {
        let names = self.unreduced_names();
        let Some(pca) = &self.pca else { return names };
        let components = pca.deviations.len();
        let of_component = |component: usize| {
            let mut weights: Vec<_> = pca.axes[component..].iter().step_by(components).zip(&names).collect();
            weights.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
            let signed =
                |&(&weight, name): &(&f32, _)| format!("{}{name}", if weight > 0.0 { '+' } else { '-' });
            match weights.iter().take(WEIGHTS).map(signed).collect::<Vec<_>>().join(" ") {
                heaviest if heaviest.is_empty() => format!("PC{}", component + 1),
                heaviest => format!("PC{} [{heaviest}]", component + 1),
            }
        };
        (0..components).map(of_component).collect()
    }
}
