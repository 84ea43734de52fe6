"""Keeps the open dictation's claim, says who has it instead, and sends what was left on this PC."""

from concurrent.futures import Future
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from engine.errors import EarmarkError
from engine.workspace.edits import has_it
from engine.workspace.failures import Offline
from engine.workspace.records import NotFound
from gui.common.dialogs import confirm
from gui.editor.autosave import Autosave
from gui.editor.context import EditorContext, OpenDictation
from gui.editor.navigation import Navigation

BEAT_MILLISECONDS = 5000
_NOTICE, _UNSENT = "editor.claim", "editor.unsent"


class Sharing(QObject):
    """Renews the claim at each beat, and locks the text while another window has it."""

    _renewed = Signal(object, object)

    def __init__(self, editor: EditorContext, autosave: Autosave, navigation: Navigation) -> None:
        super().__init__(editor)
        self._editor, self._context = editor, editor.context
        self._autosave, self._navigation = autosave, navigation
        self._renewing: Future | None = None
        self._holder: str | None = None
        self._sending, self._failure = False, ""
        self._timer = QTimer(self, interval=BEAT_MILLISECONDS)
        self._timer.timeout.connect(self.beat)
        self._timer.start()
        self._renewed.connect(self._take_renewal, Qt.ConnectionType.QueuedConnection)
        self._editor.opened.connect(self._begin)
        autosave.settled.connect(self._look, Qt.ConnectionType.QueuedConnection)

    def beat(self) -> None:
        dictation = self._editor.dictation
        if dictation and (self._renewing is None or self._renewing.done()):
            self._renewing = self._autosave.in_turn(dictation.session.renew)
            self._renewing.add_done_callback(partial(self._renewed.emit, dictation))
        if not self._sending:
            self._sending = True
            send = self._context.workspace.edits.send_unsent
            self._context.background.run(send, done=self._sent, failed=self._not_sent, owner=self)

    def stop(self) -> None:
        self._timer.stop()

    def _begin(self) -> None:
        self._holder = None
        self._context.notices.dismiss(_NOTICE)
        if dictation := self._editor.dictation:
            self._tell_sent(dictation.loaded.sent)
            self._look()

    def _take_renewal(self, dictation: OpenDictation, renewal: Future) -> None:
        if dictation is self._editor.dictation:
            self._look(renewal.exception())

    def _look(self, error: BaseException | None = None) -> None:
        dictation, notices, autosave = self._editor.dictation, self._context.notices, self._autosave
        if dictation and isinstance(error or autosave.problem, NotFound):
            notices.warn(f"Job {dictation.id} has been deleted.")
            self._navigation.put_away()
            return
        if dictation is None or dictation.session.holder == self._holder:
            return
        self._holder, workspace = dictation.session.holder, self._context.workspace
        if not (self._holder or dictation.viewing or autosave.problem):
            dictation.viewing = (
                True  # Its person may be away, so it does not take the dictation back unasked.
            )
            autosave.release(dictation.session)
        self._editor.lock(dictation.viewing or self._holder is not None)
        notices.dismiss(_NOTICE)
        reopen = partial(self._navigation.open, dictation.id, again=True)
        if self._holder:
            may_take = workspace.is_supervisor or self._holder == workspace.author
            take = ("Take it over", partial(self._take_over, dictation.id)) if may_take else None
            notices.warn(f"{has_it(self._holder, workspace.author)} You can read and listen.", take, _NOTICE)
        elif dictation.viewing:
            notices.info("Nobody has this dictation open now.", ("Edit it", reopen), _NOTICE)
        else:
            autosave.retry()  # The other person may only have looked.

    def _take_over(self, dictation_id: int) -> None:
        question = (
            "Take this dictation over? The other window becomes read-only, and what was typed there is kept."
        )
        if confirm(self._context.window, question, "Take it over"):
            self._navigation.open(dictation_id, again=True, force=True)
        else:
            self._holder = None
            self._look()

    def _sent(self, sent: dict[int, bool]) -> None:
        self._sending, self._failure = False, ""
        self._context.notices.dismiss(_UNSENT)
        self._tell_sent(sent)

    def _not_sent(self, error: EarmarkError) -> None:
        self._sending = False
        text = "Some edits are kept on this PC, and will be saved when the workspace can be reached."
        failure = text if isinstance(error, Offline) else f"Some edits on this PC are not saved yet. {error}"
        if failure != self._failure:
            self._failure = failure
            self._context.notices.warn(failure, key=_UNSENT)

    def _tell_sent(self, sent: dict[int, bool]) -> None:
        for job, clean in sent.items():
            if clean:
                self._context.notices.status(f"The edits to job {job} that were kept on this PC are saved.")
            else:
                self._context.notices.warn(
                    f"Someone else went on with job {job} while your edits were kept on this PC. "
                    f"Your text is in its earlier versions ({self._editor.key('versions')})."
                )
        if sent:
            self._context.dictations_changed.emit()
