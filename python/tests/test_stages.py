"""The stages as values, the callback and the progress bar."""

import sys

import numpy as np
import pytest
from helpers import accuracy, blobs
from numpy.testing import assert_array_equal

from cauchymap import TSNE, Affinities

X, LABELS = blobs(600)


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"metric": "cosine", "n_components": 3},
        {"pca": 4},
        {"learning_rate": 80, "max_iter": 330},
        {"metric": "canberra"},
    ],
    ids=str,
)
def test_a_run_in_stages_equals_an_unbroken_one(params):
    whole, tsne = TSNE(**params).fit(X), TSNE(**params)
    neighbors = tsne.neighbors(X)
    affinities = tsne.affinities(neighbors)
    descent = tsne.descent(affinities).advance(7).advance(60)
    assert (descent.step, descent.finished) == (67, False)
    assert descent.kl_divergence() > whole.kl_divergence_
    assert_array_equal(descent.finish().embedding, whole.embedding_)
    assert (descent.step, descent.kl_divergence()) == (whole.n_iter_, whole.kl_divergence_)
    assert_array_equal(affinities.bandwidths, whole.bandwidths_)
    assert not hasattr(tsne, "embedding_")
    for stage in [neighbors, affinities]:
        assert_array_equal(tsne.fit_transform(stage), whole.embedding_)
        assert_array_equal(tsne.transform(X[:9] + 0.1), whole.transform(X[:9] + 0.1))


def test_one_search_serves_lower_perplexities():
    neighbors = TSNE(perplexity=50).neighbors(X)
    for perplexity in [5, 30]:
        tsne = TSNE(perplexity=perplexity)
        assert abs(tsne.affinities(neighbors).joint() - tsne.affinities(X).joint()).sum() < 1e-3
    with pytest.raises(ValueError, match="with 150 neighbours a row"):
        TSNE(perplexity=200).fit(neighbors)


def test_supplied_weights_are_made_symmetric_and_sum_to_one():
    weights = np.random.default_rng(0).uniform(size=(20, 20))
    expected = (weights + weights.T) * (1 - np.eye(20))
    assert np.allclose(Affinities.from_weights(weights).joint().toarray(), expected / expected.sum())
    model = TSNE().fit(Affinities.from_weights(TSNE().affinities(X).joint()))
    assert accuracy(model.embedding_, LABELS) == 1
    assert model.perplexity_ is model.bandwidths_ is None


def test_a_callback_sees_the_map_and_changes_nothing():
    seen = {}
    model = TSNE(callback=seen.__setitem__, callback_every=25).fit(X)
    assert list(seen) == sorted({*range(25, model.n_iter_, 25), model.n_iter_})
    assert_array_equal(seen[50], TSNE().descent(X).advance(50).embedding)
    assert_array_equal(model.embedding_, TSNE().fit_transform(X))


def test_a_callback_stops_a_run_which_can_go_on():
    tsne = TSNE(callback=lambda step, _: step == 30)
    assert tsne.fit(X).n_iter_ == 30
    descent = tsne.descent(X).finish()
    assert_array_equal(descent.embedding, tsne.embedding_)
    assert_array_equal(descent.finish().embedding, TSNE().fit_transform(X))


def test_an_error_in_a_callback_is_raised():
    with pytest.raises(ZeroDivisionError):
        TSNE(callback=lambda step, _: step / 0).fit(X)


def test_nothing_is_printed_unasked(capfd):
    TSNE().fit(X).transform(X)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("place", ["log", "terminal", "notebook"])
def test_the_progress_bar_is_redrawn_only_where_somebody_watches(place, capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: place == "terminal")
    monkeypatch.setitem(sys.modules, "ipykernel", None)
    if place != "notebook":
        monkeypatch.delitem(sys.modules, "ipykernel")
    model = TSNE(verbose=1).fit(X)
    printed = capsys.readouterr().out
    assert ("\r" in printed) == (place != "log")
    shown = [line.split("\r")[-1].split() for line in printed.split("\n")]
    assert [(words[1], words[3]) for words in shown[:3]] == [
        (s, "100%") for s in ["neighbors", "affinities", "descent"]
    ]
    assert f"{model.kl_divergence_:f}" in printed
