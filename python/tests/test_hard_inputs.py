"""Inputs that break other t-SNE programs, for every method, through Python and through the command."""

import subprocess
import sys

import numpy as np
import pytest
from helpers import accuracy, blobs, recall
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

from cauchymap import SNE, TSNE

METHODS = {
    "tsne": {},
    "sne": {"algorithm": "sne"},
    "symmetric-sne": {"algorithm": "symmetric-sne"},
    "dof": {"dof": 0.5},
    "global": {"preset": "global"},
    "exaggeration": {"exaggeration": 4},
    "intrinsic": {"intrinsic": True},
    "den-sne": {"density_weight": 0.1},
    "classic": {"schedule": "classic", "max_iter": 400},
    "spectral": {"schedule": "spectral", "max_iter": 200},
}
X, LABELS = blobs(240)


def estimator(algorithm=None, dims=2, threads=None, **options):
    options["n_jobs"] = threads
    return SNE(dims, symmetric=algorithm != "sne", **options) if algorithm else TSNE(dims, **options)


def command(*words, **options):
    """Runs the command, and raises its message as Python would."""
    flags = [
        f"--{name.replace('_', '-')}" + f"={value}" * (value is not True) for name, value in options.items()
    ]
    done = subprocess.run(
        [sys.executable, "-m", "cauchymap", *words, *flags], capture_output=True, text=True, timeout=300
    )
    assert done.returncode in (0, 1, 2)
    assert "panick" not in done.stderr
    if done.returncode:
        raise ValueError(done.stderr)
    return done


class Door:
    """One method through one interface."""

    def __init__(self, is_command, method, folder):
        self.is_command, self.method, self.folder = is_command, method, folder
        self.is_spectral = method.get("schedule") == "spectral"

    def map(self, x, **options):
        options = self.method | options
        if self.is_command:
            y = self._run(
                ["embed"], x, options | ({"save": self.folder / "model"} if options.pop("save", 0) else {})
            )
        else:
            options.pop("save", None)
            self.model = estimator(**options)
            y = self.model.fit_transform(x)
            assert self.model.kl_divergence_ >= 0
        assert y.shape[0] == x.shape[0]
        assert np.isfinite(y).all()
        return y

    def place(self, x):
        return (
            self._run(["transform", self.folder / "model"], x, {})
            if self.is_command
            else self.model.transform(x)
        )

    def _run(self, words, x, options):
        path = self.folder / ("x.npz" if sparse.issparse(x) else "x.npy")
        (sparse.save_npz if sparse.issparse(x) else np.save)(path, x)
        command(*words, path, "-o", self.folder / "y.npy", **options)
        return np.load(self.folder / "y.npy")


@pytest.fixture(params=[(door, method) for door in ("python", "command") for method in METHODS], ids="-".join)
def door(request, tmp_path):
    return Door(request.param[0] == "command", METHODS[request.param[1]], tmp_path)


def test_equal_rows_and_degenerate_columns(door):
    door.map(np.full((100, 4), 3.0))
    assert accuracy(door.map(np.c_[X, np.ones(len(X))]), LABELS) == 1
    assert accuracy(door.map((X[:, 0] + 100 * LABELS)[:, None]), LABELS) == 1


def test_repeated_rows_lie_together(door):
    patterns = np.arange(1200) % 120
    y = door.map(X[patterns])
    assert_array_equal(y, y[patterns])
    assert accuracy(door.map(np.r_[X, np.zeros((1500, 10))]), np.r_[LABELS, np.full(1500, 3)]) > 0.99


def test_few_rows(door):
    for rows in (2, 3, 5, 31):
        assert abs(door.map(X[:rows])).max() < 2000
    with pytest.raises(ValueError, match="above 0 and below 5"):
        door.map(X[:5], perplexity=5)


def test_scale_offset_and_an_absurd_row_do_not_matter(door):
    least = recall(X, door.map(X)) - (0.1 if door.is_spectral else 0.05)
    for x in (X * 1e-30, X * 1e30, X + 1e6, np.r_[X, np.full((1, 10), 1e30)]):
        assert recall(X, door.map(x)[: len(X)]) > least


def test_an_infinity_is_named_with_its_place(door):
    x = X.copy()
    x[7, 2] = np.inf
    with pytest.raises(ValueError, match=r"(?=.*row [78]\b)(?=.*column [23]\b)"):
        door.map(x)


def test_zero_and_parallel_rows_under_an_angle(door):
    x = np.r_[X, np.zeros((2, 10)), X[:3] * (1 + 1e-7)]
    for metric in ("cosine", "correlation"):
        assert accuracy(door.map(x, metric=metric)[: len(X)], LABELS) > 0.99


def test_noise_recovers_from_its_collapse(door):
    x = np.random.default_rng(0).normal(size=(100, 50))
    y = door.map(x)
    # Lasting exaggeration is meant to shrink what has no structure.
    assert door.is_spectral or "exaggeration" in door.method or y.std(0).min() > 0.1
    assert recall(x, y) > 0.2


def test_harsh_settings_leave_the_map_bounded(door):
    harsh = {} if door.is_spectral else {"early_exaggeration": 30, "schedule": "classic"}
    y = door.map(X[:90], perplexity=2, max_iter=5000, **harsh)
    assert abs(y).max() < 1e5
    assert accuracy(y, LABELS[:90]) > 0.95


def test_blocks_of_distances_and_pieces_of_a_graph(door):
    blocks = np.arange(200) // 50
    distances = np.where(blocks[:, None] == blocks, 1.0, 10.0) - np.eye(200)
    assert accuracy(door.map(distances, metric="precomputed"), blocks) == 1
    graph = sparse.block_diag(
        [cdist(rows, rows) for rows in np.random.default_rng(0).normal(size=(50, 20, 3))], "csr"
    )
    kind = {"graph": "distances"} if door.is_command else {"metric": "precomputed"}
    assert accuracy(door.map(graph, **kind), np.arange(1000) // 20) > 0.97


def test_fifty_dimensions_are_exact_or_refused(door):
    if "density_weight" in door.method:
        with pytest.raises(ValueError, match="1 to 3 dimensions"):
            door.map(X, dims=50)
    else:
        assert accuracy(door.map(X[:90], dims=50), LABELS[:90]) == 1


def test_a_job_that_cannot_fit_is_refused_with_the_figure(door):
    with pytest.raises((MemoryError, ValueError), match=r"needs about \d+\.\d GB"):
        door.map(np.arange(300_000, dtype=np.float32)[:, None] % 977, perplexity=100_000)


def test_the_same_bits_on_any_threads_and_in_any_batch(door):
    x = blobs(1500)[0]
    y = door.map(x, threads=1, dims=3, max_iter=60)
    assert_array_equal(door.map(x, threads=7, dims=3, max_iter=60, save=True), y)
    placed = door.place(X[:20] + 0.5)
    assert_array_equal(door.place(X[7:8] + 0.5), placed[7:8])


@pytest.mark.parametrize("method", METHODS)
def test_a_high_perplexity_gets_its_neighbours(method, tmp_path):
    np.save(tmp_path / "x.npy", blobs(20_000)[0])
    assert (
        "(1500 neighbours" in command("inspect", tmp_path / "x.npy", perplexity=500, **METHODS[method]).stdout
    )


@pytest.mark.parametrize("words", [["embed", "--algorithm", "pca"], ["outliers"]], ids=" ".join)
def test_the_methods_without_a_descent(words, tmp_path):
    absurd = np.r_[X, np.full((1, 10), 1e30)]
    for x in (
        np.ones((50, 3)),
        X[:, :1],
        X[:2],
        X[:3],
        X * 1e-30,
        X * 1e30,
        X + 1e6,
        absurd,
        X[np.arange(900) % 5],
    ):
        np.save(tmp_path / "x.npy", x)
        command(*words, tmp_path / "x.npy", "-o", tmp_path / "y.npy")
        first = np.load(tmp_path / "y.npy")[:, 0]
        assert len(first) == len(x)
        assert np.isfinite(first).all()
