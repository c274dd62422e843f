"""A column of values as the colours of a picture."""

from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cauchymap import _native
from cauchymap._labels import is_missing

ColorAs = Literal["classes", "numbers"]

#: Integers of up to this many kinds are labels, since each can have a colour of its own.
_MOST_LABELS = 40


class Coloring(NamedTuple):
    """Numbers for a colour bar, between `ends` if it has any; or else places in the list of `classes`."""

    title: str
    values: NDArray[np.float64]
    classes: list[str | None] | None = None
    ends: tuple[float, float] | None = None
    #: The classes from lowest to highest, if they have an order.
    order: list[str] | None = None


def column_of(values: Any, rows: int, what: str) -> NDArray[Any]:
    """One value for each row, from a list, an array or a series."""
    # NumPy would spell a NaN among texts as "nan".
    column = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if column.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"{what} has the shape {column.shape}; give one value for each of the {rows} rows")
    return column.reshape(rows)


def spelled(value: Any) -> str | None:
    """A value's text, or None if it is missing."""
    if is_missing(value) or (isinstance(value, str) and not value):
        return None
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def coloring(title: str, values: Any, rows: int, color_as: ColorAs | None) -> Coloring:
    column = column_of(values, rows, f"color {title!r}" if title else "color")
    numbers = _numbers(column)
    if color_as == "numbers" and numbers is None:
        raise ValueError("color_as is 'numbers', but the colours are not all numbers; leave it out")
    if numbers is not None and color_as != "classes":
        declared = str(getattr(values, "dtype", "")) == "category"
        labels = _native.are_classes(numbers, True) and len(np.unique(numbers)) <= _MOST_LABELS
        if color_as == "numbers" or not (declared or labels):
            return Coloring(title, numbers)
    if column.dtype.kind in "OU":
        cells = column.tolist()
        place = {cell: at for at, cell in enumerate(dict.fromkeys(cells))}
        kinds, places = list(place), np.fromiter(map(place.__getitem__, cells), np.float64, rows)
    else:
        distinct, inverse = np.unique(column, return_inverse=True)
        kinds, places = list(distinct), inverse.astype(np.float64)
    dtype: Any = getattr(values, "dtype", None)
    ordered = getattr(dtype, "ordered", False) and len(dtype.categories) <= _MOST_LABELS
    order = [spelled(kind) or "" for kind in dtype.categories] if ordered else None
    return Coloring(title, places, [spelled(kind) for kind in kinds], order=order)


def _numbers(column: NDArray[Any]) -> NDArray[np.float64] | None:
    if column.dtype.kind in "iuf":
        return np.ascontiguousarray(column, dtype=np.float64)
    if column.dtype.kind != "O":
        return None
    numbers = np.full(len(column), np.nan)
    for row, cell in enumerate(column):
        if isinstance(cell, Real) and not isinstance(cell, bool):
            numbers[row] = cell
        elif not is_missing(cell):
            return None
    return numbers
