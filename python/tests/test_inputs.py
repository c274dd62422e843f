"""Every form of input, and the inputs that break other t-SNE programs."""

import copy
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import accuracy, blobs, recall
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

from cauchymap import TSNE, Affinities

X, LABELS = blobs()
WHOLE = np.round(X + 40)


def read_only(array):
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


FORMS = {
    "list": np.ndarray.tolist,
    "pandas": pd.DataFrame,
    "nullable pandas": lambda x: pd.DataFrame(x).astype("Int64"),
    "polars": pl.DataFrame,
    "fortran": np.asfortranarray,
    "strided": lambda x: np.repeat(x, 2, axis=1)[:, ::2],
    "read-only": read_only,
    "unaligned": unaligned,
} | {kind: lambda x, kind=kind: x.astype(kind) for kind in ["u1", "i2", "i8", "f2", "f4", ">f8", "g", "O"]}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_map_and_is_not_changed(form):
    given = FORMS[form](WHOLE.copy())
    assert_array_equal(TSNE().fit_transform(given), TSNE().fit_transform(WHOLE))
    assert_array_equal(np.asarray(given, dtype=float), WHOLE)


def test_a_memory_mapped_array(tmp_path):
    np.save(tmp_path / "x.npy", X)
    assert_array_equal(
        TSNE().fit_transform(np.load(tmp_path / "x.npy", mmap_mode="r")), TSNE().fit_transform(X)
    )


def untidy(rows):
    """CSR with each value in two halves, in falling columns, and 64-bit indices."""
    tidy = sparse.csr_array(rows[:, ::-1])
    parts = np.repeat(tidy.data / 2, 2), np.repeat(rows.shape[1] - 1 - tidy.indices, 2), 2 * tidy.indptr
    return sparse.csr_array((parts[0], parts[1].astype(np.int64), parts[2].astype(np.int64)), rows.shape)


@pytest.mark.parametrize(
    "form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse.lil_matrix, untidy]
)
def test_every_sparse_form_gives_the_same_map_and_is_not_changed(form):
    rows = np.maximum(X, 0)
    given = form(rows)
    before = copy.deepcopy(given.data)
    assert_array_equal(TSNE().fit_transform(given), TSNE().fit_transform(sparse.csr_array(rows)))
    assert np.array_equal(given.data, before)


@pytest.mark.parametrize("params", [{}, {"metric": "cosine"}, {"pca": 5}], ids=str)
def test_sparse_rows_are_never_made_dense(params):
    rng, labels = np.random.default_rng(0), np.arange(5000) % 4
    columns = 300 * (40 * labels[:, None] + rng.integers(40, size=(5000, 12)))
    rows = sparse.csr_array((np.ones(columns.size), columns.ravel(), np.arange(5001) * 12), (5000, 60_000))
    # Dense, they would take over 1 GB.
    model = TSNE(max_memory=4 * 10**8, **params).fit(rows, labels)
    assert accuracy(model.embedding_, labels) > 0.99
    assert_array_equal(model.place(rows[:50] * 1.01).labels, labels[:50])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_c_ordered_array_is_not_copied_in_python(dtype):
    rows = blobs(2000, 500)[0].astype(dtype)
    tracemalloc.start()
    TSNE(max_iter=5).fit(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows.nbytes / 8


@pytest.mark.parametrize("metric", ["euclidean", "canberra"])
def test_editing_the_arrays_afterwards_changes_no_model(metric):
    rows = X.copy()
    model = TSNE(metric=metric).fit(rows[:250])
    before = model.transform(X[245:])
    rows[:], model.embedding_[:] = 0, 0
    assert_array_equal(model.transform(X[245:]), before)


@pytest.mark.parametrize("rows", [np.ones((50, 4)), np.zeros((500, 1))], ids=["ones", "zeros"])
def test_equal_rows_give_a_finite_map_and_a_note(rows, caplog):
    assert np.isfinite(TSNE().fit_transform(rows)).all()
    assert "shows nothing" in caplog.text


@pytest.mark.parametrize(
    "rows", [np.c_[X, np.full(len(X), 7)], X[:, :1] + 50 * LABELS[:, None]], ids=["constant", "single"]
)
def test_a_constant_column_or_a_single_one(rows):
    assert accuracy(TSNE().fit_transform(rows), LABELS) == 1


def test_repeated_rows_lie_together():
    patterns = np.arange(2000) % 200
    embedding = TSNE().fit_transform(blobs(200)[0][patterns])
    assert accuracy(embedding, patterns) == 1


def test_one_row_5000_times_leaves_the_rest_apart():
    embedding = TSNE().fit_transform(np.r_[X, np.zeros((5000, 10))])
    assert accuracy(embedding, np.r_[LABELS, np.full(5000, 3)]) > 0.999


@pytest.mark.parametrize("rows", [2, 3, 5, 31])
def test_few_rows_lower_the_default_perplexity_and_refuse_one_too_high(rows):
    model = TSNE().fit(X[:rows])
    assert len(np.unique(model.embedding_, axis=0)) == rows
    assert np.isfinite(model.embedding_).all()
    assert f"lowered to {model.perplexity_:g}" in model.notes_[0]
    with pytest.raises(ValueError, match=f"above 0 and below {rows}"):
        TSNE(perplexity=rows).fit(X[:rows])


@pytest.mark.parametrize(("factor", "offset"), [(1e-30, 0), (1e30, 0), (1, 1e6)])
def test_scale_and_offset_change_no_affinity(factor, offset):
    moved = X * factor + offset
    assert abs(TSNE().affinities(moved).joint() - TSNE().affinities(X).joint()).sum() < 1e-3
    assert recall(X, TSNE().fit_transform(moved)) > recall(X, TSNE().fit_transform(X)) - 0.03


@pytest.mark.parametrize(("value", "name"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_a_value_that_is_not_finite_is_named_with_its_place(value, name):
    rows, message = X.copy(), f"holds {name} at row 17, column 1"
    rows[17, 1] = value
    for attempt in [
        lambda: TSNE().fit(rows),
        lambda: TSNE().fit(sparse.csr_array(rows)),
        lambda: TSNE(metric="canberra").fit(rows),
        lambda: TSNE().fit(X).transform(rows),
        lambda: TSNE(metric="canberra").fit(X).transform(rows),
    ]:
        with pytest.raises(ValueError, match=message):
            attempt()
    with pytest.raises(ValueError, match=f"init {message}"):
        TSNE(init=rows[:, :2]).fit(X)


def test_a_supplied_start_is_used_and_not_changed():
    start = read_only(X[:, :2].astype(np.float32))
    assert_array_equal(TSNE(init=start, max_iter=0).fit_transform(X), start)
    with pytest.raises(ValueError, match="give 300 rows of 3 coordinates"):
        TSNE(3, init=start).fit(X)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("metric", ["cosine", "correlation"])
def test_zero_rows_and_nearly_parallel_rows_have_distances(metric, layout):
    rows = layout(np.r_[np.zeros((2, 10)), X[0] * np.arange(1, 50)[:, None] + 1e-9 * X[:49], X[:60]])
    distances = TSNE(metric=metric).neighbors(rows).distances().data
    assert np.all((distances >= 0) & (distances <= 2.0001))
    assert np.isfinite(TSNE(metric=metric).fit_transform(rows)).all()


@pytest.mark.parametrize("learning_rate", ["auto", 50])
def test_noise_recovers_from_its_collapse(learning_rate):
    rows = np.random.default_rng(0).normal(size=(100, 50))
    model = TSNE(learning_rate=learning_rate).fit(rows)
    assert model.kl_divergence_ >= 0
    assert model.embedding_.std(axis=0).min() > 0.5
    assert recall(rows, model.embedding_) > 0.25


def test_an_absurd_row_does_not_harm_the_rest(digits):
    rows = digits[0]
    beside = TSNE().fit_transform(np.r_[rows, np.full((1, 64), 1e30)])[:-1]
    assert recall(rows, beside) > recall(rows, TSNE().fit_transform(rows)) - 0.01


def test_a_stray_point_and_harsh_settings_leave_a_step_cheap():
    rows, labels = blobs(4000)
    start = rows[:, :2] * 1e-4
    start[0] = 1e8
    harsh = TSNE(init=start, learning_rate=500, max_iter=400, early_exaggeration=30, perplexity=2).fit(rows)
    usual = TSNE(learning_rate=500, max_iter=400).fit(rows)
    assert accuracy(harsh.embedding_, labels) > 0.98
    assert harsh.seconds_["descent"] < 20 * usual.seconds_["descent"]


def test_a_distance_matrix_of_four_blocks_gives_four_clusters():
    labels = np.arange(200) // 50
    distances = np.where(labels[:, None] == labels, 1.0, 10.0) - np.eye(200)
    assert accuracy(TSNE(metric="precomputed").fit_transform(distances), labels) == 1


def test_a_graph_in_50_pieces_gives_50_islands():
    pieces = [cdist(rows, rows) for rows in np.random.default_rng(0).normal(size=(50, 20, 3))]
    graph, labels = sparse.block_diag(pieces, "csr"), np.arange(1000) // 20
    assert accuracy(TSNE(metric="precomputed").fit_transform(graph), labels) > 0.99
    assert accuracy(TSNE().fit_transform(Affinities.from_weights(graph > 0)), labels) > 0.99


def test_the_neighbours_follow_a_high_perplexity():
    assert TSNE(perplexity=500).neighbors(blobs(2000)[0]).count == 1500


@pytest.mark.parametrize("dims", [1, 3, 4, 50])
def test_any_number_of_dimensions(dims):
    model = TSNE(dims).fit(X)
    assert model.embedding_.shape == (len(X), dims)
    assert accuracy(model.embedding_, LABELS) == 1
    assert any("exact method" in note for note in model.notes_) == (dims > 3)


def test_pca_gives_the_affinities_of_the_components(digits):
    centred = digits[0] - digits[0].mean(axis=0)
    components = centred @ np.linalg.svd(centred, full_matrices=False)[2][:10].T
    assert (
        abs(TSNE(pca=10).affinities(digits[0]).joint() - TSNE().affinities(components).joint()).sum() < 0.02
    )


@pytest.mark.parametrize("params", [{"method": "exact"}, {"perplexity": 100_000}], ids=str)
def test_a_job_that_cannot_fit_is_refused_with_the_figure(params):
    with pytest.raises(MemoryError, match=r"needs about \d+\.\d GB"):
        TSNE(**params).fit(np.zeros((5_000_000, 1), np.float32))
