"""The benchmark's results as Markdown tables and a plot."""

from pathlib import Path
from typing import Any

Results = dict[str, dict[str, dict[str, Any]]]  # By case, then by program.
STAGES = ("neighbors", "affinities", "start", "descent", "kl")


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *rows])


def against_peers(results: Results) -> str:
    rows = []
    for name, runs in results.items():
        ours = runs["cauchymap"]
        peer = min(
            (program for program in runs if program != "cauchymap"),
            key=lambda p: runs[p]["seconds"],
            default="",
        )
        both = [ours, runs[peer]] if peer else [ours]
        rows.append(
            [
                name,
                "{:,} × {:,}".format(*ours["shape"]),
                peer,
                " / ".join(f"{run['seconds']:.3g}" for run in both),
                f"**{runs[peer]['seconds'] / ours['seconds']:.0f}×**" if peer else "",
                " / ".join(f"{run['bytes'] / 1e9:.2f}" for run in both),
                " / ".join(f"{run['recall']:.3f}" for run in both),
                " / ".join(f"{run['correlation']:.2f}" for run in both),
            ]
        )
    return _table(["Case", "Shape", "Peer", "Seconds", "Speed-up", "Peak GB", "Recall", "Correlation"], rows)


def by_stage(results: Results) -> str:
    rows = [
        [name, *(f"{runs['cauchymap']['stages'][stage]:.3f}" for stage in STAGES)]
        for name, runs in results.items()
    ]
    return _table(["Case", *STAGES], rows)


def plot(results: Results, file: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.5, 4), layout="constrained")
    axes = figure.add_subplot(xscale="log", yscale="log", xlabel="rows of 50 columns", ylabel="seconds")
    for program in sorted({program for runs in results.values() for program in runs}):
        runs = [runs[program] for runs in results.values() if program in runs]
        axes.plot([run["shape"][0] for run in runs], [run["seconds"] for run in runs], "o-", label=program)
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    figure.savefig(file, dpi=120)
