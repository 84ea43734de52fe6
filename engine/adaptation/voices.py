"""Learns the office's phone line and then a doctor's voice, and judges the result."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
from itertools import chain, zip_longest

from engine.acoustic import installation
from engine.acoustic.config import BUILT_IN
from engine.acoustic.emissions import Emissions
from engine.acoustic.speaker_adapter import SpeakerAdapter
from engine.adaptation.dataset import AdaptationSet, adaptation_set, minutes_of
from engine.adaptation.segments import TrainingSegment, segments_of
from engine.adaptation.trials import base_choice, held_out_score, helps, trial_of
from engine.audio.recording import Recording
from engine.draft import Draft
from engine.evaluation.dataset import key_of, up_to
from engine.evaluation.pooling import Measured
from engine.evaluation.statistics import measured
from engine.jobs.workers import Workers
from engine.office.emissions import EmissionStore
from engine.office.models.choice import decoding_config, stored_voice
from engine.progress import SILENT, Progress, Staged
from engine.recognition.config import DecodingConfig
from engine.recognition.recognizer import Recognizer, recognizer_for
from engine.scoring.counts import Counts, literal_words
from engine.workspace.evaluations import EvalItem
from engine.workspace.profiles import ProfilePart, ProfileVersion, Trial, in_effect
from engine.workspace.store import Workspace

# The newest speech up to these lengths, so that the time to learn has a bound.
_OFFICE_SECONDS, _DOCTOR_SECONDS = 90 * 60, 40 * 60
_POOLED_SECONDS = 20 * 60
# In errors a word: what an office's voice is taken to save, until its trials say otherwise.
_USUAL_GAIN = 0.005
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
        self._unkept = EmissionStore(workspace, workers, keep=False)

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
        # Against no voice, the office's is the most of it, and what that does for the others tells too.
        shared = start if base.acoustic_config.voice is None else None
        others = self._others_results(dataset.doctor, shared, base) if shared else []
        won, trial = self._tried(voice, base, dataset.held_out, minutes, others)
        return ProfileVersion(ProfilePart.VOICE, won, trial, sources, voice.data if won else None)

    def _tried(
        self,
        voice: SpeakerAdapter,
        base: DecodingConfig,
        items: Sequence[EvalItem],
        minutes: float,
        others: Sequence[Measured],
    ) -> tuple[bool, Trial]:
        """Whether it is expected to beat `base`. Only a winner's emissions are kept."""
        progress, candidate = self._progress, base.with_voice(voice)
        held_out = dict(self._emissions.each(items, base.acoustic_config, progress))
        adapted = dict(self._unkept.each(list(held_out), candidate.acoustic_config, progress))
        adapted = {item: adapted[item] for item in held_out}
        before = held_out_score([(recognizer_for(base, progress), held_out)], progress)
        after = held_out_score([(recognizer_for(candidate, progress), adapted)], progress)
        trial = trial_of(minutes, before, after, len(others))
        if won := helps(trial, others, _USUAL_GAIN if others else 0.0):
            for item, emissions in adapted.items():
                self._emissions.put(item, candidate.acoustic_config, emissions)
        return won, trial

    def _others_results(self, doctor: str, office: SpeakerAdapter, base: DecodingConfig) -> list[Measured]:
        """What the office's voice saves on other doctors' held-out dictations, against no voice."""
        workspace = self._workspace
        theirs = [adaptation_set(workspace, name).held_out for name in self._others(doctor)]
        items = up_to([item for item in chain(*zip_longest(*theirs)) if item], _POOLED_SECONDS)
        usual = decoding_config(workspace, base_choice(workspace), profile=False)
        usual = replace(usual, acoustic_config=base.acoustic_config)
        before, after = (self._counts(items, usual.with_voice(voice)) for voice in (None, office))
        by_doctor = ([item.id for item in own if item in items] for own in theirs)
        return [
            measured([after[each] for each in ids], [before[each] for each in ids])
            for ids in by_doctor
            if ids
        ]

    def _counts(self, items: Sequence[EvalItem], config: DecodingConfig) -> dict[int, Counts]:
        """They are kept, since every doctor's trial asks for them."""
        slot, kept = (
            f"tried {'with' if config.voiced else 'without'} the office's voice",
            self._workspace.evaluations,
        )
        inputs = config.acoustic_config.results_key, [file.name for file in config.models]
        keys = {item.id: key_of(inputs, item.audio_fingerprint, item.truth) for item in items}
        found = {number: Counts(*json.loads(each)) for number, each in kept.kept(slot, keys).items()}
        missing = [item for item in items if item.id not in found]
        store = self._unkept if config.voiced else self._emissions
        for item, emissions in store.each(missing, config.acoustic_config, self._progress):
            recognizer = recognizer_for(config, self._progress)
            [found[item.id]] = held_out_score([(recognizer, {item: emissions})], self._progress).counts
            kept.keep(slot, item, keys[item.id], json.dumps(astuple(found[item.id])).encode())
        return found

    def _others(self, doctor: str) -> list[str]:
        counts = self._workspace.evaluations.counts()
        return sorted(counts.keys() - {doctor}, key=lambda name: (-counts[name], name))[:_OFFICE_DOCTORS]

    def _office(self, dataset: AdaptationSet) -> ProfileVersion | None:
        """The office's voice, trained anew if due. Doctors' voices only start from it, so it has no trial."""
        workspace = self._workspace
        theirs = [adaptation_set(workspace, name).training for name in self._others(dataset.doctor)]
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
