"""Reaching a PostgreSQL server: its address, TLS, passwords, and noticing that it has gone."""

import hashlib
import ipaddress
import os
import re
import selectors
import shlex
import socket
import sys
from contextlib import suppress
from functools import cache
from itertools import zip_longest
from typing import Any
from urllib.parse import quote, unquote, urlencode

from sqlalchemy import Engine, create_engine, event, exc

from engine.extras import POSTGRES
from engine.files import write_private
from engine.paths import cache_folder
from engine.workspace.failures import PasswordMissing, SignInNeeded, database_failure
from engine.workspace.records import WorkspaceError

SERVICE = "Earmark"
PATIENCE_SECONDS = 5
LOCK_WAIT_SECONDS = 30

_NO_KEYRING = (
    "This PC has no unlocked keyring to keep the password in. "
    "Start one, such as GNOME Keyring or KWallet, or use PostgreSQL's password file."
)
_SCHEME = re.compile(r"postgres(?:ql)?(?:\+\w+)?://")
_PASSWORD = re.compile(r"^(postgresql://[^:@/]*):[^@/]*@")
_URL_FORM = "The workspace's URL should read postgresql://USER@HOST/DATABASE."
_WATCHFUL = {
    "connect_timeout": PATIENCE_SECONDS,
    "keepalives_idle": 2,
    "keepalives_interval": 1,
    "keepalives_count": PATIENCE_SECONDS - 2,
    "tcp_user_timeout": PATIENCE_SECONDS * 1000,
}
_TCP_MAXRT, _TCP_KEEPCNT = 5, 16  # Windows' numbers.
# The server watches too, so that a PC that has vanished does not keep its locks.
_SESSION = (
    "SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 5; "
    f"SET tcp_user_timeout = 15000; SET lock_timeout = '{LOCK_WAIT_SECONDS}s'; "
    "SET idle_in_transaction_session_timeout = '60s'"
)

_from_keyring: dict[str, str] = {}


class NoKeyring(PasswordMissing):
    """This PC has no keyring to keep a password in."""


def names_a_server(location: str) -> bool:
    return bool(_SCHEME.match(location))


def server_url(host: str, database: str, login: str, authority: str = "") -> str:
    """`host` may end in :PORT. `authority` is the file of the certificate that signed the server's."""
    query = f"?{urlencode({'sslrootcert': authority}, quote_via=quote)}" if authority else ""
    return f"postgresql://{quote(login, '')}@{quote(host, ':,[]')}/{quote(database, '')}{query}"


class Server:
    """A PostgreSQL database's address, and the way in. `location` and `label` never hold a password."""

    def __init__(self, url: str) -> None:
        if not names_a_server(url):
            raise WorkspaceError("Only a server has logins. Name a postgresql:// workspace with --workspace.")
        url = _SCHEME.sub("postgresql://", url, count=1)
        self.given = _parameters(url)
        password = self.given.pop("password", None)
        address, _, query = _PASSWORD.sub(r"\1@", url).partition("?")
        kept = [pair for pair in query.split("&") if pair and not unquote(pair).startswith("password=")]
        self.location = f"{address}?{'&'.join(kept)}" if kept else address
        found = _in_effect(self.given)
        self.login, self.database = found.get("user", ""), found.get("dbname") or found.get("user", "")
        self.host = found.get("host") or found.get("hostaddr", "")
        if found.get("port", "5432") != "5432":
            self.host += f":{found['port']}"
        self.label = f"postgresql://{self.login}@{self.host}/{self.database}"
        # Pinned, so that the hosts that were judged are the ones connected to.
        route = {key: found.get(key, "") for key in ("host", "hostaddr", "port")}
        self.options: dict[str, Any] = _WATCHFUL | self.given | route | {"client_encoding": "utf8"}
        if not _stays_on_this_machine(route["host"], route["hostaddr"]):
            self.options |= {"sslmode": "verify-full", "gssencmode": "disable"}
        if sys.platform == "win32" and found.get("sslrootcert") == "system":
            self.options |= {"sslmode": "verify-full", "sslrootcert": _system_authorities()}
        if password:
            _hold_password(self.label, password)

    def engine(self) -> Engine:
        made = create_engine(
            "postgresql+psycopg://", creator=self._connect, hide_parameters=True, pool_size=2, max_overflow=-1
        )
        event.listen(made, "checkout", lambda connection, *_: _ping(connection))
        return made

    def sign_in(self, password: str) -> None:
        """Checks it and keeps it. After `NoKeyring` it still holds until this run ends."""
        import psycopg

        try:
            if (connection := self._attempt(password)) is None:
                raise self._wrong_password()
        except psycopg.Error as error:
            raise database_failure(error, self.label) from None
        connection.close()
        self.keep(password)

    def keep(self, password: str) -> None:
        _forget_password(self.label)
        try:
            _keep_password(self.label, password)
        except NoKeyring:
            _hold_password(self.label, password)
            raise

    def keep_held(self) -> None:
        """Moves a password that came in the URL to the keyring."""
        if password := _held_password(self.label):
            self.keep(password)

    def sign_out(self) -> bool:
        _from_keyring.pop(self.label, None)
        return _forget_password(self.label)

    def _connect(self) -> Any:
        """The keyring is asked only when the server wants a password, since asking can raise a prompt."""
        known = _held_password(self.label) or _from_keyring.get(self.label)
        if (connection := self._attempt(known)) is None:
            if _held_password(self.label):
                raise self._wrong_password()
            if (password := _kept_password(self.label)) is None:
                raise PasswordMissing(
                    "The server needs a password. Give it under File, Workspace, "
                    f"or run: earmark workspace sign-in --workspace {shlex.quote(self.location)}"
                )
            if (connection := self._attempt(password)) is None:
                raise self._wrong_password()
            _from_keyring[self.label] = password
        if sys.platform == "win32":
            _limit_waiting(connection.fileno())
        connection.execute(_SESSION)
        connection.commit()
        return connection

    def _attempt(self, password: str | None) -> Any:
        """None if the password is what stood in the way."""
        import psycopg

        try:
            return psycopg.connect(**self.options, password=password)
        except psycopg.OperationalError as error:
            if (error.pgconn and error.pgconn.needs_password) or self._refuses_password(error):
                return None
            raise

    def _refuses_password(self, error: Any) -> bool:
        """A failure to connect has no code, and the server answers in its own language.

        Of its refusals after a password, this one names the login, and most others the database.
        """
        said = str(error).rpartition(":  ")[2]
        if "authentication failed" in str(error) or re.search(r"\b(role|database) \"", said):
            return "authentication failed" in str(error)
        named = re.search(rf"(?<![\w.-]){re.escape(self.login)}(?![\w.-])", said, re.ASCII)
        return bool(error.pgconn and error.pgconn.used_password and ":  " in str(error) and named)

    def _wrong_password(self) -> SignInNeeded:
        return SignInNeeded(f"The server did not accept this login and password for {self.label}.")


@cache
def _system_authorities() -> str:
    """A file of the authorities that Windows trusts. To libpq, "system" is OpenSSL's own list, empty here."""
    import ssl

    file, trusted = cache_folder() / "authorities.pem", ssl.create_default_context().get_ca_certs(True)
    with suppress(OSError):  # Another process is reading it.
        write_private(file, "".join(map(ssl.DER_cert_to_PEM_cert, trusted)).encode())
    return str(file)


def _limit_waiting(handle: int) -> None:
    """On Windows, libpq passes over `keepalives_count` and `tcp_user_timeout`."""
    wire = socket.socket(socket.AF_INET, socket.SOCK_STREAM, fileno=handle)
    for option, value in ((_TCP_KEEPCNT, _WATCHFUL["keepalives_count"]), (_TCP_MAXRT, PATIENCE_SECONDS)):
        with suppress(OSError):
            wire.setsockopt(socket.IPPROTO_TCP, option, value)
    wire.detach()


def _kept_password(account: str) -> str | None:
    import keyring

    try:
        return keyring.get_password(SERVICE, account)
    except keyring.errors.KeyringError:
        raise NoKeyring(f"{account} needs a password. {_NO_KEYRING}") from None


def _keep_password(account: str, password: str) -> None:
    import keyring

    try:
        keyring.set_password(SERVICE, account, password)
    except keyring.errors.KeyringError:
        raise NoKeyring(_NO_KEYRING) from None
    if _kept_password(account) != password:  # A keyring that is switched off takes anything.
        raise NoKeyring(_NO_KEYRING)


def _forget_password(account: str) -> bool:
    import keyring

    os.environ.pop(_variable(account), None)
    try:
        keyring.delete_password(SERVICE, account)
    except keyring.errors.KeyringError:
        return False
    return True


def _hold_password(account: str, password: str) -> None:
    """In the environment, which the engine process inherits."""
    os.environ[_variable(account)] = password


def _held_password(account: str) -> str | None:
    return os.environ.get(_variable(account))


def _variable(account: str) -> str:
    return f"EARMARK_SIGN_IN_{hashlib.sha256(account.encode()).hexdigest()[:16].upper()}"


def _parameters(url: str) -> dict[str, Any]:
    try:
        from psycopg import ProgrammingError, conninfo
    except ImportError:
        raise WorkspaceError(POSTGRES.advice("A server")) from None
    try:
        given = conninfo.conninfo_to_dict(url)
    except (ProgrammingError, ValueError):
        raise WorkspaceError(_URL_FORM) from None  # Its own message quotes the URL.
    # An unescaped @ or / in a password would put the rest of it into these, and so into messages.
    misread = "@" in f"{str(given.get('host', ''))[1:]}{given.get('dbname', '')}"
    if misread or not re.fullmatch(r"[\d,]*", str(given.get("port", ""))):
        raise WorkspaceError(_URL_FORM)
    if "sslpassword" in given:
        raise WorkspaceError("A key's password does not belong in a URL. Put it in a service file.")
    return given


def _in_effect(given: dict[str, Any]) -> dict[str, str]:
    """With what libpq adds from the environment and service files. The bad mode stops it connecting."""
    from psycopg import conninfo, pq

    probe = pq.PGconn.connect_start(conninfo.make_conninfo(**given | {"gssencmode": "?"}).encode())
    # On Windows, the path of the password file is in the system's code page.
    found = {each.keyword.decode(): each.val.decode(errors="replace") for each in probe.info if each.val}
    problem = probe.get_error_message().partition("\n")[0]
    probe.finish()
    if "gssencmode" not in problem:
        raise WorkspaceError(f"Cannot use the workspace's address: {problem}.")
    return found


def _stays_on_this_machine(hosts: str, addresses: str) -> bool:
    """An address, where there is one, is what libpq connects to."""
    pairs = zip_longest(hosts.split(","), addresses.split(","), fillvalue="")
    return all(_is_local(address or host) for host, address in pairs)


def _is_local(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host in ("", "localhost") or host.startswith(("/", "@"))


def _ping(connection: Any) -> None:
    """With a deadline: keepalives miss a server that has frozen while its machine still answers."""
    import psycopg

    wire = connection.pgconn
    try:
        wire.send_query(b"")
        with selectors.DefaultSelector() as selector:
            selector.register(wire.socket, selectors.EVENT_READ)
            while wire.is_busy():
                if not selector.select(PATIENCE_SECONDS):
                    raise exc.InvalidatePoolError
                wire.consume_input()
        while result := wire.get_result():
            if result.status != psycopg.pq.ExecStatus.EMPTY_QUERY:
                raise exc.InvalidatePoolError
    except psycopg.Error:
        raise exc.InvalidatePoolError from None
