import pytest

from engine.hl7.mllp import Endpoint, Listener
from engine.office.delivery.routes import save_route
from engine.office.delivery.sending import Sender
from engine.workspace.routes import Route
from tests.postgres import keyring_file, office, postgres, postgres_server  # noqa: F401


class Chart:
    """A receiver on loopback, with a route to it. `answer` may raise, to refuse a message."""

    def __init__(self):
        self.messages, self.answer = [], lambda _: None
        self.listener = Listener(Endpoint("127.0.0.1", 0), self._receive)
        self.route = Route("Chart", "hl7", host="127.0.0.1", port=self.listener.port)

    def _receive(self, message):
        self.answer(message)
        self.messages.append(message)

    def filed(self):
        """Each message's event, record number and lines."""
        return [
            (each.event, each.get("PID", 3), [line.get(5) for line in each.all("OBX")])
            for each in self.messages
        ]


@pytest.fixture
def chart(workspace):
    made = Chart()
    save_route(workspace, made.route)
    yield made
    made.listener.close()


@pytest.fixture
def send(workspace):
    return lambda: Sender(workspace).send_due(early=True)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"
