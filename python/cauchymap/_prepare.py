"""The command's preparation of a file or a data frame."""

import os
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from cauchymap import _native
from cauchymap._arrays import Matrix, unpack
from cauchymap._frames import source_from
from cauchymap._parameters import threads_for
from cauchymap._watch import Watcher


class Prepared:
    """A table that is ready for `TSNE.fit`, from `prepare`. Printing it shows each decision.

    Attributes
    ----------
    matrix : ndarray or CSR matrix
        The numbers to map, with a row for each of the table's rows but the `empty_rows`.
    features : list of str
        The columns that they were made from; empty where these have no names.
    metric : str
        The metric that was asked for, or the one that suits the features.
    graph : "distances", "affinities" or None
        What the matrix holds, if not features.
    label : str or None
        The column of classes, named or evident.
    annotations : dict of ndarray
        The columns that are not features, with a value for every row of the table.
    roles : dict of str
        Each column's role, such as "feature", "label" or "identifier".
    empty_rows : ndarray of int
        The rows that have no value at all, counting from 0. Their coordinates will be NaN.
    notes : list of str
        How the table was read and prepared, a line for each decision.
    """

    def __init__(self, preparation: _native.Preparation, native: _native.Prepared) -> None:
        self._preparation, self._sources = preparation, native.sources
        self.matrix: Matrix = unpack(native.matrix)
        self._genes = None if native.genes is None else unpack(native.genes)
        self.features = preparation.features
        self.metric, self.graph, self.label = native.metric, native.graph, native.label
        self.annotations = {name: _annotation(values) for name, values in native.annotations}
        self.roles = dict(native.roles)
        self.empty_rows = np.array(native.empty_rows, dtype=np.intp)
        self.notes = [f"read: {note}" for note in native.reading_notes] + native.notes

    def __len__(self) -> int:
        return int(self.matrix.shape[0]) + len(self.empty_rows)

    def __repr__(self) -> str:
        return "\n  ".join([f"Prepared: {len(self)} rows of {self.matrix.shape[1]} columns", *self.notes])


def prepare(
    data: str | os.PathLike[str] | Any,
    *,
    label: str | None = None,
    features: str | Iterable[str] = (),
    include: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
    recipe: Literal["table", "counts", "cytometry"] | None = None,
    scale: Literal["none", "z-score", "min-max", "log", "arcsinh"] | None = None,
    cofactor: float | None = None,
    missing: str | float | Iterable[str | float] = (),
    fill: Literal["neighbors", "mean", "zero", "error"] | None = None,
    genes: int | None = None,
    components: int | None = None,
    no_compensation: bool = False,
    graph: Literal["distances", "affinities"] | None = None,
    metric: str | None = None,
    n_jobs: int | None = None,
    **reading: Any,
) -> Prepared:
    """Chooses, fills in and scales a table's columns as `cauchymap embed` does.

    Each keyword overrides a decision, as the command's flag of the same name does. A model that is fitted
    on the result keeps the steps, and takes them on the files or frames that it is asked to place.

    Parameters
    ----------
    data : path, list of paths, pandas or Polars frame, or array
        Any file that the command reads. Several are joined by column name. It is never changed.
    label : str, optional
        The column of classes, which is never a feature.
    features, include, exclude : str or list of str
        The only columns to be features, more of them, and columns to leave out: names, patterns with `*`,
        or ranges `first:last`.
    recipe : "table", "counts" or "cytometry", optional
        The kind of data.
    scale : "none", "z-score", "min-max", "log" or "arcsinh", optional
        What is done to each feature.
    cofactor : float, optional
        What values are divided by before arcsinh.
    missing : number, str or list of them
        Codes that stand for a missing value.
    fill : "neighbors", "mean", "zero" or "error", optional
        What takes a missing value's place.
    genes, components : int, optional
        The variable genes and the principal components to keep of counts.
    no_compensation : bool, default=False
        Leave an FCS file's spillover matrix unused.
    graph : "distances" or "affinities", optional
        The table is a graph: a square matrix, or a list of edges.
    metric : str, optional
        A metric with a native path, or "precomputed" for a square table of distances.
    n_jobs : int, optional
        The number of threads; all cores if not given.
    **reading
        For files: transpose, sheet, matrix, annotations, separator, decimal, header_rows and skip_lines.
        For a frame, `matrix` chooses among columns of vectors.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from cauchymap import TSNE
    >>> wines = prepare(load_wine(as_frame=True).frame)
    >>> wines.label, wines.matrix.shape
    ('target', (178, 13))
    >>> TSNE().fit_transform(wines).shape
    (178, 2)
    """
    distances = metric == "precomputed"
    choices = {
        "label": label,
        "features": _texts(features),
        "include": _texts(include),
        "exclude": _texts(exclude),
        "recipe": recipe,
        "scale": scale,
        "cofactor": cofactor,
        "missing": _texts(missing),
        "fill": fill,
        "genes": genes,
        "components": components,
        "no_compensation": no_compensation,
        "graph": graph,
        "metric": None if distances else metric,
    }
    watcher = Watcher(threads_for(n_jobs))
    return Prepared(*_native.prepare(source_from(data, reading, distances), choices, watcher))


def restore_rows(results: NDArray[Any], empty_rows: NDArray[np.intp], blank: float = np.nan) -> NDArray[Any]:
    """From a result for each mapped row to one for each row of the table."""
    if len(empty_rows) == 0:
        return results
    return np.insert(results, empty_rows - np.arange(len(empty_rows)), blank, axis=0)


def _texts(given: object) -> list[str]:
    return [
        str(item)
        for item in (given if isinstance(given, Iterable) and not isinstance(given, str) else [given])
    ]


def _annotation(values: NDArray[np.float64] | list[str | None]) -> NDArray[Any]:
    if isinstance(values, list):
        return np.array(values, dtype=object)
    return values.astype(np.int64) if np.all((abs(values) < 2**63) & (values == np.trunc(values))) else values
