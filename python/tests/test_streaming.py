"""`transform` and `embed --sample` on inputs that come in batches."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, run_command

from cauchymap import TSNE, load

ROWS, LABELS = blobs(3000, 6)
SMALL = "--batch-mb 0.02"

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def command(line, status=0, **options):
    done = run_command(line, status, **options)
    return done.stderr if status else done.stdout


@pytest.fixture
def birds():
    """Columns in different units with gaps and an empty row, a counter, codes and a label; and a model."""
    frame = pd.DataFrame((ROWS * [1, 10, 1000, 0.1, 1, 1]).round(3), columns=list("abcdef"))
    frame.loc[::170, "b"] = np.nan
    frame.loc[2000] = np.nan
    frame["n"] = range(len(frame))
    frame["ring"] = [f"{7000 - row * 2:05}" for row in range(len(frame))]
    frame["species"] = np.array(["adelie", "gentoo", "emperor"])[LABELS]
    frame.to_csv("birds.csv", index=False)
    frame[:200].to_csv("few.csv", index=False)
    command("embed few.csv --save birds.model -o few.npy")
    return frame


@pytest.mark.parametrize("source", ["birds.csv", "birds.arrow", "shards", "-"])
def test_batches_give_the_table_that_the_whole_input_gives(birds, source):
    birds.to_feather("birds.arrow")
    birds.assign(part=birds.n // 1100).to_parquet("shards", partition_cols=["part"], index=False)
    whole = "birds.csv" if source == "-" else source
    command(f"transform birds.model {whole} -o a.csv -o a.parquet -o a.npy")
    line = f"transform birds.model {source} -o b.csv -o b.parquet -o b.npy -o b.png {SMALL} --json"
    account = json.loads(command(line, input=Path("birds.csv").read_text()))
    assert (account["rows"], account["empty_rows"]) == (3000, 1)
    assert Path("b.csv").read_bytes() == Path("a.csv").read_bytes()
    pd.testing.assert_frame_equal(pd.read_parquet("b.parquet"), pd.read_parquet("a.parquet"))
    assert np.array_equal(np.load("b.npy"), load("birds.model").transform(birds), equal_nan=True)


def test_a_sample_gives_a_full_fits_columns_and_its_own_models_places(birds):
    line = f"embed birds.csv --sample 300 --save sample.model -o map.csv -o map.npy {SMALL} --json"
    account = json.loads(command(line))
    assert (account["rows"], account["feature_names"]) == (3000, list("abcdef"))
    assert 299 <= account["fitted_rows"] <= 330
    assert list(pd.read_csv("map.csv").columns) == ["tsne1", "tsne2", "n", "ring", "species"]
    assert np.array_equal(np.load("map.npy"), load("sample.model").transform(birds), equal_nan=True)
    assert command("embed birds.csv --sample 300 --threads 1 -o -") == Path("map.csv").read_text()
    assert command("embed few.csv --sample 200 -o -") == command("embed few.csv -o -")
    assert command("embed few.csv --sample 50 --novelty -o -").startswith("tsne1,tsne2,novelty,n,")
    for misuse in ["--sample 1", "--novelty", "--sample 50 --algorithm pca", "--sample 50 --bandwidths"]:
        command(f"embed few.csv {misuse}", status=2)


def test_a_fault_in_a_late_batch_names_its_row_and_leaves_the_old_output():
    rows = ROWS.copy()
    TSNE().fit(rows[:50]).save("plain.model")
    rows[2900, 2] = np.nan
    np.save("rows.npy", rows)
    Path("map.csv").write_text("old")
    for line in ["transform plain.model rows.npy", "embed rows.npy --sample 100"]:
        assert "row 2901 of rows.npy, column 3" in command(
            f"{line} -o map.csv -o map.parquet {SMALL}", status=1
        )
    assert sorted(path.name for path in Path().iterdir()) == ["map.csv", "plain.model", "rows.npy"]
    assert Path("map.csv").read_text() == "old"


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on data is Linux's")
def test_an_input_several_times_the_memory_cap_goes_through():
    import resource

    cap, rows = 100_000_000, 100_000
    array = np.lib.format.open_memmap("rows.npy", "w+", np.float32, (rows, 4 * cap // (4 * rows)))
    array[::100, :3] = np.random.default_rng(0).normal(size=(rows // 100, 3))
    array.flush()
    command(
        "embed rows.npy --sample 300 --pca 3 --threads 2 --batch-mb 4 -o map.npy",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (cap, cap)),
    )
    assert np.isfinite(np.load("map.npy")).sum() == 2 * rows
