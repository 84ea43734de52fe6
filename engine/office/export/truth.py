"""A dictation's truth as text, and in the NIST formats that sclite reads."""

import re
from collections.abc import Sequence

from engine.document.serialization import loads
from engine.document.truth import TruthBuilder
from engine.document.word_times import time_words
from engine.draft import Word, clock
from engine.errors import EarmarkError
from engine.office.export.formats import Format
from engine.scoring.counts import literal_words
from engine.workspace.records import Dictation, Snapshot, Status, TruthKind
from engine.workspace.store import Workspace


def truth_in(form: Format, workspace: Workspace, dictation: Dictation) -> str:
    """A truth that covers part of its recording is never written as that of the whole."""
    name, snapshot = dictation.file_stem, _saved_truth(workspace, dictation)
    if form is Format.TRN:
        if snapshot.covered_seconds is not None:
            raise EarmarkError(
                f"{partial_coverage('truth', dictation, snapshot)}, which a trn file cannot say. "
                "Export it as stm, or correct the rest in the editor."
            )
        return trn(name, dictation.doctor, snapshot.truth)
    if form is Format.STM:
        return stm(name, dictation.doctor, _covered(dictation, snapshot), snapshot.truth)
    if form is Format.CTM:
        return ctm(name, timed_truth(workspace, dictation, snapshot))
    return f"{snapshot.truth.strip()}\n"


def truth_notes(workspace: Workspace, dictation: Dictation) -> list[str]:
    """What whoever exports this truth should know of it."""
    snapshot, notes = _saved_truth(workspace, dictation), []
    if not _is_reviewed(dictation, snapshot):
        notes.append(f"{dictation.name} is not finished, so part of its truth may be the bare draft.")
    if snapshot.covered_seconds is not None:
        notes.append(f"{partial_coverage('truth', dictation, snapshot)}.")
    return notes


def _saved_truth(workspace: Workspace, dictation: Dictation) -> Snapshot:
    snapshot = workspace.edits.current(dictation.id)
    if snapshot is None or not snapshot.truth.strip():
        raise EarmarkError(f"{dictation.name} has no truth yet. Correct it in the editor and save it.")
    return snapshot


def _is_reviewed(dictation: Dictation, snapshot: Snapshot) -> bool:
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
        anchors: Sequence[Word] = TruthBuilder(loads(snapshot.state)).truth.words
    elif stored := workspace.drafts.latest(dictation.id):
        anchors = stored.draft.words
    elif not dictation.has_audio:
        raise EarmarkError(
            f"{dictation.name} has no word times: it was never drafted, and its audio is gone."
        )
    else:
        raise EarmarkError(
            f"{dictation.name} has no word times until it is drafted: earmark draft {dictation.id}"
        )
    return time_words(_words(snapshot.truth), anchors, _covered(dictation, snapshot))


def _covered(dictation: Dictation, snapshot: Snapshot) -> float:
    return dictation.duration if snapshot.covered_seconds is None else snapshot.covered_seconds


def partial_coverage(text: str, dictation: Dictation, snapshot: Snapshot) -> str:
    """Says how much of the recording its `text`, the report or the truth, covers."""
    part, whole = clock(_covered(dictation, snapshot)), clock(dictation.duration)
    return f"The {text} of {dictation.name} covers only the first {part} of {whole}"


def _words(truth: str) -> list[str]:
    """Without the signs that sclite takes for alternatives, optional words and comments."""
    return [re.sub(r"[(){};]", "", word) for word in literal_words(truth)]


def _token(name: str) -> str:
    return re.sub(r"[\s(){};]+", "_", name)


def _speaker(doctor: str) -> str:
    """sclite ends a speaker's name at a hyphen or an underscore."""
    return "".join(filter(str.isalnum, doctor)).lower() or "doctor"
