use cauchymap::*;

pub struct Random(pub u64);

impl Random {
    pub fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 11) as f64 / (1u64 << 53) as f64
    }

    pub fn normal(&mut self) -> f64 {
        (0..12).map(|_| self.uniform()).sum::<f64>() - 6.0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[(self.uniform() * choices.len() as f64) as usize].clone()
    }
}

pub type Rows = Vec<Vec<f64>>;

/// Well-separated clouds; row `i` is in cloud `i % clouds`.
pub fn clouds(rows: usize, columns: usize, clouds: usize) -> Rows {
    let mut random = Random(7);
    let centres: Rows = (0..clouds).map(|_| (0..columns).map(|_| 6.0 * random.normal()).collect()).collect();
    (0..rows).map(|i| centres[i % clouds].iter().map(|centre| centre + random.normal()).collect()).collect()
}

pub fn changed(rows: &Rows, change: impl Fn(f64) -> f64) -> Rows {
    rows.iter().map(|row| row.iter().map(|&value| change(value)).collect()).collect()
}

pub fn dense(rows: &[Vec<f64>]) -> Matrix<'static> {
    Matrix::dense(rows.concat(), rows.len(), rows[0].len()).unwrap()
}

pub fn sparse(rows: &[Vec<f64>]) -> Matrix<'static> {
    let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in rows {
        for (column, &value) in row.iter().enumerate().filter(|(_, value)| **value != 0.0) {
            indices.push(column as u32);
            values.push(value);
        }
        offsets.push(values.len() as u64);
    }
    Matrix::sparse(offsets, indices, values, rows[0].len()).unwrap()
}

pub fn values(matrix: &Matrix) -> Vec<f64> {
    match matrix.values() {
        Values::F32(values) => values.iter().copied().map(f64::from).collect(),
        Values::F64(values) => values.to_vec(),
    }
}

/// The columns and values of each row of a sparse matrix.
pub fn entries(matrix: &Matrix) -> Vec<Vec<(usize, f64)>> {
    let (pattern, values) = (matrix.pattern().unwrap(), values(matrix));
    let of_row = |span: &[u64]| {
        (span[0] as usize..span[1] as usize).map(|at| (pattern.indices[at] as usize, values[at])).collect()
    };
    pattern.offsets.windows(2).map(of_row).collect()
}

pub fn runner() -> Runner<'static> {
    Runner::new(Some(2)).unwrap()
}

pub fn map_of(rows: &Rows, options: &Options) -> Map {
    let map = fit(Input::Features(&dense(rows)), options, &mut runner()).unwrap();
    assert!(map.coordinates.iter().all(|value| value.is_finite()) && map.kl.is_finite() && map.kl >= 0.0);
    map
}

pub fn neighbors_of(matrix: &Matrix, options: &Options) -> Neighbors {
    let input = Input::Features(matrix);
    Neighbors::search(input, &options.plan(input).unwrap(), &mut runner()).unwrap()
}

pub fn affinities_of(matrix: &Matrix, options: &Options) -> Affinities {
    let plan = options.plan(Input::Features(matrix)).unwrap();
    Affinities::calibrate(neighbors_of(matrix, options), &plan, &mut runner()).unwrap()
}

pub fn points(map: &Map) -> Rows {
    map.coordinates
        .chunks(map.plan.dims)
        .map(|point| point.iter().copied().map(f64::from).collect())
        .collect()
}

/// The textbook definition of each metric.
pub fn distance(metric: Metric, a: &[f64], b: &[f64]) -> f64 {
    let gaps = || a.iter().zip(b).map(|(a, b)| (a - b).abs());
    let count = |test: fn(f64, f64) -> bool| a.iter().zip(b).filter(|(a, b)| test(**a, **b)).count() as f64;
    match metric {
        Metric::Euclidean => gaps().map(|gap| gap * gap).sum::<f64>().sqrt(),
        Metric::Manhattan => gaps().sum(),
        Metric::Chebyshev => gaps().fold(0.0, f64::max),
        Metric::Hamming => count(|a, b| a != b) / a.len() as f64,
        Metric::Jaccard => {
            count(|a, b| (a != 0.0) != (b != 0.0)) / count(|a, b| a != 0.0 || b != 0.0).max(1.0)
        }
        Metric::Cosine => {
            let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
            match (dot(a, a).sqrt(), dot(b, b).sqrt()) {
                (0.0, 0.0) => 0.0,
                (0.0, _) | (_, 0.0) => 1.0,
                (first, second) => 1.0 - dot(a, b) / (first * second),
            }
        }
        Metric::Correlation => {
            let centred = |row: &[f64]| {
                let mean = row.iter().sum::<f64>() / row.len() as f64;
                row.iter().map(|value| value - mean).collect::<Vec<_>>()
            };
            distance(Metric::Cosine, &centred(a), &centred(b))
        }
    }
}

pub fn nearest(point: &[f64], points: &Rows, except: Option<usize>) -> usize {
    let others = points.iter().enumerate().filter(|(at, _)| Some(*at) != except);
    others
        .map(|(at, other)| (distance(Metric::Euclidean, point, other), at))
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .unwrap()
        .1
}

/// The share of some points whose nearest other point is in their own group.
pub fn purity(map: &Map, group: impl Fn(usize) -> usize) -> f64 {
    let points = points(map);
    let some = || (0..points.len()).step_by((points.len() / 300) | 1);
    some().filter(|&i| group(nearest(&points[i], &points, Some(i))) == group(i)).count() as f64
        / some().count() as f64
}

/// Each member of the family but PCA.
pub fn family() -> Vec<Options> {
    let usual = Options::default;
    vec![
        usual(),
        Options { algorithm: Algorithm::Sne, ..usual() },
        Options { algorithm: Algorithm::SymmetricSne, ..usual() },
        Options { dof: 0.5, ..usual() },
        Options { dof: 50.0, ..usual() },
        Options { preset: Preset::Global, ..usual() },
        Options { exaggeration: 4.0, ..usual() },
        Options { intrinsic: true, ..usual() },
        Options { density_weight: 0.1, ..usual() },
        Options { schedule: Some(Regime::Spectral), max_iter: Some(200), ..usual() },
    ]
}
