//! Turning one map to lie as another does.

/// Turns and, if that fits better, mirrors a map about its centre so that it matches a `reference` of the same
/// rows as well as it can. No distance within it changes. Rows with a NaN in either map do not count.
///
/// This is the orthogonal Procrustes problem: with M = Σ y rᵀ = U S Vᵀ, each point y becomes V Uᵀ y.
pub fn align(points: &mut [f32], reference: &[f32], dims: usize) {
    let pairs = points.chunks(dims).zip(reference.chunks(dims));
    let pairs = pairs.filter(|(y, r)| y.iter().chain(*r).all(|v| v.is_finite()));
    let rows = pairs.clone().count() as f64;
    let centre: Vec<f64> =
        (0..dims).map(|a| pairs.clone().map(|(y, _)| f64::from(y[a])).sum::<f64>() / rows).collect();
    // `u[b]` is column b of M, and later of U.
    let mut u = vec![vec![0.0; dims]; dims];
    for (y, r) in pairs {
        for (column, &r) in u.iter_mut().zip(r) {
            (0..dims).for_each(|a| column[a] += (f64::from(y[a]) - centre[a]) * f64::from(r));
        }
    }
    // A trace of the identity settles the directions that a flat reference leaves open.
    let trace = 1e-9 * u.iter().map(|column| dot(column, column)).sum::<f64>().sqrt();
    (0..dims).for_each(|a| u[a][a] += trace);
    let v = orthogonalise(&mut u);
    let lengths: Vec<f64> = u.iter().map(|column| dot(column, column).sqrt()).collect();
    if !lengths.iter().all(|length| length.is_normal()) {
        return;
    }
    let (mut centred, mut along) = (vec![0.0; dims], vec![0.0; dims]);
    for y in points.chunks_mut(dims) {
        (0..dims).for_each(|a| centred[a] = f64::from(y[a]) - centre[a]);
        (0..dims).for_each(|k| along[k] = dot(&u[k], &centred) / lengths[k]);
        (0..dims).for_each(|b| y[b] = (0..dims).map(|k| v[k][b] * along[k]).sum::<f64>() as f32);
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Hestenes' method: turns pairs of columns until all are orthogonal, and returns the turns' product by columns.
fn orthogonalise(columns: &mut [Vec<f64>]) -> Vec<Vec<f64>> {
    let dims = columns.len();
    let mut turns: Vec<Vec<f64>> =
        (0..dims).map(|k| (0..dims).map(|a| f64::from(a == k)).collect()).collect();
    for (p, q) in (0..20).flat_map(|_| (0..dims).flat_map(|q| (0..q).map(move |p| (p, q)))) {
        let (pp, qq, pq) =
            (dot(&columns[p], &columns[p]), dot(&columns[q], &columns[q]), dot(&columns[p], &columns[q]));
        let (sin, cos) = ((2.0 * pq).atan2(pp - qq) / 2.0).sin_cos();
        for matrix in [&mut *columns, &mut turns] {
            let (before, after) = matrix.split_at_mut(q);
            for (a, b) in before[p].iter_mut().zip(&mut after[0]) {
                (*a, *b) = (cos * *a + sin * *b, cos * *b - sin * *a);
            }
        }
    }
    turns
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cloud(dims: usize) -> Vec<f32> {
        let mut random = fastrand::Rng::with_seed(dims as u64);
        let half: Vec<f32> = (0..50 * dims).map(|_| random.f32() - 0.5).collect();
        half.iter().copied().chain(half.iter().map(|v| -v)).collect()
    }

    #[test]
    fn undoes_any_turn_mirror_and_shift() {
        for dims in 1..=4 {
            let reference = cloud(dims);
            let mut points = reference.clone();
            for point in points.chunks_mut(dims) {
                for axis in 1..dims {
                    let (a, b) = (point[axis - 1], point[axis]);
                    (point[axis - 1], point[axis]) = (-0.6 * a + 0.8 * b, -0.8 * a - 0.6 * b);
                }
                point[0] = 5.0 - point[0];
            }
            align(&mut points, &reference, dims);
            assert!(points.iter().zip(&reference).all(|(a, b)| (a - b).abs() < 1e-5), "{dims}-D");
        }
    }

    #[test]
    fn a_flat_or_empty_reference_distorts_nothing() {
        let before = cloud(3);
        let line: Vec<f32> = before.chunks(3).flat_map(|point| [point[1], 0.0, 0.0]).collect();
        for reference in [line, vec![0.0; before.len()], vec![f32::NAN; before.len()]] {
            let mut after = before.clone();
            align(&mut after, &reference, 3);
            let length = |point: &[f32]| point.iter().map(|v| v * v).sum::<f32>();
            assert!(before.chunks(3).zip(after.chunks(3)).all(|(a, b)| (length(a) - length(b)).abs() < 1e-5));
        }
    }
}
