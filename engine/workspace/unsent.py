"""Edits that the database has not taken yet, in a private file for each window and dictation."""

import json
import zlib
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from engine.files import JsonFormat, write_private
from engine.workspace.records import Position, Snapshot, TruthKind, WorkspaceError

_FORMAT_VERSION = 2


@dataclass(frozen=True)
class Unsent:
    """Edits that were set aside, with the `revision` and `audio_fingerprint` that they were made to."""

    author: str
    revision: int
    audio_fingerprint: str
    snapshot: Snapshot
    position: Position
    keep: bool


class UnsentFile:
    """One window's file of edits. It holds a lock beside it, which the system frees however it ends."""

    def __init__(self, folder: Path, dictation_id: int, token: str) -> None:
        from filelock import FileLock

        refusal = f"Job {dictation_id} has edits that only a newer Earmark can send."
        self._format = JsonFormat(_FORMAT_VERSION, refusal, "format", key_last=True, error=WorkspaceError)
        self.dictation_id, self.token = dictation_id, token
        self.path = folder / "unsent" / f"{dictation_id}.{token}.edits"
        self._new = self.path.with_suffix(".new")
        self._lock = FileLock(self.path.with_suffix(".lock"), mode=0o600, thread_local=False, blocking=False)

    def hold(self) -> bool:
        """False while another window holds it."""
        try:
            self.path.parent.mkdir(mode=0o700, exist_ok=True)
            self._lock.acquire()
        except OSError as error:  # Being unable to write here must not stop work on a server.
            return not isinstance(error, TimeoutError)
        return True

    def let_go(self) -> None:
        self._lock.release(force=True)
        with suppress(OSError):
            Path(self._lock.lock_file).unlink()

    def abandoned(self) -> bool:
        if free := self.hold():
            self.let_go()
        return free

    def write(self, edits: Unsent) -> None:
        header = asdict(replace(edits, snapshot=replace(edits.snapshot, state=None)))
        data = zlib.compress(self._format.dumps(header) + b"\n" + (edits.snapshot.state or b""), 1)
        try:
            write_private(self.path, data, unfinished=self._new)
        except OSError as error:
            raise WorkspaceError(f"Cannot write to {self.path.parent}: {error.strerror}.") from None

    def read(self) -> Unsent | None:
        try:
            line, _, state = zlib.decompress(self.path.read_bytes()).partition(b"\n")
        except FileNotFoundError:
            return None
        except zlib.error:
            aside = self.path.replace(self.path.with_suffix(".damaged"))
            raise WorkspaceError(
                f"The unsent edits to job {self.dictation_id} are damaged, and were set aside as {aside}."
            ) from None
        fields = self._format.loads(line)
        text, position = fields.pop("snapshot"), Position(**fields.pop("position"))
        kind = text["truth_kind"] and TruthKind(text["truth_kind"])
        snapshot = Snapshot(**text | {"state": state, "truth_kind": kind})
        if "source_model" not in text:
            snapshot = _with_origin(snapshot)
        return Unsent(snapshot=snapshot, position=position, **fields)

    def discard(self) -> None:
        for path in (self._new, self.path):
            path.unlink(missing_ok=True)


def _with_origin(snapshot: Snapshot) -> Snapshot:
    """Format 1 did not say where a truth came from or what it covers, but its document (version 1) does.

    That is read by hand, since every command loads this module and few need the document's.
    """
    try:
        header, _anchors, draft, *_ = (snapshot.state or b"").split(b"\n")
        state, drafted_seconds = json.loads(header)["state"], json.loads(draft)[-1]
    except (ValueError, KeyError):
        return snapshot
    if state["written_elsewhere"]:
        return snapshot
    whole = state["complete"] or snapshot.truth_kind is TruthKind.VERIFIED
    return replace(snapshot, source_model=state["model"], covered_seconds=None if whole else drafted_seconds)


def unsent_files(folder: Path) -> list[UnsentFile]:
    found = (path.name.split(".") for path in (folder / "unsent").glob("[0-9]*.*.*"))
    owners = {
        (int(name[0]), name[1]) for name in found if name[0].isdecimal() and name[2] in ("edits", "new")
    }
    return [UnsentFile(folder, *owner) for owner in sorted(owners)]
