//! The crate's part of `bench/doors.py`: times each feature on rows of 48 floats from standard input.

use std::io::Read;
use std::time::Instant;

use cauchymap::quality::Judge;
use cauchymap::{Algorithm, Input, Matrix, Metric, Model, Options, Outliers, Preset, Runner};

const COLUMNS: usize = 48;

fn timed<T>(feature: &str, work: impl FnOnce() -> T) -> T {
    let (began, result) = (Instant::now(), work());
    println!("{feature}\t{}", began.elapsed().as_secs_f64());
    result
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes)?;
    let values: Vec<f32> = bytes.as_chunks().0.iter().map(|&value| f32::from_ne_bytes(value)).collect();
    // The second half is placed on the first half's map.
    let (fitted, new) = values.split_at(values.len() / 2);
    let rows = fitted.len() / COLUMNS;
    let (data, new) = (Matrix::dense(fitted, rows, COLUMNS)?, Matrix::dense(new, rows, COLUMNS)?);
    let (input, runner, usual) = (Input::Features(&data), &mut Runner::new(None)?, Options::default);

    let map = timed("map", || cauchymap::fit(input, &usual(), runner))?;
    for (feature, options) in [
        ("3-D", Options { dims: 3, ..usual() }),
        ("cosine", Options { metric: Metric::Cosine, ..usual() }),
        ("manhattan", Options { metric: Metric::Manhattan, ..usual() }),
        ("heavy tails", Options { dof: 0.5, ..usual() }),
        ("global preset", Options { preset: Preset::Global, ..usual() }),
        ("den-SNE", Options { density_weight: 0.1, ..usual() }),
        ("intrinsic", Options { intrinsic: true, ..usual() }),
        ("SNE", Options { algorithm: Algorithm::Sne, ..usual() }),
        ("PCA", Options { algorithm: Algorithm::Pca, ..usual() }),
    ] {
        timed(feature, || cauchymap::fit(input, &options, runner))?;
    }
    let settings = [5.0, 30.0, 100.0].map(|perplexity| Options { perplexity: vec![perplexity], ..usual() });
    timed("sweep", || cauchymap::sweep(input, &settings, runner, |_, _| Ok(())))?;
    timed("outliers", || Outliers::find(input, Outliers::NEIGHBORS, &usual(), runner))?;
    timed("score", || Judge::new(input, Metric::Euclidean)?.report(&map.coordinates, runner))?;
    timed("transform", || Model::new(&map, Some(data))?.transform(&new, runner))?;
    Ok(())
}
