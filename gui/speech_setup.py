"""Gets the speech model on the first run, and loads the recognizer ahead of the first dictation."""

from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFileDialog

from engine.acoustic.installation import CTC
from engine.errors import EarmarkError
from engine.progress import Progress
from engine.recognition.drafting import warm_up
from engine.recognition.vocabulary import vocabulary
from engine.report.training import starter_knowledge
from gui.common.context import Context


def prepare_text_job(*, progress: Progress) -> None:
    """Fills the caches that the editor reads. Doing so in the window would break up the sound."""
    starter_knowledge()
    vocabulary()


class SpeechSetup(QObject):
    """Fetches the speech model if it is missing, and says when it is ready."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._context = context
        self._job: int | None = None
        self._attempt = 0

    def begin(self) -> None:
        self._check()
        if self._context.speech_ready:
            return
        add = self._context.actions.add
        self._offers = [
            add("speech.download", "&Download the speech model", "Ctrl+6", self.install, menu="Settings"),
            add("speech.folder", "Speech model from a &folder…", "Ctrl+7", self._browse, menu="Settings"),
        ]
        self._context.speech_model_ready.connect(self._withdraw_offers)
        # Drafting installs the model by itself, so any job may be the one that brings it.
        self._context.engine.jobs_changed.connect(self._check)
        self._context.engine.submit(prepare_text_job, label="Preparing for the first use")
        self.install()

    def install(self, folder: Path | None = None) -> None:
        context = self._context
        self._attempt = attempt = self._attempt + 1
        self._drop_job()
        if folder:
            context.notices.info("Preparing the speech model. This is needed only once.", key="speech")
        else:
            text = "Getting the speech model (2.4 GB). This is needed once; afterwards Earmark works offline."
            context.notices.info(text, ("Use a folder instead", self._browse), key="speech")
        self._job = context.engine.submit(
            CTC.install,
            folder,
            label="Speech model",
            name="Getting the speech model",
            again=lambda: self.install(folder),
            failed=lambda error: self._stopped(attempt, error),
            cancelled=lambda: self._stopped(attempt, None),
        )

    def _drop_job(self) -> None:
        """With the drafts that wait behind it, each of which would start the download again."""
        if self._job is not None:
            self._context.engine.cancel_from(self._job)
            self._job = None

    def _browse(self) -> None:
        if folder := QFileDialog.getExistingDirectory(
            self._context.window, f"The folder with {CTC.repository}"
        ):
            self.install(Path(folder))

    def _stopped(self, attempt: int, error: EarmarkError | None) -> None:
        notices = self._context.notices
        if attempt != self._attempt or self._context.speech_ready:
            return
        self._drop_job()
        if error:
            notices.error(error, "speech", ("Use a folder", self._browse))
        else:
            text = "Without the speech model, dictations can be played and typed but not drafted."
            notices.warn(text, ("Download it", self.install), key="speech")

    def _check(self) -> None:
        context = self._context
        if not context.speech_ready and CTC.ready:
            context.speech_ready = True
            context.engine.submit(
                warm_up, background=True, label="Getting ready", name="Loading the recognizer"
            )
            context.speech_model_ready.emit()

    def _withdraw_offers(self) -> None:
        self._context.notices.dismiss("speech")
        for offer in self._offers:
            offer.setEnabled(False)
