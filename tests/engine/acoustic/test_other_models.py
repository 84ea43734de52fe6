import json
import socket

import numpy as np
import pytest
import soundfile

import resources
from engine.acoustic.config import AcousticConfig
from engine.acoustic.emissions import Emissions
from engine.acoustic.foreign import Alphabet, foreign_model
from engine.acoustic.sources import find_source
from engine.audio.recording import Recording
from engine.errors import EarmarkError
from engine.evaluation.comparison.comparing import compare
from engine.evaluation.comparison.outcome import ComparisonRequest
from engine.office.models.choice import (
    ModelChoice,
    add_source,
    choice_in_effect,
    decoding_config,
    model_choices,
    remove_source,
)
from engine.office.models.overview import choose_default
from engine.recognition.config import DecodingConfig
from engine.recognition.recognizer import recognizer_for
from engine.scoring.alignment import count
from engine.scoring.counts import literal_words
from engine.search.greedy import greedy_words
from engine.workspace.store import Workspace
from tests.drafting import compute_emissions, draft_recording
from tests.engine.recognition.conftest import heard  # noqa: F401
from tests.graded_office import office  # noqa: F401
from tests.tiny_models import FRENCH, MANDARIN, PIECES, greedy_text, save_babble, save_model


@pytest.fixture
def french(tmp_path):
    return save_model(tmp_path / "tiny" / "french", FRENCH)


@pytest.fixture
def no_network(monkeypatch):
    attempts = []

    def refuse(*arguments, **_):
        attempts.append(arguments)
        raise OSError("no network")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    yield
    assert not attempts


@pytest.mark.parametrize(
    ("vocabulary", "rate", "strides", "frame_seconds"),
    [
        (FRENCH, 16_000, (5, 4, 4, 4), 0.02),
        (FRENCH, 8000, (5, 4, 4, 4), 0.04),
        (MANDARIN, 16_000, (5, 4, 4, 4), 0.02),
        (PIECES, 16_000, (5, 4, 4, 6), 0.08 / 3),  # Its own 30 ms do not divide the pieces' frames.
    ],
)
def test_a_model_alone_writes_what_transformers_does(
    tmp_path, no_network, vocabulary, rate, strides, frame_seconds
):
    folder, audio = save_model(tmp_path / "model", vocabulary, rate, strides), save_babble(tmp_path / "a.wav")
    acoustic_config = AcousticConfig(source=find_source(str(folder)))
    draft = draft_recording(Recording(audio), DecodingConfig(plain=True, acoustic_config=acoustic_config))
    expected = greedy_text(folder, soundfile.read(audio, dtype="float32")[0])
    assert len(expected) > 20
    assert draft.text == (expected.replace(" ", "") if vocabulary is MANDARIN else expected)
    assert compute_emissions(Recording(audio), acoustic_config).frame_seconds == pytest.approx(frame_seconds)
    assert draft.duration == 2.4 and 2.2 < draft.words[-1].end <= 2.4
    # The starter model and the vocabulary are English, and leave another language alone.
    if vocabulary is not PIECES:
        assert (
            draft_recording(Recording(audio), DecodingConfig(acoustic_config=acoustic_config)).text
            == draft.text
        )


def test_punctuation_is_dropped_except_within_a_number():
    class Tokenizer:
        word_delimiter_token, all_special_tokens = "|", ("_",)

        def get_vocab(self):
            return {token: number for number, token in enumerate("_|.25A")}

    alphabet = Alphabet.of(Tokenizer(), 6, 0)
    scores = np.where(np.eye(6)[["_|.25A".index(letter) for letter in "2_._5|A._|2.|5"]], 0.0, -20.0)
    emissions = Emissions.of(alphabet.tokens, alphabet.arranged(scores), np.zeros(len(scores)))
    assert [word.text for word in greedy_words(emissions)] == ["2.5", "a", "2", "5"]


def test_an_added_model_is_a_choice_like_any_other(office, french, no_network):  # noqa: F811
    workspace = office.workspace
    office.dictate(length=1)
    office.train("drugs")
    add_source(None, str(french))
    assert model_choices(workspace) == ["drugs", "starter", "none", "tiny/french + drugs", "tiny/french"]

    (verdict,) = compare(
        workspace, ComparisonRequest(models=("drugs", "tiny/french", "tiny/french + drugs"))
    ).verdicts
    errors = {name: cell.scores[0].counts.errors for name, cell in verdict.cells.items()}
    assert errors["drugs"] == 0 < errors["tiny/french"] and verdict.advice.model == "drugs"
    again = compare(workspace, ComparisonRequest(models=("drugs",), acoustic=(str(french),)))
    assert (again.models, again.computed) == (["drugs", "tiny/french + drugs", "tiny/french"], 0)

    choose_default(workspace, f"{french} + drugs", "Lee")
    config = decoding_config(workspace, None, "Lee")
    assert config.acoustic_config.source.name == "tiny/french" and config.models == (
        workspace.models.path("drugs"),
    )
    assert (
        decoding_config(workspace).acoustic_config.built_in
        and decoding_config(workspace, choice_in_effect(workspace, "tiny/french")).plain
    )
    with pytest.raises(EarmarkError, match="no model named drgs"):
        choose_default(workspace, "tiny/french + drgs", None)
    remove_source(workspace, "tiny/french")
    assert choice_in_effect(workspace, None, "Lee") == ModelChoice("drugs")


@pytest.mark.parametrize("typo", ["ofice", "modls/jane-doe", "modls/office.elm", "no/model + starter"])
def test_a_mistyped_model_is_never_looked_up(no_network, typo):
    with Workspace() as workspace, pytest.raises(EarmarkError, match="neither a model file"):
        decoding_config(workspace, choice_in_effect(workspace, typo))


def test_a_changed_folder_is_not_taken_for_the_model_that_was_added(french, tmp_path):
    source = find_source(str(french))
    save_model(french, FRENCH, seed=1)
    assert AcousticConfig(source=find_source(str(french))).key != AcousticConfig(source=source).key
    with pytest.raises(EarmarkError, match="has changed"):
        compute_emissions(Recording(save_babble(tmp_path / "a.wav")), AcousticConfig(source=source))


def configure(folder, **changes):
    config = folder / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | changes))


def with_code(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    configure(folder, model_type="own", auto_map={"AutoConfig": "own.Config", "AutoModelForCTC": "own.Model"})


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda folder: (folder / "model.safetensors").rename(folder / "pytorch_model.bin"), "safetensors"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"half"), "Cannot load"),
        (lambda folder: (folder / "config.json").write_text("{"), "damaged"),
        (lambda folder: (folder / "vocab.json").unlink(), "Cannot load"),
        (lambda folder: configure(folder, architectures=["BertForMaskedLM"]), "not a CTC"),
        (lambda folder: configure(folder, num_hidden_layers=2), "incomplete"),
        (with_code, "Cannot load"),
    ],
)
def test_a_model_that_cannot_be_used_is_refused_in_one_line(french, no_network, spoil, complaint):
    spoil(french)
    with pytest.raises(EarmarkError, match=complaint) as refusal:
        add_source(None, str(french))
    assert "\n" not in str(refusal.value) and not (french / "ran").exists()
    with Workspace() as workspace:
        assert model_choices(workspace) == ["starter", "none"]


def test_the_message_names_the_extra(monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda _: None)
    with pytest.raises(EarmarkError, match="earmark setup --extra adapt"):
        find_source("facebook/wav2vec2-base-960h")


@pytest.mark.speech
def test_wav2vec2(tmp_path):
    pytest.importorskip("transformers")
    source = find_source("facebook/wav2vec2-base-960h")
    assert (foreign_model(source).frame_seconds, foreign_model(source).sample_rate) == (0.02, 16_000)
    sample = resources.FOLDER / "sample"
    samples = Recording(sample / "dictation.opus").samples()[: 12 * 16_000]
    soundfile.write(tmp_path / "start.wav", samples, 16_000)
    recording, acoustic_config = Recording(tmp_path / "start.wav"), AcousticConfig(source=source)
    emissions = compute_emissions(recording, acoustic_config)
    alone, helped = (recognizer_for(DecodingConfig(plain=plain)).draft(emissions) for plain in (True, False))
    theirs = greedy_text(source.files(), (samples / 32768).astype(np.float32))
    assert count(list(theirs), list(alone.text)).wer < 0.05  # Pauses are shortened first.

    truth = literal_words((sample / "dictation.truth.txt").read_text("utf-8"))[: len(helped.words)]
    assert count(truth, helped.text.split()).errors < count(truth, alone.text.split()).errors
    built_in = {word.text: word for word in draft_recording(recording, DecodingConfig()).words}
    shifts = [word.start - built_in[word.text].start for word in helped.words if word.text in built_in]
    assert len(shifts) > 5 and np.median(np.abs(shifts)) < 0.1


@pytest.mark.speech
@pytest.mark.parametrize("name", ["nvidia/parakeet-tdt-0.6b-v3", "openai/whisper-tiny"])
def test_a_model_with_an_n_best_list(tmp_path, monkeypatch, name):
    if "whisper" in name:
        pytest.importorskip("transformers")
    else:
        monkeypatch.setattr("engine.acoustic.sources.has_transformers", lambda: False)
    acoustic_config = AcousticConfig(source=add_source(None, name))
    sample = resources.FOLDER / "sample"
    soundfile.write(tmp_path / "start.wav", Recording(sample / "dictation.opus").samples()[:192_000], 16_000)
    recording = Recording(tmp_path / "start.wav")
    draft = draft_recording(recording, DecodingConfig(acoustic_config=acoustic_config))
    truth = literal_words((sample / "dictation.truth.txt").read_text("utf-8"))[: len(draft.words)]
    assert len(truth) > 12 and count(truth, draft.text.split()).wer < 0.35
    assert any(word.alternatives for word in draft.words)
    built_in = {word.text: word for word in draft_recording(recording, DecodingConfig()).words}
    shifts = [word.start - built_in[word.text].start for word in draft.words if word.text in built_in]
    assert np.median(np.abs(shifts)) < 0.2

    noise = draft_recording(
        Recording(save_babble(tmp_path / "a.wav")), DecodingConfig(acoustic_config=acoustic_config)
    )
    assert not noise.words
