"""How far a map can be believed."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from cauchymap import _labels, _native
from cauchymap._arrays import Packed, conversion, pack
from cauchymap._frames import paths_in
from cauchymap._metrics import Metric, Search, native_metric
from cauchymap._parameters import threads_for
from cauchymap._prepare import Prepared, restore_rows
from cauchymap._watch import Watcher

#: A metric with no native path measures all distances up to this many rows, and beyond it only the nearest.
_MOST_ROWS_OF_A_TABLE = 5000
_NEAREST_OF_A_GRAPH = 20


class Feature(NamedTuple):
    """A feature that sets an island apart. Its effect is the difference of means, in standard deviations."""

    name: str
    column: int
    effect: float


@dataclass(frozen=True, eq=False)
class Island:
    """A group of rows that the map shows.

    Attributes
    ----------
    rows : ndarray of int
        Its rows, counting from 0.
    supported : bool
        Whether it is set apart from the other rows in the input too.
    pieces : list of int
        The sizes of its separate parts on the map. With several, the map has cut one group.
    features : list of (name, column, effect)
        What sets a supported island apart, strongest first. For prepared counts, these are variable genes.
    label : object or None
        Its commonest label.
    source : object or None
        The source that nearly all of its rows come from, where chance would not explain that.
    name : str
        A few words to call it by: its strongest features, or that it is not set apart.
    summary : str
        All of this in a sentence.
    """

    rows: NDArray[np.intp]
    supported: bool
    pieces: list[int]
    features: list[Feature]
    label: Any
    source: Any
    name: str
    summary: str

    def __repr__(self) -> str:
        return f"<Island: {self.summary}>"


@dataclass(frozen=True, eq=False)
class Report:
    """What `score` found. It prints itself in plain words. A figure that cannot be had is None.

    Attributes
    ----------
    recall : float
        The share of a row's 10 nearest rows that are among its 10 nearest on the map.
    trustworthiness : float
        As in scikit-learn, with 10 neighbours.
    distance_correlation : float
        Spearman's correlation of the distances in the input and on the map, among 1,000 rows.
    rnx_auc : float
        Recall beyond chance, averaged over neighbourhoods of every size.
    nn_accuracy, input_accuracy, pca_accuracy, chance_accuracy : float
        The share of rows whose nearest row has the same label: on the map, in the input, on a map of
        principal components, and by chance.
    confused : list of (label, label, rows)
        The pairs of classes that are most often nearest to each other on the map.
    errors : dict of float
        The 95% margin of each figure, by name; 0 where it was computed whole.
    point_trust : ndarray of float32
        Each row's own recall.
    nearest : ndarray of int, of shape (rows, 10)
        Each row's nearest rows in the input, nearest first; -1 where it has fewer.
    islands : list of Island
        Largest first. Either all are supported, or all are pieces of one connected whole.
    """

    recall: float | None
    trustworthiness: float | None
    distance_correlation: float | None
    rnx_auc: float | None
    nn_accuracy: float | None
    input_accuracy: float | None
    pca_accuracy: float | None
    chance_accuracy: float | None
    confused: list[tuple[Any, Any, int]]
    errors: dict[str, float]
    point_trust: NDArray[np.float32]
    nearest: NDArray[np.intp]
    islands: list[Island]
    _lines: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        return "\n".join("{:12} {}".format(*line.split(": ", 1)) for line in self._lines)

    @property
    def point_island(self) -> NDArray[np.intp]:
        """Each row's place in `islands`; -1 for a stray."""
        places = np.full(len(self.point_trust), -1, dtype=np.intp)
        for place, island in enumerate(self.islands):
            places[island.rows] = place
        return places


class _Subject(NamedTuple):
    """The input, as the native module takes it."""

    data: Packed
    metric: str
    features: list[str] = []  # noqa: RUF012
    preparation: _native.Preparation | None = None
    genes: Packed | None = None
    labels: NDArray[np.int64] | None = None
    classes: list[str] = []  # noqa: RUF012
    sources: NDArray[np.uint32] | None = None
    source_names: list[str] = []  # noqa: RUF012


def score(
    x: Any,
    y: Any,
    labels: Any = None,
    *,
    metric: Metric | None = None,
    metric_params: dict[str, Any] | None = None,
    sources: Any = None,
    n_jobs: int | None = None,
) -> Report:
    """Measures a map of `x`, whichever program drew it, and tests its islands in `x`.

    Parameters
    ----------
    x : array, sparse matrix, data frame or Prepared
        The input, as the map was made from it.
    y : array of shape (rows, dimensions)
        The map.
    labels : array of shape (rows,), optional
        A class for each row, or None or NaN. By default, the label of a `Prepared`.
    metric : str or callable, optional
        As for `TSNE`, "precomputed" included. By default "euclidean", or the metric of a `Prepared`.
    metric_params : dict, optional
        As for `TSNE`.
    sources : array of shape (rows,), optional
        The batch of each row, to find islands that only follow it. By default, the files of a `Prepared`.
    n_jobs : int, optional
        The number of threads; all cores if not given.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from cauchymap import TSNE
    >>> x, labels = make_blobs(300, n_features=20, centers=3, random_state=0)
    >>> report = score(x, TSNE().fit_transform(x), labels)
    >>> report.nn_accuracy, [(len(island.rows), island.supported) for island in report.islands]
    (1.0, [(100, True), (100, True), (100, True)])
    """
    watcher, empty = Watcher(threads_for(n_jobs)), np.zeros(0, np.intp)
    subject = _subject(x, metric, metric_params, watcher)
    if isinstance(x, Prepared):
        empty = x.empty_rows
        if sources is None and len(x._sources) > 1:
            files, lengths = zip(*x._sources, strict=True)
            sources = np.repeat(files, lengths)
        if labels is None and x.label and _labels.encode(x.annotations[x.label], len(x))[0] is not None:
            labels = x.annotations[x.label]
    total = subject.data.shape[0] + len(empty)
    mapped = np.delete(np.arange(total), empty)
    classes: list[Any] = []
    batches: list[Any] = []
    if labels is not None:
        classes, names, numbers = _classes(labels, "labels", total)
        subject = subject._replace(labels=numbers[mapped], classes=names)
    if sources is not None:
        batches, names, numbers = _classes(sources, "sources", total)
        numbers = numbers[mapped] % (len(batches) + 1)
        subject = subject._replace(sources=numbers.astype(np.uint32), source_names=[*names, "no source"])
    found = _native.score(subject, _coordinates(y, total)[mapped].ravel(), watcher)

    nearest = found["nearest"].view(np.int32).reshape(len(mapped), -1)
    return Report(
        **{name: estimate and estimate[0] for name, estimate in found["estimates"]},
        chance_accuracy=found["chance"],
        confused=[(classes[first], classes[second], rows) for (first, second), rows in found["confused"]],
        errors={name: estimate[1] for name, estimate in found["estimates"] if estimate},
        point_trust=restore_rows(found["point_trust"], empty),
        nearest=restore_rows(np.append(mapped, -1)[nearest], empty, -1),
        islands=[_island(items, mapped, classes, [*batches, None]) for items in found["islands"]],
        _lines=found["lines"],
    )


def _subject(x: Any, metric: Metric | None, params: dict[str, Any] | None, watcher: Watcher) -> _Subject:
    preparation, genes, features = None, None, [str(name) for name in getattr(x, "columns", [])]
    if isinstance(x, Prepared):
        if x.graph is not None:
            return _Subject(pack(x.matrix), "affinities" if x.graph == "affinities" else "precomputed")
        matrix, metric, preparation = x.matrix, metric or x.metric, x._preparation
        genes = None if x._genes is None else pack(x._genes)
    elif paths_in(x):
        raise ValueError("score takes numbers as they are; for a file, give it cauchymap.prepare(path)")
    else:
        matrix = check_array(x, input_name="x", ensure_min_samples=2, **conversion(x))
    metric = metric or "euclidean"
    if (name := native_metric(metric, params)) is not None:
        return _Subject(pack(matrix), name, features, preparation, genes)
    rows = matrix.shape[0]
    count = rows - 1 if rows <= _MOST_ROWS_OF_A_TABLE else _NEAREST_OF_A_GRAPH
    return _Subject(pack(Search(matrix, metric, params, count).graph(None, watcher)), "precomputed")


def _coordinates(y: Any, rows: int) -> NDArray[np.float64]:
    places = check_array(y, input_name="y", dtype=np.float64, ensure_2d=False, ensure_all_finite=False)
    if len(places) != rows:
        raise ValueError(f"y has {len(places)} rows and x has {rows}; give a map with a row for each")
    return np.asarray(places)


def _classes(values: Any, name: str, rows: int) -> tuple[list[Any], list[str], NDArray[np.int64]]:
    """The classes, their names, and each row's number, -1 where it has none."""
    if np.shape(values)[:1] != (rows,):
        raise ValueError(
            f"{name} has the shape {np.shape(values)}; give one value for each of the {rows} rows"
        )
    classes, numbers = _labels.encode(values, rows)
    if classes is None or numbers is None:
        raise ValueError(f"{name} must be one column of classes: texts or whole numbers")
    return classes.tolist(), _labels.spelled(classes), numbers


def _island(
    items: dict[str, Any], mapped: NDArray[np.intp], classes: list[Any], batches: list[Any]
) -> Island:
    return Island(
        rows=mapped[items["rows"]],
        supported=items["supported"],
        pieces=items["pieces"],
        features=[Feature(*feature) for feature in items["features"]],
        label=None if items["label"] is None else classes[items["label"]],
        source=None if items["source"] is None else batches[items["source"]],
        name=items["name"],
        summary=items["summary"],
    )
