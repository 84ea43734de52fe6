"""Sending the outbox for as long as the window is open."""

import threading

from PySide6.QtCore import QObject, Signal

from engine.office.delivery.sending import POLL_SECONDS, Round, Sender
from engine.workspace.failures import Offline
from gui.common.background import explained
from gui.common.context import Context

_CLOSING_SECONDS = 1.0


class DeliveryService(QObject):
    """It has a thread of its own, which closing does not wait long for: the outbox survives that."""

    _reported = Signal(object, int)
    _failed = Signal(str)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._context, self._sender = context, Sender(context.workspace)
        self._wake = threading.Event()
        self._warning = ""
        self._reported.connect(self._show)
        self._failed.connect(self._warn)
        for changed in (context.dictations_changed, context.report_finished, context.office_settings_changed):
            changed.connect(self._poke)
        context.closing.connect(self._stop)
        self._thread = threading.Thread(target=self._run, name="delivery", daemon=True)
        self._thread.start()

    def _poke(self) -> None:
        self._wake.set()

    def _stop(self) -> None:
        self._sender.stopping.set()
        self._wake.set()
        self._thread.join(_CLOSING_SECONDS)

    def _run(self) -> None:
        stopping = self._sender.stopping
        while True:
            self._wake.wait(POLL_SECONDS)
            self._wake.clear()
            if stopping.is_set():
                return
            try:
                done, (_, rejected) = self._sender.send_due(), self._context.workspace.outbox.counts()
                if not stopping.is_set():
                    self._reported.emit(done, rejected)
            except Offline:
                pass  # The window says so already.
            except Exception as error:
                if not stopping.is_set():
                    self._failed.emit(f"Reports are not being delivered. {explained(error)}")

    def _show(self, done: Round, rejected: int) -> None:
        lines = [f"Reports for {route} are waiting. {reason}" for route, reason in done.outages.items()]
        if rejected and (self._context.workspace.is_supervisor or done.rejected or self._warning):
            lines.insert(0, f"{rejected:,} {'deliveries were' if rejected > 1 else 'delivery was'} rejected.")
        self._warn(" ".join(lines))
        if done.sent or done.rejected or done.put_off:
            self._context.dictations_changed.emit()

    def _warn(self, text: str) -> None:
        """Once for each text, so that one which was dismissed stays away."""
        notices = self._context.notices
        if text and text != self._warning:
            notices.warn(text, ("Outbox", self._context.actions["office.outbox"].trigger), "delivery")
        elif not text:
            notices.dismiss("delivery")
        self._warning = text
