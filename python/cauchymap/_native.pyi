import os
from typing import Any, Literal, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from cauchymap._arrays import Embedding, Packed
from cauchymap._colors import Coloring
from cauchymap._frames import Source
from cauchymap._page import Layout, Sheet
from cauchymap._plot import Look
from cauchymap._score import _Subject
from cauchymap._watch import Watcher

__all__ = [
    "METRICS", "VERSION", "Affinities", "Coverage", "Descent", "Map", "Model", "Neighbors", "Preparation",
    "Prepared", "Sample", "aligned", "are_classes", "check_finite", "command", "cores", "defaults", "draw",
    "fit", "fit_affinities", "load", "model_from_bytes", "neighbors_needed", "page", "prepare", "score",
    "write_whole",
]  # fmt: skip

_Settings: TypeAlias = dict[str, Any]
_Unpacked: TypeAlias = tuple[Any, ...]
_Strays: TypeAlias = list[tuple[int, float, int]]
_Classes: TypeAlias = NDArray[np.int64] | None
_Axes: TypeAlias = tuple[NDArray[np.float64], NDArray[np.float32], NDArray[np.float64]]

VERSION: str
METRICS: list[str]

def draw(
    format: str,
    maps: list[tuple[str, str, Embedding]],
    colorings: list[list[Coloring]],
    look: Look,
    threads: int,
) -> tuple[bytes, str | None]: ...
def page(sheets: list[Sheet], table: Source, layout: Layout, watcher: Watcher) -> str: ...
def aligned(points: Embedding, reference: Embedding) -> Embedding: ...
def are_classes(values: NDArray[np.float64], is_label: bool) -> bool: ...
def write_whole(path: str | os.PathLike[str], content: bytes) -> None: ...
def command(arguments: list[str]) -> int: ...
def cores() -> int: ...
def defaults() -> dict[str, Any]: ...
def check_finite(packed: Packed) -> None: ...
def neighbors_needed(features: Packed, settings: _Settings) -> int: ...
def fit(data: Packed, labels: _Classes, settings: _Settings, watcher: Watcher) -> Map: ...
def fit_affinities(
    affinities: Affinities, labels: _Classes, settings: _Settings, watcher: Watcher
) -> Map: ...
def outliers(
    data: Packed | Neighbors, count: int, settings: _Settings, watcher: Watcher
) -> list[NDArray[np.float64]]: ...
def principal_axes(data: Packed, components: int, watcher: Watcher) -> _Axes: ...
def project(data: Packed, pca: _Axes, watcher: Watcher) -> _Unpacked: ...
def prepare(source: Source, choices: dict[str, Any], watcher: Watcher) -> tuple[Preparation, Prepared]: ...
def load(path: str | os.PathLike[str]) -> Model: ...
def model_from_bytes(bytes: bytes) -> Model: ...

@final
class Map:
    embedding: Embedding
    kl: float
    steps: int
    perplexity: float | None
    recall: float | None
    bandwidths: NDArray[np.float64] | None
    dimensions: NDArray[np.float64] | None
    plan: str
    notes: list[str]
    model: Model | None

@final
class Model:
    columns: int
    prepares: bool
    def describe(self, description: dict[str, Any], preparation: Preparation | None) -> None: ...
    def description(self) -> dict[str, Any]: ...
    def settings(self) -> tuple[str | None, float, int | None]: ...
    def preparation(self) -> Preparation: ...
    def embedding(self) -> Embedding: ...
    def transform(self, new: Packed, watcher: Watcher) -> tuple[Embedding, NDArray[np.float32], _Classes]: ...
    def save(self, path: str | os.PathLike[str]) -> None: ...

@final
class Sample:
    def __new__(cls, total: int, size: int, seed: int) -> Sample: ...
    def drawn(self, start: int, end: int) -> NDArray[np.int64]: ...
    def worst(self, strays: _Strays) -> NDArray[np.int64]: ...

@final
class Coverage:
    def __new__(
        cls, sample: Sample, drawn: Packed, metric: str, pca: int | None, watcher: Watcher
    ) -> Coverage: ...
    def strays(self, rows: Packed, positions: NDArray[np.int64], watcher: Watcher) -> _Strays: ...

@final
class Neighbors:
    rows: int
    count: int
    recall: float
    def __new__(
        cls, data: Packed, measured: Packed | None, settings: _Settings, watcher: Watcher
    ) -> Neighbors: ...
    def distances(self) -> _Unpacked: ...

@final
class Affinities:
    rows: int
    perplexity: float | None
    bandwidths: NDArray[np.float64] | None
    notes: list[str]
    def __new__(cls, neighbors: Neighbors, settings: _Settings, watcher: Watcher) -> Affinities: ...
    @staticmethod
    def from_weights(weights: Packed) -> Affinities: ...
    def joint(self, watcher: Watcher) -> _Unpacked: ...

@final
class Descent:
    step: int
    steps: int
    def __new__(cls, affinities: Affinities, settings: _Settings, watcher: Watcher) -> Descent: ...
    def embedding(self) -> Embedding: ...
    def advance(self, steps: int, watcher: Watcher) -> None: ...
    def finish(self, watcher: Watcher) -> None: ...
    def kl(self, watcher: Watcher) -> float: ...

@final
class Preparation:
    features: list[str]
    column_names: list[str]
    def apply(self, source: Source, watcher: Watcher) -> Prepared: ...

@final
class Prepared:
    matrix: _Unpacked
    genes: _Unpacked | None
    graph: Literal["distances", "affinities"] | None
    metric: str
    empty_rows: list[int]
    roles: list[tuple[str, str]]
    label: str | None
    annotations: list[tuple[str, NDArray[np.float64] | list[str | None]]]
    sources: list[tuple[str, int]]
    reading_notes: list[str]
    notes: list[str]

def score(subject: _Subject, coordinates: NDArray[np.float64], watcher: Watcher) -> dict[str, Any]: ...
