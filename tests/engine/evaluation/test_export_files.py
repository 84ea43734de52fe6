"""Results as a PDF and as CSV files, and the names of a plot's points."""

import csv
import shutil
import subprocess
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from engine.commands.results import check_before_work
from engine.errors import EarmarkError
from engine.evaluation.exporting import export_results
from engine.evaluation.plots import PAGE_INCHES, draw
from engine.evaluation.point_labels import PointLabels
from engine.evaluation.results import Column, Plot, Result, Series, Table

DOCTOR, RATE = Column("Doctor"), Column("Rate", ".1%")


def result_of(*names):
    tables = [Table("A/B", [DOCTOR, RATE], [[name, 0.25]]) for name in names]
    plot = Plot("Spread", RATE, RATE, [Series("Doctors", [0.1], [0.2], "points", names[:1])])
    return Result("../Study", "It was found.\nNext step: rest.", tables, [plot], ["A note."])


def rows_of(file):
    with file.open(encoding="utf-8-sig", newline="") as lines:
        return list(csv.reader(lines))


def pdf_text(result, file):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    assert export_results([result], file) == [file] and file.read_bytes().startswith(b"%PDF")
    return subprocess.run(
        ["pdftotext", "-layout", file, "-"], capture_output=True, check=True
    ).stdout.decode()


def test_each_table_is_a_file_with_no_prose(tmp_path):
    names = ["=1+1", "王医生", 'Lee, "Sam"\n@x']
    file, folder = export_results([result_of(*names)], tmp_path / "res.csv")
    assert rows_of(file) == [["Doctor", "Rate"], ["'=1+1", "0.25"]]
    assert {each.name: rows_of(each)[1:] for each in folder.iterdir()} == {
        "study-a-b.csv": [["'=1+1", "0.25"]],
        "study-a-b-2.csv": [[names[1], "0.25"]],
        "study-a-b-3.csv": [[names[2], "0.25"]],
    }


def test_earlier_tables_are_replaced_only_when_asked(tmp_path):
    file, first = export_results([result_of("a", "b")], tmp_path / "res.csv")
    _, second = export_results([result_of("c", "d")], file)
    assert (first.name, second.name) == ("res-tables", "res-tables-2")
    assert rows_of(first / "study-a-b.csv")[1][0] == "a"
    file.unlink()
    with pytest.raises(EarmarkError, match="--overwrite"):
        check_before_work(None, [file], overwrite=False)
    export_results([result_of("e", "f")], file, replace_tables=True)
    assert rows_of(first / "study-a-b.csv")[1][0] == "e"


@pytest.mark.parametrize("name", ["res.xlsx", "res", "res.pdf.bak"])
def test_another_suffix_is_refused(tmp_path, name):
    with pytest.raises(EarmarkError, match=r"end the name in \.pdf"):
        export_results([result_of("a")], tmp_path / name)
    assert not Path(tmp_path, name).exists()


def test_a_pdf_has_the_text_and_loses_no_letter(tmp_path):
    text = pdf_text(result_of("<b>Zoë & Co", "王", "כ"), tmp_path / "res.PDF")
    assert all(part in text for part in ("Next step: rest.", "A note.", "Spread", "<b>Zoë & Co", "25.0%"))
    assert "王" in text or "[U+738B]" in text
    assert "[U+05DB]" in text and "Unicode numbers" in text


def test_a_wide_table_keeps_every_cell_on_the_page(tmp_path):
    columns = [DOCTOR, *(Column(f"Measurement {at}", ",") for at in range(30))]
    table = Table("Wide", columns, [["Lee " * 200, *range(7_000_000, 7_000_030)]])
    text = pdf_text(Result("T", "", [table, Table("Empty", [DOCTOR], [])]), tmp_path / "res.pdf")
    assert all(f"{value:,}" in text for value in table.rows[0][1:]) and "more columns" in text


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 2)), min_size=1, max_size=10))
def test_every_point_is_named_inside_the_axes_and_clear_of_the_others(points):
    names = [f"Dr. Featherstonehaugh {at}" for at in range(len(points))]
    canvas = FigureCanvasAgg(figure := Figure(figsize=PAGE_INCHES))
    draw(Plot("t", RATE, RATE, [Series("s", *zip(*points, strict=True), "points", names)]), figure, "black")
    canvas.draw()
    (labels,), frame = figure.findobj(PointLabels), figure.axes[0].bbox
    boxes = [text.get_window_extent() for text in labels.shown]
    assert [text.get_text() for text in labels.shown] == names
    assert all(frame.count_contains(box.corners()) == 4 for box in boxes)
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_an_axis_name_is_whole_in_the_windows_shortest_plot():
    canvas = FigureCanvasAgg(figure := Figure(figsize=(9, 1.8)))
    y = Column("Perplexity of known words (lower fits better)")
    draw(Plot("t", RATE, y, [Series("s", [0, 1], [100, 200])]), figure, "black")
    canvas.draw()
    assert figure.bbox.count_contains(figure.axes[0].yaxis.label.get_window_extent().corners()) == 4
