"""The estimator's parameters as the native module's settings, whose types and ranges are checked there."""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_array, check_random_state
from sklearn.utils._param_validation import InvalidParameterError

from cauchymap import _native
from cauchymap._arrays import conversion, pack
from cauchymap._metrics import native_metric
from cauchymap._watch import Watcher

DEFAULTS = _native.defaults()

_METHODS = {"barnes_hut": "fast", "fast": "fast", "exact": "exact"}
_PASSED_ON = (
    "early_exaggeration",
    "early_steps",
    "max_iter",
    "min_grad_norm",
    "angle",
    "pca",
    "recall",
    "early_momentum",
    "momentum",
    "gains",
    "preset",
    "dof",
    "intrinsic",
    "density_weight",
    "exaggeration",
    "schedule",
)
_TRANSLATED = (
    "perplexity",
    "learning_rate",
    "n_iter_without_progress",
    "method",
    "init",
    "random_state",
    "symmetric",
)


def settings_from(params: Mapping[str, Any]) -> dict[str, Any]:
    """The settings of a run. They have no metric where the native module has no path for it."""
    method, least_gradient = params["method"], params["min_grad_norm"]
    _require("method", method, isinstance(method, str) and method in _METHODS, "'barnes_hut' or 'exact'")
    _require("min_grad_norm", least_gradient, _at_least(least_gradient, 0, Real), "a number, 0 or more")
    extras, patience = params["metric_params"], params["n_iter_without_progress"]
    _require("metric_params", extras, isinstance(extras, dict | None), "a dict or None")
    _require("n_iter_without_progress", patience, _at_least(patience, -1), "a whole number, -1 or more")
    settings = {name: params[name] for name in _PASSED_ON} | {
        "dims": params["n_components"],
        "max_memory": params["max_memory"],
        "algorithm": _algorithm(params),
        "perplexity": _perplexities(params["perplexity"]),
        "learning_rate": _unless_auto(params["learning_rate"]),
        "n_iter_without_progress": max(patience, 0),
        "method": _METHODS[method],
        "init": _init(params["init"]),
        "seed": _seed(params["random_state"], params["init"]),
    }
    metric = native_metric(params["metric"], extras)
    return settings if metric is None else settings | {"metric": metric}


def recorded(params: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that a model file keeps: those that shape the map and are a plain number or name."""
    kept = [*_PASSED_ON, *_TRANSLATED]
    plain = {name: value.item() if isinstance(value, np.generic) else value for name, value in params.items()}
    several = (
        {"perplexity": _perplexities(plain["perplexity"])} if np.ndim(plain.get("perplexity", 0)) else {}
    )
    return {name: value for name, value in plain.items() if name in kept and _is_plain(value)} | several


def _is_plain(value: object) -> bool:
    return isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value))


def watcher_from(params: Mapping[str, Any]) -> Watcher:
    verbose, callback, every = params["verbose"], params["callback"], params["callback_every"]
    _require("verbose", verbose, _at_least(verbose, 0, Integral | np.bool_), "a whole number, 0 or more")
    _require("callback", callback, callback is None or callable(callback), "a function or None")
    _require("callback_every", every, _at_least(every, 1), "a whole number, 1 or more")
    return Watcher(threads_for(params["n_jobs"]), bool(verbose), callback, every)


def threads_for(n_jobs: int | None) -> int:
    """All cores for None. As in scikit-learn, -1 is all of them too and -2 all but one."""
    if n_jobs is None:
        return _native.cores()
    valid = isinstance(n_jobs, Integral) and n_jobs != 0
    _require("n_jobs", n_jobs, valid, "a number of threads, or None or -1 for all cores")
    return n_jobs if n_jobs > 0 else max(_native.cores() + 1 + n_jobs, 1)


def components_from(n_components: int) -> int:
    _require("n_components", n_components, _at_least(n_components, 1), "a whole number, 1 or more")
    return n_components


def neighbors_from(n_neighbors: int) -> int:
    _require("n_neighbors", n_neighbors, _at_least(n_neighbors, 2), "a whole number, 2 or more")
    return min(n_neighbors, 2**32)


def _algorithm(params: Mapping[str, Any]) -> str:
    if "symmetric" not in params:
        return "tsne"
    symmetric = params["symmetric"]
    _require("symmetric", symmetric, isinstance(symmetric, bool | np.bool_), "True or False")
    return "symmetric-sne" if symmetric else "sne"


def _perplexities(perplexity: Any) -> list[float]:
    if _unless_auto(perplexity) is None:
        return []
    several = (
        list(perplexity) if isinstance(perplexity, list | tuple) or np.ndim(perplexity) == 1 else [perplexity]
    )
    valid = bool(several) and all(isinstance(one, Real) for one in several)
    _require("perplexity", perplexity, valid, "a number, a list of numbers or 'auto'")
    return [float(one) for one in several]


def _require(name: str, value: object, valid: bool, wanted: str) -> None:
    if not valid:
        raise InvalidParameterError(f"{name} is {value!r}; give {wanted}")


def _at_least(value: Any, least: int, kind: Any = Integral) -> bool:
    return isinstance(value, kind) and bool(value >= least)


def _unless_auto(value: object) -> object:
    return None if isinstance(value, str) and value == "auto" else value


def _init(init: object) -> object:
    if isinstance(init, str):
        return init
    _require("init", init, np.ndim(init) == 2, "'pca', 'random', 'spectral' or an array with a row a point")  # type: ignore[arg-type]
    return pack(check_array(init, input_name="init", **conversion(init)))


def _seed(random_state: Any, init: object) -> int:
    if isinstance(random_state, Integral) and int(random_state) in range(2**64):
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**32))
    valid = isinstance(random_state, np.random.RandomState | None)
    _require("random_state", random_state, valid, "a whole number, 0 or more, a NumPy generator or None")
    # Who asks for a random start and gives no seed wants another map each time.
    if random_state is None and not (isinstance(init, str) and init == "random"):
        return int(DEFAULTS["seed"])
    return int(check_random_state(random_state).randint(2**32, dtype=np.uint32))
