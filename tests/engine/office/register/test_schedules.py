from dataclasses import replace
from datetime import date, datetime, time

import pytest
from openpyxl import Workbook
from openpyxl.styles import Font

from engine.errors import EarmarkError
from engine.office.register.feeds import FeedSettings, import_contacts, import_patients
from engine.office.register.offers import offers_for
from engine.workspace.records import Audio, Contact, Job, Patient, Visit

JANE = Patient("dos Santos", "Jane", "000123", date(1962, 3, 14), "F")
VISIT = Visit("", date(2026, 3, 2), "14:30", "Dr. Lee")
CLEAN = (
    "MRN,Patient,DOB,Sex,Date,Time,Provider\n000123,Jane dos Santos,1962-03-14,F,2026-03-02,14:30,Dr. Lee\n"
)


@pytest.fixture
def take(workspace, tmp_path):
    def take(content, encoding="utf-8", **settings):
        file = tmp_path / "day.csv"
        if isinstance(content, Workbook):
            content.save(file := tmp_path / "day.xlsx")
        else:
            file.write_bytes(content.encode(encoding))
        return import_patients(workspace, [file], FeedSettings(**settings))

    return take


def held(workspace, number="123"):
    patient = workspace.patients.with_number(number)
    return replace(patient, id=0), [replace(each, id=0) for each in workspace.patients.visits(patient.id)]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "sep=;\r\nChart #;Last Name;First Name;D.O.B.;Gender;Appt Date;Appt Time;Rendering Provider\r\n"
        '="000123";dos Santos;Jane;14/03/1962;Female;02/03/2026;2:30 PM;Dr. Lee\r\n;;;;;;;\r\nTotal;1',
        "North Clinic, daily schedule\nMonday, March 2, 2026\nPrinted 02/27/2026\n\n"
        "Time,Patient Name,Med Rec No,Birth Date,M/F\nProvider: Dr. Lee\n14:00,,,,\n"
        '2:30p,"dos Santos, Jane",\'000123,3/14/62,f\nTime,Patient Name,Med Rec No,Birth Date,M/F\n'
        "12:00,LUNCH,,,\nPage 1 of 1",
        "PatientID\tPatientName\tDateOfBirth\tSex\tAppointmentDateTime\tDoctor\tStatus\n"
        "000123\tdos Santos^Jane\t19620314\tF\t2026-03-02T14:30:00\tDr. Lee\tArrived\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_schedule_as_systems_save_it(workspace, take, text, encoding):
    assert take(text, encoding).summary == "1 new patient, 1 new visit."
    assert held(workspace) == (JANE, [VISIT])
    assert take(CLEAN).summary == "Nothing new."


def test_a_workbook_with_formats_several_sheets_and_a_struck_row(workspace, take):
    book = Workbook()
    book.active.append(["Notes for the desk"])
    sheet = book.create_sheet("Monday")
    sheet.append(["MRN", "Name", "Born", "Sex", "Date", "Time", "Doctor"])
    sheet.append(
        [123, "dos Santos, Jane", datetime(1962, 3, 14), "F", date(2026, 3, 2), time(14, 30), "Dr. Lee"]
    )
    sheet.append([9, "Roe, Rick", None, None, None, time(15), "Dr. Lee"])
    sheet["A2"].number_format = "000000"
    for cell in sheet[3]:
        cell.font = Font(strike=True)
    assert not take(book).problems
    assert held(workspace) == (JANE, [VISIT])
    assert held(workspace, "9")[1] == [replace(VISIT, time="15:00", cancelled=True)]


def test_lost_zeros_match_and_can_be_put_back(workspace, take):
    take("MRN,Patient\n123,Jane dos Santos\n")
    take(CLEAN)
    take("MRN,Patient\n123.0,Jane dos Santos\n45,Rick Roe\n", digits=6)
    assert (held(workspace)[0], held(workspace, "45")[0].record_number) == (JANE, "000045")


def test_dates_that_could_be_either_are_not_guessed(workspace, take):
    text = "MRN,Patient,DOB\n1,Jane Doe,01/02/1960\n"
    assert "line 2 can be read with the day or the month first" in take(text).problems[0]
    assert (
        "line 3 has a date with the day first"
        in take(f"{text}2,A Roe,13/1/1960\n3,B Roe,1/13/1960").problems[0]
    )
    assert workspace.patients.count() == 0
    take(text, dates="day-first")
    assert held(workspace, "1")[0].born == date(1960, 2, 1)


def test_dates_that_excel_half_converted_are_refused(take):
    book = Workbook()
    for row in (["MRN", "Name", "DOB"], [1, "A Roe", datetime(1960, 1, 2)], [2, "B Roe", "13/01/1960"]):
        book.active.append(row)
    assert "swapped day and month" in take(book).problems[0]


def test_a_later_schedule_cancels_and_a_rebooking_stands(workspace, take):
    take(CLEAN)
    header, row = CLEAN.splitlines()
    take(f"{header},Status\n{row},Canceled by patient\n")
    assert held(workspace)[1] == [replace(VISIT, cancelled=True)]
    assert workspace.patients.seen(VISIT.day, VISIT.day) == []
    take(f"{header},Status\n{row},Booked\n{row},CX\n")
    assert held(workspace)[1] == [VISIT]


def test_bad_rows_are_named_without_their_patients_and_the_rest_go_in(workspace, take):
    take(CLEAN)
    rows = (
        "123,Rick Roe,",
        "123,Jane dos Santos,1990-01-01",
        "1.23457E+11,Al Roe,",
        ",Bo Roe,",
        "7,Roe,Cy,1960-01-01",
    )
    intake = take("\n".join(["MRN,Patient,DOB", *rows, "8,Di Roe,March 1960", "9,Ed Roe,"]))
    assert [problem.split(":")[0] for problem in intake.problems] == [
        f"day.csv, line {at}" for at in range(2, 8)
    ]
    assert "Roe" not in "".join(intake.problems) and workspace.patients.count() == 2
    assert held(workspace)[0] == JANE


def test_a_row_without_a_name_is_not_taken_for_a_title(take):
    assert take(CLEAN.replace("Jane dos Santos", "")).problems == [
        "day.csv, line 2: The patient has no family name."
    ]


def test_the_date_above_a_list_of_patients_is_no_visit(workspace, take):
    assert take("Active patients, 2026-03-02\nMRN,Name\n1,Al O’Neil\n").summary == "1 new patient."
    assert held(workspace, "1")[0].family == "O'Neil"


def test_two_contacts_of_one_name_are_not_guessed_between(workspace, tmp_path):
    (file := tmp_path / "doctors.csv").write_text("Name,Fax\nDr. Lee,1\nLee MD,2\n")
    with pytest.raises(EarmarkError, match="line 2 and line 3 have one name"):
        import_contacts(workspace, file)


def test_an_address_list(workspace, tmp_path):
    file = tmp_path / "doctors.csv"
    file.write_text(
        "Referrers\nTitle,First Name,Last Name,Address 1,City,State,ZIP,Fax #,NPI\n"
        "Dr.,Imre,Varga,1 Hill St,Salem,MA,01970,555-0100,17\n"
    )
    assert import_contacts(workspace, file) == "Imported 1 contact."
    assert workspace.address_book.all() == [
        Contact("Dr. Imre Varga", "", "1 Hill St, Salem, MA 01970", "555-0100", "17")
    ]


def test_the_dictated_name_and_the_doctors_day_order_the_offers(workspace, take):
    take(
        "MRN,Patient,Date,Time,Provider\n1,Al Abbot,2026-03-02,9:00,Ann Lee MD\n"
        "2,Kathryn Smyth,2026-03-02,9:30,Ann Lee MD\n"
        "3,Kathryn Smyth,2026-03-02,9:00,Dr. Kim\n4,Bo Brown,2026-03-02,9:30,Dr. Kim\n"
        "5,Cy Cole,2026-03-01,9:00,Ann Lee MD\n"
    )
    number = workspace.dictations.add("a", "Dr. Lee", Audio(b"a", 1.0), dictated_on=date(2026, 3, 2))

    def offered(name):
        offers = offers_for(workspace, workspace.dictations.get(number), Job(name))
        return [(each.patient.record_number, each.named) for each in offers]

    assert offered("") == [("1", False), ("2", False)]
    assert offered("Catherine Smith") == [("2", True), ("3", True), ("1", False)]
    assert offered("Mr. Kohl")[0] == ("5", True)
    assert workspace.dictations.get(number).job == Job()


def test_merged_cells_hold_for_each_of_their_rows(workspace, take):
    book = Workbook()
    book.active.append(["Date", "Provider", "Time", "MRN", "Patient"])
    book.active.append([date(2026, 3, 2), "Dr. Lee", time(14), "456", "Omar Haddad"])
    book.active.append([None, None, time(14, 30), "123", "Jane dos Santos"])
    for cells in "A2:A3", "B2:B3":
        book.active.merge_cells(cells)
    take(book)
    assert held(workspace)[1] == [VISIT]
