"""The commands of docs/guides.md, on made-up files of each kind."""

import gzip
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, SCRIPTS, blobs
from PIL import Image
from scipy import io, sparse

from cauchymap import TSNE, prepare, score

GROUPS = np.arange(450) % 3

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def follow(heading):
    """What a guide's commands print."""
    guide = (ROOT / "docs/guides.md").read_text("utf-8").split(f"## {heading}")[1]
    commands = re.search(r"```sh\n(.*?)```", guide, re.DOTALL)[1]
    path = f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-ec", commands], capture_output=True, text=True, env={**os.environ, "PATH": path}
    )
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def names_by_group(table):
    """Each planted group's island name, which its rows must share."""
    found = table.groupby(GROUPS)["island_name"].unique()
    assert [len(names) for names in found] == [1, 1, 1]
    return [names[0] for names in found]


def test_single_cells():
    genes = ["CD3E", "MS4A1", "LYZ", *(f"GENE{gene}" for gene in range(297))]
    rates = np.where(np.arange(300) % 3 == GROUPS[:, None], np.r_[[60] * 3, [4] * 57, [0.5] * 240], 0.5)
    barcodes = [f"{cell:09b}-1".replace("0", "A").replace("1", "C", 9) for cell in range(450)]
    folder = Path("filtered_feature_bc_matrix")
    folder.mkdir()
    with gzip.open(folder / "matrix.mtx.gz", "wb") as file:
        io.mmwrite(file, sparse.coo_array(np.random.default_rng(0).poisson(rates).T))
    features = pd.DataFrame(
        {"id": [f"ENSG{at:011}" for at in range(300)], "name": genes, "kind": "Gene Expression"}
    )
    features.to_csv(folder / "features.tsv.gz", sep="\t", header=False, index=False)
    pd.Series(barcodes).to_csv(folder / "barcodes.tsv.gz", header=False, index=False)
    types = pd.DataFrame({"barcode": barcodes, "cell_type": np.array(["T", "B", "monocyte"])[GROUPS]})
    types.sample(frac=1, random_state=0).to_csv("cell_types.csv", index=False)

    said = follow("Single cells")
    names = names_by_group(pd.read_csv("cells.csv"))
    assert all(f"high {gene}" in name for gene, name in zip(genes, names, strict=False))
    table = prepare(folder)
    assert {island.name for island in score(table, TSNE().fit_transform(table)).islands} == set(names)
    assert "same label for 100" in said
    assert Image.open("figure.png").width == 2126
    assert Image.open("markers.png").width > 1500


def write_fcs(path, channels, events):
    data = events.astype("<f4").tobytes()
    words = {
        "$BYTEORD": "1,2,3,4",
        "$DATATYPE": "F",
        "$MODE": "L",
        "$PAR": len(channels),
        "$TOT": len(events),
    }
    for at, (name, stain) in enumerate(channels.items(), 1):
        words |= {f"$P{at}N": name, f"$P{at}B": 32, f"$P{at}E": "0,0", f"$P{at}R": 262144}
        words |= {f"$P{at}S": stain} if stain else {}
    text = "|" + "".join(f"{key}|{value}|" for key, value in words.items())
    offsets = [58, 57 + len(text), 58 + len(text), 57 + len(text) + len(data), 0, 0]
    Path(path).write_bytes(("FCS3.0    " + "".join(f"{at:8}" for at in offsets) + text).encode() + data)


def test_cytometry():
    rng = np.random.default_rng(0)
    channels = {"FSC-A": "", "FITC-A": "CD4", "PE-A": "CD8", "APC-A": "CD19", "Time": ""}
    for donor in 1, 2:
        markers = 150 * np.sinh(4 * np.eye(3)[GROUPS] + rng.normal(0, 0.3, (450, 3)))
        write_fcs(f"donor{donor}.fcs", channels, np.c_[rng.uniform(2e4, 9e4, 450), markers, np.arange(450)])

    said = follow("Cytometry")
    assert "3 groups are set apart" in said
    assert "batch effect" not in said
    mapped = prepare("mapped.fcs")
    assert (len(mapped), len(mapped.features)) == (900, 3)
    assert {"tsne1", "tsne2"} <= set(mapped.annotations)
    assert Image.open("markers.png").width > 1500


def test_text_embeddings():
    vectors, topics = blobs(500, 48)
    articles = pd.DataFrame(
        {
            "title": [f"Article {row}" for row in range(500)],
            "topic": np.array(["sport", "science", "music"])[topics],
            "embedding": list(vectors.astype(np.float32)),
        }
    )
    articles[:450].to_parquet("articles.parquet", index=False)
    articles[450:].to_parquet("new.parquet", index=False)

    said = follow("Text embeddings")
    placed = pd.read_csv("new_placed.csv")
    assert list(placed["predicted_topic"]) == list(articles["topic"][450:])
    assert placed["novelty"].max() < 2
    assert "annotations (title, topic)" in said
    assert "annotations (title, topic, file)" in said
    assert Path("all.html").read_text("utf-8").startswith("<!doctype html>")


def test_a_survey():
    rng = np.random.default_rng(0)
    questions = ["price", "discounts", "quality", "service", "style", "brand"]
    answers = 1.5 + 4 * np.eye(3).repeat(2, axis=1)[GROUPS] + rng.normal(0, 0.8, (450, 6))
    survey = pd.DataFrame(answers.round().clip(1, 7).astype(int), columns=questions)
    survey.insert(0, "Respondent ID", [f"{row:04}" for row in range(450)])
    survey.insert(1, "Region", rng.choice(["North", "South"], 450))
    survey.to_excel("survey.xlsx", index=False)

    follow("A survey")
    segments = pd.read_excel("segments.xlsx", dtype={"Respondent ID": str})
    assert segments[["Respondent ID", "Region"]].equals(survey[["Respondent ID", "Region"]])
    for pair, name in zip(np.reshape(questions, (3, 2)), names_by_group(segments), strict=True):
        assert any(f"high {question}" in name for question in pair)
