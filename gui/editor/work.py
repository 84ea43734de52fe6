"""One open dictation. What is started for it ends here, or nowhere once it has been closed."""

from functools import cache, partial

from PySide6.QtCore import QObject

from engine.document.retyped import TimedReport
from engine.document.review import LiveScorer
from engine.document.truth import TruthBuilder
from engine.document.verbatim import VerbatimPage
from engine.office.editing import LoadedDictation, snapshot_of
from engine.office.style import job_style
from engine.workspace.records import Snapshot
from engine.workspace.store import Workspace

# Listening to this many passages means that work has begun, even with nothing to correct so far.
PLAYED_TO_BEGIN = 20


class OpenDictation(QObject):
    def __init__(self, workspace: Workspace, opened: LoadedDictation, parent: QObject) -> None:
        super().__init__(parent)
        self.opened, self.dictation, self.model = opened, opened.dictation, opened.model
        self.session, self.document = opened.session, opened.document
        self.truth_builder = TruthBuilder(self.document)
        self.review = LiveScorer(self.truth_builder)
        self.report = TimedReport(self.truth_builder)
        self.style = cache(partial(job_style, workspace, opened.dictation.id))
        self.verbatim = VerbatimPage(self.truth_builder, self.style)
        self.viewing = not self.session.claimed  # Another window had it first.
        self._played_before = int(self.document.timeline.played.sum())
        self.decided = False  # The person has saved, or done something that leaves no undo step.

    @property
    def begun(self) -> bool:
        """Whether there is work to keep. Merely looking at a dictation must not change it."""
        history = self.document.history
        if self.viewing:
            return False
        if self.decided or history.done or history.undone:
            return True
        played = int(self.document.timeline.played.sum()) - self._played_before
        enough = played > (0 if self.session.snapshot else PLAYED_TO_BEGIN)
        return enough and self.opened.mine and not self.document.state.written_elsewhere

    def snapshot(self) -> Snapshot:
        return snapshot_of(self.truth_builder, self.opened.writer)
