"""Whether a model was trained on a dictation's text."""

from collections.abc import Iterable
from functools import lru_cache

from engine.lm.corpus import Gathered, gather_documents
from engine.lm.measures import encode
from engine.lm.model import LanguageModel
from engine.lm.scanning import BEGIN, scan
from engine.lm.texts import TextForm, TrainingText

# By length: a model that has this share of a text's n-grams has read it, whatever its fingerprints say.
_RECITED = {2: 0.98, 3: 0.92, 4: 0.85}
_SHORTEST = 40  # Words. A shorter text can be all stock phrases.


def has_seen(model: LanguageModel, report: str, truth: str, earlier_texts: Iterable[str] = ()) -> bool:
    """Fingerprints miss a report inside a larger file or under a letterhead, and ARPA files have none."""
    return any(map(model.trained_on, filter(None, (truth, report, *earlier_texts)))) or any(
        _recites(model, _gathered(text, form, model.spans_sentences))
        for text, form in ((report, TextForm.REPORT), (truth, TextForm.TRUTH))
        if text
    )


@lru_cache(maxsize=1024)
def _gathered(text: str, form: TextForm, stops: bool) -> Gathered:
    return gather_documents([TrainingText(text, form)], stops)


def _recites(model: LanguageModel, text: Gathered) -> bool:
    length = min(model.order, max(_RECITED))
    # A class model has nearly every sequence of its few classes.
    if length not in _RECITED or model.info.classes or not text.corpus.sentences:
        return False
    words = encode(model, text)
    found = scan(model, words)[1]
    counted = words != BEGIN
    for back in range(1, length - 1):  # The first words of a line have too little before them.
        counted[back:] &= words[:-back] != BEGIN
    hits = (found >= length) & (words != model.unknown)
    return bool(counted.sum() >= _SHORTEST and hits[counted].mean() >= _RECITED[length])
