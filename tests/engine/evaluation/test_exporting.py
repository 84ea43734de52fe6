import csv
import json
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import engine
from engine.evaluation.exporting import export_results
from engine.evaluation.plots import svg_of
from engine.evaluation.results import Column, Plot, Result, Series, Table


def named(name):
    rate = Column(name, ".1%", meter=1)
    table = Table(name, [Column(name), rate], [[name, np.float32(-0.25)], ["Zoë", float("nan")]])
    plot = Plot(name, rate, rate, [Series(name, [0], [0.5], "bars", [name])], [name])
    return Result(name, name, [table], [plot], [name])


def test_a_formula_stays_text_in_a_spreadsheet(tmp_path):
    export_results([named("=1+1")], file := tmp_path / "out.CSV")
    rows = list(csv.reader(file.read_text("utf-8-sig").splitlines()))
    assert ["'=1+1", "-0.25"] in rows and ["Zoë", ""] in rows
    assert not [cell for row in rows for cell in row if cell.startswith("=")]


def test_markup_stays_text_in_a_report_that_needs_nothing_else(tmp_path):
    export_results([named('"><b>')], file := tmp_path / "out.html")
    page = file.read_text("utf-8")
    assert "<b>" not in page and "&lt;b&gt;" in page and "<svg" in page and "-25.0%" in page
    assert not re.search(r'<script|src=|href="[^#]|url\([^#]|http:', page)


def test_json_is_strict_and_a_kept_result_comes_back(tmp_path):
    export_results([result := named("Lee")], file := tmp_path / "out.json")
    assert json.loads(file.read_bytes())["results"][0]["tables"][0]["rows"] == [["Lee", -0.25], ["Zoë", None]]
    assert Result.from_bytes(result.to_bytes()).as_dict() == result.as_dict()


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("kind", ["line", "points", "bars"])
@pytest.mark.parametrize("name", ["$5 or $\\x", "_first", "<b>&amp;", "#010203", "王医生"])
def test_names_stay_text_in_a_plot_and_each_mark_says_its_value(name, kind):
    series = [Series(name, [0, 1], [0.5, 0.25], kind), Series("One\x07", [1], [0.125], kind)]
    root = ElementTree.fromstring(svg_of(Plot("t", Column("x"), Column("y", ".1%"), series, [name, "b"])))
    assert [text.text for text in root.iter("text")].count(name) == 2
    assert [title.text for title in root.iter("title")] == [
        f"{name}\nx: {name}\ny: 50.0%",
        f"{name}\nx: b\ny: 25.0%",
        "One \nx: b\ny: 12.5%",
    ]


def test_only_drawing_loads_matplotlib():
    modules = "engine.commands.app, engine.evaluation.exporting, gui.supervisor.screen"
    code = f"import sys, {modules}; sys.exit('matplotlib' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(engine.__file__).parents[1])


NUMBER = st.floats(-1e9, 1e9, width=32) | st.just(float("nan"))


@settings(max_examples=25, deadline=None)
@given(
    st.lists(st.tuples(NUMBER, NUMBER | st.none()), max_size=5),
    st.sampled_from(["line", "bars"]),
    st.booleans(),
)
def test_any_numbers_make_a_sound_picture(points, kind, log_x):
    series = Series("a", [x for x, _ in points], [y for _, y in points], kind)
    svg = svg_of(Plot("t", Column("x", ".1f"), Column("y", ".1%"), [series], log_x=log_x))
    assert ElementTree.fromstring(svg).tag == "svg" and "nan" not in svg
