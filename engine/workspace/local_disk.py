"""Tells a local folder from one that is on a network share or is synced, where SQLite's locks do not hold."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePath

import psutil

_NETWORK_FILE_SYSTEM = re.compile(
    r"nfs\d?|cifs|smb\w*|afpfs|afs|webdav|davfs|ceph|lustre|gpfs|ncpfs|coda|"
    r"fuse\.(sshfs|rclone|gvfsd-fuse|kio-fuse|glusterfs|ceph-fuse|s3fs|gcsfuse|curlftpfs|smbnetfs|"
    r"google-drive-ocamlfuse|onedriver)"
)
# The name that each service gives its folder. Case counts: recordings often arrive in a "dropbox".
_SYNCED_NAMES = {
    "OneDrive": re.compile(r"OneDrive( ?- ?.+)?"),
    "Dropbox": re.compile(r"(.+ )?Dropbox( \(.+\))?"),
    "iCloud": re.compile(r"iCloud ?Drive|Mobile Documents"),
    "Google Drive": re.compile(r"Google ?Drive(-.+)?|My Drive( \(.+\))?|Shared drives"),
    "Nextcloud": re.compile(r"Nextcloud"),
}
# What each keeps at the top of its folder, however that is named.
_SYNCED_MARKS = {
    ".dropbox.cache": "Dropbox",
    ".tmp.driveupload": "Google Drive",
    ".shortcut-targets-by-id": "Google Drive",
    ".stfolder": "Syncthing",
    ".nextcloudsync.log": "Nextcloud",
}
_ONEDRIVE_VARIABLES = "OneDrive", "OneDriveCommercial", "OneDriveConsumer"


def why_not_local(path: Path) -> str | None:
    """Such as "on a network share". `path` need not exist yet."""
    path = Path(os.path.realpath(path))  # On Windows this turns a mapped drive into \\SERVER\SHARE.
    if on_network(path):
        return "on a network share"
    service = next(_syncing(path), None)
    return service and f"in a folder that {service} syncs"


def on_network(path: PurePath) -> bool:
    if path.drive:
        return bool(re.match(r"\\\\(?![?.]\\)|\\\\\?\\UNC\b", path.drive))

    mounts = {}
    with suppress(OSError):  # Some sandboxes hide them.
        mounts = {PurePath(each.mountpoint): each.fstype for each in psutil.disk_partitions(all=True)}
    kind = next((mounts[folder] for folder in (path, *path.parents) if folder in mounts), "")
    return bool(_NETWORK_FILE_SYSTEM.fullmatch(kind))


def _syncing(path: Path) -> Iterator[str]:
    onedrives = [Path(os.path.realpath(os.environ[name])) for name in _ONEDRIVE_VARIABLES if os.getenv(name)]
    for folder in (path, *path.parents):
        yield from (service for service, name in _SYNCED_NAMES.items() if name.fullmatch(folder.name))
        if folder in onedrives:
            yield "OneDrive"
        if folder.parent.parts[-2:] == ("Library", "CloudStorage"):
            yield folder.name.partition("-")[0]
        with suppress(OSError):
            yield from (service for mark, service in _SYNCED_MARKS.items() if (folder / mark).exists())
            if (folder / ".dropbox").is_file():  # As a folder, it holds Dropbox's own settings.
                yield "Dropbox"
            # When macOS syncs these two, they stay where they are, and iCloud's folder gets a link to each.
            link = folder.parent / "Library/Mobile Documents/com~apple~CloudDocs" / folder.name
            if folder.name in ("Desktop", "Documents") and link.is_symlink():
                yield "iCloud"
