"""TSNE stands in for scikit-learn's."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import accuracy, blobs, recall
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import manifold
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from cauchymap import TSNE

X, LABELS = blobs(120)


@estimator_checks.parametrize_with_checks([TSNE(), TSNE(learning_rate=100, max_iter=60, method="exact")])
def test_the_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_get_feature_names_out_error",
        "check_global_output_transform_pandas",
        "check_global_set_output_transform_polars",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
    ],
)
def test_the_checks_that_scikit_learn_keeps_for_its_own_estimators(check):
    getattr(estimator_checks, check)("TSNE", TSNE())


def test_every_parameter_and_attribute_is_there():
    theirs = manifold.TSNE(max_iter=250)
    frame = pd.DataFrame(X).add_prefix("x")
    ours = TSNE(**theirs.get_params()).fit(frame)
    fitted = [name for name in vars(theirs.fit(frame)) if name.endswith("_")]
    assert len(fitted) >= 6
    assert [name for name in fitted if not hasattr(ours, name)] == []
    assert ours.learning_rate_ == theirs.learning_rate_
    assert ours.embedding_.dtype == theirs.embedding_.dtype
    assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())


def test_the_defaults_differ_only_where_documented():
    ours, theirs = TSNE().get_params(), manifold.TSNE().get_params()
    assert {name for name in theirs if ours[name] != theirs[name]} == {"perplexity", "max_iter"}


@pytest.mark.parametrize(
    "params",
    [
        {"n_components": 0},
        {"n_components": -1},
        {"n_components": 2.0},
        {"perplexity": 0},
        {"perplexity": "high"},
        {"perplexity": np.nan},
        {"perplexity": 120},
        {"early_exaggeration": 0.5},
        {"learning_rate": 0},
        {"learning_rate": "fast"},
        {"max_iter": -1},
        {"max_iter": 300.5},
        {"n_iter_without_progress": -2},
        {"min_grad_norm": -1},
        {"metric": "nearness"},
        {"metric": 3},
        {"metric_params": 3},
        {"init": "grid"},
        {"init": None},
        {"verbose": -1},
        {"random_state": -1},
        {"random_state": "seed"},
        {"method": "quick"},
        {"angle": 1.5},
        {"n_jobs": 1.5},
        {"n_jobs": 0},
    ],
    ids=str,
)
def test_a_bad_parameter_raises_the_same_kind_of_error_and_is_named(params):
    with pytest.raises(ValueError) as theirs:  # noqa: PT011
        manifold.TSNE(**params).fit(X)
    with pytest.raises(type(theirs.value), match=f"^{next(iter(params))} is "):
        TSNE(**params).fit(X)


def test_a_copied_max_iter_costs_nothing_and_a_low_one_caps():
    plain = TSNE().fit(X)
    assert_array_equal(TSNE(max_iter=1000).fit_transform(X), plain.embedding_)
    assert TSNE(max_iter=40).fit(X).n_iter_ == 40 < plain.n_iter_ < 1000


@pytest.mark.parametrize("method", ["exact", "barnes_hut"])
def test_the_classic_schedule_reaches_scikit_learns_divergence(digits, method):
    rows, params = (
        digits[0][:300],
        {"learning_rate": 100.0, "perplexity": 20, "max_iter": 500, "method": method},
    )
    ours, theirs = TSNE(**params).fit(rows), manifold.TSNE(random_state=0, **params).fit(rows)
    assert ours.n_iter_ == 500
    assert ours.kl_divergence_ == pytest.approx(theirs.kl_divergence_, rel=0.1)
    assert recall(rows, ours.embedding_) > recall(rows, theirs.embedding_) - 0.02


def test_the_learning_rate_is_in_scikit_learns_units(monkeypatch):
    start = np.random.default_rng(0).normal(size=(len(X), 2)).astype(np.float32)
    theirs = manifold.TSNE(method="exact", learning_rate=10.0, init=start.copy(), max_iter=250)
    descend, steps = manifold._t_sne._gradient_descent, iter([5, 0])
    shortened = lambda *args, **options: descend(*args, **options | {"max_iter": next(steps)})  # noqa: E731
    monkeypatch.setattr(manifold._t_sne, "_gradient_descent", shortened)
    ours = TSNE(method="exact", learning_rate=10.0, init=start, max_iter=5).fit_transform(X)
    expected = theirs.fit_transform(X)
    assert np.abs(expected - start).max() > 0.1
    assert_allclose(ours - ours.mean(axis=0), expected - expected.mean(axis=0), atol=0.02)


@pytest.mark.parametrize(
    "change", [{"momentum": 0}, {"early_momentum": 0.9}, {"gains": False}, {"early_steps": 0}]
)
def test_each_part_of_the_classic_schedule_can_be_changed(change):
    usual = TSNE(learning_rate=50, max_iter=400)
    changed = clone(usual).set_params(**change).fit_transform(X)
    assert not np.array_equal(changed, usual.fit_transform(X))
    assert accuracy(changed, LABELS) == 1


def test_momentum_needs_the_classic_schedule():
    with pytest.raises(ValueError, match="give a learning_rate too"):
        TSNE(momentum=0.5).fit(X)


def test_seeds():
    fit = lambda **params: TSNE(**params).fit_transform(X)  # noqa: E731
    assert_array_equal(fit(), fit())
    assert_array_equal(fit(random_state=np.random.RandomState(3)), fit(random_state=np.random.RandomState(3)))
    assert not np.array_equal(fit(random_state=1), fit(random_state=np.int64(2)))
    assert not np.array_equal(fit(init="random"), fit(init="random"))


def test_a_pipeline_classifies_held_out_rows(digits):
    pipeline = make_pipeline(StandardScaler(), TSNE(), KNeighborsClassifier())
    assert cross_val_score(pipeline, *digits, cv=3).mean() > 0.88


def test_a_pipeline_passes_a_neighbour_graph():
    pipeline = make_pipeline(KNeighborsTransformer(n_neighbors=31), TSNE(metric="precomputed", perplexity=10))
    embedding = pipeline.fit_transform(X)
    assert accuracy(embedding, LABELS) == 1
    assert_array_equal(pipeline.transform(X[:5]), embedding[:5])


def test_set_output_gives_frames():
    frame = pd.DataFrame(X, index=range(1000, 1120))
    result = TSNE().set_output(transform="pandas").fit_transform(frame)
    assert result.columns.tolist() == ["tsne0", "tsne1"]
    assert result.index.equals(frame.index)
    assert isinstance(TSNE().set_output(transform="polars").fit(X).transform(X[:3]), pl.DataFrame)


@pytest.mark.parametrize("metric", ["euclidean", "canberra"])
def test_a_pickled_model_places_rows_alike(metric):
    model = TSNE(metric=metric).fit(X[:100], LABELS[:100])
    for before, after in zip(
        model.place(X[95:]), pickle.loads(pickle.dumps(model)).place(X[95:]), strict=True
    ):
        assert_array_equal(before, after)


def test_an_unfitted_model_says_so():
    with pytest.raises(NotFittedError):
        TSNE().transform(X)


def test_a_failed_fit_leaves_the_last_one_whole():
    model = TSNE().fit(X)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(np.full((10, 2), np.nan))
    assert_array_equal(model.transform(X), model.embedding_)
