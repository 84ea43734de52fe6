import csv
import json
import re
from xml.etree import ElementTree

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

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
    assert not re.search(r"<script|src=|href=|url\(", page)


def test_json_is_strict_and_a_kept_result_comes_back(tmp_path):
    export_results([result := named("Lee")], file := tmp_path / "out.json")
    assert json.loads(file.read_bytes())["results"][0]["tables"][0]["rows"] == [["Lee", -0.25], ["Zoë", None]]
    assert Result.from_bytes(result.to_bytes()).as_dict() == result.as_dict()


NUMBER = st.floats(-1e9, 1e9, width=32) | st.just(float("nan"))


@given(
    st.lists(st.tuples(NUMBER, NUMBER | st.none()), max_size=5),
    st.sampled_from(["line", "bars"]),
    st.booleans(),
)
def test_any_numbers_make_a_sound_picture(points, kind, log_x):
    series = Series("a", [x for x, _ in points], [y for _, y in points], kind)
    svg = svg_of(Plot("t", Column("x", ".1f"), Column("y", ".1%"), [series], log_x=log_x))
    assert ElementTree.fromstring(svg).tag == "svg" and "nan" not in svg
