"""The input of a fit, and what its stages and its model remember of it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from cauchymap import _native
from cauchymap._arrays import Matrix, conversion
from cauchymap._frames import paths_in
from cauchymap._metrics import Search
from cauchymap._prepare import Prepared


@dataclass(frozen=True)
class Origin:
    """All that a model needs to take new rows in the form that the fitted ones had."""

    columns: int
    names: list[str] = field(default_factory=list)
    search: Search | None = None
    preparation: _native.Preparation | None = None
    empty_rows: NDArray[np.intp] = field(default_factory=lambda: np.zeros(0, np.intp))
    label: str | None = None
    #: The label of each of the table's rows.
    labels: NDArray[Any] | None = None


def validated(data: Any, witness: BaseEstimator) -> tuple[Matrix, Origin]:
    """The matrix to map. scikit-learn's validation leaves its findings on `witness`."""
    if isinstance(data, Prepared):
        return data.matrix, Origin(
            columns=len(data.features) or data.matrix.shape[1],
            names=data.features,
            preparation=data._preparation,
            empty_rows=data.empty_rows,
            label=data.label,
            labels=None if data.label is None else data.annotations[data.label],
        )
    if paths_in(data):
        raise ValueError("TSNE takes numbers as they are; for a file, give it cauchymap.prepare(path)")
    try:
        matrix = validate_data(witness, data, ensure_min_samples=2, **conversion(data))
    except (TypeError, ValueError) as error:
        if hasattr(data, "columns"):
            error.add_note("cauchymap.prepare(frame) chooses a frame's features and fills in missing values.")
        raise
    return matrix, Origin(witness.n_features_in_, list(getattr(witness, "feature_names_in_", [])))
