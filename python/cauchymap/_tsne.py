"""The estimator."""

import json
import os
from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

import cauchymap
from cauchymap import _labels, _native
from cauchymap._arrays import Embedding, Matrix, conversion, pack
from cauchymap._frames import paths_in, source_from
from cauchymap._metrics import Metric
from cauchymap._origin import Origin
from cauchymap._parameters import DEFAULTS, recorded, watcher_from
from cauchymap._prepare import Prepared, restore_rows
from cauchymap._run import Run
from cauchymap._stages import Affinities, Descent, Neighbors
from cauchymap._watch import Callback, Watcher


class Placement(NamedTuple):
    """Where new rows lie on a fitted map.

    Attributes
    ----------
    embedding : ndarray of shape (n_samples, n_components)
        The place of each row.
    novelty : ndarray of shape (n_samples,)
        A row's distance to its nearest fitted rows, over those rows' distance to their own. About 1 or
        less for a row like the fitted ones; well above 1 for a new kind of row, whose place means little.
    labels : ndarray of shape (n_samples,) or None
        The label with the most affinity among each row's neighbours, if the model has labels.
    """

    embedding: Embedding
    novelty: NDArray[np.float32]
    labels: NDArray[Any] | None


class TSNE(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """t-SNE, with the parameters of `sklearn.manifold.TSNE` in the same units, and a few more.

    Parameters
    ----------
    n_components : int, default=2
        The dimensions of the map. More than 3 selects the exact method.
    perplexity : float, list of float or "auto", default="auto"
        About how many neighbours each row attends to. "auto" is 30, lowered for few rows. Several are mixed.
    early_exaggeration : float, default=12.0
        The factor on attraction in the early steps. 1 turns it off.
    learning_rate : float or "auto", default="auto"
        "auto" runs the fast schedule. A number runs the classic one, scikit-learn's, at that rate.
    max_iter : int, optional
        The steps of the classic schedule, 1000 if not given. The fast schedule is only shortened to it.
    n_iter_without_progress : int, default=300
        The classic schedule ends after this many steps without a lower KL divergence.
    min_grad_norm : float, default=1e-7
        The classic schedule ends when the gradient is shorter than this.
    metric : str or callable, default="euclidean"
        Any that scikit-learn takes. Euclidean, cosine, correlation, manhattan, chebyshev, hamming and
        jaccard have a native path. With "precomputed", X is a square matrix of distances, or a sparse
        graph in which each row lists its neighbours.
    metric_params : dict, optional
        Keyword arguments of the metric.
    init : "pca", "random", "spectral" or array of shape (n_samples, n_components), default="pca"
        Where the points begin. "pca" is spectral where there are no features.
    verbose : int, default=0
        Above 0, shows a progress bar for each stage and a summary.
    random_state : int, RandomState or Generator, optional
        The seed. Without one, the same data gives the same map, unless `init` is "random".
    method : "barnes_hut" or "exact", default="barnes_hut"
        "barnes_hut" is the fast method, which takes time in proportion to the rows.
    angle : float, default=0.5
        The coarseness of the fast method, from 0 to 1. Lower is slower and more accurate.
    n_jobs : int, optional
        The number of threads; all cores if not given. It never changes the result.
    preset : "local" or "global", default="local"
        "global" keeps more of the layout at large, by adding a perplexity of a twentieth of the rows.
    dof : float, default=1.0
        The kernel's tail. Lower is heavier, and parts finer clusters.
    exaggeration : float, default=1.0
        The factor on attraction after the early steps. Higher gives tighter clusters.
    intrinsic : bool, default=False
        Intrinsic t-SNE, which keeps outliers apart in many dimensions.
    density_weight : float, default=0.0
        den-SNE's weight on keeping each cluster's spread. 0.1 is usual.
    schedule : "fast", "classic" or "spectral", optional
        The kind of schedule; by default, the one that `learning_rate` implies.
    pca : int, optional
        Reduce the features to this many principal components first.
    recall : float, default=0.9
        The share of true neighbours that the search must find. It goes further while that is cheap, and
        1 makes it exact.
    early_steps : int, optional
        The steps with exaggeration. The classic schedule has 250.
    early_momentum, momentum : float, optional
        The classic schedule's momentum in the early steps and afterwards, 0.5 and 0.8 if not given.
        `momentum` alone sets both, and 0 turns it off.
    gains : bool, optional
        Whether the classic schedule adapts a gain for each coordinate, as it does if not given.
    max_memory : int, optional
        Refuse a job that needs more bytes than this; by default, more than the machine has.
    callback : callable, optional
        Called as `callback(step, embedding)` with a copy of the map. A true result ends the run there.
    callback_every : int, default=10
        The steps between calls of `callback`.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
        The map, in float32.
    kl_divergence_ : float
        The KL divergence of the map.
    n_iter_ : int
        The steps that were taken.
    learning_rate_ : float
        The rate of the classic schedule. For "auto", the one that scikit-learn would have chosen.
    n_features_in_ : int
        The columns of X.
    feature_names_in_ : ndarray of str
        Their names, if X is a data frame whose names are all strings.
    perplexity_ : float or None
        The smallest perplexity that was used. None for supplied affinities, as are the next two.
    recall_ : float or None
        The share of the true neighbours that the search found, measured on a sample.
    bandwidths_ : ndarray of shape (n_samples,) or None
        The standard deviation of each row's Gaussian, in units of distance.
    intrinsic_dimensions_ : ndarray of shape (n_samples,) or None
        With `intrinsic`, the dimension of the data around each row.
    classes_ : ndarray
        The labels that `place` chooses from, if `y` was a column of classes.
    notes_ : list of str
        Each way in which the run departed from the usual. They are also logged.
    seconds_ : dict
        The time spent in each stage.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> x, digit = load_digits(return_X_y=True)
    >>> model = TSNE().fit(x[:1500], digit[:1500])
    >>> model.embedding_.shape
    (1500, 2)
    >>> placed = model.place(x[1500:])
    >>> bool((placed.labels == digit[1500:]).mean() > 0.9)
    True
    """

    embedding_: Embedding
    bandwidths_: NDArray[np.float64] | None
    intrinsic_dimensions_: NDArray[np.float64] | None
    classes_: NDArray[Any]

    def __init__(
        self,
        n_components: int = DEFAULTS["dims"],
        *,
        perplexity: float | Sequence[float] | Literal["auto"] = "auto",
        early_exaggeration: float = DEFAULTS["early_exaggeration"],
        learning_rate: float | Literal["auto"] = "auto",
        max_iter: int | None = None,
        n_iter_without_progress: int = DEFAULTS["n_iter_without_progress"],
        min_grad_norm: float = DEFAULTS["min_grad_norm"],
        metric: Metric = DEFAULTS["metric"],
        metric_params: dict[str, Any] | None = None,
        init: Literal["pca", "random", "spectral"] | ArrayLike = DEFAULTS["init"],
        verbose: int = 0,
        random_state: int | np.random.RandomState | np.random.Generator | None = None,
        method: Literal["barnes_hut", "fast", "exact"] = "barnes_hut",
        angle: float = DEFAULTS["angle"],
        n_jobs: int | None = None,
        preset: Literal["local", "global"] = DEFAULTS["preset"],
        dof: float = DEFAULTS["dof"],
        exaggeration: float = DEFAULTS["exaggeration"],
        intrinsic: bool = False,
        density_weight: float = DEFAULTS["density_weight"],
        schedule: Literal["fast", "classic", "spectral"] | None = None,
        pca: int | None = None,
        recall: float = DEFAULTS["recall"],
        early_steps: int | None = None,
        early_momentum: float | None = None,
        momentum: float | None = None,
        gains: bool | None = None,
        max_memory: int | None = None,
        callback: Callback | None = None,
        callback_every: int = 10,
    ) -> None:
        self.n_components = n_components
        self.perplexity = perplexity
        self.early_exaggeration = early_exaggeration
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.n_iter_without_progress = n_iter_without_progress
        self.min_grad_norm = min_grad_norm
        self.metric = metric
        self.metric_params = metric_params
        self.init = init
        self.verbose = verbose
        self.random_state = random_state
        self.method = method
        self.angle = angle
        self.n_jobs = n_jobs
        self.preset = preset
        self.dof = dof
        self.exaggeration = exaggeration
        self.intrinsic = intrinsic
        self.density_weight = density_weight
        self.schedule = schedule
        self.pca = pca
        self.recall = recall
        self.early_steps = early_steps
        self.early_momentum = early_momentum
        self.momentum = momentum
        self.gains = gains
        self.max_memory = max_memory
        self.callback = callback
        self.callback_every = callback_every

    def fit(self, X: Any, y: Any = None) -> Self:
        """Makes the map.

        Parameters
        ----------
        X : array-like, sparse matrix, data frame, Prepared, Neighbors or Affinities
            A row for each point, or a stage that was made before. It is never changed.
        y : array-like of shape (n_samples,), optional
            Labels for `place` to predict; by default, those of a prepared table. They never move a point.
        """
        with watcher_from(vars(self)) as watcher:
            result, origin, classes = Run(self, X, watcher).fit(y)
        # Nothing is set before the run has ended, so that one that fails leaves the last fit whole.
        about: dict[str, Any] = {
            "kl": result.kl,
            "steps": result.steps,
            "recall": result.recall,
            "settings": result.plan,
        }
        about |= {"parameters": recorded(vars(self)), "empty_rows": origin.empty_rows.tolist()}
        about |= {} if classes is None else {"label_kind": classes.dtype.kind}
        if result.model is not None:
            names = [] if classes is None else _labels.spelled(classes)
            description = {"feature_names": origin.names, "label": origin.label, "classes": names}
            result.model.describe(description | {"about": json.dumps(about)}, origin.preparation)
        self._keep(result.model, result.embedding, origin, classes, about)
        self.perplexity_, self.notes_, self.seconds_ = result.perplexity, watcher.notes, watcher.seconds
        if result.bandwidths is not None:
            self.bandwidths_ = restore_rows(result.bandwidths, origin.empty_rows)
        if result.dimensions is not None:
            self.intrinsic_dimensions_ = restore_rows(result.dimensions, origin.empty_rows)
        if self.verbose:
            print(f"[t-SNE] {len(self.embedding_)} rows, {result.plan}")
            print(f"[t-SNE] KL divergence after {self.n_iter_} iterations: {self.kl_divergence_:f}")
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Embedding:
        """Makes the map as `fit` does, and returns it."""
        return self.fit(X, y).embedding_

    def transform(self, X: Any) -> Embedding:
        """The places of new rows on the fitted map, which does not move. See `place`."""
        return self.place(X).embedding

    def place(self, X: Any, **reading: Any) -> Placement:
        """Places new rows, and says how unlike the fitted data each one is and which label it has.

        Each row's result depends on that row alone, and a row equal to a fitted row gets that row's place.

        Parameters
        ----------
        X : array-like, sparse matrix, data frame or path
            Rows with the fitted columns; after `metric="precomputed"`, distances to the fitted rows. If
            the fitted rows were prepared, give these as they are: the model takes the same steps.
        **reading
            How to read a file, as in `prepare`.
        """
        model, search = self._placing_model(), self._search
        with watcher_from(vars(self)) as watcher:
            matrix, empty_rows = self._new_rows(X, reading, watcher)
            given = matrix if search is None else search.graph(matrix, watcher)
            embedding, novelty, numbers = model.transform(pack(given), watcher)
        if search is not None:
            twins = search.twins(matrix)
            embedding[twins >= 0] = model.embedding()[twins[twins >= 0]]
        labels = (
            None if numbers is None else _labels.decode(self.classes_, restore_rows(numbers, empty_rows, -1))
        )
        return Placement(restore_rows(embedding, empty_rows), restore_rows(novelty, empty_rows), labels)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model file, whole or not at all, for `load` and `cauchymap transform`.

        The file holds the fitted rows and their labels, since new rows are compared with them.
        """
        model = self._placing_model()
        if self._search is not None:
            raise ValueError(
                "the model file holds only metrics with a native path; pickle this model instead"
            )
        model.save(path)

    def neighbors(self, X: Any) -> Neighbors:
        """The first stage alone: each row's nearest rows, enough for this perplexity or a lower one.

        Like `affinities` and `descent`, it leaves the estimator as it is.
        """
        with watcher_from(vars(self)) as watcher:
            return Run(self, X, watcher).neighbors()

    def affinities(self, X: Any) -> Affinities:
        """The affinities at this perplexity, from data or from `Neighbors`."""
        with watcher_from(vars(self)) as watcher:
            return Run(self, X, watcher).affinities()

    def descent(self, X: Any) -> Descent:
        """An optimisation that has taken no step yet, from data, `Neighbors` or `Affinities`."""
        params = self.get_params(deep=False)
        with watcher_from(params) as watcher:
            return Descent(Run(self, X, watcher).descent(), partial(watcher_from, params))

    def _new_rows(self, X: Any, reading: dict[str, Any], watcher: Watcher) -> tuple[Matrix, NDArray[np.intp]]:
        """The rows as the model compares them, and those left out for having no value."""
        model = self._placing_model()
        if isinstance(X, Prepared):
            if X._preparation != model.preparation():
                raise ValueError(
                    "these rows were prepared unlike the fitted ones; give the path or frame itself"
                )
        elif model.prepares or reading or paths_in(X):
            steps = model.preparation()
            native = steps.apply(source_from(X, reading), watcher)
            watcher.note(native.notes)
            X = Prepared(steps, native)
        else:
            return validate_data(self, X, reset=False, **conversion(X)), np.zeros(0, np.intp)
        return X.matrix, X.empty_rows

    def _keep(
        self,
        model: _native.Model | None,
        embedding: Embedding,
        origin: Origin,
        classes: Any,
        about: dict[str, Any],
    ) -> None:
        """Sets the attributes that a fit and a model file both give."""
        self.embedding_ = restore_rows(embedding, origin.empty_rows)
        self.kl_divergence_ = about.get("kl")
        self.n_iter_ = about.get("steps")
        self.recall_ = about.get("recall")
        self.bandwidths_ = self.intrinsic_dimensions_ = None
        automatic = max(len(embedding) / self.early_exaggeration / 4, 50.0)
        self.learning_rate_ = automatic if self.learning_rate in ("auto", None) else self.learning_rate
        self.n_features_in_ = origin.columns
        self._model, self._search = model, origin.search
        names = np.array(origin.names, dtype=object) if origin.names else None
        for name, value in [("feature_names_in_", names), ("classes_", classes)]:
            self.__dict__.pop(name, None)
            if value is not None:
                setattr(self, name, value)

    def _placing_model(self) -> _native.Model:
        check_is_fitted(self)
        if self._model is None:
            raise ValueError("a map of supplied affinities cannot place new rows; fit features or distances")
        return self._model

    @property
    def _n_features_out(self) -> int:
        return int(self.embedding_.shape[1])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.allow_nan = self.metric == "nan_euclidean"
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def load(path: str | os.PathLike[str]) -> TSNE:
    """The fitted model in a file from `TSNE.save` or `cauchymap embed --save`.

    The file holds no code. A damaged one, or one of a newer version, is a `ValueError`.
    """
    model = _native.load(path)
    description, embedding = model.description(), model.embedding()
    about, (metric, perplexity, pca) = json.loads(description["about"]), model.settings()
    parameters = recorded(about.get("parameters", {}))
    kind: type[TSNE] = cauchymap.SNE if "symmetric" in parameters else TSNE
    tsne = kind(embedding.shape[1], perplexity=perplexity, metric=metric or "precomputed", pca=pca)
    tsne.__dict__.update(parameters)
    names = description["feature_names"]
    origin = Origin(
        len(names) or model.columns, names, empty_rows=np.array(about.get("empty_rows", []), np.intp)
    )
    classes = (
        _labels.parsed(description["classes"], about.get("label_kind")) if description["classes"] else None
    )
    tsne._keep(model, embedding, origin, classes, about)
    tsne.perplexity_, tsne.notes_, tsne.seconds_ = perplexity, [], {}
    return tsne
