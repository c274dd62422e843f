"""The figures in docs/large-data.md, for an .npy file of rows and one of their labels.

python bench/large.py loss rows.npy labels.npy 5000 15000     what samples of these sizes lose
python bench/large.py rare rows.npy labels.npy 15000          whether planted groups come out as islands
python bench/large.py workers rows.npy labels.npy 15000       rows placed a second by one worker and by two
"""

import sys
import time
from collections.abc import Iterator
from typing import Any

import dask
import dask.array as da
import numpy as np
from distributed import Client, wait
from quality import judge
from scipy.spatial import KDTree

from cauchymap import TSNE
from cauchymap.dask import fit, transform

GROUP = 20


def accuracy(places: Any, labels: Any) -> float:
    """The share of rows whose nearest other row on the map has their label."""
    nearest = KDTree(places).query(places, 2)[1]
    other = np.where(nearest[:, 0] == np.arange(len(places)), nearest[:, 1], nearest[:, 0])
    return float(np.mean(labels[other] == labels))


def sampled(rows: Any, size: int, seed: int = 0) -> tuple[Any, Any]:
    with dask.config.set(scheduler="threads"):
        data = da.from_array(rows, chunks=(5000, -1))
        model = fit(data, size, random_state=seed)
        return model.fitted_rows_, transform(model, data).compute()


def loss(rows: Any, labels: Any, sizes: list[int]) -> None:
    for size in [*sizes, len(rows)]:
        fitted, places = sampled(rows, size) if size < len(rows) else (rows, TSNE().fit_transform(rows))
        figures = {"accuracy": accuracy(places, labels)} | judge(rows, places)
        print(size, f"+{len(fitted) - size}", *(f"{name} {value:.3f}" for name, value in figures.items()))


def planted(rows: Any, random: np.random.Generator) -> Iterator[Any]:
    """Tight and loose groups, 2, 4 and 16 times as far from a row as its 15th neighbour usually is."""
    some = rows[random.choice(len(rows), 200)]
    radius = np.median([np.partition(np.linalg.norm(rows - row, axis=1), 15)[15] for row in some])
    for distance, spread in [(2, 0.1), (2, 0.5), (4, 0.01), (4, 0.5), (4, 1.0), (16, 0.5)]:
        way, noise = random.normal(size=rows.shape[1]), random.normal(size=(GROUP, rows.shape[1]))
        centre = rows[random.integers(len(rows))] + way * (distance * radius / np.linalg.norm(way))
        yield centre + noise * (spread * radius / np.sqrt(2 * rows.shape[1]))


def rare(rows: Any, labels: Any, sizes: list[int]) -> None:
    """A group is an island if each of its rows has the others as its nearest on the map."""
    for seed, size in enumerate(sizes):
        random = np.random.default_rng(seed)
        groups = np.concatenate(list(planted(rows, random)))
        at = np.sort(random.integers(len(rows), size=len(groups) // GROUP)).repeat(GROUP)
        members = (at + np.arange(len(at))).reshape(-1, GROUP)
        fitted, places = sampled(np.insert(rows, at, groups, axis=0), size, seed)
        distances, nearest = KDTree(places).query(places[members], GROUP + 1)
        usual = np.median(KDTree(places).query(places[::50], GROUP)[0][:, -1])
        print(f"{size} +{len(fitted) - size}: accuracy {accuracy(places, np.insert(labels, at, 255)):.3f}")
        for group, apart, near in zip(members, distances, nearest, strict=True):
            island, gap = np.isin(near[:, :GROUP], group).all(), apart[:, GROUP].min() / usual
            print(f"  {np.isin(group, fitted).sum()} fitted, island: {island}, gap of {gap:.1f} usual radii")


def workers(rows: Any, _labels: Any, sizes: list[int]) -> None:
    """The input is ten slightly scaled copies of the rows, which both workers hold."""
    model = TSNE().fit(rows[:: len(rows) // sizes[0]][: sizes[0]])
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with Client(n_workers=2, **options) as client:
        held = da.from_array(rows, chunks=(10_000, -1)).persist()
        client.replicate(held)
        data = da.concatenate([held * (1 + copy / 64) for copy in range(1, 11)])
        names = list(client.scheduler_info()["workers"])
        wait(client.compute(transform(model, data.blocks[:8]).sum()))
        for count in [2, 1]:
            client.retire_workers(names[count:])
            began = time.perf_counter()
            transform(model, data).compute()
            print(f"{count}: {len(data) / (time.perf_counter() - began):,.0f} rows a second")


if __name__ == "__main__":
    task, rows, labels = sys.argv[1], np.load(sys.argv[2]), np.load(sys.argv[3])
    order = np.argsort(labels, kind="stable")
    {"loss": loss, "rare": rare, "workers": workers}[task](
        rows[order], labels[order], [*map(int, sys.argv[4:])]
    )
