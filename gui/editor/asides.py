"""What the doctor said to the typist: undoing a spoken correction, and the dictated job details."""

import re
from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QCheckBox

from engine.document.asides import aside_near, bring_back, is_aside
from engine.draft import Word
from engine.office.dictated_job import DictatedJob, dictated_job, envelope_words
from engine.office.register.offers import PatientOffer, named_patients, offers_for, patient_line
from engine.workspace.records import Dictation, Job, Patient
from gui.common.context import Context
from gui.common.widgets import label
from gui.editor.context import EditorContext, OpenDictation
from gui.editor.drafting import Drafting
from gui.editor.header import Header
from gui.editor.painting import Look, Mark
from gui.job_dialog import JobDialog

_NOTHING = DictatedJob(Job())
_LABELS = {
    "patient": "patient",
    "record_number": "record",
    "service_date": "service",
    "work_type": "work type",
}
_NEXT_WORD = re.compile(r"[^\w\n]{0,3}?(\w\S{0,30})")


class DictatedJobDialog(JobDialog):
    """The job's form, its empty fields filled from the dictation. Others change only if ticked."""

    def __init__(
        self, context: Context, dictation: Dictation, dictated: DictatedJob, copies: tuple[str, ...]
    ) -> None:
        super().__init__(context, dictation, dictated.job)
        if copies:
            self.copies.setText("; ".join(copies))
        self.replacements: dict[str, QCheckBox] = {}
        added, conflicts = dictated.additions(dictation.job), dictated.conflicts(dictation.job)
        if conflicts:
            self.body.addWidget(label("The doctor seems to name another patient than this job's.", "error"))
        for name, field in _LABELS.items():
            ours, said = getattr(dictation.job, name), getattr(dictated.job, name)
            if name in added:
                self._enter(name, said)
            elif said and said != ours and (name in conflicts or name in ("service_date", "work_type")):
                box = self.replacements[name] = QCheckBox(
                    f"Use the dictated {field}: {said}".replace("&", "&&")
                )
                box.toggled.connect(partial(self._choose, name, (ours, said)))
                self.body.addWidget(box)
        if added:
            fields = ", ".join(_LABELS[name] for name in added)
            self.body.addWidget(
                label(f"From the dictation, and not saved yet: {fields}.", "warning", wrap=True)
            )

    def _choose(self, name: str, values: tuple[object, object], dictated: bool) -> None:
        self._enter(name, values[dictated])

    def _enter(self, name: str, value: object) -> None:
        enter = self.work_type.setCurrentText if name == "work_type" else getattr(self, name).setText
        enter(str(value))


class Asides(QObject):
    """The two actions, the box on the word after a correction, and the header's line of offers."""

    def __init__(self, editor: EditorContext, header: Header, drafting: Drafting) -> None:
        super().__init__(editor)
        self._editor, self._header = editor, header
        self._words: list[Word] = []
        self._dictated = _NOTHING
        self._fitting: list[Patient] = []
        self._asked: object = None
        editor.action(
            "bring_back",
            "&Bring back struck words",
            "Ctrl+Shift+F4",
            self._bring_back,
            "Review",
            changes=True,
        )
        editor.action(
            "dictated_job", "Dictated &job details…", "Ctrl+Shift+F5", self._confirm, "Review", changes=True
        )
        editor.painter.layers.append(self._marks)
        editor.opened.connect(self._forget)
        drafting.changed.connect(self._read)
        header.refreshed.connect(self._offer)

    def _bring_back(self, dictation: OpenDictation) -> None:
        self._editor.show_verbatim(dictation, False)
        if spot := aside_near(dictation.document, self._editor.report_cursor):
            bring_back(dictation.document, spot.number, dictation.style())
            if place := dictation.report.range_at(spot.passage.start):
                self._editor.view.select(*place, by_user=True)
        else:
            self._editor.context.notices.status("No words were struck near the cursor.")

    def _marks(self, start: int, end: int) -> Iterator[Mark]:
        """Struck words have no width, so the word that took their place is boxed with them."""
        page = self._editor.page
        for spot in [] if self._editor.verbatim else page.spots(max(0, start - 40), end, marked=True):
            if is_aside(spot.passage):
                first, last = spot.start, spot.end
                opens = (
                    spot.passage.start
                    <= page.document.timeline.starts[page.document.timeline.written.argmax()]
                )
                if first == last and (word := _NEXT_WORD.match(page.text, 0 if opens else last)):
                    first, last = word.span(1)
                struck = "" if spot.passage.text else f"Left out: “{spot.passage.spoken}”. "
                look = Look.CHECKED if page.document.timeline.played[spot.number] else Look.MUST_CHECK
                yield Mark(
                    first, last, look, f"{struck}{self._editor.key('bring_back')} writes it as it was said."
                )

    def _forget(self) -> None:
        self._words, self._dictated, self._asked = [], _NOTHING, None
        self._offer()
        self._read()

    def _read(self) -> None:
        dictation = self._editor.dictation
        words = envelope_words(dictation.document.timeline.passages) if dictation else []
        if not dictation or words == self._words:
            return
        self._words = words

        def done(dictated: DictatedJob) -> None:
            if self._words is words:
                self._dictated = dictated
                self._offer()

        done(_NOTHING)  # What an earlier draft heard is not to be saved meanwhile.
        if words:
            self._editor.context.background.run(
                lambda: dictated_job(words, dictation.style()), done=done, owner=dictation
            )

    def _offer(self) -> None:
        dictation, dictated = self._editor.dictation, self._dictated
        if not dictation:
            self._header.offer("")
            return
        record = dictation.record
        self._look_up(dictation)
        conflicts = dictated.conflicts(record.job)
        names = [*conflicts, *dictated.additions(record.job)]
        parts = [f"{_LABELS[name]} {getattr(dictated.job, name)}" for name in names]
        parts += [f"copy to {name}" for name in dictated.missing_copies(record.job, dictation.document.text)]
        lead = "Another patient? The doctor said" if conflicts else "The doctor said"
        said = [f"{lead}: {'; '.join(parts)}."] * bool(parts)
        if self._fitting[1:]:
            said.append(f"{len(self._fitting)} patients in the register fit.")
        elif self._fitting:
            said.append(f"Likeliest in the register: {patient_line(self._fitting[0])}.")
        text = f"{' '.join(said)} Review with {self._editor.key('dictated_job')}."
        self._header.offer(text if said else "", "error" if conflicts else "warning")

    def _look_up(self, dictation: OpenDictation) -> None:
        """Once for each state of the job and of what was dictated."""
        record, context = dictation.record, self._editor.context
        if (asked := (record.id, record.job, record.doctor, self._dictated)) == self._asked:
            return
        self._asked, self._fitting = asked, []

        def done(offers: list[PatientOffer]) -> None:
            if self._asked is asked:
                self._fitting = named_patients(offers)
                self._offer()

        if not record.patient_id:
            arguments = context.workspace, record, self._dictated.job
            context.background.run(offers_for, *arguments, done=done, failed=lambda _: None, owner=dictation)

    def _confirm(self, dictation: OpenDictation) -> None:
        copies = self._dictated.missing_copies(dictation.record.job, dictation.document.text)
        DictatedJobDialog(self._editor.context, dictation.record, self._dictated, copies).ask()
