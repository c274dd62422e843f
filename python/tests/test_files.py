"""Preparation, the model file and the command: the same at both doors."""

import datetime
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import ROOT, accuracy, blobs, run_command, run_python
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

import cauchymap
from cauchymap import TSNE, load, prepare

X, LABELS = blobs(200, 4)
KINDS = np.array(["adelie", "gentoo", "emperor"])[LABELS]

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def command(line, status=0):
    return run_command(line, status).stdout


@pytest.fixture
def birds():
    """A frame with an identifier, a date, a label, columns in different units and gaps, also as birds.csv."""
    frame = pd.DataFrame((X * [1, 10, 1000, 0.1]).round(3), columns=["bill", "wing", "mass", "toe"])
    frame.insert(0, "ring", [f"{row * 7:04}" for row in range(200)])
    frame["seen"] = pd.date_range("2020-01-01", periods=200)
    frame["species"] = KINDS
    frame.loc[::17, "wing"] = np.nan
    frame.loc[[5, 6, 199], ["bill", "wing", "mass", "toe"]] = np.nan
    frame.to_csv("birds.csv", index=False)
    return frame


def as_polars(frame):
    columns = {name: column.to_numpy() for name, column in frame.items()}
    return pl.DataFrame(
        {name: v.tolist() if v.dtype == object else v for name, v in columns.items()}, nan_to_null=True
    )


@pytest.mark.parametrize(
    "form", [lambda _: "birds.csv", pd.DataFrame, pd.DataFrame.convert_dtypes, as_polars]
)
def test_a_path_or_a_frame_gives_the_commands_map(birds, form):
    command("embed birds.csv -o map.npy")
    before, table = birds.copy(), prepare(form(birds))
    assert (table.features, table.label) == (["bill", "wing", "mass", "toe"], "species")
    assert table.roles["seen"] == "date"
    assert table.annotations["ring"][1] == "0007"
    assert table.empty_rows.tolist() == [5, 6, 199]
    assert "z-score" in repr(table)
    model = TSNE().fit(table)
    assert_array_equal(model.embedding_, np.load("map.npy"))
    assert_array_equal(np.isnan(model.bandwidths_), np.isnan(model.embedding_[:, 0]))
    assert_array_equal(model.transform(form(birds)), model.transform(table))
    assert birds.equals(before)


def test_decisions_are_overridden_as_by_the_commands_flags(birds):
    birds.to_csv("titled.csv", sep=";", decimal=",", index=False)
    command("embed birds.csv -o map.npy --exclude toe --scale min-max --fill mean --metric manhattan")
    table = prepare(
        Path("titled.csv"), separator=";", exclude="toe", scale="min-max", fill="mean", metric="manhattan"
    )
    assert_array_equal(TSNE().fit_transform(table), np.load("map.npy"))


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"title": KINDS, "embedding": list(np.tile(X, 20))}),
        pl.DataFrame({"title": KINDS, "embedding": np.tile(X, 20)}),
        pl.DataFrame({"title": KINDS, "embedding": np.tile(X, 20).tolist()}).lazy(),
    ],
    ids=["pandas", "polars array", "polars list"],
)
def test_a_column_of_vectors_is_compared_by_cosine(frame):
    table = prepare(frame)
    assert table.metric == "cosine"
    assert_array_equal(TSNE().fit_transform(table), TSNE(metric="cosine").fit_transform(table.matrix))
    assert_array_equal(table.matrix, np.tile(X, 20))


def test_odd_columns_of_a_frame_are_annotations():
    frame = pd.DataFrame(
        X, columns=list("abcd"), index=pd.Index([f"r{row}" for row in range(200)], name="name")
    )
    frame["batch"], frame["flag"] = pd.Categorical(LABELS * 10), LABELS == 1
    frame["day"] = [datetime.date(2020, 1, 1 + label) for label in LABELS]
    frame["tags"] = [["x"] * label for label in LABELS]
    frame["serial"] = 2**60 + np.arange(200)
    table = prepare(frame)
    assert table.features == list("abcd")
    assert (table.annotations["name"][3], table.annotations["serial"][1]) == ("r3", str(2**60 + 1))


def test_tables_of_distances_and_of_edges():
    pd.DataFrame(cdist(X, X), index=[f"r{row}" for row in range(200)]).rename(columns="r{}".format).to_csv(
        "d.csv"
    )
    assert accuracy(TSNE().fit_transform(prepare("d.csv", metric="precomputed")), LABELS) == 1
    edges = pd.DataFrame(
        [(f"n{a}", f"n{b}") for a in range(60) for b in range(a) if a % 3 == b % 3], columns=["a", "b"]
    )
    graph = prepare(edges, graph="affinities")
    groups = np.array([int(node[1:]) % 3 for node in graph.annotations["node"]])
    assert accuracy(TSNE().fit_transform(graph), groups) == 1


@pytest.mark.parametrize(
    ("attempt", "error", "message"),
    [
        (lambda _: prepare("absent.csv"), FileNotFoundError, "absent.csv"),
        (lambda _: prepare("birds.csv", label="genus"), ValueError, "genus"),
        (lambda _: prepare("birds.csv", scale="big"), ValueError, "scale .*z-score"),
        (lambda _: prepare("birds.csv", sheets=1), TypeError, "sheets"),
        (lambda birds: prepare(birds, transpose=True), TypeError, "for reading a file"),
        (lambda _: TSNE().fit("birds.csv"), ValueError, "cauchymap.prepare"),
        (lambda birds: TSNE().fit(birds), (TypeError, ValueError), "cauchymap.prepare"),
        (
            lambda birds: TSNE().fit(prepare(birds)).transform(prepare(birds[:50])),
            ValueError,
            "prepared unlike",
        ),
        (
            lambda birds: TSNE().fit(prepare(birds)).transform(birds.drop(columns="toe")),
            ValueError,
            "lacks.*toe",
        ),
        (lambda _: TSNE(metric="canberra").fit(X).save("m"), ValueError, "pickle"),
        (lambda _: TSNE().fit(X).save("absent/m"), FileNotFoundError, "absent"),
    ],
)
def test_a_mistake_is_named(birds, attempt, error, message):
    with pytest.raises(error, match=message):
        attempt(birds)


@pytest.mark.parametrize("door", ["python", "command"])
def test_a_prepared_model_gives_the_same_bits_at_both_doors(birds, door):
    birds[:150].to_csv("old.csv", index=False)
    new = birds[150:].drop(columns="species").iloc[:, ::-1]
    new.to_csv("new.csv", index=False)
    fitted = TSNE().fit(prepare("old.csv"))
    fitted.save("model") if door == "python" else command("embed old.csv -o map.csv --save model")
    expected, loaded = fitted.place(new), load("model")
    assert expected.labels.tolist() == [*KINDS[150:199], None]
    for placed in [loaded.place("new.csv"), loaded.place(new), pickle.loads(pickle.dumps(fitted)).place(new)]:
        for part, expected_part in zip(placed, expected, strict=True):
            assert_array_equal(part, expected_part)
    assert_array_equal(
        np.vstack([loaded.transform(new[at : at + 1]) for at in range(50)]), expected.embedding
    )
    assert (loaded.kl_divergence_, loaded.n_iter_) == (fitted.kl_divergence_, fitted.n_iter_)
    assert_array_equal(loaded.embedding_, fitted.embedding_)

    command("transform model new.csv -o placed.csv")
    placed = pd.read_csv("placed.csv")
    assert_array_equal(placed[["tsne1", "tsne2", "novelty"]].to_numpy(np.float32), np.c_[expected[:2]])
    assert placed.predicted_species[:49].tolist() == KINDS[150:199].tolist()


@pytest.mark.parametrize(
    ("layout", "params"),
    [
        (np.asarray, {}),
        (np.float32, {"n_components": 3, "pca": 20}),
        (sparse.csr_matrix, {"metric": "cosine"}),
    ],
    ids=["dense", "reduced", "sparse"],
)
def test_a_model_of_an_array_gives_the_same_bits_elsewhere(digits, layout, params):
    rows, labels = layout(digits[0] / 3), digits[1]
    model = TSNE(early_steps=40, **params).fit(rows[:1500], labels[:1500])
    model.save(Path("model"))
    expected, new = model.place(rows[1500:]), "new.npz" if sparse.issparse(rows) else "new.npy"
    (sparse.save_npz if sparse.issparse(rows) else np.save)(new, rows[1500:])
    code = """
        import sys, numpy, scipy.sparse, cauchymap
        model, path = cauchymap.load("model"), sys.argv[1]
        new = (scipy.sparse.load_npz if path.endswith("z") else numpy.load)(path)
        singly = [model.transform(new[at : at + 1]) for at in range(new.shape[0])]
        numpy.save("rows.npy", numpy.vstack(singly))
    """
    run_python(code, new)
    command(f"transform model {new} -o placed.npy")
    for embedding in [np.load("rows.npy"), np.load("placed.npy"), load("model").transform(new)]:
        assert_array_equal(embedding, expected.embedding)
    assert_array_equal(load("model").place(rows[1500:]).labels, expected.labels, strict=True)
    assert load("model").get_params() == model.get_params()


@pytest.mark.parametrize(
    "labels", [LABELS, LABELS * 1.0, LABELS == 1, LABELS.astype(str)], ids=lambda y: y.dtype.kind
)
def test_names_and_the_type_of_labels_are_kept(labels):
    frame = pd.DataFrame(X, columns=list("abcd"))
    TSNE().fit(frame, labels).save("model")
    assert load("model").feature_names_in_.tolist() == list("abcd")
    assert load("model").place(frame).labels.tolist() == labels.tolist()
    assert load("model").classes_.dtype.kind == labels.dtype.kind


def test_a_damaged_file_is_a_clear_error():
    TSNE().fit(X).save("model")
    whole = Path("model").read_bytes()
    for damaged in [whole[:-100], whole[:2000] + b"?!" + whole[2002:], b""]:
        Path("model").write_bytes(damaged)
        with pytest.raises(ValueError, match="damaged"):
            load("model")


def test_the_script_maps_the_digits_and_reports_its_status():
    Path("digits.csv").write_bytes((ROOT / "examples/digits.csv").read_bytes())
    command("embed digits.csv")
    assert Path("digits_tsne.png").read_bytes().startswith(b"\x89PNG")
    assert cauchymap.__version__ in command("--version")
    command("embed absent.csv", status=1)
    command("embed", status=2)


def test_the_script_imports_no_numpy():
    assert run_python("import sys, cauchymap.__main__; print('numpy' in sys.modules)") == "False\n"


def test_logarithms_are_not_placed_on_a_map_of_raw_counts():
    counts = pd.DataFrame(np.random.default_rng(0).poisson(0.7, (120, 150))).add_prefix("gene")
    model = TSNE().fit(prepare(counts, recipe="counts"))
    assert_array_equal(model.transform(counts), model.embedding_)
    with pytest.raises(ValueError, match="fitted on raw counts, and these rows hold logarithms"):
        model.transform(np.log1p(counts))


def test_counters_that_merely_overlap_do_not_match_annotations():
    pd.DataFrame(X).add_prefix("x").rename_axis("row").to_csv("rows.csv")
    pd.DataFrame({"number": range(1, 201), "kind": KINDS}).to_csv("kinds.csv", index=False)
    assert list(prepare("rows.csv", annotations="kinds.csv").annotations["kind"]) == list(KINDS)


def test_codes_that_look_like_numbers_stay_as_they_are_spelled():
    codes = {"diagnosis": ["008.45", "250.01"] * 100, "phone": ["+4912345678", "+3312345678"] * 100}
    pd.DataFrame(X).add_prefix("x").assign(**codes).to_csv("rows.csv", index=False)
    command("embed rows.csv --features x* -o map.parquet")
    assert pd.read_parquet("map.parquet")[list(codes)].to_dict("list") == codes


def test_island_names_are_text_in_each_table(birds):
    command("embed birds.csv --island-columns -o map.csv -o map.parquet -o map.xlsx -o map.npy")
    tables = [pd.read_csv("map.csv"), pd.read_parquet("map.parquet"), pd.read_excel("map.xlsx")]
    names = [list(table["island_name"].fillna("")) for table in tables]
    assert names[0] == names[1] == names[2]
    assert [row for row, name in enumerate(names[0]) if not name] == [5, 6, 199]
    assert len(set(names[0])) == 4
    assert np.load("map.npy").shape == (200, 2)


def test_one_column_of_text_is_not_taken_for_a_survey():
    Path("rows.csv").write_text(
        "a title\n" * 400 + "a,b\n" + "".join(f"{a:.3},{b:.3}\n" for a, b in X[:50, :2])
    )
    with pytest.raises(ValueError, match="no column holds measurements"):
        prepare("rows.csv")
    assert len(prepare("rows.csv", skip_lines=400)) == 50
