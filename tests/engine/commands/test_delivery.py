from engine.hl7.messages import Message, split_messages
from engine.workspace.records import Job
from engine.workspace.store import Workspace
from tests.record_system import finished_job


def test_a_route_from_setting_up_to_a_cancellation(earmark, tmp_path):
    (out := tmp_path / "out").mkdir()
    assert (
        str(out)
        in earmark(
            "route", "set", "Chart", "--folder", out, "--format", "hl7", "--pattern", "{record}"
        ).stdout
    )
    with Workspace() as workspace:
        for job in Job("Müller, Zoë", "123"), Job("Doe, Jane", "456"), Job():
            finished_job(workspace, job=job)
    sent = earmark("outbox", "send")
    assert (sent.returncode, sent.stdout) == (1, "Sent 2. 1 waiting, 0 rejected.\n")
    assert "has no patient" in earmark("outbox", "list").stdout

    printed = split_messages(earmark("export", 1, 2, "--format", "hl7").stdout.encode())
    delivered = Message((out / "123.hl7").read_bytes()).get("TXA", 12)
    assert [Message(each).get("PID", 5) for each in printed] == ["Müller", "Doe"]
    assert Message(printed[0]).get("TXA", 12) == delivered

    assert "--leave-delivered" in earmark("delete", 1, 2, "--yes").stderr
    moved = earmark("job", 1, "--patient", "Haddad, Omar", "--record-number", "789")
    assert "Patient was Müller, Zoë; Record number was 123." in moved.stdout and "correction" in moved.stderr
    assert "being cancelled" in earmark("delete", 2, "--yes").stdout
    assert earmark("outbox", "stop", 3).returncode == earmark("outbox", "send").returncode == 0
    assert [Message(file.read_bytes()).event for file in out.iterdir()] == ["T11", "T11"]
