"""Data, measures and child processes that the tests share."""

import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path

import numpy as np
from sklearn.neighbors import NearestNeighbors

ROOT = Path(__file__).parents[2]
SCRIPTS = Path(sysconfig.get_path("scripts"))


def blobs(rows=300, columns=10, clusters=3, seed=0):
    """Well separated Gaussian clusters, and each row's cluster."""
    rng = np.random.default_rng(seed)
    labels = np.arange(rows) % clusters
    return 8 * rng.normal(size=(clusters, columns))[labels] + rng.normal(size=(rows, columns)), labels


def nearest(rows, count):
    return NearestNeighbors(n_neighbors=count).fit(rows).kneighbors(return_distance=False)


def accuracy(embedding, labels):
    """The share of points whose nearest other point has their label."""
    return (labels[nearest(embedding, 1)[:, 0]] == labels).mean()


def recall(rows, embedding):
    """The share of each row's 10 nearest rows that are among its 10 nearest points."""
    return (nearest(rows, 10)[:, :, None] == nearest(embedding, 10)[:, None, :]).any(axis=2).mean()


def run_python(code, *args, **options):
    """What a program prints in a fresh process, which must succeed."""
    command = [sys.executable, "-c", textwrap.dedent(code), *map(str, args)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_command(line, status=0, **options):
    """The installed command, run to its end with that status."""
    done = subprocess.run(
        [SCRIPTS / "cauchymap", *line.split()], capture_output=True, text=True, timeout=300, **options
    )
    assert done.returncode == status, done.stderr
    return done
