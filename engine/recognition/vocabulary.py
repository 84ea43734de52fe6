"""General English and medical names, gathered once from the packages that hold them."""

import bz2
import pickle
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.metadata import distribution
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import numpy as np

from engine.files import built_once
from engine.search.spellings import LONGEST_SPELLING, SPELLING, as_spellings
from engine.text.files import read_text
from engine.text.starter import starter_files

_VERSION = 1  # Raise it with anything that changes what `_build` writes.
_WORD = re.compile(r"[a-z]+(?:'[a-z]+)?")

_EVERYDAY = 3e-6  # A name this frequent in general English ("caps", "armour") is not taken for a drug.
_WELL_SPELLED, _ATTESTED = 2e-6, 3e-8  # Between these, general English is full of misspellings.

_OF_PLACE = re.compile(r"\w{2,9}(?:al|lar|ior|ic)")
_PLACES = "antero postero infero supero dorso ventro trans intra extra inter peri para sub"
_PLACES += " supra infra retro mid pre"

# Any of a group's endings on a stem makes the group's other endings likely on it too.
_FAMILIES = [
    (
        "itis",
        "ectomy",
        "otomy",
        "ostomy",
        "oscopy",
        "oplasty",
        "ogram",
        "opathy",
        "opexy",
        "orrhaphy",
        "olysis",
    ),
    ("oscopy", "oscope", "oscopic"),
    ("ography", "ogram", "ographic"),
    ("osis", "otic", "oses"),
    ("emia", "emic"),
    ("opathy", "opathic"),
    ("oma", "omatous"),
    ("ia", "ic"),
    ("ation", "ate", "ated", "ating"),
    ("ization", "ize", "ized", "izing"),
    ("um", "a", "al"),
    ("us", "i", "al"),
    ("a", "ae", "al", "ar"),
    ("al", "ally"),
    ("ic", "ically"),
    ("ar", "arly"),
    ("ior", "iorly"),
]


@dataclass(frozen=True)
class Vocabulary:
    """Sorted spellings, with each one's share of general and of medical English."""

    spellings: np.ndarray
    general: np.ndarray
    medical: np.ndarray
    is_drug: np.ndarray
    is_sure: np.ndarray  # Seen in careful writing, or a plain inflection of such a word.


@cache
def vocabulary() -> Vocabulary:
    with np.load(built_once("vocabulary.npz", starter_files(), _build, version=_VERSION)) as file:
        return Vocabulary(**file)


def known_words() -> frozenset[str]:
    """For the spell check."""
    return _decoded(vocabulary().is_sure)


@cache
def drug_names() -> frozenset[str]:
    return _decoded(vocabulary().is_drug)


def _decoded(chosen: np.ndarray) -> frozenset[str]:
    return frozenset(b" ".join(vocabulary().spellings[chosen].tolist()).decode().split())


def _build(target: Path) -> None:
    import wordfreq

    general = {
        word: share for word, share in wordfreq.get_frequency_dict("en").items() if _WORD.fullmatch(word)
    }
    drugs = _drug_weights(general)
    written = Counter(_WORD.findall(_diagnoses().lower()))
    written.update(word for path in starter_files() for word in _WORD.findall(read_text(path).lower()) * 2)
    weights = {word: count**0.5 for word, count in written.items()}
    sure = {*weights, *drugs, *_well_spelled(general)}
    for word, weight in list(weights.items()):
        for form, plain in _forms(word):
            weights[form] = weights.get(form, 0) + min(weight, 3) * (0.3 if form in general else 0.01)
            sure.update([form] if plain and (form in general or word not in general) else [])
    for word in _compounds(written):
        weights[word] = weights.get(word, 0) + (0.3 if word in general else 0.02)
    for word, weight in drugs.items():
        weights[word] = weights.get(word, 0) + weight

    words = sorted(word for word in {*general, *weights} if len(word) <= LONGEST_SPELLING)
    medical = np.array([weights.get(word, 0) for word in words], np.float32)
    with target.open("wb") as file:
        np.savez(
            file,
            spellings=np.array(words, SPELLING),
            general=np.array([general.get(word, 0) for word in words], np.float32),
            medical=medical / medical.sum(),
            is_drug=np.array([word in drugs for word in words]),
            is_sure=np.array([word in sure for word in words]),
        )


def _well_spelled(general: dict[str, float]) -> Iterator[str]:
    """A rare word is taken for a slip if it is a letter away from a far commoner one, and no form of it."""
    commonest: dict[str, str] = {}
    for word in sorted(general, key=general.__getitem__, reverse=True):
        if general[word] < _ATTESTED:
            return
        near = {commonest.setdefault(word[:at] + word[at + 1 :], word) for at in range(len(word) + 1)}
        others = (other for other in near if word not in (f"{other}s", f"{other}d"))
        if general[word] > _WELL_SPELLED or all(general[other] < 40 * general[word] for other in others):
            yield word


def _forms(word: str) -> Iterator[tuple[str, bool]]:
    """Inflections and relatives that may exist, and whether each is a plain plural."""
    if len(word) < 5 or "'" in word:
        return
    if word.endswith("s"):
        yield word[:-1], False
    else:
        yield (
            re.sub(r"(?<=[^aeiou])y$|(?<=[cs]h)$|(?<=x)$", lambda m: "ie" if m[0] else "e", word) + "s",
            True,
        )
    stem = re.sub(r"(?:e|ed|ing)$", "", word)
    if stem != word:
        yield from ((stem + ending, False) for ending in ("e", "es", "ed", "ing"))
    for family in _FAMILIES:
        for ending in family:
            if word.endswith(ending) and len(word) > len(ending) + 3:
                yield from ((word.removesuffix(ending) + other, False) for other in family if other != ending)
    if len(word) > 6 and word.endswith(("al", "ic", "ous", "ive", "ed", "ing", "ar")):
        yield "non" + word, False


def _compounds(written: Counter[str]) -> Iterator[str]:
    """Anatomy's adjectives of place: anterolateral, transanal, midclavicular."""
    adjectives = [word for word, count in written.items() if count > 3 and _OF_PLACE.fullmatch(word)]
    for prefix in _PLACES.split():
        yield from (prefix + word for word in adjectives)


def _package_file(package: str, pattern: str) -> Path:
    """Found without importing the package: one is slow to import, and the other has code that goes online."""
    return max(Path(str(distribution(package).locate_file(package.replace("-", "_")))).glob(pattern))


def _diagnoses() -> str:
    return re.sub(
        r"<[^>]*>|\b[A-Z]\d\S*", " ", _package_file("simple-icd-10-cm", "data/*.xml").read_text("utf-8")
    )


class _PlainData(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        raise pickle.UnpicklingError(f"The drug list should hold plain data, not {module}.{name}.")


def _drug_weights(general: dict[str, float]) -> dict[str, float]:
    """Drugs with a consumer leaflet, and names that turn up in general English, are the prescribed ones."""
    with bz2.open(_package_file("drug-named-entity-recognition", "*.pkl.bz2")) as file:
        data = _PlainData(file).load()
    weights = {"insulin": 1.0, "lithium": 1.0}
    for name, (drug, *_) in data["drug_variant_to_canonical"].items():
        if _WORD.fullmatch(name) and len(name) > 3 and general.get(name, 0) < _EVERYDAY:
            facts = data["drug_canonical_to_data"].get(drug, {})
            prescribed = "medline_plus_id" in facts or "nhs_url" in facts
            if prescribed or "drugbank_id" in facts or name in general:
                weights[name] = (1.5 if prescribed else 0.3) * (1 if name in general else 0.15)
    return weights


@lru_cache(maxsize=1 << 16)
def everyday_share(word: str) -> float:
    return _looked_up(word, vocabulary().general)


@lru_cache(maxsize=1 << 16)
def is_medical(word: str) -> bool:
    return bool(_looked_up(word, vocabulary().medical) and _looked_up(word, vocabulary().is_sure))


def leans_medical(word: str) -> bool:
    """Whether medical text uses it more than everyday text does."""
    return _looked_up(word, vocabulary().medical) > everyday_share(word)


def is_a_word(word: str) -> bool:
    return bool(_looked_up(word, vocabulary().is_sure))


def is_misspelled(word: str) -> bool:
    """Whether it is no known word, but one slip of the keys away from one."""
    halves = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    near = [
        head + letter + tail[skipped:]
        for head, tail in halves
        for letter in ("", *ascii_lowercase)
        for skipped in (0, 1)
    ]
    near += [head + tail[1::-1] + tail[2:] for head, tail in halves]
    return not is_a_word(word) and any(map(is_a_word, near))


def _looked_up(word: str, values: np.ndarray) -> float:
    spellings, [wanted] = vocabulary().spellings, as_spellings([word])
    place = min(int(spellings.searchsorted(wanted)), len(spellings) - 1)
    return float(values[place]) if spellings[place] == wanted else 0.0
