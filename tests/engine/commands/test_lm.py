import json
from datetime import date
from pathlib import Path

import pytest
from typer.testing import CliRunner

from engine.commands.app import build
from engine.errors import EarmarkError
from engine.office.models.choice import model_file
from engine.workspace.store import Workspace

REPORT = "BEDSIDE NOTES: He takes Zorvalex daily. We stopped Zorvalex today.\n"


@pytest.fixture
def lm(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("report.txt").write_text(REPORT)
    Path("tokens.txt").write_text("a b c\nb c D\n")

    def run(line):
        result = CliRunner().invoke(build(None), ["lm", *line.split()], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


def test_raw_training_and_scoring_need_no_workspace(earmark, tmp_path):
    (text := tmp_path / "text.txt").write_text("a b c\nb c d\n")
    assert earmark("lm", "train", text, "--raw", "--order", 2, "--out", tmp_path / "model").returncode == 0
    found = json.loads(earmark("lm", "eval", tmp_path / "model", text, "--raw", "--json").stdout)
    assert found["perplexity"] == pytest.approx(10 ** (-found["log10"] / 8))
    assert found["oov_rate"] == 0
    assert not (tmp_path / "workspace").exists()


@pytest.mark.parametrize("out", ["office", "v1.2", "office.elm", "models/office", "office.arpa.gz"])
def test_whatever_out_named_works_as_a_model(lm, out):
    lm(f"train report.txt --out {out}")
    assert json.loads(lm(f"eval {out} report.txt --json"))["oov_rate"] == 0
    assert Path(out).exists() == (out not in ("office", "v1.2"))
    with Workspace() as workspace:
        assert model_file(workspace, out).is_file()


def test_only_the_first_model_from_reports_becomes_the_default(lm):
    for line in "tokens.txt --raw --out raw", "report.txt --out first", "report.txt --out second":
        lm(f"train {line}")
    assert [row.split()[0] for row in lm("list").splitlines() if "default" in row] == ["first"]
    lm("default second")
    lm("remove first")
    assert [("default" in row) for row in lm("list").splitlines()] == [False, True]


def test_formatting_learns_from_the_reports_trained_on(lm, earmark):
    lm("train report.txt --out office")
    assert "Zorvalex" in earmark("format", stdin="she takes zorvalex period").stdout


def test_workspace_text_is_chosen_by_doctor_and_date(lm):
    with Workspace() as workspace:
        for number, (doctor, year) in enumerate([("Rao", 2020), ("Rao", 2024), ("Lee", 2024)]):
            workspace.reports.add(doctor, [(f"report {number}", date(year, 5, 1), "Normal " * 10**number)])
    assert "11 words in 2 documents" in lm("train --reports --doctor rao --out a")
    assert "110 words in 2 documents" in lm("train --reports --since 2023-01-01 --out b")
    assert "Weights            0.750, 0.250" in lm("mix a b --weights 3,1 --out c")


@pytest.mark.parametrize(
    "line, message",
    [
        ("train report.txt --out tokens.txt", "left alone"),
        ("train report.txt --out none", "built-in"),
        ("train report.txt --out a --order 7", "1 to 6"),
        ("train report.txt --out a --cutoffs x", "whole numbers"),
        ("train report.txt --out a --doctor Rao", "--reports"),
        ("train --reports --doctor Rao --out a", "no doctor named Rao"),
        ("train --truth --out a", "no truth"),
        ("train --out a", "Name some text"),
        ("train missing --out a", "no such file"),
        ("eval report.txt tokens.txt", "not a language model"),
        ("eval missing report.txt", "neither a model file"),
    ],
)
def test_mistakes_get_one_line_and_lose_nothing(lm, line, message):
    with pytest.raises(EarmarkError, match=message):
        lm(line)
    assert Path("tokens.txt").read_text() == "a b c\nb c D\n"
