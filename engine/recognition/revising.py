"""Second thoughts on the search's words, from what it does not know.

The search weighs all words alike. But a model's or a list's liking is no reason to write one drug for
another, the speech models cannot tell hyper- from hypo-, and a job knows which terms are likely in it.
Each rule proposes other words with a gain, in natural logs, and those that gain are put in.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, permutations

import numpy as np

from engine.draft import FILLERS
from engine.recognition.clinical_risk import FIGURES, facts_of, is_drug, opposites_of, sound_alikes_of
from engine.recognition.confidence import BIAS, SegmentResult, cautious_confidences, confidences
from engine.recognition.config import NO_HISTORY, PatientHistory
from engine.recognition.known_terms import LONGEST_DOSE, doses_in, is_term
from engine.recognition.must_check import REVISED
from engine.recognition.vocabulary import everyday_share, is_a_word
from engine.search.confusion_network import PathAlternative
from engine.search.forced_alignment import alignment_scores
from engine.search.greedy import FrameWord, greedy_words
from engine.search.lexicon import Lexicon
from engine.search.lm_weights import log_probability
from engine.search.phonetics import name_difference
from engine.search.rewording import reworded
from engine.text.word_sets import BY_CONTEXT

Proposal = tuple[float, PathAlternative]  # A gain, and the words that have it.

# All but the weights and the probabilities are in natural logs.
_CLEAR = 16.0  # Sound this much better for one word is never overruled,
_CLEAR_TERM = 2.0  # and this is enough for a term that the speech model spelled itself.
# Between hyper- and hypo-, the sound counts as its square over this: little, until it is clear.
_PREFIX_SOUND = 20.0
_CONTEXT_WORDS, _MOST_FROM_HISTORY = 3, 3.0
_PER_DIFFERENCE, _DRUG_MARGIN = 40.0, 0.5  # For each unit of `name_difference`, and against any change.
_SUPPORTED = 0.25  # The most that a drug may differ from the letters, for the sound to support it.
_ALIKE = 0.2  # The same, for a drug that only the patient's history suggests.
_SOUND_MARGIN = 0.5
_LONGEST_ACRONYM = 3
_EVERYDAY = 5e-5
_IN_HISTORY, _SAID_BEFORE, _SAME_DOSE = 6.0, 3.0, 3.0
_SURE = 0.9  # The confidence from which a term counts as recognized.
_REVISED_ODDS = 0.8  # Of being right, for a word that a rule put in: enough doubt to show.


def revised(
    results: Iterable[SegmentResult], lexicon: Lexicon | None, history: PatientHistory = NO_HISTORY
) -> Iterator[SegmentResult]:
    """One recording's results, in order. Without a lexicon, they stay the speech model's own."""
    said: set[str] = set()
    for result in results:
        if lexicon and result.words:
            result = _with_phrases_divided(result, lexicon)
            # Only two neighbours change at once, so a longer run of them takes more rounds.
            while changed := _with_changes(result, _Reviser(result, lexicon, history, said).proposals()):
                result = changed
        yield result


class _Reviser:
    """The rules, on one segment. It adds the terms that were surely recognized to `said`."""

    def __init__(
        self, result: SegmentResult, lexicon: Lexicon, history: PatientHistory, said: set[str]
    ) -> None:
        self._result, self._lexicon, self._history, self._said = result, lexicon, history, said
        self._texts = [word.text for word in result.words]
        self._greedy = greedy_words(result.segment)
        self._sure = sure = cautious_confidences(result) >= _SURE
        said.update(text for text, own in zip(self._texts, sure, strict=True) if own and is_term(text))

    def proposals(self) -> Iterator[Proposal]:
        for at, text in enumerate(self._texts):
            yield from self._opposites(at)
            if is_drug(text):
                yield from self._other_drugs(at)
        yield from self._acronyms()
        yield from self._known_terms()
        yield from self._known_drugs()
        if self._history.doses:
            yield from self._known_doses()

    def _opposites(self, at: int) -> Iterator[Proposal]:
        """Sound and context choose between two opposites, with no favour for a listed one."""
        text, terms = self._texts[at], self._history.terms
        by_context = text.startswith(BY_CONTEXT)
        for other in opposites_of(text) if by_context or text in self._lexicon.favoured else ():
            sound = self._sound(path := PathAlternative(at, at + 1, other, 0.0))
            if abs(sound) >= _CLEAR or not by_context:
                yield sound - _SOUND_MARGIN, path
            else:
                context = self._context(path)
                known = context + _IN_HISTORY * ((other in terms) - (text in terms))
                # A patient with hypertension may faint one day, so the history goes only so far.
                context = min(known, max(context, _MOST_FROM_HISTORY))
                yield sound * abs(sound) / _PREFIX_SOUND + context, path

    def _other_drugs(self, at: int) -> Iterator[Proposal]:
        """Of two drugs, the one that is closer to the speech model's own letters gains."""
        text, heard = self._texts[at], self._heard(at, at + 1)
        paths = (path for path in self._result.alternatives if (path.first, path.last) == (at, at + 1))
        for path in (PathAlternative(at, at + 1, heard, 0.0), *paths):
            if heard and path.text != text and self._is_usual_drug(path.text):
                theirs = name_difference(heard, path.text)
                gain = _PER_DIFFERENCE * (name_difference(heard, text) - theirs) - _DRUG_MARGIN
                unfair = text in self._lexicon.favoured and path.text not in self._lexicon.favoured
                if theirs <= _SUPPORTED:
                    yield gain if unfair else gain - path.score_delta, path

    def _acronyms(self) -> Iterator[Proposal]:
        """A few letters are too little for a model to go on, so one known acronym never replaces another."""
        words = self._result.words
        for spelled, run in groupby(self._greedy, lambda word: len(word.text) == 1):
            letters = list(run)
            for group in [letters] if spelled else ([word] for word in letters):
                heard = "".join(word.text for word in group)
                if 1 < len(heard) <= _LONGEST_ACRONYM and _may_be_letters(heard) and self._is_known(heard):
                    places = [
                        at for at, word in enumerate(words) if group[0].start <= _middle(word) < group[-1].end
                    ]
                    chosen = "".join(self._texts[at] for at in places if self._texts[at] not in FILLERS)
                    if chosen and chosen != heard and len(chosen) <= len(heard) and _may_be_letters(chosen):
                        path = PathAlternative(places[0], places[-1] + 1, heard, 0.0)
                        as_spelled = replace(path, text=" ".join(word.text for word in group))
                        yield self._sound(as_spelled, " ".join(chosen)) - _SOUND_MARGIN, path

    def _known_terms(self) -> Iterator[Proposal]:
        for path in self._result.alternatives:
            ours = " ".join(self._texts[path.first : path.last])
            gain = self._favour(path.text) - self._favour(ours) - path.score_delta
            if gain > 0 and len(path.text.split()) <= len(ours.split()) and self._may_replace(ours, path):
                yield gain, path

    def _known_drugs(self) -> Iterator[Proposal]:
        """The search offers no drug that is new to the office, so the patient's are tried by their sound.

        Only for a doubtful word that states no fact, where the speech model's own letters are no word.
        """
        drugs = sorted(filter(is_drug, self._history.terms))
        for at, text in enumerate(self._texts if drugs else ()):
            if self._sure[at] or facts_of(text) or text in self._history.terms:
                continue
            if (heard := self._heard(at, at + 1)) and not (is_a_word(heard) or is_drug(heard)):
                for drug in drugs:
                    gain = _PER_DIFFERENCE * (_ALIKE - name_difference(heard, drug))
                    yield gain, PathAlternative(at, at + 1, drug, 0.0)

    def _may_replace(self, ours: str, path: PathAlternative) -> bool:
        """A likely term may not cost a figure or a negation, nor a term that was heard as such."""
        if not all(is_drug(value) for _, value in set(facts_of(ours)) ^ set(facts_of(path.text))):
            return False
        heard = self._heard(path.first, path.last)
        if ours == heard and is_term(ours):
            return self._sound(path) > -_CLEAR_TERM
        if any(map(self._is_usual_drug, ours.split())):
            return name_difference(heard, path.text) <= name_difference(heard, ours)
        return self._sound(path) > -_CLEAR / (2 if ours.replace(" ", "") == heard else 1)

    def _known_doses(self) -> Iterator[Proposal]:
        texts = self._texts
        alike = (
            PathAlternative(at, at + 1, other, 0.0)
            for at, text in enumerate(texts)
            if text in FIGURES
            for other in sound_alikes_of(text)
        )
        for path in (*self._result.alternatives, *alike):
            before, after = (
                texts[max(0, path.first - LONGEST_DOSE) : path.first],
                texts[path.last :][:LONGEST_DOSE],
            )
            ours, theirs = (
                set(doses_in([*before, *words, *after]))
                for words in (texts[path.first : path.last], path.text.split())
            )
            if not (path.text and path.first < path.last):
                continue  # A figure is never added or dropped.
            if (theirs - ours) & self._history.doses and not (ours - theirs) & self._history.doses:
                yield _SAME_DOSE - max(path.score_delta, -self._sound(path)), path

    def _favour(self, text: str) -> float:
        words = text.split()
        if not self._history.terms.isdisjoint(words):
            return _IN_HISTORY
        return 0.0 if self._said.isdisjoint(words) else _SAID_BEFORE

    def _heard(self, first: int, last: int) -> str:
        """The speech model's own letters at these words."""
        start, end = self._result.words[first].start, self._result.words[last - 1].end
        return "".join(word.text for word in self._greedy if start <= _middle(word) < end)

    def _is_known(self, word: str) -> bool:
        return bool(self._lexicon.seen[self._lexicon.find([word])[0]])

    def _is_usual_drug(self, word: str) -> bool:
        """Any sound is close to one of the thousands of brands that nobody here prescribes."""
        return is_drug(word) and (everyday_share(word) > 0 or self._is_known(word))

    def _sound(self, path: PathAlternative, *spellings: str) -> float:
        """How much better the path's words sound than the chosen ones, or than other spellings of those."""
        texts, words, segment = self._texts, self._result.words, self._result.segment
        first, last = max(0, path.first - 1), min(len(texts), path.last + 1)
        wordings = (path.text, " ".join(texts[path.first : path.last]), *spellings)
        theirs, *ours = alignment_scores(
            segment,
            words[first].start * segment.frame_seconds,
            words[last - 1].end * segment.frame_seconds,
            [
                " ".join([*texts[first : path.first], own, *texts[path.last : last]]).split()
                for own in wordings
            ],
        )
        return theirs - max(ours)

    def _context(self, path: PathAlternative) -> float:
        """How much likelier the language models find the path's words than the chosen ones."""
        texts = self._texts
        before, after = (
            texts[max(0, path.first - _CONTEXT_WORDS) : path.first],
            texts[path.last :][:_CONTEXT_WORDS],
        )
        theirs, ours = (
            log_probability(self._lexicon, [*before, *words, *after])
            for words in ([path.text], texts[path.first : path.last])
        )
        return theirs - ours


def _middle(word: FrameWord) -> int:
    return (word.start + word.token_end - 1) // 2


def _may_be_letters(text: str) -> bool:
    if len(text) == 1:
        return text not in "ai"
    return text not in FILLERS and everyday_share(text) < _EVERYDAY


def _with_phrases_divided(result: SegmentResult, lexicon: Lexicon) -> SegmentResult:
    """The search takes a listed phrase as one word, which would hide a side or a drug inside it."""
    parts = [
        _divided(word) if lexicon.favoured.issuperset(word.text.split()) else [word] for word in result.words
    ]
    sizes = list(map(len, parts))
    if max(sizes) == 1:
        return result
    places = np.cumsum([0, *sizes]).tolist()
    return replace(
        result,
        words=[word for own in parts for word in own],
        evidence={name: np.repeat(values, sizes) for name, values in result.evidence.items()},
        alternatives=[
            replace(own, first=places[own.first], last=places[own.last]) for own in result.alternatives
        ],
    )


def _divided(phrase: FrameWord) -> list[FrameWord]:
    """Its words, sharing its time by their lengths."""
    texts = phrase.text.split()
    shares = np.cumsum([0, *map(len, texts)]) / len("".join(texts))
    edges = (phrase.start + shares * (phrase.token_end - phrase.start)).astype(int).tolist()
    return list(map(FrameWord, texts, edges, edges[1:], [*edges[1:-1], phrase.end]))


def _with_changes(result: SegmentResult, proposals: Iterable[Proposal]) -> SegmentResult | None:
    """The new words are doubtful and final, and the old ones stay a close alternative. None for no change."""
    done = result.evidence.get(REVISED, np.zeros(len(result.words)))
    gaining = [
        replace(path, score_delta=-2 * gain / (1 + gain))
        for gain, path in proposals
        if gain > 0 and not done[path.first : path.last].any()
    ]
    if not gaining:
        return None
    gaining += [
        PathAlternative(one.first, two.last, f"{one.text} {two.text}", one.score_delta + two.score_delta)
        for one, two in permutations(gaining, 2)
        if one.last == two.first
    ]
    new = reworded(result.words, [*gaining, *result.alternatives])
    evidence = {name: values[new.sources] for name, values in result.evidence.items()}
    confidence, changed = confidences(evidence), np.array(new.changed, float)
    shift = changed * (_REVISED_ODDS - np.log(confidence / (1 - confidence)))
    evidence |= {BIAS: evidence.get(BIAS, 0) + shift, REVISED: done[new.sources] + changed}
    return replace(result, words=new.words, evidence=evidence, alternatives=new.alternatives)
