"""One doctor under many names, and what renaming, merging and retiring keep."""

import pytest
from alembic import command, config
from sqlalchemy import create_engine, func, select

from engine.draft import Term
from engine.errors import EarmarkError
from engine.workspace import schema
from engine.workspace.database import FILE_NAME
from engine.workspace.doctor_names import person_key
from engine.workspace.doctors import UNASSIGNED
from engine.workspace.failures import Refused
from engine.workspace.migrating import SCRIPTS
from engine.workspace.profiles import ProfilePart, ProfileVersion, Trial
from engine.workspace.records import Audio, Position, Snapshot
from engine.workspace.roster import Roster
from engine.workspace.snippets import OFFICE, Snippet, SnippetKind
from engine.workspace.store import Workspace

LEE = [
    "Dr. Lee",
    "dr lee",
    "Dr.Lee",
    "Lee MD",
    "LEE, M.D.",
    "DrLee",
    "dr_lee",
    "Doctor Lée",
    "Lee, D.O.",
    "Lee",
]


def roster(workspace):
    return Roster(workspace.database, workspace.author)


def give_work(workspace, doctor, normal, sound):
    job = workspace.dictations.add("visit", doctor, Audio(doctor.encode(), 60.0))
    workspace.edits.open(job).finish(Snapshot(b"state", f"Seen by {doctor}.", "seen"), Position())
    workspace.words.add([Term("Zorvex", (sound,)), Term(f"only {sound}")], doctor)
    normals = [Snippet("chest", normal, OFFICE, doctor), Snippet("knee", "Stable.", OFFICE, doctor)]
    workspace.snippets.change(SnippetKind.NORMAL, normals)


def test_titles_degrees_and_punctuation_make_no_new_doctor(workspace):
    assert {workspace.doctors.add(name) for name in LEE} == {"Dr. Lee"}
    workspace.words.add([Term("Zorvex")], "Lee MD")
    assert workspace.words.terms("dr lee") == [Term("Zorvex")]


def test_initials_and_surnames_that_look_like_titles_keep_doctors_apart():
    names = ["Dr. Lee", "Dr. A. Lee", "Dr. B. Lee", "Ann Lee", "Lee Jr.", "M.D. Lee", "Dr. Do", "Dr. A. Do"]
    names += ["Anh Do", "Anh", "Drake", "Ake", "Dr. Pa", "Dr.", "李", "王", "?", "!"]
    assert len(set(map(person_key, names))) == len(names)
    assert person_key("Lee, Ann, MD") == person_key("Dr. Ann Lee")


def test_a_merge_loses_nothing(workspace):
    give_work(workspace, "Dr. Lee", "Clear.", "sore vex")
    give_work(workspace, "Dr. Li", "Clear to auscultation.", "zor vecks")
    workspace.models.set_default("none", "Dr. Li")
    workspace.profiles.add("Dr. Li", [ProfileVersion(ProfilePart.VOICE, True, Trial(), [], b"voice")])
    assert roster(workspace).merge("Dr. Li", "Dr. Lee") == "Dr. Li is merged into Dr. Lee."
    [entry] = roster(workspace).entries()
    assert (entry.name, entry.dictations, entry.reports, entry.former_names) == ("Dr. Lee", 2, 2, ("Dr. Li",))
    assert workspace.words.terms("Dr. Lee") == [
        Term("only sore vex"),
        Term("only zor vecks"),
        Term("Zorvex", ("sore vex", "zor vecks")),
    ]
    normals = workspace.snippets.of(SnippetKind.NORMAL, OFFICE)
    assert [(each.name, each.text, each.doctor) for each in normals] == [
        ("chest", "Clear.", "Dr. Lee"),
        ("knee", "Stable.", "Dr. Lee"),
        ("chest (2)", "Clear to auscultation.", "Dr. Lee"),
    ]
    assert workspace.models.defaults() == {"Dr. Lee": "none"}
    assert len(workspace.profiles.history("Dr. Lee")) == 1
    with workspace.database.reading() as connection:
        assert (
            connection.scalar(select(func.count()).select_from(schema.line_counts.join(schema.doctors))) == 2
        )
    assert workspace.doctors.add("li_md") == "Dr. Lee"
    assert workspace.log.entries(limit=1)[0].detail == "two doctors into one"


def test_where_both_have_a_default_that_of_the_doctor_who_stays_is_used(workspace):
    workspace.models.set_default("none", "Dr. Li")
    workspace.models.set_default("starter", "Dr. Lee")
    assert "Each had a default model" in roster(workspace).merge("Dr. Li", "Dr. Lee")
    assert workspace.models.defaults() == {"Dr. Lee": "starter"}


def test_an_old_name_finds_a_renamed_doctor_and_a_taken_one_is_refused(workspace, dictation):
    workspace.doctors.add("Dr. Katz"), workspace.doctors.add(UNASSIGNED)
    for name in ("Dr. Ann Lee", "dr. ann lee", "Dr. Lee", "Dr. Ann Park"):
        roster(workspace).rename("Lee MD", name)
        assert workspace.dictations.get(dictation).doctor == workspace.doctors.add("dr lee") == name
    for old, new in (
        ("Lee", "Katz MD"),
        ("Lee", " "),
        ("Lee", "unassigned"),
        (UNASSIGNED, "Ng"),
        ("Ng", "Wu"),
    ):
        with pytest.raises(EarmarkError):
            roster(workspace).rename(old, new)
    for gone in ("Dr. Ann Park", UNASSIGNED):
        with pytest.raises(EarmarkError):
            roster(workspace).merge(gone, "Lee")
    assert workspace.doctors.names() == ["Dr. Ann Park", "Dr. Katz", UNASSIGNED]


def test_a_retired_doctor_keeps_their_work_and_can_come_back(workspace, dictation):
    roster(workspace).retire("Lee")
    assert (workspace.doctors.active(), workspace.dictations.get(dictation).doctor) == ([], "Dr. Lee")
    roster(workspace).retire("Lee", retired=False)
    assert workspace.doctors.active() == ["Dr. Lee"]


def test_an_older_workspace_keeps_its_duplicates_apart_and_offers_them(tmp_path):
    (old := tmp_path / "old").mkdir()
    engine = create_engine(f"sqlite:///{old / FILE_NAME}")
    with engine.begin() as connection:
        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", str(SCRIPTS))
        command.upgrade(settings, "5")
        for name in LEE[:3]:
            connection.exec_driver_sql("INSERT INTO doctors (name, key) VALUES (?, ?)", (name, name.lower()))
    engine.dispose()
    with Workspace(old) as workspace:
        assert [workspace.doctors.find(name) for name in LEE[:4]] == [*LEE[:3], "Dr. Lee"]
        assert all(len(entry.twins) == 2 for entry in roster(workspace).entries())
        roster(workspace).merge("Dr. Lee", "Dr.Lee")
        assert workspace.doctors.names() == ["dr lee", "Dr.Lee"]


def test_on_a_server_anyone_adds_a_doctor_and_only_a_supervisor_changes_one(office):
    tom = office.open("tom")
    give_work(tom, "Dr. Lee", "Clear.", "sore vex")
    give_work(tom, "Dr. Li", "Clear throughout.", "zor vecks")
    for change in (roster(tom).rename, roster(tom).merge, roster(tom).retire):
        with pytest.raises(Refused, match="Only a supervisor"):
            change("Dr. Li", "Dr. Lee")
    roster(office.open("sue")).merge("Dr. Li", "Dr. Lee")
    assert (tom.doctors.find("Li"), tom.reports.count("Dr. Lee")) == ("Dr. Lee", 2)
