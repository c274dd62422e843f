"""What `plot` puts in the interactive page. The page itself is tested in web/tests."""

import base64
import json
import re
import zlib
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from helpers import run_command
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.neighbors import NearestNeighbors

from cauchymap import TSNE, plot, prepare

X, KINDS = make_blobs(120, n_features=4, centers=3, random_state=1)
Y = TSNE().fit_transform(X)
TYPES = {"u8": "u1", "u16": "<u2", "u32": "<u4", "f32": "<f4", "f64": "<f8"}


def unpacked(page):
    data = zlib.decompress(base64.b64decode(re.search(r'id="data"[^>]*>([^<]*)<', page)[1]))
    start = 4 + int.from_bytes(data[:4], "little")

    def revive(item):
        if set(item) != {"type", "start", "length"}:
            return item
        kind = np.dtype(TYPES[item["type"]])
        planes = np.frombuffer(data, "u1", kind.itemsize * item["length"], start + item["start"])
        return planes.reshape(kind.itemsize, -1).T.copy().view(kind).ravel()

    return json.loads(data[4:start], object_hook=revive)


def texts(column):
    return [column["texts"][code] for code in column["codes"]]


def test_a_page_holds_the_findings_and_no_features_unless_asked(tmp_path):
    plot(Y, color=KINDS, data=X).save(tmp_path / "map.html")
    page = unpacked((tmp_path / "map.html").read_text("utf-8"))
    np.testing.assert_array_equal(page["maps"][0]["coordinates"], Y.ravel())
    assert texts(page["columns"][0]) == [str(kind) for kind in KINDS]
    assert page["color"] == page["columns"][0]["name"]
    nearest = NearestNeighbors(n_neighbors=10).fit(X).kneighbors()[1]
    np.testing.assert_array_equal(page["neighbors"]["rows"], nearest.ravel())
    assert [island["supported"] for island in page["maps"][0]["findings"]["islands"]] == [True] * 3
    assert page["features"] is None
    assert "features=True" in page["contents"]


@pytest.mark.parametrize("form", [lambda x: pd.DataFrame(x, columns=list("abcd")), sparse.csr_matrix])
def test_features_go_in_as_they_are(form):
    x = np.maximum(X, 0)
    features = unpacked(plot(Y, data=form(x), features=True).html())["features"]
    if "offsets" in features:
        held = sparse.csr_matrix((features["values"], features["indices"], features["offsets"]), x.shape)
        np.testing.assert_array_equal(held.toarray(), x)
    else:
        np.testing.assert_array_equal(features["values"], x.ravel())
        assert features["names"] == list("abcd")


def test_features_need_data():
    with pytest.raises(ValueError, match="give them as data"):
        plot(Y, features=True).html()


def test_an_empty_row_keeps_its_place():
    prepared = prepare(pd.DataFrame(np.insert(X, 1, np.nan, axis=0), columns=list("abcd")))
    page = unpacked(plot(TSNE().fit_transform(prepared), data=prepared, features=True).html())
    for array in (page["maps"][0]["coordinates"], page["features"]["values"]):
        assert np.flatnonzero(np.isnan(array.reshape(121, -1)[:, 0])).tolist() == [1]
    assert page["features"]["names"] == list("abcd")
    assert 1 not in page["neighbors"]["rows"]


def test_annotations_keep_their_digits_and_their_kind_of_colour():
    table = {"id": 2**60 + np.arange(120), "dose": KINDS}
    page = unpacked(plot(Y, color="dose", color_as="numbers", names="id", annotations=table).html())
    columns = {column["name"]: column for column in page["columns"]}
    assert texts(columns["id"]) == [str(number) for number in table["id"]]
    assert page["columns"][page["names"]]["name"] == "id"
    assert columns["dose"]["range"]["ends"] == [0, 2]


def test_ordered_classes_keep_their_order():
    order = ["never", "sometimes", "always"]
    (column,) = unpacked(
        plot(Y, color=pd.Series(pd.Categorical.from_codes(KINDS, order, ordered=True))).html()
    )["columns"]
    assert [order[place] for place in column["classes"]["of"]] == column["texts"]


def test_a_notebook_gets_one_sandboxed_frame_that_holds_the_page():
    shown = plot(Y, color=['"></iframe><img onerror=1>'] * 120, title="</script>", interactive=True)
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(shown._repr_html_())
    ((tag, attributes),) = tags
    assert (tag, attributes["sandbox"]) == ("iframe", "allow-scripts allow-downloads")
    assert attributes["srcdoc"] == shown.html()


def test_a_page_of_new_rows_has_every_fitted_row_once(tmp_path):
    table = pd.DataFrame(X, columns=list("abcd")).assign(kind=np.array(list("xyz"))[KINDS])
    table[:100].to_csv(tmp_path / "old.csv", index=False)
    table.loc[119, list("abcd")] = np.nan
    table[90:].to_csv(tmp_path / "new.csv", index=False)
    run_command("embed old.csv --save map.model -o old.npy", cwd=tmp_path)
    run_command("transform map.model new.csv -o new.npy -o new.html --batch-mb 0.01", cwd=tmp_path)
    page = unpacked((tmp_path / "new.html").read_text("utf-8"))
    places = np.r_[np.load(tmp_path / "new.npy"), np.load(tmp_path / "old.npy")[:90]]
    np.testing.assert_array_equal(page["maps"][0]["coordinates"], places.ravel())
    assert [column["name"] for column in page["columns"]] == ["novelty", "predicted_kind", "kind"]
    assert (page["color"], page["features"]) == ("predicted_kind", None)
