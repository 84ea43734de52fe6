"""The acoustic model's output: the likeliest word pieces of each frame, joined across segments."""

import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from engine.acoustic.n_best import NBest
from engine.audio.activity import FRAME_SECONDS
from engine.errors import EarmarkError

KEPT_TOKENS = 64
MOST_TOKENS = 1 << 16
IMPOSSIBLE = -60.0
ENCODING_CHANNELS = 640
_FORMAT = 1


class UnreadableEmissions(EarmarkError):
    """A cached copy is damaged or from another release, and has to be computed again."""


@dataclass(frozen=True, eq=False)
class Emissions:
    """CTC posteriors by frame, as natural log probabilities.

    A token that begins a word begins with a space. A model with letters has no such tokens, but a bare
    space, which ends a word.
    """

    tokens: tuple[str, ...]
    ids: np.ndarray  # uint16 [frame, rank], likeliest first, without the blank
    scores: np.ndarray  # float16 [frame, rank]
    blank: np.ndarray  # float16 [frame]
    rise_db: np.ndarray  # float16 [frame]: loudness above the steady background
    ends: tuple[int, ...]  # The frame after each segment. No word crosses one.
    frame_seconds: float = FRAME_SECONDS
    foreign: bool = False  # Not from the model that the search and the confidence were fitted to.
    # The second opinion: int8 [frame, channel], the transducer's encoding of the same frames. Stored apart.
    encodings: np.ndarray | None = None
    n_best: NBest | None = None  # Of a model that is not CTC. The frames then only spell its best words.

    @classmethod
    def of(cls, tokens: tuple[str, ...], dense: np.ndarray, rise_db: np.ndarray) -> "Emissions":
        """One segment, from the scores of all tokens with the blank's last."""
        kept = min(KEPT_TOKENS, len(tokens))
        best = np.argpartition(-dense[:, :-1], kept - 1, axis=1)[:, :kept]
        best = np.take_along_axis(best, np.argsort(-np.take_along_axis(dense, best, 1), axis=1), 1)
        arrays = (np.take_along_axis(dense, best, 1), dense[:, -1], rise_db)
        scores, blank, rise = (np.maximum(array, IMPOSSIBLE).astype(np.float16) for array in arrays)
        return cls(tokens, best.astype(np.uint16), scores, blank, rise, (len(dense),))

    @classmethod
    def joined(cls, segments: Sequence["Emissions"]) -> "Emissions":
        if not segments:
            return replace(cls.of(("",), np.zeros((0, 2)), np.zeros(0)), ends=())
        arrays = zip(
            *((segment.ids, segment.scores, segment.blank, segment.rise_db) for segment in segments),
            strict=True,
        )
        ids, scores, blank, rise = map(np.concatenate, arrays)
        ends = tuple(np.cumsum([len(segment) for segment in segments]).tolist())
        encoded = [segment.encodings for segment in segments if segment.encodings is not None]
        encodings = np.concatenate(encoded) if len(encoded) == len(segments) else None
        lists = [segment.n_best for segment in segments if segment.n_best]
        n_best = NBest.joined(lists, (0, *ends)) if lists else None
        return replace(
            segments[0],
            ids=ids,
            scores=scores,
            blank=blank,
            rise_db=rise,
            ends=ends,
            encodings=encodings,
            n_best=n_best,
        )

    def __len__(self) -> int:
        return len(self.blank)

    def __getitem__(self, frames: slice) -> "Emissions":
        """Those frames, as one segment."""
        blank = self.blank[frames]
        arrays = self.ids[frames], self.scores[frames], blank, self.rise_db[frames]
        encodings = None if self.encodings is None else self.encodings[frames]
        n_best = self.n_best and self.n_best.between(*frames.indices(len(self))[:2])
        return Emissions(
            self.tokens, *arrays, (len(blank),), self.frame_seconds, self.foreign, encodings, n_best
        )

    @property
    def duration(self) -> float:
        return len(self) * self.frame_seconds

    def frames(self, seconds: float) -> int:
        return round(seconds / self.frame_seconds)

    def segments(self) -> list["Emissions"]:
        return [self[start:end] for start, end in pairwise((0, *self.ends))]

    def best_path(self, delimiters: bool = False) -> np.ndarray:
        """The token that each frame adds to the greedy words, or -1."""
        best = np.where(self.scores[:, 0] > self.blank, self.ids[:, 0].astype(np.int32), -1)
        best[1:][best[1:] == best[:-1]] = -1
        if not delimiters and (delimiter := delimiter_of(self.tokens)) is not None:
            best[best == delimiter] = -1
        return best

    def to_bytes(self) -> bytes:
        arrays = {name: own for name, own in vars(self).items() if name not in ("encodings", "n_best")}
        if self.n_best:
            arrays["n_best"] = np.frombuffer(self.n_best.to_bytes(), np.uint8)
        return _packed(**arrays)

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Emissions":
        with _unpacked(stored) as file:
            arrays = file["ids"], file["scores"], file["blank"], file["rise_db"]
            tokens, ends = tuple(file["tokens"].tolist()), tuple(file["ends"].tolist())
            n_best = NBest.from_bytes(file["n_best"].tobytes()) if "n_best" in file else None
            step, foreign = float(file["frame_seconds"]), bool(file.get("foreign"))
            return cls(tokens, *arrays, ends, step, foreign, n_best=n_best)


class EncodedSegment(NamedTuple):
    """The transducer's encoding of a segment: int8 [frame, channel], zero where nothing sounds."""

    frames: np.ndarray
    shared_with_next: int


@dataclass(frozen=True, eq=False)
class Encodings:
    """A recording's second opinion. Overlaps are kept, since each voice's emissions are spliced elsewhere."""

    segments: tuple[EncodedSegment, ...]

    @property
    def frames(self) -> int:
        return sum(len(frames) - shared for frames, shared in self.segments)

    def added_to(self, emissions: Emissions) -> Emissions:
        """Each overlap is cut where the emissions' was, so that a segment is of one piece in both."""
        lined_up = np.zeros((len(emissions), ENCODING_CHANNELS), np.int8)
        start = taken = 0
        for frames, shared in self.segments:
            end = start + len(frames)
            cut = next((at for at in emissions.ends if end - shared <= at <= end), end - shared // 2)
            room = lined_up[taken:cut]
            room[:] = frames[taken - start :][: len(room)]
            start, taken = end - shared, cut
        return replace(emissions, encodings=lined_up)

    def to_bytes(self) -> bytes:
        shared = [segment.shared_with_next for segment in self.segments]
        return _packed(shared=shared, **{str(at): own.frames for at, own in enumerate(self.segments)})

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Encodings":
        with _unpacked(stored) as file:
            overlaps = enumerate(file["shared"].tolist())
            return cls(tuple(EncodedSegment(file[str(at)], shared) for at, shared in overlaps))


def _packed(**arrays: Any) -> bytes:
    file = io.BytesIO()
    np.savez(file, format=_FORMAT, **arrays)
    return file.getvalue()


@contextmanager
def _unpacked(stored: bytes) -> Iterator[Any]:
    try:
        # numpy skips the checksum of an array that a damaged header has shortened.
        if zipfile.ZipFile(io.BytesIO(stored)).testzip() is None:
            with np.load(io.BytesIO(stored)) as file:
                if file["format"] == _FORMAT:
                    yield file
                    return
    except MemoryError:
        raise
    except Exception as error:  # A damaged header can raise nearly anything.
        raise UnreadableEmissions("The cached emissions are damaged.") from error
    raise UnreadableEmissions("The cached emissions are damaged or from another release.")


@cache
def delimiter_of(tokens: tuple[str, ...]) -> int | None:
    """The token that ends words, in a model with letters."""
    spaced = [token for token in tokens if token.startswith(" ")]
    return tokens.index(" ") if set(spaced) == {" "} else None


def spliced(segments: Iterable[tuple[Emissions, int]]) -> Iterator[Emissions]:
    """Segments that only touch, from overlapping ones, each with the frames it shares with the next."""
    held: Emissions | None = None
    shared = 0
    for segment, shared_with_next in segments:
        if held is not None:
            cut = _splice(held[-shared:], segment[:shared])
            yield held[: len(held) - shared + cut]
            segment = segment[cut:]
        held, shared = (segment, shared_with_next) if shared_with_next else (None, 0)
        if held is None:
            yield segment


def _splice(earlier: Emissions, later: Emissions) -> int:
    """The frame before which to change from one segment to the other, where both cover the same sound.

    The two can place a token several frames apart, so they must agree on what lies either side of the cut.
    """
    frames = min(len(earlier), len(later))
    (before, after), (also_before, also_after) = (
        _neighbours(segment[:frames]) for segment in (earlier, later)
    )
    begins_word = np.array([token.startswith(" ") for token in earlier.tokens] + [True])  # -1 is no token.
    fit = (
        4 * (before == also_before)
        + 4 * (after == also_after)
        + 3 * (begins_word[after] & begins_word[also_after])
    )
    held = (later.scores[:frames, 0] > later.blank[:frames]) & (later.best_path(delimiters=True)[:frames] < 0)
    # The model has little context for a word near the edge of its segment.
    off_centre = np.abs(np.linspace(-1, 1, frames))
    return int(np.argmax(fit - 8 * held - 6 * off_centre**2))


def _neighbours(segment: Emissions) -> tuple[np.ndarray, np.ndarray]:
    """For each frame: the last token before it, and the first from it on."""
    path = segment.best_path(delimiters=True)
    frames = np.flatnonzero(path >= 0)
    tokens, passed = (
        np.pad(path[frames], 1, constant_values=-1),
        np.searchsorted(frames, np.arange(len(path))),
    )
    return tokens[passed], tokens[passed + 1]
