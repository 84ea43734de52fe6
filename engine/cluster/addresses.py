"""Which addresses patient data may be sent to."""

import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit

from distributed import Security

from engine.errors import EarmarkError

PORT = 8786


def full_address(address: str) -> str:
    """With its scheme and port. Refused, before any look-up or connection, unless it is private."""
    try:
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        host, port = parts.hostname, PORT if parts.port is None else parts.port
        if not host or parts.scheme not in ("tcp", "tls"):
            raise ValueError
    except ValueError as error:
        raise EarmarkError(f"{address} is not a cluster's address, such as tls://HOST:{PORT}.") from error
    host = "127.0.0.1" if host == "localhost" else f"[{host}]" if ":" in host else host
    if not is_private(full := f"{parts.scheme}://{host}:{port}"):
        raise EarmarkError(f"A cluster beyond this machine needs TLS: use tls://{host}:{port}.")
    return full


def is_private(address: str) -> bool:
    parts = urlsplit(address)
    with suppress(ValueError):
        return parts.scheme == "tls" or ipaddress.ip_address(parts.hostname or "").is_loopback
    return False


def security_for(address: str, role: str) -> Security:
    """From Dask's own settings. Each end checks the other's certificate against the cluster's authority."""
    security = Security(require_encryption=address.startswith("tls:"))
    try:
        missing = security.require_encryption and not security.get_connection_args(role)["ssl_context"]
    except OSError as error:
        raise EarmarkError(f"Cannot read the cluster's TLS certificates or key: {error}") from error
    if missing:
        names = ", ".join(
            f"DASK_DISTRIBUTED__COMM__TLS__{name}"
            for name in ("CA_FILE", f"{role.upper()}__CERT", f"{role.upper()}__KEY")
        )
        raise EarmarkError(f"A cluster with TLS needs certificates. Set {names} (see docs/cluster.md).")
    return security
