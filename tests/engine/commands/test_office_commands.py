import csv
import io

import pytest
from typer.testing import CliRunner

from engine.commands.app import build
from engine.errors import EarmarkError
from tests.recordings import write_noise


@pytest.fixture
def run():
    app = build(lambda *_: 0)

    def invoke(*arguments, status=0, typed=""):
        result = CliRunner().invoke(app, list(map(str, arguments)), typed, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


def test_from_import_to_export_and_deletion(run, tmp_path):
    folder = tmp_path / "in"
    write_noise(folder / "visit.wav")
    (folder / "visit.truth.txt").write_text("no edema period")
    (folder / "visit.final.txt").write_text("No edema.")
    (folder / "bad.mp3").write_text("not sound")
    imported = run("import", folder, "--doctor", "=Lee", "--date", "2026-03-04", status=1)
    assert "1 recording and 1 report" in imported.stdout and "earmark: Cannot read bad.mp3" in imported.stderr

    (tmp_path / "head.txt").write_text("Mill Lane Clinic")
    assert "A4" in run("office", "--letterhead", tmp_path / "head.txt", "--paper", "a4").stdout
    run("job", "visit", "--patient", "Doe, Jane", "--priority", "STAT")
    (row,) = csv.DictReader(io.StringIO(run("worklist", "doe", "--all", "--csv").stdout))
    assert (row["Patient"], row["Priority"], row["Doctor"]) == ("Doe, Jane", "STAT", "'=Lee")

    assert run("export").stdout.startswith(
        "Mill Lane Clinic\n\nPatient: Doe, Jane\nDoctor: =Lee\n\nNo edema."
    )
    assert run("export", "1", "--format", "trn").stdout == "no edema period (lee-visit)\n"
    run("export", "--format", "truth", "--out", tmp_path / "out", "--until", "2026-03-04")
    assert (tmp_path / "out" / "visit.truth.txt").read_text() == "no edema period\n"
    with pytest.raises(EarmarkError, match="no finished dictations"):
        run("export", "--since", "2026-03-05")
    assert run("lines").stdout.split()[:3] == ["Day", "Transcriptionist", "Reports"]

    with pytest.raises(EarmarkError, match="Nothing was deleted"):
        run("delete", "visit", typed="\n")
    run("delete", "visit", typed="y\n")
    with pytest.raises(EarmarkError, match="no job visit"):
        run("export", "visit")


def test_a_name_that_is_also_a_number_is_not_guessed_at(run, tmp_path):
    run("import", write_noise(tmp_path / "2.wav"), write_noise(tmp_path / "b.wav"), "--doctor", "Lee")
    with pytest.raises(EarmarkError, match="several jobs"):
        run("delete", "2", "--yes")
    assert "Deleted job 2." in run("delete", "#2", "--yes").stdout


def test_word_lists(run, tmp_path):
    (tmp_path / "list.txt").write_text("Eliquis\nPradaxa\n")
    run("words", "import", tmp_path / "list.txt", "--doctor", "Lee")
    run("words", "add", "Xarelto", "--sounds-like", "za rel toe", "--doctor", "lee")
    run("words", "remove", "pradaxa", "--doctor", "Lee")
    assert (
        run("words", "list", "--doctor", "Lee", "--csv").stdout
        == "Term,Sounds like\nEliquis,\nXarelto,za rel toe\n"
    )
    with pytest.raises(EarmarkError, match="not in the office's list"):
        run("words", "remove", "Eliquis")
    with pytest.raises(EarmarkError, match="Its doctors: Lee"):
        run("words", "list", "--doctor", "Lea")


def test_a_backup_into_a_missing_folder_is_refused(earmark, tmp_path):
    earmark("words", "add", "Lamictal")
    refused = earmark("backup", f"{tmp_path / 'backups'}/")
    assert refused.returncode == 1 and "no folder" in refused.stderr
    assert not (tmp_path / "backups").exists()
