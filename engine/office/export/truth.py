"""A dictation's truth as text, and in the NIST formats that sclite reads."""

import re
from collections.abc import Sequence
from itertools import groupby

from engine.document.serialization import truth_words
from engine.draft import Word
from engine.errors import EarmarkError
from engine.scoring.alignment import align
from engine.scoring.counts import literal_words
from engine.workspace.records import Dictation, Snapshot, Status, TruthKind
from engine.workspace.store import Workspace


def checked_truth(workspace: Workspace, dictation: Dictation) -> Snapshot:
    snapshot = workspace.edits.current(dictation.id)
    if snapshot is None or not snapshot.truth.strip():
        raise EarmarkError(f"{dictation.name} has no truth yet. Correct it in the editor and save it.")
    return snapshot


def truth_is_whole(dictation: Dictation, snapshot: Snapshot) -> bool:
    """Until then, part of it may be no more than the recognizer's own draft."""
    return dictation.status is Status.FINISHED or snapshot.truth_kind is TruthKind.VERIFIED


def trn(name: str, doctor: str, truth: str) -> str:
    """The id is SPEAKER-RECORDING, for `sclite -i rm`."""
    return f"{' '.join(_words(truth))} ({_speaker(doctor)}-{_token(name)})\n"


def stm(name: str, doctor: str, duration: float, truth: str) -> str:
    return f"{_token(name)} A {_speaker(doctor)} 0.00 {duration + 0.005:.2f} <o> {' '.join(_words(truth))}\n"


def ctm(name: str, words: Sequence[Word]) -> str:
    """The last column is the confidence, which for truth is 1."""
    recording = _token(name)
    return "".join(
        f"{recording} A {word.start:.2f} {word.end - word.start:.2f} {word.text} {word.confidence:.3f}\n"
        for word in words
    )


def timed_truth(workspace: Workspace, dictation: Dictation, snapshot: Snapshot) -> list[Word]:
    """Times come from the editor's document or, for imported truth, from the draft."""
    if snapshot.state is not None:
        anchors: Sequence[Word] = truth_words(snapshot.state)
    elif stored := workspace.drafts.latest(dictation.id):
        anchors = stored.draft.words
    else:
        raise EarmarkError(
            f"{dictation.name} has no word times until it is drafted: earmark draft {dictation.id}"
        )
    return with_times(_words(snapshot.truth), anchors, dictation.duration)


def with_times(words: list[str], anchors: Sequence[Word], duration: float) -> list[Word]:
    """A word takes the times of the anchor it aligns with. The others share the stretch they fall in."""
    pairs = align(words, [anchor.text for anchor in anchors])
    partners = [None if heard is None else anchors[heard] for said, heard in pairs if said is not None]
    timed: list[Word] = []
    for unpaired, run in groupby(range(len(words)), lambda index: partners[index] is None):
        indices = list(run)
        start = timed[-1].end if timed else 0.0
        after = partners[indices[-1] + 1] if indices[-1] + 1 < len(words) else None
        step = max((after.start if after else duration) - start, 0) / len(indices) if unpaired else 0
        for place, index in enumerate(indices):
            partner = partners[index] or Word("", start + place * step, start + (place + 1) * step)
            begins = min(max(partner.start, timed[-1].start if timed else 0.0), duration)
            timed.append(Word(words[index], begins, min(max(partner.end, begins), duration)))
    return timed


def _words(truth: str) -> list[str]:
    """Without the signs that sclite takes for alternatives, optional words and comments."""
    return [re.sub(r"[(){};]", "", word) for word in literal_words(truth)]


def _token(name: str) -> str:
    return re.sub(r"[\s(){};]+", "_", name)


def _speaker(doctor: str) -> str:
    """sclite ends a speaker's name at a hyphen or an underscore."""
    return "".join(filter(str.isalnum, doctor)).lower() or "doctor"
