"""What the editor reads from a workspace, and what it hands back."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial

from engine.document.coverage import covered_seconds
from engine.document.document import Document
from engine.document.merging import FormattedDraft, adopt, correct_to, format_draft, take_draft
from engine.document.serialization import DocumentWriter, loads
from engine.document.truth import TruthBuilder
from engine.document.verbalizer import Fit
from engine.draft import Draft
from engine.errors import EarmarkError
from engine.office.date_order import puts_day_first
from engine.office.emissions import EmissionStore
from engine.office.models.choice import choice_in_effect
from engine.office.splitting import SHORTEST_PART_SECONDS
from engine.office.style import job_style, stored_style
from engine.office.team import author_under_review
from engine.progress import SILENT, Progress
from engine.recognition.vocabulary import known_words
from engine.report.formatter import format_words, typed_words
from engine.report.style import Style
from engine.scoring.alignment import count
from engine.scoring.counts import literal_words
from engine.search.forced_alignment import alignment_scores
from engine.text.proper_nouns import proper_nouns, word_class
from engine.workspace.edits import EditSession
from engine.workspace.records import Conflict, Dictation, NotFound, Snapshot, Status, TruthKind
from engine.workspace.store import Workspace
from engine.workspace.team import Referral


@dataclass(frozen=True)
class LoadedDictation:
    """A dictation as it was read for the editor, with its session.

    `mine` is false for a finished report and for another person's, which listening must not change.
    """

    dictation: Dictation
    session: EditSession
    document: Document
    writer: DocumentWriter
    model: str
    mine: bool
    sent: dict[int, bool]  # What became of edits that had been set aside for it.
    referral: Referral | None
    reviewing: str | None  # Whose work finishing it would review.
    day_first: bool
    trainee: bool

    @property
    def needs_draft(self) -> bool:
        if _is_final(self.dictation, self.document) or not self.dictation.has_audio:
            return False
        unedited = self.session.snapshot is None
        return not self.document.state.complete or (unedited and self.dictation.needs_draft)


def open_for_editing(workspace: Workspace, dictation_id: int, force: bool = False) -> LoadedDictation:
    """Claims it, unless another window has it. The caller closes the session."""
    sent = workspace.edits.send_unsent(dictation_id)
    session = workspace.edits.open(dictation_id, claim=True, force=force)
    try:
        return _read(workspace, session, sent)
    except BaseException:
        session.close()
        raise


def _read(workspace: Workspace, session: EditSession, sent: dict[int, bool]) -> LoadedDictation:
    dictation_id = session.dictation_id
    dictation, saved = workspace.dictations.get(dictation_id), session.snapshot
    document = _saved_document(saved) if saved and saved.state else Document()
    finished = dictation.status is Status.FINISHED
    # A draft can arrive after the window has moved on to another dictation.
    outdated = not finished and dictation.model not in (None, document.state.model)
    wanted = outdated or not (
        document.state.complete or (saved and saved.state and _is_final(dictation, document))
    )
    stored = workspace.drafts.latest(dictation_id) if wanted else None
    if saved and not saved.state:
        draft = stored.draft if stored else Draft(duration=dictation.duration)
        style = job_style(workspace, dictation_id)
        document = _imported_document(saved, draft, stored.model if stored else None, style)
    elif stored:
        take_draft(document, formatted(workspace, stored.draft, dictation_id), stored.model)
    document.recording_seconds = dictation.duration
    if stored:
        document.state = replace(document.state, model=stored.model, complete=True)
    writer = DocumentWriter(document)
    writer.dumps()  # The first one is the slow one, and this is not the window's thread.
    model = document.state.model or str(choice_in_effect(workspace, dictation.model, dictation.doctor))
    mine = not finished and (
        saved is None or workspace.edits.history(dictation_id)[0].author == workspace.author
    )
    referral = next(iter(workspace.team.about(dictation_id)), None)
    reviewing = author_under_review(workspace, dictation_id)
    return LoadedDictation(
        dictation,
        session,
        document,
        writer,
        model,
        mine,
        sent,
        referral,
        reviewing,
        puts_day_first(workspace),
        workspace.people.is_trainee(),
    )


def _is_final(dictation: Dictation, document: Document) -> bool:
    """A report that was finished here takes no more of a draft unless someone asks for it."""
    return dictation.status is Status.FINISHED and not document.state.written_elsewhere


def _saved_document(saved: Snapshot) -> Document:
    document = loads(saved.state or b"")
    document.source_model = saved.source_model
    return document


def _imported_document(saved: Snapshot, draft: Draft, model: str | None, style: Style) -> Document:
    """An imported truth owes nothing to `model`'s draft. One that is derived from a report does."""
    document = adopt(draft, style, saved.report, saved.truth, saved.truth_kind is TruthKind.VERIFIED)
    document.source_model = None if saved.truth else model
    return document


def restore_version(document: Document, version: Snapshot, style: Style) -> None:
    """Brings back its report, its verbatim edits and its checked mark, as one undo step."""
    if not version.state:
        restored = _imported_document(version, document.draft, document.state.model, style)
        restored.state.model, restored.state.complete = document.state.model, document.state.complete
        document.restore(restored)
        return
    with suppress(EarmarkError):
        restored = _saved_document(version)
        if restored.draft.duration < document.recording_seconds + SHORTEST_PART_SECONDS / 2:
            document.restore(restored)
            return
    # It is damaged, or was typed to the recording as it was before a split. Its text is still good.
    correct_to(document, version.report)


def formatted(workspace: Workspace, draft: Draft, dictation_id: int) -> FormattedDraft:
    return format_draft(draft, job_style(workspace, dictation_id))


def snapshot_of(truth_builder: TruthBuilder, writer: DocumentWriter) -> Snapshot:
    document, truth = truth_builder.document, truth_builder.truth.file_text
    kind = TruthKind.VERIFIED if truth_builder.checked else TruthKind.DERIVED
    return Snapshot(
        writer.dumps(), document.text, truth, kind, document.source_model, covered_seconds(truth_builder)
    )


def acoustic_fit(workspace: Workspace, dictation: Dictation) -> Fit | None:
    """None until the recording has been through the acoustic model. Loads the compiled code too."""
    emissions = EmissionStore(workspace).stored(dictation)
    if emissions is None:
        return None
    alignment_scores(emissions, 0.0, 1.0, [["a"]])
    return partial(alignment_scores, emissions)


def cache_emissions(location: str, dictation_id: int, *, progress: Progress = SILENT) -> None:
    """A job for a dictation that has a draft but no emissions, such as a part of a split recording."""
    with Workspace(location) as workspace, suppress(NotFound, Conflict):  # It may be deleted or split by now.
        EmissionStore(workspace).get(workspace.dictations.get(dictation_id), progress=progress)


def warmed_up(style: Style) -> Style:
    """With what it loads on first use loaded, so that no keystroke need wait for that."""
    proper_nouns()
    word_class("the")
    format_words(typed_words("seen by doctor lee today"), style)
    return style


def load_aligner() -> None:
    """Loads the compiled code, so that the first keystroke need not."""
    count(["a"], ["a"])


@dataclass(frozen=True)
class EditorVocabulary:
    """The words that the spell check accepts: the recognizer's, and the office's own."""

    general: frozenset[str]
    own: frozenset[str]

    def __contains__(self, word: object) -> bool:
        return word in self.general or word in self.own


@cache
def _general_words() -> frozenset[str]:
    return known_words()


def vocabulary_for(workspace: Workspace, dictation: Dictation) -> EditorVocabulary:
    """With the word lists, the names and brands of the office's reports, and this job's names."""
    terms = [term.text for term in workspace.words.in_effect(dictation.doctor)]
    own = " ".join([*terms, dictation.doctor, dictation.job.patient]).replace("-", " ")
    return EditorVocabulary(
        _general_words(),
        frozenset([*literal_words(own), *stored_style(workspace).knowledge.conventions.cases]),
    )
