//! Large buffers: how they are made, how much a plan needs, and how much there is.

use std::borrow::Cow;

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::matrix::{Matrix, Values};
use crate::options::{Init, Method};
use crate::plan::{Input, Plan};

/// The peak memory of a plan in bytes: the input, the edges, and the largest stage beside them.
pub(crate) fn estimate(plan: &Plan, input: Input) -> u64 {
    let (rows, dims) = (plan.rows as f64, plan.dims as f64);
    let edges = rows * (plan.neighbors + plan.far_edges()) as f64;
    let bytes = |matrix: &Matrix| {
        let value = if matches!(matrix.values(), Values::F32(_)) { 4.0 } else { 8.0 };
        matrix.stored() as f64 * (value + if matrix.pattern().is_some() { 4.0 } else { 0.0 })
    };
    // Principal axes are found for the start or the map, or to reduce the features.
    let axes = plan.pca.unwrap_or(0).max(plan.dims) + 16;
    let (held, index) = match input {
        // Sparse rows are copied twice over while they are ordered; their components are dense by column.
        Input::Features(matrix) if matrix.pattern().is_some() => {
            let components = axes.max(64) as f64;
            (
                bytes(matrix),
                16.0 * matrix.stored() as f64
                    + 400.0 * rows
                    + components * (8 * matrix.columns() + 32 * matrix.columns().min(matrix.stored())) as f64,
            )
        }
        // Dense rows are held in single precision and as 16-bit codes.
        Input::Features(matrix) => {
            let of_axes = axes.min(matrix.columns()) * (32 + 4 * (plan.rows / 16).clamp(1, 16));
            (bytes(matrix), (6.2 * rows + of_axes as f64) * matrix.columns().next_multiple_of(8) as f64)
        }
        Input::Distances(matrix) => (bytes(matrix), 0.0),
        Input::Custom(_) => (0.0, 400.0 * rows),
        Input::Neighbors(neighbors) => (8.0 * neighbors.graph.ends.len() as f64, 0.0),
        Input::Affinities(_) => (0.0, 0.0),
    };
    let forces = match (plan.method, &plan.schedule.classic) {
        (Method::Exact, _) => 4.0 * rows * rows + 3.0 * edges,
        (Method::Fast, Some(_)) => 9.0 * edges,
        (Method::Fast, None) => 5.0 * edges.max(90.0 * rows) + 1.5 * edges,
    };
    let start = if plan.init == Init::Spectral { 24.0 * edges + 400.0 * rows } else { 0.0 };
    // Far edges are copied in among the near ones, and den-SNE lays all edges out a second time.
    let copies = if plan.far_edges() > 0 || plan.density_weight > 0.0 { 7.0 * edges } else { 0.0 };
    let descent = forces + copies + rows * (44.0 + 28.0 * dims);
    (held + 8.0 * edges + index.max(start).max(descent)) as u64
}

/// A buffer of zeros whose pages are first touched by whichever thread fills them.
pub(crate) fn zeroed<T: Clone + Default>(len: usize) -> Vec<T> {
    let buffer = vec![T::default(); len];
    #[cfg(target_os = "linux")]
    {
        // Huge pages spare most page faults, and most TLB misses of the scattered reads.
        const HUGE_PAGE: usize = 2 << 20;
        let span = buffer.as_ptr_range();
        let (start, end) =
            (span.start.addr().next_multiple_of(HUGE_PAGE), span.end.addr() / HUGE_PAGE * HUGE_PAGE);
        if start < end {
            // SAFETY: the range lies within the buffer, and this advice changes no contents.
            unsafe {
                libc::madvise(span.start.with_addr(start).cast_mut().cast(), end - start, libc::MADV_HUGEPAGE)
            };
        }
    }
    buffer
}

/// The values in a buffer of their own; a copy is made as [`zeroed`] makes its buffers.
pub(crate) fn owned<T: Copy + Default>(values: Cow<[T]>) -> Vec<T> {
    match values {
        Cow::Owned(values) => values,
        Cow::Borrowed(values) => {
            let mut copy = zeroed(values.len());
            copy.copy_from_slice(values);
            copy
        }
    }
}

/// The most memory that this process could have, in bytes: the machine's, or a cap set on it.
pub(crate) fn limit() -> u64 {
    let wanted = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(wanted).ok().filter(|system| system.total_memory() > 0);
    let machine = system.as_ref().map(System::total_memory);
    let container = system.and_then(|system| system.cgroup_limits()).map(|limits| limits.total_memory);
    [machine, container, address_space_cap()].into_iter().flatten().min().unwrap_or(u64::MAX)
}

#[cfg(target_os = "linux")]
#[allow(clippy::useless_conversion, reason = "the limit has 32 bits on some targets")]
fn address_space_cap() -> Option<u64> {
    let mut cap = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `cap` is a valid place for the call to write.
    (unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut cap) } == 0).then_some(u64::from(cap.rlim_cur))
}

#[cfg(not(target_os = "linux"))]
fn address_space_cap() -> Option<u64> {
    None
}
