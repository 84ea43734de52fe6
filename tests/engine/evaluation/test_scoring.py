from datetime import date
from functools import partial

import jiwer
from hypothesis import given
from hypothesis import strategies as st

from engine.draft import Word
from engine.evaluation.scoring import EvalRun, Transcript, evaluate, transcript_of, words_decoder
from engine.recognition.recognizer import Recognizer
from engine.scoring.alignment import count
from engine.workspace.evaluations import EvalItem

TEXT = st.lists(st.sampled_from(["no", "not", "mild", "milder", "edema"]), max_size=15)


def scored(truth, words):
    return transcript_of(" ".join(truth), [Word(text, at, at + 1) for at, text in enumerate(words)])


@given(TEXT, TEXT)
def test_a_transcript_has_the_scorers_counts(truth, words):
    transcript = scored(truth, words)
    score = transcript.score
    assert score.counts == count(truth, words)
    assert len(score.wrong) == score.counts.errors
    assert score.characters.words == sum(len(word) + 1 for word in truth)
    assert (sum(transcript.hits), len(transcript.hits)) == (score.counts.hits, len(words))
    assert Transcript.from_bytes(transcript.to_bytes()) == transcript


def test_an_error_is_placed_at_its_word_and_an_insertion_at_the_next():
    assert scored("has no pain in it".split(), "has pain in left it".split()).score.wrong == (1, 4)


def test_character_errors_agree_with_jiwer():
    truth, draft = "no sign of hyperthyroidism in the left lobe", "sign of hypothyroidism in the left low be"
    expected = jiwer.process_characters(truth, draft)
    found = scored(truth.split(), draft.split()).score.characters
    assert found.errors == expected.substitutions + expected.deletions + expected.insertions


def test_transcripts_come_in_order_and_each_decoder_is_made_once(heard):
    made = []

    def decoder(name):
        made.append(name)
        return words_decoder(Recognizer(None))

    items = [EvalItem(at, "", "", date.min, 1.0, "", "no pain " * (50 - at)) for at in range(50)]
    runs = [
        EvalRun(partial(decoder, "right"), items, lambda item: heard(item.truth)),
        EvalRun(partial(decoder, "wrong"), items[:2], lambda item: heard(item.truth.replace("no", "know"))),
    ]
    found = [(each.score.counts.words, each.score.counts.errors) for each in evaluate(runs)]
    assert found == [*((100 - 2 * at, 0) for at in range(50)), (100, 50), (98, 49)]
    assert made == ["right", "wrong"]
