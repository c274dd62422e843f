"""The stages of a fit, as values that can be kept, looked at and used again."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from cauchymap import _native
from cauchymap._arrays import Embedding, Matrix, conversion, pack, unpack
from cauchymap._origin import Origin
from cauchymap._parameters import threads_for
from cauchymap._watch import Watcher


class Neighbors:
    """Each row's nearest rows, from `TSNE.neighbors`. They serve any perplexity up to that of the search."""

    def __init__(self, native: _native.Neighbors, origin: Origin) -> None:
        self._native, self._origin = native, origin

    def __len__(self) -> int:
        return self._native.rows

    def __repr__(self) -> str:
        return f"<Neighbors: {self.count} for each of {len(self)} rows, recall {self.recall:.3f}>"

    @property
    def count(self) -> int:
        """The most neighbours that a row has."""
        return self._native.count

    @property
    def recall(self) -> float:
        """The share of the true neighbours that were found, measured on a sample; 1 for an exact search."""
        return self._native.recall

    def distances(self) -> Matrix:
        """A square CSR matrix with each row's neighbours in its row, as `metric="precomputed"` takes it."""
        return unpack(self._native.distances())


class Affinities:
    """How strongly each pair of rows attracts, from `TSNE.affinities` or `Affinities.from_weights`."""

    def __init__(self, native: _native.Affinities, origin: Origin) -> None:
        self._native, self._origin = native, origin

    @classmethod
    def from_weights(cls, weights: Any) -> "Affinities":
        """Affinities from a square matrix of weights, dense or sparse, larger for rows more alike.

        They are made symmetric and scaled to sum to 1, and the diagonal is left out.
        """
        matrix = check_array(weights, input_name="weights", **conversion(weights))
        return cls(_native.Affinities.from_weights(pack(matrix)), Origin(matrix.shape[1]))

    def __len__(self) -> int:
        return self._native.rows

    def __repr__(self) -> str:
        source = "supplied" if self.perplexity is None else f"perplexity {self.perplexity:g}"
        return f"<Affinities: {len(self)} rows, {source}>"

    @property
    def perplexity(self) -> float | None:
        """The perplexity; None for supplied weights."""
        return self._native.perplexity

    @property
    def bandwidths(self) -> NDArray[np.float64] | None:
        """The standard deviation of each row's Gaussian, in units of distance; None for supplied weights."""
        return self._native.bandwidths

    def joint(self, n_jobs: int | None = None) -> Matrix:
        """The symmetric P, as a CSR matrix that sums to 1."""
        return unpack(self._native.joint(Watcher(threads_for(n_jobs))))


class Descent:
    """An optimisation that can be stopped, looked at and resumed, from `TSNE.descent`.

    However its steps are divided among calls, the map is that of an unbroken run. After Ctrl-C it stands
    at a whole step, and can go on.
    """

    def __init__(self, native: _native.Descent, watcher: Callable[[], Watcher]) -> None:
        self._native, self._watcher = native, watcher

    def __repr__(self) -> str:
        return f"<Descent: at step {self.step} of {self.steps}>"

    @property
    def step(self) -> int:
        """The steps taken so far."""
        return self._native.step

    @property
    def steps(self) -> int:
        """The steps of the whole schedule. The classic schedule lowers it when it ends early."""
        return self._native.steps

    @property
    def finished(self) -> bool:
        """Whether the schedule has ended."""
        return self.step >= self.steps

    @property
    def embedding(self) -> Embedding:
        """A copy of the map as it stands."""
        return self._native.embedding()

    def kl_divergence(self) -> float:
        """Computes the KL divergence of the map as it stands, with no exaggeration."""
        return self._native.kl(Watcher(self._watcher().threads))

    def advance(self, steps: int = 1) -> "Descent":
        """Takes this many steps, or as many as are left."""
        if steps < 0:
            raise ValueError(f"steps is {steps}; give 0 or more")
        with self._watcher() as watcher:
            self._native.advance(steps, watcher)
        return self

    def finish(self) -> "Descent":
        """Takes the remaining steps, unless the estimator's callback stops it."""
        with self._watcher() as watcher:
            self._native.finish(watcher)
        return self
