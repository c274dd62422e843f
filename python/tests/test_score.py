"""The measures against plain references, and the island test on data whose truth is known."""

import doctest
import json

import numpy as np
import pandas as pd
import pytest
from helpers import accuracy, blobs, nearest, recall, run_command
from scipy import sparse, stats
from scipy.spatial.distance import pdist, squareform
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness
from sklearn.neighbors import kneighbors_graph

from cauchymap import TSNE, _score, prepare, score


def noisy_view(rows, columns=8, seed=0):
    """Rows, a poor map of them, and labels that both predict in part."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns)) / np.arange(1, columns + 1)
    labels = np.digitize(x[:, 0] + 0.3 * rng.normal(size=rows), [-0.5, 0.8])
    return x, x[:, :2] + 0.1 * rng.normal(size=(rows, 2)), labels


def supported(report):
    return sorted(island.rows.tolist() for island in report.islands if island.supported)


def classes(labels):
    return sorted(np.flatnonzero(labels == label).tolist() for label in np.unique(labels))


@pytest.mark.parametrize(("rows", "columns"), [(25, 3), (200, 100), (900, 8)])
def test_whole_figures_are_those_of_the_references(rows, columns):
    x, y, labels = noisy_view(rows, columns)
    report = score(x, y, labels)
    assert report.trustworthiness == pytest.approx(trustworthiness(x, y, n_neighbors=10), abs=1e-12)
    assert report.recall == pytest.approx(recall(x, y)) == pytest.approx(report.point_trust.mean())
    assert report.distance_correlation == pytest.approx(stats.spearmanr(pdist(x), pdist(y))[0], abs=1e-5)
    assert report.nn_accuracy == pytest.approx(accuracy(y, labels), abs=1e-12)
    assert report.input_accuracy == pytest.approx(accuracy(x, labels), abs=1e-12)
    assert report.pca_accuracy == pytest.approx(accuracy(PCA(2).fit_transform(x), labels), abs=1e-12)
    assert report.chance_accuracy == pytest.approx((pdist(labels[:, None]) == 0).mean())
    assert (report.nearest == nearest(x, 10)).all()
    assert set(report.errors.values()) == {0}
    pairs = np.sort([labels, labels[nearest(y, 1)[:, 0]]], axis=0).T
    first, second, count = report.confused[0]
    assert count == (pairs == [first, second]).all(axis=1).sum() > 0


def test_the_area_under_r_nx_follows_its_definition():
    x, y, _ = noisy_view(80)
    ranks = np.maximum(*(squareform(pdist(rows)).argsort().argsort() for rows in (x, y)))
    sizes = np.arange(1, 79)
    kept = np.array([((ranks <= size).sum() - 80) / (80 * size) for size in sizes])
    curve = (79 * kept - sizes) / (79 - sizes)
    assert score(x, y).rnx_auc == pytest.approx((curve / sizes).sum() / (1 / sizes).sum())


@pytest.mark.parametrize("metric", ["cosine", "correlation", "manhattan", "chebyshev", "canberra"])
def test_every_form_of_input_gives_the_same_figures(metric):
    x, y, labels = noisy_view(150)
    table = squareform(pdist(x, "cityblock" if metric == "manhattan" else metric))
    expected = trustworthiness(table, y, n_neighbors=10, metric="precomputed")
    forms = [(x, metric), (table, "precomputed")] + [(sparse.csr_array(x), metric)] * (metric != "canberra")
    for data, name in forms:
        assert score(data, y, labels, metric=name).trustworthiness == pytest.approx(expected, abs=1e-5)


def test_estimates_lie_within_their_errors():
    x, y, labels = noisy_view(6000, 4)
    report = score(x, y, labels)
    truth = {
        "recall": recall(x, y),
        "trustworthiness": trustworthiness(x, y, n_neighbors=10),
        "nn_accuracy": accuracy(y, labels),
        "input_accuracy": accuracy(x, labels),
    }
    for name, value in truth.items():
        assert abs(getattr(report, name) - value) < 1.5 * report.errors[name] < 0.015, name
    assert report.point_trust.mean() == pytest.approx(truth["recall"], abs=0.003)


def test_equal_rows_tie():
    x = np.repeat(np.eye(4), 30, axis=0)
    labels = np.arange(120) % 30 < 20
    report = score(x, x[:, :3], labels)
    assert report.nn_accuracy == pytest.approx((20 * 19 + 10 * 9) / (30 * 29)) == report.input_accuracy
    assert report.recall == report.trustworthiness == report.point_trust.min() == 1
    assert all("all equal" in island.summary for island in report.islands)


def structureless(kind, rows, columns, rng):
    if kind == "curve":
        return np.sin(np.outer(rng.uniform(size=rows), rng.uniform(2, 12, columns)) + np.arange(columns))
    return rng.normal(size=(rows, columns)) if kind == "gaussian" else rng.uniform(size=(rows, columns))


@pytest.mark.parametrize("kind", ["gaussian", "uniform", "curve"])
def test_islands_in_structureless_data_are_not_supported(kind):
    rng, drawn = np.random.default_rng(0), 0
    for columns, perplexity in [(3, 2), (5, 30), (20, 5), (100, 2), (100, 10)]:
        x = structureless(kind, 300, columns, rng)
        report = score(x, TSNE(perplexity=perplexity).fit_transform(x))
        assert supported(report) == []
        drawn += len(report.islands)
    assert drawn > 10


@pytest.mark.parametrize("columns", [5, 100])
def test_repeated_rows_make_no_islands_of_noise(columns):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, columns))[rng.integers(300, size=900)]
    assert supported(score(x, TSNE().fit_transform(x))) == []


@pytest.mark.parametrize("columns", [2, 10, 100])
@pytest.mark.parametrize("perplexity", [2, 30])
def test_separate_clusters_are_supported_however_the_map_cuts_them(columns, perplexity):
    labels = np.repeat(np.arange(4), [30, 30, 60, 250])
    x = np.random.default_rng(columns).normal(size=(len(labels), columns))
    x[:, :2] += 12 * np.c_[labels % 2, labels // 2]
    assert supported(score(x, TSNE(perplexity=perplexity).fit_transform(x))) == classes(labels)


def test_clusters_that_touch_are_supported_and_a_cut_through_one_is_not():
    labels = np.repeat([0, 1], 400)
    x = np.random.default_rng(0).normal(size=(800, 10))
    x[:, 3] += 5.5 * labels
    y = x[:, [3, 0]] + 30 * np.c_[labels, (labels == 0) & (x[:, 0] > 0)]
    report = score(pd.DataFrame(x, columns=list("abcdefghij")), y, labels)
    cut, whole = sorted(report.islands, key=lambda island: island.label)
    assert cut.supported
    assert whole.supported
    assert (len(cut.pieces), len(whole.pieces)) == (2, 1)
    assert whole.features[0][:2] == ("d", 3)
    assert whole.features[0].effect == pytest.approx(5.5, abs=0.3) == -cut.features[0].effect
    assert "2 pieces" in cut.summary
    assert "low d" in cut.summary
    assert (report.point_island == report.point_island[0])[:400].mean() > 0.99


def test_groups_that_the_map_does_not_show_are_no_islands():
    x, _ = blobs()
    assert supported(score(x, np.random.default_rng(0).normal(size=(300, 2)))) == []


@pytest.mark.parametrize("dims", [1, 3])
def test_islands_need_no_features(dims):
    x, labels = blobs()
    y = TSNE(dims).fit_transform(x)
    graph = score(kneighbors_graph(x, 30, mode="distance"), y, labels, metric="precomputed")
    table = score(squareform(pdist(x)), y, labels, metric="precomputed")
    assert supported(graph) == supported(table) == classes(labels)
    assert graph.recall == pytest.approx(table.recall)
    assert (graph.trustworthiness, table.pca_accuracy, table.islands[0].features) == (None, None, [])


def test_islands_that_follow_their_source_are_called_out():
    x, labels = blobs()
    y = TSNE().fit_transform(x)
    report = score(x, y, sources=np.array(["a", "b", "c"])[labels])
    assert sorted(island.source for island in report.islands) == ["a", "b", "c"]
    assert "batch effect" in repr(report)
    assert "batch effect" not in repr(score(x, y, sources=np.arange(300) // 100))


@pytest.mark.parametrize("rows", [2, 3, 5, 31])
def test_few_or_equal_rows_get_a_report(rows):
    x, _, _ = noisy_view(rows, 2)
    assert score(x, x, np.arange(rows) % 2).recall == 1
    equal = score(np.ones((rows, 3)), np.zeros((rows, 2)))
    assert (equal.recall, equal.distance_correlation, supported(equal)) == (1, None, [])


def test_scale_strays_and_threads_change_nothing():
    x, labels = blobs()
    y = TSNE().fit_transform(x).astype(np.float64)
    usual = score(x, y, labels, n_jobs=1)
    for other in score(x, y, labels, n_jobs=3), score(x * 1e30, y * 1e-30, labels), score(x + 1e6, y, labels):
        assert (other.recall, other.trustworthiness) == (usual.recall, usual.trustworthiness)
        assert supported(other) == supported(usual)
    x[0], y[0] = 1e20, 1e9
    assert len(supported(score(x, y))) == 3


def test_bad_input_is_named():
    x, y, labels = noisy_view(40)
    with pytest.raises(ValueError, match="y has 39 rows and x has 40"):
        score(x, y[1:])
    with pytest.raises(ValueError, match="each of the 40 rows"):
        score(x, y, labels[1:])
    with pytest.raises(ValueError, match="column of classes"):
        score(x, y, x[:, 0])
    y[7, 1] = np.nan
    with pytest.raises(ValueError, match="the map holds NaN at row 7, column 1"):
        score(x, y)


def test_the_docstring_is_true():
    assert doctest.testmod(_score).failed == 0


@pytest.fixture
def table(tmp_path, monkeypatch):
    """birds.csv, of three species and with an empty row; its frame; and a map of it."""
    monkeypatch.chdir(tmp_path)
    x, labels = blobs(120, 4)
    x[5] = np.nan
    frame = pd.DataFrame(x, columns=["mass", "bill", "wing", "tail"])
    frame = frame.assign(
        id=[f"b{row}" for row in range(120)], species=np.array(["tit", "jay", "owl"])[labels]
    )
    frame.to_csv("birds.csv", index=False)
    return frame, TSNE().fit_transform(prepare("birds.csv")).astype(np.float64)


def command(arguments, status=0):
    done = run_command(arguments, status)
    return done.stderr if status else done.stdout


def test_the_command_reads_any_programs_map(table):
    frame, y = table
    expected = score(prepare("birds.csv"), y)
    assert np.isnan(expected.point_trust[5])
    assert 5 not in expected.nearest
    np.save("bare.npy", np.delete(y, 5, axis=0))
    pd.DataFrame(y).to_csv("pandas.csv")
    named = frame.assign(UMAP_1=y[:, 0], UMAP_2=y[:, 1])
    named.to_parquet("wide.parquet")
    named[["id", "UMAP_1", "UMAP_2"]].sample(frac=1, random_state=0).to_csv("shuffled.csv", index=False)
    frame.assign(east=y[:, 0], north=y[:, 1]).to_csv("odd.csv")
    for file in "bare.npy", "pandas.csv", "wide.parquet", "shuffled.csv", "odd.csv --coordinates east,north":
        found = json.loads(command(f"score birds.csv {file} --json"))
        assert found["trustworthiness"] == pytest.approx(expected.trustworthiness), file
        assert sorted(island["label"] for island in found["islands"]) == ["jay", "owl", "tit"]
    assert "and then its map" in command("score birds.csv", 2)
    assert "neighbours" in command("score birds.csv --threads 1 bare.npy")
    assert "--coordinates" in command("score birds.csv odd.csv", 1)
    np.save("short.npy", y[:100])
    assert "100 rows and the input has 120" in command("score birds.csv short.npy", 1)


def test_the_command_writes_islands_and_notices_batches(table):
    frame, y = table
    np.save("map.npy", y)
    assert "3 groups are set apart" in command("score birds.csv map.npy -o verdict.csv")
    written = pd.read_csv("verdict.csv")
    assert (written.groupby("species").island.nunique() == 1).all()
    assert written.trust.isna().tolist() == written.island.isna().tolist() == frame.mass.isna().tolist()
    for species, rows in frame.groupby("species"):
        rows.to_csv(f"{species}.csv", index=False)
    found = json.loads(command("embed jay.csv owl.csv tit.csv -o all.csv --report --json"))["quality"]
    assert sorted(island["source"] for island in found["islands"]) == ["jay.csv", "owl.csv", "tit.csv"]
