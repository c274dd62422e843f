"""scikit-learn's metrics: those with a native path, and a search through scikit-learn for the rest."""

import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.neighbors import VALID_METRICS, NearestNeighbors
from sklearn.utils._param_validation import InvalidParameterError
from threadpoolctl import threadpool_limits

from cauchymap import _native
from cauchymap._arrays import Matrix, pack
from cauchymap._watch import Watcher

Metric = str | Callable[..., float]

_ALIASES = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan", "wminkowski": "minkowski"}
_MINKOWSKI = {1: "manhattan", 2: "euclidean", np.inf: "chebyshev"}
_NAMES = sorted({*_native.METRICS, *_ALIASES, *VALID_METRICS["brute"], "matching"})


def native_metric(metric: object, params: dict[str, Any] | None) -> str | None:
    """The native module's name for a metric, or None if it has no path for it."""
    if callable(metric):
        return None
    if not isinstance(metric, str) or metric not in _NAMES:
        raise InvalidParameterError(f"metric is {metric!r}; give a function or one of {', '.join(_NAMES)}")
    name = _ALIASES.get(metric, metric)
    given = {key: value for key, value in (params or {}).items() if value is not None}
    if name == "minkowski" and given.keys() <= {"p"}:
        return _MINKOWSKI.get(given.get("p", 2))
    return name if name == "precomputed" or (name in _native.METRICS and not given) else None


class Search:
    """Nearest rows under a metric that has no native path. It keeps a copy of the fitted rows."""

    SECONDS_A_BATCH = 0.2

    def __init__(self, rows: Matrix, metric: Metric, params: dict[str, Any] | None, count: int) -> None:
        self.metric, self.count = metric, count
        self._rows = rows.copy()
        params = dict(params or {})
        if isinstance(metric, str):
            if sparse.issparse(rows):
                raise ValueError(
                    f"metric {metric!r} needs dense rows; for sparse ones choose from "
                    f"{', '.join(_native.METRICS)}, without metric_params"
                )
            metric = "hamming" if metric == "matching" else _ALIASES.get(metric, metric)
            # Taken from the fitted rows alone, so that a new row's distances do not depend on its batch.
            if metric == "seuclidean" and "V" not in params:
                variances = rows.var(axis=0, ddof=1, dtype=np.float64)
                params["V"] = np.where(variances > 0, variances, 1.0)
            if metric == "mahalanobis" and "VI" not in params:
                params["VI"] = np.linalg.pinv(np.atleast_2d(np.cov(rows.T)), hermitian=True)
        power = params.pop("p", 2) if metric == "minkowski" else 2
        # A tree is right only for a true metric, which a function need not be; weights are SciPy's alone.
        algorithm = "brute" if callable(metric) or "w" in params else "auto"
        self._index = NearestNeighbors(metric=metric, p=power, metric_params=params, algorithm=algorithm)
        self._index.fit(self._comparable(self._rows))

    def graph(self, new: Matrix | None, watcher: Watcher) -> Matrix:
        """Distances to the nearest fitted rows, from new rows or from the fitted ones themselves."""
        if new is not None and self.metric != "nan_euclidean":
            _native.check_finite(pack(new))
        queries = self._rows if new is None else new
        # A fitted row finds itself too, and the native module leaves it out.
        count = self.count + (new is None)
        began = time.perf_counter()
        with threadpool_limits(watcher.threads) if watcher.threads < _native.cores() else nullcontext():
            found = list(self._batches(self._comparable(queries), count, watcher))
        watcher.spent([("neighbors", time.perf_counter() - began)])
        distances, columns = (np.concatenate(part) for part in zip(*found, strict=True))
        for row, at in np.argwhere(~(np.isfinite(distances) & (distances >= -1e-9)))[:1]:
            raise ValueError(
                f"the metric puts row {row} at {distances[row, at]} from fitted row {columns[row, at]} "
                "(counting from 0); distances must be finite and not negative"
            )
        offsets = np.arange(0, distances.size + 1, count)
        shape = (queries.shape[0], self._rows.shape[0])
        values = np.maximum(distances.ravel(), 0.0, dtype=np.float64)
        return sparse.csr_matrix((values, columns.ravel(), offsets), shape=shape)

    def twins(self, new: Matrix) -> NDArray[np.intp]:
        """The first fitted row that each new row equals, or -1: not every metric puts such rows at 0."""
        return np.array([self._first_with.get(content, -1) for content in _contents(new)], dtype=np.intp)

    @cached_property
    def _first_with(self) -> dict[bytes, int]:
        return {content: row for row, content in reversed(list(enumerate(_contents(self._rows))))}

    def _comparable(self, rows: Matrix) -> Matrix:
        if sparse.issparse(rows) != sparse.issparse(self._rows):
            rows = rows.toarray() if sparse.issparse(rows) else sparse.csr_matrix(rows)
        return (rows != 0 if self.metric == "matching" else rows).astype(np.float64, copy=False)

    def _batches(self, queries: Matrix, count: int, watcher: Watcher) -> Iterator[tuple[Matrix, Matrix]]:
        """Searches a short while at a time, as compiled code hears no Ctrl-C."""
        done, size, total = 0, 1, queries.shape[0]
        while done < total:
            began = time.perf_counter()
            yield self._index.kneighbors(queries[done : done + size], count)
            done = min(done + size, total)
            pace = self.SECONDS_A_BATCH / max(time.perf_counter() - began, 1e-6)
            size = max(1, int(size * min(pace, 4.0)))
            if watcher.progress:
                watcher.progress("neighbors", done / total)


def _contents(rows: Matrix) -> Iterator[bytes]:
    """Each row's values that are not zero, with their columns: the same however the row is stored."""
    table = sparse.csr_matrix(rows, dtype=np.float64, copy=True)
    table.sum_duplicates()
    table.eliminate_zeros()
    columns = table.indices.astype(np.int64)
    for start, end in zip(table.indptr[:-1], table.indptr[1:], strict=True):
        yield columns[start:end].tobytes() + table.data[start:end].tobytes()
