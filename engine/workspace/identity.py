"""Whether two mentions of a patient can be one person."""

import re

from engine.text.name_cues import PARTICLES
from engine.workspace.records import Job
from engine.workspace.searching import fold

_TITLES = {"mr", "mrs", "ms", "miss"}
_SUFFIX = re.compile(r"[ ,]+(?:jr|sr|ii|iii|iv)\.?$", re.IGNORECASE)
_LABELLED_NAME = re.compile(r"(?<![^\W_])(?:patient|pt) ?[:=](.*)", re.IGNORECASE)


def patients_differ(one: Job, other: Job) -> bool:
    """Their record numbers or their names disagree. An empty field agrees with anything."""
    numbers = number_key(one.record_number), number_key(other.record_number)
    if all(numbers) and numbers[0] != numbers[1]:
        return True
    return not (_covers(one.patient, other.patient) or _covers(other.patient, one.patient))


def names_differ(one: str, other: str) -> bool:
    return patients_differ(Job(one), Job(other))


def are_strangers(one: str, other: str) -> bool:
    """Two names have no word in common, which no nickname, misspelling or marriage explains."""
    return {word for word in _words(one) if word[1:] or not word.isascii()}.isdisjoint(_words(other))


def family_and_given(name: str) -> tuple[str, str]:
    """Of "dos Santos, Maria", "Maria dos Santos" or "Mr. John Doe, Jr."."""
    name = " ".join(name.replace("^", ",", 1).replace("^", " ").split())
    rest = _SUFFIX.sub("", name)
    family, comma, given = rest.partition(",")
    if not comma:
        words = rest.split()
        words = words[1:] if words[1:] and words[0].lower().rstrip(".") in _TITLES else words
        at = len(words) - 1
        while at > 1 and words[at - 1].lower() in PARTICLES:
            at -= 1
        family, given = " ".join(words[at:]), " ".join(words[:at])
    return f"{family.strip()} {name[len(rest) :].strip(' ,')}".strip(), given.strip(" ,")


def names_another_patient(file_name: str, was: Job, now: Job) -> bool:
    """Whether a dictation's name would tell of someone else, once its details change like this."""
    if (was.patient, was.record_number) == (now.patient, now.record_number):
        return False
    in_name, old, new = set(_words(file_name)), set(_words(was.patient)), set(_words(now.patient))
    old_number, new_number = number_key(was.record_number), number_key(now.record_number)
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


def number_key(record_number: str) -> str:
    """Without marks and leading zeros, which typists and spreadsheets drop. The register stores it."""
    return re.sub(r"[\W_]", "", fold(record_number)).lstrip("0")
