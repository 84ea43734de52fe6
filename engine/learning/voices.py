"""Learns the office's phone line and then a doctor's voice, and judges the result."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from engine.acoustic import catalog
from engine.acoustic.ear import PLAIN_EAR, Ear
from engine.acoustic.emissions import Emissions
from engine.acoustic.voice import Voice
from engine.audio.reading import Recording
from engine.cluster.workers import Workers
from engine.comparison.cases import Case
from engine.draft import Draft
from engine.learning.lessons import Lesson, lessons_of
from engine.learning.material import Listener, Material, material_of, minutes_of, up_to
from engine.learning.stages import Staged
from engine.learning.trials import score, trial_of
from engine.office.profiles import stored_voice
from engine.progress import SILENT, Progress
from engine.recognition.drafter import Drafter, drafter_for
from engine.recognition.drafting import Setup
from engine.recognition.habits import Habits
from engine.scoring.words import literal_words
from engine.workspace.profiles import Learned, Part, Trial, in_effect
from engine.workspace.store import Workspace

# The newest speech up to these lengths, so that the time to learn has a bound.
OFFICE_SECONDS, DOCTOR_SECONDS = 90 * 60, 40 * 60
PASSES = 3
_OFFICE_DOCTORS = 20
_GROWTH = 1.5  # The office's voice is learned again when there is this much more speech.
_CONFIDENT = 0.9


def teach(
    lessons: Sequence[Lesson], passes: int, start: Voice | None, *, progress: Progress = SILENT
) -> Voice:
    from engine.learning.tutor import Tutor

    folder = catalog.published_folder(progress)
    progress.update("Loading the speech model for training")
    return Tutor(folder).teach(lessons, passes, start, progress)


def confident_lessons(recording: Recording, emissions: Emissions, draft: Draft) -> Iterator[Lesson]:
    unsure = {at for at, word in enumerate(draft.words) if word.confidence < _CONFIDENT}
    return lessons_of(recording.samples(), emissions, [word.text for word in draft.words], unsure)


class VoiceLearner:
    def __init__(self, workspace: Workspace, workers: Workers, progress: Progress = SILENT) -> None:
        self._workspace, self._workers, self._progress = workspace, workers, progress
        self._listener = Listener(workspace, workers, progress)

    def learn(self, material: Material, base: Setup, uncorrected: Sequence[Case] = ()) -> Learned | None:
        """`base` has the voice now in use, if any. None where there is nothing new to learn from."""
        if not material.held:
            return None
        in_use = in_effect(self._workspace.profiles.history(material.doctor), Part.VOICE)
        if self._has_heard_deleted(in_use):  # It has to go, so the new one need only beat no voice.
            base = replace(base, ear=PLAIN_EAR, habits=None)
        office, drafter = self._office(material), drafter_for(base, self._progress)
        start = stored_voice(self._workspace, office)
        # Going over the same speech again for the doctor alone gains nothing.
        known = set(office.dictation_ids if office else ())
        own = up_to(
            [case for case in (*material.training, *uncorrected) if case.id not in known], DOCTOR_SECONDS
        )
        voice = start
        if lessons := self._lessons(own, drafter):
            voice = self._taught(lessons, start, "Learning the doctor's voice")
        if voice is None or voice == base.ear.voice:
            return None

        exam = list(self._listener.cached(material.held, base.ear))
        heard = list(self._listener.heard(material.held, ear := Ear(voice)))
        voiced = drafter_for(replace(base, habits=Habits(voiced=True)), self._progress)
        before, after = score(drafter, exam, self._progress), score(voiced, heard, self._progress)
        won = after.beats(before)
        for case, emissions in heard if won else ():
            self._listener.keep(case, ear, emissions)
        taught = sorted(known | {case.id for case in own})
        minutes = minutes_of([case for case in (*material.cases, *uncorrected) if case.id in taught])
        trial = trial_of(minutes, exam, before, after)
        return Learned(Part.VOICE, won, trial, taught, voice.data if won else None)

    def _office(self, material: Material) -> Learned | None:
        """It is only where a doctor's voice starts from, so it has no trial of its own."""
        workspace = self._workspace
        counts = workspace.grading.counts()
        others = sorted(counts.keys() - {material.doctor}, key=lambda name: (-counts[name], name))
        theirs = [material_of(workspace, name).training for name in others[:_OFFICE_DOCTORS]]
        in_turn = [case for case in chain(*zip_longest(material.training, *theirs)) if case]
        cases = up_to(in_turn, OFFICE_SECONDS)
        current = in_effect(workspace.profiles.history(None), Part.VOICE)
        known = set(current.dictation_ids if current else ())
        new = minutes_of([case for case in cases if case.id not in known])
        grown = new >= (_GROWTH - 1) * (current.trial.minutes if current else 0)
        due = (any(theirs) and grown) or self._has_heard_deleted(current)
        if due and (lessons := self._lessons(cases)):
            voice = self._taught(lessons, None, "Learning the office's line and voices")
            trial, ids = Trial(minutes_of(cases)), [case.id for case in cases]
            workspace.profiles.add(None, [Learned(Part.VOICE, True, trial, ids, voice.data)])
        return in_effect(workspace.profiles.history(None), Part.VOICE)

    def _has_heard_deleted(self, voice: Learned | None) -> bool:
        heard = voice.dictation_ids if voice else ()
        return len(self._workspace.worklist.page(heard)) < len(heard)

    def _lessons(self, cases: Sequence[Case], drafter: Drafter | None = None) -> list[Lesson]:
        """A case with no truth teaches the confident words of its draft."""
        lessons: list[Lesson] = []
        for case, emissions in self._listener.cached(cases, PLAIN_EAR):
            self._progress.update("Listening")
            recording = self._listener.recording(case)
            if drafter and not case.truth:
                lessons += confident_lessons(recording, emissions, drafter.draft(emissions))
            else:
                lessons += lessons_of(recording.samples(), emissions, literal_words(case.truth))
        return lessons

    def _taught(self, lessons: list[Lesson], start: Voice | None, stage: str) -> Voice:
        [voice] = self._workers.map(
            teach, [(lessons, PASSES, start)], stage, 1, Staged(self._progress, unnamed=stage)
        )
        return voice
