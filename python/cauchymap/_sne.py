"""The estimators that t-SNE is compared with: the Gaussian SNEs and PCA."""

import inspect
from typing import Any, Self

from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from cauchymap import _native
from cauchymap._arrays import Matrix, conversion, pack, unpack
from cauchymap._parameters import DEFAULTS, components_from, threads_for
from cauchymap._tsne import TSNE
from cauchymap._watch import Watcher


class SNE(TSNE):
    """Stochastic neighbour embedding with a Gaussian on the map, which t-SNE grew from.

    Parameters
    ----------
    n_components : int, default=2
        The dimensions of the map.
    symmetric : bool, default=False
        False gives each row a normaliser of its own (Hinton and Roweis 2002), and `kl_divergence_` is then
        the mean of the rows' divergences. True has one normaliser, as t-SNE does.
    **options
        Those of `TSNE`, but for `dof`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> SNE(symmetric=True).fit_transform(load_iris().data).shape
    (150, 2)
    """

    def __init__(
        self, n_components: int = DEFAULTS["dims"], *, symmetric: bool = False, **options: Any
    ) -> None:
        super().__init__(n_components, **options)
        self.symmetric = symmetric


def _spell_out_options() -> None:
    """scikit-learn reads an estimator's parameters from its signature."""
    own = inspect.signature(SNE.__init__)
    inherited = inspect.signature(TSNE.__init__).parameters
    options = [option for name, option in inherited.items() if name not in (*own.parameters, "dof")]
    SNE.__init__.__signature__ = own.replace(parameters=[*list(own.parameters.values())[:-1], *options])  # type: ignore[attr-defined]


_spell_out_options()


class PCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """The first principal components of dense or sparse rows, as a map to compare with.

    Parameters
    ----------
    n_components : int, default=2
        The dimensions of the map, or as many as the data has.
    n_jobs : int, optional
        The number of threads; all cores if not given.

    Attributes
    ----------
    explained_variance_ : ndarray of shape (n_components,)
        The variance along each component.
    """

    def __init__(self, n_components: int = DEFAULTS["dims"], *, n_jobs: int | None = None) -> None:
        self.n_components = n_components
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Finds the components."""
        components = components_from(self.n_components)
        matrix = validate_data(self, X, ensure_min_samples=2, **conversion(X))
        self._axes = _native.principal_axes(pack(matrix), components, Watcher(threads_for(self.n_jobs)))
        self.explained_variance_ = self._axes[2] ** 2
        self._n_features_out = len(self.explained_variance_)
        return self

    def transform(self, X: Any) -> Matrix:
        """Each row's coordinates along the components."""
        check_is_fitted(self)
        matrix = validate_data(self, X, reset=False, **conversion(X))
        return unpack(_native.project(pack(matrix), self._axes, Watcher(threads_for(self.n_jobs))))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
