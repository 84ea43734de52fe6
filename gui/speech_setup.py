"""Gets the speech models on the first run, and loads the recognizer ahead of the first dictation."""

from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFileDialog

from engine.acoustic.installation import CTC, TRANSDUCER
from engine.acoustic.second_pass import (
    WITHOUT_IT,
    comes_unasked,
    folder_at_hand,
    install_second_model,
    second_pass_wanted,
)
from engine.errors import EarmarkError
from engine.progress import Progress
from engine.recognition.drafting import warm_up
from engine.recognition.vocabulary import vocabulary
from engine.report.training import starter_knowledge
from gui.common.context import Context

_SECOND_NOTICE = "speech.second"


def prepare_text_job(*, progress: Progress) -> None:
    """Fills the caches that the editor reads. Doing so in the window would break up the sound."""
    starter_knowledge()
    vocabulary()


class SpeechSetup(QObject):
    """Fetches the speech model if it is missing, then the second behind the work, and announces each."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._context = context
        self._job: int | None = None
        self._second_job: int | None = None
        self._attempt = 0

    def begin(self) -> None:
        self._check()
        if self._context.speech_ready and not _second_missing():
            return
        add = self._context.actions.add
        self._offers = [
            add(
                "speech.download",
                "&Download the speech model",
                "Ctrl+Shift+F6",
                self.install,
                menu="Settings",
            ),
            add(
                "speech.folder",
                "Speech model from a &folder…",
                "Ctrl+Shift+F3",
                self._browse,
                menu="Settings",
            ),
        ]
        if self._context.speech_ready:
            self._first_arrived()
            return
        # Drafting installs the model by itself, so any job may be the one that brings it.
        self._context.engine.jobs_changed.connect(self._follow)
        self._context.engine.submit(prepare_text_job, label="Preparing for the first use")
        self.install()

    def install(self, folder: Path | None = None) -> None:
        context = self._context
        if context.speech_ready:
            self._install_second(folder)
            return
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
        model = TRANSDUCER if self._context.speech_ready else CTC
        if folder := QFileDialog.getExistingDirectory(
            self._context.window, f"The folder with {model.repository}"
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

    def _follow(self) -> None:
        if not self._context.speech_ready and CTC.ready:
            self._check()
            self._first_arrived()

    def _first_arrived(self) -> None:
        self._context.notices.dismiss("speech")
        if not _second_missing():
            self._withdraw_offers()
        elif comes_unasked():
            self._install_second(folder_at_hand())
        else:
            self._context.notices.status(f"The second speech model is not installed. {WITHOUT_IT}")

    def _install_second(self, folder: Path | None) -> None:
        engine = self._context.engine
        if self._second_job is not None:
            engine.cancel(self._second_job)
        self._context.notices.dismiss(_SECOND_NOTICE)
        self._second_job = job = engine.submit(
            install_second_model,
            folder,
            apart=True,
            label="In the background",
            name="Getting the second speech model",
            again=lambda: self._install_second(folder),
            done=lambda _: self._second_arrived(),
            failed=lambda error: self._second_stopped(job, error),
            cancelled=lambda: self._second_stopped(job, None),
        )

    def _second_stopped(self, job: int, error: EarmarkError | None) -> None:
        if job == self._second_job:
            self._second_job = None
            cause = error or "The second speech model is not installed."
            self._context.notices.info(f"{cause} {WITHOUT_IT}", ("Download it", self.install), _SECOND_NOTICE)

    def _second_arrived(self) -> None:
        self._second_job = None
        self._withdraw_offers()
        self._context.notices.status("The second speech model is ready. Drafts now get a second pass.")
        self._context.speech_model_ready.emit()

    def _withdraw_offers(self) -> None:
        for offer in self._offers:
            offer.setEnabled(False)


def _second_missing() -> bool:
    return second_pass_wanted() and not TRANSDUCER.ready
