"""The other members of the family, against their definitions and published behaviour."""

import inspect
import pickle

import numpy as np
import pytest
from helpers import accuracy, blobs, nearest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, optimize, sparse, stats
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn import decomposition
from sklearn.base import clone
from sklearn.datasets import load_digits, make_swiss_roll
from sklearn.metrics import silhouette_score
from sklearn.utils import estimator_checks

from cauchymap import PCA, SNE, TSNE, intrinsic_dimensions, load, outlier_scores

X, LABELS = blobs(200)
FAMILY = [
    SNE(),
    SNE(symmetric=True),
    TSNE(dof=0.5),
    TSNE(perplexity=[10, 50]),
    TSNE(preset="global", perplexity=10),
    TSNE(exaggeration=3),
    TSNE(intrinsic=True),
    TSNE(density_weight=0.1),
    TSNE(schedule="classic", max_iter=300),
    TSNE(schedule="spectral"),
]


@estimator_checks.parametrize_with_checks([SNE(), PCA()])
def test_the_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", FAMILY, ids=repr)
def test_a_member_maps_places_and_is_saved(estimator, tmp_path):
    model = clone(estimator).fit(X[:150], LABELS[:150])
    assert accuracy(np.vstack([model.embedding_, model.transform(X[150:])]), LABELS) == 1
    assert_array_equal(clone(estimator).fit_transform(estimator.neighbors(X[:150])), model.embedding_)
    model.save(tmp_path / "model")
    for again in (load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert type(again) is type(model)
        assert again.get_params() == model.get_params()
        assert_array_equal(again.transform(X[150:]), model.transform(X[150:]))


def test_sne_has_every_option_but_the_tail():
    assert inspect.signature(SNE).parameters.keys() ^ inspect.signature(TSNE).parameters.keys() == {
        "dof",
        "symmetric",
    }
    assert repr(SNE(perplexity=5)) == "SNE(perplexity=5)"


@pytest.mark.parametrize(
    "estimator",
    [
        TSNE(perplexity=[]),
        TSNE(perplexity=[5, "a"]),
        TSNE(preset="wide"),
        TSNE(dof=-1),
        SNE(symmetric="yes"),
        PCA(0),
    ],
    ids=repr,
)
def test_a_bad_parameter_is_named(estimator):
    with pytest.raises(ValueError, match=r"^(perplexity|preset|dof|symmetric|n_components) is"):
        estimator.fit(X)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_pca_is_scikit_learns(form):
    ours, theirs = PCA(2).fit(form(X)), decomposition.PCA(2).fit(X)
    assert_allclose(abs(ours.transform(form(X))), abs(theirs.transform(X)), atol=1e-3)
    assert_allclose(ours.explained_variance_, theirs.explained_variance_, rtol=1e-4)


def test_symmetric_sne_crowds_classes_that_tsne_parts():
    x, digit = load_digits(return_X_y=True)
    some = np.flatnonzero(np.isin(digit, [0, 1, 8]))[:200]
    plain = {"perplexity": 20, "learning_rate": 10, "momentum": 0.9, "gains": False, "max_iter": 500}

    def gap(estimator):
        """From a point to the nearest of another class, in units of that to the nearest of its own."""
        y = estimator.set_params(early_exaggeration=1, **plain).fit_transform(x[some])
        distances, same = squareform(pdist(y)) + np.diag([np.inf] * 200), digit[some, None] == digit[some]
        assert silhouette_score(y, digit[some]) > 0.3
        return np.median(np.where(same, np.inf, distances).min(1) / np.where(same, distances, np.inf).min(1))

    assert gap(TSNE()) > 1.5 * gap(SNE(symmetric=True))


def intrinsic_affinities(x, count, perplexity):
    """p(j|i) and the intrinsic dimensions, by the definitions."""
    p, dimensions = np.zeros((len(x), len(x))), []
    for i, ends in enumerate(nearest(x, count)):
        distances = np.linalg.norm(x[ends] - x[i], axis=1)
        logs = np.log(distances)
        dimensions.append(count / sum(logs[t] - logs[:t].mean() for t in range(1, count)))
        costs = (distances / distances[-1]) ** (dimensions[-1] / 2)

        def excess(beta, costs=costs):
            return stats.entropy(np.exp(-beta * (costs - costs[0]))) - np.log(perplexity)

        weights = np.exp(-optimize.brentq(excess, 0, 1e4) * (costs - costs[0]))
        p[i, ends] = weights / weights.sum()
    return p, dimensions


def test_isos_and_intrinsic_affinities_follow_their_definitions():
    x = blobs(300, 40)[0] * np.random.default_rng(1).uniform(0.9, 1.1, (300, 1))
    p, dimensions = intrinsic_affinities(x, 60, 20)
    expected = 1 / (1 + 99 * np.exp(-(1 + np.log1p(-p).sum(0)) * np.log(20)))
    assert_allclose(outlier_scores(x, 60), expected, rtol=2e-3)
    assert_allclose(outlier_scores(cdist(x, x), 60, metric="precomputed"), expected, rtol=2e-3)
    assert_allclose(
        outlier_scores(x, 60, metric="minkowski", metric_params={"p": 2.000001}), expected, rtol=5e-3
    )
    assert_allclose(intrinsic_dimensions(x, 60), dimensions, rtol=1e-4)
    model = TSNE(intrinsic=True, perplexity=20)
    assert_allclose(model.fit(x).intrinsic_dimensions_, dimensions, rtol=1e-4)
    assert_allclose(
        model.affinities(x).joint().toarray(), np.sqrt(p * p.T) / np.sqrt(p * p.T).sum(), atol=2e-8
    )


@pytest.mark.parametrize(
    "x", [np.ones((50, 3)), np.eye(40), [[0], [1]], [[0], [1], [5]], np.repeat(X[:9], 30, 0)]
)
def test_outlier_scores_survive_ties_and_few_rows(x):
    scores = outlier_scores(x)
    assert len(scores) == len(x)
    assert ((scores >= 0) & (scores <= 1)).all()


@pytest.mark.parametrize("options", [{}, {"learning_rate": 300, "max_iter": 2000}])
def test_intrinsic_tsne_keeps_outliers_apart_and_within_bounds(options):
    rng, planted = np.random.default_rng(0), np.arange(1200) < 20
    x = 1.5 * rng.normal(size=(4, 120))[np.arange(1200) % 4]
    x += rng.normal(size=x.shape) * np.where(planted, 1.5, 1)[:, None]

    def isolation(y):
        apart = np.linalg.norm(y - y[nearest(y, 10)[:, -1]], axis=1)
        return np.median(apart[planted]) / np.median(apart[~planted])

    y = TSNE(intrinsic=True, **options).fit_transform(x)
    assert isolation(TSNE().fit_transform(x)) < 2.5 < 5 < isolation(y)
    radii = np.linalg.norm(y - y.mean(0), axis=1)
    assert radii.max() < 2.5 * np.quantile(radii, 0.9)


def laplacian(x):
    p = TSNE().affinities(x).joint().toarray()
    return np.diag(p.sum(1)) - p


def test_separated_clusters_contract_at_the_rate_of_the_theory():
    x, labels = blobs(600, 5)
    matrix, start = laplacian(x), np.random.default_rng(0).uniform(-0.01, 0.01, (600, 2))
    early, late = (
        TSNE(schedule="spectral", init=start, max_iter=steps).fit_transform(x) for steps in (100, 150)
    )
    step = np.eye(600) - 600 / 10 * matrix
    assert_allclose(late, np.linalg.matrix_power(step, 150) @ start, atol=0.02 * abs(late).max())
    for cluster in range(3):
        own = labels == cluster
        values, vectors = linalg.eigh(matrix[own][:, own], subset_by_index=[1, 1])
        slowest = [np.linalg.norm(vectors.T @ y[own]) for y in (early, late)]
        assert slowest[1] / slowest[0] == pytest.approx((1 - 60 * values[0]) ** 50, rel=0.01)
        assert late[own].std(0).max() < 0.02 * start[own].std(0).max()


def test_the_spectral_map_lies_in_the_span_of_the_lowest_eigenvectors():
    x = np.random.default_rng(0).uniform(size=(800, 2)) * [1.3, 1]
    lowest = linalg.eigh(laplacian(x), subset_by_index=[0, 2])[1]
    maps = (
        TSNE(schedule="spectral", init="random", random_state=0, max_iter=n).fit_transform(x)
        for n in (10, 9000)
    )
    before, after = (np.degrees(linalg.subspace_angles(y - y.mean(0), lowest).max()) for y in maps)
    assert before > 60
    assert after < 1


def test_den_sne_keeps_the_order_of_spreads():
    spread = np.repeat([1, 3, 10], 300)
    x = (np.random.default_rng(0).normal(size=(900, 20)) + 30 * np.eye(20)[0]) * spread[:, None]
    p = TSNE().affinities(x).joint().toarray()

    def radii(weights, rows):
        return np.log((weights * cdist(rows, rows, "sqeuclidean")).sum(1) / weights.sum(1))

    def correlation(y):
        return np.corrcoef(radii(p, x), radii((p > 0) / (1 + cdist(y, y, "sqeuclidean")), y))[0, 1]

    y = TSNE(density_weight=0.1).fit_transform(x)
    sizes = [y[spread == one].std(0).mean() for one in (1, 3, 10)]
    assert 1.05 * sizes[0] < sizes[1] < sizes[2] / 1.05
    assert correlation(TSNE().fit_transform(x)) < 0.3 < 0.7 < correlation(y)


def test_the_global_preset_keeps_more_of_the_layout():
    x = make_swiss_roll(6000, noise=0.5, random_state=0)[0]
    maps = (TSNE(preset=preset).fit_transform(x) for preset in ("local", "global"))
    local, wide = (stats.spearmanr(pdist(x[:500]), pdist(y[:500])).statistic for y in maps)
    assert wide > local + 0.05


def test_a_setting_with_no_effect_is_named_or_refused():
    x = blobs(60)[0]
    assert "no use for angle" in " ".join(TSNE(method="exact", angle=0.2).fit(x).notes_)
    with pytest.raises(ValueError, match="acts after the early steps"):
        TSNE(learning_rate=100, max_iter=100, early_steps=100, density_weight=0.1).fit(x)
