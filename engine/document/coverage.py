"""How much of its recording a document's truth covers."""

from engine.document.truth import Truth, TruthBuilder

# Dictation has over two words a second. With fewer than this, typing has not kept up with the listening.
FEWEST_WORDS_PER_SECOND = 0.5

# A recording may end in this much silence, which nobody plays.
SILENT_END_SECONDS = 3.0


def covered_seconds(truth_builder: TruthBuilder) -> float | None:
    """From the start of the recording, or None for all of it.

    A truth reaches as far as the draft did, and further only where a person both listened and typed.
    """
    document = truth_builder.document
    state, reach = document.state, document.draft.duration
    if state.complete or state.written_elsewhere or truth_builder.checked:
        return None
    heard = max((end for _, end in state.heard), default=0.0)
    if heard > reach and (typed := _words_after_draft(truth_builder.truth)):
        reach = min(heard, reach + typed / FEWEST_WORDS_PER_SECOND)
        if reach >= document.recording_seconds - SILENT_END_SECONDS:
            return None
    return None if reach >= document.recording_seconds else round(reach, 2)


def _words_after_draft(truth: Truth) -> int:
    """How many more words than were drafted the truth has, from the last passage that stands as drafted."""
    timeline = truth.timeline
    untouched = (timeline.written & ~truth.edited).nonzero()[0]
    last = int(untouched[-1]) if len(untouched) else 0
    drafted = sum(len(passage.words) for passage in timeline.passages[last:])
    return max(0, len("".join(truth.pieces[last:]).split()) - drafted)
