"""One open dictation. What is started for it ends here, or nowhere once it has been closed."""

from PySide6.QtCore import QObject

from engine.document.pages import ReportPage
from engine.document.review import Review
from engine.document.truth import Deriver
from engine.document.verbatim import VerbatimPage
from engine.office.editing import Opened, snapshot_of
from engine.workspace.records import Snapshot

# Listening to this many passages means that work has begun, even with nothing to correct so far.
PLAYED_TO_BEGIN = 20


class Work(QObject):
    def __init__(self, opened: Opened, parent: QObject) -> None:
        super().__init__(parent)
        self.opened, self.dictation, self.model = opened, opened.dictation, opened.model
        self.session, self.document = opened.session, opened.document
        self.deriver = Deriver(self.document)
        self.review = Review(self.deriver)
        self.report = ReportPage(self.document)
        self.verbatim = VerbatimPage(self.deriver, opened.style)
        self.claimed = False  # The person has saved, or done something that leaves no undo step.

    @property
    def begun(self) -> bool:
        """Whether there is work to keep. Merely looking at a dictation must not change it."""
        history = self.document.history
        if self.claimed or history.done or history.undone:
            return True
        played = int(self.document.timeline.played.sum())
        return self.opened.mine and played > PLAYED_TO_BEGIN and not self.document.state.written_elsewhere

    def snapshot(self) -> Snapshot:
        return snapshot_of(self.deriver, self.opened.writer)
