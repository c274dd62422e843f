"""The rows to fit, gathered from Dask's partitions. The native module chooses them."""

from itertools import pairwise
from typing import Any, NamedTuple

import dask
import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from cauchymap import _native
from cauchymap._arrays import conversion, pack
from cauchymap._frames import source_from
from cauchymap._partitions import Rows, Shared, is_frame, stacked, taken, within
from cauchymap._prepare import Prepared, prepare
from cauchymap._watch import Watcher

#: How many partitions' strays one task merges.
_FAN_IN = 8


class Draw(NamedTuple):
    """The arguments of the native `Sample`."""

    total: int
    size: int
    seed: int


class Strays(NamedTuple):
    """Rows that the drawn ones cover badly: what the native module found of each, and their values."""

    findings: list[tuple[int, float, int]]
    rows: Rows


class Judge:
    """Finds the strays in a partition, on one thread. A frame is prepared as `choices` say."""

    def __init__(
        self, draw: Draw, drawn: Rows, choices: dict[str, Any], metric: str, pca: int | None
    ) -> None:
        self.draw, self._reading = draw, {"matrix": choices.get("matrix")}
        self._steps: _native.Preparation | None = None
        if is_frame(drawn):
            prepared = prepare(drawn, n_jobs=1, sampled=True, **choices)
            self._steps, drawn, metric = prepared._preparation, prepared.matrix, prepared.metric
        self._coverage = _native.Coverage(
            _native.Sample(*draw), pack(_numbers(drawn)), metric, pca, Watcher(1)
        )

    def findings(self, rows: Rows, start: int) -> list[tuple[int, float, int]]:
        positions = np.arange(start, start + rows.shape[0], dtype=np.int64)
        if self._steps is not None:
            prepared = Prepared(self._steps, self._steps.apply(source_from(rows, self._reading), Watcher(1)))
            rows, positions = prepared.matrix, np.delete(positions, prepared.empty_rows)
        return self._coverage.strays(pack(_numbers(rows)), positions, Watcher(1))


def drawn_rows(parts: list[Any], edges: list[int], draw: Draw) -> Rows:
    """One pass over the partitions, of which `edges` has the first rows and the end."""
    spans = enumerate(zip(parts, pairwise(edges), strict=True))
    tasks = [dask.delayed(_drawn)(part, at, *span, *draw) for at, (part, span) in spans if span[0] < span[1]]
    return stacked(dask.compute(*tasks))


def strays(parts: list[Any], edges: list[int], draw: Draw, *judging: Any) -> Strays:
    """A second pass, whose results are cut down to the budget as they are merged."""
    judge = Shared.node("coverage", Judge, draw, *judging)
    spans = enumerate(zip(parts, pairwise(edges), strict=True))
    tasks = [
        dask.delayed(_strays)(part, at, span[0], judge) for at, (part, span) in spans if span[0] < span[1]
    ]
    while len(tasks) > 1:
        groups = [tasks[first : first + _FAN_IN] for first in range(0, len(tasks), _FAN_IN)]
        tasks = [dask.delayed(_merged)(group, *draw) for group in groups]
    found: Strays = tasks[0].compute()
    return found


def in_order(draw: Draw, drawn: Rows, added: Strays) -> tuple[Rows, NDArray[np.int64]]:
    """All the rows to fit and their positions, in the order of the input."""
    more = np.array([finding[0] for finding in added.findings], dtype=np.int64)
    positions = np.concatenate([_native.Sample(*draw).drawn(0, draw.total), more])
    order = np.argsort(positions)
    return taken(stacked([drawn, added.rows]), order), positions[order]


def _numbers(rows: Rows) -> Rows:
    return check_array(rows, ensure_min_samples=0, **conversion(rows))


def _drawn(rows: Rows, partition: int, start: int, end: int, *draw: int) -> Rows:
    with within(partition):
        if rows.shape[0] != end - start:
            raise ValueError(f"there are {rows.shape[0]} rows where Dask counted {end - start}; run again")
        if not is_frame(rows):
            _native.check_finite(pack(_numbers(rows)))
    return taken(rows, _native.Sample(*draw).drawn(start, end) - start)


def _strays(rows: Rows, partition: int, start: int, shared: Shared) -> Strays:
    judge: Judge = shared.get()
    with within(partition):
        findings = judge.findings(rows, start)
    findings = [findings[at] for at in _native.Sample(*judge.draw).worst(findings)]
    return Strays(findings, taken(rows, np.array([finding[0] - start for finding in findings], np.int64)))


def _merged(parts: list[Strays], *draw: int) -> Strays:
    findings = [finding for part in parts for finding in part.findings]
    worst = _native.Sample(*draw).worst(findings)
    return Strays([findings[at] for at in worst], taken(stacked([part.rows for part in parts]), worst))
