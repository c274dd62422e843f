"""Paths, data frames and arrays as the native module's table."""

import datetime
import os
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from cauchymap._arrays import Packed, conversion, pack
from cauchymap._colors import spelled
from cauchymap._labels import is_missing

READING = ("transpose", "sheet", "matrix", "annotations", "separator", "decimal", "header_rows", "skip_lines")


class Column(NamedTuple):
    """Floats with NaN where one is missing, 64-bit integers, or texts with "" where one is missing."""

    name: str
    content: NDArray[Any] | list[str]
    dates: bool = False
    names_rows: bool = False


class Source(NamedTuple):
    """Files, or else columns and at most one block of numbers, which `vectors` names if it was a column."""

    paths: list[str]
    columns: list[Column]
    block: Packed | None
    vectors: str | None
    reading: dict[str, Any]


def paths_in(data: object) -> list[str]:
    """The paths, if `data` is a path or a list of them."""
    items: Any = data if isinstance(data, list | tuple) else [data]
    return [os.fspath(item) for item in items] if all(isinstance(i, str | os.PathLike) for i in items) else []


def source_from(data: Any, reading: dict[str, Any], distances: bool = False) -> Source:
    paths, is_frame = paths_in(data), hasattr(type(data), "columns")
    for name in reading.keys() - {"sampled"}:
        if name not in READING:
            raise TypeError(f"{name!r} is no option for reading; choose from {', '.join(READING)}")
        if not (paths or (is_frame and name == "matrix")):
            raise TypeError(f"{name} is for reading a file; leave it out for data in memory")
    reading = reading | {"distances": distances}
    if isinstance(reading.get("sheet"), int):
        reading["sheet"] = str(reading["sheet"])
    if paths:
        return Source(paths, [], None, None, reading)
    if not is_frame:
        return Source([], [], pack(check_array(data, **conversion(data))), None, reading)

    columns, blocks = [], {}
    for name, values, names_rows in _columns_of(data):
        if (vectors := _vectors(name, values)) is not None:
            blocks[name] = vectors
        else:
            columns.append(Column(name, *_content(values), names_rows))
    chosen = reading.get("matrix") or max(blocks, key=lambda name: blocks[name].shape[1], default=None)
    if chosen is not None and chosen not in blocks:
        raise ValueError(f"matrix is {chosen!r}, and the frame's columns of vectors are {list(blocks)}")
    return Source([], columns, None if chosen is None else pack(blocks[chosen]), chosen, reading)


def _columns_of(frame: Any) -> list[tuple[str, NDArray[Any], bool]]:
    """Each column's name and values, and whether it names the rows. pandas' own numbering is no name."""
    if not hasattr(frame, "iloc"):
        frame = frame.collect() if hasattr(frame, "collect") else frame
        names = getattr(frame, "column_names", frame.columns)
        return [(name.strip(), _values(frame[name]), False) for name in names]
    index, numbered = frame.index, frame.columns.dtype.kind in "iu"
    levels = [] if index.dtype.kind in "iu" and index.name is None else range(index.nlevels)
    return [(str(index.names[at] or "index"), _values(index.get_level_values(at)), True) for at in levels] + [
        ("" if numbered else _joined(name), _values(column), False) for name, column in frame.items()
    ]


def _joined(name: object) -> str:
    return (" ".join(map(str, name)) if isinstance(name, tuple) else str(name)).strip()


def _values(column: Any) -> NDArray[Any]:
    values: NDArray[Any] = column.to_numpy()
    # Numbers that were declared categories are names.
    if str(getattr(column, "dtype", "")) == "category" and values.dtype.kind in "iuf":
        return np.array([spelled(value) for value in column.astype(object)], dtype=object)
    return values


def _vectors(name: str, values: NDArray[Any]) -> NDArray[Any] | None:
    """A column of equally long lists of numbers as a matrix, with NaN for a list that is missing."""
    if values.ndim == 2:
        return np.asarray(check_array(values, **conversion(values))) if values.dtype.kind in "biuf" else None
    if values.dtype.kind != "O":
        return None
    first = next((value for value in values if not is_missing(value)), None)
    if not isinstance(first, list | tuple | np.ndarray):
        return None
    first = np.asarray(first)
    if first.ndim != 1 or first.dtype.kind not in "iuf":
        return None
    if any(np.shape(value) != first.shape for value in values if not is_missing(value)):
        return None
    blank = np.full(first.shape, np.nan, np.float32)
    rows = [blank if is_missing(value) else value for value in values]
    return np.array(rows, dtype=np.float32 if first.dtype in (np.float16, np.float32) else np.float64)


def _content(values: NDArray[Any]) -> tuple[NDArray[Any] | list[str], bool]:
    """A column's content, and whether it holds dates."""
    kind = values.dtype.kind if values.ndim == 1 else "O"
    if kind == "f":
        return np.require(values, np.float32 if values.itemsize <= 4 else np.float64, ["C", "A"]), False
    if kind in "iu" and values.max(initial=0) <= np.iinfo(np.int64).max:
        return np.require(values, np.int64, ["C", "A"]), False
    if kind == "m":
        return values / np.timedelta64(1, "s"), False
    if kind == "M":
        return np.where(np.isnat(values), "", np.datetime_as_string(values, "auto")).tolist(), True
    cells = [None if is_missing(value) else value for value in values.tolist()]
    types = {type(cell) for cell in cells if cell is not None}
    if kind == "O" and bool not in types and all(issubclass(type_, Real | Decimal) for type_ in types):
        return np.array(cells, dtype=np.float64), False
    dates = all(issubclass(type_, datetime.date | datetime.time) for type_ in types)
    return ["" if cell is None else str(cell) for cell in cells], dates
