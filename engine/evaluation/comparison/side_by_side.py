"""Drafts of one dictation, lined up word by word with its truth."""

from collections.abc import Sequence

from engine.evaluation.comparison.candidates import candidates
from engine.evaluation.comparison.cross_validation import CrossValidation
from engine.evaluation.comparison.outcome import AlignedDrafts, Token
from engine.evaluation.comparison.transcripts import TranscriptStore
from engine.evaluation.scoring import Transcript
from engine.evaluation.systems import load_systems
from engine.office.models.choice import model_choices
from engine.progress import SILENT, Progress
from engine.scoring.alignment import align
from engine.scoring.counts import literal_words
from engine.workspace.evaluations import EvalItem
from engine.workspace.store import Workspace

_LINE_WORDS = 12


def read_together(
    workspace: Workspace, item: EvalItem, models: Sequence[str], progress: Progress = SILENT
) -> AlignedDrafts:
    """The drafts that a comparison grades. A name can be that of a candidate for the item's doctor."""
    validation = CrossValidation(workspace, progress)
    known = {*model_choices(workspace)}
    made = [] if known.issuperset(models) else candidates(workspace, validation.library, [item.doctor])
    unbuilt = {system.name: system for system in made}
    systems = [unbuilt.get(name) or load_systems(workspace, [name], progress)[0] for name in models]
    setups = [validation.setup(system, item) for system in systems]
    found = TranscriptStore(workspace, progress).get({item: setups}, "Drafting")
    drafts = [found[setup.name, item.id].transcript for setup in setups]
    truth = literal_words(item.truth)
    columns = [_by_place(truth, draft) for draft in drafts]
    lines: list[list[list[Token]]] = []
    start = 0.0
    for place, word in enumerate(truth):
        starts = (token.start for column in columns for token in column[place] if token.mark in ("", "wrong"))
        start = next(starts, start)
        if place % _LINE_WORDS == 0:
            lines.append([[] for _ in range(1 + len(columns))])
        lines[-1][0].append(Token(word, start))
        for side, column in zip(lines[-1][1:], columns, strict=True):
            side += column[place]
    return AlignedDrafts([each.name for each in systems], [draft.score.counts for draft in drafts], lines)


def _by_place(truth: list[str], draft: Transcript) -> list[list[Token]]:
    places: list[list[Token]] = [[] for _ in truth]
    place, start = 0, 0.0
    for said, recognized in align(truth, draft.words):
        place = place if said is None else said
        if recognized is None:
            places[place].append(Token(truth[place], start, "missing"))
        else:
            word, start = draft.words[recognized], draft.starts[recognized]
            places[place].append(
                Token(word, start, "extra" if said is None else "" if word == truth[said] else "wrong")
            )
    return places
