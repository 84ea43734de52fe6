"""How long the worklist takes to open, sort, search and scroll, beside Qt's own table of the same rows.

python -m tests.benchmarks.worklist [--rows 100000] [--keep WORKSPACE] [--peer]
"""

import argparse
import os
import random
import statistics
import tempfile
import time
from datetime import date, datetime, timedelta

from sqlalchemy import insert

from engine.office.job_fields import WORK_TYPES
from engine.workspace import schema
from engine.workspace import schema as team_schema
from engine.workspace.dictations import job_columns
from engine.workspace.records import Audio, Job, Priority, Status
from engine.workspace.store import Workspace

SYLLABLES = [
    "an",
    "ber",
    "cal",
    "do",
    "el",
    "fi",
    "gar",
    "ha",
    "in",
    "jo",
    "ka",
    "lo",
    "mu",
    "ñe",
    "son",
    "ti",
]


def fill(workspace, rows):
    """Made-up jobs of 40 doctors. They share one stub of a recording, as the worklist reads no audio."""
    chance = random.Random(1)

    def name():
        return "".join(chance.choices(SYLLABLES, k=chance.randint(2, 3))).capitalize()

    doctors = {workspace.doctors.add(f"Dr. {name()}") for _ in range(40)}
    workspace.dictations.add("first", min(doctors), Audio(b"stub", 1.0))
    made = []
    for number in range(rows - 1):
        day = date.today() - timedelta(days=(rows - number) // 100)
        due = datetime.now() + timedelta(minutes=chance.randint(-200, 2000))
        priority = Priority(chance.choices([0, 1, 2], [1, 2, 30])[0])
        record, kind = f"{chance.randrange(10**7):07}", chance.choice(list(WORK_TYPES))
        job = Job(f"{name()}, {name()}", record, day, kind, due, priority)
        status = Status.FINISHED if number < rows - 300 else chance.choice([Status.READY, Status.EDITING])
        columns = {"name": f"DS{number:06}", "doctor_id": chance.randint(1, len(doctors)), "status": status}
        columns |= {
            "source_fingerprint": f"{number:064}",
            "audio_fingerprint": f"{number:064}",
            "audio_id": 1,
        }
        columns |= {"duration": chance.uniform(20, 600), "dictated_on": day, "draft_requests": 0}
        made.append(columns | job_columns(columns["name"], job))
    with workspace.database.writing() as connection:
        connection.execute(insert(schema.dictations), made)
        assigned = [{"dictation_id": each, "assignee": f"typist {each % 8}"} for each in range(1, rows, 2)]
        connection.execute(insert(team_schema.assignments), assigned)
        if workspace.database.on_server:
            connection.exec_driver_sql("ANALYZE dictations, assignments")  # As the server soon would itself.


def measure(workspace, peer):
    from PySide6.QtCore import QEventLoop, QSortFilterProxyModel, Qt
    from PySide6.QtGui import QStandardItem, QStandardItemModel
    from PySide6.QtWidgets import QApplication

    from engine.preferences import Preferences
    from engine.workspace.worklist import Listing
    from gui.window import MainWindow
    from gui.worklist.table import COLUMNS

    application = QApplication([])
    window = MainWindow(workspace, Preferences(), None)
    window.show()
    screen = window.screens.get("worklist")
    painted = []
    screen.rows.loaded.connect(
        lambda: (screen.table.viewport().repaint(), painted.append(time.perf_counter()))
    )

    def timed(step):
        """Until the first rows are painted, until all of the list is there, and the processor time."""
        painted.clear()
        began, processor = time.perf_counter(), time.process_time()
        step()
        while not window.context.background.idle:
            application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        screen.table.viewport().repaint()
        whole = time.perf_counter()
        return min([*painted, whole]) - began, whole - began, time.process_time() - processor

    def report(what, steps):
        medians = map(statistics.median, zip(*map(timed, steps), strict=True))
        print(f"{what:<36}", *(f"{seconds * 1000:>8.0f}" for seconds in medians))

    def scroll(row):
        screen.table.verticalScrollBar().setValue(row)
        screen.table.viewport().repaint()

    print(f"{'median milliseconds':<36}", *(f"{name:>8}" for name in ("shown", "whole", "CPU")))
    report("open today's work", [lambda: window.context.show_screen("worklist")])
    report("show all", [lambda: screen.view.setCurrentIndex(1)])
    header, ids = screen.table.horizontalHeader(), workspace.worklist.ids(Listing())
    descending, searches = (
        Qt.SortOrder.DescendingOrder,
        ["m", "mu", "mun", "mune", "123", "dr gar", "zzz", ""],
    )
    report(
        "sort, each column", [lambda c=c: header.setSortIndicator(c, descending) for c in range(len(COLUMNS))]
    )
    report("search, each keystroke", [lambda text=text: screen.search.setText(text) for text in searches])
    report("scroll far", [lambda row=row: scroll(row) for row in range(0, len(ids), len(ids) // 5)])
    report("select all", [screen.table.selectAll])
    screen.table.selectRow(0)
    report("mine, overdue, with a question", [lambda v=v: screen.view.setCurrentIndex(v) for v in (2, 3, 4)])
    report("find the next job", [lambda: workspace.worklist.next_open(person="typist 1")])
    report("open the Office screen", [lambda: window.context.show_screen("office")])
    if not peer:
        window.close()
        return

    items, proxy = QStandardItemModel(), QSortFilterProxyModel(filterKeyColumn=-1)

    def load():
        for start in range(0, len(ids), 1000):
            for dictation in workspace.worklist.page(ids[start : start + 1000]).values():
                items.appendRow([QStandardItem(column.text(dictation)) for column in COLUMNS])
        proxy.setSourceModel(items)

    report("peer (QStandardItemModel): show all", [load])
    report("peer: sort", [lambda c=c: proxy.sort(c) for c in (3, 4, 5)])
    report("peer: search", [lambda text=text: proxy.setFilterFixedString(text) for text in searches])
    window.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--keep", help="Fill this empty folder or database, or use the one filled before.")
    parser.add_argument("--peer", action="store_true", help="Time Qt's own table too, which takes minutes.")
    arguments = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as scratch, Workspace(arguments.keep or scratch) as opened:
        os.environ["EARMARK_SETTINGS"] = scratch
        if not opened.worklist.counts():
            fill(opened, arguments.rows)
        measure(opened, arguments.peer)
