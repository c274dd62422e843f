//! A bound on the rows that little holds. In intrinsic t-SNE a row with no mutual neighbour is only repelled,
//! and would drift off until the rest of the map was a dot.

/// A row is loose with less than this share of the mean affinity.
const LOOSE: f32 = 0.5;
/// How far loose rows may go, beside the farthest of the others.
const ROOM: f32 = 1.25;

pub(super) struct Fence {
    is_loose: Vec<bool>,
}

impl Fence {
    /// A fence, if some rows are loose by these sums of affinity, which are 1 on average.
    pub fn new(masses: &[f32]) -> Option<Self> {
        let is_loose: Vec<bool> = masses.iter().map(|&mass| mass < LOOSE).collect();
        is_loose.contains(&true).then_some(Self { is_loose })
    }

    pub fn hold(&self, places: &mut [f32], velocities: &mut [f32]) {
        let dims = places.len() / self.is_loose.len();
        let held = || places.chunks_exact(dims).zip(&self.is_loose).filter(|row| !row.1).map(|row| row.0);
        let count = held().count() as f64;
        let centre: Vec<f32> = (0..dims)
            .map(|axis| (held().map(|place| f64::from(place[axis])).sum::<f64>() / count) as f32)
            .collect();
        let square = |place: &[f32]| place.iter().zip(&centre).map(|(a, b)| (a - b) * (a - b)).sum::<f32>();
        // The kernel's own width is allowed too, in case the others lie at one place.
        let radius = ROOM * held().map(square).fold(1.0, f32::max).sqrt();
        let rows = places.chunks_exact_mut(dims).zip(velocities.chunks_exact_mut(dims)).zip(&self.is_loose);
        for ((place, velocity), _) in rows.filter(|row| *row.1) {
            let shrink = radius / square(place).sqrt();
            if shrink < 1.0 {
                place.iter_mut().zip(&centre).for_each(|(at, centre)| *at = centre + (*at - centre) * shrink);
                velocity.fill(0.0);
            }
        }
    }
}
