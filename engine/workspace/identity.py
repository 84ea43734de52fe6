"""Whether two mentions of a patient can be one person."""

import re

from engine.workspace.records import Job
from engine.workspace.searching import fold

_TITLES = {"mr", "mrs", "ms", "miss"}
_LABELLED_NAME = re.compile(r"(?<![^\W_])(?:patient|pt) ?[:=](.*)", re.IGNORECASE)


def patients_differ(one: Job, other: Job) -> bool:
    """Their record numbers or their names disagree. An empty field agrees with anything."""
    numbers = _number(one.record_number), _number(other.record_number)
    if all(numbers) and numbers[0] != numbers[1]:
        return True
    return not (_covers(one.patient, other.patient) or _covers(other.patient, one.patient))


def names_another_patient(file_name: str, was: Job, now: Job) -> bool:
    """Whether a dictation's name would tell of someone else, once its details change like this."""
    if (was.patient, was.record_number) == (now.patient, now.record_number):
        return False
    in_name, old, new = set(_words(file_name)), set(_words(was.patient)), set(_words(now.patient))
    old_number, new_number = _number(was.record_number), _number(now.record_number)
    if old_number and old_number == new_number and old & new:  # The spelling was corrected.
        return False
    if (label := _LABELLED_NAME.search(file_name)) and new and not new & set(_words(label[1])):
        return True
    if old_number != new_number and old_number and old_number in re.sub(r"[\W_]", "", fold(file_name)):
        return True
    return any(len(word) > 1 for word in (old - new) & in_name)


def patient_label(job: Job) -> str:
    number = f"record number {job.record_number}" if job.record_number else ""
    return f"{job.patient} ({number})" if job.patient and number else job.patient or number


def _covers(full: str, short: str) -> bool:
    """Each word of `short` is in `full`, in any order, whole or as an initial."""
    words = _words(full)
    initials = {word[0] for word in words}
    return all(word in words or word in initials or word[0] in words for word in _words(short))


def _words(name: str) -> list[str]:
    return [word for word in re.findall(r"[^\W\d_]+", fold(name).replace("'", "")) if word not in _TITLES]


def _number(record_number: str) -> str:
    return re.sub(r"[\W_]", "", fold(record_number)).lstrip("0")
