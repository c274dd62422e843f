"""Compares the default schedule with openTSNE's on data of many shapes, in figures and in a picture.

python bench/shapes.py 50 300 1500 6000 50000
"""

import sys
from collections.abc import Iterator
from typing import Any

import datasets
import numpy as np
import programs
from matplotlib.figure import Figure
from quality import judge
from sklearn.datasets import make_swiss_roll


def shapes(n: int) -> Iterator[tuple[str, Any, Any]]:
    """Each shape's name, its rows, and a value to colour each row by."""
    random = np.random.default_rng(n)
    normal = random.normal
    t = random.random(n)
    yield "helix", np.c_[np.cos(12 * t), np.sin(12 * t), 3 * t] + normal(0, 0.002, (n, 3)), t
    t = 2 * np.pi * t
    knot = np.c_[np.sin(t) + 2 * np.sin(2 * t), np.cos(t) - 2 * np.cos(2 * t), -np.sin(3 * t)]
    yield "knot", knot + normal(0, 0.05, (n, 3)), t
    yield "roll", *make_swiss_roll(n, noise=0.05, random_state=1)
    flat = random.random((n, 2)) * [2, 1]
    yield "sheet", np.sin(flat @ normal(size=(2, 20)) + 6 * random.random(20)), flat[:, 0]
    group = random.choice(7, n, p=[0.6, 0.25, 0.08, 0.04, 0.02, 0.007, 0.003])
    yield (
        "unequal",
        normal(0, 3, (7, 30))[group] + normal(size=(n, 30)) * random.uniform(0.3, 1.5, (7, 1))[group],
        group,
    )
    group = random.integers(8, size=n)
    rates = np.exp(normal(-0.5, 1, 100) + normal(0, 0.6, (8, 100)))
    yield "counts", random.poisson(rates[group] * random.lognormal(0, 0.3, (n, 1))), group
    group = random.integers(5, size=max(10, n // 10))
    patterns, shares = (
        normal(0, 2, (5, 10))[group] + normal(size=(len(group), 10)),
        random.lognormal(size=len(group)),
    )
    chosen = random.choice(len(group), n, p=shares / shares.sum())
    yield "repeats", patterns[chosen], group[chosen]
    noise = normal(size=(n, 50))
    yield "noise", noise, noise[:, 0]


def main() -> None:
    sizes = [int(size) for size in sys.argv[1:]] or [50, 300, 1500]
    figure = Figure(figsize=(16, 4.2 * len(sizes)), layout="constrained")
    panels = figure.subplots(2 * len(sizes), 8)
    for line, n in enumerate(sizes):
        for column, (name, rows, colours) in enumerate(shapes(n)):
            figures = []
            for at, program in enumerate(("cauchymap", "openTSNE")):
                places = programs.prepare(program, perplexity=min(30, (n - 1) // 3))(rows.astype(np.float32))[
                    0
                ]
                figures.append(judge(rows, places))
                panel = panels[2 * line + at, column]
                panel.scatter(*places.T, c=colours, s=min(12, 3000 / n + 0.2), cmap="turbo", linewidths=0)
                panel.set(aspect="equal", title=f"{name} {n}, {program}")
                panel.axis("off")
            print(
                n,
                name,
                *(f"{key} {figures[0][key] - figures[1][key]:+.3f}" for key in figures[0]),
                flush=True,
            )
    datasets.CACHE.mkdir(parents=True, exist_ok=True)
    figure.savefig(datasets.CACHE / "shapes.png")
    print("drew", datasets.CACHE / "shapes.png")


if __name__ == "__main__":
    main()
