"""Encodings are computed once, line up with any emissions, and reach the drafts that lack them."""

from contextlib import closing
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import update

from engine.acoustic import encoder
from engine.acoustic.config import BUILT_IN, AcousticConfig
from engine.acoustic.emissions import (
    ENCODING_CHANNELS,
    Emissions,
    EncodedSegment,
    Encodings,
    UnreadableEmissions,
)
from engine.acoustic.encoder import TransducerEncoder
from engine.acoustic.installation import BuiltInModel
from engine.acoustic.model import EmissionStream
from engine.audio import segmentation
from engine.audio.activity import FRAME_SAMPLES
from engine.audio.recording import Recording
from engine.draft import Draft, Word
from engine.errors import Cancelled
from engine.evaluation.dataset import key_of
from engine.evaluation.systems import load_systems
from engine.office.emissions import EmissionStore
from engine.office.splitting import split_dictation
from engine.office.transcription import draft_dictation, draft_dictations, improve_draft
from engine.recognition.recognizer import LazyRecognizer, Recognizer
from engine.workspace import schema
from engine.workspace.records import Audio, Job, Position, Priority, Snapshot
from tests.engine.office.test_emissions import SECONDS, At, counting, rows, same, sound  # noqa: F401

BOTH = AcousticConfig(second_pass=True)
AGAIN = "Listening again"


class CountingEncoder(TransducerEncoder):
    def __init__(self):
        self.runs = []

    def encode(self, samples, options=None):
        self.runs.append(seed := int(np.abs(samples).sum()))
        shape = -(-len(samples) // FRAME_SAMPLES), ENCODING_CHANNELS
        return np.random.default_rng(seed).integers(1, 100, shape, np.int8)


class Telling(Recognizer):
    """Its one word says which passes it was given."""

    def draft(self, emissions, *_):
        return Draft((Word("first" if emissions.encodings is None else "both", 0, 1),), (), SECONDS)


@pytest.fixture
def second(counting, monkeypatch):  # noqa: F811
    monkeypatch.delenv("EARMARK_QUICK")
    monkeypatch.setattr(BuiltInModel, "ready", True)
    monkeypatch.setattr(encoder, "_loaded", [made := CountingEncoder()])
    monkeypatch.setattr(LazyRecognizer, "get", lambda *_: Telling(None))
    return made


@pytest.fixture
def dictation(workspace, sound):  # noqa: F811
    return workspace.dictations.get(workspace.dictations.add("visit", "Lee", Audio(sound, SECONDS)))


@given(st.lists(st.tuples(st.integers(9, 20), st.sampled_from([0, 4]), st.integers(0, 3)), min_size=1))
def test_each_segment_of_the_emissions_gets_its_own_encodings_frame_for_frame(plan):
    encoded, ends, start = [], [], 0
    for number, (length, shared, cut) in enumerate(plan):
        shared *= number < len(plan) - 1
        frames = np.zeros((length, ENCODING_CHANNELS), np.int8)
        frames[:, 0], frames[:, 1] = number, np.arange(start, start + length) % 100
        encoded.append(EncodedSegment(frames, shared))
        start += length - shared
        ends.append(start + min(cut, shared))
    emissions = replace(Emissions.of((" a",), np.zeros((start, 2)), np.zeros(start)), ends=tuple(ends))
    both = Encodings.from_bytes(Encodings(tuple(encoded)).to_bytes()).added_to(emissions)
    assert (both.encodings[:, 1] == np.arange(start) % 100).all()
    assert all((part.encodings[:, 0] == number).all() for number, part in enumerate(both.segments()))


def test_damaged_encodings_are_refused():
    stored = Encodings((EncodedSegment(np.ones((9, ENCODING_CHANNELS), np.int8), 0),)).to_bytes()
    for damaged in (stored[:-100], stored[:2000] + bytes(10) + stored[2010:]):
        with pytest.raises(UnreadableEmissions):
            Encodings.from_bytes(damaged)


def test_both_passes_together_read_the_audio_once(sound, second, monkeypatch):  # noqa: F811
    readings, blocks, recording = [], Recording.blocks, Recording(sound)
    monkeypatch.setattr(Recording, "blocks", lambda own: readings.append(own) or blocks(own))
    both = EmissionStream(recording, config=BOTH).whole()
    assert len(readings) == 1 and both.encodings.shape == (len(both), ENCODING_CHANNELS)


@pytest.mark.parametrize("overlap", [0, segmentation._OVERLAP])
@pytest.mark.parametrize("stage", ["Listening", AGAIN])
def test_an_interrupted_run_goes_on_to_the_same_result(
    workspace, dictation, second, monkeypatch, overlap, stage
):
    monkeypatch.setattr(segmentation, "_best_cut", lambda *_: (200, overlap))
    store = EmissionStore(workspace)
    unbroken = EmissionStream(store.recording(dictation), config=BOTH).whole()
    if stage == AGAIN:
        store.get(dictation)
    for seconds in (30, 100):
        with pytest.raises(Cancelled):
            store.get(dictation, BOTH, At(seconds, stage=stage))
    first, second.runs = second.runs[0], []
    assert same(store.get(dictation, BOTH), unbroken) and first not in second.runs
    assert same(store.stored(dictation, BOTH), unbroken) and rows(workspace) == 2


def test_only_those_who_ask_get_them_and_another_voice_uses_the_same(
    workspace, dictation, second, monkeypatch
):
    store = EmissionStore(workspace)
    assert store.get(dictation).encodings is None and not second.runs
    [(_, waiting)] = store.each([dictation], BOTH, compute=False)
    assert waiting.encodings is None and not second.runs
    both, second.runs = store.get(dictation, BOTH), []
    assert store.stored(dictation, BUILT_IN).encodings is None
    assert same(store.stored(dictation), replace(both, encodings=None))
    monkeypatch.setattr(AcousticConfig, "key", (BUILT_IN.key[0], "a voice"))
    assert same(store.get(dictation, BOTH), both) and not second.runs and rows(workspace) == 3


@pytest.mark.parametrize("change", ["delete", "split", "expire"])
def test_they_go_with_their_recording(workspace, dictation, sound, second, change):  # noqa: F811
    if change == "expire":
        workspace.dictations.delete(dictation.id)
    EmissionStore(workspace).get(Recording(sound) if change == "expire" else dictation, BOTH)
    assert rows(workspace) == 2
    if change == "delete":
        workspace.dictations.delete(dictation.id)
    elif change == "split":
        with closing(workspace.edits.open(dictation.id)) as session:
            split_dictation(workspace, session, 70, None, None)
    else:
        with workspace.database.writing() as connection:
            connection.execute(update(schema.emissions).values(cached_on=date.today() - timedelta(31)))
        workspace.purge()
    assert rows(workspace) == 0


def test_the_first_draft_does_not_wait_and_later_ones_keep_the_second_opinion(workspace, dictation, second):
    job = workspace.location, dictation.id
    first = draft_dictation(*job)
    assert (first.draft.text, first.provisional, second.runs) == ("first", True, [])
    assert workspace.worklist.to_improve() == [dictation.id]
    improved = improve_draft(*job)
    assert (improved.draft.text, improved.provisional) == ("both", False)
    second.runs.clear()
    assert improved == workspace.drafts.latest(dictation.id) == improve_draft(*job) == draft_dictation(*job)
    assert not second.runs and not workspace.worklist.to_improve()
    assert workspace.dictations.get(dictation.id).model is None


def test_the_greedy_words_need_no_second_pass(workspace, dictation, second):
    assert not draft_dictation(workspace.location, dictation.id, "none").provisional
    workspace.drafts.add(dictation, "none", Draft(), provisional=True)  # As an upgrade leaves it.
    assert improve_draft(workspace.location, dictation.id).draft == Draft()
    assert not second.runs and not workspace.worklist.to_improve()


def test_a_report_finished_meanwhile_keeps_the_draft_that_it_was_corrected_from(workspace, dictation, second):
    def finish():
        with closing(workspace.edits.open(dictation.id)) as session:
            session.finish(Snapshot(b"", "First.", "first"), Position(0, 0))

    draft_dictation(workspace.location, dictation.id)
    improve_draft(workspace.location, dictation.id, progress=At(0, finish, AGAIN))
    assert workspace.drafts.latest(dictation.id).draft.text == "first"


def test_a_dictation_deleted_meanwhile_leaves_nothing(workspace, dictation, second):
    draft_dictation(workspace.location, dictation.id)
    deleting = At(0, lambda: workspace.dictations.delete(dictation.id), AGAIN)
    assert improve_draft(workspace.location, dictation.id, progress=deleting) is None and not rows(workspace)


def test_only_untouched_jobs_wait_for_it_and_by_urgency(workspace):
    ids = [
        workspace.dictations.add(str(at), "Lee", Audio(b"sound %d" % at, 9), job=Job(priority=priority))
        for at, priority in enumerate([Priority.ROUTINE, Priority.STAT, *[Priority.ROUTINE] * 3])
    ]
    for number in ids[:4]:
        workspace.drafts.add(workspace.dictations.get(number), "starter", Draft(), provisional=True)
    workspace.drafts.add(workspace.dictations.get(ids[2]), "none", Draft())
    with closing(workspace.edits.open(ids[3])) as session:
        session.save(Snapshot(b"", "Typed.", "typed"), Position(0, 0))
    assert workspace.worklist.to_improve() == [ids[1], ids[0]]


def test_drafting_ahead_makes_up_for_an_earlier_quick_run(workspace, dictation, second):
    for second_pass, expected in [(False, ["first"]), (False, []), (True, ["both"]), (True, [])]:
        made = draft_dictations(workspace, None, second_pass=second_pass)
        assert [each.draft.text for each in made] == expected


def test_comparisons_use_it_and_do_not_reuse_results_without_it(workspace, second, monkeypatch):
    systems = load_systems(workspace, ["starter", "none"])
    assert [system.acoustic_config.second_pass for system in systems] == [True, False]
    with_it = key_of("anything")
    monkeypatch.setenv("EARMARK_QUICK", "1")
    assert key_of("anything") != with_it


def test_the_encoder_makes_room_for_the_search_of_a_long_recording(workspace, dictation, second, monkeypatch):
    monkeypatch.setattr(encoder, "_LONG_FRAMES", 1000)
    assert EmissionStore(workspace).get(dictation, BOTH).encodings.any() and not encoder._loaded
