"""Whom a report says it is about, whether that can be its job's patient, and a patient's earlier reports."""

import re
from itertools import islice

from engine.office.job_fields import record_numbers_in
from engine.text.full_names import name_parts
from engine.text.name_removal import NameRemover
from engine.text.proper_nouns import name_key
from engine.workspace.identity import patients_differ
from engine.workspace.records import Dictation, Job, NotFound, Report
from engine.workspace.store import Workspace

_HEAD_CHARACTERS = 1000
_TELLING_DIGITS = 5  # Fewer are in too many reports for a search to find the patient's.
_MOST_EARLIER, _LONGEST_EARLIER = 5, 20_000  # Reports, and the characters read of each.
_NAME = r"[^\W\d_][^\d\n\t:;(|]*?(?=$|[\d\n\t:;(|]|  |[ ,]+(?i:dob|mrn?|date|age|is|was|who)\b)"
_LABELLED = re.compile(
    rf"^[ \t]*(?i:(?:patient(?:'s)?(?: name)?|pt|name|re)[ ]*[:\t])\s*({_NAME})"
    rf"|^[ \t]*([^\W\d_]+, [^\d\n\t:]{{2,30}}?)[ \t,]+(?i:mrn|dob)\b"
    r"|((?:[A-Z][\w'’.-]* ){1,4})(?:is|was) an? [^.\n]{0,30}?(?:year|month)s?.old",
    re.MULTILINE,
)
_TITLED = re.compile(r"\b(?:Mrs?|Ms|Miss)\.? (?:[A-Z][\w'’-]+ ?){1,3}")


def patient_in_report(report: str, or_mentioned: bool = False) -> Job:
    """The name and the record number at its head. With `or_mentioned`, a lone Mr. or Ms. counts too."""
    head = report[:_HEAD_CHARACTERS]
    names = _names(["".join(groups) for groups in _LABELLED.findall(head)])
    if or_mentioned and not names:
        names = _names(_TITLED.findall(head))
        names = names if all(set(name.split()) & set(names[0].split()) for name in names) else []
    numbers = set(record_numbers_in(head))
    return Job(names[0] if names else "", numbers.pop() if len(numbers) == 1 else "")


def is_someone_else(named: Job, job: Job) -> bool:
    """Beyond doubt: a nickname or a new surname leaves a word in common."""
    one, other = ({*map(name_key, name_parts(each.patient))} for each in (named, job))
    strangers = bool(one and other) and one.isdisjoint(other)
    return strangers or patients_differ(Job("", named.record_number), Job("", job.record_number))


def earlier_reports(workspace: Workspace, dictation: Dictation) -> list[str]:
    """The latest reports on this job's patient from before it, by any doctor.

    The record numbers must be the same, and the names must agree. A name alone may be two people's.
    """
    job = dictation.job
    digits = max(re.findall(r"[1-9]\d*", job.record_number), key=len, default="")
    if not digits:
        return []
    name = max(name_parts(job.patient), key=len, default="") if len(digits) < _TELLING_DIGITS else ""
    found = workspace.reports.search(None, f"{digits} {name}")
    own = (report for report in found if _is_earlier(report, dictation) and _is_about(workspace, report, job))
    return [report.text[:_LONGEST_EARLIER] for report in islice(own, _MOST_EARLIER)]


def _is_earlier(report: Report, dictation: Dictation) -> bool:
    """An imported report of the same day may be this very dictation's."""
    if report.dictation_id is None:
        return report.written_on < dictation.dictated_on
    return (report.written_on, report.dictation_id) < (dictation.dictated_on, dictation.id)


def _is_about(workspace: Workspace, report: Report, job: Job) -> bool:
    named = patient_in_report(report.text)
    try:
        filed = named if report.dictation_id is None else workspace.dictations.get(report.dictation_id).job
    except NotFound:
        return False
    return bool(filed.record_number) and not patients_differ(filed, job) and not is_someone_else(named, job)


def _names(phrases: list[str]) -> list[str]:
    """Each phrase's words that are a person's name, where it has any."""
    found = []
    for phrase in phrases:
        keys = NameRemover([f"Patient: {phrase.title() if phrase.islower() else phrase}"]).names
        if words := [word for word in name_parts(phrase) if name_key(word) in keys]:
            found.append(" ".join(words))
    return found
