"""Fast t-SNE with scikit-learn's interface.

>>> from sklearn.datasets import load_digits
>>> from cauchymap import TSNE
>>> TSNE().fit_transform(load_digits().data).shape
(1797, 2)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cauchymap._native import VERSION

if TYPE_CHECKING:
    from cauchymap import dask as dask
    from cauchymap import scanpy as scanpy
    from cauchymap._outliers import intrinsic_dimensions, outlier_scores
    from cauchymap._plot import Plot, plot
    from cauchymap._prepare import Prepared, prepare
    from cauchymap._score import Island, Report, score
    from cauchymap._sne import PCA, SNE
    from cauchymap._stages import Affinities, Descent, Neighbors
    from cauchymap._tsne import TSNE, Placement, load

__all__ = [
    "PCA",
    "SNE",
    "TSNE",
    "Affinities",
    "Descent",
    "Island",
    "Neighbors",
    "Placement",
    "Plot",
    "Prepared",
    "Report",
    "intrinsic_dimensions",
    "load",
    "outlier_scores",
    "plot",
    "prepare",
    "score",
]
__version__ = VERSION

# Names are imported on first use, so that the command starts without NumPy and scikit-learn.
_HOMES = {
    "TSNE": "_tsne",
    "Placement": "_tsne",
    "load": "_tsne",
    "Prepared": "_prepare",
    "prepare": "_prepare",
    "Neighbors": "_stages",
    "Affinities": "_stages",
    "Descent": "_stages",
    "SNE": "_sne",
    "PCA": "_sne",
    "outlier_scores": "_outliers",
    "intrinsic_dimensions": "_outliers",
    "plot": "_plot",
    "Plot": "_plot",
    "score": "_score",
    "Report": "_score",
    "Island": "_score",
}


def __getattr__(name: str) -> Any:
    if name in ("dask", "scanpy"):
        return import_module(f"cauchymap.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'cauchymap' has no attribute {name!r}")
    return getattr(import_module(f"cauchymap.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *_HOMES])
