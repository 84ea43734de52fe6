"""Learns the office's phone line and then a doctor's voice, and judges the result."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from engine.acoustic import installation
from engine.acoustic.config import BUILT_IN, AcousticConfig
from engine.acoustic.emissions import Emissions
from engine.acoustic.speaker_adapter import SpeakerAdapter
from engine.adaptation.dataset import AdaptationSet, Listener, material_of, minutes_of, up_to
from engine.adaptation.segments import TrainingSegment, segments_of
from engine.adaptation.trials import score, trial_of
from engine.audio.recording import Recording
from engine.draft import Draft
from engine.evaluation.dataset import EvalItem
from engine.jobs.workers import Workers
from engine.office.models.choice import stored_voice
from engine.progress import SILENT, Progress, Staged
from engine.recognition.config import DecodingConfig, SpeakerParams
from engine.recognition.recognizer import Recognizer, recognizer_for
from engine.scoring.counts import literal_words
from engine.workspace.profiles import ProfilePart, ProfileVersion, Trial, in_effect
from engine.workspace.store import Workspace

# The newest speech up to these lengths, so that the time to learn has a bound.
OFFICE_SECONDS, DOCTOR_SECONDS = 90 * 60, 40 * 60
PASSES = 3
_OFFICE_DOCTORS = 20
_GROWTH = 1.5  # The office's voice is learned again when there is this much more speech.
_CONFIDENT = 0.9


def teach(
    segments: Sequence[TrainingSegment],
    passes: int,
    start: SpeakerAdapter | None,
    *,
    progress: Progress = SILENT,
) -> SpeakerAdapter:
    from engine.adaptation.adapter_trainer import AdapterTrainer

    folder = installation.published_folder(progress)
    progress.update("Loading the speech model for training")
    return AdapterTrainer(folder).teach(segments, passes, start, progress)


def confident_segments(recording: Recording, emissions: Emissions, draft: Draft) -> Iterator[TrainingSegment]:
    unsure = {at for at, word in enumerate(draft.words) if word.confidence < _CONFIDENT}
    return segments_of(recording.samples(), emissions, [word.text for word in draft.words], unsure)


class VoiceLearner:
    def __init__(self, workspace: Workspace, workers: Workers, progress: Progress = SILENT) -> None:
        self._workspace, self._workers, self._progress = workspace, workers, progress
        self._listener = Listener(workspace, workers, progress)

    def learn(
        self, material: AdaptationSet, base: DecodingConfig, uncorrected: Sequence[EvalItem] = ()
    ) -> ProfileVersion | None:
        """`base` has the voice now in use, if any. None where there is nothing new to learn from."""
        if not material.held:
            return None
        in_use = in_effect(self._workspace.profiles.history(material.doctor), ProfilePart.VOICE)
        if self._has_heard_deleted(in_use):  # It has to go, so the new one need only beat no voice.
            base = replace(base, acoustic_config=BUILT_IN, habits=None)
        office, recognizer = self._office(material), recognizer_for(base, self._progress)
        start = stored_voice(self._workspace, office)
        # Going over the same speech again for the doctor alone gains nothing.
        known = set(office.dictation_ids if office else ())
        own = up_to(
            [item for item in (*material.training, *uncorrected) if item.id not in known], DOCTOR_SECONDS
        )
        voice = start
        if segments := self._segments(own, recognizer):
            voice = self._taught(segments, start, "Learning the doctor's voice")
        if voice is None or voice == base.acoustic_config.voice:
            return None

        held_out = list(self._listener.cached(material.held, base.acoustic_config))
        heard = list(self._listener.heard(material.held, acoustic_config := AcousticConfig(voice)))
        voiced = recognizer_for(replace(base, habits=SpeakerParams(voiced=True)), self._progress)
        before, after = score(recognizer, held_out, self._progress), score(voiced, heard, self._progress)
        won = after.beats(before)
        for item, emissions in heard if won else ():
            self._listener.keep(item, acoustic_config, emissions)
        taught = sorted(known | {item.id for item in own})
        minutes = minutes_of([item for item in (*material.items, *uncorrected) if item.id in taught])
        trial = trial_of(minutes, held_out, before, after)
        return ProfileVersion(ProfilePart.VOICE, won, trial, taught, voice.data if won else None)

    def _office(self, material: AdaptationSet) -> ProfileVersion | None:
        """It is only where a doctor's voice starts from, so it has no trial of its own."""
        workspace = self._workspace
        counts = workspace.evaluations.counts()
        others = sorted(counts.keys() - {material.doctor}, key=lambda name: (-counts[name], name))
        theirs = [material_of(workspace, name).training for name in others[:_OFFICE_DOCTORS]]
        in_turn = [item for item in chain(*zip_longest(material.training, *theirs)) if item]
        items = up_to(in_turn, OFFICE_SECONDS)
        current = in_effect(workspace.profiles.history(None), ProfilePart.VOICE)
        known = set(current.dictation_ids if current else ())
        new = minutes_of([item for item in items if item.id not in known])
        grown = new >= (_GROWTH - 1) * (current.trial.minutes if current else 0)
        due = (any(theirs) and grown) or self._has_heard_deleted(current)
        if due and (segments := self._segments(items)):
            voice = self._taught(segments, None, "Learning the office's line and voices")
            trial, ids = Trial(minutes_of(items)), [item.id for item in items]
            workspace.profiles.add(None, [ProfileVersion(ProfilePart.VOICE, True, trial, ids, voice.data)])
        return in_effect(workspace.profiles.history(None), ProfilePart.VOICE)

    def _has_heard_deleted(self, voice: ProfileVersion | None) -> bool:
        heard = voice.dictation_ids if voice else ()
        return len(self._workspace.worklist.page(heard)) < len(heard)

    def _segments(
        self, items: Sequence[EvalItem], recognizer: Recognizer | None = None
    ) -> list[TrainingSegment]:
        """A case with no truth teaches the confident words of its draft."""
        segments: list[TrainingSegment] = []
        for item, emissions in self._listener.cached(items, BUILT_IN):
            self._progress.update("Listening")
            recording = self._listener.recording(item)
            if recognizer and not item.truth:
                segments += confident_segments(recording, emissions, recognizer.draft(emissions))
            else:
                segments += segments_of(recording.samples(), emissions, literal_words(item.truth))
        return segments

    def _taught(
        self, segments: list[TrainingSegment], start: SpeakerAdapter | None, stage: str
    ) -> SpeakerAdapter:
        [voice] = self._workers.map(
            teach, [(segments, PASSES, start)], stage, 1, Staged(self._progress, unnamed=stage)
        )
        return voice
