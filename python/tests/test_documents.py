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


@pytest.mark.parametrize("module", ["", "._tsne", "._sne", "._outliers", "._prepare", ".scanpy"])
def test_a_docstring_is_true(module):
    failed, attempted = doctest.testmod(importlib.import_module(f"cauchymap{module}"))
    assert failed == 0 < attempted


def test_the_manuals_code_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.DOTALL)
    assert len(blocks) > 5
    exec("\n".join(blocks), {})


def test_every_parameter_and_attribute_is_in_the_docstring():
    model = TSNE().fit([[0], [1], [2]], ["a", "b", "a"])
    documented = ", ".join(re.findall(r"^\s*([\w, ]+) : ", TSNE.__doc__, re.MULTILINE)).split(", ")
    assert [name for name in vars(model) if name[0] != "_" and name not in documented] == []
