"""An office of made-up text with effects planted in it, for the studies to find."""

import random
import re
from datetime import date, timedelta
from functools import cache

import pytest

from engine.acoustic.config import BUILT_IN
from engine.text.spoken import spoken_lines
from engine.workspace.records import Audio, Snapshot, TruthKind
from engine.workspace.store import Workspace
from tests.engine.recognition.conftest import heard  # noqa: F401

TODAY = date(2026, 6, 1)
PLAIN = [
    "patient",
    "pain",
    "chest",
    "blood",
    "normal",
    "history",
    "mild",
    "severe",
    "knee",
    "exam",
    "heart",
    "lungs",
    "clear",
    "soft",
    "stable",
]


@cache
def rare_words():
    from wordfreq import top_n_list

    words = [word for word in top_n_list("en", 4000)[2000:] if word.isalpha() and len(word) > 6]
    return [word for word in words if spoken_lines(word) == word + "\n" and word != "paragraph"][:700]


def sentence(chance, drug="gold"):
    """Only a 4-gram can tell the cat from the bat, and only a new report the gold from the mold."""
    side = chance.choice(["left of the cat", "right of the bat"])
    first, second, third = chance.choices(PLAIN, k=3)
    return f"{first} {side} {second} {chance.choice(rare_words())} {third} takes {drug}"


def blurred(text, chance):
    text = re.sub(r"\b[cb]at\b", lambda _: chance.choice(["[cb]at", "[bc]at"]), text)
    return text.replace(" gold", " [mg]old")


class Office:
    def __init__(self, workspace, emissions_of):
        self.workspace, self.location, self._emissions_of = workspace, workspace.location, emissions_of
        self.chance, self.ids = random.Random(1), {}

    def reports(self, doctor, count, drug="gold", days_ago=10):
        texts = (". ".join(sentence(self.chance, drug).capitalize() for _ in range(10)) for _ in range(count))
        day = TODAY - timedelta(days_ago)
        self.workspace.reports.add(doctor, [("report", day, text + ".") for text in texts])

    def dictation(self, doctor, truth=None, sounds=None, seconds=60.0, days_ago=0):
        truth = truth or "\n".join(sentence(self.chance) for _ in range(6))
        audio = Audio(self.chance.randbytes(16), seconds)
        number = self.workspace.dictations.add("note", doctor, audio, dictated_on=TODAY - timedelta(days_ago))
        report = " ".join(f"{line.capitalize()}." for line in truth.splitlines())
        self.workspace.dictations.add_texts(number, Snapshot(None, report, truth, TruthKind.VERIFIED))
        emissions = self._emissions_of(sounds or blurred(truth.replace("\n", " "), self.chance))
        fingerprint = self.workspace.dictations.get(number).audio_fingerprint
        self.workspace.emissions.put(fingerprint, *BUILT_IN.key, emissions.to_bytes())
        self.ids.setdefault(doctor, []).append(number)
        return number

    def fill(self, *doctors, reports=60, dictations=4):
        for doctor in doctors:
            self.reports(doctor, reports)
            for _ in range(dictations):
                self.dictation(doctor)
        return self


@pytest.fixture
def office(heard):  # noqa: F811
    with Workspace(author="pat") as workspace:
        yield Office(workspace, heard)


def table(result, title):
    """Its rows, by column name."""
    (found,) = [each for each in result.tables if each.title == title]
    return [dict(zip((column.name for column in found.columns), row, strict=True)) for row in found.rows]
