"""Times cauchymap beside its peers, and prints the tables of docs/performance.md.

    python bench/run.py                  # every case but the two largest: about 20 minutes on 2 cores
    python bench/run.py million tokens   # these cases
    python bench/run.py --alone          # without the peers, whose last results are shown

Each run is a new process, timed from rows in memory to the map. cauchymap's time is the median of three.
"""

import argparse
import json
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import datasets
import programs
import report

RESULTS = datasets.CACHE / "results.json"


@dataclass
class Case:
    data: str
    peers: tuple[str, ...]
    rows: int | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    large: bool = False


CASES = {
    "digits": Case("digits", ("qdtsne",)),
    "mnist50-3k": Case("mnist50", ("qdtsne", "manifolds-rs"), rows=3000),
    "mnist50-10k": Case("mnist50", ("h2pack", "manifolds-rs"), rows=10_000),
    "mnist50-25k": Case("mnist50", ("h2pack", "manifolds-rs"), rows=25_000),
    "mnist50": Case("mnist50", ("h2pack", "manifolds-rs")),
    "fashion50": Case("fashion50", ("h2pack",)),
    "mnist": Case("mnist", ("h2pack",)),
    "tokens": Case("tokens", ("manifolds-rs",)),
    "text": Case("text", ("openTSNE",), settings={"metric": "cosine"}),
    "perplexity-200": Case("mnist50", ("openTSNE",), rows=25_000, settings={"perplexity": 200}),
    "3-D": Case("mnist50", ("h2pack",), rows=25_000, settings={"dims": 3}),
    "million": Case("million", ("h2pack",), large=True),
    "ten-million": Case("ten-million", (), large=True),
}


def timed(case: Case, program: str) -> tuple[Any, dict[str, Any]]:
    rows, fit = datasets.load(case.data, case.rows), programs.prepare(program, **case.settings)
    began = time.perf_counter()
    places, stages = fit(rows)
    seconds = time.perf_counter() - began
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return places, {"shape": rows.shape, "seconds": seconds, "bytes": peak, "stages": stages}


def judged(case: Case, places: Any) -> dict[str, float]:
    from quality import judge

    return judge(datasets.load(case.data, case.rows), places, case.settings.get("metric", "euclidean"))


def make_data(case: Case) -> None:
    datasets.load(case.data, 1)


def in_new_process(function: Any, *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
        return process.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--alone", action="store_true", help="do not run the peers")
    parser.add_argument(
        "--plot", type=Path, default=datasets.CACHE / "time.png", help="where to draw time against rows"
    )
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"no case is called {unknown.pop()}")
    results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    for name in options.cases or [name for name, case in CASES.items() if not case.large]:
        case = CASES[name]
        in_new_process(make_data, case)
        for program in ("cauchymap", *(() if options.alone else case.peers)):
            repeats = 3 if program == "cauchymap" and not case.large else 1
            runs = sorted(
                (in_new_process(timed, case, program) for _ in range(repeats)),
                key=lambda run: run[1]["seconds"],
            )
            places, figures = runs[repeats // 2]
            results.setdefault(name, {})[program] = figures | in_new_process(judged, case, places)
            RESULTS.write_text(json.dumps(results))
    results = {name: results[name] for name in CASES if name in results}
    print(report.against_peers(results), report.by_stage(results), sep="\n\n")
    report.plot(
        {name: runs for name, runs in results.items() if name.startswith("mnist50") or CASES[name].large},
        options.plot,
    )


if __name__ == "__main__":
    main()
