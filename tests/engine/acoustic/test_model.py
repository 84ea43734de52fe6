import numpy as np
import pytest

import resources
from engine.acoustic import installation
from engine.acoustic.emissions import Emissions, UnreadableEmissions, spliced
from engine.acoustic.features import log_mel
from engine.acoustic.model import acoustic_model
from engine.audio import segmentation
from engine.audio.recording import SAMPLE_RATE, Recording
from engine.errors import EarmarkError
from engine.scoring.alignment import count
from engine.search.greedy import greedy_words

SPEECH = np.concatenate(list(Recording(resources.FOLDER / "sample" / "dictation.opus").blocks()))
CLIP = SPEECH[10 * SAMPLE_RATE : 22 * SAMPLE_RATE]


def words(emitted):
    return [word.text for piece in emitted for word in greedy_words(piece)]


def test_features_equal_the_reference_implementations():
    transformers = pytest.importorskip("transformers", reason="the reference implementation is not installed")
    theirs = transformers.ParakeetFeatureExtractor()(CLIP, sampling_rate=SAMPLE_RATE, return_tensors="np")
    assert np.abs(log_mel(CLIP) - theirs["input_features"][0, :-1]).max() < 0.01


@pytest.mark.speech
def test_int8_agrees_with_the_reference_model():
    transformers = pytest.importorskip("transformers", reason="the reference implementation is not installed")
    import torch

    reference = transformers.AutoModelForCTC.from_pretrained(installation.CTC.repository, dtype=torch.float32)
    with torch.inference_mode():
        theirs = reference(input_features=torch.tensor(log_mel(CLIP))[None]).logits[0].log_softmax(-1).numpy()
    ours = acoustic_model().scores(CLIP)
    assert (ours.argmax(1) == theirs.argmax(1)).mean() > 0.93
    assert np.median(np.abs(ours - theirs)[theirs > -12]) < 0.2


@pytest.mark.speech
def test_no_word_is_lost_or_doubled_where_cuts_go_through_speech(monkeypatch):
    speech = SPEECH[9 * SAMPLE_RATE : 27 * SAMPLE_RATE]
    whole = words(spliced(acoustic_model().emissions(segmentation.segments([speech]))))
    for name, frames in {"_SHORTEST": 30, "_LONGEST": 60, "_SHORTEST_LAST": 20}.items():
        monkeypatch.setattr(segmentation, name, frames)
    monkeypatch.setattr(segmentation, "_best_cut", lambda *_: (53, segmentation._OVERLAP))
    cut = list(spliced(acoustic_model().emissions(segmentation.segments([speech]))))
    assert len(cut) >= 5
    assert sum(map(len, cut)) == 225
    inner = (text[text.index("seven") : text.index("ankle")] for text in (whole, words(cut)))
    counts = count(*inner)
    assert (counts.deletions, counts.insertions) == (0, 0)
    assert counts.substitutions <= 2


def test_cached_emissions_come_back_whole_or_not_at_all():
    dense = np.log(np.random.default_rng(0).dirichlet(np.ones(4), 30))
    emissions = Emissions.joined([Emissions.of((" a", "b", "c"), dense, np.arange(30))] * 2)
    stored = emissions.to_bytes()
    again = Emissions.from_bytes(stored)
    assert (again.tokens, again.ends) == (emissions.tokens, (30, 60))
    assert np.array_equal(again.scores, emissions.scores)
    for damaged in stored[:-200], stored[:900] + b"??" + stored[902:]:
        with pytest.raises(UnreadableEmissions):
            Emissions.from_bytes(damaged)


def test_a_folder_without_the_model_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("EARMARK_CACHE", str(tmp_path / "cache"))
    with pytest.raises(EarmarkError, match=r"lacks config\.json"):
        installation.CTC.install(tmp_path)
    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        (tmp_path / name).write_text("{}")
    with pytest.raises(EarmarkError, match="damaged"):
        installation.CTC.install(tmp_path)
    assert not installation.CTC.ready


@pytest.mark.speech
def test_a_model_loaded_for_a_clip_hears_the_same_and_serves_only_that(monkeypatch):
    usual = acoustic_model()
    monkeypatch.setattr("engine.acoustic.model._loaded", [])
    first, clip = acoustic_model(seconds=3), CLIP[: 3 * SAMPLE_RATE]
    assert first.for_clip and np.array_equal(first.scores(clip), usual.scores(clip))
    monkeypatch.setattr("engine.acoustic.model.encoder_session", lambda *_: None)
    second = acoustic_model(seconds=3)
    assert not second.for_clip and acoustic_model(seconds=3) is second
