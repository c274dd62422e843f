"""What goes with a call into the native module: its threads, its progress and its notes."""

import logging
import sys
import time
from collections.abc import Callable, Iterable
from typing import TypeAlias

from cauchymap._arrays import Embedding

Callback: TypeAlias = Callable[[int, Embedding], object]

_log = logging.getLogger("cauchymap")


class Watcher:
    """Read by the native module. As a context manager, it ends the progress bar's line."""

    def __init__(
        self, threads: int, verbose: bool = False, callback: Callback | None = None, callback_every: int = 1
    ) -> None:
        self.threads = threads
        self.progress = ProgressBar() if verbose else None
        self.callback = callback
        self.callback_every = callback_every
        self.seconds: dict[str, float] = {}
        self.notes: list[str] = []

    def __enter__(self) -> "Watcher":
        return self

    def __exit__(self, *_: object) -> None:
        if self.progress:
            self.progress.end_line()
        for note in self.notes:
            _log.warning(note)

    def spent(self, seconds: Iterable[tuple[str, float]]) -> None:
        for stage, more in seconds:
            self.seconds[stage] = self.seconds.get(stage, 0.0) + more

    def note(self, notes: Iterable[str]) -> None:
        self.notes = list(dict.fromkeys([*self.notes, *notes]))


class ProgressBar:
    """A line for each stage on standard output: redrawn in a terminal or notebook, written once in a log."""

    WIDTH = 30
    SECONDS_BETWEEN_DRAWINGS = 0.1

    def __init__(self) -> None:
        stream = sys.stdout
        self._live = stream is not None and (stream.isatty() or "ipykernel" in sys.modules)
        self._stage: str | None = None
        self._share = self._began = self._drawn = 0.0

    def __call__(self, stage: str, share: float) -> None:
        now = time.perf_counter()
        # The start is found in the midst of the affinities, and takes too little time for a line.
        stage = "affinities" if stage == "start" else stage
        if stage != self._stage:
            self.end_line()
            self._stage, self._share, self._began, self._drawn = stage, 0.0, now, 0.0
        self._share = share
        if self._live and now - self._drawn >= self.SECONDS_BETWEEN_DRAWINGS:
            self._drawn = now
            self._draw(end="")

    def end_line(self) -> None:
        if self._stage is not None:
            self._draw(end="\n")
            self._stage = None

    def _draw(self, end: str) -> None:
        bar = "#" * round(self._share * self.WIDTH)
        seconds = time.perf_counter() - self._began
        line = f"[t-SNE] {self._stage:<10} [{bar:<{self.WIDTH}}] {self._share:4.0%} {seconds:6.1f} s"
        print("\r" * self._live + line, end=end, flush=True)
