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
        let mut rows = S::u32s::from_fn(simd, |lane| lane as u32) + first;
        let (mut sixteens, full) = (keys.as_chunks::<16>().0.iter(), self.keys.len() - 32);
        while sixteens.len() > 0 {
            let (mut len, threshold) = (self.len, self.threshold);
            let (kept_keys, kept_rows) = (&mut self.keys[..], &mut self.rows[..]);
            for keys in sixteens.by_ref() {
                // Where one instruction packs all sixteen, that costs less than a branch that often fails.
                if S::f32s::LEN < 16 && !f32x16::simd_from(simd, *keys).simd_lt(threshold).any_true() {
                    rows += 16;
                    continue;
                }
                for keys in keys.chunks_exact(S::f32s::LEN) {
                    let keys = S::f32s::from_slice(simd, keys);
                    len = append::<S>((kept_keys, kept_rows), len, (keys, rows), keys.simd_lt(threshold));
                    rows += S::f32s::LEN as u32;
                }
                if len > full {
                    break;
                }
            }
            self.len = len;
            if len > full {
                self.tighten(simd);
            }
        }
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
        let (len, padded) = (self.len, self.len.next_multiple_of(16));
        self.keys[len..len + 16].fill(f32::INFINITY);
        let (cut, count) = cut_point(simd, &self.keys[..padded], len, fewest, most);
        if count > most {
            // Ties at the cut: the later ones go.
            let tied = self.keys[..len].iter_mut().rev().filter(|key| **key == cut);
            tied.take(count - fewest).for_each(|key| *key = f32::INFINITY);
        }
        let (mut len, all_keys, all_rows) = (0, &mut self.keys[..padded], &mut self.rows[..padded]);
        for at in (0..padded).step_by(S::f32s::LEN) {
            let keys = S::f32s::from_slice(simd, &all_keys[at..][..S::f32s::LEN]);
            let rows = S::u32s::from_slice(simd, &all_rows[at..][..S::f32s::LEN]);
            len = append::<S>((all_keys, all_rows), len, (keys, rows), keys.simd_le(cut));
        }
        (self.len, self.threshold) = (len, cut);
    }
}

/// Writes the kept keys and rows after the first `len`, and returns the new length.
#[inline(always)]
fn append<S: Simd>(
    into: (&mut [f32], &mut [u32]),
    len: usize,
    (keys, rows): (S::f32s, S::u32s),
    kept: S::mask32s,
) -> usize {
    keys.compress(kept).store_slice(&mut into.0[len..len + S::f32s::LEN]);
    rows.compress(kept).store_slice(&mut into.1[len..len + S::f32s::LEN]);
    len + kept.to_bitmask().count_ones() as usize
}

/// A key with between `fewest` and `most` keys at or below it, and that count, by interpolation search.
/// Where ties make that impossible, the smallest key with more.
#[inline(always)]
fn cut_point<S: Simd>(simd: S, keys: &[f32], len: usize, fewest: usize, most: usize) -> (f32, usize) {
    let zero = f32x16::splat(simd, 0.0);
    let (mut largest, mut sum) = (zero, zero);
    for &keys in keys.as_chunks().0 {
        let keys = f32x16::simd_from(simd, keys);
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
        let mut below = 0;
        for &keys in keys.as_chunks().0 {
            below +=
                f32x16::simd_from(simd, keys).simd_le(f32::from_bits(guess as u32)).to_bitmask().count_ones();
        }
        match below as usize {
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
