"""Which patients to offer for a job, and for what someone types. Nothing here changes a job."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from difflib import SequenceMatcher
from functools import cache

from engine.errors import EarmarkError
from engine.text.dates import parse_birth_day
from engine.text.full_names import name_parts
from engine.workspace.doctor_names import person_key
from engine.workspace.identity import names_differ, number_key
from engine.workspace.patients import MOST_FOUND, search_words
from engine.workspace.records import Dictation, Job, Patient, Visit
from engine.workspace.store import Workspace

MOST_OFFERED = 40
_DAYS_BEFORE = 7  # Doctors dictate late.
_ALIKE, _UNLIKE = 0.7, 0.6  # Whole names; single words.
_TYPED_DATE = re.compile(r"\b\d{1,4}[/.-]\d\d?[/.-]\d{2,4}\b")
# Spellings of one sound, since a recognizer writes a name as it hears it.
_SOUNDS = [
    (re.compile(spelling), sound)
    for spelling, sound in {
        "ph|v": "f",
        "^kn|^gn": "n",
        "c(?=[eiy])|z": "s",
        "ck|ch|c|q": "k",
        "x": "ks",
        "(?<=.)g?h|(?<=..)e$": "",
        "ie|ee|ea|ey|y": "i",
        r"(.)\1": r"\1",
    }.items()
]


@dataclass(frozen=True)
class PatientOffer:
    """A patient, with the visit that is likeliest meant. It is `named` if the name or the number fits."""

    patient: Patient
    visit: Visit | None = None
    named: bool = False


def offers_for(workspace: Workspace, dictation: Dictation, dictated: Job | None = None) -> list[PatientOffer]:
    """The likeliest first: those who fit what was dictated or entered, then the rest of that doctor's day."""
    job, dictated = dictation.job, dictated or Job()
    since, day = _days(dictation, job.service_date or dictated.service_date)
    name, number = dictated.patient or job.patient, number_key(dictated.record_number or job.record_number)
    seen: list[tuple[Patient, Visit | None]] = [*workspace.patients.seen(since, day)]
    doctors = {visit.doctor for _, visit in seen if visit}
    ours = {each for each in doctors if _same_doctor(each, dictation.doctor)}
    others = [workspace.patients.with_number(number)] if number else []
    others += workspace.patients.search(" ".join(name_parts(name))) if name_parts(name)[1:] else []
    scheduled = {patient.id for patient, _ in seen}
    seen += [(patient, None) for patient in others if patient and patient.id not in scheduled]
    ranked, likeness_of = [], _likeness_to(name)
    for at, (patient, visit) in enumerate(seen):
        likeness = likeness_of(patient)
        fit = likeness * (likeness >= _ALIKE) + 0.9 * (number_key(patient.record_number) == number)
        own = visit is not None and (visit.doctor in ours or not ours)
        days = (day - visit.day).days if visit and visit.day else _DAYS_BEFORE + 1
        if fit or (own and not days):
            ranked.append((-(fit + 0.15 * own - 0.01 * days), at, PatientOffer(patient, visit, bool(fit))))
    return [offer for *_, offer in sorted(ranked)][:MOST_OFFERED]


def named_patients(offers: list[PatientOffer]) -> list[Patient]:
    """Those who fit the name or the number. Of two, nobody is to be put forward."""
    return list(dict.fromkeys(each.patient for each in offers if each.named))


def look_up(workspace: Workspace, typed: str, day_first: bool, limit: int = MOST_FOUND) -> list[Patient]:
    """By a name, a record number, a visit number, or a date of birth with or without a name."""
    found = workspace.patients.search(typed, limit=limit)
    if written := _TYPED_DATE.search(typed):
        with suppress(EarmarkError):
            born = parse_birth_day(written[0], day_first)
            found = [*workspace.patients.search(typed.replace(written[0], " "), born, limit), *found]
    return list(dict.fromkeys(found))[:limit]


def matching_offers(
    workspace: Workspace, typed: str, day_first: bool, likely: list[PatientOffer]
) -> list[PatientOffer]:
    """For what is being typed: whoever has that very number, then the `likely` who fit, then the rest."""
    words, number = search_words(typed), number_key(typed)

    def fits(patient: Patient) -> bool:
        own = search_words(patient.name)
        named = all(any(each.startswith(word) for each in own) for word in words)
        return named or number_key(patient.record_number).startswith(number)

    first = [each for each in likely if fits(each.patient)]
    known = {each.patient.id for each in first}
    rest = [PatientOffer(each) for each in look_up(workspace, typed, day_first) if each.id not in known]
    return sorted([*first, *rest], key=lambda each: number_key(each.patient.record_number) != number)


def likeliest_visit(visits: list[Visit], dictation: Dictation) -> Visit | None:
    """Of the job's days, this doctor's latest, or else the only one. `visits` has the latest first."""
    since, until = _days(dictation, dictation.job.service_date)
    near = [each for each in visits if each.day and since <= each.day <= until and not each.cancelled]
    own = [each for each in near if _same_doctor(each.doctor, dictation.doctor)]
    return next(iter(own or (near if len(near) == 1 else [])), None)


def numbered_visit(workspace: Workspace, job: Job, number: str) -> Visit:
    patient = workspace.patients.with_number(job.record_number) if job.patient else None
    for visit in workspace.patients.visits(patient.id) if patient else ():
        if number_key(visit.number) == number_key(number) != "":
            return visit
    raise EarmarkError(f"This job's patient has no visit {number} in the register.")


def patient_line(patient: Patient) -> str:
    born = f"born {short_date(patient.born)}" if patient.born else ""
    return " · ".join(filter(None, (patient.name, patient.record_number, born, patient.sex)))


def visit_line(visit: Visit) -> str:
    when = f"{short_date(visit.day)} {visit.time}".strip()
    parts = when, visit.doctor, visit.facility, visit.number and f"visit {visit.number}"
    return " · ".join(filter(None, (*parts, "cancelled" * visit.cancelled)))


def short_date(day: date | None) -> str:
    return f"{day:%b} {day.day}, {day.year}" if day else ""


def _days(dictation: Dictation, served: date | None) -> tuple[date, date]:
    return (
        (served, served)
        if served
        else (dictation.dictated_on - timedelta(_DAYS_BEFORE), dictation.dictated_on)
    )


def _same_doctor(scheduled: str, doctor: str) -> bool:
    return bool(scheduled) and not names_differ(person_key(scheduled), person_key(doctor))


def _likeness_to(name: str) -> Callable[[Patient], float]:
    """From 0 to 1. One word alone counts a little less, and is taken for the family name."""
    said = [SequenceMatcher(None, "", _sound(word)) for word in search_words(" ".join(name_parts(name)))]

    @cache
    def ratios(word: str) -> list[float]:
        sound = _sound(word)
        for each in said:
            each.set_seq1(sound)
        return [each.ratio() if each.quick_ratio() >= _UNLIKE else 0.0 for each in said]

    def likeness(patient: Patient) -> float:
        own = search_words(patient.name if said[1:] else patient.family) if said else []
        best = [max(column) for column in zip(*map(ratios, own), strict=True)]
        return sum(best) / len(best) * (1 if said[1:] else 0.95) if best else 0.0

    return likeness


def _sound(word: str) -> str:
    for spelling, sound in _SOUNDS:
        word = spelling.sub(sound, word)
    return word
