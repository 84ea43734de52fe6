"""Emptying the outbox. Any window or command may, but only one at a time has a route.

A delivery is noted, with its bytes, before it leaves, and as sent only after its answer. So a crash loses
none, and what leaves twice is the same message or file twice.
"""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from time import monotonic

from engine.errors import EarmarkError
from engine.hl7.messages import AckCode, Acknowledgement
from engine.hl7.mllp import Client
from engine.office.delivery.folders import file_key, put_file, require_folder, take_back
from engine.office.delivery.parcels import cancellation_parcel, name_of, report_parcel
from engine.office.delivery.routes import endpoint_of, sends_here
from engine.office.export.formats import Format
from engine.office.export.mdm import Filing
from engine.workspace.deliveries import DeliveryKind
from engine.workspace.outbox import Delivery, Parcel
from engine.workspace.records import Dictation, NotFound, WorkspaceError
from engine.workspace.routes import Route
from engine.workspace.store import Workspace

POLL_SECONDS = 5
LONGEST_PAUSE_SECONDS = 300  # After an outage, the pause doubles up to this.
RECHECK_SECONDS = 600  # For a report that must not leave as it is.
MOST_REFUSALS = 5  # AR may mean that the receiver is busy, so it is tried this often.

_BATCH = 50
_UNKNOWN_KEY, _DUPLICATE_KEY = "204", "205"


@dataclass
class Round:
    """What one pass over the routes did. `outages` has the reason for each that could not be reached."""

    sent: int = 0
    rejected: int = 0
    put_off: int = 0
    outages: dict[str, str] = field(default_factory=dict)


class Sender:
    """Sends what is due on the routes that this PC serves. `stopping` ends a round after the one in hand."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._outbox = workspace, workspace.outbox
        self.stopping = threading.Event()
        self._down: dict[Route, tuple[float, float, str]] = {}  # The pause, its end, and the reason.

    def send_due(self, *, early: bool = False) -> Round:
        """With `early`, also what would otherwise wait for its next try."""
        done = Round()
        known = self._workspace.routes.all()
        for route in filter(sends_here, known):
            pause, until, reason = self._down.pop(route, (0, 0, ""))
            if not early and monotonic() < until and self._outbox.due(route.id, 1):
                self._down[route], done.outages[route.name] = (pause, until, reason), reason
            elif reason := self._serve(route, done, early):
                pause = min(max(POLL_SECONDS, 2 * pause), LONGEST_PAUSE_SECONDS)
                self._down[route], done.outages[route.name] = (pause, monotonic() + pause, reason), reason
                self._outbox.note_outage(route.id, reason)
        return done

    def _serve(self, route: Route, done: Round, early: bool) -> str:
        """Returns the reason, if the route cannot be reached."""
        if not self._outbox.due(route.id, 1, early=early):
            return ""
        with ExitStack() as stack:
            if not (still_mine := stack.enter_context(self._workspace.database.sole_use(route.id))):
                return ""
            client = stack.enter_context(Client(endpoint_of(route)))
            tried: set[int] = set()
            while route in self._workspace.routes.all() and (
                due := [
                    each
                    for each in self._outbox.due(route.id, len(tried) + _BATCH, early=early)
                    if each not in tried
                ]
            ):
                for delivery_id in due[:_BATCH]:
                    if self.stopping.is_set():
                        return ""
                    try:
                        if (taken := self._outbox.take(delivery_id)) and not self._deliver(
                            route, client, *taken, still_mine, done
                        ):
                            tried.add(delivery_id)
                    except WorkspaceError:
                        raise
                    except (EarmarkError, OSError) as error:
                        return (
                            f"{error.strerror}."
                            if isinstance(error, OSError) and error.strerror
                            else str(error)
                        )
        return ""

    def _deliver(
        self,
        route: Route,
        client: Client,
        delivery: Delivery,
        parcel: Parcel,
        still_mine: Callable[[], object],
        done: Round,
    ) -> bool:
        """Whether it was sent."""
        dictation = None
        if route.folder:
            require_folder(route.folder)
        if not delivery.sendings:
            try:
                if delivery.kind == DeliveryKind.CANCELLATION:
                    parcel = cancellation_parcel(self._workspace, route, delivery, Filing(**parcel.filing))
                else:
                    dictation = self._workspace.dictations.get(delivery.dictation_id)
                    if not (made := report_parcel(self._workspace, route, delivery, dictation)):
                        self._outbox.drop(delivery, dictation)
                        return False
                    parcel = made
            except (WorkspaceError, OSError):
                raise
            except NotFound:
                return False
            except Exception as error:  # One report that cannot be made must not hold up the others.
                known = isinstance(error, EarmarkError)
                reason = str(error) if known else f"It could not be made ({type(error).__name__})."
                self._outbox.put_off(delivery, reason, RECHECK_SECONDS, dictation)
                done.put_off += 1
                return False
        if route.host:
            client.connect()  # While the receiver is away, nothing counts as having left.
        key = file_key(route.folder, name_of(route, parcel)) if route.folder else ""
        if not self._outbox.dispatch(delivery, parcel, key, dictation):
            return False
        still_mine()
        if route.folder:
            self._file(route, delivery, parcel, dictation)
        elif not _is_taken(answer := client.send(parcel.content), delivery):
            again = answer.code is AckCode.REJECT and delivery.refusals + 1 < MOST_REFUSALS
            reason = f"The receiver answered {answer.code}: {answer.text or 'it gave no reason'}"
            self._outbox.note_refusal(delivery, reason, 60 * 2**delivery.refusals if again else None)
            done.rejected += not again
            done.put_off += again
            return False
        self._outbox.note_sent(delivery)
        done.sent += 1
        return True

    def _file(self, route: Route, delivery: Delivery, parcel: Parcel, dictation: Dictation | None) -> None:
        name = name_of(route, parcel)
        if parcel.kind == DeliveryKind.CANCELLATION:
            take_back(route, Filing(**parcel.filing), parcel.document_id)
        elif route.form == Format.TRUTH:
            for earlier in self._outbox.on_file(delivery.dictation_id, route.id):
                if earlier.filing["file"] != parcel.filing["file"]:
                    take_back(route, Filing(**earlier.filing), earlier.document_id)
            if dictation:
                stem, text = name.removesuffix(Format.TRUTH.suffix), parcel.content.decode()
                self._workspace.provenance.note_text(stem, text, dictation.audio_fingerprint)
        if parcel.content:
            put_file(route.folder, name, parcel.document_id, parcel.content)


def _is_taken(answer: Acknowledgement, delivery: Delivery) -> bool:
    """Also when the receiver says that it has a repeat already, or lacks what is to be cancelled."""
    repeated = answer.error_code == _DUPLICATE_KEY and delivery.sendings > 0
    absent = answer.error_code == _UNKNOWN_KEY and delivery.kind == DeliveryKind.CANCELLATION
    return answer.code is AckCode.ACCEPT or repeated or absent
