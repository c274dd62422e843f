"""Arrays as the native module takes and gives them."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

#: A two-dimensional NumPy array or a SciPy sparse matrix.
Matrix: TypeAlias = Any
Embedding: TypeAlias = NDArray[np.float32]


class Packed(NamedTuple):
    """A matrix as flat arrays: the values row after row and, if it is sparse, CSR offsets and columns."""

    values: NDArray[np.floating[Any]]
    shape: tuple[int, int]
    pattern: tuple[NDArray[np.uint64], NDArray[np.uint32]] | None


def conversion(data: object) -> dict[str, Any]:
    """Arguments for scikit-learn's validation that lose no digit and copy no C-ordered float array.

    The native module looks for NaN and infinity itself, and says where they are.
    """
    dtype = getattr(data, "dtype", None)
    narrow = isinstance(dtype, np.dtype) and np.can_cast(dtype, np.float32)
    return {
        "accept_sparse": "csr",
        "dtype": np.float32 if narrow else [np.float64, np.float32],
        "order": "C",
        "ensure_all_finite": False,
    }


def pack(matrix: Matrix) -> Packed:
    """Shares the memory of a validated matrix wherever its layout allows."""
    if not sparse.issparse(matrix):
        return Packed(_flat(matrix), matrix.shape, None)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    if matrix.shape[1] > 2**32:
        raise ValueError(f"the input has {matrix.shape[1]} columns; give at most {2**32}")
    indices = _flat(matrix.indices[: matrix.nnz])
    indices = indices.view(np.uint32) if indices.itemsize == 4 else indices.astype(np.uint32)
    return Packed(_flat(matrix.data[: matrix.nnz]), matrix.shape, (matrix.indptr.astype(np.uint64), indices))


def unpack(packed: tuple[Any, ...]) -> Matrix:
    values, shape, pattern = packed
    if pattern is None:
        return values.reshape(shape)
    offsets, indices = pattern
    return sparse.csr_matrix((values, indices, offsets), shape=shape)


def _flat(array: NDArray[Any]) -> NDArray[Any]:
    return np.require(array, requirements=["C", "A", "E"]).reshape(-1)
