"""The examples, the docstrings and the manual's code are true."""

import doctest
import importlib
import re
import runpy

import matplotlib
import pytest
from helpers import ROOT

from cauchymap import TSNE

matplotlib.use("agg")


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("[a-z]*.py")), ids=lambda path: path.name)
def test_an_example_runs(script, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(script.parent)
    runpy.run_path(str(script))
    assert capsys.readouterr().out


@pytest.mark.parametrize(
    "module", ["", "._tsne", "._sne", "._outliers", "._plot", "._prepare", "._score", ".scanpy"]
)
def test_a_docstring_is_true(module):
    failed, attempted = doctest.testmod(importlib.import_module(f"cauchymap{module}"))
    assert failed == 0 < attempted


@pytest.mark.parametrize("page", ["python", "pictures", "quality", "viewer"])
def test_the_manuals_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / f"docs/{page}.md").read_text("utf-8"), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})


def test_every_parameter_and_attribute_is_in_the_docstring():
    model = TSNE().fit([[0], [1], [2]], ["a", "b", "a"])
    documented = ", ".join(re.findall(r"^\s*([\w, ]+) : ", TSNE.__doc__, re.MULTILINE)).split(", ")
    assert [name for name in vars(model) if name[0] != "_" and name not in documented] == []


def test_every_link_in_the_manual_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
        return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]

    for page in [ROOT / "README.md", ROOT / "examples/README.md", *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            assert not anchor or anchor in anchors(target), (page.name, name, anchor)
