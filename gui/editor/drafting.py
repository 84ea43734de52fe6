"""Gets the open dictation drafted, and takes each draft in as it arrives."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from engine.acoustic.installation import CTC
from engine.document.merging import FormattedDraft, take_draft
from engine.document.verbalizer import Fit
from engine.draft import Draft, clock
from engine.errors import EarmarkError
from engine.office.editing import acoustic_fit, cache_emissions, formatted
from engine.office.transcription import draft_dictation
from engine.workspace.records import StoredDraft
from gui.editor.context import EditorContext, OpenDictation
from gui.editor.second_pass import SecondPass

_NOTICE = "editor.draft"


class Drafting(QObject):
    """Asks the engine for the open dictation's draft, and merges what comes into its document."""

    changed = Signal()
    complete = Signal()  # The open dictation has a whole draft, or a new one.
    reopening = Signal(int)  # Imported text can be tied to its audio now that there is a draft.

    def __init__(self, editor: EditorContext) -> None:
        super().__init__(editor)
        self.wanted: str | None = None  # The model that a draft is on its way from.
        self._editor, self._context = editor, editor.context
        self._job: int | None = None
        self._request = 0
        self._waiting: tuple[Draft, str | None] | None = None
        self._formatting = self._held_back = False
        self._second_pass = SecondPass(editor, lambda: self.wanted is not None)
        self._second_pass.taken.connect(self._improved)
        self.complete.connect(self._second_pass.follow)
        editor.context.speech_model_ready.connect(self._release)
        editor.opened.connect(self._begin)
        editor.action(
            "redraft", "Draft a&gain", "Ctrl+Shift+R", self.request, "Review", icon="refresh", changes=True
        )
        editor.action(
            "empty", "Start from an &empty page", "Ctrl+Shift+U", self._empty_page, "Review", changes=True
        )

    def request(self, dictation: OpenDictation, model: str | None = None) -> None:
        if not dictation.record.has_audio:
            self._context.notices.status("This job has no audio to draft from.")
            self._want(None)
            return
        if self._job is not None:
            self._context.engine.cancel(self._job)
        self._second_pass.drop()
        self._request, self._held_back = self._request + 1, False
        self._context.notices.dismiss(_NOTICE)
        self._job = self._context.engine.submit(
            draft_dictation,
            self._context.workspace.location,
            dictation.id,
            model
            or (
                dictation.model if dictation.document.state.complete and dictation.session.snapshot else None
            ),
            partial=partial(self._arrived, dictation, self._request),
            done=partial(self._arrived, dictation, self._request),
            failed=partial(self._stopped, dictation, self._request),
            cancelled=partial(self._stopped, dictation, self._request),
            owner=dictation,
            label="Drafting",
            name=f"Drafting job {dictation.id}",
            again=partial(self.request, dictation, model),
        )
        self._want(model or dictation.model)

    def renew(self, dictation: OpenDictation) -> None:
        """For a draft that has gone out of date while open. Once work has begun, it stays."""
        if not (self.wanted or dictation.begun or dictation.viewing or dictation.session.snapshot):
            self.request(dictation)

    def _begin(self) -> None:
        dictation = self._editor.dictation
        self._job, self._waiting, self._formatting, self._held_back = None, None, False, False
        self._context.notices.dismiss(_NOTICE)
        self._want(None)
        if dictation:  # The first style takes a while to load, and the verbatim view will need it.
            self._context.background.run(dictation.style)
        if dictation and dictation.loaded.needs_draft and not dictation.viewing:
            self._held_back = True
            self._want(dictation.model)
            self._release()
        if dictation and dictation.document.state.complete:
            self._announce(dictation)
        elif (
            dictation and not self.wanted and (saved := dictation.session.snapshot) and saved.covered_seconds
        ):
            self._context.notices.warn(
                f"This report covers only the first {clock(saved.covered_seconds)} of the recording.",
                None if dictation.viewing else ("Draft the rest", lambda: self.request(dictation)),
                _NOTICE,
            )

    def _release(self) -> None:
        """On a first run, the draft waits for the speech model, however the user chooses to get that."""
        if self._held_back and self._editor.dictation and (self._context.speech_ready or CTC.ready):
            self.request(self._editor.dictation)

    def _want(self, model: str | None) -> None:
        self.wanted = model
        self.changed.emit()

    def _arrived(self, dictation: OpenDictation, request: int, result: Draft | StoredDraft) -> None:
        if request != self._request:
            return
        state = dictation.document.state
        if isinstance(result, StoredDraft):
            self._job, self._waiting = None, (result.draft, result.model)
        elif (
            not (state.complete or state.written_elsewhere)
            and result.duration > dictation.document.draft.duration
        ):
            self._waiting = result, None
        self._format_next(dictation)

    def _format_next(self, dictation: OpenDictation) -> None:
        """One at a time, and only the latest: the engine can deliver faster than this takes them in."""
        if self._waiting and not self._formatting:
            (draft, model), self._waiting, self._formatting = self._waiting, None, True
            done, failed = (
                partial(self._take, dictation, model),
                partial(self._stopped, dictation, self._request),
            )
            self._context.background.run(
                formatted,
                self._context.workspace,
                draft,
                dictation.id,
                done=done,
                failed=failed,
                owner=dictation,
            )

    def _take(self, dictation: OpenDictation, model: str | None, draft: FormattedDraft) -> None:
        self._formatting = False
        state = dictation.document.state
        again = state.complete
        if model and state.written_elsewhere and not (again or dictation.begun):
            self.reopening.emit(dictation.id)
            return
        if model:
            state.model, state.complete, dictation.model = model, True, model
        dictation.decided |= (
            dictation.loaded.mine and dictation.session.snapshot is not None and not state.written_elsewhere
        )
        kept = take_draft(dictation.document, draft, model or self.wanted or dictation.model)
        if model:
            self._want(self.wanted if self._job else None)
            self._announce(dictation)
            self._context.dictations_changed.emit()
        if again:
            places = f" In {kept} place{'s' * (kept > 1)} it differs from what you reviewed, which stays."
            self._context.notices.status(f"Drafted again with {model}.{places if kept else ''}")
        self._format_next(dictation)

    def _improved(self, dictation: OpenDictation) -> None:
        if dictation.document.draft.words and not dictation.document.draft.poor:
            self._context.notices.dismiss(_NOTICE)
        self.changed.emit()

    def _stopped(self, dictation: OpenDictation, request: int, error: EarmarkError | None = None) -> None:
        if request != self._request:
            return
        self._job, self._formatting = None, False
        self._want(None)
        again = "Draft again", lambda: self.request(dictation)
        if error:
            self._context.notices.error(error, _NOTICE, again)
        elif not dictation.document.state.complete:
            self._context.notices.warn(
                "Drafting was stopped before the end of the recording.", again, _NOTICE
            )

    def _announce(self, dictation: OpenDictation) -> None:
        self.complete.emit()
        draft, notices = dictation.document.draft, self._context.notices
        if not draft.words and not dictation.document.text:
            found = "No words were made out" if draft.gaps else "No speech was found"
            notices.info(f"{found} in this recording.", key=_NOTICE)
        elif draft.poor and not (dictation.begun or dictation.viewing) and dictation.session.snapshot is None:
            notices.warn(
                f"This draft is poor: only about {draft.predicted_accuracy:.0%} of it is likely to be "
                "right. Typing it afresh is probably quicker.",
                ("Start from an empty page", lambda: self._empty_page(dictation)),
                _NOTICE,
            )

    def _empty_page(self, dictation: OpenDictation) -> None:
        self._context.notices.dismiss(_NOTICE)
        self._editor.show_verbatim(dictation, False)
        self._editor.view.put("", (0, len(dictation.document.text)))
        self._context.notices.status("The page is empty. Undo brings the draft back.")


class FitLoader(QObject):
    """Gives the truth builder the recording's emissions, and has them computed if they are missing."""

    def __init__(self, editor: EditorContext) -> None:
        super().__init__(editor)
        self._editor, self._context = editor, editor.context
        self._asked_for: OpenDictation | None = None
        editor.context.speech_model_ready.connect(self.load)

    def load(self) -> None:
        dictation, context = self._editor.dictation, self._context
        if dictation and dictation.document.state.complete and not dictation.truth_builder.has_fit:
            done = partial(self._loaded, dictation)
            context.background.run(
                acoustic_fit, context.workspace, dictation.record, done=done, owner=dictation
            )

    def _loaded(self, dictation: OpenDictation, fit: Fit | None) -> None:
        context = self._context
        if fit:
            dictation.truth_builder.use_fit(fit)
        elif context.speech_ready and dictation.loaded.mine and self._asked_for is not dictation:
            self._asked_for = dictation
            job = cache_emissions, context.workspace.location, dictation.id
            name = f"Matching job {dictation.id} to its audio"
            context.engine.submit(
                *job, done=lambda _: self.load(), background=True, owner=dictation, name=name
            )
