"""Labels as class numbers, and back."""

import re
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray


def encode(y: object, rows: int) -> tuple[NDArray[Any], NDArray[np.int64]] | tuple[None, None]:
    """The classes of `y` and each row's class number, -1 where it has none.

    A pipeline hands every step its target, so one that is not a column of classes is passed over.
    """
    if y is None:
        return None, None
    values = np.asarray(y)
    if isinstance(y, list | tuple) and values.dtype.kind == "U":
        # NumPy spells a NaN among texts as "nan".
        values = np.asarray(y, dtype=object)
    if values.shape[1:] == (1,):
        values = values[:, 0]
    if values.ndim != 1 or values.dtype.kind not in "biufUO":
        return None, None
    if len(values) != rows:
        warnings.warn(f"y has {len(values)} labels for {rows} rows, so it is not kept", stacklevel=4)
        return None, None
    if values.dtype.kind == "O":
        present = np.array([not is_missing(value) for value in values])
        known = np.array(values[present].tolist())
        known = known if known.dtype.kind in "biufU" and known.ndim == 1 else values[present].astype(str)
    else:
        present = values == values
        known = values[present]
    if known.size == 0 or (known.dtype.kind == "f" and not np.all(known % 1 == 0)):
        return None, None
    numbers = np.full(rows, -1, dtype=np.int64)
    classes, numbers[present] = np.unique(known, return_inverse=True)
    return classes, numbers


def decode(classes: NDArray[Any], numbers: NDArray[np.int64]) -> NDArray[Any]:
    """The class of each number. Where one is -1, the array holds objects and has None there."""
    if np.all(numbers >= 0):
        return classes[numbers]
    return np.array([*classes.tolist(), None], dtype=object)[numbers]


def spelled(classes: NDArray[Any]) -> list[str]:
    """The classes as the model file names them."""
    return [f"{value:.0f}" if isinstance(value, float) else str(value) for value in classes.tolist()]


def parsed(names: list[str], kind: object = None) -> NDArray[Any]:
    """Classes from their names and NumPy's letter for their kind. Without one, 7 is a number, 007 not."""
    if kind == "b":
        return np.array([name == "True" for name in names])
    if kind == "f":
        return np.array(names, dtype=np.float64)
    if kind != "U" and all(re.fullmatch("0|-?[1-9][0-9]{0,17}", name) for name in names):
        return np.array(names, dtype=np.int64)
    return np.array(names)


def is_missing(value: Any) -> bool:
    """Whether a cell is None, NaN, NaT or pandas' NA."""
    if isinstance(value, str | list | tuple | np.ndarray):
        return False
    # NaN and NaT differ from themselves, and NA answers a comparison with NA.
    same = value == value
    return value is None or not (isinstance(same, bool | np.bool_) and same)
