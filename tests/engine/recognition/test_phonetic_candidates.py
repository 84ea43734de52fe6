import pytest

from engine.draft import Term
from engine.lm.texts import TrainingText
from engine.lm.training import train_documents
from engine.recognition.recognizer import recognizer_of, share_work
from engine.search import phonetic_candidates
from engine.search.greedy import greedy_words
from engine.search.phonetic_candidates import CandidateCosts


@pytest.fixture(scope="module")
def proposed(heard):
    segment = heard("she takes zorvatine and kelbrasone daily")

    def candidates(recognizer):
        finder = recognizer.searcher.finder
        found = finder.find(segment, greedy_words(segment), 1.0, CandidateCosts())
        named = [(recognizer.lexicon.text(reading), *rest) for *rest, reading in found.tolist()]
        return named, finder.like("zorvatine")

    return candidates


def knowing(word, terms=()):
    return recognizer_of([train_documents([TrainingText(f"She takes {word} daily.")])], terms, starter=False)


def test_a_shared_index_proposes_to_each_model_only_its_own_words(proposed):
    recognizers = knowing("zorvateen"), knowing("kelbrazone", [Term("sorvatin")])
    alone = list(map(proposed, recognizers))
    made_up = [{text for text, *_ in found} & {"zorvateen", "kelbrazone", "sorvatin"} for found, _ in alone]
    assert made_up == [{"zorvateen"}, {"kelbrazone", "sorvatin"}]
    share_work(recognizers)
    assert list(map(proposed, recognizers)) == alone


def test_no_match_is_lost_where_there_are_more_than_usual(proposed, monkeypatch):
    usual = proposed(knowing("kelbrazone"))
    monkeypatch.setattr(phonetic_candidates, "_USUAL_MATCHES", 0)
    assert proposed(knowing("kelbrazone")) == usual
