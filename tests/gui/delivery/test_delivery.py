from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QCheckBox

from engine.hl7.messages import BadMessage
from engine.hl7.mllp import Endpoint, Listener
from engine.office.delivery.sending import Sender
from engine.workspace.records import Job
from engine.workspace.routes import Route
from gui.delivery.outbox import OutboxDialog
from gui.delivery.routes import RouteDialog
from gui.delivery.service import DeliveryService
from gui.job_dialog import JobDialog
from tests.record_system import finished_job


def test_a_route_is_made_and_its_rejection_is_shown_and_sent_again(window, qtbot):
    context, refusals, filed = window.context, ["No such visit"], []

    def receive(message):
        if refusals:
            raise BadMessage(refusals.pop())
        filed.append(message.event)

    with Listener(Endpoint("127.0.0.1", 0), receive) as listener:
        form = RouteDialog(window, context, Route(""))
        form.name.setText("Chart")
        form.kind.setCurrentIndex(form.kind.findData("mllp"))
        form.accept()
        assert "a host and a port" in form.complaint.text()
        form.address.setText(f"127.0.0.1:{listener.port}")
        form.accept()

        DeliveryService(context)
        context.show_screen("worklist")
        worklist, job = window.screens.worklist, finished_job(context.workspace)
        context.report_finished.emit(job)
        qtbot.waitUntil(lambda: "No such visit" in worklist.delivery.text(), timeout=30_000)
        assert worklist.rows.index(0, 3).data() == "Rejected"
        assert "1 delivery was rejected." in [notice.text for notice in context.notices.shown]

        outbox = OutboxDialog(context, job)
        qtbot.waitUntil(lambda: "No such visit" in outbox.reason.text())
        outbox.again.click()
        qtbot.waitUntil(lambda: worklist.rows.index(0, 3).data() == "Sent", timeout=30_000)
        assert filed == ["T02"] and not context.notices.shown


def test_clearing_out_several_jobs_leaves_the_charts_alone_but_deleting_one_cancels(window, qtbot, tmp_path):
    context, workspace = window.context, window.context.workspace
    workspace.routes.put(Route("Out", "text", folder=str(tmp_path), pattern="{job}"))
    for number in "123":
        finished_job(workspace, job=Job("Doe, Jane", number))
    DeliveryService(context)
    context.show_screen("worklist")
    context.dictations_changed.emit()
    table, rows, ticks = window.screens.worklist.table, window.screens.worklist.rows, []
    qtbot.waitUntil(lambda: rows.index(2, 3).data() == "Sent", timeout=30_000)

    def agree():
        dialog = QApplication.activeModalWidget()
        ticks.append(dialog.findChild(QCheckBox).isChecked())
        dialog.accept()

    for select, left in (lambda: table.go_to_row(0), 2), (table.selectAll, 0):
        select()
        QTimer.singleShot(0, agree)
        window.screens.office_actions.delete()
        qtbot.waitUntil(
            lambda left=left: len(rows.ids) == left and not any(workspace.outbox.counts()), timeout=30_000
        )
    names = sorted(file.stem.rpartition("_")[2] for file in tmp_path.glob("*.txt"))
    assert (ticks, names) == ([True, False], ["2", "3", "cancellation"])


def test_a_delivered_report_moves_to_another_patient_only_on_a_yes(window, tmp_path):
    workspace = window.context.workspace
    workspace.routes.put(Route("Out", "text", folder=str(tmp_path)))
    job = finished_job(workspace)
    Sender(workspace).send_due()
    form = JobDialog(window.context, workspace.dictations.get(job))
    form.patient.setText("Haddad, Omar")
    form.record_number.setText("456")
    for answer, number, waiting in (0, "123", 0), (1, "456", 1):
        QTimer.singleShot(0, lambda answer=answer: QApplication.activeModalWidget().done(answer))
        form.accept()
        assert workspace.dictations.get(job).job.record_number == number
        assert workspace.outbox.counts() == (waiting, 0)
