"""Whom a report says it is about, and whether that can be its job's patient."""

import re

from engine.office.job_fields import record_numbers_in
from engine.text.full_names import name_parts
from engine.text.name_removal import NameRemover
from engine.text.proper_nouns import name_key
from engine.workspace.identity import patients_differ
from engine.workspace.records import Job

_HEAD_CHARACTERS = 1000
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


def _names(phrases: list[str]) -> list[str]:
    """Each phrase's words that are a person's name, where it has any."""
    found = []
    for phrase in phrases:
        keys = NameRemover([f"Patient: {phrase.title() if phrase.islower() else phrase}"]).names
        if words := [word for word in name_parts(phrase) if name_key(word) in keys]:
            found.append(" ".join(words))
    return found
