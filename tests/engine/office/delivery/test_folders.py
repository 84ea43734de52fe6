"""What lands in a folder, and what is taken back."""

import pytest

from engine.hl7.messages import Message
from engine.office.delivery.routes import save_route
from engine.text.files import read_text
from engine.workspace.records import Job
from engine.workspace.routes import Route
from tests.record_system import finish, finished_job

OMAR = Job("Haddad, Omar", "456")


def route(workspace, folder, form="text", pattern="{record}"):
    save_route(workspace, Route(form, form, folder=str(folder), pattern=pattern))


def names(folder):
    return sorted(file.name for file in folder.iterdir())


def test_every_format_arrives_marked_as_unsigned(workspace, folder, send):
    for form in "pdf", "docx", "text", "hl7":
        route(workspace, folder, form, "{LAST} {first}.pdf" if form == "pdf" else "{record}")
    route(workspace, folder, "truth", "")
    finished_job(workspace)
    assert send().sent == 5
    assert names(folder) == ["123.docx", "123.hl7", "123.txt", "Doe Jane.pdf", "visit.truth.txt"]
    for name in "123.docx", "123.txt":
        assert "Not yet signed" in read_text(folder / name) and "BP 120/80." in read_text(folder / name)
    assert Message((folder / "123.hl7").read_bytes()).get("TXA", 17) == "PA"
    assert (folder / "visit.truth.txt").read_text() == "bp 120/80.\n"


@pytest.mark.parametrize(
    ("patient", "name"),
    [("../../x, A", "_..-..-x.txt"), ("Con, A", "_Con.txt"), ("李" * 150 + ", A", "李" * 60 + ".txt")],
    ids=["path", "device", "long"],
)
def test_a_name_stays_a_name(workspace, folder, send, patient, name):
    route(workspace, folder, pattern="{last}")
    finished_job(workspace, job=Job(patient, "7"))
    send()
    assert names(folder) == [name]


def test_a_name_is_never_used_twice_even_after_its_file_was_collected(workspace, folder, send):
    route(workspace, folder, pattern="{doctor}")
    (folder / "Dr. Roy.txt").write_text("Not ours.")
    finished_job(workspace)
    send()
    (folder / "Dr. Lee.txt").unlink()
    jobs = finished_job(workspace, job=OMAR), finished_job(workspace, doctor="Dr. Roy")
    send()
    second, third = (each.document_id for each in workspace.outbox.entries(jobs))
    assert names(folder) == [f"Dr. Lee_{second}.txt", "Dr. Roy.txt", f"Dr. Roy_{third}.txt"]
    assert (folder / "Dr. Roy.txt").read_text() == "Not ours."


def test_a_folder_that_is_away_is_not_made(workspace, folder, send):
    route(workspace, folder)
    folder.rmdir()
    finished_job(workspace)
    assert "cannot be reached" in send().outages["text"] and not folder.exists()
    folder.mkdir()
    assert send().sent == 1


def test_corrections_addenda_and_a_move(workspace, folder, send):
    route(workspace, folder)
    route(workspace, folder, "truth")
    job = finished_job(workspace)
    for text in "BP 120/80.", "BP 130/80.", "BP 130/80.\nK 4.1.":
        finish(workspace, job, text)
        send()
    assert names(folder) == ["123.truth.txt", "123.txt", "123_addendum.txt", "123_correction.txt"]
    first, second, third = (
        each.document_id for each in workspace.outbox.entries([job]) if each.route == "text"
    )
    assert f"{second} replaces document {first}" in read_text(folder / "123_correction.txt")
    addendum = read_text(folder / "123_addendum.txt")
    assert "K 4.1." in addendum and "BP" not in addendum
    assert read_text(folder / "123.truth.txt") == "bp 130/80.\nk 4.1.\n"

    workspace.dictations.update(job, OMAR)
    finish(workspace, job, "BP 130/80.\nK 4.1.")
    send()
    notices = sorted(f"123_{each}_cancellation.txt" for each in (first, second, third))
    assert names(folder) == [*notices, "456.truth.txt", "456.txt"]
    for notice in map(read_text, folder.glob("123*")):
        assert "Doe, Jane" in notice and not any(word in notice for word in ("Haddad", "BP", "K 4.1"))
    assert "Doe" not in read_text(folder / "456.txt")


def test_a_file_that_someone_changed_is_not_taken_back(workspace, folder, send):
    route(workspace, folder, "pdf")
    job = finished_job(workspace)
    send()
    (folder / "123.pdf").write_text("Another program's.")
    workspace.dictations.delete(job, withdraw=True)
    assert send().sent == 1
    assert (folder / "123.pdf").read_text() == "Another program's." and len(names(folder)) == 2


def test_a_name_alone_leaves_only_if_the_register_has_nobody_of_that_name(workspace, folder, send):
    route(workspace, folder, pattern="{last}")
    finished_job(workspace, job=OMAR)
    namesake = finished_job(workspace, job=Job("Omar Haddad"))
    finished_job(workspace, job=Job("Doe, Jane"))
    send()
    assert names(folder) == ["Doe.txt", "Haddad.txt"]
    assert "Choose its patient" in workspace.outbox.entries([namesake])[0].reason
