"""What the released Earmark stored opens whole. README.md says what that is."""

import json
from contextlib import closing

import pytest

from engine.document.merging import correct_to
from engine.document.serialization import loads
from engine.document.truth import TruthBuilder
from engine.draft import Draft, Word
from engine.office.accounts import Grouping, account_table
from engine.office.editing import formatted, open_for_editing, snapshot_of
from engine.office.export.exporting import Exported, export_to_folder, rendered
from engine.office.export.formats import Format
from engine.office.models.choice import decoding_config
from engine.office.style import office_style
from engine.preferences import Preferences
from engine.workspace.failures import Refused
from engine.workspace.records import Audio, Position, Status, VersionKind
from gui.pedal.devices import Pedal, PedalLayout
from tests.released import contents


def plain(value):
    return json.loads(json.dumps(value, default=str))


@pytest.mark.parametrize("part", contents.PARTS, ids=lambda part: part.__name__)
def test_it_reads_as_it_did(office, part):
    assert plain(part(office.sue)) == office.expected[part.__name__]


def test_the_comparisons_results_are_kept(office):
    found = contents.results(office.sue, office.expected["result keys"])
    assert len(found) == 24
    assert found == office.expected["results"]


def test_the_log_is_kept(office):
    earlier = office.expected["log"]
    assert contents.log(office.sue)[: len(earlier)] == earlier


def test_a_review_keeps_both_texts_and_the_authors_lines(office):
    [review] = office.sue.team.about(1)
    sent, returned = office.sue.team.texts(review.id)
    assert (review.author, review.supervisor) == ("tom", "sue")
    assert review.comment == "Hypertension, not hypotension."
    assert "woman with hypotension" in sent
    assert returned == sent.replace("hypotension", "hypertension") == office.sue.edits.current(1).report
    assert {
        (day.day.day, day.author): (day.work.reports, day.work.characters, day.work.seconds)
        for day in office.sue.productivity.per_day()
    } == {(3, "tom"): (1, 197, 120), (4, "tom"): (1, 77, 55), (4, "una"): (1, 188, 91), (4, "sue"): (0, 0, 5)}


def test_the_log_gives_earlier_reports_their_turnaround(office):
    total = account_table(office.sue, "turnaround", None, None, Grouping.DOCTOR)[-1]
    first = {(each.dictation_id, each.action): each.at for each in office.sue.log.entries()}
    jobs = [done.dictation_id for done in office.sue.productivity.per_report()]
    hours = [(first[job, "finished"] - first[job, "imported"]).total_seconds() / 3600 for job in jobs]
    assert total[1:4] == pytest.approx((3, sum(hours) / 3, max(hours)), abs=0.06)


def test_a_profile_brings_its_words_and_its_voice(office):
    config = decoding_config(office.sue, doctor="Dr. Lindqvist")
    assert {term.text for term in config.speaker.terms} == {"dilaudid", "marcaine"}
    assert len(config.models) == 1
    assert len(config.acoustic_config.voice.changes) == 384


def test_the_house_style_and_the_learned_style_apply(office):
    office_style(office.sue)
    said = "continue zorvex ten milligrams bid".split()
    draft = Draft(tuple(Word(text, at, at + 1) for at, text in enumerate(said)), (), len(said))
    written = "".join(each.before + each.text for each in formatted(office.sue, draft, 1).passages)
    assert "Zorvex 10 mg BID" in written


def test_each_job_keeps_its_exported_name(office):
    outcome = Exported()
    names = {job.id: name for job, name, _ in rendered(office.sue, [1, 2, 3, 4, 5, 11], Format.TEXT, outcome)}
    assert not outcome.problems
    assert names == {
        1: "DS0001.txt",
        2: "DS0001-2.txt",
        3: "ds0001-3.txt",
        4: "two patients.txt",
        5: "Müller_ plan_.txt",
        11: "two patients (continued).txt",
    }


def test_only_a_server_kept_what_the_split_replaced(office):
    assert list(contents.originals(office.sue)) == ([4, 11] if office.kind == "server" else [])


def test_each_truth_learns_its_source(office):
    truths = {job: office.sue.edits.current(job) for job in (1, 2, 3, 4, 5, 11, 6, 10)}
    for job, truth in truths.items():
        assert truth.source_model == (None if job in (6, 10) else loads(truth.state).state.model)
        assert (truth.source_model is None) == (job in (6, 10))
        assert truth.covered_seconds is None


def test_unsent_edits_arrive(working_office):
    tom = working_office.open("tom")
    assert tom.edits.send_unsent() == {3: True, 11: False}

    session = tom.edits.open(3)
    assert session.snapshot.report.endswith("Start furosemide 20 mg daily. Hold it if she is dizzy.")
    assert loads(session.snapshot.state).text == session.snapshot.report
    assert session.snapshot.source_model == loads(session.snapshot.state).state.model is not None
    assert session.position == Position(150, 21.5)

    overtaken = tom.edits.history(11)[0]
    assert (overtaken.author, overtaken.kind) == ("tom", VersionKind.CONFLICT)
    assert tom.edits.version(overtaken.id).report == "Weight is 116 pounds and the glucose was 105."
    assert tom.edits.current(11).report == "Weight is 160 pounds and the glucose was 105 fasting."
    assert tom.edits.send_unsent() == {}


def test_work_goes_on(working_office, tmp_path):
    sue, una = working_office.sue, working_office.open("una")
    assert una.dictations.add("DS0001", "Dr. Okoye", Audio(b"sound", 5.0)) == 15  # Job 14 was deleted.

    opened = open_for_editing(una, 11)
    with closing(opened.session) as session:
        correct_to(opened.document, text := "Weight is 160 pounds and the glucose was 106 fasting.")
        session.finish(snapshot_of(TruthBuilder(opened.document), opened.writer), session.position)
    assert sue.dictations.get(11).status is Status.FINISHED
    paid = {each.dictation_id: (each.author, each.work.characters) for each in sue.productivity.per_report()}
    assert paid == {1: ("tom", 197), 2: ("una", 188), 4: ("tom", 77), 11: ("una", len(text))}

    exported = export_to_folder(sue, [1, 2, 4], Format.TEXT, tmp_path / "letters")
    assert {file.name: file.read_text("utf-8") for file in exported.files} == working_office.expected[
        "letters"
    ]

    sue.dictations.delete(4)
    assert sue.edits.current(11).report == text


@pytest.mark.parametrize("working_office", ["server as it was"], indirect=True)
def test_the_server_keeps_its_people_and_their_rights(working_office):
    tom = working_office.open("tom")
    assert [(person.name, person.supervisor) for person in tom.people.all()] == [
        ("sue", True),
        ("tom", False),
        ("una", False),
    ]
    assert plain(contents.pay(tom)) == working_office.expected["pay"]
    with pytest.raises(Refused):
        tom.dictations.delete(1)
    with pytest.raises(Refused):
        tom.team.assign([2], "tom")
    assert plain(contents.jobs(tom)) == working_office.expected["jobs"]


def test_personal_settings(released, monkeypatch):
    monkeypatch.setenv("EARMARK_SETTINGS", str(released / "settings"))
    settings = Preferences()
    assert not settings.problem
    assert settings.get("theme", "system") == "dark"
    assert settings.get("keys", {}) == {"playback.back": "Ctrl+F7"}
    assert settings.get("playback.speed", 1.0) == 1.3
    assert settings.get("playback.skip_silences", False)
    assert settings.get("export.format", "") == Format.DOCX
    assert settings.get("pedal.keys", {}) == {"play": "F11"}
    assert PedalLayout.from_settings(settings.get("pedal.layout", {})).held(b"\x02") == {Pedal.PLAY}
