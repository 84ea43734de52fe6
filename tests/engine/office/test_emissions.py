"""Emissions are computed once, go on after an interruption, and never outlive their dictation."""

import io
from contextlib import closing
from datetime import date, timedelta

import numpy as np
import pytest
import soundfile
from sqlalchemy import func, select, update

import resources
from engine.acoustic import model
from engine.acoustic.config import BUILT_IN
from engine.acoustic.model import AcousticModel, EmissionStream
from engine.audio import segmentation
from engine.audio.activity import FRAME_SAMPLES
from engine.audio.errors import CutShort
from engine.audio.recording import SAMPLE_RATE, Recording
from engine.errors import Cancelled
from engine.office.emissions import EmissionStore
from engine.office.splitting import split_dictation
from engine.office.transcription import draft_dictation, draft_dictations, draft_if_needed
from engine.progress import Progress
from engine.scoring.alignment import count
from engine.workspace import schema
from engine.workspace.records import Audio, Conflict, NotFound

SECONDS = 150


class CountingModel(AcousticModel):
    """Its scores are drawn from the samples, so that two overlapping segments disagree."""

    def __init__(self):
        self.tokens, self.runs = (" no", " pain", "s"), 0

    def scores(self, samples, voice=None):
        random = np.random.default_rng(int(np.abs(samples).sum()))
        return np.log(random.dirichlet([0.1, 0.1, 0.1, 2], -(-len(samples) // FRAME_SAMPLES)) + 1e-9)

    def emissions(self, segments, voice=None, threads=None):
        for segment in segments:
            self.runs += 1
            yield self._emissions_of(segment, voice)


class At(Progress):
    """Does something once, when a stage gets so far. By default it cancels."""

    wants_partials = True

    def __init__(self, done, action=None, stage="Listening"):
        self._done, self._action, self._stage, self.previews = done, action, stage, []

    def update(self, stage, done=0, total=None):
        if stage == self._stage and done >= self._done:
            self._done = np.inf
            if not self._action:
                raise Cancelled
            self._action()

    def deliver(self, partial):
        self.previews.append(partial)


@pytest.fixture
def counting(monkeypatch):
    monkeypatch.setattr(model, "_loaded", [made := CountingModel()])
    return made


@pytest.fixture
def sound():
    loudness = np.where(np.arange(SECONDS * SAMPLE_RATE) / SAMPLE_RATE % 2 < 1.3, 0.2, 0.002)
    file = io.BytesIO()
    soundfile.write(file, np.random.default_rng(0).normal(0, loudness), SAMPLE_RATE, format="WAV")
    return file.getvalue()


@pytest.fixture
def dictation(workspace, sound):
    workspace.models.set_default("none")
    return workspace.dictations.get(workspace.dictations.add("visit", "Lee", Audio(sound, SECONDS)))


def rows(workspace, table=schema.emissions):
    with workspace.database.reading() as connection:
        return connection.scalar(select(func.count()).select_from(table))


def same(first, second):
    return all(np.array_equal(value, vars(second)[name]) for name, value in vars(first).items())


@pytest.mark.parametrize("overlap", [0, segmentation._OVERLAP])
def test_a_draft_that_gives_way_goes_on_to_the_same_result(
    workspace, dictation, sound, counting, monkeypatch, overlap
):
    monkeypatch.setattr(segmentation, "_best_cut", lambda *_: (200, overlap))
    unbroken, store = EmissionStream(Recording(sound)).whole(), EmissionStore(workspace)
    needed, counting.runs = counting.runs, 0
    for seconds in (1, 50, 100):
        with pytest.raises(Cancelled):
            draft_if_needed(workspace.location, dictation.id, progress=At(seconds))
        assert store.stored(dictation) is None and store.stored(dictation, BUILT_IN) is None
    draft_if_needed(workspace.location, dictation.id, progress=(queue := At(np.inf)))
    assert counting.runs == needed + 3 * 2 * bool(overlap)  # Each time, the two beside the last splice.
    assert same(store.stored(dictation), unbroken) and rows(workspace) == 1
    assert not queue.previews


def test_emissions_are_stored_before_the_search_begins(workspace, dictation, counting):
    found = []
    looking = At(0, lambda: found.append(EmissionStore(workspace).stored(dictation)), "Choosing the words")
    draft_dictation(workspace.location, dictation.id, progress=looking)
    assert found[0].duration == pytest.approx(SECONDS)


@pytest.mark.parametrize("cancelled", [False, True])
@pytest.mark.parametrize("change", ["delete", "split"])
def test_nothing_is_kept_of_a_dictation_that_changed_meanwhile(
    workspace, dictation, counting, change, cancelled
):
    def meanwhile():
        if change == "delete":
            workspace.dictations.delete(dictation.id)
        else:
            with closing(workspace.edits.open(dictation.id)) as session:
                split_dictation(workspace, session, 70, None, None)
        if cancelled:
            raise Cancelled

    with pytest.raises(Cancelled if cancelled else NotFound if change == "delete" else Conflict):
        EmissionStore(workspace).get(dictation, progress=At(50, meanwhile))
    assert rows(workspace) == 0
    assert rows(workspace, schema.blobs) == rows(workspace, schema.dictations)


def test_a_batch_passes_over_a_dictation_that_is_deleted_meanwhile(workspace, dictation, sound, counting):
    other = workspace.dictations.add("other", "Lee", Audio(sound[:-2], SECONDS))
    deleting = At(50, lambda: workspace.dictations.delete(dictation.id))
    assert [made.dictation_id for made in draft_dictations(workspace, None, progress=deleting)] == [other]
    assert rows(workspace) == 1


def test_partial_emissions_are_deleted_and_expire_like_whole_ones(workspace, dictation, sound, counting):
    for speech in (dictation, Recording(sound[:-2], accept_cut=True)):
        with pytest.raises(Cancelled):
            EmissionStore(workspace).get(speech, progress=At(50))
    assert rows(workspace) == 2
    with workspace.database.writing() as connection:
        connection.execute(update(schema.emissions).values(cached_on=date.today() - timedelta(days=31)))
    workspace.purge()
    assert rows(workspace) == 1
    workspace.dictations.delete(dictation.id)
    assert rows(workspace) == rows(workspace, schema.blobs) == 0


def test_damaged_partial_emissions_are_computed_again(workspace, dictation, sound, counting):
    workspace.emissions.put(dictation.audio_fingerprint, *BUILT_IN.key, b"damaged", partial=True)
    assert same(EmissionStore(workspace).get(dictation), EmissionStream(Recording(sound)).whole())


def test_a_cut_dictation_has_emissions_but_is_still_not_drafted(workspace, sound, counting):
    cut = workspace.dictations.add("cut", "Lee", Audio(sound[: len(sound) // 2], SECONDS))
    assert EmissionStore(workspace).get(workspace.dictations.get(cut)).duration < SECONDS
    with pytest.raises(CutShort):
        draft_dictation(workspace.location, cut, "none")


def test_a_store_that_does_not_keep_leaves_nothing(workspace, sound, counting):
    store = EmissionStore(workspace, keep=False)
    with pytest.raises(Cancelled):
        store.get(Recording(sound), progress=At(50))
    assert store.get(Recording(sound)).duration == pytest.approx(SECONDS)
    assert rows(workspace) == 0


@pytest.mark.speech
def test_real_speech_is_previewed_and_resumed_to_the_same_draft(workspace, monkeypatch):
    sample = resources.FOLDER / "sample" / "dictation.opus"
    recording = Recording(sample)
    number = workspace.dictations.add("sample", "Lee", Audio(sample.read_bytes(), recording.duration))
    with pytest.raises(Cancelled):
        draft_dictation(workspace.location, number, progress=At(30))
    draft = draft_dictation(workspace.location, number, progress=(window := At(np.inf))).draft
    lengths = [len(preview.words) for preview in window.previews]
    assert len(lengths) >= 3 and lengths == sorted(lengths) and window.previews[0].duration < 30
    assert count(sample.with_suffix(".truth.txt").read_text().split(), draft.text.split()).wer < 0.06
    assert same(EmissionStore(workspace).stored(recording), EmissionStream(recording).whole())

    monkeypatch.delattr(AcousticModel, "emissions")
    assert draft_dictation(workspace.location, number).draft == draft
