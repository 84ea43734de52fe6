"""What a schedule or a list of patients states, and the contacts of an address list."""

import re
from collections.abc import Callable, Iterator
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

from engine.errors import EarmarkError
from engine.text.dates import parse_birth_day, parse_day
from engine.text.files import plain_marks
from engine.text.tables import BadTable, Headings, Sheet, TableRow, read_sheets
from engine.workspace.doctor_names import person_key
from engine.workspace.identity import family_and_given
from engine.workspace.records import Contact
from engine.workspace.register import BadStatement, Statement, stamp_of
from engine.workspace.searching import tidy

# Headings are matched in lower case, without spaces and marks.
_PT, _NO = "(patients?|pt|pat|client)?", "(id|no|nr|num|number|nbr)"
_VISIT = "(appointment|appt|apt|visit|service|encounter|scheduled?|start|admit|admission|exam|clinic)"
_DOCTOR = "(provider|doctor|physician|clinician|dr|md|practitioner|consultant|surgeon)"
_NAMES = {
    "family": [f"{_PT}(last(name)?|lname|surname|familyname|namelast)"],
    "given": [f"{_PT}(first(name)?|fname|forenames?|givennames?|namefirst)"],
    "middle": [f"{_PT}(middle(name|initial)?|mi|mname)"],
    "suffix": [f"{_PT}(name)?suffix"],
}
_SCHEDULE: Headings = {
    "record_number": [
        f"{_PT}(mrn{_NO}?|mr{_NO}|(med(ical)?)?rec(ord)?{_NO}|medicalrecord|(hospital|unit|ur){_NO}|urn)",
        f"{_PT}(chart{_NO}?|file{_NO})",
        f"(patient|pt|pat|client){_NO}|pid",
        f"{_PT}(account|acct){_NO}?",
    ],
    **_NAMES,
    "name": ["(patients?|pt|pat|client)(full)?(name)?(lastfirst)?", "(full)?name"],
    "born": [f"{_PT}(dob|dateofbirth|birthdate|birthday|born|birthdt)"],
    "sex": [f"{_PT}((legal|birth|administrative)?sex(atbirth)?|mf)", f"{_PT}gender"],
    "number": [f"(visit|encounter|enc|admission|episode){_NO}|csn|fin{_NO}?", "encounter"],
    "appointment": [f"(appointment|appt|apt|booking){_NO}"],
    "day": [
        f"{_VISIT}(start)?(date|dt|day)(and)?(time)?|dateof{_VISIT}|dos",
        "date(and)?(time)?|start|appointment|appt|when",
    ],
    "time": [f"{_VISIT}(start)?time", "time|start|slot"],
    "referring_doctor": [f"ref(erring|erral)?{_DOCTOR}(name)?|referr(ing|edby|er)"],
    "doctor": [
        f"(rendering|attending|scheduled|appointment|appt|treating)?{_DOCTOR}(name)?(resource)?",
        "attending|resource(name)?|seenby|with",
    ],
    "facility": [
        "(service|appointment|appt)?(facility|site|clinic|hospital)(name)?",
        "(service|appointment|appt)?(location|office|department|dept)(name)?",
    ],
    "status": [f"{_VISIT}(status|state)", "status"],
    "cancelled": ["(is)?cancell?(ed|ation)?(date|flag|on)?"],
}
_ADDRESSES: Headings = {
    "family": [f"{_DOCTOR}?(last(name)?|surname|familyname)"],
    "given": [f"{_DOCTOR}?(first(name)?|forename|givenname)"],
    "title": ["title|prefix|salutation"],
    "name": [
        f"(referring)?({_DOCTOR}|contact|recipient|full|display)?name",
        f"(referring)?{_DOCTOR}|contact|recipient",
    ],
    "practice": ["(practice|organi[sz]ation|company|clinic|facility|group|hospital)(name)?"],
    "street": ["(business|mailing|postal|office|street|practice)?(address|street|addr)(line)?1?"],
    "street2": ["(business|mailing|postal|office|street|practice)?(address|street|addr)(line)?2|suite"],
    "city": ["(business)?(city|town)"],
    "state": ["(business)?(state|province|county|st)"],
    "zip": ["(business)?(zip|post|postal)(code)?"],
    "fax": [f"(business|office)?fax{_NO}?"],
    "identifier": [f"npi{_NO}?", f"{_DOCTOR}{_NO}|id|identifier"],
}
_CANCELLED = re.compile(
    r"cancel|^(cx|cxl|cxd|canc?|x|ns|dna)$|no.?show|resched|delet|bump|void|did not attend", re.I
)
_NOTHING = re.compile(r"n/?a|null|none|unknown|#n/a|[\W_]*|0+\W0+\W0+", re.IGNORECASE)
_TOTAL = re.compile(r"(sub|grand )?totals?\b[^,]*", re.IGNORECASE)
_BLOCKED = re.compile(
    r"\W*(lunch|break|block(ed)?|open|free|available|reserved|hold|meeting|admin|end of|no app\w+)\b[^,]*$",
    re.I,
)
_NEGATIVE = re.compile(r"no?|f(alse)?|0", re.IGNORECASE)
_SEXES = {"f": "F", "female": "F", "w": "F", "woman": "F", "m": "M", "male": "M", "man": "M"}
_SEXES |= dict.fromkeys(("o", "other", "x", "nonbinary", "non-binary", "intersex"), "O")
_FIGURES = re.compile(r"(?<![\d/.-])(\d\d?)[/. -](\d\d?)[/. -](\d{4}|\d\d)(?![\d:])")
_CLOCK = re.compile(
    r"(?<![\d:+])(\d\d?)(?:[:h](\d\d)(?::\d\d(?:\.\d+)?)?\s*([ap])?|\s*([ap])(?=\.?m\b|$))", re.I
)
_DATE_IN_TITLE = re.compile(
    rf"\d{{4}}-\d\d-\d\d|{_FIGURES.pattern}|"
    r"(?:\d\d? [a-z]{3,9}|[a-z]{3,9}\.? \d\d?(?:st|nd|rd|th)?),? \d{4}",
    re.I,
)
_SCHEDULE_TITLE = re.compile(r"schedul|appointment|appt|visit|day ?sheet", re.IGNORECASE)
_PRINTED = re.compile(r"\b(?:print|run|generat|creat|export|as of)", re.IGNORECASE)
_DOCTOR_IN_TITLE = re.compile(
    r"(?i:^(?:provider|doctor|physician|resource)\s*:)\s*(.+)|\b(Dr\.? ?(?:[A-Z][\w'’.-]* ?)+)"
)
_EXCEL_EPOCH = date(1899, 12, 30)


def schedule_statements(
    file: Path, day_first: bool | None, digits: int
) -> Iterator[tuple[str, Statement | BadStatement]]:
    """Each row's place and what it states. Shorter record numbers are filled to `digits` with zeros."""
    sheets = [
        sheet
        for sheet in read_sheets(file, _SCHEDULE)
        if "record_number" in sheet.columns and sheet.columns.keys() & {"name", "family"}
    ]
    if not sheets:
        raise BadTable("no header row names the patient and the record number, such as “Patient” and “MRN”.")
    day_first = _date_order(sheets, day_first)
    saved = datetime.fromtimestamp(max(file.stat().st_mtime, 86_400))
    for sheet in sheets:
        above: dict[str, Any] = {}  # What titles say of the rows under them.
        for row in sheet.titles:
            above |= _title(row)
        titles = " ".join(str(cell) for row in sheet.titles for cell in row.cells)
        is_schedule = sheet.columns.keys() & {"time", "day"} or _SCHEDULE_TITLE.search(titles)
        for row in sheet.rows:
            given = {
                name: value for name, value in sheet.fields(row).items() if not _NOTHING.fullmatch(str(value))
            }
            if not _is_a_patient(row, given):
                above |= _title(row)
                continue
            if "day" not in given and _DATE_IN_TITLE.search(str(given.get("time", ""))):
                given["day"] = given["time"]
            if "time" in given:  # Merged cells, and reports that write a day or a doctor only once.
                above |= {name: given[name] for name in ("day", "doctor") if name in given}
            if not is_schedule or ("day" in sheet.columns and not given.keys() & {"day", "time"}):
                above.pop("day", None)  # A patient with no visit.
            try:
                if sheet.is_misaligned(row):
                    raise BadStatement(
                        "The row has more cells than the header. A comma in it needs quotation marks."
                    )
                said = above | given | ({"cancelled": "yes"} if row.struck else {})
                stated = Statement(
                    stamp_of(saved, f"{not _is_cancelled(said):d}{row.line:010}"),  # A rebooking prevails.
                    _number(said.get("record_number", ""), "record number", digits),
                    _person(said, day_first),
                    _visit(said, day_first),
                )
                yield sheet.place(row), stated
            except BadStatement as error:
                yield sheet.place(row), error


def read_contacts(file: Path) -> list[Contact]:
    sheets = [
        sheet for sheet in read_sheets(file, _ADDRESSES, 1) if sheet.columns.keys() & {"name", "family"}
    ]
    if not sheets:
        raise BadTable("no header row has a column for the name, such as “Name” or “Last name”.")
    contacts: dict[str, tuple[str, Contact]] = {}
    for sheet in sheets:
        for row in sheet.rows:
            if sheet.is_misaligned(row):
                raise BadTable(
                    f"{sheet.place(row)} has more cells than the header. A comma needs quotation marks."
                )
            said = {name: str(value) for name, value in sheet.fields(row).items()}

            def joined(between: str, *names: str, said: dict[str, str] = said) -> str:
                return between.join(tidy(said[name].replace("\n", ", ")) for name in names if name in said)

            name = joined(" ", "name") or ("family" in said and joined(" ", "title", "given", "family"))
            if name and any(map(str.isalpha, name)) and not _TOTAL.fullmatch(name):
                lines = joined(", ", "street", "street2", "city"), joined(" ", "state", "zip")
                others = joined("", "fax"), joined("", "identifier")
                contact = Contact(name, joined("", "practice"), ", ".join(filter(None, lines)), *others)
                place, first = contacts.setdefault(person_key(name), (sheet.place(row), contact))
                if first != contact:  # A copy would go to the wrong one.
                    raise BadTable(
                        f"{place} and {sheet.place(row)} have one name. Tell them apart with an initial."
                    )
    return [contact for _, contact in contacts.values()]


def _date_order(sheets: list[Sheet], day_first: bool | None) -> bool:
    """The file's own dates decide where they can."""
    proofs: dict[bool, str] = {}
    doubt = ""
    for sheet in sheets:
        for name in ("born", "day", "time"):
            dated = [(row, sheet.fields(row).get(name)) for row in sheet.rows]
            if name == "day" and name not in sheet.columns:
                titles = (*sheet.titles, *(row for row in sheet.rows if sum(map(bool, row.cells)) <= 2))
                dated = [(row, _title(row).get("day")) for row in titles]
            real = [value for _, value in dated if isinstance(value, date)]
            for row, value in dated:
                if isinstance(value, str) and (found := _FIGURES.search(_unpacked(value))):
                    first, second = int(found[1]), int(found[2])
                    if min(first, second) <= 12 < max(first, second) <= 31:
                        proofs.setdefault(first > 12, sheet.place(row))
                        if real and all(each.day <= 12 for each in real):
                            raise BadTable(
                                f"Excel left the date in {sheet.place(row)} as text, so it may have swapped "
                                "day and month in others. Import the file as the practice system saved it."
                            )
                    elif first != second and max(first, second) <= 12:
                        doubt = doubt or sheet.place(row)
    if len(proofs) == 2:
        raise BadTable(
            f"{proofs[True]} has a date with the day first, and {proofs[False]} one with the month first."
        )
    if doubt and not proofs and day_first is None:
        raise BadTable(
            f"a date in {doubt} can be read with the day or the month first, and no other date tells. "
            "Set the order of dates in the feeds, or give --dates."
        )
    return next(iter(proofs), bool(day_first))


def _is_a_patient(row: TableRow, given: dict[str, Any]) -> bool:
    """Not a title, a free or blocked slot, a page number or a total."""
    first, *others = (str(cell) for cell in row.cells if cell != "")
    number, name = str(given.get("record_number", "")), str(given.get("name", given.get("family", "")))
    if _TOTAL.fullmatch(first) or not (number or (name and not _BLOCKED.match(name))):
        return False
    if others:
        return bool(name or (number.isalnum() and not number.isalpha()) or not _title(row))
    return first.isdigit() if number else bool(re.fullmatch(r"[^\d:]+ [^\d:]+", name)) and not _title(row)


def _title(row: TableRow) -> dict[str, Any]:
    """The one day and the doctor that a title names. The day that it was printed on is not the schedule's."""
    cells = [
        cell.date().isoformat() if isinstance(cell, datetime) else str(cell)
        for cell in row.cells
        if cell != ""
    ]
    text = _PRINTED.split(" ".join(cells))[0]
    days = {found[0] for found in _DATE_IN_TITLE.finditer(text)}
    said = {"day": days.pop()} if len(days) == 1 else {}
    if found := _DOCTOR_IN_TITLE.search(_DATE_IN_TITLE.sub("", text)):
        said["doctor"] = (found[1] or found[2]).strip(" ,-")
    return said


def _number(value: Any, what: str, digits: int = 0) -> str:
    if not isinstance(value, str) or re.fullmatch(r"\d[.,]\d+E\+?\d+|\dE\+\d+", value, re.IGNORECASE):
        raise BadStatement(
            f"Excel has made a date or a rounded figure of the {what}. Save its column as text."
        )
    if found := re.fullmatch(r"(\d+|\d{1,3}(?:,\d{3})+)(?:\.00?)?", value):
        return found[1].replace(",", "").zfill(digits)
    return tidy(value)


def _person(said: dict[str, Any], day_first: bool) -> dict[str, Any]:
    text = {name: tidy(plain_marks(str(value))) for name, value in said.items()}
    if "family" in text:
        given = text.get("given") or (text.get("name", "") if "," not in text.get("name", "") else "")
        given = given.removesuffix(text["family"]) if "given" not in text else given
        parts = f"{text['family']} {text.get('suffix', '')}", f"{given} {text.get('middle', '')}"
    else:
        parts = family_and_given(re.sub(r"\(.*?\)|\[.*?\]", " ", text.get("name", "")))
    person: dict[str, Any] = {"family": tidy(parts[0]), "given": tidy(parts[1])}
    if "born" in said:
        person["born"] = _day(said["born"], day_first, "date of birth", parse_birth_day)
    if sex := _SEXES.get(text.get("sex", "").lower()):
        person["sex"] = sex
    return person


def _visit(said: dict[str, Any], day_first: bool) -> dict[str, Any]:
    visit: dict[str, Any] = {
        name: _number(said[name], "visit number") for name in ("number", "appointment") if name in said
    }
    if "day" in said:
        visit["day"] = _day(said["day"], day_first, "date of the visit")
        if clock := _clock(said.get("time")) or _clock(said["day"]):
            visit["time"] = clock
    named = {
        name: tidy(str(said[name])) for name in ("doctor", "facility", "referring_doctor") if name in said
    }
    return visit and visit | named | {"cancelled": _is_cancelled(said)}


def _is_cancelled(said: dict[str, Any]) -> bool:
    return bool(
        _CANCELLED.search(str(said.get("status", "")))
        or not _NEGATIVE.fullmatch(str(said.get("cancelled", "no")))
    )


def _unpacked(text: str) -> str:
    """03141962 as 03/14/1962, also without its first zero."""
    found = re.fullmatch(r"(\d\d?)(\d\d)((?:19|20)\d\d)", text)
    return "/".join(found.groups()) if found and not re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d", text) else text


def _day(
    value: Any, day_first: bool, what: str, read: Callable[[str, bool], date | None] = parse_day
) -> date:
    if isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    text = _unpacked(str(value))
    if re.fullmatch(r"\d{5}(\.\d+)?", text):  # A date whose cell has lost its format.
        return _EXCEL_EPOCH + timedelta(int(float(text)))
    text = re.sub(r"(?<=\d)T(?=\d)", " ", text)
    text = text[: found.start()] if (found := _CLOCK.search(text)) and found.start() else text
    if re.fullmatch(r"\d{8}(\d{4}|\d{6})?", text.strip()):
        text = text[:8]
    elif len(re.findall(r"\d+|(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)", text)) != 3:
        text = ""  # With no year, a date would be a guess.
    try:
        day = read(text, day_first)
    except EarmarkError:
        day = None
    if not day:
        raise BadStatement(f"The {what} is not a date with a day, a month and a year.")
    return day


def _clock(value: Any) -> str:
    """HH:MM. Midnight is how a date without a time is written."""
    text = f"{value:%H:%M}" if isinstance(value, datetime | time) else str(value or "")
    if found := re.fullmatch(r"(?:0|\d{5})(\.\d+)", text):
        text = "{}:{:02}".format(*divmod(round(float(found[1]) * 1440), 60))
    if not (found := _CLOCK.search(re.sub(r"^(\d\d?)\.?(\d\d)$", r"\1:\2", text))):
        return ""
    hour, half = int(found[1]), (found[3] or found[4] or "").lower()
    clock = f"{hour % 12 + 12 * (half == 'p') if half else hour:02}:{found[2] or '00'}"
    return clock if "00:00" < clock < "24:00" else ""
