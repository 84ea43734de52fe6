"""Database passwords: in the system's keyring, or held until this run ends."""

import hashlib
import os

from engine.workspace.failures import PasswordMissing

SERVICE = "Earmark"

_NO_KEYRING = (
    "This PC has no unlocked keyring to keep the password in. "
    "Start one, such as GNOME Keyring or KWallet, or use PostgreSQL's password file."
)


class NoKeyring(PasswordMissing):
    pass


def stored(account: str) -> str | None:
    import keyring

    try:
        return keyring.get_password(SERVICE, account)
    except keyring.errors.KeyringError:
        raise NoKeyring(f"{account} needs a password. {_NO_KEYRING}") from None


def store(account: str, password: str) -> None:
    import keyring

    try:
        keyring.set_password(SERVICE, account, password)
    except keyring.errors.KeyringError:
        raise NoKeyring(_NO_KEYRING) from None
    if stored(account) != password:  # A keyring that is switched off takes anything.
        raise NoKeyring(_NO_KEYRING)


def forget(account: str) -> bool:
    import keyring

    os.environ.pop(_variable(account), None)
    try:
        keyring.delete_password(SERVICE, account)
    except keyring.errors.KeyringError:
        return False
    return True


def hold(account: str, password: str) -> None:
    """In the environment, which the engine process inherits."""
    os.environ[_variable(account)] = password


def held(account: str) -> str | None:
    return os.environ.get(_variable(account))


def _variable(account: str) -> str:
    return f"EARMARK_SIGN_IN_{hashlib.sha256(account.encode()).hexdigest()[:16].upper()}"
