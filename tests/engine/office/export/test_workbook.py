import os
from datetime import date, datetime

from openpyxl import load_workbook

from engine.workspace.records import Audio, Job


def test_a_workbook_keeps_zeros_and_runs_no_formula(workspace, earmark, tmp_path):
    job = Job("=1+1", "0042", date(2026, 3, 4), "{=SUM(A1)}")
    workspace.dictations.add("visit", "Dr. Lee", Audio(os.urandom(9), 9.0), job=job)
    file = tmp_path / "jobs.xlsx"
    assert earmark("worklist", "--xlsx", file).returncode == 0
    row = {name.value: cell for name, cell in zip(*load_workbook(file).active.rows, strict=True)}
    texts = [(row[name].value, row[name].data_type) for name in ("Record number", "Patient", "Work type")]
    assert texts == [("0042", "s"), ("=1+1", "s"), ("{=SUM(A1)}", "s")]
    assert (row["Job"].value, row["Date of service"].value) == (1, datetime(2026, 3, 4))
    assert "--overwrite" in earmark("worklist", "--xlsx", file).stderr
