from datetime import date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import EarmarkError
from engine.office.job_fields import compile_pattern, job_from
from engine.text.dates import parse_day, parse_moment
from engine.workspace.records import Job, Priority

DICTATED, SEEN = date(2026, 3, 16), date(2026, 3, 14)
PATTERN = "{last}_{first}_{record}_{date}_{type}"


@pytest.mark.parametrize(
    ("name", "job"),
    [
        ("DS400123", Job()),
        ("Smith_John_48213", Job()),
        ("Smith_MRN0048213_20260314_consult", Job("", "0048213", SEEN, "Consultation")),
        ("mrn-48213-2026-03-14", Job("", "48213", SEEN)),
        ("MRN 12-34-56 op note STAT", Job("", "12-34-56", None, "Operative report", None, Priority.STAT)),
        ("MRN20260314", Job("", "20260314")),
        ("MRN1_MRN2", Job()),
        ("MRN 123 456", Job()),
        ("patient=O'Neil, Zoë_DOS 2020-01-02", Job("O'Neil, Zoë", "", date(2020, 1, 2))),
        ("pt=Ann Drew MRN7", Job("Ann Drew", "7")),
        ("PT eval statin urgent care", Job()),
        ("1954-03-14", Job()),
        ("DOB 2026-03-14", Job()),
        ("03-04-2026", Job()),
        ("2026-03-14_2026-03-15", Job()),
        ("due 2026-03-17 0930 asap", Job(due=datetime(2026, 3, 17, 9, 30), priority=Priority.HIGH)),
    ],
)
def test_without_a_pattern_only_what_is_certain_is_taken(name, job):
    assert job_from(name, {}, DICTATED) == job


@pytest.mark.parametrize(
    ("name", "patient"),
    [
        ("pt=Maria dos Santos", "Maria dos Santos"),
        ("pt=Maria Dos Santos DOS 2026-03-14", "Maria Dos Santos"),
        ("pt=van der Berg, Anna Due", "van der Berg, Anna Due"),
        ("pt=Doe, Jane op note", "Doe, Jane"),
        ("pt=Doe, Jane Follow-up STAT", "Doe, Jane"),
        ("pt=Doe, Jane left knee", "Doe, Jane"),
        ("pt=Doe, Jane MRI Brain", "Doe, Jane"),
        ("pt=Doe, Jane non-urgent", "Doe, Jane"),
        ("pt=Doe, Jane - Copy (2)", "Doe, Jane"),
        ("pt=Doe, Jane Dr. Lee 20260314", "Doe, Jane"),
        ("pt=Doe,_Jane_MRN5", "Doe, Jane"),
        ("pt=DOE, John Q. Jr_Lee", "DOE, John Q. Jr"),
        ("pt=jane doe", "jane doe"),
        ("pt=Doe_MRN5", "Doe"),
        ("pt=Doe_Jane_MRN5", ""),
        ("pt=John Letter", ""),
        ("pt=Anna Back", ""),
        ("pt=jane doe thyroid", ""),
        ("pt=Doe, Jane pt=Roe, Rick", ""),
    ],
)
def test_a_patients_name_is_whole_or_left_empty(name, patient):
    assert job_from(name, {}, DICTATED).patient == patient


@pytest.mark.parametrize("name", ["non-urgent", "NOT URGENT", "not_stat", "non stat", "DS1 no-asap"])
def test_a_denied_urgency_is_routine(name):
    assert job_from(name, {}, DICTATED).priority is Priority.ROUTINE


def test_the_recorders_header_counts_and_must_agree_with_the_name():
    header = {"comment": "Patient: Jane Doe; MRN 77", "work_type": "Echo"}
    assert job_from("DS1", header, DICTATED) == Job("Jane Doe", "77", None, "Echo")
    assert job_from("MRN78", header, DICTATED).record_number == ""


@pytest.mark.parametrize(
    ("pattern", "name", "job"),
    [
        (
            PATTERN,
            "Van Dyke_Ann_A-17_2026-03-14_h&p",
            Job("Van Dyke, Ann", "A-17", SEEN, "History and physical"),
        ),
        (PATTERN, "Van_Dyke_Ann_17_20260314_echo", Job(service_date=SEEN)),
        (PATTERN, "DS400123", Job()),
        ("{patient} {dmy}", "Ann_Lee 03.04.2026", Job("Ann Lee", service_date=date(2026, 4, 3))),
        ("{doctor}-{patient}", "Lee-Smith-Jones", Job()),
    ],
)
def test_a_name_must_fit_the_offices_pattern_in_exactly_one_way(pattern, name, job):
    assert job_from(name, {}, DICTATED, pattern) == job


@pytest.mark.parametrize("pattern", ["{pateint}", "{last}{first}", "{record}_{record}"])
def test_a_faulty_pattern_is_refused(pattern):
    with pytest.raises(EarmarkError):
        compile_pattern(pattern)


@given(st.text("abc XYZ_-0123456789.", max_size=60))
def test_no_unlabelled_name_gives_an_identity(name):
    job = job_from(name, {}, DICTATED)
    assert job.patient == job.record_number == ""


@pytest.mark.parametrize(
    "text",
    "09/03/2026|9/3/26|9-3-2026|9.3.26|09032026|090326|20260903|2026/9/3|Sept. 3rd, 2026|3 Sep 26|03SEP2026"
    "|Thursday, September 3, 2026|the 3rd of September 2026".split("|"),
)
def test_a_day_is_read_month_first_in_any_usual_form(text):
    assert parse_day(text) == date(2026, 9, 3)


def test_a_day_without_its_year_is_the_nearest():
    for day in (date.today() - timedelta(40), date.today() + timedelta(40)):
        assert parse_day(f"{day:%m/%d}") == parse_day(f"{day:%b %d}") == day


def test_typed_dates():
    assert {parse_day(text) for text in ("2026-03-14", "3/14/2026", "14.3.2026", "Mar 14, 2026")} == {SEEN}
    assert parse_day(" ") is parse_moment("") is None
    assert parse_moment("14 March 2026 12:30 AM") == datetime(2026, 3, 14, 0, 30)
    assert parse_moment("2026-03-14") == parse_moment("2026-03-14 5pm") == datetime(2026, 3, 14, 17)
    assert parse_moment("9:05").date() == date.today()
    for text, cause in (
        ("2/30/2026", "month first"),
        ("next week", "not a date"),
        ("3/14/202", "not a date"),
        ("14", "not a date"),
        ("?", "not a date"),
        ("25:00", "time of day"),
    ):
        with pytest.raises(EarmarkError, match=cause):
            parse_moment(text)
