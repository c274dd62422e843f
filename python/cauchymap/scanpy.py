"""`scanpy.tl.tsne`, made by cauchymap."""

import sys
import warnings
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from cauchymap._arrays import Matrix
from cauchymap._parameters import DEFAULTS, threads_for
from cauchymap._tsne import TSNE

if TYPE_CHECKING:
    from anndata import AnnData

__all__ = ["tsne"]


def tsne(
    adata: "AnnData",
    n_pcs: int | None = None,
    use_rep: str | None = None,
    perplexity: float | Literal["auto"] = "auto",
    early_exaggeration: float = DEFAULTS["early_exaggeration"],
    learning_rate: float | Literal["auto"] = "auto",
    random_state: int | np.random.RandomState | None = DEFAULTS["seed"],
    use_fast_tsne: bool = False,
    n_jobs: int | None = None,
    copy: bool = False,
    *,
    metric: str = DEFAULTS["metric"],
    key_added: str | None = None,
    **parameters: Any,
) -> "AnnData | None":
    """Maps the cells with the arguments and results of `scanpy.tl.tsne`, so that `scanpy.pl.tsne` draws them.

    Parameters
    ----------
    adata : AnnData
        The cells.
    n_pcs : int, optional
        How many columns of `X_pca`, or of `use_rep`, to use. 0 means `.X`.
    use_rep : str, optional
        "X" or a key of `.obsm`. By default `.X` if it has no more than `scanpy.settings.N_PCS` columns, and
        otherwise `X_pca`, which `scanpy.pp.pca` adds if it is missing.
    perplexity, early_exaggeration, metric
        As in `TSNE`.
    learning_rate : float or "auto", default="auto"
        "auto" runs the fast schedule. scanpy's own default, 1000, runs the classic one.
    random_state : int, RandomState or None, default=0
        The seed. None gives another map each time.
    use_fast_tsne : bool
        Has no effect.
    n_jobs : int, optional
        The number of threads; all cores if not given.
    copy : bool, default=False
        Return a changed copy of `adata`, and leave it as it is.
    key_added : str, optional
        The key of the map in `.obsm` and of the parameters in `.uns`; "X_tsne" and "tsne" if not given.
    **parameters
        Other parameters of `TSNE`, such as `n_components`.

    Examples
    --------
    >>> import scanpy, cauchymap
    >>> adata = scanpy.datasets.pbmc68k_reduced()
    >>> cauchymap.scanpy.tsne(adata)
    >>> adata.obsm["X_tsne"].shape
    (700, 2)
    """
    adata = adata.copy() if copy else adata
    shared: dict[str, Any] = {
        "perplexity": perplexity,
        "early_exaggeration": early_exaggeration,
        "learning_rate": learning_rate,
        "n_jobs": n_jobs,
        "metric": metric,
    }
    seed = np.random.default_rng() if random_state is None else random_state
    model = TSNE(random_state=seed, **shared, **parameters).fit(_representation(adata, use_rep, n_pcs))
    recorded = shared | {"perplexity": model.perplexity_, "n_jobs": threads_for(n_jobs), "use_rep": use_rep}
    adata.obsm[key_added or "X_tsne"] = model.embedding_
    adata.uns[key_added or "tsne"] = {"params": {k: v for k, v in recorded.items() if v is not None}}
    return adata if copy else None


def _representation(adata: "AnnData", use_rep: str | None, n_pcs: int | None) -> Matrix:
    # Where scanpy has not been imported, nobody has changed its setting.
    few = sys.modules["scanpy"].settings.N_PCS if "scanpy" in sys.modules else 50
    if use_rep is None:
        use_rep = "X" if n_pcs == 0 or adata.n_vars <= few else "X_pca"
        if use_rep == "X_pca" and use_rep not in adata.obsm:
            from scanpy.preprocessing import pca

            message = f"adata has {adata.n_vars} variables and no X_pca, so scanpy.pp.pca adds one"
            warnings.warn(f"{message}; give use_rep='X' to map .X as it is", stacklevel=3)
            pca(adata, n_comps=n_pcs)
    if use_rep in adata.obsm:
        matrix = adata.obsm[use_rep]
        if n_pcs is None:
            return matrix
        if n_pcs > matrix.shape[1]:
            raise ValueError(f"n_pcs is {n_pcs} and {use_rep} has {matrix.shape[1]} columns; ask for fewer")
        return getattr(matrix, "iloc", matrix)[:, :n_pcs]
    if use_rep != "X":
        raise ValueError(f"use_rep is {use_rep!r}; choose one of {', '.join(['X', *adata.obsm])}")
    return adata.to_memory().X if adata.isbacked else adata.X
