"""Parts of speech for class models, including those of words that a model never saw.

Each class keeps a share for them, under a placeholder word. That of the class with the most new
words is <unk> itself, so a recognizer reaches it without knowing about classes.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.lm.layout import CLASS_MAP, STOP, UNKNOWN, UNKNOWN_OTHER, WORD_COUNT
from engine.lm.model import LanguageModel
from engine.lm.recipe import Normalization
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
# Of a placeholder's probability: what each added word takes, and the most that all take together.
_SHARE_EACH, _SHARE_ALL = 0.02, 0.5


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


def placeholder(classes: Sequence[str], tag: str) -> str:
    if tag not in classes:
        return UNKNOWN_OTHER
    return UNKNOWN if tag == classes[0] else f"<unk:{tag}>"


def is_placeholder(word: str) -> bool:
    return word == UNKNOWN or word.startswith("<unk:")


def unseen_word_ids(
    model: LanguageModel, words: Sequence[str], tags: Counter[tuple[str, str]]
) -> dict[str, int]:
    placeholders = (
        placeholder(model.info.classes, tag) for tag in tags_of(words, tags, model.info.normalization)
    )
    return {
        word: model.index.get(name, model.unknown) for word, name in zip(words, placeholders, strict=True)
    }


def add_words(model: LanguageModel, words: Sequence[str], tag: str) -> LanguageModel:
    """A copy of `model` that knows `words` as members of a class. Words that it knows stay as they are."""
    classes = model.info.classes
    if not (classes and model.table[CLASS_MAP]):
        raise ModelError("Only a class model can take words without training. Use the office's word list.")
    tag = tag if tag in classes else tag.upper()
    if tag not in classes or placeholder(classes, tag) not in model.index:
        raise ModelError(f"This model's classes are {', '.join(classes)}.")
    parts = (part for entry in words for word in entry.lower().split() for part in model.normalize(word))
    new = [word for word in dict.fromkeys(parts) if word not in model.index]
    if not new:
        raise ModelError("The model already knows those words.")

    giver, share = model.index[placeholder(classes, tag)], min(_SHARE_EACH, _SHARE_ALL / len(new))
    within = np.append(model.within_class, [model.within_class[giver] + np.log10(share)] * len(new))
    within[giver] += np.log10(1 - share * len(new))
    tokens = np.append(model.tokens, [model.tokens[giver]] * len(new))
    class_map = np.column_stack([tokens, within.astype(np.float32).view(np.uint32)])
    table = np.append(model.table[: model.table[CLASS_MAP]], class_map)
    table[WORD_COUNT] += len(new)
    return LanguageModel(
        replace(model.info, vocabulary=model.info.vocabulary + len(new)), model.words + new, table
    )
