"""Times each member of the family beside the default, and heavy tails beside openTSNE's.

python bench/family.py [DATA] [--peer]
"""

import argparse
import time
from typing import Any

import datasets
import programs
import quality

from cauchymap import SNE, TSNE

MEMBERS = [
    TSNE(),
    SNE(),
    SNE(symmetric=True),
    TSNE(dof=0.5),
    TSNE(dof=0.7),
    TSNE(perplexity=[30, 300]),
    TSNE(preset="global"),
    TSNE(exaggeration=4),
    TSNE(intrinsic=True),
    TSNE(density_weight=0.1),
    TSNE(schedule="spectral"),
]


def timed(draw: Any, rows: Any, repeats: int) -> tuple[float, Any]:
    """The least time of some runs, and the map."""
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        places = draw(rows)
        seconds.append(time.perf_counter() - began)
    return min(seconds), places


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", default="mnist50", choices=datasets.MAKERS)
    parser.add_argument("--peer", action="store_true", help="run openTSNE with dof=0.5 too")
    arguments = parser.parse_args()
    rows = datasets.load(arguments.data)
    runs = {repr(member): timed(member.fit_transform, rows, 2) for member in MEMBERS}
    if arguments.peer:
        peer = programs.prepare("openTSNE", dof=0.5)
        runs["openTSNE(dof=0.5)"] = timed(lambda rows: peer(rows)[0], rows, 1)
    print("| Method | Seconds | Beside the default | Recall | Distance correlation |\n|---|---|---|---|---|")
    for name, (seconds, places) in runs.items():
        recall, correlation = quality.judge(rows, places).values()
        ratio = seconds / runs["TSNE()"][0]
        print(f"| `{name}` | {seconds:.2f} | {ratio:.1f} | {recall:.3f} | {correlation:.3f} |")


if __name__ == "__main__":
    main()
