"""Pictures of maps."""

import os
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cauchymap import _native
from cauchymap._colors import ColorAs, Coloring, coloring, column_of, spelled
from cauchymap._parameters import threads_for

_FORMATS = (".png", ".svg", ".gif", ".html")


class Look(NamedTuple):
    title: str
    names: list[str]
    tags: bool
    point_size: float
    columns: int | None
    width: int | None


class Plot:
    """A picture from `plot`. A notebook shows it; `save` writes it."""

    def __init__(
        self,
        maps: dict[str, NDArray[Any]],
        captions: list[str],
        colorings: list[list[Coloring]],
        look: Look,
        page: dict[str, Any],
        interactive: bool,
    ) -> None:
        self._maps, self._captions, self._colorings, self._look = maps, captions, colorings, look
        self._page, self._interactive = page, interactive

    def save(self, path: str | os.PathLike[str], *, n_jobs: int | None = None) -> None:
        """Writes a .png, .svg or .html file; or a .gif, with a frame for each map, on `n_jobs` threads."""
        suffix = Path(path).suffix.lower()
        if suffix not in _FORMATS:
            raise ValueError(f"{os.fspath(path)} must end in one of {', '.join(_FORMATS)}")
        threads = threads_for(n_jobs)
        _native.write_whole(
            path, self.html().encode() if suffix == ".html" else self._draw(suffix[1:], threads)
        )

    def png(self) -> bytes:
        """The bytes of the PNG file."""
        return self._draw("png")

    def svg(self) -> str:
        """The text of the SVG file."""
        return self._draw("svg").decode()

    def html(self) -> str:
        """The text of the interactive page."""
        from cauchymap._page import page_html

        title, names = self._look.title, self._look.names or None
        return page_html(self._maps, title=title, captions=self._captions, names=names, **self._page)

    def _draw(self, kind: str, threads: int = 1) -> bytes:
        maps = list(zip(self._maps, self._captions, map(_single, self._maps.values()), strict=True))
        content, warning = _native.draw(kind, maps, self._colorings, self._look, threads)
        if warning:
            warnings.warn(warning, stacklevel=3)
        return content

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        png = self.png()
        # Shown at half its pixels, it fits a cell and is sharp on a fine screen.
        return png, {"width": self._look.width or int.from_bytes(png[16:20]) // 2}

    def _repr_html_(self) -> str | None:
        if not self._interactive:
            return None
        from cauchymap._page import inline

        return inline(self.html())

    def __repr__(self) -> str:
        count, rows = len(self._maps), len(next(iter(self._maps.values())))
        return f"<Plot of {count} map{'s' * (count > 1)} of {rows} rows; save() writes it>"


def plot(
    y: Any,
    color: Any = None,
    *,
    color_as: ColorAs | None = None,
    names: Any = None,
    title: str = "",
    captions: str | Sequence[str] | None = None,
    align: bool = False,
    columns: int | None = None,
    width: int | None = None,
    point_size: float = 1.0,
    tags: bool = True,
    annotations: Any = None,
    data: Any = None,
    metric: str | None = None,
    features: bool = False,
    interactive: bool = False,
) -> Plot:
    """Draws a map, or several side by side.

    >>> plot([[0, 0], [1, 0], [5, 4]], color=["a", "a", "b"]).png()[1:4]
    b'PNG'

    Parameters
    ----------
    y : array, fitted estimator, data frame, or a dict of them by title
        The coordinates. Of a table from `embed` or `sweep`, the other columns are annotations.
    color : values, a name, or a dict or data frame of several
        Classes or numbers, one for each row; an annotation's name; or "trust", which needs `data`.
    color_as : "classes" or "numbers"
        By default, whole numbers of up to 40 kinds are classes.
    names : values or a name
        Written beside the points, where they have room and are not empty.
    title, captions : str
        The line at the top, and the text under each map.
    align : bool
        Turn and mirror the maps to lie as the last one does.
    columns, width : int
        The panels in a row, and the picture's width in pixels.
    point_size : float
        A factor on the size that suits the number of rows.
    tags : bool
        Name each class on the map.
    annotations : dict or data frame
        More columns, for `color`, `names` and the page.
    data, metric
        The map's input, for the page's neighbours, trust and islands. An estimator's metric is used.
    features : bool
        Put the values of `data` in the page.
    interactive : bool
        In a notebook, show the page instead of the picture.
    """
    given = {str(name): one for name, one in y.items()} if isinstance(y, Mapping) else {"": y}
    known: dict[str, Any] = {}
    maps: dict[str, NDArray[Any]] = {}
    for name, one in given.items():
        for part, points in _maps_in(one, known).items():
            maps[f"{name} {part}".strip()] = _coordinates(points, f"map {name!r}" if name else "y")
    comparison = _comparison(metric, given.values())
    known |= _columns(annotations) if annotations is not None else {}
    lengths = {len(one) for one in maps.values()}
    if len(lengths) != 1:
        raise ValueError(f"the maps have {sorted(lengths) or 'no'} rows; give maps of the same rows")
    (rows,) = lengths
    if align:
        maps = _aligned(maps)
    lines = [""] * len(maps) if captions is None else [captions] if isinstance(captions, str) else captions
    if len(lines) != len(maps):
        raise ValueError(f"there are {len(lines)} captions for {len(maps)} maps; give one for each")
    if color_as not in (None, "classes", "numbers"):
        raise ValueError(f"color_as is {color_as!r}; choose 'classes' or 'numbers'")
    for name, number in (("columns", columns), ("width", width)):
        if number is not None and number < 1:
            raise ValueError(f"{name} is {number}; give a whole number above 0")

    by_trust = isinstance(color, str) and color == "trust" and color not in known
    if by_trust:
        chosen, colorings = {}, [[_trust(data, one, comparison) for one in maps.values()]]
    else:
        chosen = _chosen(color, known)
        colorings = [[coloring(name, values, rows, color_as)] for name, values in chosen.items()]
    names = _named(names, "names", known) if isinstance(names, str) else names
    texts = [] if names is None else [spelled(name) or "" for name in column_of(names, rows, "names")]
    shown = {name or "color": values for name, values in chosen.items()}
    page: dict[str, Any] = {
        "columns": known | shown,
        "color": "trust" if by_trust else next(iter(shown), None),
    }
    page |= {"color_as": color_as, "data": data, "comparison": comparison, "features": features}
    look = Look(title, texts, bool(tags), point_size, columns, width)
    return Plot(maps, [str(line) for line in lines], colorings, look, page, interactive)


def _columns(table: Any) -> dict[str, Any]:
    names = table if isinstance(table, Mapping) else getattr(table, "column_names", table.columns)
    return {str(name): table[name] for name in names}


def _is_frame(value: object) -> bool:
    return hasattr(type(value), "columns")


def _maps_in(y: Any, known: dict[str, Any]) -> dict[str, Any]:
    """The maps of a table that the command wrote, by title, with its other columns going into `known`."""
    table = _columns(y) if _is_frame(y) else {}
    axes: dict[str, list[tuple[str, Any]]] = {}
    if not any(name.startswith("tsne1") for name in table):
        return {"": getattr(y, "embedding_", y)}
    for name, values in table.items():
        if axis := re.fullmatch(r"tsne\d+((?:_(?:perplexity|seed)[\d.]+)*)|(pca)\d+", name):
            axes.setdefault((axis[2] or axis[1]).replace("_", " ").strip(), []).append((name, values))
    # Beside one map, columns named like a sweep's are the input's own.
    axes = {"": axes[""]} if "" in axes else axes
    taken = {name for columns in axes.values() for name, _ in columns}
    known |= {name: values for name, values in table.items() if name not in taken}
    return {title: np.column_stack([values for _, values in columns]) for title, columns in axes.items()}


def _comparison(metric: str | None, maps: Iterable[Any]) -> dict[str, Any]:
    """How `score` is to compare rows: as it is told, or else as a fitted estimator did."""
    for one in maps:
        if (
            metric is None
            and hasattr(one, "embedding_")
            and getattr(one, "metric", "euclidean") != "euclidean"
        ):
            return {"metric": one.metric, "metric_params": getattr(one, "metric_params", None)}
    return {"metric": metric}


def _coordinates(y: Any, what: str) -> NDArray[Any]:
    """A copy of a map as an array."""
    try:
        points = np.array(y, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{what} must be coordinates or a fitted estimator: {error}") from error
    points = points.reshape(-1, 1) if points.ndim == 1 else points
    if points.ndim != 2 or points.size == 0:
        raise ValueError(f"{what} has the shape {points.shape}; give a row of coordinates for each point")
    if np.isinf(points).any():
        row, column = np.argwhere(np.isinf(points))[0]
        raise ValueError(f"{what} is infinite at row {row}, column {column}; give NaN to leave a row out")
    return points


def _single(points: NDArray[Any]) -> NDArray[np.float32]:
    """The first three axes within the unit cube, so that neither scale nor offset costs digits."""
    axes = [points[:, axis] - np.fmin.reduce(points[:, axis]) for axis in range(min(points.shape[1], 3))]
    span = max(np.fmax.reduce(axis) for axis in axes)
    return np.stack([axis / (span or 1) for axis in axes], axis=1, dtype=np.float32)


def _aligned(maps: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    *_, last = maps.values()
    if any(one.shape != last.shape for one in maps.values()):
        raise ValueError("the maps have different dimensions, so they cannot be aligned; leave align out")
    centred = {name: (one - np.nanmean(one, axis=0)).astype(np.float32) for name, one in maps.items()}
    *_, reference = centred.values()
    return {name: _native.aligned(one, reference) for name, one in centred.items()}


def _named(name: str, parameter: str, known: dict[str, Any]) -> Any:
    if name not in known:
        choices = f"one of {', '.join(list(known)[:12])}, or " if known else ""
        raise ValueError(
            f"{parameter} is {name!r}, which is no annotation; give {choices}a value for each row"
        )
    return known[name]


def _chosen(color: Any, known: dict[str, Any]) -> dict[str, Any]:
    """The columns that colour the picture, by their legends' titles."""
    if color is None:
        return {}
    if isinstance(color, str):
        return {color: _named(color, "color", known)}
    if isinstance(color, Mapping) or _is_frame(color):
        return _columns(color)
    return {str(getattr(color, "name", None) or ""): color}


def _trust(data: Any, points: NDArray[Any], comparison: dict[str, Any]) -> Coloring:
    if data is None:
        raise ValueError("color='trust' needs the map's input; give it as data")
    from cauchymap._score import score

    return Coloring("trust", np.asarray(score(data, points, **comparison).point_trust, float), ends=(0, 1))
