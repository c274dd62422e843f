"""Times each feature through the command, Python and the crate, on data that nothing was tuned to.

    python bench/doors.py [ROWS...]

The rows are 4 × 4 colour patches of the two photographs that come with scikit-learn.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import load_sample_images
from sklearn.feature_extraction.image import extract_patches_2d

from cauchymap import PCA, SNE, TSNE, load, outlier_scores, plot, score

ROOT = Path(__file__).parents[1]
MAPS = {
    "map": ("", TSNE()),
    "3-D": ("--dims 3", TSNE(3)),
    "cosine": ("--metric cosine", TSNE(metric="cosine")),
    "manhattan": ("--metric manhattan", TSNE(metric="manhattan")),
    "heavy tails": ("--dof 0.5", TSNE(dof=0.5)),
    "global preset": ("--preset global", TSNE(preset="global")),
    "den-SNE": ("--density-weight 0.1", TSNE(density_weight=0.1)),
    "intrinsic": ("--intrinsic", TSNE(intrinsic=True)),
    "SNE": ("--algorithm sne", SNE()),
    "PCA": ("--algorithm pca", PCA()),
}


def timed(work: Callable[[], Any]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def command(line: str) -> None:
    subprocess.run(
        [ROOT / "target/release/cauchymap", *line.split(), "--quiet"], check=True, capture_output=True
    )


def sweep(x: Any) -> list[Any]:
    neighbors = TSNE(perplexity=100).neighbors(x)
    return [TSNE(perplexity=perplexity).fit_transform(neighbors) for perplexity in (5, 30, 100)]


def seconds(both: Any) -> dict[str, list[float | None]]:
    """Each feature's time at each door. Half of the rows are mapped, and the other half placed."""
    x, new = np.split(both, 2)
    np.save("x.npy", x)
    np.save("new.npy", new)
    command("embed x.npy -o y.npy --save model")
    y = np.load("y.npy")
    features = {
        **{
            name: (f"embed x.npy -o out.npy {flags}", partial(model.fit, x))
            for name, (flags, model) in MAPS.items()
        },
        "sweep": ("sweep x.npy -o out.npy", lambda: sweep(x)),
        "outliers": ("outliers x.npy -o out.npy", lambda: outlier_scores(x)),
        "score": ("score x.npy y.npy", lambda: score(x, y)),
        "transform": ("transform model new.npy -o out.npy", lambda: load("model").transform(new)),
        "map and PNG": ("embed x.npy -o out.png", lambda: plot(TSNE().fit(x)).save("out.png")),
        "map and SVG": ("embed x.npy -o out.svg", lambda: plot(TSNE().fit(x)).save("out.svg")),
        "map and page": ("embed x.npy -o out.html", lambda: plot(TSNE().fit(x), data=x).save("out.html")),
    }
    program = [ROOT / "target/release/examples/timings"]
    printed = subprocess.run(
        program, input=both.tobytes(), stdout=subprocess.PIPE, check=True
    ).stdout.decode()
    crate = {name: float(figure) for name, figure in (line.split("\t") for line in printed.splitlines())}
    return {
        name: [timed(partial(command, line)), timed(call), crate.get(name)]
        for name, (line, call) in features.items()
    }


def main() -> None:
    subprocess.run(
        ["cargo", "build", "--release", "--bin", "cauchymap", "--example", "timings"], cwd=ROOT, check=True
    )
    sizes = [int(rows) for rows in sys.argv[1:]] or [2_500, 25_000, 250_000]
    patches = np.vstack([extract_patches_2d(image, (4, 4)) for image in load_sample_images().images])
    rows = np.random.default_rng(0).permutation(patches.reshape(len(patches), -1)).astype(np.float32)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        results = [seconds(rows[: 2 * size]) for size in sizes]
    print("| Feature |", *(f"{size:,} rows |" for size in sizes))
    print("|---" * (len(sizes) + 1) + "|")
    for name in results[0]:
        print(
            f"| {name} |",
            *(" / ".join(f"{t:.2f}" for t in result[name] if t is not None) + " |" for result in results),
        )


if __name__ == "__main__":
    main()
