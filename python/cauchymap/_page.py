"""Maps as an interactive page."""

import html
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

from cauchymap import _native
from cauchymap._arrays import Matrix, conversion, pack
from cauchymap._colors import ColorAs, coloring, column_of, spelled
from cauchymap._frames import Column, Source
from cauchymap._prepare import Prepared, restore_rows
from cauchymap._score import score
from cauchymap._watch import Watcher

_Island = tuple[NDArray[np.uint32], bool, str, str, list[tuple[str, float]]]
_Findings = tuple[NDArray[np.float32], NDArray[np.uint32], list[_Island]]


class Sheet(NamedTuple):
    """One map, flat; and each row's trust and neighbours, and the islands."""

    title: str
    caption: str
    coordinates: NDArray[np.float32]
    findings: _Findings | None


class Layout(NamedTuple):
    """`withheld` is what would put the features in a page that lacks them."""

    title: str
    rows: int
    color: str | None
    color_is_numbers: bool
    color_order: list[str] | None
    feature_names: list[str]
    withheld: str | None


def page_html(
    maps: Mapping[str, NDArray[Any]],
    *,
    title: str,
    captions: Sequence[str],
    names: list[str] | None,
    columns: Mapping[str, Any],
    color: str | None = None,
    color_as: ColorAs | None = None,
    data: Any = None,
    comparison: Mapping[str, Any],
    features: bool = False,
) -> str:
    """The page for arguments that `plot` has checked."""
    rows = len(next(iter(maps.values())))
    is_graph = comparison["metric"] == "precomputed" or getattr(data, "graph", None) is not None
    if features and (data is None or is_graph):
        raise ValueError("features=True needs the features that were mapped; give them as data")
    sheets = [
        Sheet(name, caption, points.astype(np.float32).ravel(), _findings(data, points, comparison))
        for (name, points), caption in zip(maps.items(), captions, strict=True)
    ]
    table = [
        _column(name, values, rows, color_as if name == color else None) for name, values in columns.items()
    ]
    if names is not None:
        same = next((at for at, column in enumerate(table) if _texts(column) == names), None)
        if same is None:
            table.append(Column("name", names, names_rows=True))
        else:
            table[same] = table[same]._replace(names_rows=True)
    block, feature_names = _features(data) if features else (None, [])
    how = "features=True" if data is not None else "data=x, features=True"
    is_numbers = any(column.name == color and not isinstance(column.content, list) for column in table)
    order = coloring(color, columns[color], rows, color_as).order if color and color in columns else None
    withheld = None if features or is_graph else how
    layout = Layout(title or f"Map of {rows} rows", rows, color, is_numbers, order, feature_names, withheld)
    source = Source([], table, None if block is None else pack(block), None, {})
    return _native.page(sheets, source, layout, Watcher(1))


def inline(page: str) -> str:
    """The page in a frame that can run its script and save files, and cannot reach the notebook around it."""
    return (
        f'<iframe title="Map" sandbox="allow-scripts allow-downloads" srcdoc="{html.escape(page)}" '
        'style="width: 100%; height: 640px; border: 1px solid #8884; border-radius: 6px"></iframe>'
    )


def _findings(data: Any, points: NDArray[Any], comparison: Mapping[str, Any]) -> _Findings | None:
    if data is None:
        return None
    report = score(data, points, **comparison)
    islands = [
        (
            one.rows.astype(np.uint32),
            one.supported,
            one.name,
            one.summary,
            [(f.name, f.effect) for f in one.features],
        )
        for one in report.islands
    ]
    return report.point_trust, report.nearest.astype(np.uint32).ravel(), islands


def _column(name: str, values: Any, rows: int, color_as: ColorAs | None) -> Column:
    """Classes as their texts, so that the page sees the classes that the picture does."""
    colors = coloring(name, values, rows, color_as)
    places, classes = colors.values, colors.classes
    if classes is not None:
        return Column(name, [classes[place] or "" for place in places.astype(np.intp).tolist()])
    given = column_of(values, rows, name)
    exact = given.dtype in (np.int64, np.float32)
    return Column(name, np.ascontiguousarray(given) if exact else places)


def _texts(column: Column) -> list[str]:
    content = column.content
    return content if isinstance(content, list) else [spelled(value) or "" for value in content.tolist()]


def _features(data: Any) -> tuple[Matrix, list[str]]:
    """A row for each of the table's rows, and the columns' names if they have any."""
    if not isinstance(data, Prepared):
        return check_array(data, **conversion(data)), [str(name) for name in getattr(data, "columns", [])]
    matrix, empty = data.matrix, data.empty_rows
    if sparse.issparse(matrix):
        before = empty - np.arange(len(empty))
        offsets = np.insert(matrix.indptr, before, matrix.indptr[before])
        matrix = sparse.csr_matrix((matrix.data, matrix.indices, offsets), (len(data), matrix.shape[1]))
    else:
        matrix = restore_rows(matrix, empty)
    return matrix, data._preparation.column_names
