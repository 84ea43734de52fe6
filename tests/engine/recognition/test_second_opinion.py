from dataclasses import replace

import numpy as np
import pytest

import resources
from engine.acoustic.config import AcousticConfig
from engine.acoustic.encoder import transducer_encoder
from engine.acoustic.features import TRANSDUCER_BANDS, log_mel
from engine.acoustic.installation import TRANSDUCER
from engine.acoustic.model import EmissionStream
from engine.acoustic.transducer import letters_of, transducer
from engine.audio.recording import SAMPLE_RATE, Recording
from engine.evaluation.scoring import in_turns
from engine.lm.texts import TrainingText
from engine.lm.training import train_documents
from engine.recognition.config import DecodingConfig
from engine.recognition.recognizer import recognizer_for, recognizer_of, share_work
from engine.scoring.alignment import count
from engine.scoring.counts import literal_words
from engine.search import second_opinion
from engine.search.greedy import greedy_words

pytestmark = [
    pytest.mark.speech,
    pytest.mark.skipif(not TRANSDUCER.ready, reason="needs the second speech model: run `earmark setup`"),
]

SAMPLE = resources.FOLDER / "sample" / "dictation.opus"


@pytest.fixture(scope="module")
def segment():
    stream = EmissionStream(Recording(SAMPLE), config=AcousticConfig(second_pass=True))
    return stream.whole().segments()[1]


def drafted(emissions):
    return recognizer_for(DecodingConfig()).draft(emissions)


def test_int8_writes_what_the_reference_model_writes():
    transformers = pytest.importorskip("transformers", reason="the reference implementation is not installed")
    import torch

    clip = np.concatenate(list(Recording(SAMPLE).blocks()))[int(17.6 * SAMPLE_RATE) : 26 * SAMPLE_RATE]
    folder = TRANSDUCER.published_folder()
    extractor = transformers.ParakeetFeatureExtractor(feature_size=TRANSDUCER_BANDS)
    features = extractor(clip, sampling_rate=SAMPLE_RATE, return_tensors="pt")["input_features"][:, :-1]
    assert np.abs(log_mel(clip, TRANSDUCER_BANDS) - features[0].numpy()).max() < 0.01
    reference = transformers.ParakeetForTDT.from_pretrained(folder, dtype=torch.float32)
    with torch.inference_mode():
        encoded = reference.get_audio_features(features).pooler_output[0].numpy()
        # As its generation_config.json has it, which Earmark does not download.
        blank, outputs = reference.config.blank_token_id, reference.joint.head.out_features
        options = {"decoder_start_token_id": blank, "suppress_tokens": [*range(blank + 1, outputs)]}
        generated = reference.generate(input_features=features, max_new_tokens=200, **options)
        tokens = generated.sequences[0].tolist()

    encodings, model = transducer_encoder().encode(clip), transducer()
    assert np.corrcoef(encodings.ravel(), encoded.ravel())[0, 1] > 0.99
    theirs = "".join(model.tokens[token] for token in tokens)
    best, *others = model.n_best(encodings)
    assert len(theirs.split()) > 12
    assert letters_of(model.text(best.prefix)) == letters_of(theirs)
    assert 0 < sum(np.exp(own.score) for own in (best, *others)) <= 1


def test_a_word_that_the_first_model_missed_comes_from_the_transducer(segment):
    word = next(word for word in greedy_words(segment) if word.text == "swelling")
    scores, blank = segment.scores.copy(), segment.blank.copy()
    scores[word.start : word.end], blank[word.start : word.end] = -20, 0
    deaf = replace(segment, scores=scores, blank=blank)
    assert "swelling" not in drafted(replace(deaf, encodings=None)).text
    assert "some swelling of the left ankle" in drafted(deaf).text


@pytest.mark.parametrize(
    "dropped", [slice(0, 120), slice(100, 220), slice(150, 165), slice(200, None), slice(None)]
)
def test_what_the_transducer_drops_costs_no_words(segment, dropped):
    encodings = segment.encodings.copy()
    encodings[dropped] = 0
    first = drafted(replace(segment, encodings=None)).text.split()
    assert count(first, drafted(replace(segment, encodings=encodings)).text.split()).deletions == 0


def test_words_carry_the_transducers_punctuation(segment):
    marks = {word.text: word.punctuation for word in drafted(segment).words}
    assert marks["she"].capital > 0.5 > marks["chest"].capital
    assert marks["chest"].stop + marks["chest"].comma < 0.1
    assert all(word.punctuation is None for word in drafted(replace(segment, encodings=None)).words)


def test_models_that_share_their_work_each_write_the_words_of_their_own_draft(segment):
    texts = "There is some swelling of the left ankle.", "Some swilling of the left uncle. Chess is clear."
    models = [train_documents([TrainingText(text)]) for text in texts]
    together = [recognizer_of(models[:1]), recognizer_of(models[1:], starter=False)]
    share_work(together)
    found = in_turns(segment, "swelling", [each.words_by_segment for each in together])
    alone = recognizer_of(models[:1]), recognizer_of(models[1:], starter=False)
    for transcript, recognizer in zip(found, alone, strict=True):
        second_opinion._decoded.cache_clear()
        assert transcript.words == literal_words(recognizer.draft(segment).text)
