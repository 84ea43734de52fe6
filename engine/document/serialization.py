"""A document as bytes: lines of JSON, so that the large and unchanging ones are encoded only once.

A word or a passage is a row of its common fields. Its other fields follow by name, where they are not
at their defaults; they may hold numbers, text and tuples of those. Format 1 had none, and no emphasis.
"""

import json
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from engine.document.anchors import Fragment, runs
from engine.document.document import Document, DocumentState
from engine.document.timeline import Passage, Timeline
from engine.draft import Alternative, Draft, Gap, Risk, Word
from engine.errors import EarmarkError
from engine.files import JsonFormat
from engine.text.emphasis import Emphases, emphasis_from_runs, emphasis_runs, no_emphasis

_HEADER = JsonFormat(2, "This dictation was saved by a newer Earmark. Please upgrade to open it.")
_FLAGS = ("played", "touched")
_COMPACT = (",", ":")
_WORD_COLUMNS, _PASSAGE_COLUMNS = 6, 9

# Only the formatter reads the voice's punctuation, and it is given a draft's own words.
_WORD_DEFAULTS = {
    each.name: each.default for each in fields(Word)[_WORD_COLUMNS:] if each.name != "punctuation"
}
_PASSAGE_DEFAULTS = {each.name: each.default for each in fields(Passage)[_PASSAGE_COLUMNS:] if each.init}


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
            "emphasis": emphasis_runs(document.content.emphasis),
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


def stored_emphasis(stored: bytes | None, report: str) -> Emphases:
    """That of a saved `report`, without reading the rest of its document. An imported one has none."""
    try:
        header = _HEADER.loads((stored or b"").partition(b"\n")[0])
        return emphasis_from_runs(
            header.get("emphasis", ()) if header.get("text") == report else (), len(report)
        )
    except (ValueError, TypeError):  # The report itself is stored apart, and is still good.
        return no_emphasis(len(report))


def _read(first_line: bytes, *lines: bytes) -> Document:
    header = _HEADER.loads(first_line)
    anchors, draft, passages, *derivations = lines
    document = Document()
    starts, values = np.frombuffer(bytes.fromhex(anchors.decode()), "<i4").reshape(2, -1)
    lengths = np.diff(starts, append=len(header["text"]))
    emphasis = emphasis_from_runs(header.get("emphasis", ()), len(header["text"]))
    document.content = Fragment(header["text"], np.repeat(values, lengths).astype(np.int32), emphasis)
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
    row = [word.text, word.start, word.end, word.confidence, others, word.risk and word.risk.name]
    return row + _named(word, _WORD_DEFAULTS)


def _word(row: list[Any]) -> Word:
    text, start, end, confidence, others, risk, *named = row
    alternatives = tuple([Alternative(*other) for other in others])
    return Word(text, start, end, confidence, alternatives, risk and Risk[risk], **_keywords(named))


def _passage_row(passage: Passage) -> list[Any]:
    row = [passage.text, passage.before, [*map(_word_row, passage.words)], passage.start, passage.end]
    row += passage.ambiguity, passage.ends_line, passage.said, passage.instead_of
    return row + _named(passage, _PASSAGE_DEFAULTS)


def _passage(row: list[Any]) -> Passage:
    words, named = tuple(map(_word, row[2])), row[_PASSAGE_COLUMNS:]
    return Passage(row[0], row[1], words, *row[3:_PASSAGE_COLUMNS], **_keywords(named))


def _named(record: Word | Passage, defaults: dict[str, Any]) -> list[dict[str, Any]]:
    named = {name: value for name, default in defaults.items() if (value := getattr(record, name)) != default}
    return [named] if named else []


def _keywords(named: list[dict[str, Any]]) -> dict[str, Any]:
    return {name: _with_tuples(value) for each in named for name, value in dict(each).items()}


def _with_tuples(value: Any) -> Any:
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value
