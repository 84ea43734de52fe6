"""A keyring in a file, which child processes can share."""

import json
import os
from pathlib import Path

from keyring.backend import KeyringBackend
from keyring.errors import PasswordDeleteError


class FileKeyring(KeyringBackend):
    priority = -1  # Never chosen unless named.

    def get_password(self, service, username):
        return self._read().get(f"{service} {username}")

    def set_password(self, service, username, password):
        self._file.write_text(json.dumps(self._read() | {f"{service} {username}": password}))

    def delete_password(self, service, username):
        if self.get_password(service, username) is None:
            raise PasswordDeleteError
        self.set_password(service, username, None)

    @property
    def _file(self):
        return Path(os.environ["TEST_KEYRING"])

    def _read(self):
        return json.loads(self._file.read_text()) if self._file.exists() else {}
