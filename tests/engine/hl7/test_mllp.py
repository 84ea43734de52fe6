import socket
import ssl
import threading

import pytest
from hl7.client import MLLPClient

from engine.errors import EarmarkError
from engine.hl7.messages import MAX_MESSAGE_BYTES, BadMessage, read_acknowledgement, segment, write_message
from engine.hl7.mllp import Client, Endpoint, Listener, Unreachable
from tests.certificates import issue

HERE = "127.0.0.1"


def message(text="x", control_id="M1"):
    return write_message({9: ("ADT", "A08"), 10: control_id}, [segment("PID", {5: text})])


def test_messages_arrive_whole_from_our_client_and_anothers():
    got = []
    with Listener(Endpoint(HERE, 0), lambda each: got.append(each.get("PID", 5))) as listener:
        with Client(Endpoint(HERE, listener.port)) as client:
            assert [client.send(message(text)).code for text in ("李\x1c\r", "é" * 500_000)] == ["AA", "AA"]
        other = MLLPClient(HERE, listener.port)
        assert b"MSA|AA|M1" in other.send_message(message("third"))
    other.close()  # The listener did not wait for it.
    assert got == ["李\x1c\r", "é" * 500_000, "third"]


@pytest.mark.parametrize(
    ("error", "code", "text"),
    [
        (BadMessage("No."), "AE", "No."),
        (EarmarkError("Busy."), "AR", "Busy."),
        (KeyError("Ann"), "AR", "KeyError"),
    ],
)
def test_a_failure_is_answered(error, code, text):
    def receive(_):
        raise error

    with Listener(Endpoint(HERE, 0), receive) as listener, Client(Endpoint(HERE, listener.port)) as client:
        answer = client.send(message())
    assert (answer.code, answer.text.removeprefix("Earmark failed: ")) == (code, text)


def test_a_message_past_the_limit_is_refused():
    got = []
    with (
        Listener(Endpoint(HERE, 0), got.append) as listener,
        socket.create_connection((HERE, listener.port)) as peer,
    ):
        peer.sendall(b"\x0b" + message() + b"x" * MAX_MESSAGE_BYTES + b"\x1c\r")
        assert "4 MB" in read_acknowledgement(peer.recv(4096)).text
    assert not got


def test_an_answer_to_another_message_is_no_answer():
    def answer(server):
        with server.accept()[0] as peer:
            peer.recv(4096)
            peer.sendall(b"\x0bMSH|^~\\&|||||||ACK|1\rMSA|AA|M0\r\x1c\r")
            peer.recv(1)

    with socket.create_server((HERE, 0)) as server:
        threading.Thread(target=answer, args=(server,)).start()
        with pytest.raises(Unreachable, match="in time"):
            Client(Endpoint(HERE, server.getsockname()[1]), 0.3).send(message())


def test_beyond_loopback_there_is_only_verified_tls():
    """Nothing is opened."""
    for host in ("records.example", "", "localhost.example"):
        context = Endpoint(host, 2575).tls()
        assert (context.verify_mode, context.check_hostname) == (ssl.CERT_REQUIRED, True)
        with pytest.raises(EarmarkError, match="needs TLS"):
            Endpoint(host, 2575).tls(server=True)


def test_each_side_checks_the_others_certificate(tmp_path):
    (theirs, server), (ours, client) = issue(tmp_path / "server"), issue(tmp_path / "client", "pc.example")
    got = []
    with Listener(Endpoint(HERE, 0, ours, server), got.append) as listener:
        for files in (), (theirs,), (theirs, server), (ours, client):
            with pytest.raises(Unreachable):
                Client(Endpoint(HERE, listener.port, *files)).send(message())
        assert not got
        with Client(Endpoint(HERE, listener.port, theirs, client)) as trusted:
            assert trusted.send(message()).code == "AA"
    with (
        Listener(Endpoint(HERE, 0, ours, client), got.append) as misnamed,
        pytest.raises(Unreachable, match="not trusted"),
    ):
        Client(Endpoint(HERE, misnamed.port, ours, client)).send(message())
    with pytest.raises(EarmarkError, match="Cannot use the certificate"):
        Endpoint(HERE, 1, theirs, ours).tls()
