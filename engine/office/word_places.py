"""Finds the stretch of the recording, and the words around it, for a place in an edited report."""

from collections.abc import Iterable, Iterator

from engine.document.anchors import Origin, runs, unpack
from engine.document.document import Document
from engine.document.pages import Spot, TimedReport
from engine.document.revision import REACH
from engine.document.timeline import Passage
from engine.draft import FILLERS, Word
from engine.recognition.clinical_risk import meaning
from engine.recognition.completion import Sequel, Surroundings
from engine.text.spoken import spoken_lines

_MOST_REPLACED = 2  # Standing words.
_MOST_LOST = 12  # Words. Where more of the draft has gone, the typed words before the cursor give the place.
_LONGEST_SECONDS = 12.0


def surroundings(report: TimedReport, start: int, end: int) -> tuple[Surroundings, tuple[int, ...]]:
    """For a word in place of this text. Also where it ends, if it replaces 0, 1 or more of the next words."""
    document, text, timeline = report.document, report.text, report.document.timeline
    low = max(0, start - REACH)
    previous, reached = _standing_before(document, low, start)
    typed, history = said_words(text[reached:start]), _for_models(text[low:start])[-4:]
    standing = [spot for spot in standing_after(document, end) if spot.number > previous]
    following = standing[0].number if standing else len(timeline)
    gone = timeline.passages[previous + 1 : min(following, previous + 99)]
    lost = _words(gone)
    if max(len(lost), len(typed)) > _MOST_LOST or (low and not previous):
        time = report.time_at(max(0, len(text[:start].rstrip()) - 1)) or 0.0
        return Surroundings(time - 2.0, time + 3.0, (tuple(typed[-3:]),), history, (Sequel((), ()),)), (end,)

    written = set(_words(passage for passage in gone if passage.text[:1].isalnum()))
    last = timeline[previous].words[-1:]
    after = timeline.passages[following : standing[-1].number + 1] if standing else []
    stop = standing[-1].end if standing else end
    next_text = _for_models(text[end:stop])
    sequels = [
        Sequel(_texts([*lost[at:], *_words(after)]), _texts(w for w in lost[at:] if w in written) + next_text)
        for at in range(len(lost) + 1)
    ]
    ends = [end]
    for spot in _replaceable(text, end, standing):
        rest = _texts(_words(after[spot.number + 1 - following :]))
        sequels.append(Sequel(rest, _for_models(text[spot.end : stop]), len(ends)))
        ends.append(spot.end)
    words = [*last, *lost, *_words(after)]
    until = words[-1].end if standing else min(document.draft.duration, (words[-1].end if words else 0) + 2)
    since = max(last[0].start - 0.1 if last else 0.0, until - _LONGEST_SECONDS)
    leads = _leads(_texts(last), typed, _texts(word for word in lost if word not in written))
    return Surroundings(since, until, leads, history, tuple(sequels), frozenset(_texts(written))), tuple(ends)


def standing_after(document: Document, position: int) -> list[Spot]:
    """The next few passages that read as drafted, though typing may have run into the first."""
    found: list[Spot] = []
    columns = (column.tolist() for column in runs(document.content.anchors[position : position + REACH]))
    for first, last, value in zip(*columns, strict=True):
        (origin, index), start, end = unpack(value), position + first, position + last
        if origin == Origin.DRAFTED or (origin == Origin.TYPED and not first):
            passage = document.timeline[index]
            if passage.words and passage.text[:1].isalnum() and passage.text == document.text[start:end]:
                if len(found) > _MOST_REPLACED or (found and not 0 < index - found[-1].number < _MOST_LOST):
                    break  # There are enough, or it was moved here.
                found.append(Spot(start, end, index, passage))
    return found


def said_words(text: str) -> list[str]:
    return spoken_lines(text).split()


def _standing_before(document: Document, low: int, position: int) -> tuple[int, int]:
    """The last passage with words that stands before here, and where it ends. Else 0 and `low`."""
    for at, value in reversed(list(enumerate(document.content.anchors[low:position].tolist(), low))):
        origin, index = unpack(value)
        if origin == Origin.DRAFTED and document.timeline[index].words:
            return index, at + 1
    return 0, low


def _leads(
    last: tuple[str, ...], typed: list[str], unwritten: tuple[str, ...]
) -> tuple[tuple[str, ...], ...]:
    """Fillers and commands are in no text, so any may lie before the word, or before what was typed."""
    counts = range(len(unwritten) + 1)
    return tuple(
        {(*last, *unwritten[:at], *typed, *unwritten[at:count]) for count in counts for at in (0, count)}
    )


def _replaceable(text: str, position: int, standing: list[Spot]) -> Iterator[Spot]:
    """The plain words right after here. The last standing one stays, since it ends the stretch."""
    for spot in standing[:-1]:
        clinical = any(meaning(word.text) for word in spot.passage.words)
        if text[position : spot.start] not in ("", " ", "-") or not spot.passage.text.isalpha() or clinical:
            return
        position = spot.end
        yield spot


def _words(passages: Iterable[Passage]) -> list[Word]:
    return [word for passage in passages for word in passage.words]


def _texts(words: Iterable[Word]) -> tuple[str, ...]:
    return tuple(word.text for word in words)


def _for_models(text: str) -> tuple[str, ...]:
    """As the language models were trained: spoken words, and a full stop for each sentence or heading."""
    words = spoken_lines(f"x {text} x").replace("\n", " . ").split()[1:-2]
    return tuple(word for word in words if word not in FILLERS)
