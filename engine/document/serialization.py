"""A document as bytes: lines of JSON, so that the large and unchanging ones are encoded only once."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np

from engine.document.anchors import Fragment, runs
from engine.document.document import Document, DocumentState
from engine.document.timeline import Passage, Timeline
from engine.draft import Alternative, Draft, Gap, Risk, Word
from engine.errors import EarmarkError
from engine.files import JsonFormat

_HEADER = JsonFormat(1, "This dictation was saved by a newer Earmark. Please upgrade to open it.")
_FLAGS = ("played", "touched")
_COMPACT = (",", ":")


class DocumentWriter:
    """Stores one document again and again, at little cost when little has changed."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._draft: tuple[Draft | None, bytes] = None, b""
        self._passages: tuple[Timeline | None, list[Passage], bytes] = None, [], b""
        self._derivations: dict[Any, bytes] = {}

    def dumps(self) -> bytes:
        document, timeline = self._document, self._document.timeline
        if self._draft[0] is not document.draft:
            self._draft = document.draft, _draft_line(document.draft)
        if self._passages[0] is not timeline:
            self._passages = (
                timeline,
                timeline.passages.copy(),
                _line([*map(_passage_row, timeline.passages)]),
            )
        _, base, passages = self._passages
        swapped = (
            index for index in np.flatnonzero(timeline.touched).tolist() if timeline[index] is not base[index]
        )
        changed = [(index, _passage_row(timeline[index])) for index in swapped]
        self._derivations = {
            key: self._derivations.get(key) or _line([key, [[*map(_word_row, share)] for share in shares]])
            for key, shares in document.derivations.items()
        }
        header = {
            "text": document.text,
            "state": asdict(document.state),
            "changed": changed,
        }
        header |= {name: np.packbits(getattr(timeline, name)).tobytes().hex() for name in _FLAGS}
        starts, _, values = runs(document.content.anchors)
        anchors = np.array([starts, values], "<i4").tobytes().hex().encode()
        first_line = _HEADER.dumps(header, separators=_COMPACT)
        return b"\n".join([first_line, anchors, self._draft[1], passages, *self._derivations.values()])


def loads(stored: bytes) -> Document:
    try:
        return _read(*stored.split(b"\n"))
    except (ValueError, KeyError, TypeError, IndexError) as error:
        raise EarmarkError("The saved text of this dictation is damaged.") from error


def _read(first_line: bytes, *lines: bytes) -> Document:
    header = _HEADER.loads(first_line)
    anchors, draft, passages, *derivations = lines
    document = Document()
    starts, values = np.frombuffer(bytes.fromhex(anchors.decode()), "<i4").reshape(2, -1)
    lengths = np.diff(starts, append=len(header["text"]))
    document.content = Fragment(header["text"], np.repeat(values, lengths).astype(np.int32))
    words, gaps, duration = json.loads(draft)
    document.draft = Draft(tuple(Word(*word) for word in words), tuple(Gap(*gap) for gap in gaps), duration)
    rows = json.loads(passages)
    for index, row in header["changed"]:
        rows[index] = row
    document.timeline = timeline = Timeline([*map(_passage, rows)])
    for name in _FLAGS:
        bits = np.frombuffer(bytes.fromhex(header[name]), np.uint8)
        getattr(timeline, name)[:] = np.unpackbits(bits, count=len(timeline))
    for key, shares in map(json.loads, derivations):
        document.derivations[tuple(key)] = tuple(tuple(map(_word, share)) for share in shares)
    document.state = DocumentState(**header["state"] | {"heard": [*map(tuple, header["state"]["heard"])]})
    return document


def _line(value: object) -> bytes:
    return json.dumps(value, separators=_COMPACT).encode()


def _draft_line(draft: Draft) -> bytes:
    """Only what scoring needs. The passages have the rest."""
    words = [(word.text, word.start, word.end, word.confidence) for word in draft.words]
    return _line([words, [(gap.start, gap.end) for gap in draft.gaps], draft.duration])


def _word_row(word: Word) -> list[Any]:
    others = [(other.text, other.start, other.end, other.probability) for other in word.alternatives]
    return [word.text, word.start, word.end, word.confidence, others, word.risk and word.risk.name]


def _word(row: list[Any]) -> Word:
    text, start, end, confidence, others, risk = row
    alternatives = tuple([Alternative(*other) for other in others])
    return Word(text, start, end, confidence, alternatives, risk and Risk[risk])


def _passage_row(passage: Passage) -> list[Any]:
    words = [*map(_word_row, passage.words)]
    extras = passage.ambiguity, passage.ends_line, passage.said, passage.instead_of
    return [passage.text, passage.before, words, passage.start, passage.end, *extras]


def _passage(row: list[Any]) -> Passage:
    return Passage(row[0], row[1], tuple(map(_word, row[2])), *row[3:])
