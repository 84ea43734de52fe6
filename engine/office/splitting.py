"""Cutting a recording that covers two patients in two."""

from dataclasses import replace

from engine.audio.recording import SAMPLE_RATE, Recording, flac_bytes
from engine.errors import EarmarkError
from engine.office.style import forget_texts
from engine.workspace.edits import EditSession
from engine.workspace.records import Audio, Snapshot
from engine.workspace.splitting import SplitPart, store_parts
from engine.workspace.store import Workspace

SHORTEST_PART_SECONDS = 0.5


def split_dictation(
    workspace: Workspace,
    session: EditSession,
    seconds: float,
    first: Snapshot | None,
    second: Snapshot | None,
) -> int:
    """The dictation keeps what comes before `seconds`. Returns the id of the rest, whose times start at 0."""
    dictation = workspace.dictations.get(session.dictation_id)
    samples = Recording(workspace.dictations.audio(dictation.id), dictation.name, accept_cut=True).samples()
    duration = len(samples) / SAMPLE_RATE
    if not SHORTEST_PART_SECONDS <= seconds <= duration - SHORTEST_PART_SECONDS:
        raise EarmarkError("That would leave one part with no sound. Split where the next patient begins.")
    stored = workspace.drafts.latest(dictation.id)

    def part(start: float, end: float, snapshot: Snapshot | None) -> SplitPart:
        sound = samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
        draft = stored and replace(stored, draft=stored.draft.between(start, end))
        return SplitPart(Audio(flac_bytes(sound), end - start), draft, snapshot)

    parts = part(0, seconds, first), part(seconds, duration, second)
    whole = workspace.evaluations.texts(dictation.id)
    second_id = store_parts(workspace.database, workspace.author, session, *parts)
    if whole:  # A copy of both patients' text would match neither part when that is deleted.
        forget_texts(workspace, [whole.report, *whole.earlier_texts])
    return second_id
