from engine.workspace.records import Audio
from engine.workspace.store import Workspace
from tests.engine.commands.test_office_commands import run  # noqa: F401
from tests.messages import adt, pv1


def test_from_a_file_of_messages_to_a_jobs_visit(run, tmp_path):  # noqa: F811
    (file := tmp_path / "feed.txt").write_text(adt("A04", 1, more=[pv1("V1")]).replace("\r", "\n"))
    assert run("patients", "import", file).stdout == "1 new patient, 1 new visit.\n"
    assert run("patients", "find", "jane d").stdout.startswith("Doe, Jane · 000123 · born Mar 14, 1962 · F\n")
    with Workspace() as workspace:
        job = workspace.dictations.add("visit", "Dr. Lee", Audio(b"sound", 1.0))
        run("job", job, "--patient", "Jane Doe", "--record-number", 123, "--visit", "V1", "--copy", "Dr. Roe")
        chart = workspace.patients.chart(job)
    assert (chart.visit.facility, chart.copies[0].name) == ("North Clinic", "Dr. Roe")
