"""`plot`, and the command's pictures, sweeps and films."""

import io
import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from helpers import run_command
from PIL import Image
from scipy.spatial.distance import pdist

from cauchymap import TSNE, plot

SVG = "{http://www.w3.org/2000/svg}"
KINDS = np.repeat(["a", "b", "c"], 30)
X = np.random.default_rng(0).normal(size=(90, 4)) + np.repeat(np.eye(3, 4) * [[8], [12], [20]], 30, axis=0)
Y = X[:, :2]


def texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def dots(svg):
    """The centres of each panel's dots, which are in the same order in every panel."""
    groups = [list(group) for group in ElementTree.fromstring(svg).iter(f"{SVG}g") if len(group) > 1]
    return [np.array([[float(dot.get("cx")), float(dot.get("cy"))] for dot in group]) for group in groups]


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs the command beside `in.csv`, whose last row is empty, and gives its account or its error."""
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(X, columns=list("wxyz")).assign(kind=KINDS, name=[f"n{row}" for row in range(90)])
    table.loc[90] = [np.nan] * 4 + ["a", "empty"]
    table.to_csv("in.csv", index=False)

    def run(arguments, status=0):
        done = run_command(f"{arguments} --json", status)
        return done.stderr if status else json.loads(done.stdout)

    return run


def test_a_plot_is_saved_in_each_format(tmp_path):
    picture = plot(TSNE().fit(X), color=pd.Series(KINDS, name="kind"), width=500)
    for name in ["map.png", "map.SVG", "map.html"]:
        picture.save(tmp_path / name)
    assert Image.open(tmp_path / "map.png").width == 500
    assert {"kind", "a", "(30)"} <= set(texts((tmp_path / "map.SVG").read_bytes()))
    assert "<script" in (tmp_path / "map.html").read_text("utf-8")
    with pytest.raises(ValueError, match=r"must end in one of \.png"):
        picture.save(tmp_path / "map.jpg")
    with pytest.raises(FileNotFoundError):
        picture.save(tmp_path / "nowhere" / "map.png")


def test_a_notebook_gets_the_picture_or_the_page():
    assert Image.open(io.BytesIO(plot(Y)._repr_png_()[0])).format == "PNG"
    assert plot(Y)._repr_html_() is None
    assert "<iframe" in plot(Y, interactive=True)._repr_html_()


def test_text_stays_text():
    names = ["</text><script>", "a & b ]]>", "\x00\uffffЖ"]
    found = texts(plot(Y[:3], {"<b>": names}, names=names, title="<i>'\"").svg())
    assert {"</text><script>", "a & b ]]>", "  Ж", "<b>", "<i>'\""} <= set(found)


@pytest.mark.parametrize(
    ("color", "legend"),
    [
        ([10, 2, 2], ["2", "(2)", "10", "(1)"]),
        ([1.0, np.nan, 1.0], ["1", "(2)", "no value", "(1)"]),
        (["x", float("nan"), None], ["x", "(1)", "no value", "(2)"]),
        ([True, False, True], ["False", "(1)", "True", "(2)"]),
        (pd.Series([1, None, 1], dtype="Int64"), ["1", "(2)", "no value", "(1)"]),
        (pd.Categorical(["high", "low", "low"], ["low", "high"], True), ["low", "(2)", "high", "(1)"]),
        ([0.0, 0.5, 1.0], ["0", "0.2", "0.4", "0.6", "0.8", "1.0"]),
    ],
)
def test_values_become_a_legend(color, legend):
    assert [text for text in texts(plot(Y[:3], color, tags=False).svg()) if text] == legend


def test_neither_scale_nor_offset_changes_a_picture():
    for moved in [Y * 1e200, Y * 1e-200, Y + 1e9]:
        np.testing.assert_allclose(dots(plot(moved).svg()), dots(plot(Y).svg()), atol=0.11)


def test_aligned_maps_lie_alike():
    turned = Y @ [[0.6, 0.8], [0.8, -0.6]]
    left, right = dots(plot({"turned": turned, "as is": Y}, align=True).svg())
    assert np.ptp(left - right, axis=0).max() < 0.3


def test_trust_has_its_whole_scale():
    assert {"trust", "0", "1.0"} <= set(texts(plot(Y, "trust", data=X).svg()))


def test_many_dots_become_an_image_in_an_svg():
    svg = plot(np.random.default_rng(0).random((80_000, 2)), title="many", width=300).svg()
    assert len(svg) < 2e6
    assert len(ElementTree.fromstring(svg).findall(f"{SVG}image")) == 1
    assert texts(svg) == ["many"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"y": []}, "give a row of coordinates"),
        ({"y": [[0, np.inf]]}, "row 0, column 1"),
        ({"y": TSNE()}, "fitted estimator"),
        ({"y": {"a": Y, "b": Y[1:]}}, "same rows"),
        ({"y": Y, "color": KINDS[1:]}, "each of the 90 rows"),
        ({"y": Y, "color": "kind"}, "no annotation"),
        ({"y": Y, "color": "trust"}, "give it as data"),
        ({"y": Y, "color": KINDS, "color_as": "numbers"}, "not all numbers"),
        ({"y": Y, "width": 10**6}, "100 to 10000"),
        ({"y": dict.fromkeys(range(101), Y)}, "at most 100"),
    ],
)
def test_bad_input_is_explained(arguments, words):
    with pytest.raises(ValueError, match=words):
        plot(**arguments).png()


def test_a_sweep_holds_the_maps_that_embed_makes(command, tmp_path):
    account = command("sweep in.csv --perplexity 4,20 -o s.csv -o s.svg -o s.npy -o s.html")
    table = pd.read_csv("s.csv")
    assert [one.get("perplexity") for one in account["maps"]] == [4, 20, None]
    assert np.load("s.npy").shape == (91, 6)
    assert table.iloc[90, :6].isna().all()
    for flags, axes in [("--perplexity 4", "tsne._perplexity4"), ("--algorithm pca", "pca.")]:
        command(f"embed in.csv {flags} -o e.npy")
        swept, alone = table.filter(regex=axes)[:90], np.load("e.npy")[:90]
        assert np.corrcoef(pdist(swept), pdist(alone))[0, 1] > 0.95
    found = texts((tmp_path / "s.svg").read_bytes())
    assert {"t-SNE, perplexity 4", "t-SNE, perplexity 20", "PCA"} <= set(found)
    assert sum("accuracy" in text for text in found) == 3


def test_a_sweep_of_seeds_is_aligned(command):
    command("sweep in.csv --seed 1,2,2,3 --init random --without-pca --island-columns -o s.csv")
    table = pd.read_csv("s.csv")[:90]
    first, *others = (table.filter(regex=f"tsne.*seed{seed}").to_numpy() for seed in (1, 2, 3))
    assert table.filter(regex="^trust_").shape[1] == 3
    for other in others:
        # No further turn or mirror fits better just when this product is symmetric and positive.
        product = other.T @ first
        assert abs(product[0, 1] - product[1, 0]) < 1e-3 * product.trace()
        assert np.linalg.det(product) > 0


def test_filming_changes_no_point(command, tmp_path):
    command("embed in.csv -o plain.csv")
    command("embed in.csv -o filmed.csv -o f.gif -o f.svg --snapshots 50,7 --width 200")
    plain, filmed = pd.read_csv("plain.csv"), pd.read_csv("filmed.csv")
    assert filmed[plain.columns].equals(plain)
    assert filmed["tsne1_step7"].std() < filmed["tsne1"].std()
    assert len(dots((tmp_path / "f.svg").read_bytes())) == 3
    film = Image.open("f.gif")
    first = np.array(film.convert("RGB"))
    film.seek(film.n_frames - 1)
    assert 40 < film.n_frames <= 61
    assert (np.array(film.convert("RGB")) != first).any()


def test_the_flags_choose_colours_and_names(command, tmp_path):
    command("embed in.csv -o p.svg --color x --color trust --color kind --color-order c,a --names name")
    assert {"x", "trust", "other", "n0"} <= set(texts((tmp_path / "p.svg").read_bytes()))
    command("embed in.csv -o p.csv")
    assert "kind" in texts(plot(pd.read_csv("p.csv"), "kind").svg())


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("embed in.csv --snapshots 9999", 1, "give steps from 1"),
        ("embed in.csv --seed 1,2", 2, "sweep"),
        ("embed in.csv --width 5", 2, "100 to 10000"),
        ("embed in.csv --names nobody", 1, "not a column"),
        ("sweep in.csv --perplexity 5,200", 1, "below 90"),
    ],
)
def test_a_bad_request_writes_nothing(command, tmp_path, arguments, status, words):
    assert words in command(arguments, status)
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_a_sweeps_table_is_plotted_as_its_maps(command):
    command("sweep in.csv --perplexity 5,10 -o sweep.csv")
    assert {"perplexity5", "perplexity10", "pca"} <= set(
        texts(plot(pd.read_csv("sweep.csv"), color="kind").svg())
    )


def test_trust_is_judged_by_the_estimators_metric():
    model = TSNE(metric="cosine").fit(X)
    drawn = plot(model, color="trust", data=X).png()
    assert drawn == plot(model.embedding_, color="trust", data=X, metric="cosine").png()
    assert drawn != plot(model.embedding_, color="trust", data=X).png()
