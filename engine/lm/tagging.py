"""Gives each word one part of speech, named as in Universal Dependencies."""

from collections import Counter
from collections.abc import Sequence

from engine.lm.layout import STOP
from engine.lm.normalization import Normalization
from engine.lm.storage import ModelError

_PENN_TAGS = {
    "ADJ": "JJ JJR JJS",
    "ADP": "IN RP",
    "ADV": "RB RBR RBS WRB",
    "AUX": "MD",
    "CCONJ": "CC",
    "DET": "DT PDT WDT",
    "INTJ": "UH",
    "NOUN": "NN NNS",
    "NUM": "CD",
    "PART": "TO POS",
    "PRON": "PRP PRP$ WP WP$ EX",
    "PROPN": "NNP NNPS",
    "PUNCT": '. , : ( ) "',
    "VERB": "VB VBD VBG VBN VBP VBZ",
}
_UNIVERSAL = {penn: tag for tag, group in _PENN_TAGS.items() for penn in group.split()}
_AUXILIARIES = {"be", "am", "is", "are", "was", "were", "been", "being", "has", "have", "had", "does", "did"}


def tags_of(
    words: Sequence[str], given: Counter[tuple[str, str]], normalization: Normalization, english: bool = True
) -> list[str]:
    """The tag that the text gave a word most often, else the tagger's. Stops, <s> and the like get ""."""
    counts: Counter[tuple[str, str]] = Counter()
    for (written, tag), count in given.items():
        for word in normalization(written):
            counts[word, tag] += count
    tags = {word: tag for (word, tag), _ in reversed(counts.most_common()) if tag != "_"}
    tags |= {word: "" for word in words if word == STOP or (word.startswith("<") and word.endswith(">"))}
    untagged = [word for word in words if word not in tags]
    if untagged and not english:
        raise ModelError(
            "Parts of speech are found for English only. For other languages, give CoNLL-U files."
        )
    tags |= {word: _english_tag(word) for word in untagged}
    return [tags[word] for word in words]


def _english_tag(word: str) -> str:
    from textblob.en import lexicon, parser

    if word in _AUXILIARIES:
        return "AUX"
    # Spoken form has no capitals, and the tagger knows names only with theirs.
    spelling = word if word in lexicon or word.title() not in lexicon else word.title()
    penn = parser.find_tags([spelling])[0][1]
    return _UNIVERSAL.get(penn.split("|")[0].split("-")[0], "X")
