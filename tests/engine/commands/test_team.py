import pytest

from engine.document.truth import TruthBuilder
from engine.errors import EarmarkError
from engine.office.editing import open_for_editing, snapshot_of
from engine.workspace.records import Audio
from engine.workspace.store import Workspace
from tests.engine.commands.test_office_commands import run  # noqa: F401
from tests.engine.document.samples import draft_of


def test_from_assigning_to_feedback(run, tmp_path, monkeypatch):  # noqa: F811
    def by(person, *arguments):
        monkeypatch.setenv("LOGNAME", person)
        return run(*arguments).stdout

    with Workspace(author="tom") as tom:
        job = tom.dictations.add("visit", "Dr. Lee", Audio(b"sound", 17.0))
        tom.drafts.add(tom.dictations.get(job), "starter", draft_of())
        assert by("sue", "assign", "visit", "--to", "tom") == "Assigned job 1 to tom.\n"
        assert "visit" in by("tom", "worklist", "--mine") and "visit" not in by("sue", "worklist", "--mine")
        by("tom", "ask", 1, "Which knee?")
        assert "tom asked: Which knee?" in by("sue", "feedback")
        assert by("sue", "answer", 1, "Left.") == "Job 1 has gone back to tom.\n"
        with pytest.raises(EarmarkError, match="neither in the sample"):
            by("sue", "review", 1)
        opened = open_for_editing(tom, job)
        opened.session.finish(
            snapshot_of(TruthBuilder(opened.document), opened.writer), opened.session.position
        )
        with pytest.raises(EarmarkError, match="tom has this dictation open"):
            by("sue", "review", 1)
        opened.session.close()
    assert by("sue", "sample") == "Drew 1 report for review.\n"
    (tmp_path / "better.txt").write_text(opened.document.text.replace("left", "right"), encoding="utf-16")
    reviewed = by("sue", "review", 1, "--report", tmp_path / "better.txt", "--comment", "The side.")
    assert reviewed.startswith("Reviewed job 1 for tom. 1 change.\nScore 97, failed: 1 critical")
    assert by("sue", "errors", 1, "--noncritical", 1).startswith("Score 99, passed")
    assert by("sue", "quality", "--csv").splitlines()[1] == "tom,1,99.0,0,0,1"
    with pytest.raises(EarmarkError, match="no error 2"):
        by("sue", "errors", 1, "--critical", 2)
    shown = by("tom", "feedback", 1)
    assert "sue reviewed it: The side." in shown and "[-left-] {+right+}" in shown
    assert [line.split()[3] for line in by("tom", "versions", 1).splitlines()[1:]] == ["sue", "tom"]
    assert "left" in by("tom", "versions", 1, "--show", 1)
    row = next(line.split(",") for line in by("sue", "team", "--csv").splitlines() if line.startswith("tom"))
    assert (row[4], row[7]) == ("1", "1")


def test_people_and_a_priority(run, monkeypatch):  # noqa: F811
    with Workspace(author="sue") as sue:
        sue.dictations.add("visit", "Dr. Lee", Audio(b"sound", 17.0))
        monkeypatch.setenv("LOGNAME", "sue")
        assert run("person", "tia", "--role", "trainee").stdout == "tia is a trainee.\n"
        run("assign", 1, "--to", "tia")
        assert run("people", "--csv").stdout == "Person,Role,Assigned\nsue,supervisor,0\ntia,trainee,1\n"
        assert run("person", "tia", "--remove").stdout.endswith("1 job went back to the pool.\n")
        run("job", 1, "--priority", "stat")
        assert sue.dictations.get(1).job.due is not None
