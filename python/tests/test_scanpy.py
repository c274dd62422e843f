"""`cauchymap.scanpy.tsne` beside the real scanpy."""

import inspect

import anndata
import matplotlib
import numpy as np
import pandas as pd
import pytest
import scanpy
from helpers import accuracy, blobs
from numpy.testing import assert_array_equal
from scipy import sparse

import cauchymap
from cauchymap import TSNE

matplotlib.use("agg")
X, LABELS = blobs(150, 60)


@pytest.fixture
def adata():
    cells = anndata.AnnData(sparse.csr_matrix(np.maximum(X, 0), dtype=np.float32))
    cells.obs["kind"] = pd.Categorical(LABELS.astype(str))
    cells.obsm["X_pca"], cells.obsm["other"] = X[:, :20], X[:, 20:30]
    return cells


def test_it_takes_every_argument_of_scanpys():
    ours, theirs = (inspect.signature(tsne).parameters for tsne in [cauchymap.scanpy.tsne, scanpy.tl.tsne])
    assert set(theirs) <= set(ours)


def test_it_leaves_what_scanpy_leaves_and_scanpy_draws_and_writes_it(adata, tmp_path):
    theirs = scanpy.tl.tsne(adata, copy=True)
    assert cauchymap.scanpy.tsne(adata) is None
    ours, expected = adata.obsm["X_tsne"], theirs.obsm["X_tsne"]
    assert (ours.shape, ours.dtype) == (expected.shape, expected.dtype)
    assert adata.uns["tsne"]["params"].keys() == theirs.uns["tsne"]["params"].keys()
    assert accuracy(ours, LABELS) == 1
    assert_array_equal(scanpy.pl.tsne(adata, color="kind", show=False).collections[0].get_offsets(), ours)
    adata.write_h5ad(tmp_path / "cells.h5ad")
    assert anndata.read_h5ad(tmp_path / "cells.h5ad").uns["tsne"]["params"]["perplexity"] == 30


@pytest.mark.parametrize(
    "choice",
    [
        {},
        {"n_pcs": 5},
        {"n_pcs": 0},
        {"use_rep": "X"},
        {"use_rep": "other"},
        {"use_rep": "other", "n_pcs": 3},
    ],
)
@pytest.mark.parametrize("genes", [60, 50])
def test_it_chooses_the_matrix_that_scanpy_does(adata, choice, genes):
    adata = adata[:, :genes].copy()
    chosen = scanpy.tools._utils._choose_representation(adata, **choice)
    cauchymap.scanpy.tsne(adata, **choice)
    assert_array_equal(adata.obsm["X_tsne"], TSNE().fit_transform(chosen))


def test_missing_components_are_added(adata):
    del adata.obsm["X_pca"]
    with pytest.warns(UserWarning, match="no X_pca"):
        cauchymap.scanpy.tsne(adata, n_pcs=10)
    assert_array_equal(adata.obsm["X_tsne"], TSNE().fit_transform(adata.obsm["X_pca"]))
    assert adata.obsm["X_pca"].shape == (150, 10)


def test_copy_key_added_and_other_parameters(adata):
    result = cauchymap.scanpy.tsne(adata, copy=True, key_added="deep", n_components=3, learning_rate=100)
    assert result.obsm["deep"].shape == (150, 3)
    assert result.uns["deep"]["params"]["learning_rate"] == 100
    assert "deep" not in adata.obsm


@pytest.mark.parametrize(
    ("choice", "message"), [({"use_rep": "umap"}, "X_pca, other"), ({"n_pcs": 21}, "has 20")]
)
def test_a_matrix_that_is_not_there_is_named(adata, choice, message):
    with pytest.raises(ValueError, match=message):
        cauchymap.scanpy.tsne(adata, **choice)
