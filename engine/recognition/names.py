"""Makes each name in a draft the greedy word or the job's own patient's, whatever names a model holds.

A language model knows nothing of who is in the room. Left alone, it writes a name that it has read, or
an ordinary word, for one that sounds like it.
"""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise

from engine.draft import DOUBTFUL_BELOW, Alternative, Risk, Word
from engine.lm.followers import Followers
from engine.lm.model import LanguageModel
from engine.recognition.config import Patients
from engine.recognition.vocabulary import drug_names, everyday_share, is_medical
from engine.search.lexicon import Lexicon
from engine.search.phonetics import name_difference
from engine.text.full_names import NamePart, parts_of_patient
from engine.text.name_cues import (
    AFTER_A_NAME,
    BEFORE_A_NAME,
    BEFORE_A_THING,
    DOCTOR_TITLES,
    EPONYM_NOUNS,
    PARTICLES,
    RELATIVES,
    SURE_TITLES,
    TITLES,
    is_doctors,
    spoken_cue,
)
from engine.text.proper_nouns import name_key, proper_nouns
from engine.text.word_sets import ONES, TENS

_DERIVED = re.compile(r".{4}(?:ed|ing|ly|izes|ive|ity|ist|tion|gram|ose)$")


def names_in(models: Iterable[LanguageModel]) -> tuple[set[str], set[str]]:
    """As keys: the names that mean nothing else, and those that are also a doctor's or a thing's."""
    found: set[str] = set()
    shared: set[str] = set()
    for model in models:
        people, others = _people_and_others(model)
        found |= people
        shared |= others
    return found - shared, found & shared


def _people_and_others(model: LanguageModel) -> tuple[set[str], set[str]]:
    nouns, followers = proper_nouns(), Followers(model)

    @cache
    def after(*history: str) -> set[str]:
        return set(map(name_key, followers(*history)))

    def after_any(words: Iterable[str]) -> set[str]:
        return {key for word in words for form in (word, f"{word}.") for key in after(form)}

    keys = {name_key(word) for word in model.words if word.replace("'", "").isalpha()} - nouns.words
    rare = {key for key in keys if len(key) > 2 and not is_medical(key)}
    doctors = after_any(DOCTOR_TITLES) - nouns.plain
    doctors |= {last for title in ("doctor", "dr") for first in doctors for last in after(title, first)}
    doctors |= {key for key in rare if "md" in after(key) or "d" in after(key, "m")}
    things = after_any([*BEFORE_A_THING, *ONES, *TENS.values(), "degrees", "hundred"])
    things |= {key for key in rare if after(key) & EPONYM_NOUNS}

    titled = after_any(SURE_TITLES) | after("name", "is") | after("name", ".") | after("re", ".")
    cued = after_any(BEFORE_A_NAME | TITLES)
    cued |= {key for key in rare if after(key) & AFTER_A_NAME or _gives_an_age(after(key, "is", "a"))}
    cued = {key for key in cued if key in nouns.listed or not _DERIVED.search(key)} | (rare & nouns.listed)
    people = rare & (titled | {key for key in cued - things - doctors if len(key) > 3})
    # The rest of a full name.
    unclaimed = {key for key in rare - things - doctors if not _DERIVED.search(key)}
    people |= {key for key in unclaimed if after(key) & people}
    people |= unclaimed & after_any(people)
    return people, doctors | (things - titled)


def _gives_an_age(words: set[str]) -> bool:
    return not words.isdisjoint([*ONES, *TENS.values(), "pleasant"])


_TITLES = {
    "mister": "mister",
    "mr": "mister",
    "missus": "missus",
    "mrs": "missus",
    "miss": "miss",
    "ms": "miss",
}
_SPELLED_TITLES = ("mister", "missus")
_SURE_CUES = ("title", "label")
_LONGEST = 3  # Words that one name may be recognized as.
# The difference in sound, for each sound of the name, up to which the words are the patient's name.
_ANOTHER_NAME, _NO_NAME = 0.055, 0.16
_NO_WORD = 0.2  # Past this, the search's word is not what was misspelled.
_SAME = 0.035
_EVERYDAY = 2e-5
_USUAL = 3e-7  # A name this frequent in everyday English was spelled, not guessed at.


class _TimedWords:
    """Words in order, found by their middles."""

    def __init__(self, words: Sequence[Word]) -> None:
        self.words, self.texts = words, [word.text for word in words]
        self._middles = [(word.start + word.end) / 2 for word in words]

    def within(self, start: float, end: float) -> range:
        return range(bisect_left(self._middles, start), bisect_left(self._middles, end))

    def around(self, start: float, end: float) -> range:
        """With the word, if any, that lasts past the middle of that time."""
        inside, middle = self.within(start, end), (start + end) / 2
        near = range(max(0, inside.start - 1), min(inside.stop + 1, len(self.words)))
        found = [at for at in near if at in inside or self.words[at].start <= middle < self.words[at].end]
        return range(found[0], found[-1] + 1) if found else inside


def with_names_settled(
    draft: Sequence[Word],
    greedy_words: Sequence[Word],
    patients: Patients,
    lexicon: Lexicon | None = None,
    personal: Collection[str] = (),
) -> list[Word]:
    """The draft with its names put right. `personal` are the keys of the names that the lexicon has."""
    greedy = _TimedWords(greedy_words)
    if lexicon:
        draft = _Guard(_TimedWords(draft), greedy, patients, lexicon, personal).words()
    parts = parts_of_patient(patients.own)
    return _Speller(_TimedWords(draft), greedy, parts, patients.all).words() if parts else list(draft)


class _Guard:
    """Puts the greedy words back where a language model planted or displaced a name."""

    def __init__(
        self,
        draft: _TimedWords,
        greedy: _TimedWords,
        patients: Patients,
        lexicon: Lexicon,
        personal: Collection[str],
    ) -> None:
        self._draft, self._greedy, self._lexicon, self._personal = draft, greedy, lexicon, personal
        self._own = {name_key(word) for part in parts_of_patient(patients.own) for word in part.spoken}
        self._patients, self._nouns = patients.all, proper_nouns()
        # What is a name after a title is one anywhere in the dictation.
        titled = {name_key(word) for before, word in pairwise(greedy.texts) if before in SURE_TITLES}
        self._titled = {key for key in titled - self._nouns.words if len(key) > 4}

    def words(self) -> list[Word]:
        draft, greedy = self._draft, self._greedy
        names = dict(self._greedy_names())
        replaced = {
            at for at, word in enumerate(draft.words) if self._planted(draft.texts, at, word.start, word.end)
        }
        restored = set()
        for at, text in names.items():
            places = draft.around(greedy.words[at].start, greedy.words[at].end)
            if [draft.texts[place] for place in places] != [text]:
                replaced.update(places)
                restored.add(at)
        for at in replaced:
            restored.update(greedy.around(draft.words[at].start, draft.words[at].end))
        put_back = []
        for at in restored:
            word, places = greedy.words[at], draft.within(greedy.words[at].start, greedy.words[at].end)
            text = names.get(at, word.text)
            if replaced.issuperset(places) or text not in self._nouns.plain:
                replaced.update(places)
                put_back.append(replace(word, text=text, alternatives=self._offered(places, word)))
        kept = [word for at, word in enumerate(draft.words) if at not in replaced]
        settled = _TimedWords(
            sorted([*kept, *put_back], key=lambda word: word.start) if replaced or put_back else kept
        )
        return [self._with_safe_alternatives(settled, word) for word in settled.words]

    def _offered(self, places: range, word: Word) -> tuple[Alternative, ...]:
        """What the search chose is still offered, unless it is somebody's name."""
        text = " ".join(self._draft.texts[place] for place in places)
        return (Alternative(text, word.start, word.end, round((1 - word.confidence) / 2, 4)),) if text else ()

    def _greedy_names(self) -> Iterator[tuple[int, str]]:
        """The places of the greedy words that are plainly names, and of their titles."""
        greedy, draft, nouns = self._greedy, self._draft, self._nouns
        keys = list(map(name_key, greedy.texts))
        places = [draft.around(word.start, word.end) for word in greedy.words]
        named = set()
        for at, key in enumerate(keys):
            first = places[at].start
            before = draft.texts[first - 1] if first else ""
            title = _TITLES.get(keys[at - 1]) if at and before in TITLES else None
            if before in _SPELLED_TITLES and (title or key not in nouns.plain):
                named.add(at)
                if title and title != before:
                    yield at - 1, title
            elif key in nouns.plain or len(key) < 3 or is_doctors(draft.texts, first):
                continue
            elif key in nouns.listed or key in self._titled:
                sure = before in TITLES or at - 1 in named or key in self._titled
                if sure or (spoken_cue(greedy.texts, at, at + 1) and not self._has_term(places[at])):
                    named.add(at)
            elif at and keys[at - 1] in RELATIVES and key not in nouns.words and not is_medical(key):
                written = "".join(draft.texts[place] for place in places[at])
                if len(key) > 4 and name_difference(written, key) > _NO_WORD:
                    named.add(at)
        # The rest of a full name: the word before a name, or the one after a given name with no title.
        beside = {at - 1 for at in named if at}
        beside |= {
            at + 1
            for at in named
            if at + 1 < len(keys)
            and {*keys[max(0, at - 1) : at + 1]}.isdisjoint(TITLES)
            and at - 1 not in named
        }
        named |= {
            at
            for at in beside
            if len(keys[at]) > 3
            and keys[at] not in nouns.words
            and not is_medical(keys[at])
            and TITLES.isdisjoint(draft.texts[place] for place in places[at])
        }
        for at in named:
            chosen = [name_key(draft.texts[place]) for place in places[at]]
            # Everyday English may still put right a spelling that is no name at all.
            if (
                keys[at] in nouns.listed
                or len(chosen) != 1
                or chosen[0] in nouns.words
                or is_medical(chosen[0])
            ):
                yield at, greedy.texts[at]

    def _has_term(self, places: range) -> bool:
        texts = (self._draft.texts[at] for at in places)
        return any(
            _is_term(text)
            or (
                text in self._nouns.plain
                and len(text) > 4
                and is_medical(text)
                and everyday_share(text) < _EVERYDAY
            )
            for text in texts
        )

    def _planted(self, texts: Sequence[str], at: int, start: float, end: float) -> bool:
        """Whether this word is a name that came from somebody's reports, and not from the recording."""
        nouns, key = self._nouns, name_key(texts[at])
        before = texts[at - 1] if at else ""
        titled = before in _SPELLED_TITLES
        if (key in nouns.plain and not titled) or key in self._own or is_doctors(texts, at):
            return False
        greedy = [name_key(self._greedy.texts[to]) for to in self._greedy.around(start, end)]
        if key in greedy or key == "".join(greedy):
            return False
        titled = titled or not self._titled.isdisjoint(greedy)
        patient = key in self._patients
        if key in self._personal or (patient and key not in nouns.words and not is_medical(key)):
            return True
        first = at - (at > 0 and name_key(texts[at - 1]) not in nouns.plain)
        last = at + 1 + (at + 1 < len(texts) and name_key(texts[at + 1]) not in nouns.plain)
        cue = spoken_cue(texts, at, at + 1) or spoken_cue(texts, first, last)
        if not titled and (not cue or (len(key) < 4 and key not in nouns.listed)):
            return False
        if (
            _is_term(key)
            and not titled
            and not (key in nouns.listed and (last - first > 1 or before in TITLES))
        ):
            return False
        return patient or bool(self._lexicon.taught[self._lexicon.find([texts[at], key])].any())

    def _with_safe_alternatives(self, settled: _TimedWords, word: Word) -> Word:
        safe = tuple(other for other in word.alternatives if self._is_safe(settled, other))
        if len(safe) == len(word.alternatives):
            return word
        rival = word.rival if any(other.text == word.rival for other in safe) else ""
        return replace(word, alternatives=safe, rival=rival)

    def _is_safe(self, settled: _TimedWords, other: Alternative) -> bool:
        places, own = settled.within(other.start, other.end), other.text.split()
        before = settled.texts[max(0, places.start - 5) : places.start]
        texts = [*before, *own, *settled.texts[places.stop : places.stop + 9]]
        return own != settled.texts[places.start : places.stop] and not any(
            self._planted(texts, len(before) + at, other.start, other.end) for at in range(len(own))
        )


def _is_term(word: str) -> bool:
    """Whether it is a medical word before it is a name: Foley is, and Anderson is not."""
    nouns, key = proper_nouns(), name_key(word)
    if key in nouns.plain or key in nouns.also_names or not is_medical(key):
        return False
    return key in nouns.medical or key not in nouns.listed or key in drug_names()


class _Speller:
    """Writes the patient's name where something that sounds like it stands in a name's place."""

    def __init__(
        self, draft: _TimedWords, greedy: _TimedWords, parts: Sequence[NamePart], patients: Collection[str]
    ) -> None:
        self._patients = patients
        self._draft, self._greedy, self._nouns = draft, greedy, proper_nouns()
        self._names = [part.spoken for part in parts]
        self._names += [
            (word,)
            for part in parts
            for word in part.spoken
            if len(part.spoken) > 1 and word not in PARTICLES
        ]
        self._ranks = {word: rank for rank, part in enumerate(parts) for word in part.spoken}

    def words(self) -> list[Word]:
        words = list(self._draft.words)
        found: dict[int, tuple[int, tuple[str, ...], float]] = {}
        taken: dict[int, int] = {}  # By place, which part of the name stands there.
        # A second round finds the parts whose only cue is another part.
        for _ in range(2):
            matches = (
                match for at in range(len(words)) if at not in taken for match in self._matches(at, taken)
            )
            for _, first, last, name, difference in sorted(matches):
                if taken.keys().isdisjoint(range(first, last)):
                    found[first] = last, name, difference
                    taken |= dict.fromkeys(range(first, last), self._ranks[name[-1]])
        for first, (last, name, difference) in sorted(found.items(), reverse=True):
            words[first:last] = _respelled(words[first:last], name, difference)
        return words

    def _matches(
        self, first: int, taken: dict[int, int]
    ) -> Iterator[tuple[float, int, int, tuple[str, ...], float]]:
        draft, nouns = self._draft, self._nouns
        titled = first > 0 and draft.texts[first - 1] in TITLES
        beside = not taken.keys().isdisjoint(range(first - 1, first + _LONGEST + 1))
        for last in range(first + 1, min(first + _LONGEST, len(draft.words)) + 1):
            keys = list(map(name_key, draft.texts[first:last]))
            places = self._greedy.within(draft.words[first].start, draft.words[last - 1].end)
            greedy = [name_key(self._greedy.texts[at]) for at in places] or keys
            if not (titled or beside) and nouns.plain.issuperset([*keys, *greedy]):
                continue
            if is_doctors(draft.texts, first) or not TITLES.isdisjoint(keys):
                return
            cue = spoken_cue(draft.texts, first, last)
            for name in self._names:
                rank = self._ranks[name[-1]]
                in_full = taken.get(first - 1, rank) < rank or taken.get(last, rank) > rank
                limit = self._limit(keys, greedy, "label" if in_full else cue)
                spelled = name_key("".join(name))
                if limit is not None and abs(len(spelled) - len("".join(keys))) <= 1 + len(spelled) // 2:
                    difference = min(
                        name_difference("".join(each), "".join(name)) for each in {(*keys,), (*greedy,)}
                    )
                    if difference <= limit:
                        # The closest wins, and of equals the longest name in the fewest words.
                        yield (
                            difference - 0.01 * len(spelled) + 0.02 * len(keys),
                            first,
                            last,
                            name,
                            difference,
                        )

    def _limit(self, keys: list[str], greedy: list[str], cue: str) -> float | None:
        """How unlike the name these words may sound. None where they are no name."""
        nouns = self._nouns
        meaningful = [key in nouns.plain or key in nouns.medical or is_medical(key) for key in keys]
        spelled = all(
            key in nouns.words or key in nouns.listed or key in self._patients or everyday_share(key) > _USUAL
            for key in greedy
        )
        if cue in _SURE_CUES:
            return _ANOTHER_NAME if spelled else _NO_NAME
        if cue and len(greedy) == 1 and greedy[0] not in nouns.plain and not any(map(_is_term, greedy)):
            return _ANOTHER_NAME if spelled or any(map(_is_term, keys)) else _NO_NAME
        return None if any(meaningful) or max(map(len, keys)) < 4 else _ANOTHER_NAME  # "ROS"


def _respelled(words: list[Word], name: tuple[str, ...], difference: float) -> list[Word]:
    """A name that did not sound quite the same is shown as doubtful, and what it replaced is offered."""
    texts = [word.text for word in words]
    spelled = [
        *name[:-1],
        name[-1] + "'s" * (texts[-1].endswith("'s") and name_key(texts[-1]) + "s" != name[-1]),
    ]
    start, end = words[0].start, words[-1].end
    if texts == spelled:
        return [word.unmarked() if word.risk is Risk.UNCLEAR else word for word in words]
    confidence = 0.95 if difference <= _SAME else DOUBTFUL_BELOW - 0.1
    others = (Alternative(" ".join(texts), start, end, round(1 - confidence, 4)),)
    step = (end - start) / len(spelled)
    return [
        Word(text, round(start + at * step, 3), round(start + (at + 1) * step, 3), confidence, others)
        for at, text in enumerate(spelled)
    ]
