"""Outlier scores and intrinsic dimensions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cauchymap._metrics import Metric
from cauchymap._parameters import DEFAULTS, watcher_from
from cauchymap._run import Run
from cauchymap._tsne import TSNE


def outlier_scores(
    x: Any,
    n_neighbors: int = DEFAULTS["outlier_neighbors"],
    *,
    metric: Metric = DEFAULTS["metric"],
    **search: Any,
) -> NDArray[np.float64]:
    """The ISOS score of each row, from 0 to 1. A row is outlying if none would choose it as neighbour.

    Parameters
    ----------
    x : array-like, sparse matrix, data frame, Prepared or Neighbors
        A row for each point.
    n_neighbors : int, default=100
        The neighbours of each row, or as many as there are. The perplexity is a third of it.
    metric : str or callable, default="euclidean"
        As in `TSNE`.
    **search
        `metric_params`, `pca`, `recall`, `max_memory`, `n_jobs` or `verbose`, as in `TSNE`.

    Examples
    --------
    >>> x = np.random.default_rng(0).normal(size=(500, 20))
    >>> x[7] += 5
    >>> int(outlier_scores(x).argmax())
    7
    """
    return _find(x, n_neighbors, metric, search)[0]


def intrinsic_dimensions(
    x: Any,
    n_neighbors: int = DEFAULTS["outlier_neighbors"],
    *,
    metric: Metric = DEFAULTS["metric"],
    **search: Any,
) -> NDArray[np.float64]:
    """The dimension of the data around each row, from how its neighbours' distances grow.

    It is NaN where a row's neighbours, but for copies of it, are equally far. The parameters are those of
    `outlier_scores`.
    """
    return _find(x, n_neighbors, metric, search)[1]


def _find(x: Any, count: int, metric: Metric, search: dict[str, Any]) -> list[NDArray[np.float64]]:
    for name in search.keys() - {"metric_params", "pca", "recall", "max_memory", "n_jobs", "verbose"}:
        raise TypeError(f"{name} is not a parameter of the neighbour search")
    estimator = TSNE(metric=metric, **search)
    with watcher_from(vars(estimator)) as watcher:
        return Run(estimator, x, watcher).outliers(count)
