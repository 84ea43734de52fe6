"""All that Finish asks about: what is open in the report, what was typed amiss, and what the job lacks."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from difflib import get_close_matches

import numpy as np

from engine.document.anchors import Origin, origins
from engine.document.corrections import Correction
from engine.document.document import Document
from engine.document.pages import ReportPage
from engine.document.spelling import misspelled, one_slip_from
from engine.document.truth import TruthBuilder
from engine.document.unresolved_items import Concern, UnresolvedItem, unresolved_items
from engine.document.verbalizer import Dispute, Margins, Verbalizer, unwritten_words
from engine.draft import Risk, Word
from engine.office.patients import is_someone_else, patient_in_report
from engine.recognition.clinical_risk import FIGURES, Fact, facts_of, meaning
from engine.recognition.vocabulary import drug_names
from engine.text.language import ENGLISH, language_of
from engine.workspace.identity import patient_label
from engine.workspace.records import Job

# From this share of the words, what was never played is listed.
MOST_UNPLAYED = 0.25

# "Fifteen" is like "fifty" whether it is misheard or mistyped, so likeness counts for less here.
FACT_MARGINS = Margins(
    least=3.0, doubt=10.0, replacing=-2.0, doubt_in_replacing=60.0, likeness=5.0, expected=10.0
)

_QUOTED_WORDS = 6
_LIKE_A_DRUG = 0.85  # The share of letters in common.
_POSSESSIVE = re.compile(r"['’]s$")
_TITLE = re.compile(r"\b(?:Dr|Mrs?|Ms|Miss|Doctor)\.? (?:[A-Z][\w.]* ){0,2}$")


def finish_checks(
    truth_builder: TruthBuilder, job: Job, known: Container[str] | None, ismp: bool = False
) -> list[UnresolvedItem]:
    """The most pressing concern first, and each in the order of the text. `known` are the rightly spelled."""
    document = truth_builder.document
    found = [*unresolved_items(truth_builder, ismp), *against_the_audio(truth_builder), *unplayed(document)]
    if known is not None and language_of(document.text) == ENGLISH:
        found += typed_misspellings(truth_builder, known)
    if not job.patient.strip():
        found.append(UnresolvedItem(0, 0, None, "The job has no patient", concern=Concern.PATIENT))
    elif is_someone_else(named := patient_in_report(document.text), job):
        why = f"The report names another patient: {patient_label(named)}"
        found.append(UnresolvedItem(0, 0, None, why, concern=Concern.PATIENT))
    return sorted(found, key=lambda item: (item.concern, item.start))


def against_the_audio(truth_builder: TruthBuilder) -> Iterator[UnresolvedItem]:
    """Edits that changed a clinical fact which the audio is clear about."""
    if truth_builder.fit is None:
        return
    verbalizer, timeline = Verbalizer(truth_builder.fit, FACT_MARGINS), truth_builder.document.timeline
    for correction in truth_builder.truth.changes.corrections:
        passages = timeline.passages[correction.first : correction.last]
        unwritten = {word for passage in passages for word in unwritten_words(passage)}
        drafted = [word for passage in passages for word in passage.words if word not in unwritten]
        for dispute in truth_builder.disputes(correction, verbalizer):
            heard = [word for word in dispute.recognized if word not in unwritten]
            if dispute.said != dispute.recognized or not (facts := _changed_facts(heard, dispute.typed)):
                continue
            start, end = _place(truth_builder, correction, dispute)
            if (
                heard or _is_in_dictation(truth_builder.document, start, end)
            ) and not truth_builder.overruled(correction):
                yield _contradiction(truth_builder.document, start, end, _quoted(heard, drafted, facts))


def _changed_facts(heard: Sequence[Word], typed: Sequence[str]) -> list[Fact]:
    """A unit, a route or the like that is only added or left out is a matter of style."""
    ours, theirs = (Counter(facts_of(" ".join(texts))) for texts in ([word.text for word in heard], typed))
    lost, gained = ours - theirs, theirs - ours
    replaced = {risk for risk, _ in lost} & {risk for risk, _ in gained}
    return [
        (risk, value)
        for risk, value in (*lost, *gained)
        if risk in (Risk.NEGATION, Risk.SIDE, Risk.DRUG, *replaced) or value in FIGURES
    ]


def _place(truth_builder: TruthBuilder, correction: Correction, dispute: Dispute) -> tuple[int, int]:
    """Of its typed text in the report, or else where the deleted words stood."""
    document, (first, last, written) = truth_builder.document, correction
    if place := truth_builder.truth.changes.places.get((first, last)):
        typed = written[dispute.start : dispute.end]
        at = document.text.find(typed, min(place[0] + dispute.start, place[1]), place[1])
        if at < 0 or not (typed or written):
            return place
        return at, at + len(typed)
    before = ReportPage(document).range_at(document.timeline[first].start)
    return (before[1] if before else 0,) * 2


def _is_in_dictation(document: Document, start: int, end: int) -> bool:
    """Whether typed text shares its line with drafted words, unlike a letterhead or a template's field."""
    text = document.text
    line = slice(text.rfind("\n", 0, start + 1) + 1, (text.find("\n", end - 1) + 1) or len(text))
    near = origins(document.content.anchors[max(0, start - 2) : end + 2])
    return (
        Origin.DRAFTED in origins(document.content.anchors[line])
        and not ((near >= Origin.TEMPLATE) & (near != Origin.BLANK)).any()
    )


def _quoted(heard: list[Word], drafted: list[Word], facts: list[Fact]) -> list[Word]:
    """The words around the first changed fact, with the rest of any figure that they are part of."""
    if not heard:
        return []
    at = next((at for at, word in enumerate(heard) if meaning(word.text) in facts), 0)
    shown = heard[max(0, min(at - 1, len(heard) - _QUOTED_WORDS)) :][:_QUOTED_WORDS]
    first, last = drafted.index(shown[0]), drafted.index(shown[-1]) + 1
    while first and drafted[first - 1].text in FIGURES:
        first -= 1
    while last < len(drafted) and drafted[last].text in FIGURES:
        last += 1
    return drafted[first:last]


def _contradiction(document: Document, start: int, end: int, heard: list[Word]) -> UnresolvedItem:
    if not heard:
        time = ReportPage(document).time_at(start)
        return UnresolvedItem(start, end, time, "Typed, but not in the audio", concern=Concern.TYPED)
    said = " ".join(word.text for word in heard)
    why = f"The audio says “{said}”" if start < end else f"Deleted, but the audio says “{said}”"
    return UnresolvedItem(start, end, heard[0].start, why, heard[-1].end, Concern.TYPED)


def typed_misspellings(truth_builder: TruthBuilder, known: Container[str]) -> Iterator[UnresolvedItem]:
    """Those that look like slips. One that is like no known word, and fits the audio, is a rare term."""
    document, seen = truth_builder.document, set()
    text, typed = document.text, origins(document.content.anchors) == Origin.TYPED
    for start, end in misspelled(text, 0, len(text), known):
        word = _POSSESSIVE.sub("", text[start:end])
        if word.lower() in seen or not typed[start:end].any() or _is_deliberate(text, start, word, known):
            continue
        seen.add(word.lower())
        near = one_slip_from(word, known) or get_close_matches(word.lower(), drug_names(), 1, _LIKE_A_DRUG)
        if near or (word.islower() and truth_builder.rewording_at(document.passage_near(start, end))):
            why = f"Misspelled: may be “{near[0]}”" if near else "Misspelled, or not in the word lists"
            yield UnresolvedItem(start, end, ReportPage(document).time_at(start), why, concern=Concern.TYPED)


def _is_deliberate(text: str, start: int, word: str, known: Container[str]) -> bool:
    """A person's name, a known word in the other number, or a combining form such as "epicondylo-"."""
    named = word.istitle() and _TITLE.search(text[max(0, start - 30) : start])
    lower = word.lower()
    inflected = lower.removesuffix("s") in known or (f"{lower}s" in known and not lower.endswith("s"))
    return bool(named or inflected or text.startswith("o-", start + len(word) - 1))


def unplayed(document: Document) -> Iterator[UnresolvedItem]:
    """Counted in words where there is a draft, so that skipped silence is not held against anyone."""
    timeline = document.timeline
    words = np.array([len(passage.words) for passage in timeline.passages])
    if document.state.complete:
        left = words * ~timeline.played
        share, time = left.sum() / max(1, words.sum()), timeline[int((left > 0).argmax())].start
    else:
        heard = document.state.heard
        share = 1 - sum(end - start for start, end in heard) / max(1.0, document.recording_seconds)
        time = heard[0][1] if heard and heard[0][0] < 1 else 0.0
    if share >= MOST_UNPLAYED:
        start = (ReportPage(document).range_at(time) or (0, 0))[0]
        why = f"{share:.0%} of the dictation has not been played"
        yield UnresolvedItem(start, start, time, why, concern=Concern.UNPLAYED)
