"""Placing new rows."""

import numpy as np
import pandas as pd
import pytest
from helpers import blobs
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier

from cauchymap import TSNE, Affinities

X, LABELS = blobs()


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("params", [{"n_components": 1}, {}, {"n_components": 3}, {"pca": 20}], ids=str)
def test_a_place_depends_on_its_row_alone_and_the_map_stays(digits, params, layout):
    (rows, labels), new = digits, layout(digits[0][1500:])
    model = TSNE(**params).fit(layout(rows[:1500]))
    fitted, together = model.embedding_.copy(), model.transform(new)
    assert_array_equal(np.vstack([model.transform(new[at : at + 1]) for at in range(40)]), together[:40])
    assert_array_equal(model.transform(new[::-1]), together[::-1])
    assert_array_equal(model.transform(layout(rows[:1500])), fitted)
    assert_array_equal(model.embedding_, fitted)
    assert KNeighborsClassifier(10).fit(fitted, labels[:1500]).score(together, labels[1500:]) > 0.88


def test_a_new_kind_of_row_is_marked_as_novel():
    known = LABELS < 2
    novelty = TSNE().fit(X[known][:150]).place(np.r_[X[known][150:], X[~known]]).novelty
    assert novelty[:50].max() < 2 < novelty[50:].min()


def test_new_rows_are_given_as_distances_after_a_precomputed_fit():
    model = TSNE(metric="precomputed").fit(cdist(X[:250], X[:250]), LABELS[:250])
    assert_array_equal(model.place(cdist(X[250:], X[:250])).labels, LABELS[250:])


@pytest.mark.parametrize(
    "form",
    [
        np.asarray,
        list,
        lambda y: y * 1.0,
        lambda y: y == 1,
        lambda y: pd.Categorical(np.array(list("cab"))[y]),
    ],
)
def test_labels_come_back_in_their_own_type_and_move_no_point(form):
    model = TSNE().fit(X[:250], form(LABELS[:250]))
    assert model.place(X[250:]).labels.tolist() == list(form(LABELS[250:]))
    assert_array_equal(model.embedding_, TSNE().fit_transform(X[:250]))


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_rows_without_a_label_get_no_vote(missing):
    model = TSNE().fit(X, [["a", "b", missing][label] for label in LABELS])
    assert model.place(X[:3] + 0.01).labels.tolist() == ["a", "b", None]


@pytest.mark.parametrize("target", [None, X[:, 0], X[:, :2]], ids=["none", "measured", "two columns"])
def test_a_target_that_is_not_classes_gives_no_labels(target):
    assert TSNE().fit(X, LABELS).fit(X, target).place(X[:3]).labels is None


def test_labels_of_another_length_are_reported():
    with pytest.warns(UserWarning, match="5 labels for 300 rows"):
        TSNE().fit(X, LABELS[:5])


def test_a_map_of_supplied_affinities_cannot_place():
    model = TSNE().fit(Affinities.from_weights(np.exp(-cdist(X, X))))
    with pytest.raises(ValueError, match="cannot place new rows"):
        model.transform(X)
