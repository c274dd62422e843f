"""How often the island test errs: on data with no clusters, and on clusters at several distances.

python bench/islands.py [SEED]
"""

import sys
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import pdist

from cauchymap import TSNE, score

Rows = NDArray[np.float64]
COLUMNS, PERPLEXITIES = [2, 3, 5, 10, 20, 50, 100], [2, 3, 5, 10, 30, 50]
ROWS, CLUSTER_ROWS = [100, 200, 300, 500, 1000, 2000], [30, 30, 50, 100, 500]
MAPS = 100
rng = np.random.default_rng(int(sys.argv[1]) if len(sys.argv) > 1 else 0)


def turned(points: Rows, columns: int) -> Rows:
    """The points in that many columns, at a random angle, and half of the time with a little noise."""
    axes = np.linalg.qr(rng.normal(size=(max(columns, points.shape[1]), points.shape[1])))[0]
    return points @ axes[:columns].T + rng.choice([0, 0.02]) * rng.normal(size=(len(points), columns))


def helix(rows: int, columns: int) -> Rows:
    angles = rng.uniform(0, rng.uniform(5, 30), rows)
    return turned(np.c_[np.cos(angles), np.sin(angles), rng.uniform(0.1, 0.5) * angles], columns)


def waves(rows: int, columns: int) -> Rows:
    phases = np.outer(rng.uniform(size=rows), rng.uniform(1, rng.choice([5, 15, 40]), columns))
    return np.sin(phases + rng.uniform(0, 6, columns))


def roll(rows: int, columns: int) -> Rows:
    angles = rng.uniform(1.5 * np.pi, 4.5 * np.pi, rows)
    sheet = np.c_[angles * np.cos(angles), angles * np.sin(angles), rng.uniform(0, 21, rows)]
    return turned(sheet, max(columns, 3))


STRUCTURELESS: dict[str, Callable[[int, int], Rows]] = {
    "Gaussian": lambda rows, columns: rng.normal(size=(rows, columns)),
    "uniform": lambda rows, columns: rng.uniform(size=(rows, columns)),
    "line": lambda rows, columns: turned(rng.uniform(0, 10, (rows, 1)), columns),
    "helix": helix,
    "curve of sine waves": waves,
    "Swiss roll": roll,
}


def supported(x: Rows) -> list[set[int]]:
    y = TSNE(perplexity=min(rng.choice(PERPLEXITIES), len(x) - 2)).fit_transform(x)
    return [set(island.rows.tolist()) for island in score(x, y).islands if island.supported]


def finds_all(separation: float) -> bool:
    """Whether each of 2 to 10 Gaussian clusters is a supported island, give or take a tenth of its rows."""
    sizes = rng.choice(CLUSTER_ROWS, rng.integers(2, 11))
    centres = rng.normal(size=(len(sizes), rng.choice(COLUMNS)))
    labels = np.repeat(np.arange(len(sizes)), sizes)
    x = centres[labels] * separation / pdist(centres).min()
    found = supported(x + rng.normal(size=x.shape))
    clusters = [set(np.flatnonzero(labels == label).tolist()) for label in range(len(sizes))]
    return all(any(len(rows ^ cluster) <= 0.1 * len(cluster) for rows in found) for cluster in clusters)


if __name__ == "__main__":
    for name, make in STRUCTURELESS.items():
        wrong = sum(len(supported(make(rng.choice(ROWS), rng.choice(COLUMNS)))) > 1 for _ in range(MAPS))
        print(f"{name}: {wrong} of {MAPS} maps have supported islands", flush=True)
    for separation in 7, 10, 20:
        right = sum(finds_all(separation) for _ in range(MAPS))
        print(f"clusters {separation} sd apart: {right} of {MAPS} maps have every one supported", flush=True)
