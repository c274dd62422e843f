//! The nearest rows seen so far for one query: an unordered buffer that is trimmed when it fills,
//! which vectors do far faster than they could keep a heap.

use crate::simd::*;

#[derive(Default)]
pub(super) struct Shortlist {
    pub keys: Vec<f32>,
    pub rows: Vec<u32>,
    pub len: usize,
    wanted: usize,
    /// Only keys below this can still be among the nearest.
    pub threshold: f32,
}

impl Shortlist {
    pub fn reset(&mut self, wanted: usize) {
        let room = (2 * wanted + 64).next_multiple_of(16);
        self.keys.resize(room, 0.0);
        self.rows.resize(room, 0);
        (self.len, self.wanted, self.threshold) = (0, wanted, f32::INFINITY);
    }

    /// Starts afresh with these rows and their keys.
    pub fn fill(&mut self, (rows, keys): (&[u32], &[f32])) {
        self.reset(rows.len());
        self.len = rows.len();
        self.rows[..self.len].copy_from_slice(rows);
        self.keys[..self.len].copy_from_slice(keys);
    }

    /// Considers consecutive rows from `first` on. The keys come in whole sixteens.
    #[inline(always)]
    pub fn offer<S: Simd>(&mut self, simd: S, keys: &[f32], first: u32) {
        let mut rows = lane_numbers(simd) + first;
        let (mut len, full) = (self.len, self.keys.len() - 24);
        let mut threshold = f32x8::splat(simd, self.threshold);
        for keys in keys.as_chunks::<16>().0 {
            let (low, high) = f32x16::simd_from(simd, *keys).split();
            if low.min(high).simd_lt(threshold).any_true() {
                len = self.append(len, low, rows, low.simd_lt(threshold));
                len = self.append(len, high, rows + 8, high.simd_lt(threshold));
                if len > full {
                    self.len = len;
                    self.tighten(simd);
                    (len, threshold) = (self.len, f32x8::splat(simd, self.threshold));
                }
            }
            rows += 16;
        }
        self.len = len;
    }

    #[inline(always)]
    fn append<S: Simd>(
        &mut self,
        len: usize,
        keys: f32x8<S>,
        rows: u32x8<S>,
        kept: fearless_simd::mask32x8<S>,
    ) -> usize {
        keys.compress(kept).store_slice(&mut self.keys[len..len + LANES]);
        rows.compress(kept).store_slice(&mut self.rows[len..len + LANES]);
        len + kept.to_bitmask().count_ones() as usize
    }

    /// Drops most of the rows that can no longer be among the nearest.
    #[inline(always)]
    pub fn tighten<S: Simd>(&mut self, simd: S) {
        self.trim(simd, self.wanted, self.wanted + self.wanted / 5);
    }

    /// Keeps between `fewest` and `most` of the smallest keys; among equal keys, the first seen.
    #[inline(always)]
    pub fn trim<S: Simd>(&mut self, simd: S, fewest: usize, most: usize) {
        if self.len > most {
            simd.vectorize(
                #[inline(always)]
                || self.cut(simd, fewest, most),
            );
        }
    }

    #[inline(always)]
    fn cut<S: Simd>(&mut self, simd: S, fewest: usize, most: usize) {
        let (len, padded) = (self.len, self.len.next_multiple_of(LANES));
        self.keys[len..len + LANES].fill(f32::INFINITY);
        let (cut, count) = cut_point(simd, &self.keys[..padded], len, fewest, most);
        if count > most {
            // Ties at the cut: the later ones go.
            let tied = self.keys[..len].iter_mut().rev().filter(|key| **key == cut);
            tied.take(count - fewest).for_each(|key| *key = f32::INFINITY);
        }
        self.len = 0;
        for at in (0..padded).step_by(LANES) {
            let keys = f32x8::from_slice(simd, &self.keys[at..at + LANES]);
            let rows = u32x8::from_slice(simd, &self.rows[at..at + LANES]);
            self.len = self.append(self.len, keys, rows, keys.simd_le(cut));
        }
        self.threshold = cut;
    }
}

/// A key with between `fewest` and `most` keys at or below it, and that count, by interpolation search.
/// Where ties make that impossible, the smallest key with more.
#[inline(always)]
fn cut_point<S: Simd>(simd: S, keys: &[f32], len: usize, fewest: usize, most: usize) -> (f32, usize) {
    let zero = f32x8::splat(simd, 0.0);
    let (mut largest, mut sum) = (zero, zero);
    for keys in keys.chunks_exact(LANES) {
        let keys = f32x8::from_slice(simd, keys);
        let present = keys.simd_lt(f32::INFINITY).select(keys, zero);
        (largest, sum) = (largest.max(present), sum + present);
    }
    // Keys are never negative, so their bits rise with them; the count at `low` is always too small.
    let (mut low, mut high) = ((-1, 0), (largest.reduce_max().to_bits() as i32, len));
    let mut guess = (sum.reduce_sum() / len as f32).to_bits() as i32;
    let aim = (fewest + most) as f32 / 2.0;
    for round in 0.. {
        if high.0 - low.0 <= 1 {
            break;
        }
        guess = guess.clamp(low.0 + 1, high.0 - 1);
        let mut below = i32x8::splat(simd, 0);
        for keys in keys.chunks_exact(LANES) {
            below -= f32x8::from_slice(simd, keys).simd_le(f32::from_bits(guess as u32)).to_vector();
        }
        match below.reduce_sum() as usize {
            count if count < fewest => low = (guess, count),
            count if count > most => high = (guess, count),
            count => return (f32::from_bits(guess as u32), count),
        }
        let (from, to) = (f32::from_bits(low.0.max(0) as u32), f32::from_bits(high.0 as u32));
        let share = (aim - low.1 as f32) / (high.1 - low.1) as f32;
        guess = match round {
            // Counts grow as a high power of the distance, so with no lower bound yet the cut lies high.
            ..8 if low.0 < 0 => (to * share.sqrt().sqrt()).to_bits() as i32,
            ..8 => (from + (to - from) * share).to_bits() as i32,
            _ => low.0 + (high.0 - low.0) / 2,
        };
    }
    (f32::from_bits(high.0 as u32), high.1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sampling::bits;

    #[test]
    fn keeps_the_smallest_keys_whatever_their_ties_and_range() {
        let kinds: [fn(u64) -> f32; 4] =
            [|b| (b % 9973) as f32, |b| (b % 3) as f32, |_| 0.0, |b| 10f32.powi((b % 60) as i32 - 30)];
        for level in all_levels() {
            for (seed, kind) in kinds.iter().enumerate() {
                let keys: Vec<f32> = (0..1600).map(|at| kind(bits(seed as u64, at))).collect();
                let mut list = Shortlist::default();
                list.reset(40);
                dispatch!(level, simd => {
                    list.offer(simd, &keys, 0);
                    list.trim(simd, 40, 40);
                });
                let mut expected: Vec<u32> = (0..1600).collect();
                expected.sort_by(|&a, &b| keys[a as usize].total_cmp(&keys[b as usize]));
                expected[..40].sort();
                assert_eq!(list.rows[..list.len], expected[..40]);
            }
        }
    }
}
