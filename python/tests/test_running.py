"""Threads, forks, signals and imports."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import blobs, run_python
from numpy.testing import assert_array_equal
from scipy import sparse

from cauchymap import TSNE

X = blobs(3000)[0]
posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


@pytest.fixture(scope="module")
def noise():
    return np.random.default_rng(0).standard_normal((150_000, 64), np.float32)


@pytest.mark.parametrize(
    ("rows", "params"),
    [
        (blobs(25_000, 30, 40)[0], {"max_iter": 80}),
        (blobs(12_000)[0], {"n_components": 3, "pca": 6, "max_iter": 60}),
        (sparse.csr_array(np.maximum(X, 0)), {"metric": "cosine", "init": "spectral"}),
        (X, {"learning_rate": 200, "max_iter": 100, "init": "random"}),
        (X[:500], {"method": "exact"}),
    ],
    ids=["large", "3-D", "sparse", "classic", "exact"],
)
def test_the_same_bits_on_any_number_of_threads(rows, params):
    models = [TSNE(n_jobs=threads, random_state=5, **params).fit(rows) for threads in [1, 2, 7]]
    for model in models[1:]:
        assert_array_equal(model.embedding_, models[0].embedding_)
        assert model.kl_divergence_ == models[0].kl_divergence_
        assert_array_equal(model.transform(rows[:300] * 1.1), models[0].transform(rows[:300] * 1.1))


def test_one_thread_uses_one_core():
    # A process of its own has no threads left spinning by other tests.
    code = """
        import time, numpy, cauchymap
        rows = numpy.random.default_rng(0).normal(size=(10_000, 60))
        model = cauchymap.TSNE(n_jobs=1, pca=20, preset="global", intrinsic=True, density_weight=0.1)
        wall, cpu = time.perf_counter(), time.process_time()
        model.fit(rows).transform(rows + 0.1)
        print((time.process_time() - cpu) / (time.perf_counter() - wall))
    """
    assert float(run_python(code)) < 1.1


def test_two_fits_at_once():
    with ThreadPoolExecutor(2) as pool:
        maps = list(pool.map(lambda seed: TSNE(random_state=seed).fit_transform(X), [1, 2]))
    for seed, embedding in zip([1, 2], maps, strict=True):
        assert_array_equal(embedding, TSNE(random_state=seed).fit_transform(X))


def test_other_threads_run_during_a_fit():
    worker, turns = threading.Thread(target=TSNE(learning_rate=200).fit, args=[X]), 0
    worker.start()
    while worker.is_alive():
        time.sleep(0.001)
        turns += 1
    assert turns > 30


@posix
def test_a_forked_child_fits_and_places():
    code = """
        import multiprocessing, numpy, cauchymap
        rows = numpy.random.default_rng(0).normal(size=(3000, 10))
        model = cauchymap.TSNE().fit(rows)
        def work():
            return numpy.r_[cauchymap.TSNE().fit_transform(rows), model.transform(rows + 0.1)]
        expected = work()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(numpy.array_equal(pool.apply_async(work).get(120), expected))
    """
    assert run_python(code) == "True\n"


def seconds_to_stop(work):
    """Sends this process a Ctrl-C while the work is under way."""
    sent = []
    timer = threading.Timer(
        0.3, lambda: (sent.append(time.perf_counter()), signal.raise_signal(signal.SIGINT))
    )
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            work()
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, usual)
    return time.perf_counter() - sent[0]


@posix
@pytest.mark.parametrize(
    ("rows", "params"),
    [
        (150_000, {"recall": 1.0}),
        (20_000, {"metric": "canberra"}),
        (30_000, {"perplexity": [5, 2000, 3000], "intrinsic": True, "density_weight": 0.1}),
        (10_000, {"schedule": "spectral", "max_iter": 10**6}),
        (3000, {"metric": lambda a, b: abs(a - b).sum()}),
        (3000, {"method": "exact", "learning_rate": 1, "max_iter": 10**6, "early_steps": 10**6}),
    ],
    ids=["neighbors", "other metric", "family", "spectral", "function", "descent"],
)
def test_ctrl_c_stops_a_fit_within_a_second(noise, rows, params):
    assert seconds_to_stop(lambda: TSNE(n_jobs=2, **params).fit(noise[:rows])) < 1


@posix
def test_ctrl_c_stops_a_transform_within_a_second(noise):
    model = TSNE(n_jobs=1, max_iter=1).fit(noise[:10_000])
    assert seconds_to_stop(lambda: model.transform(noise)) < 1


@posix
def test_a_descent_goes_on_after_ctrl_c():
    tsne = TSNE(learning_rate=50, max_iter=10**7, early_steps=10**7)
    descent = tsne.descent(X[:500])
    seconds_to_stop(descent.finish)
    assert_array_equal(descent.advance(5).embedding, tsne.descent(X[:500]).advance(descent.step).embedding)


def test_the_package_imports_little_and_a_fit_nothing():
    code = """
        import sys, cauchymap
        print("numpy" in sys.modules, "sklearn" in sys.modules)
        import numpy
        model, rows = cauchymap.TSNE(random_state=0), numpy.arange(600.0).reshape(200, 3)
        before = set(sys.modules)
        model.fit_transform(rows)
        print(set(sys.modules) - before)
    """
    assert run_python(code) == "False False\nset()\n"
