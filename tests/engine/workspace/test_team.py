from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest

from engine.errors import EarmarkError
from engine.office import team
from engine.office.review import changes, marked_text, summary
from engine.workspace.failures import Refused
from engine.workspace.records import Audio, Job, Priority
from engine.workspace.store import Workspace
from engine.workspace.worklist import Listing
from tests.engine.workspace.test_edits import HERE, typed


@pytest.fixture(params=["sqlite", "postgresql"])
def people(request, tmp_path):
    """On the server, each has a login whose rights it enforces."""
    if request.param == "postgresql":
        office = request.getfixturevalue("office")
        opened = {name: office.open(name) for name in ("sue", "tom", "una")}
    else:
        opened = {name: Workspace(tmp_path, name) for name in ("sue", "tom", "una")}
        for workspace in opened.values():
            workspace.log.add("opened")
            request.addfinalizer(workspace.close)
    return SimpleNamespace(**opened)


def add(workspace, name, **fields):
    return workspace.dictations.add(name, "Dr. Lee", Audio(name.encode(), 5.0), job=Job(**fields))


def finish(workspace, job, text, comment=None):
    session = workspace.edits.open(job, claim=True)
    session.finish(typed(text), HERE, comment)
    session.close()


def test_assigned_jobs_come_after_stat_ones_and_to_nobody_else(people):
    sue, late = people.sue, datetime.now() - timedelta(hours=1)
    stat, toms, unas = add(sue, "a", priority=Priority.STAT), add(sue, "b", due=late), add(sue, "c")
    assert team.assign(sue, [toms, unas], " TOM") == "Assigned 2 jobs to tom."
    team.assign(sue, [unas], "una")
    following = people.tom.worklist.next_open
    assert (following(None, "tom"), following(toms, "tom"), following(stat, "sue")) == (stat, stat, None)
    assert following(stat, "tom") == toms
    assert sue.worklist.ids(Listing(assignee="tom")) == sue.worklist.ids(Listing(overdue=True)) == [toms]
    finish(people.una, unas, "x" * 130)
    held = people.tom.edits.open(stat, claim=True)
    rows = {row[0]: (*row[1:6], row[7]) for row in team.people_table(sue, None, None)}
    assert (rows["tom"], rows["una"]) == ((1, 1, f"job {stat}", 0, 0, 0), (0, 0, "", 1, 2, 0))
    held.close()
    team.assign(sue, [toms], None)
    assert sue.worklist.loads() == {None: (2, 1)}
    with pytest.raises(EarmarkError, match="Nobody named tim"):
        team.assign(sue, [toms], "tim")


def test_a_question_goes_up_and_comes_back_with_the_answer(people):
    sue, tom = people.sue, people.tom
    _, job = add(sue, "more urgent", priority=Priority.HIGH), add(sue, "a")
    tom.edits.open(job).save(typed("Takes ____ daily."), HERE)
    tom.team.ask(job, "Which drug?")
    for refused in ("Again?", " ", "x" * 2001):
        with pytest.raises(EarmarkError):
            tom.team.ask(job, refused)
    assert sue.worklist.ids(Listing(with_question=True)) == [job]
    assert tom.worklist.next_open(_, "tom") is None and tom.worklist.page([job])[job].stage == "Question"
    sue.edits.open(job).save(typed("Takes Lamictal daily."), HERE)
    team.answer(sue, job, "Filled in.")
    assert tom.worklist.next_open(None, "tom") == job and tom.worklist.page([job])[job].stage == "Answered"
    (back,) = tom.team.unseen()
    assert team.exchange(back) == ["tom asked: Which drug?", "sue answered: Filled in."]
    assert marked_text(changes(*tom.team.texts(back.id))) == "Takes [-____-] {+Lamictal+} daily."
    sue.team.mark_seen(back.id)
    assert tom.team.unseen()
    tom.team.mark_seen(back.id)
    assert not tom.team.unseen()


def test_lines_stay_with_whoever_sent_it_up(people):
    job = add(people.sue, "a")
    people.tom.edits.open(job).save(typed("Nearly"), HERE)
    people.tom.team.ask(job, "The last word?")
    assert team.author_under_review(people.sue, job) == "tom"
    finish(people.sue, job, "Nearly done.", "Finished it for you.")
    assert people.sue.reports.finisher(job)[0] == "tom"
    assert not people.sue.team.waiting() and people.tom.team.unseen()[0].comment == "Finished it for you."


def test_a_sample_covers_everyone_and_its_changes_go_back(people):
    sue, tom = people.sue, people.tom
    for number in range(6):
        finish(tom if number else people.una, add(sue, str(number)), "Pain in the left knee.")
    assert len(sue.team.draw_sample(25)) == 3 and sue.team.draw_sample(25) == []
    assert sorted(each.author for each in sue.team.waiting()) == ["tom", "tom", "una"]
    job = sue.team.waiting("tom")[0].dictation_id
    sue.edits.open(job).save(typed("Pain in the"), HERE)
    assert tom.worklist.next_open(None, "tom") is None
    finish(sue, job, "Pain in the right knee.", "Mind the side.")
    (back,) = tom.team.unseen()
    assert tom.team.texts(back.id) == ("Pain in the left knee.", "Pain in the right knee.")
    assert len(sue.team.waiting()) == 2 and sue.team.reviewed_authors(None, None) == ["tom"]
    assert {day.author: day.work.reports for day in sue.productivity.per_day()} == {
        "tom": 5,
        "una": 1,
        "sue": 0,
    }
    sue.dictations.delete(job)
    assert not tom.team.returned()


def test_the_server_leaves_assigning_answering_and_reviewing_to_supervisors(office):
    sue, tom = office.open("sue"), office.open("tom")
    asked, done = add(sue, "a"), add(sue, "b")
    tom.team.ask(asked, "Why?")
    finish(tom, done, "Done.")
    for attempt in (
        lambda: tom.team.assign([asked], "tom"),
        lambda: tom.team.answer(asked, "Because."),
        lambda: tom.team.draw_sample(100),
        lambda: finish(tom, done, "Done.", "Flawless."),
    ):
        with pytest.raises(Refused, match="Only a supervisor"):
            attempt()
    assert [row[0] for row in team.people_table(tom, None, None)[1:]] == ["tom", "(not assigned)"]


@pytest.mark.parametrize(
    ("before", "after", "marked", "said"),
    [
        ("No edema.", "No edema.", "No edema.", "No changes"),
        ("", "New text", "{+New text+}", "1 change"),
        ("A b c d", "A c d e", "A [-b-] c d {+e+}", "2 changes"),
        ("Plan: rest", "Plan:\nrest", "Plan:{+\n+}rest", "1 change"),
    ],
)
def test_changes_are_marked_by_the_word(before, after, marked, said):
    assert (marked_text(changes(before, after)), summary(changes(before, after))) == (marked, said)
