"""`cauchymap.dask` on worker processes, and the command's sample beside it."""

import doctest
import json
import os
import pickle
import re
import signal
import subprocess
import sys
import time
import tracemalloc

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from distributed import Client, LocalCluster
from helpers import ROOT, accuracy, blobs, nearest
from scipy import sparse

import cauchymap.dask
from cauchymap import TSNE, load
from cauchymap._partitions import Shared
from cauchymap.dask import embed, fit, transform

WORKER_BYTES = 450_000_000
RARE = np.arange(3000, 3020)


@pytest.fixture(scope="module")
def client():
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        memory_limit=WORKER_BYTES,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def table():
    """Rows sorted by their cluster, with a distant group of 20 among them."""
    rows, labels = blobs(8000, clusters=5)
    order = np.argsort(labels, kind="stable")
    rows, labels = rows[order].astype(np.float32), labels[order]
    rows[RARE, 0] += 60
    labels[RARE] = 5
    return rows, labels


@pytest.fixture(scope="module")
def model(client, table):
    return fit(da.from_array(table[0], chunks=(900, -1)), sample=800)


def test_a_rare_group_is_kept_and_makes_an_island(model, table):
    rows, labels = table
    assert 800 < len(model.fitted_rows_) <= 880
    assert np.isin(RARE, model.fitted_rows_).all()
    places = model.transform(rows)
    assert np.array_equal(places[model.fitted_rows_], model.embedding_)
    assert np.isin(nearest(places, 19)[RARE], RARE).all()
    assert accuracy(places, labels) > 0.99


@pytest.mark.parametrize(
    ("chunks", "scheduler"),
    [(((1, 0, 6999, 1000), 3), None), (8000, "synchronous"), (333, "threads")],
    ids=["uneven", "whole", "threads"],
)
def test_the_sample_and_the_places_do_not_depend_on_partitions_or_workers(model, table, chunks, scheduler):
    data, expected = da.from_array(table[0], chunks=chunks), model.place(table[0])
    with dask.config.set({"scheduler": scheduler} if scheduler else {}):
        coordinates, novelty = embed(data, sample=800, novelty=True)
        assert coordinates.chunks == (data.chunks[0], (2,))
        assert np.array_equal(
            np.column_stack(dask.compute(coordinates, novelty)), np.column_stack(expected[:2])
        )


def test_the_command_fits_the_same_rows_and_gives_the_same_places(model, table, tmp_path):
    for number, part in enumerate(np.array_split(table[0], 3)):
        np.save(tmp_path / f"part{number}.npy", part)
    command = [
        sys.executable,
        "-m",
        "cauchymap",
        "embed",
        ".",
        "--sample",
        "800",
        "--batch-mb",
        "0.1",
        "--json",
    ]
    done = subprocess.run(
        [*command, "-o", "map.parquet", "--save", "map.model"], cwd=tmp_path, capture_output=True, check=True
    )
    assert json.loads(done.stdout)["fitted_rows"] == len(model.fitted_rows_)
    written = pd.read_parquet(tmp_path / "map.parquet")[["tsne1", "tsne2"]]
    assert np.array_equal(written, model.transform(table[0]))
    assert np.array_equal(
        transform(tmp_path / "map.model", da.from_array(table[0], chunks=3000)).compute(), written
    )


@pytest.mark.parametrize("kind", ["columns", "vectors"])
def test_a_frame_is_prepared_and_keeps_its_index(client, table, tmp_path, kind):
    rows, labels = table
    frame = pd.DataFrame({"label": labels, "n": np.arange(len(rows)), "flag": 0.0})
    if kind == "vectors":
        frame["embedding"] = [*rows[:6000], *[None] * 2000]
    else:
        frame[list("abcdefghij")] = rows
        frame.loc[7000:7009, "flag"] = 1000.0
        frame.loc[5, "b"] = np.nan
    frame.index = pd.Index([f"row {row}" for row in range(len(rows))], name="name")
    schema = pa.Schema.from_pandas(frame)
    for number, first in enumerate(range(0, len(rows), 3000)):
        frame[first : first + 3000].to_parquet(tmp_path / f"part{number}.parquet", schema=schema)
    data = dd.read_parquet(tmp_path)
    model = fit(data, sample=800)
    assert np.isin(RARE, model.fitted_rows_).all()
    if kind == "columns":
        assert list(model.feature_names_in_) == ["flag", *"abcdefghij"]
        assert np.isin(np.arange(7000, 7010), model.fitted_rows_).all()
    lazy = transform(model, data, novelty=True)
    assert (lazy.npartitions, list(lazy.columns)) == (data.npartitions, ["tsne1", "tsne2", "novelty"])
    placed = lazy.compute()
    assert list(placed.index) == list(frame.index)
    assert np.array_equal(placed, np.column_stack(model.place(frame)[:2]), equal_nan=True)


def test_a_model_of_an_array_places_frames_and_series(model, table):
    rows = table[0][::20]
    with dask.config.set({"scheduler": "synchronous", "dataframe.convert-string": False}):
        vectors = dd.from_pandas(pd.DataFrame({"id": range(400), "v": list(rows)}), npartitions=4)
        columns = dd.from_pandas(pd.DataFrame(rows), npartitions=3)
        for data in [vectors, vectors["v"], columns]:
            assert np.array_equal(transform(model, data).compute(), model.transform(rows))
        assert len(transform(model, vectors[vectors.id >= 150]).compute()) == 250


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (np.eye(2), {}),
        (np.ones((300, 3)), {"n_components": 1}),
        (blobs()[0], {"n_components": 3, "pca": 4, "metric": "cosine"}),
        (blobs()[0], {"metric": "canberra"}),
        (sparse.random(300, 40, 0.2, "csr", rng=0), {}),
    ],
    ids=["two rows", "equal rows", "3-D", "another metric", "sparse"],
)
def test_any_rows_of_unknown_number_are_placed_as_in_one_process(rows, options):
    parts = [dask.delayed(rows[first : first + 120]) for first in range(0, rows.shape[0], 120)]
    data = da.concatenate([da.from_delayed(part, (np.nan, rows.shape[1]), meta=rows[:0]) for part in parts])
    with dask.config.set(scheduler="synchronous"):
        model = fit(data, sample=50, **options)
        places = transform(model, data).compute()
    assert np.isfinite(places).all()
    assert np.array_equal(places, model.transform(rows))


def test_bad_input_is_refused_with_its_place_and_a_remedy(model, table):
    rows = table[0].copy()
    rows[2503, 4] = np.nan
    data = da.from_array(rows, chunks=(1000, -1))
    with dask.config.set(scheduler="synchronous"):
        for attempt in [lambda: fit(data, 100), transform(model, data).compute]:
            with pytest.raises(ValueError, match=r"partition 2 .* NaN at row 503, column 4"):
                attempt()
        with pytest.raises(ValueError, match="convert-string"):
            fit(dd.from_pandas(pd.DataFrame({"x": rows[:99, 0], "v": list(rows[:99])}), npartitions=2), 50)
    with pytest.raises(TypeError, match="give a Dask array"):
        embed(rows)
    with pytest.raises(ValueError, match="sample is 1;"):
        embed(data, sample=1)
    with pytest.raises(ValueError, match="not distances"):
        embed(data, metric="precomputed")
    with pytest.raises(ValueError, match="has 3 columns; give the 10"):
        transform(model, data[:, :3])


def test_a_shared_value_is_not_made_again_after_a_spill():
    first, second = (pickle.dumps(Shared.node("value", object).compute(scheduler="sync")) for _ in range(2))
    value = pickle.loads(first).get()
    assert pickle.loads(first).get() is value
    assert pickle.loads(second).get() is not value


@pytest.mark.parametrize("divided", [da.from_array, dd.from_array])
def test_the_model_reaches_each_worker_once_and_runs_on_one_thread(client, model, table, tmp_path, divided):
    class Telling(TSNE):
        def __setstate__(self, state):
            vars(self).update(state)
            with open(tmp_path / "loads", "a") as log:
                print(os.getpid(), self.n_jobs, file=log)

    telling = Telling()
    vars(telling).update(vars(model), n_jobs=8)
    lazy = transform(telling, divided(table[0], 100))
    (tmp_path / "loads").write_text("")
    lazy.compute()
    loads = (tmp_path / "loads").read_text().splitlines()
    assert len(loads) == len(set(loads)) > 0
    assert set(loads) <= {f"{pid} 1" for pid in client.run(os.getpid).values()}


def test_input_several_times_the_workers_memory_goes_through(client):
    def wide(block_id=None):
        rows = np.zeros((2500, 1000))
        rows[:, :3] = np.random.default_rng(block_id[0]).normal(size=(2500, 3))
        return rows

    data = da.map_blocks(wide, chunks=((2500,) * 90, (1000,)), meta=np.zeros((0, 0)))
    assert data.nbytes == 4 * WORKER_BYTES
    workers = client.run(os.getpid)
    tracemalloc.start()
    try:
        lazy = embed(data, sample=200, pca=3)
        held = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert da.isfinite(lazy).sum().compute() == 2 * len(data)
    assert held < data.blocks[0].nbytes
    assert client.run(os.getpid) == workers


def test_a_killed_worker_loses_and_repeats_no_row(client, model, table, tmp_path):
    def killing(rows, block_id=None):
        if block_id[0] == 25 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGTERM if os.name == "nt" else signal.SIGKILL)
        time.sleep(0.01)
        return rows

    data = da.from_array(table[0], chunks=(160, -1)).map_blocks(killing, meta=table[0][:0])
    assert np.array_equal(transform(model, data).compute(), model.transform(table[0]))
    assert (tmp_path / "killed").exists()


def test_the_docstring_and_the_manuals_code_run(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert doctest.testmod(cauchymap.dask).failed == 0
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/large-data.md").read_text("utf-8"), re.DOTALL)
    with dask.config.set(scheduler="synchronous"):
        exec(blocks[0].replace("Client()", "None"), {"__name__": "__main__"})
    assert load("vectors.model").embedding_.shape[1] == 2
