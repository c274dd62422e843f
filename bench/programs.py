"""The programs that are compared, each at its fastest settings that keep its usual quality, on all cores."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np

CORES = len(os.sched_getaffinity(0))


def prepare(program: str, dims: int = 2, **settings: Any) -> Callable[[Any], tuple[Any, dict[str, float]]]:
    """Imports a program, and returns a call from rows to their map and any seconds by stage."""
    model: Any
    if program == "cauchymap":
        import cauchymap

        model = cauchymap.TSNE(dims, **settings)
        return lambda rows: (model.fit_transform(rows), model.seconds_)
    if program == "openTSNE":
        import openTSNE

        model = openTSNE.TSNE(dims, n_jobs=CORES, random_state=0, **settings)
        return lambda rows: (np.array(model.fit(rows)), {})
    if program == "qdtsne":
        import scranpy

        return lambda rows: (scranpy.run_tsne(rows.T, num_threads=CORES, leaf_approximation=True), {})
    if program == "h2pack":
        import tsne_h2pack

        model = tsne_h2pack.TSNE(dims, n_jobs=CORES, random_state=0, knn_method="faiss")
    elif program == "manifolds-rs":
        import manifolds_rs

        model = manifolds_rs.TSNE(dims, approx="fft_3k", ann="ivf")
    else:
        raise ValueError(f"no program is called {program}")
    return lambda rows: (model.fit_transform(rows), {})
