"""Whatever stops a write, an earlier output stays whole."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from helpers import blobs

resource = pytest.importorskip("resource")

OUTPUTS = [
    *(["-o", f"map.{kind}"] for kind in ["csv", "parquet", "xlsx", "npy", "png", "svg", "gif", "html"]),
    ["-o", "-", "--save", "model"],
]
EARLIER = b"an earlier output"


def start(folder, *words, **options):
    words = [sys.executable, "-B", "-m", "cauchymap", "embed", "x.npy", "--max-iter", "20", *words]
    return subprocess.Popen(
        words, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


@pytest.fixture
def folder(tmp_path):
    np.save(tmp_path / "x.npy", blobs(600)[0])
    return tmp_path


@pytest.mark.parametrize("words", OUTPUTS, ids=lambda words: words[-1])
def test_a_full_disk(folder, words):
    (folder / words[-1]).write_bytes(EARLIER)
    run = start(folder, *words, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)))
    message = run.communicate(timeout=120)[1].splitlines()[-1]
    assert run.returncode == 1
    assert message.startswith("error:")
    assert words[-1] in message
    assert (folder / words[-1]).read_bytes() == EARLIER
    assert sorted(os.listdir(folder)) == sorted([words[-1], "x.npy"])


def test_an_unwritable_folder_is_refused_before_the_work(folder):
    # Root may write anywhere but in the kernel's own folders.
    locked = "/sys" if os.geteuid() == 0 else folder / "locked"
    (folder / "locked").mkdir(0o500)
    run = start(folder, "-o", f"{locked}/map.csv")
    assert run.communicate(timeout=120)[1].startswith(f"error: cannot write {locked}/map.csv")
    assert run.returncode == 1


def test_a_closed_pipe_spares_the_other_outputs(folder):
    run = start(folder, "-o", "-", "-o", "map.npy")
    run.stdout.close()
    run.stderr.close()
    assert run.wait(120) == 0
    assert np.load(folder / "map.npy").shape == (600, 2)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT], ids=lambda stop: stop.name)
def test_a_kill_during_the_write(folder, stop):
    np.save(folder / "x.npy", blobs(300_000, 2)[0])
    (folder / "map.xlsx").write_bytes(EARLIER)
    run = start(folder, "-o", "map.xlsx", "--algorithm", "pca", "--quiet")
    while not list(folder.glob(".cauchymap-*")):
        assert run.poll() is None
        time.sleep(0.001)
    run.send_signal(stop)
    run.communicate(timeout=120)
    assert run.returncode != 0
    assert (folder / "map.xlsx").read_bytes() == EARLIER
    assert stop == signal.SIGKILL or not list(folder.glob(".cauchymap-*"))
