"""Maps of Dask arrays and frames: a sample is fitted, and the workers place every row.

The work runs on whichever scheduler Dask is using. Each task keeps to one thread.
"""

import copy
import logging
import os
import re
from itertools import accumulate
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

try:
    from cauchymap._partitions import Rows, Shared, in_rows, is_frame, partitions, within
except ModuleNotFoundError as error:
    error.add_note("cauchymap.dask needs Dask: pip install 'cauchymap[dask]'")
    raise

from cauchymap import _native, _sampling
from cauchymap._arrays import pack
from cauchymap._parameters import settings_from
from cauchymap._prepare import Prepared, prepare
from cauchymap._tsne import TSNE, load
from cauchymap._watch import Watcher

__all__ = ["embed", "fit", "transform"]

_log = logging.getLogger("cauchymap")
_PREPARING = (
    *("label", "features", "include", "exclude", "matrix", "recipe"),
    *("scale", "cofactor", "missing", "fill", "genes", "components"),
)


def embed(data: Any, sample: int = 100_000, *, novelty: bool = False, **options: Any) -> Any:
    """Fits a sample now, and returns the lazy coordinates of every row: `fit`, and then `transform`.

    Examples
    --------
    >>> import dask.array as da
    >>> from sklearn.datasets import load_digits
    >>> coordinates = embed(da.from_array(load_digits().data, chunks=(1000, 64)), sample=500)
    >>> coordinates.chunks
    ((1000, 797), (2,))
    """
    return transform(fit(data, sample, **options), data, novelty=novelty, matrix=options.get("matrix"))


def fit(data: Any, sample: int = 100_000, **options: Any) -> TSNE:
    """Fits a sample in this process. Its rows do not depend on the partitions or the workers.

    Parameters
    ----------
    data : Dask array, frame or series
        An array is taken as it is. A frame's columns of numbers, or its column of vectors, are chosen and
        prepared as by `cauchymap.prepare`. It is read twice.
    sample : int, default=100_000
        The rows to draw, evenly from the whole input. Up to a tenth more are added: those that the drawn
        ones cover worst, such as rare groups.
    **options
        The parameters of `TSNE` and, for a frame, of `prepare`.

    Returns
    -------
    TSNE
        The fitted model. Its `fitted_rows_` has the position of each fitted row in the input.
    """
    data = in_rows(data)
    if not isinstance(sample, Integral) or sample < 2:
        raise ValueError(f"sample is {sample!r}; give a whole number of rows, 2 or more")
    choices = {name: options.pop(name) for name in _PREPARING if name in options}
    if choices and not is_frame(data):
        raise TypeError(f"{next(iter(choices))} is for a frame; an array is taken as it is")
    model = TSNE(**options)
    settings = settings_from(vars(model))
    # Coverage is judged by Euclidean distance where the metric has no native path.
    metric = settings.get("metric", "euclidean")
    if metric == "precomputed":
        raise ValueError("a sample needs features, not distances; give the rows themselves")
    if "metric" in options:
        choices["metric"] = metric

    parts, lengths = partitions(data)
    edges = list(accumulate(lengths, initial=0))
    draw = _sampling.Draw(edges[-1], int(sample), settings["seed"])
    positions = _native.Sample(*draw).drawn(0, draw.total)
    rows = _sampling.drawn_rows(parts, edges, draw)
    counters = _counters(rows, choices, model.n_jobs) if is_frame(data) else []
    if draw.size < draw.total:
        strays = _sampling.strays(parts, edges, draw, rows, choices, metric, settings["pca"])
        rows, positions = _sampling.in_order(draw, rows, strays)
    if is_frame(data):
        rows = _prepared(rows, counters, choices, model.n_jobs)
    model.fit(rows)
    model.fitted_rows_ = positions
    return model


def transform(
    model: TSNE | str | os.PathLike[str], data: Any, *, novelty: bool = False, matrix: str | None = None
) -> Any:
    """The lazy places of rows on a fitted map: the same bits as `model.transform`, partitioned like `data`.

    Parameters
    ----------
    model : TSNE or path
        A fitted model, or a model file, which only this process reads.
    data : Dask array, frame or series
        Rows with the fitted columns.
    novelty : bool, default=False
        Also give each row's novelty; see `Placement`.
    matrix : str, optional
        A frame's column of vectors, if not the longest.

    Returns
    -------
    Dask array or frame
        For an array, the coordinates; or with `novelty`, a pair of arrays to compute together. For a frame,
        one with the same index and the columns `tsne1`, `tsne2` and, if asked for, `novelty`.
    """
    data = in_rows(data)
    model = load(model) if isinstance(model, str | os.PathLike) else copy.copy(model)
    columns = model._placing_model().columns
    if not is_frame(data) and not model._placing_model().prepares and data.shape[1] != model.n_features_in_:
        raise ValueError(f"the array has {data.shape[1]} columns; give the {columns} that were fitted")
    model.n_jobs, model.verbose, model.callback = 1, 0, None
    shared, dims = Shared.node("model", _with_index, model), model.embedding_.shape[1]
    names = [f"tsne{axis + 1}" for axis in range(dims)] + ["novelty"] * novelty
    if is_frame(data):
        meta = _as_frame(np.zeros((0, len(names)), np.float32), data._meta, names)
        return data.map_partitions(_placed_frame, shared, names, matrix, meta=meta)
    placed = data.map_blocks(
        _placed_block,
        shared,
        len(names),
        chunks=(data.chunks[0], len(names)),
        meta=np.zeros((0, 0), np.float32),
    )
    return (placed[:, :dims], placed[:, dims]) if novelty else placed


def _counters(drawn: Rows, choices: dict[str, Any], n_jobs: int | None) -> list[str]:
    """The columns that number the rows, which only look like it in an even sample."""
    for name, column in drawn.select_dtypes("string").items():
        spelled = re.match(r"\[(\s*-?\d+\.[\de+-]*,?){3}", next(iter(column.dropna()), ""))
        if spelled and not {"features", "matrix"} & choices.keys():
            raise ValueError(
                f"the vectors in {name!r} are text; drop that column, or keep Dask from turning lists into "
                "text with dask.config.set({'dataframe.convert-string': False}) before the frame is made"
            )
    roles = prepare(drawn, n_jobs=n_jobs, sampled=True, **choices).roles
    return [name for name, role in roles.items() if role == "counter"]


def _prepared(rows: Rows, counters: list[str], choices: dict[str, Any], n_jobs: int | None) -> Prepared:
    prepared = prepare(rows.drop(columns=counters, errors="ignore"), n_jobs=n_jobs, **choices)
    for note in prepared.notes:
        _log.info(note)
    return prepared


def _with_index(model: TSNE) -> TSNE:
    """Builds the search index, which a worker's threads would otherwise each build at once."""
    native = model._placing_model()
    if native.settings()[0] is not None:
        native.transform(pack(np.zeros((1, native.columns))), Watcher(1))
    return model


def _placed(rows: Rows, partition: int, shared: Shared, width: int, **reading: Any) -> NDArray[np.float32]:
    if rows.shape[0] == 0:
        return np.zeros((0, width), np.float32)
    with within(partition):
        placed = shared.get().place(rows, **reading)
    return np.column_stack(placed[:2]) if width > placed.embedding.shape[1] else placed.embedding


def _placed_block(rows: Rows, shared: Shared, width: int, block_id: Any = None) -> NDArray[np.float32]:
    return _placed(rows, block_id[0], shared, width)


def _placed_frame(
    rows: Rows, shared: Shared, names: list[str], matrix: str | None, partition_info: Any = None
) -> Rows:
    return _as_frame(_placed(rows, partition_info["number"], shared, len(names), matrix=matrix), rows, names)


def _as_frame(values: NDArray[np.float32], like: Rows, names: list[str]) -> Rows:
    return type(like)(values, index=like.index, columns=names)
