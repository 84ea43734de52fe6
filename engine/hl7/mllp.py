"""MLLP: HL7 messages over TCP. Beyond this PC, only inside TLS with verified certificates."""

import ipaddress
import socket
import socketserver
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from time import monotonic
from typing import Any, Self

from engine.errors import EarmarkError
from engine.hl7.messages import (
    AckCode,
    Acknowledgement,
    BadMessage,
    Message,
    acknowledge,
    check_size,
    read_acknowledgement,
)

ANSWER_SECONDS = 20.0
IDLE_SECONDS = 3600.0
MAX_CONNECTIONS = 32

_START, _END = b"\x0b", b"\x1c\r"


class Unreachable(EarmarkError):
    """No answer came, so the message may or may not have arrived."""


@dataclass(frozen=True)
class Endpoint:
    """An address, and the PEM files for its TLS.

    `authority` signed the other side's certificate; a client without one trusts the system's authorities.
    `certificate` is this side's own, and holds its key unless `key` does.
    """

    host: str
    port: int
    authority: str = ""
    certificate: str = ""
    key: str = ""

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def is_loopback(self) -> bool:
        with suppress(ValueError):
            return ipaddress.ip_address(self.host).is_loopback
        return self.host.lower() == "localhost"

    @property
    def needs_tls(self) -> bool:
        return bool(self.authority or self.certificate or not self.is_loopback)

    def tls(self, *, server: bool = False) -> ssl.SSLContext | None:
        """None only on loopback, with no files named. Raises if the files will not do."""
        if not self.needs_tls:
            return None
        if server and not (self.authority and self.certificate):
            raise EarmarkError(
                f"Listening on {self} needs TLS: a certificate, and the authority that signed the sender's."
            )
        purpose = ssl.Purpose.CLIENT_AUTH if server else ssl.Purpose.SERVER_AUTH
        file = self.authority
        try:
            context = ssl.create_default_context(purpose, cafile=file or None)
            if file := self.certificate:
                context.load_cert_chain(file, self.key or None, password="")  # Never a prompt.
        except OSError as error:
            cause = "it or its key is not PEM without a password" if isinstance(error, ssl.SSLError) else None
            raise EarmarkError(f"Cannot use the certificate {file}: {cause or error.strerror}.") from None
        context.verify_mode = ssl.CERT_REQUIRED
        return context


class Client:
    """A sender. It connects at its first message, and again after any failure."""

    def __init__(self, endpoint: Endpoint, seconds: float = ANSWER_SECONDS) -> None:
        self._endpoint, self._seconds = endpoint, seconds
        self._stream: _Stream | None = None

    def connect(self) -> "_Stream":
        """To learn before a message leaves whether it can."""
        if not self._stream:
            host, context = self._endpoint.host, self._endpoint.tls()
            with self._reaching():
                plain = socket.create_connection((host, self._endpoint.port), self._seconds)
                self._stream = _Stream(context.wrap_socket(plain, server_hostname=host) if context else plain)
        return self._stream

    def send(self, data: bytes) -> Acknowledgement:
        """The answer to this very message. A late answer to an earlier one is passed over."""
        control_id, deadline = Message(data).control_id, monotonic() + self._seconds
        stream = self.connect()
        with self._reaching():
            stream.socket.settimeout(self._seconds)
            stream.write(data)
            while True:
                answer = read_acknowledgement(stream.read(deadline))
                # A receiver that cannot read a message cannot name it either.
                if answer.control_id == control_id or not (
                    answer.control_id or answer.code is AckCode.ACCEPT
                ):
                    return answer

    def close(self) -> None:
        if self._stream:
            self._stream.socket.close()
        self._stream = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (OSError, UnicodeError, BadMessage) as error:
            self.close()
            raise Unreachable(f"{self._endpoint}: {_cause(error)}.") from None


class Listener(socketserver.ThreadingTCPServer):
    """A receiver, which listens from when it is made until it is closed. Port 0 takes any free `port`.

    `receive` gets each message, on its connection's thread, and returning accepts it. A `BadMessage` is
    answered with AE, and any other error with AR, which asks the sender to try again.
    """

    allow_reuse_address = not hasattr(socket, "SO_EXCLUSIVEADDRUSE")  # On Windows it would share the port.

    def __init__(self, endpoint: Endpoint, receive: Callable[[Message], object]) -> None:
        self._context, self._receive = endpoint.tls(server=True), receive
        self._open: set[socket.socket] = set()
        self.address_family = socket.AF_INET6 if ":" in endpoint.host else socket.AF_INET
        try:
            super().__init__((endpoint.host, endpoint.port), socketserver.BaseRequestHandler)
        except (OSError, OverflowError, TypeError) as error:
            raise EarmarkError(f"Cannot listen on {endpoint}: {_cause(error)}.") from None
        self.port: int = self.server_address[1]
        threading.Thread(target=self.serve_forever, args=(0.1,), name="mllp", daemon=True).start()

    def close(self) -> None:
        """Returns once no `receive` is running."""
        self.shutdown()
        for connection in list(self._open):
            with suppress(OSError):
                socket.socket.shutdown(
                    connection, socket.SHUT_RDWR
                )  # Beneath TLS, which is another thread's.
        self.server_close()

    def __exit__(self, *_: object) -> None:
        self.close()

    def get_request(self) -> tuple[socket.socket, Any]:
        connection, address = super().get_request()
        if len(self._open) >= MAX_CONNECTIONS:
            connection.close()
            raise ConnectionRefusedError
        if self._context:
            connection = self._context.wrap_socket(connection, True, do_handshake_on_connect=False)
        self._open.add(connection)
        return connection, address

    def finish_request(self, request: Any, client_address: Any) -> None:
        stream = _Stream(request)
        with suppress(OSError):
            request.settimeout(ANSWER_SECONDS)
            if self._context:
                request.do_handshake()
            try:
                while True:
                    stream.write(self._answer(stream.read(monotonic() + IDLE_SECONDS)))
            except BadMessage as error:
                stream.write(acknowledge(None, AckCode.ERROR, str(error)))

    def close_request(self, request: Any) -> None:
        self._open.discard(request)
        request.close()

    def _answer(self, data: bytes) -> bytes:
        message = None
        try:
            message = Message(data)
            self._receive(message)
        except BadMessage as error:
            return acknowledge(message, AckCode.ERROR, str(error))
        except Exception as error:  # Another's text may quote the message.
            said = (
                str(error) if isinstance(error, EarmarkError) else f"Earmark failed: {type(error).__name__}"
            )
            return acknowledge(message, AckCode.REJECT, said)
        return acknowledge(message)


class _Stream:
    """A socket that carries whole messages."""

    def __init__(self, connection: socket.socket) -> None:
        self.socket, self._held = connection, bytearray()

    def write(self, data: bytes) -> None:
        self.socket.sendall(_START + data + _END)

    def read(self, deadline: float) -> bytes:
        searched = 0
        while (end := self._held.find(_END, searched)) < 0:
            check_size(searched - len(_START))
            if (left := deadline - monotonic()) <= 0:
                raise TimeoutError
            self.socket.settimeout(left)
            if not (more := self.socket.recv(1 << 16)):
                raise ConnectionError("the connection was closed without an answer")
            searched = max(0, len(self._held) - 1)
            self._held += more
        block = bytes(self._held[:end])
        del self._held[: end + len(_END)]
        return block.partition(_START)[2]


def _cause(error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message.rstrip('.')})"
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({(error.reason or 'closed').replace('_', ' ').lower()})"
    if isinstance(error, TimeoutError):
        return "no answer came in time"
    return (getattr(error, "strerror", None) or str(error)).rstrip(".")
