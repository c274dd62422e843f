"""The way from an estimator's input to each stage."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from cauchymap import _labels, _native
from cauchymap._arrays import Packed, pack
from cauchymap._metrics import Search
from cauchymap._origin import Origin, validated
from cauchymap._parameters import DEFAULTS, neighbors_from, settings_from
from cauchymap._prepare import Prepared, restore_rows
from cauchymap._stages import Affinities, Neighbors
from cauchymap._watch import Watcher


class Run:
    """One call on an estimator. It begins at whichever stage the input is."""

    def __init__(self, estimator: BaseEstimator, data: Any, watcher: Watcher) -> None:
        self._params, self._watcher = dict(vars(estimator)), watcher
        if isinstance(data, Prepared) and data.graph is not None:
            self._params["metric"] = "precomputed"
        elif isinstance(data, Prepared) and self._params["metric"] == DEFAULTS["metric"]:
            self._params["metric"] = data.metric
        self._settings = settings_from(self._params)
        self._stage: Neighbors | Affinities | None = None
        if isinstance(data, Neighbors | Affinities):
            self._stage, self._origin = data, data._origin
            return
        self._matrix, self._origin = validated(data, copy.copy(estimator))
        if isinstance(data, Prepared) and data.graph == "affinities":
            self._stage = Affinities(_native.Affinities.from_weights(pack(self._matrix)), self._origin)

    def fit(self, y: Any) -> tuple[_native.Map, Origin, NDArray[Any] | None]:
        """The map, where it came from, and the classes of its labels."""
        empty_rows = self._origin.empty_rows
        rows = len(empty_rows) + (self._matrix.shape[0] if self._stage is None else len(self._stage))
        classes, numbers = _labels.encode(self._origin.labels if y is None else y, rows)
        numbers = None if numbers is None else np.delete(numbers, empty_rows)
        if self._stage is None and "metric" in self._settings:
            result = _native.fit(pack(self._matrix), numbers, self._settings, self._watcher)
        else:
            result = _native.fit_affinities(self.affinities()._native, numbers, self._settings, self._watcher)
        self._watcher.note(result.notes)
        return result, self._origin if y is None else replace(self._origin, label=None), classes

    def neighbors(self) -> Neighbors:
        if isinstance(self._stage, Affinities):
            raise ValueError("affinities hold no distances; give features or distances")
        if self._stage is not None:
            return self._stage
        if "metric" not in self._settings:
            return self._neighbors_by_scikit_learn()
        return Neighbors(
            _native.Neighbors(pack(self._matrix), None, self._settings, self._watcher), self._origin
        )

    def affinities(self) -> Affinities:
        if isinstance(self._stage, Affinities):
            return self._stage
        native = _native.Affinities(self.neighbors()._native, self._settings, self._watcher)
        self._watcher.note(native.notes)
        return Affinities(native, self._origin)

    def descent(self) -> _native.Descent:
        return _native.Descent(self.affinities()._native, self._settings, self._watcher)

    def outliers(self, n_neighbors: int) -> list[NDArray[np.float64]]:
        """The score and the intrinsic dimension of each row."""
        count = neighbors_from(n_neighbors)
        data: Packed | _native.Neighbors
        if self._stage is not None:
            data = self.neighbors()._native
        elif "metric" in self._settings:
            data = pack(self._matrix)
        else:
            data = self._neighbors_by_scikit_learn(min(count, self._matrix.shape[0] - 1))._native
        found = _native.outliers(data, count, self._settings, self._watcher)
        return [restore_rows(figures, self._origin.empty_rows) for figures in found]

    def _neighbors_by_scikit_learn(self, count: int | None = None) -> Neighbors:
        matrix, metric = self._matrix, self._params["metric"]
        if self._params["pca"] is not None:
            raise ValueError("pca needs a metric with a native path; put a PCA before TSNE in a pipeline")
        # The one metric that takes NaN leaves no features for a start.
        features = None if metric == "nan_euclidean" and np.isnan(matrix.sum()) else pack(matrix)
        count = count or _native.neighbors_needed(
            features or pack(np.zeros((matrix.shape[0], 1))), self._settings
        )
        search = Search(matrix, metric, self._params["metric_params"], count)
        self._origin = replace(self._origin, search=search)
        graph, settings = search.graph(None, self._watcher), self._settings | {"metric": "precomputed"}
        return Neighbors(_native.Neighbors(pack(graph), features, settings, self._watcher), self._origin)
