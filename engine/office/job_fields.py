"""A job's fields from its file name and its recorder's header.

A report on the wrong patient is worse than an empty field. So a name or a record number is taken only
where a label or the office's pattern says what it is: in Smith_48213.wav, Smith may be the doctor.
"""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import TypeVar

from engine.errors import EarmarkError
from engine.text.dates import END_OF_DAY
from engine.text.placeholders import PLACEHOLDER, check_placeholders
from engine.workspace.records import Job, Priority

T = TypeVar("T")

WORK_TYPES = {
    "Consultation": r"consult(?:ation)?",
    "Discharge summary": r"discharge(?:.?summary)?",
    "History and physical": r"h&p|h.and.p|history.and.physical",
    "Letter": r"letter",
    "Operative report": r"op.?(?:note|report)|operative(?:.?(?:note|report))?",
    "Procedure note": r"procedure(?:.?note)?",
    "Progress note": r"progress(?:.?note)?|soap(?:.?note)?|follow.?up",
    "Radiology report": r"radiology.?report",
}

_ISO_DATE = r"\d{4}(?:-\d\d-\d\d|\.\d\d\.\d\d|_\d\d_\d\d|\d{4})"
_LOCAL_DATE = r"\d\d[-._]?\d\d[-._]?\d{4}"
_DATE_FORMATS = {"date": "%Y%m%d", "mdy": "%m%d%Y", "dmy": "%d%m%Y"}
_NAME = r"[^\W\d_][^\d]*"
PATTERN_FIELDS = {
    "patient": _NAME,
    "last": _NAME,
    "first": _NAME,
    "record": r"[A-Za-z]*-?\d[A-Za-z\d-]*",
    "date": _ISO_DATE,
    "mdy": _LOCAL_DATE,
    "dmy": _LOCAL_DATE,
    "type": r".+",
    "doctor": _NAME,
    "any": r".*",
}

# Words end at anything but a letter or a digit: `\b` would run on through an underscore.
_START, _END = r"(?<![^\W_])", r"(?![^\W_])"
_RECORD = rf"{_START}(?:mrn|mr#)[ _:=#-]*([a-z]{{0,3}}\d+[a-z]?(?:-(?!{_ISO_DATE}{_END})\d+)*){_END}"
_RECORD += r"(?![ -]\d{2,5}(?![\d./-]))"  # In "MRN 123 456", the number may go on.
_PATIENT = rf"{_START}(?:patient|pt) ?[:=] ?((?:(?!{_START}(?:patient|pt) ?[:=]).)*)"
_TIME = r"(\d\d[.:h]?\d\d)(?:\d\d)?(z?)"
_DATE = rf"{_START}(?:(dos|dob|born|due)[ _:=-]*)?({_ISO_DATE})(?:[T _-](?!{_ISO_DATE}){_TIME})?{_END}"

_NEGATED = r"(?:non|not|no|un)[ _-]?(?:urgent|asap|stat)"

# What follows a patient's name: a label, a mark, a number, or a word about the job.
_AFTER_NAME = re.compile(
    rf"[;:=(\[+#\d]| - |{_START}(?:(?:mrn|mr#|dob)(?![^\W\d_])|(?:dos|due|born)[ _:=-]*\d)"
    rf"|{_START}(?:dr|doctor)[ ._=:]"
    rf"|{_START}(?P<word>{'|'.join(WORK_TYPES.values())}|{_NEGATED}|stat|urgent|asap|routine){_END}",
    re.IGNORECASE,
)
_PARTICLES = set("al bin da das de del della den der di do dos du el la las le los ten ter van von y".split())
_SUFFIXES = {"jr", "sr", "ii", "iii", "iv"}
_ABOUT_THE_JOB = set(
    """abdomen addendum admission ankle back biopsy cath chest clinic colonoscopy copy ct cxr dictation ecg
    echo eeg egd ekg emg er eval exam final fu hip knee lab labs left mri new note notes office op part
    physical post pre redo referral report results right scan shoulder spine summary surgery test
    ultrasound us visit x-ray xr xray""".split()
)
_RECORD_IN_REPORT = _RECORD.replace("mr#", "mr ?#|(?:medical )?record (?:number|no\\.?)")

# An older date with no label is as likely to be a date of birth.
_RECENT = timedelta(days=90)


def job_from(stem: str, header: Mapping[str, str], dictated_on: date, pattern: str = "") -> Job:
    texts = [stem, header.get("comment", "")]
    named = match_pattern(pattern, stem)
    full_name = ", ".join(named[part] for part in ("last", "first") if part in named)
    patient = named.get("patient") or full_name or _only(map(_name_at_start, _found(_PATIENT, texts))) or ""
    kinds = [kind for kind, words in WORK_TYPES.items() if _found(f"{_START}(?:{words}){_END}", texts)]
    service_date, due = _dates(texts, dictated_on)
    for field, layout in _DATE_FORMATS.items():
        if field in named:
            when = _parsed(named[field], layout)
            service_date = when.date() if when else None
    return Job(
        patient=" ".join(patient.replace("_", " ").split()).strip(" ,-"),
        record_number=named.get("record") or _only(_found(_RECORD, texts)) or "",
        service_date=service_date,
        work_type=_work_type(named.get("type") or header.get("work_type", "")) or _only(kinds) or "",
        due=due,
        priority=_priority(texts),
    )


def record_numbers_in(report: str) -> list[str]:
    return _found(_RECORD_IN_REPORT, [report.replace("\t", " ")])


def compile_pattern(pattern: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """The pattern with its fields as long as they can be, and as short."""
    check_placeholders(pattern, PATTERN_FIELDS, "file name pattern")
    parts = PLACEHOLDER.split(pattern.strip())
    names = [name.lower() for name in parts[1::2] if name.lower() != "any"]
    if len(names) != len(set(names)) or "" in parts[2:-1:2] or len(parts) > 17:
        raise EarmarkError(
            "A file name pattern has up to 8 fields, each once, with a separator between them."
        )

    def expression(lazy: bool) -> re.Pattern[str]:
        text = re.escape(parts[0])
        for name, literal in zip(map(str.lower, parts[1::2]), parts[2::2], strict=True):
            field = PATTERN_FIELDS[name]
            field += "?" if lazy and field[-1] in "*+" else ""
            text += (field if name == "any" else f"(?P<{name}>{field})") + re.escape(literal)
        return re.compile(text, re.IGNORECASE)

    return expression(False), expression(True)


def match_pattern(pattern: str, stem: str) -> dict[str, str]:
    """Nothing, unless the name fits the pattern in exactly one way."""
    if not pattern.strip():
        return {}
    longest, shortest = (expression.fullmatch(stem) for expression in compile_pattern(pattern))
    return longest.groupdict() if longest and shortest and longest.groups() == shortest.groups() else {}


def recorded_on(header: Mapping[str, str]) -> date | None:
    with suppress(ValueError):
        day = date.fromisoformat(header.get("date", "")[:10])
        return day if date(1990, 1, 1) < day <= date.today() + timedelta(days=1) else None
    return None


def _found(expression: str, texts: Iterable[str]) -> list[str]:
    return [found.strip() for text in texts for found in re.findall(expression, text, re.IGNORECASE)]


def _only(values: Iterable[T]) -> T | None:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


def _name_at_start(text: str) -> str:
    """Nothing, unless it is clear where the name ends."""
    end = _AFTER_NAME.search(text)
    name, *fields = text[: end.start() if end else None].replace(",_", ", ").strip(" _,-").split("_")
    words = name.split()
    if fields and len(words) < 2:
        return ""  # In Doe_Lee, Lee is her first name or her doctor.
    cased = not name.islower()
    for count, word in enumerate(words):
        bare = word.lower().strip(",.")
        lower = cased and word.islower() and bare not in _PARTICLES | _SUFFIXES
        if count and (lower or bare in _ABOUT_THE_JOB):
            surname = word.istitle() and "," not in name  # Back and New are surnames too.
            whole = count > 1 and not surname and words[count - 1].lower() not in _PARTICLES
            words = words[:count] if whole else []
            break
    proper = [word for word in words if word.lower().strip(",.") not in _PARTICLES | _SUFFIXES]
    if len(proper) == 1 and end and (end["word"] or "").istitle() and text[end.start() - 1] == " ":
        return ""
    too_long = sum(len(word.strip(",.")) > 1 for word in proper) > (4 if cased else 2)
    return "" if too_long or name.count(",") > 2 else " ".join(words).strip(" ,-")


def _parsed(digits: str, layout: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.strptime(re.sub(r"\D", "", digits), layout)
    return None


def _dates(texts: list[str], dictated_on: date) -> tuple[date | None, datetime | None]:
    labelled, recent, due = [], [], []
    for text in texts:
        unclaimed = re.sub(_RECORD, " ", text, flags=re.IGNORECASE)
        for label, day, time, utc in re.findall(_DATE, unclaimed, re.IGNORECASE):
            if not (when := _parsed(day, "%Y%m%d")):
                continue
            if label.lower() == "due":
                moment = _parsed(day + time, "%Y%m%d%H%M")
                if moment and utc and moment.year > 1970:
                    moment = moment.replace(tzinfo=UTC).astimezone().replace(tzinfo=None)
                due.append(moment or datetime.combine(when, END_OF_DAY))
            elif label.lower() == "dos":
                labelled.append(when.date())
            elif not label and timedelta(0) <= dictated_on - when.date() <= _RECENT:
                recent.append(when.date())
    return _only(labelled or recent), _only(due)


def _work_type(text: str) -> str:
    known = (kind for kind, words in WORK_TYPES.items() if re.fullmatch(words, text, re.IGNORECASE))
    return next(known, text.replace("_", " ").strip())


def _priority(texts: list[str]) -> Priority:
    texts = [re.sub(f"{_START}{_NEGATED}{_END}", " ", text, flags=re.IGNORECASE) for text in texts]
    if _found(f"{_START}stat{_END}", texts):
        return Priority.STAT
    return Priority.HIGH if _found(f"{_START}(?:urgent|asap)(?!.care){_END}", texts) else Priority.ROUTINE
