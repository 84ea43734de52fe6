"""Learns the office's phone line and then a doctor's voice, and judges the result."""

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from engine.acoustic import installation
from engine.acoustic.config import BUILT_IN
from engine.acoustic.emissions import Emissions
from engine.acoustic.speaker_adapter import SpeakerAdapter
from engine.adaptation.dataset import AdaptationSet, adaptation_set, minutes_of
from engine.adaptation.segments import TrainingSegment, segments_of
from engine.adaptation.trials import held_out_score, trial_of
from engine.audio.recording import Recording
from engine.draft import Draft
from engine.evaluation.dataset import up_to
from engine.jobs.workers import Workers
from engine.office.emissions import EmissionStore
from engine.office.models.choice import stored_voice
from engine.progress import SILENT, Progress, Staged
from engine.recognition.config import DecodingConfig
from engine.recognition.recognizer import Recognizer, recognizer_for
from engine.scoring.counts import literal_words
from engine.workspace.evaluations import EvalItem
from engine.workspace.profiles import ProfilePart, ProfileVersion, Trial, in_effect
from engine.workspace.store import Workspace

# The newest speech up to these lengths, so that the time to learn has a bound.
_OFFICE_SECONDS, _DOCTOR_SECONDS = 90 * 60, 40 * 60
PASSES = 3
_OFFICE_DOCTORS = 20
_GROWTH = 1.5  # The office's voice is learned again when there is this much more speech.
_CONFIDENT = 0.9


def train_adapter(
    segments: Sequence[TrainingSegment],
    passes: int,
    start: SpeakerAdapter | None,
    *,
    progress: Progress = SILENT,
) -> SpeakerAdapter:
    from engine.adaptation.adapter_trainer import AdapterTrainer

    folder = installation.CTC.published_folder(progress)
    progress.update("Loading the speech model for training")
    return AdapterTrainer(folder).train(segments, passes, start, progress)


def confident_segments(recording: Recording, emissions: Emissions, draft: Draft) -> Iterator[TrainingSegment]:
    unsure = {at for at, word in enumerate(draft.words) if word.confidence < _CONFIDENT}
    return segments_of(recording.samples(), emissions, [word.text for word in draft.words], unsure)


class VoiceLearner:
    """Trains voices on `workers`, and tries them here."""

    def __init__(self, workspace: Workspace, workers: Workers, progress: Progress = SILENT) -> None:
        self._workspace, self._workers, self._progress = workspace, workers, progress
        self._emissions = EmissionStore(workspace, workers)

    def learn(
        self, dataset: AdaptationSet, base: DecodingConfig, uncorrected: Sequence[EvalItem] = ()
    ) -> ProfileVersion | None:
        """A new version of the doctor's voice, tried against the one in `base`. None if nothing is new."""
        if not dataset.held_out:
            return None
        in_use = in_effect(self._workspace.profiles.history(dataset.doctor), ProfilePart.VOICE)
        if self._learned_from_deleted(in_use):  # It has to go, so the new one need only beat no voice.
            base = base.with_voice(None)
        office, recognizer = self._office(dataset), recognizer_for(base, self._progress)
        start = stored_voice(self._workspace, office)
        # Going over the same speech again for the doctor alone gains nothing.
        known = set(office.dictation_ids if office else ())
        own = up_to(
            [item for item in (*dataset.training, *uncorrected) if item.id not in known], _DOCTOR_SECONDS
        )
        voice = start
        if segments := self._segments(own, recognizer):
            voice = self._trained(segments, start, "Learning the doctor's voice")
        if voice is None or voice == base.acoustic_config.voice:
            return None

        sources = sorted(known | {item.id for item in own})
        minutes = minutes_of([item for item in (*dataset.items, *uncorrected) if item.id in sources])
        won, trial = self._tried(voice, base, dataset.held_out, minutes)
        return ProfileVersion(ProfilePart.VOICE, won, trial, sources, voice.data if won else None)

    def _tried(
        self, voice: SpeakerAdapter, base: DecodingConfig, items: Sequence[EvalItem], minutes: float
    ) -> tuple[bool, Trial]:
        """Whether it beats `base`. Only a winner's emissions are kept."""
        progress, candidate = self._progress, base.with_voice(voice)
        held_out = dict(self._emissions.each(items, base.acoustic_config, progress))
        unkept = EmissionStore(self._workspace, self._workers, keep=False)
        adapted = dict(unkept.each(items, candidate.acoustic_config, progress))
        before = held_out_score(recognizer_for(base, progress), held_out, progress)
        after = held_out_score(recognizer_for(candidate, progress), adapted, progress)
        if won := after.beats(before):
            for item, emissions in adapted.items():
                self._emissions.put(item, candidate.acoustic_config, emissions)
        return won, trial_of(minutes, held_out, before, after)

    def _office(self, dataset: AdaptationSet) -> ProfileVersion | None:
        """The office's voice, trained anew if due. Doctors' voices only start from it, so it has no trial."""
        workspace = self._workspace
        counts = workspace.evaluations.counts()
        others = sorted(counts.keys() - {dataset.doctor}, key=lambda name: (-counts[name], name))
        theirs = [adaptation_set(workspace, name).training for name in others[:_OFFICE_DOCTORS]]
        in_turn = [item for item in chain(*zip_longest(dataset.training, *theirs)) if item]
        items = up_to(in_turn, _OFFICE_SECONDS)
        current = in_effect(workspace.profiles.history(None), ProfilePart.VOICE)
        known = set(current.dictation_ids if current else ())
        new = minutes_of([item for item in items if item.id not in known])
        grown = new >= (_GROWTH - 1) * (current.trial.minutes if current else 0)
        due = (any(theirs) and grown) or self._learned_from_deleted(current)
        if due and (segments := self._segments(items)):
            voice = self._trained(segments, None, "Learning the office's line and voices")
            trial, ids = Trial(minutes_of(items)), [item.id for item in items]
            workspace.profiles.add(None, [ProfileVersion(ProfilePart.VOICE, True, trial, ids, voice.data)])
        return in_effect(workspace.profiles.history(None), ProfilePart.VOICE)

    def _learned_from_deleted(self, voice: ProfileVersion | None) -> bool:
        sources = voice.dictation_ids if voice else ()
        return len(self._workspace.worklist.page(sources)) < len(sources)

    def _segments(
        self, items: Sequence[EvalItem], recognizer: Recognizer | None = None
    ) -> list[TrainingSegment]:
        """The training segments. An item with no truth gives the confident words of its draft."""
        segments: list[TrainingSegment] = []
        for item, emissions in self._emissions.each(items, BUILT_IN, self._progress):
            self._progress.update("Listening")
            recording = self._emissions.recording(item)
            if recognizer and not item.truth:
                segments += confident_segments(recording, emissions, recognizer.draft(emissions))
            else:
                segments += segments_of(recording.samples(), emissions, literal_words(item.truth))
        return segments

    def _trained(
        self, segments: list[TrainingSegment], start: SpeakerAdapter | None, stage: str
    ) -> SpeakerAdapter:
        [voice] = self._workers.map(
            train_adapter, [(segments, PASSES, start)], stage, 1, Staged(self._progress, unnamed=stage)
        )
        return voice
