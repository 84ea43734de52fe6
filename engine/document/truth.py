"""Every word said, as it follows from the draft, the corrections and the verbatim view."""

import hashlib
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

import numpy as np

from engine.document.corrections import Changes, Correction, find_changes
from engine.document.document import Document
from engine.document.history import Derivations
from engine.document.timeline import Flags, Timeline, middle, respoken, spoken
from engine.document.verbalizer import Dispute, Fit, Verbalizer, unwritten_words
from engine.draft import Word
from engine.scoring.counts import literal_words

# How far into silence, with no word beyond it, a missed word is looked for. In seconds.
REACH = 30.0

# Replacing more passages than this at a stroke is no sign that anyone listened to them.
LONGEST_CORRECTION = 12

_TRUSTING = Verbalizer()


@dataclass(frozen=True)
class Truth:
    """Every word said: as drafted, but for `derived`, the passages that a correction bears on."""

    timeline: Timeline
    changes: Changes
    derived: dict[int, tuple[Word, ...]]

    def words_of(self, index: int) -> tuple[Word, ...]:
        passage = self.timeline[index]
        words = self.derived.get(index, passage.words)
        if passage.said is not None and passage.instead_of == spoken(words):
            return respoken(words, literal_words(passage.said), passage.start, passage.end)
        return words

    @cached_property
    def edited(self) -> Flags:
        """The passages that a person has changed, in either view."""
        return self.timeline.entered | (self.timeline.written & ~self.changes.standing)

    @cached_property
    def words(self) -> list[Word]:
        return [*chain.from_iterable(map(self.words_of, range(len(self.timeline))))]

    @cached_property
    def pieces(self) -> list[str]:
        """The text of each passage in the verbatim view, with the white space that follows it."""
        pieces = self.timeline.pieces.copy()
        for index, words in self.derived.items():
            pieces[index] = self.timeline.piece(index, spoken(words))
        for index in np.flatnonzero(self.timeline.entered).tolist():
            # It was typed at the very end, and a longer draft has come since.
            if pieces[index][-1:].strip() and any(islice(pieces, index + 1, None)):
                pieces[index] += " "
        return pieces

    @cached_property
    def text(self) -> str:
        """As in the verbatim view: a sentence a line."""
        return "".join(self.pieces)

    @cached_property
    def file_text(self) -> str:
        lines = (" ".join(line.split()) for line in self.text.split("\n"))
        return "".join([f"{line}\n" for line in lines if line])

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(" ".join(self.text.split()).encode(errors="replace")).hexdigest()


class TruthBuilder:
    """Keeps a document's truth up to date. Each correction is worked out once and stored with it."""

    def __init__(self, document: Document, fit: Fit | None = None) -> None:
        self.document = document
        self._verbalizer = Verbalizer(fit)
        self._provisional: Derivations = {}  # Made without the audio, so not to be kept.
        self._recent: Derivations = {}  # Out of use, until an undo.
        self._latest: tuple[int, Truth] | None = None

    def use_fit(self, fit: Fit) -> None:
        """From now on the audio has a say in what a correction means."""
        self._verbalizer, self._provisional = Verbalizer(fit), {}
        self.document.announce([])

    @property
    def fit(self) -> Fit | None:
        return self._verbalizer.fit

    @property
    def has_fit(self) -> bool:
        return self.fit is not None

    @property
    def truth(self) -> Truth:
        if self._latest is None or self._latest[0] != self.document.revision:
            self._latest = self.document.revision, self._derive()
        return self._latest[1]

    @property
    def checked(self) -> bool:
        """Whether a person has checked the truth as it now is."""
        return bool(self.document.state.checked) and self.document.state.checked == self.truth.digest

    def rewording_at(self, index: int) -> Correction | None:
        """The correction at a passage, if the audio spoke against it and the truth kept the draft."""
        truth, timeline = self.truth, self.document.timeline
        corrections = truth.changes.corrections
        at = bisect_right(corrections, index, key=lambda correction: correction.last)
        for correction in corrections[at : at + 2]:
            first, last, _ = correction
            if first - 1 <= index and last - first <= LONGEST_CORRECTION:
                recognized = "".join(timeline.pieces[first - 1 : last]).split()
                kept = "".join(truth.pieces[first - 1 : last]).split() == recognized
                typed = spoken(chain(*self._shares(correction, _TRUSTING)))
                if kept and typed.split() != "".join(timeline.pieces[first:last]).split():
                    return correction
        return None

    def count_as_said(self, correction: Correction) -> None:
        """Take a person's word for it, for as long as the correction reads as it does now."""
        key = derivation_key(self.document.timeline, correction)
        self.document.derivations[key] = self._shares(correction, _TRUSTING)
        self.document.announce([])

    def _derive(self) -> Truth:
        document, timeline = self.document, self.document.timeline
        changes = find_changes(document)
        kept: Derivations = {}
        provisional: Derivations = {}
        derived: dict[int, tuple[Word, ...]] = {}
        for correction in changes.corrections:
            key = derivation_key(timeline, correction)
            if shares := document.derivations.get(key) or self._recent.get(key):
                kept[key] = shares
            elif self._verbalizer.fit:
                shares = kept[key] = self._shares(correction, self._verbalizer)
            else:
                shares = provisional[key] = self._provisional.get(key) or self._shares(
                    correction, self._verbalizer
                )
            first, last, _ = correction
            if first < last:
                derived.update(zip(range(first, last), shares, strict=True))
            elif shares[0]:
                derived[first - 1] = timeline[first - 1].words + shares[0]
        for key in document.derivations.keys() - kept.keys():
            if key[2] <= LONGEST_CORRECTION:
                self._recent[key] = document.derivations[key]
        document.derivations, self._provisional = kept, provisional
        return Truth(timeline, changes, derived)

    def disputes(self, correction: Correction, verbalizer: Verbalizer) -> Iterator[Dispute]:
        unwritten, recognized, left, right, judged = self._slot(correction)
        return (verbalizer if judged else _TRUSTING).disputes(
            correction.written, recognized, unwritten, left, right
        )

    def _slot(self, correction: Correction) -> tuple[frozenset[Word], list[Word], Word, Word, bool]:
        """Its unwritten words, all its words, their neighbours, and whether the audio can judge it."""
        timeline, draft = self.document.timeline, self.document.draft
        first, last, _ = correction
        passages = timeline.passages[first:last]
        recognized = [word for passage in passages for word in passage.words]
        unwritten = frozenset(chain(*map(unwritten_words, passages)))
        before = next((timeline[at].words[-1] for at in range(first - 1, 0, -1) if timeline[at].words), None)
        after = next((timeline[at].words[0] for at in range(last, len(timeline)) if timeline[at].words), None)
        start = max(0.0, recognized[0].start - REACH) if recognized else 0.0
        end = min(draft.duration, float(timeline.ends[last - 1]) + REACH)
        left, right = before or Word("", start, start), after or Word("", end, end)
        in_gap = any(
            left.start <= (gap.start + gap.end) / 2 <= right.end and not draft.cut_off(gap)
            for gap in draft.gaps
        )
        return unwritten, recognized, left, right, not in_gap or len(unwritten) < len(recognized)

    def overruled(self, correction: Correction) -> bool:
        """Whether a person has said what the words of a correction were, whatever the audio says."""
        timeline, (first, last, _) = self.document.timeline, correction
        key = derivation_key(timeline, correction)
        own = [spoken(share) for share in self._shares(correction, self._verbalizer)]
        stored = [spoken(share) for share in self.document.derivations.get(key, ())]
        return bool(timeline.entered[min(first, last - 1) : last].any()) or stored not in ([], own)

    def _shares(self, correction: Correction, verbalizer: Verbalizer) -> tuple[tuple[Word, ...], ...]:
        """The words said, dealt out among the correction's passages."""
        timeline, (first, last, written) = self.document.timeline, correction
        unwritten, recognized, left, right, judged = self._slot(correction)
        words = (verbalizer if judged else _TRUSTING).said(written, recognized, unwritten, left, right)
        shares: list[list[Word]] = [[] for _ in range(max(1, last - first))]
        owners = np.searchsorted(timeline.ends[first : last - 1], [middle(word) for word in words])
        for owner, word in zip(np.maximum.accumulate(owners).tolist(), words, strict=True):
            shares[owner].append(word)
        return tuple(map(tuple, shares))


def derivation_key(timeline: Timeline, correction: Correction) -> tuple[float, float, int, str]:
    """By time, not by index, so that it outlasts a new draft of other parts."""
    first, last, written = correction
    final = timeline.passages[last - 1]
    return (timeline.passages[first] if first < last else final).start, final.end, last - first, written
