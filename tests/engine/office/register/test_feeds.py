import os
import random
import socket
import subprocess
import sys
import threading
from contextlib import closing, suppress
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest

from engine.errors import EarmarkError
from engine.hl7.messages import MAX_MESSAGE_BYTES, AckCode
from engine.hl7.mllp import Client, Endpoint, Unreachable
from engine.office.export.letter import letter_for
from engine.office.register import feeds
from engine.office.register.feeds import Feeds, FeedSettings, feed_settings, save_feed_settings
from engine.workspace.records import Contact, Job, WorkspaceError
from tests.certificates import issue
from tests.messages import adt, pv1, siu
from tests.record_system import SCRIPT, RecordSystem, finished_job


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture
def running(workspace):
    with closing(Feeds(workspace)) as made:
        yield made


@pytest.fixture
def client(workspace, running, port):
    save_feed_settings(workspace, FeedSettings(port=port))
    running.poll()
    with Client(Endpoint("127.0.0.1", port)) as made:
        yield made


def test_nothing_runs_until_it_is_set_up_on_this_computer(workspace, running, port, monkeypatch):
    running.poll()
    assert not running.activity
    save_feed_settings(workspace, FeedSettings(port=port))
    running.poll()
    assert running.activity == f"Listening on 127.0.0.1:{port}"
    monkeypatch.setattr("platform.node", lambda: "another")
    running.poll()
    assert running.listener is None and "Save them again here" in running.failures[0]


def test_an_address_beyond_loopback_is_not_saved_without_tls(workspace):
    with pytest.raises(EarmarkError, match="needs TLS"):
        save_feed_settings(workspace, FeedSettings(port=2575, host="192.0.2.1"))
    assert feed_settings(workspace) == FeedSettings()


def test_with_tls_only_a_sender_with_a_certificate_is_heard(workspace, running, port, tmp_path):
    (authority, ours), (theirs_by, theirs) = issue(tmp_path / "ours"), issue(tmp_path / "theirs")
    save_feed_settings(workspace, FeedSettings(port=port, certificate=ours, client_authority=theirs_by))
    running.poll()
    with Client(Endpoint("127.0.0.1", port, authority)) as client, pytest.raises(Unreachable):
        client.send(adt("A04", 1).encode())
    assert workspace.patients.count() == 0
    with Client(Endpoint("127.0.0.1", port, authority, theirs)) as client:
        assert client.send(adt("A04", 1).encode()).code is AckCode.ACCEPT


def test_a_message_that_is_not_stored_is_not_accepted(workspace, client, monkeypatch):
    def fail(connection, said, take=feeds.take):
        take(connection, said)
        raise WorkspaceError("The disk is full.")

    monkeypatch.setattr(feeds, "take", fail)
    assert client.send(adt("A04", 1).encode()).code is AckCode.REJECT
    assert workspace.patients.count() == 0


def test_a_message_past_the_limit_is_refused(workspace, client, port):
    with socket.create_connection(("127.0.0.1", port), 20) as sender, suppress(ConnectionError):
        sender.sendall(b"\x0b" + adt("A04", 1, more=["NTE|" + "x" * MAX_MESSAGE_BYTES]).encode() + b"\x1c\r")
        assert b"MSA|AE" in sender.recv(4096)
    assert workspace.patients.count() == 0


def test_a_client_that_is_not_ours(workspace, running, client, port, tmp_path):
    messages = (
        adt("A04", 1, name="Muñoz\\T\\Li^José", more=[pv1("V1")]),
        adt("A08", 2, name="Roe^Rick", born="19700101"),
        adt("A47", 3, "777", "Muñoz\\T\\Li^José", more=["MRG|000123"]),
    )
    files = [tmp_path / f"{at}.hl7" for at in range(len(messages))]
    for file, text in zip(files, messages, strict=True):
        file.write_bytes(text.encode())
    said = subprocess.check_output(
        ["node", SCRIPT.with_name("practice_system.js"), str(port), *files, files[0]],
        env=os.environ | {"NODE_PATH": str(RecordSystem(tmp_path).modules)},
        text=True,
        timeout=120,
    )
    assert [line[:5] for line in said.splitlines()] == ["AA C1", "AE C2", "AA C3", "AA C1"]
    assert [(each.name, each.record_number) for each in workspace.patients.search("jose")] == [
        ("Muñoz&Li, José", "777")
    ]
    (problem,) = running.poll().problems
    assert "'C2' was refused" in problem and "Roe" not in problem


def test_the_command_loses_no_accepted_message_when_it_is_killed(workspace, port):
    save_feed_settings(workspace, FeedSettings(port=port))
    command = [
        sys.executable,
        SCRIPT.parents[1] / "main.py",
        "patients",
        "listen",
        "--workspace",
        workspace.location,
    ]
    chance, accepted = random.Random(1), 0
    for _ in range(2):
        with (
            subprocess.Popen(command, stdout=subprocess.PIPE) as process,
            Client(Endpoint("127.0.0.1", port)) as client,
        ):
            assert process.stdout.readline().startswith(b"Listening on")
            last = accepted + chance.randint(3, 9)
            with pytest.raises(Unreachable):
                while client.send(adt("A04", 1, f"N{accepted}").encode()).code is AckCode.ACCEPT:
                    if (accepted := accepted + 1) == last:
                        threading.Timer(chance.uniform(0, 0.02), process.kill).start()
        assert all(workspace.patients.with_number(f"N{at}") for at in range(accepted))


def test_the_watched_folder_takes_each_state_of_a_file_once(workspace, running, tmp_path, monkeypatch):
    monkeypatch.setattr("engine.office.importing.watching.SETTLE_SECONDS", 0)
    (folder := tmp_path / "in").mkdir()
    settings = save_feed_settings(workspace, FeedSettings(str(folder)))
    batch = "\r\n".join(
        ["FHS|^~\\&", "BHS|^~\\&", siu("S12", 1, "202603050900"), adt("A28", 2, "9", "Roe^Al"), "BTS|2"]
    )
    (folder / "feed.HL7").write_bytes(batch.encode())
    (folder / "list.csv").write_text("MRN,Name,DOB\n5,Bo Roe,1/2/1960\n")
    assert not running.poll().counts  # They may still be being copied.
    intake = running.poll()
    assert intake.summary == "2 new patients, 1 new visit. 1 problem." and "list.csv" in intake.problems[0]
    assert running.poll().summary == "Nothing new."
    save_feed_settings(workspace, replace(settings, dates="day-first"))
    running.poll()
    assert running.poll().summary == "1 new patient."
    assert workspace.patients.with_number("5").born == date(1960, 2, 1)
    Path(folder).rename(tmp_path / "gone")
    running.poll()
    assert "cannot be reached" in running.failures[0]


def test_the_page_shows_the_chart(workspace, client):
    client.send(adt("A04", 1, more=[pv1("V1")]).encode())
    workspace.address_book.save(Contact("Dr. Varga", "Hill Practice", fax="555-0100"))
    (visit,) = workspace.patients.visits(workspace.patients.with_number("123").id)
    job = finished_job(workspace, job=Job("Doe, Jane", "123", visit_id=visit.id, copies=("Dr. Varga",)))
    page = letter_for(workspace, workspace.dictations.get(job)).as_text()
    assert (
        "Date of birth: March 14, 1962\nSex: Female\nVisit number: V1\nFacility: North Clinic\n"
        "Doctor: Dr. Lee\nReferring doctor: Varga, Imre\n"
    ) in page
    assert page.endswith("\n\ncc: Dr. Varga, Hill Practice, fax 555-0100\n")
