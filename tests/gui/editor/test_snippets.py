from dataclasses import replace
from datetime import date

import pytest

from engine.errors import EarmarkError
from engine.office.editing import restore_version
from engine.office.export.exporting import render
from engine.office.export.formats import Format
from engine.workspace.snippets import Snippet, SnippetKind
from tests.gui.editor.conftest import answering

SHORT, NORMAL = SnippetKind


def give(bench, number, **fields):
    job = bench.workspace.dictations.get(number).job
    bench.workspace.dictations.update(number, replace(job, **fields))
    bench.context.dictations_changed.emit()
    bench.settle()
    bench.settle()


def at_the_end(bench, **abbreviations):
    bench.workspace.snippets.change(SHORT, [Snippet(*pair) for pair in abbreviations.items()])
    bench.open()
    bench.press("Ctrl+End")


def test_an_expansion_is_one_undo_step_and_capitals_stay(bench):
    at_the_end(bench, pt="patient", **{";hr": "heart rate"})
    bench.type(" So PT saw the pt.")
    assert bench.text.rstrip().endswith("So PT saw the patient.")
    bench.press("Ctrl+Z")
    assert bench.text.endswith("saw the pt")
    bench.type(" for ;hr ")
    assert bench.text.endswith("the pt for heart rate ")


def test_an_abbreviation_selects_its_first_open_field(bench):
    at_the_end(bench, vs="by [[doctor]]: pulse [[pulse]], weight [[weight]]")
    bench.type(" Seen vs ")
    assert bench.screen.selected_text() == "[[pulse]]"
    bench.type("72")
    bench.press("Tab")
    assert bench.screen.selected_text() == "[[weight]]"
    assert "Seen by Dr. Roe: pulse 72, weight" in bench.text


def test_a_blank_left_in_a_normal_is_tied_to_the_audio(bench):
    bench.open()
    bench.screen.snippets.insert(bench.dictation, "For [[reason]]\n")
    bench.context.player.seek(7.0)
    bench.press("Del", "Shift+F8")
    assert bench.text.startswith("For ____\n")
    bench.context.player.seek(0)
    bench.press("F11")
    assert bench.context.player.position == pytest.approx(6.3)


def test_fields_follow_the_jobs_details_and_undo_brings_no_name_back(bench):
    number = bench.open()
    bench.screen.snippets.insert(bench.dictation, "[[Patient]], [[record number]], [[date of service]]\n")
    give(bench, number, patient="Ann Li", record_number="12", service_date=date(2027, 3, 3))
    assert bench.text.startswith("Ann Li, 12, 03/03/2027\n")
    give(bench, number, patient="Ann Lind", record_number="", service_date=date(2027, 4, 4))
    assert bench.text.startswith("Ann Lind, [[record number]], 04/04/2027\n")
    bench.select("Ann ")
    bench.press("Del")
    bench.settle()
    assert bench.text.startswith("Lind, ")
    give(bench, number, patient="Bo Park")
    for _ in range(3):
        assert bench.text.startswith("Bo Park, [[")
        bench.press("Ctrl+Z")
        bench.settle()


def test_a_restored_version_does_not_bring_another_patients_name_back(bench):
    number = bench.open()
    give(bench, number, patient="Ann Li")
    bench.screen.snippets.insert(bench.dictation, "I saw [[patient]].\n")
    version = bench.dictation.snapshot()
    give(bench, number, patient="Bo Park")
    restore_version(bench.dictation.document, version, bench.dictation.style())
    bench.settle()
    assert bench.text.startswith("I saw Bo Park.\n")


def test_a_closed_report_with_another_patients_name_is_not_exported_until_it_is_opened(bench):
    number = bench.open()
    give(bench, number, patient="Ann Li")
    bench.screen.snippets.insert(bench.dictation, "I saw [[patient]]\n")
    bench.press("Ctrl+W")
    bench.wait(lambda: bench.dictation is None)
    give(bench, number, patient="Bo Park")
    record = bench.workspace.dictations.get(number)
    with pytest.raises(EarmarkError, match="Open it"):
        render(bench.workspace, record, Format.TEXT)
    bench.open(number)
    assert bench.screen.flush()
    assert render(bench.workspace, record, Format.BODY).startswith(b"I saw Bo Park\n")


def test_a_normal_is_made_found_and_inserted_from_its_dialog(bench):
    def write(form):
        form.name.setText("Note")
        form.text.setPlainText("<b>[[doctor]]</b> ")
        form.accept()

    def choose(dialog):
        answering(write)
        dialog._add()
        bench.wait(lambda: len(dialog.shown) == 2)
        dialog.search.setText("<b>")
        dialog.accept()

    bench.workspace.snippets.change(NORMAL, [Snippet("A general one", "text")])
    bench.open()
    answering(choose)
    bench.press("Ctrl+T")
    assert bench.text.startswith("<b>Dr. Roe</b> The")
    author = bench.workspace.author
    assert bench.workspace.snippets.of(NORMAL, author) == [
        Snippet("Note", "<b>[[doctor]]</b> ", author, "Dr. Roe")
    ]
