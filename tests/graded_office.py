"""An office with made-up dictations, in which only a model that knows "zorvex" gets that word right."""

import io
import random
from datetime import date

import numpy as np
import pytest
import soundfile

from engine.acoustic.config import BUILT_IN
from engine.lm.recipe import Recipe
from engine.lm.texts import TrainingText
from engine.lm.training import train_documents
from engine.workspace.records import Audio, Snapshot, TruthKind
from engine.workspace.store import Workspace

WORDS = "pain left right chest knee mild today normal blood heart rest after daily cough fever skin".split()
MONDAY = date(2024, 3, 4)


def sentences(seed, count, drug="zorvex"):
    chance = random.Random(seed)
    return " ".join(f"{' '.join(chance.sample(WORDS, 6))} start {drug}" for _ in range(count))


class GradedOffice:
    def __init__(self, workspace, heard):
        self.workspace, self._heard = workspace, heard
        self.said = {}

    def dictate(
        self, doctor="Lee", count=1, day=MONDAY, kind=TruthKind.VERIFIED, length=6, source_model=None
    ):
        return [self._one(doctor, day, kind, length, source_model) for _ in range(count)]

    def archive(self, doctor="Lee", count=12, drug="zorvex"):
        """Finished reports that have no recording."""
        texts = [sentences(f"{doctor} {number}", 12, drug) for number in range(count)]
        self.workspace.reports.add(doctor, [("report", MONDAY, text) for text in texts])

    def train(self, name, drug="zorvex", size=200, also=(), order=3):
        documents = [TrainingText(sentences(f"text {size}", size, drug)), *map(TrainingText, also)]
        return self.add(name, train_documents(documents, Recipe(order=order)))

    def add(self, name, model):
        file = self.workspace.folder / "new.elm"
        model.save(file)
        self.workspace.models.add(name, file, move=True)
        return model

    def record(self, doctor="Lee", day=MONDAY, length=6):
        """A dictation that has its emissions, and no text yet."""
        seed, sound, workspace = len(self.said), io.BytesIO(), self.workspace
        truth = sentences(seed, length)
        emissions = self._heard(truth.replace("zorvex", "z[ao]rvex"))
        noise = np.random.default_rng(seed).uniform(-0.1, 0.1, round(8000 * emissions.duration))
        soundfile.write(sound, noise, 8000, format="WAV")
        job = workspace.dictations.add(
            f"visit{seed}", doctor, Audio(sound.getvalue(), emissions.duration), dictated_on=day
        )
        fingerprint = workspace.dictations.get(job).audio_fingerprint
        workspace.emissions.put(fingerprint, *BUILT_IN.key, emissions.to_bytes())
        self.said[job] = truth
        return job

    def _one(self, doctor, day, kind, length, source_model):
        truth = self.said[job := self.record(doctor, day, length)]
        texts = Snapshot(None, f"{truth.capitalize()}.", truth, kind, source_model)
        self.workspace.dictations.add_texts(job, texts)
        return job


@pytest.fixture
def office(private_folders, heard):
    with Workspace() as workspace:
        yield GradedOffice(workspace, heard)
