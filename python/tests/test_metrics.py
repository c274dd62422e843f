"""Neighbours and affinities against scikit-learn's, on every metric."""

import numpy as np
import pytest
from helpers import accuracy, blobs
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, squareform
from sklearn.manifold._t_sne import _joint_probabilities, _joint_probabilities_nn
from sklearn.metrics.pairwise import _VALID_METRICS, pairwise_distances
from sklearn.neighbors import NearestNeighbors

from cauchymap import TSNE

NATIVE = ["euclidean", "cosine", "correlation", "manhattan", "chebyshev", "hamming", "jaccard"]
BINARY = {
    "dice",
    "jaccard",
    "matching",
    "rogerstanimoto",
    "russellrao",
    "sokalmichener",
    "sokalsneath",
    "yule",
}


def thin_rows(rows, metric):
    """Overlapping clusters on a sheet of 8 dimensions, with about two values in three zero."""
    rng = np.random.default_rng(1)
    hidden = rng.normal(size=(rows, 8)) + 1.5 * rng.normal(size=(12, 8))[rng.integers(12, size=rows)]
    values = np.maximum(hidden @ rng.normal(size=(8, 48)) - 2, 0)
    values[:, 0] = 1
    return np.ceil(values / 4) if metric == "hamming" else values


def true_distances(queries, rows, metric):
    if metric == "jaccard":
        queries, rows = queries != 0, rows != 0
    return pairwise_distances(queries, rows, metric=metric)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("metric", NATIVE)
@pytest.mark.parametrize(("size", "aim"), [(600, 1.0), (20_000, 0.9)])
def test_neighbours_agree_with_brute_force_to_the_reported_recall(metric, layout, size, aim):
    rows = thin_rows(size, metric)
    found = TSNE(metric=metric, perplexity=10, recall=aim).neighbors(layout(rows))
    some = np.random.default_rng(2).choice(size, 500, replace=False)
    graph, truth = found.distances()[some], true_distances(rows[some], rows, metric)
    truth[np.arange(len(some)), some] = np.inf
    of_found = np.take_along_axis(truth, graph.indices.reshape(len(some), 30), axis=1)
    assert_allclose(graph.data, of_found.ravel(), rtol=2e-3, atol=1e-5)
    # A row tied with the 30th is as true a neighbour.
    measured = (of_found <= np.partition(truth, 29, axis=1)[:, 29:30] * (1 + 1e-5) + 1e-7).mean()
    assert measured == pytest.approx(found.recall, abs=0.02 if aim < 1 else 1e-3)
    assert found.recall >= aim - 0.02


@pytest.mark.parametrize(("metric", "perplexity"), [("euclidean", 30), ("cosine", 5.5), ("manhattan", 100)])
def test_p_is_scikit_learns_on_the_same_neighbours(digits, metric, perplexity):
    tsne = TSNE(metric=metric, perplexity=perplexity)
    neighbors = tsne.neighbors(digits[0])
    expected = _joint_probabilities_nn(neighbors.distances().power(2), perplexity, 0)
    joint = tsne.affinities(neighbors).joint()
    assert joint.sum() == pytest.approx(1, abs=1e-6)
    assert abs(joint - expected).sum() < 1e-3
    assert abs(joint - expected).max() < 2e-3 * expected.max()


def test_the_exact_method_has_scikit_learns_dense_p_and_its_true_divergence(digits):
    rows, tsne = digits[0][:300], TSNE(method="exact")
    p = squareform(_joint_probabilities(cdist(rows, rows, "sqeuclidean"), 30, 0))
    assert np.abs(tsne.affinities(rows).joint().toarray() - p).sum() < 1e-3
    embedding = tsne.fit_transform(rows)
    w = 1 / (1 + cdist(embedding, embedding, "sqeuclidean")) - np.eye(len(rows))
    assert tsne.kl_divergence_ == pytest.approx(
        np.sum(p[p > 0] * np.log(p[p > 0] * w.sum() / w[p > 0])), rel=5e-3
    )


def perplexities(graph, bandwidths):
    squares = graph.data.reshape(len(bandwidths), -1) ** 2
    p = np.exp(-(squares - squares.min(axis=1, keepdims=True)) / (2 * bandwidths[:, None] ** 2))
    p /= p.sum(axis=1, keepdims=True)
    return np.exp(-np.sum(p * np.log(p + 1e-300), axis=1))


def test_the_bandwidths_give_the_perplexity(digits):
    tsne = TSNE(perplexity=12).fit(digits[0])
    assert_allclose(perplexities(tsne.neighbors(digits[0]).distances(), tsne.bandwidths_), 12, rtol=2e-3)


def test_the_perplexity_is_reached_among_nearly_equal_distances():
    distances = squareform(np.sqrt(100 + np.random.default_rng(0).uniform(size=91 * 45)))
    tsne = TSNE(metric="precomputed", perplexity=30).fit(distances)
    assert_allclose(perplexities(tsne.neighbors(distances).distances(), tsne.bandwidths_), 30, rtol=5e-3)


def suited_rows(metric):
    rng, (rows, labels) = np.random.default_rng(0), blobs(150, 40)
    if metric in BINARY or metric == "hamming":
        return ((rows > 0) ^ (rng.uniform(size=rows.shape) < 0.05)).astype(float), labels
    if metric in ["haversine", "mahalanobis"]:
        return rng.normal(size=(150, 2)) / 50 + np.eye(3, 2)[labels], labels
    return rows + 40, labels


def lopsided(a, b, power=1):
    return np.abs(a - b).sum() ** power


@pytest.mark.filterwarnings("ignore:Data was converted to boolean")
@pytest.mark.parametrize("metric", [*_VALID_METRICS, lopsided])
def test_every_metric_fits_and_places(metric):
    rows, labels = suited_rows(metric)
    model = TSNE(metric=metric, perplexity=10).fit(rows[:120], labels[:120])
    assert accuracy(model.embedding_, labels[:120]) > 0.95
    placed = model.place(rows[120:])
    assert (placed.labels == labels[120:]).mean() > 0.95
    assert_array_equal(model.transform(rows[125:126]), placed.embedding[5:6])
    assert_array_equal(model.transform(rows[:3]), model.embedding_[:3])


@pytest.mark.parametrize(
    ("metric", "params", "reference"),
    [
        ("minkowski", {"p": 3}, {"metric": "minkowski", "p": 3}),
        ("minkowski", {"p": 1}, {"metric": "cityblock"}),
        ("wminkowski", {"p": 2, "w": np.arange(1.0, 11)}, {"metric": "minkowski", "w": np.arange(1.0, 11)}),
        ("seuclidean", None, {"metric": "seuclidean", "V": blobs(100)[0].var(axis=0, ddof=1)}),
        ("mahalanobis", {"VI": np.eye(10) * 4}, {"metric": "mahalanobis", "VI": np.eye(10) * 4}),
        (lopsided, {"power": 3}, {"metric": lopsided, "power": 3}),
    ],
)
def test_metric_params_reach_the_metric(metric, params, reference):
    rows = blobs(100)[0]
    graph = TSNE(metric=metric, metric_params=params, perplexity=5).neighbors(rows).distances()
    expected = np.sort(cdist(rows, rows, **reference), axis=1)[:, 1:16]
    assert_allclose(np.sort(graph.data.reshape(100, 15), axis=1), expected, rtol=1e-4)


def test_nan_euclidean_takes_missing_values():
    rows, labels = blobs(150)
    rows[::4, 2] = np.nan
    model = TSNE(metric="nan_euclidean").fit(rows[:120], labels[:120])
    assert_array_equal(model.place(rows[120:]).labels, labels[120:])


def test_a_function_that_gives_no_distance_is_an_error():
    with pytest.raises(ValueError, match="finite and not negative"):
        TSNE(metric=lambda a, b: -1.0).fit(blobs(20)[0])


def test_a_function_takes_sparse_rows():
    rows, labels = blobs(24)
    model = TSNE(metric=lopsided).fit(sparse.csr_matrix(rows[:21]), labels[:21])
    assert_array_equal(model.place(rows[21:]).labels, labels[21:])


def test_distances_and_a_neighbour_graph_give_the_affinities_of_their_features():
    rows = blobs(400)[0]
    expected = TSNE().affinities(rows).joint()
    graph = NearestNeighbors(n_neighbors=90).fit(rows).kneighbors_graph(mode="distance")
    for given in [cdist(rows, rows), graph, graph.tocsc()]:
        assert abs(TSNE(metric="precomputed").affinities(given).joint() - expected).sum() < 1e-3


@pytest.mark.parametrize(
    ("distances", "message"),
    [(np.ones((5, 4)), "square"), (-np.ones((5, 5)), "negative"), (sparse.csr_matrix((5, 5)), "no edges")],
)
def test_bad_distances_are_named(distances, message):
    with pytest.raises(ValueError, match=message):
        TSNE(metric="precomputed").fit(distances)
