"""The actions of the day's work. Most apply to the editor's dictation or to the worklist's selection."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QToolBar

from gui.common.actions import STRETCH
from gui.common.dialogs import confirm

if TYPE_CHECKING:
    from gui.editor.earlier_reports import EarlierReports
    from gui.worklist.screen import WorklistScreen


class OfficeActions:
    """Each imports its dialog when first used, to keep the start quick."""

    def __init__(self, screen: "WorklistScreen") -> None:
        self._screen, self._context = screen, screen.context
        self._earlier: EarlierReports | None = None
        self._register_everywhere()
        self._register_for_worklist()

    def toolbar(self) -> QToolBar:
        jobs = ("worklist.add", "worklist.open", "office.job", "worklist.assign", "worklist.delete")
        office = ("office.earlier", "office.words", "office.lines", "office.settings")
        return self._context.actions.toolbar(*jobs, None, "office.export", "office.print", STRETCH, *office)

    def close_dialogs(self) -> None:
        if self._earlier:
            self._earlier.close()

    def delete(self) -> None:
        context, ids = self._context, self._screen.table.selected_ids()
        if not ids:
            return
        first = self._screen.rows.dictation(self._screen.table.selected_rows()[0])
        one = f"job {ids[0]}" + (f" ({first.job.patient or first.name})" if first else "")
        what = one if len(ids) == 1 else f"{len(ids):,} dictations"
        question = f"Delete {what} for good, with the audio, the text and every version?"

        def delete() -> str:
            from engine.office.deleting import delete_dictations

            return delete_dictations(context.workspace, ids)

        def tell(show: Callable[[Any], None], outcome: object) -> None:
            show(outcome)
            context.dictations_changed.emit()

        if not context.workspace.is_supervisor:
            context.notices.status("Only a supervisor can delete dictations.")
        elif confirm(context.window, question):
            done, failed = partial(tell, context.notices.info), partial(tell, context.notices.error)
            context.background.run(delete, done=done, failed=failed)

    def _register_everywhere(self) -> None:
        add, separator = self._context.actions.add, self._context.actions.separator
        separator("File")
        add("office.export", "&Export…", "Ctrl+E", self._export, menu="File", icon="export")
        add("office.print", "&Print…", "Ctrl+P", self._print, menu="File", icon="print")
        add("office.next", "&Next dictation", "Ctrl+Shift+N", self._next, menu="Worklist", icon="next")
        add("office.job", "&Job details…", "Ctrl+I", self._edit_job, menu="Worklist", icon="edit")
        add(
            "office.earlier",
            "&Earlier reports…",
            "Ctrl+Shift+F",
            self._search_reports,
            menu="Worklist",
            icon="search",
        )
        add(
            "office.lines", "&Lines and time…", "Ctrl+Shift+P", self._show_lines, menu="Worklist", icon="list"
        )
        add(
            "office.words", "&Word lists…", "Ctrl+Shift+I", self._edit_words, menu="Settings", icon="verbatim"
        )
        add(
            "office.settings",
            "&Office settings…",
            "Ctrl+Shift+E",
            self._edit_office,
            menu="Settings",
            icon="settings",
        )

    def _register_for_worklist(self) -> None:
        screen, context = self._screen, self._context

        def add(name: str, text: str, key: str, slot: Callable[[], object], **options: Any) -> None:
            context.actions.add(
                f"worklist.{name}", text, key, slot, menu="Worklist", screen="worklist", **options
            )

        def drop_down(box: QComboBox) -> None:
            box.setFocus()
            box.showPopup()

        def reverse() -> None:
            header = screen.table.horizontalHeader()
            header.setSortIndicator(
                header.sortIndicatorSection(), Qt.SortOrder(1 - header.sortIndicatorOrder().value)
            )

        for box in (screen.doctor, screen.view, screen.order):
            box.activated.connect(lambda: screen.table.setFocus())
        context.actions.separator("Worklist")
        add("open", "&Open", "Return", screen.open_selected, icon="editor", native=True)
        add("delete", "&Delete…", "Del", self.delete, icon="remove", native=True)
        add("assign", "Assi&gn…", "Ctrl+G", self._assign, icon="office")
        for supervised in ("worklist.delete", "worklist.assign"):
            context.actions[supervised].setEnabled(context.workspace.is_supervisor)
        add("add", "&Add recordings…", "Ctrl+N", lambda: context.open_recordings((), False), icon="add")
        add("import", "&Import finished reports…", "Ctrl+Shift+O", self._import_reports, icon="folder")
        context.actions.separator("Worklist")
        add("search", "&Search", "Ctrl+F", lambda: screen.search.setFocus(Qt.FocusReason.ShortcutFocusReason))
        add(
            "all",
            "Show all or &today's",
            "Ctrl+L",
            lambda: screen.view.setCurrentIndex(not screen.view.currentIndex()),
        )
        add("mine", "Show &mine or today's", "Ctrl+M", screen.switch_to_mine)
        add("status", "Choose a stat&us", "Ctrl+U", lambda: drop_down(screen.view))
        add("doctor", "Choose a do&ctor", "Ctrl+D", lambda: drop_down(screen.doctor))
        add("sort", "Sort &by", "Ctrl+R", lambda: drop_down(screen.order))
        add("reverse", "&Reverse the order", "Ctrl+Shift+R", reverse)

    def _editor(self) -> Any:
        """The editor, if it is the screen in front and has a dictation open."""
        editor: Any = self._context.screens.built.get("editor")
        return editor if editor and editor.isVisible() and editor.dictation_id else None

    def _chosen(self, saved: bool = False) -> list[int]:
        """With `saved`, what is in the editor is stored first, so that nothing stale leaves the office."""
        editor = self._editor()
        ids = (
            [editor.dictation_id]
            if editor
            else self._screen.table.selected_ids()
            if self._screen.isVisible()
            else []
        )
        if not ids:
            self._context.notices.status("Open a dictation, or select one in the worklist.")
        elif saved and editor and not editor.flush():
            self._context.notices.warn("The text on screen could not be saved, so it was not sent.")
            return []
        return ids

    def _with_doctor(self, then: Callable[[str | None], object]) -> None:
        if editor := self._editor():
            get = self._context.workspace.dictations.get
            self._context.background.run(get, editor.dictation_id, done=lambda found: then(found.doctor))
        else:
            then(self._screen.doctor.currentData())

    def _export(self) -> None:
        from gui.export.dialog import export_dictations

        if ids := self._chosen(saved=True):
            export_dictations(self._context, ids)

    def _print(self) -> None:
        from gui.export.printing import print_dictations

        if ids := self._chosen(saved=True):
            print_dictations(self._context, ids)

    def _next(self) -> None:
        none_left = partial(self._context.notices.status, "No other dictation is waiting.")
        self._context.screen("editor").open_next(none_left)

    def _assign(self) -> None:
        from gui.team.dialogs import assign_jobs

        if ids := self._chosen():
            assign_jobs(self._context, ids)

    def _edit_job(self) -> None:
        from gui.worklist.job_dialog import edit_job

        for dictation_id in self._chosen()[:1]:
            edit_job(self._context, dictation_id)

    def _search_reports(self) -> None:
        from gui.editor.earlier_reports import EarlierReports

        dialog = self._earlier = self._earlier or EarlierReports(self._context)
        editor = self._editor()
        self._with_doctor(
            lambda doctor: dialog.look_up(doctor, editor.selected_text() if editor else "", editor)
        )

    def _edit_words(self) -> None:
        from gui.settings.word_lists import edit_words

        editor = self._editor()
        self._with_doctor(
            lambda doctor: edit_words(self._context, doctor, editor.selected_text() if editor else "")
        )

    def _show_lines(self) -> None:
        from gui.team.lines import LinesDialog

        LinesDialog(self._context).ask()

    def _edit_office(self) -> None:
        from gui.settings.office import OfficeDialog

        if OfficeDialog(self._context).ask():
            self._screen.watcher.poke()

    def _import_reports(self) -> None:
        from gui.importing import ArchiveDialog

        ArchiveDialog(self._context, self._screen.doctor.currentData() or "").ask()
