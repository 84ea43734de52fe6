"""What the editor offers at the cursor: completions of typed letters, and other words for drafted ones."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from engine.document.anchors import Origin, origins
from engine.document.capitals import opens_sentence
from engine.document.pages import Spot, TimedReport
from engine.document.revision import REACH, Range
from engine.document.unresolved_items import FIELD
from engine.document.verbatim import VerbatimPage
from engine.draft import Alternative, Term
from engine.office.emissions import EmissionStore
from engine.office.models.choice import choice_in_effect, decoding_config
from engine.office.style import job_style
from engine.office.word_places import said_words, standing_after, surroundings
from engine.recognition.clinical_risk import meaning
from engine.recognition.completion import Surroundings, WordRanker
from engine.report.style import Style
from engine.search.aliases import said_as
from engine.search.spellings import LONGEST_SPELLING
from engine.text.full_names import capitalized, name_keys, name_parts
from engine.text.word_sets import MARKED_NUMBERS
from engine.workspace.records import Dictation
from engine.workspace.store import Workspace

MOST_COMPLETIONS = 3
DRAFT_WEIGHT = 2.0  # Of the recognizer's own log probability, in the order of its alternatives.

_LETTERS = re.compile(r"(?<![\w'’])(?<!\w\.)[^\W\d_]+(?:['’][^\W\d_]*)?$")
_FAR_BEHIND = 7.0  # A completion that scores this much under the best is not worth reading.
_OWN_REACH = 20_000  # Characters.


class Completion(NamedTuple):
    """`text` in place of the report from `start` to `end`. `instead_of` are the standing words in that."""

    text: str
    start: int
    end: int
    instead_of: str = ""


@dataclass(frozen=True)
class Question:
    """A word that is being typed, with all that another thread needs to complete it."""

    text: str
    start: int
    cursor: int
    around: Surroundings
    ends: tuple[
        int, ...
    ]  # Where the text ends that goes with it, if it replaces 0, 1 or more standing words.


@dataclass(frozen=True)
class Suggester:
    """The ranking for one dictation, with its listed terms and names as they are written."""

    ranker: WordRanker
    style: Style
    listed: dict[str, tuple[str, ...]]

    def completions(self, question: Question) -> list[Completion]:
        """None where the letters are the likeliest word as they stand."""
        text, start, cursor = question.text, question.start, question.cursor
        letters, forms = text[start:cursor].replace("’", "'"), _own_words(text, start, cursor)
        own = {word: (word,) for word in forms} | self.listed
        ranked = self.ranker.completions(letters, question.around, own)
        found: list[Completion] = []
        for word, replaced, score in ranked:
            end, written = question.ends[replaced], word if word in self.listed else forms.get(word, word)
            if written.islower():
                written = self.style.vocabulary.cased("".join(question.around.history[-1:]), written, "")
            if len(letters) > 1 and letters.isupper():
                written = written.upper()
            elif written.islower() and (letters[0].isupper() or opens_sentence(text, start)):
                written = written[0].upper() + written[1:]
            if score < ranked[0].score - _FAR_BEHIND or (not found and written == text[start:end]):
                break
            if written != text[start:end] and all(written != other.text.strip() for other in found):
                gap = " " * text[end : end + 1].isalnum()
                found.append(Completion(written + gap, start, end, text[cursor:end].strip()))
        return found[:MOST_COMPLETIONS]

    def ordered(self, report: TimedReport, others: Sequence[tuple[Alternative, Range]]) -> list[Alternative]:
        """Alternatives, each with the place that it covers, by the sound and the text as it now reads."""
        text = report.text
        start, end = min(span[0] for _, span in others), max(span[1] for _, span in others)
        around = surroundings(report, start, end)[0]
        around = replace(around, sequels=tuple(way for way in around.sequels if not way.replaced)[-1:])
        phrases = [
            [*said_words(text[start:first]), *other.text.split(), *said_words(text[last:end])]
            for other, (first, last) in others
        ]
        shares = np.array([max(other.probability, 1e-5) for other, _ in others])
        scores = np.array(self.ranker.scores(around, phrases)) + DRAFT_WEIGHT * np.log(shares)
        odds = np.exp((scores - scores.max()) / (1 + DRAFT_WEIGHT))
        odds *= sum(other.probability for other, _ in others) / odds.sum()
        return [
            replace(others[at][0], probability=float(odds[at])) for at in np.argsort(-odds, kind="stable")
        ]


def suggester_for(workspace: Workspace, dictation: Dictation, model: str | None) -> Suggester | None:
    """None until the recording has been through the acoustic model."""
    if (emissions := EmissionStore(workspace).stored(dictation)) is None:
        return None
    choice = choice_in_effect(workspace, model, dictation.doctor)
    config = decoding_config(workspace, choice, dictation.doctor, dictation.job)
    config = replace(config, patients=replace(config.patients, all=name_keys(workspace.worklist.patients())))
    listed = listed_forms(
        workspace.words.in_effect(dictation.doctor), (dictation.doctor, dictation.job.patient)
    )
    return Suggester(WordRanker(config, emissions), job_style(workspace, dictation.id), listed)


def alternatives_for(
    report: TimedReport, verbatim: VerbatimPage, spots: Sequence[Spot], suggester: Suggester | None
) -> list[tuple[Alternative, list[Spot]]]:
    """The best first, each with the words that it would replace. A number's sound-alikes lead, as drafted."""
    words = [word for spot in spots for word in spot.passage.words]
    offered = dict.fromkeys(other for word in words for other in word.alternatives)
    covers = {other: covered for other in offered if (covered := verbatim.covered_by(other))}
    rivals = {word.rival for word in words if word.rival}
    # No language model can tell one dose from another.
    figure = any(word.text in MARKED_NUMBERS for word in words)
    leading = [o for o in covers if o.text in rivals or (figure and o.text in MARKED_NUMBERS)]
    rest, placed = [other for other in covers if other not in leading], []
    for other in rest:
        first, last = (report.range_at(covers[other][side].passage.start) for side in (0, -1))
        placed += [(other, (first[0], last[1]))] if first and last and first <= last else []
    if suggester and len(rest) == len(placed) > 1:
        by_place = {(other.text, other.start, other.end): covers[other] for other in rest}
        rest = suggester.ordered(report, placed)
        covers |= {other: by_place[other.text, other.start, other.end] for other in rest}
    return [(other, covers[other]) for other in (*leading, *rest)]


def listed_forms(terms: Iterable[Term], people: Iterable[str]) -> dict[str, tuple[str, ...]]:
    names = [capitalized(part.lower()) for person in people for part in name_parts(person) if len(part) > 2]
    return {text: tuple(said_as(text).split()) for text in (*(term.text for term in terms), *names)}


def is_clinical(word: str) -> bool:
    """Whether it is a number, a unit, a drug, a negation, a side or one of two opposites, in any spelling."""
    return any(meaning(each) for each in (word.lower(), *said_as(word).split()))


def question_at(report: TimedReport, cursor: int) -> Question | None:
    """None unless a word's letters end here, or run into a word of the draft, and Tab has no other use."""
    text, line = report.text, slice(max(0, cursor - REACH), cursor + REACH)
    in_template = Origin.TEMPLATE in origins(report.document.content.anchors[line]) and FIELD.search(text)
    if in_template or "\t" in text[line]:
        return None
    if not (letters := _LETTERS.search(text, max(0, cursor - LONGEST_SPELLING + 8), cursor)):
        return None
    standing = standing_after(report.document, cursor)
    if text[cursor : cursor + 1].isalnum() and not (standing and standing[0].start == cursor):
        return None
    return Question(text, letters.start(), cursor, *surroundings(report, letters.start(), cursor))


def _own_words(text: str, start: int, cursor: int) -> dict[str, str]:
    """The report's other words that begin with these letters, each as it is written in a sentence."""
    forms: dict[str, str] = {}
    for found in _beginning_with(text, text[start:cursor], start):
        word = found[0]
        if found.start() != start and not (word.isupper() or opens_sentence(text, found.start())):
            forms[word.lower()] = word
        elif found.start() != start:
            forms.setdefault(word.lower(), word.lower())
    return forms


def _beginning_with(text: str, letters: str, near: int) -> Iterator[re.Match[str]]:
    pattern = re.compile(rf"(?<![\w'’]){re.escape(letters)}[^\W\d_]{{2,}}(?!\w)", re.IGNORECASE)
    return pattern.finditer(text, max(0, near - _OWN_REACH), near + _OWN_REACH)
