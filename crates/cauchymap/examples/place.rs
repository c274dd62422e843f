//! Maps three clouds of rows, then places one row from each of them and one from none.

use cauchymap::{Input, Matrix, Model, Options, Runner};

const COLUMNS: usize = 10;

/// A row near the point that is 8 along the cloud's own column.
fn row(number: usize, cloud: usize) -> [f32; COLUMNS] {
    let scatter = |column: usize| (((number * COLUMNS + column) as f64).powi(2)).sin() as f32;
    std::array::from_fn(|column| scatter(column) + if column == cloud { 8.0 } else { 0.0 })
}

fn main() -> cauchymap::Result<()> {
    let runner = &mut Runner::new(None)?;
    let data = Matrix::dense((0..3000).flat_map(|i| row(i, i % 3)).collect::<Vec<_>>(), 3000, COLUMNS)?;
    let map = cauchymap::fit(Input::Features(&data), &Options::default(), runner)?;
    println!("{}: KL {:.3}", map.plan, map.kl);

    let model = Model::new(&map, Some(data))?.with_labels((0..3000).map(|i| Some(i % 3)).collect())?;
    let new = Matrix::dense((0..4).flat_map(|cloud| row(5000, cloud)).collect::<Vec<_>>(), 4, COLUMNS)?;
    let placed = model.transform(&new, runner)?;
    let labels = placed.labels.unwrap_or_default();
    for ((place, novelty), label) in placed.coordinates.chunks(2).zip(placed.novelty).zip(labels) {
        println!("at {place:.1?}, nearest cloud {label:?}, novelty {novelty:.1}");
    }
    Ok(())
}
