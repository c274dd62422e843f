"""Dask's arrays and frames as partitions of rows, and what runs on each partition in a worker."""

import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import cloudpickle
import dask
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

#: A NumPy array, a SciPy sparse matrix or a pandas frame.
Rows: TypeAlias = Any


def is_frame(data: object) -> bool:
    return hasattr(type(data), "columns")


def in_rows(data: Any) -> Any:
    """A Dask array whose chunks are whole rows, or a Dask frame."""
    if not dask.is_dask_collection(data) or not hasattr(data, "ndim"):
        raise TypeError(
            f"the input is a {type(data).__name__}; give a Dask array or frame, or use cauchymap.TSNE for "
            "data in memory"
        )
    if hasattr(data, "map_partitions"):
        return data if data.ndim == 2 else data.to_frame()
    if data.ndim != 2:
        raise ValueError(f"the array has shape {data.shape}; reshape it to a row for each point")
    return data.rechunk({1: -1}) if data.numblocks[1] > 1 else data


def partitions(data: Any) -> tuple[list[Any], list[int]]:
    """The delayed partitions, and their lengths, which are counted where Dask does not know them."""
    if is_frame(data):
        # Counted on these very tasks, as Dask may merge the files of a query that needs fewer columns.
        parts = data.to_delayed()
        return parts, list(dask.compute(*map(dask.delayed(len), parts)))
    if np.isnan(data.shape[0]):
        data = data.copy().compute_chunk_sizes()
    return list(data.to_delayed().ravel()), list(data.chunks[0])


def taken(rows: Rows, positions: NDArray[np.int64]) -> Rows:
    """A copy of some rows."""
    if is_frame(rows):
        return rows.take(positions)
    return (rows.tocsr() if sparse.issparse(rows) else np.asarray(rows))[positions]


def stacked(parts: Sequence[Rows]) -> Rows:
    if is_frame(parts[0]):
        import pandas as pd

        return pd.concat([part for part in parts if len(part)] or parts[:1])
    return sparse.vstack(parts, format="csr") if sparse.issparse(parts[0]) else np.concatenate(parts)


@contextmanager
def within(partition: int) -> Iterator[None]:
    """An error counts rows within the partition, so it must say which one that is."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"in partition {partition} (counting from 0): {error}") from None


class Shared:
    """A value that is made at most once in each process, by the first task that needs it.

    As a node of its own in the graph it reaches each worker once, and Dask can supply it again after a
    worker dies, which it could not do for scattered data. The scheduler sees only bytes.
    """

    def __init__(self, name: str, token: str, recipe: bytes) -> None:
        self.name, self.token, self._recipe, self._lock = name, token, recipe, threading.Lock()
        self._value: Any = None

    @classmethod
    def node(cls, name: str, make: Callable[..., object], *arguments: object) -> Any:
        shared = cls(name, uuid.uuid4().hex, cloudpickle.dumps((make, arguments)))
        return dask.delayed(shared, name=f"{name}-{shared.token}", traverse=False)

    def get(self) -> Any:
        with self._lock:
            if self._value is None:
                make, arguments = cloudpickle.loads(self._recipe)
                self._value = make(*arguments)
            return self._value

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrived, (self.name, self.token, self._recipe)


#: The last of each name that reached this process.
_LATEST: dict[str, Shared] = {}


def _arrived(name: str, token: str, recipe: bytes) -> Shared:
    """A node that Dask spills to disk, or drops and fetches again, comes back with its value still made."""
    shared = _LATEST.get(name)
    if shared is None or shared.token != token:
        shared = _LATEST[name] = Shared(name, token, recipe)
    return shared
