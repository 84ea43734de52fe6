"""The dictations that models are graded on, and their words by any model."""

import hashlib
from collections.abc import Iterable, Sequence
from datetime import date
from functools import cache, lru_cache
from pathlib import Path

import engine
from engine.acoustic.ear import PLAIN_EAR, Ear
from engine.acoustic.emissions import Emissions
from engine.acoustic.model import require_ear
from engine.audio.reading import Recording
from engine.cluster.workers import Workers
from engine.errors import EarmarkError
from engine.progress import SILENT, Progress
from engine.recognition.drafting import cached_emissions, hear
from engine.recognition.starter import starter_model_path
from engine.scoring.words import literal_words
from engine.workspace.grading import Case as Case
from engine.workspace.records import NotFound
from engine.workspace.store import Workspace

LATEST = 200  # Per doctor. More would tell models little further apart, and older speech matters less.
_HELD_EMISSIONS = 64  # About 200 kB for each minute of speech.


def load_cases(
    workspace: Workspace, doctors: Sequence[str] = (), since: date | None = None, latest: int = LATEST
) -> dict[str, list[Case]]:
    """By doctor, oldest first. With no doctor named, all who have any."""
    names = [workspace.doctors.existing(name) for name in doctors]
    return {
        name: [case for case in workspace.grading.cases(name, since, latest) if literal_words(case.truth)]
        for name in names or workspace.grading.counts()
    }


class Hearing:
    """Each case's emissions, from the workspace's cache. Safe to use from several threads."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._cached = lru_cache(_HELD_EMISSIONS)(self._read)

    def emissions(self, case: Case, progress: Progress = SILENT, ear: Ear = PLAIN_EAR) -> Emissions:
        """Runs the acoustic model, once, where it has never heard the recording."""
        try:
            return self._cached(case.audio_fingerprint, ear)
        except NotFound:
            return self._stored(case, ear, hear(self._recording(case), ear, progress=progress))

    def prepare(self, cases: Iterable[Case], ear: Ear, workers: Workers, progress: Progress) -> None:
        """Has the workers hear all that `ear` has not heard yet."""
        stored = self._workspace.emissions
        distinct = {case.audio_fingerprint: case for case in cases}
        if unheard := [case for key, case in distinct.items() if cached_emissions(key, stored, ear) is None]:
            workers.require(require_ear, ear)
            calls = ((self._recording(case), ear) for case in unheard)
            heard = workers.map(hear, calls, "Listening on the cluster", len(unheard), progress)
            for case, emissions in zip(unheard, heard, strict=True):
                self._stored(case, ear, emissions)

    def _read(self, audio_fingerprint: str, ear: Ear) -> Emissions:
        if (emissions := cached_emissions(audio_fingerprint, self._workspace.emissions, ear)) is None:
            raise NotFound
        return emissions

    def _recording(self, case: Case) -> Recording:
        return Recording(self._workspace.dictations.audio(case.id), case.name, accept_cut=True)

    def _stored(self, case: Case, ear: Ear, emissions: Emissions) -> Emissions:
        if self._workspace.dictations.get(case.id).audio_fingerprint != case.audio_fingerprint:
            raise EarmarkError(f"Dictation {case.id} was split meanwhile. Run this again.")
        self._workspace.emissions.put(case.audio_fingerprint, *ear.key, emissions.to_bytes())
        return emissions


def texts_of(case: Case) -> list[str]:
    """Every form in which a model may have been trained on it."""
    return [text for text in (case.truth, case.report, *case.earlier_texts) if text]


def key_of(*inputs: object) -> str:
    """Names a result by what it is computed from, the recognizer included."""
    return hashlib.sha256(repr((_recognizer(), inputs)).encode()).hexdigest()[:32]


@cache
def _recognizer() -> str:
    root = Path(engine.__file__).parent
    packages = ("search", "recognition", "scoring", "lm", "text")
    sources = [file for name in packages for file in sorted((root / name).glob("*.py"))]
    sources += [Path(__file__).with_name(name) for name in ("grades.py", "leakage.py")]
    code = hashlib.sha256(b"".join(file.read_bytes() for file in sources)).hexdigest()
    return f"{PLAIN_EAR.key[0]} {starter_model_path().parent.name} {code}"
