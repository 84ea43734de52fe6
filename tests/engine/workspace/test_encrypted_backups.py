import hashlib
import tempfile
import unicodedata

import pytest

from engine.errors import Cancelled, EarmarkError
from engine.progress import Progress
from engine.workspace.backups import back_up, restore
from engine.workspace.copying import _checksum, filling
from engine.workspace.encryption import read_passphrase
from engine.workspace.records import Audio
from engine.workspace.store import Workspace
from tests.engine.workspace.test_backups import SOUND, check_copy, fill

PHRASE = "vier Wörter und mehr"


@pytest.fixture(scope="module")
def backed_up(tmp_path_factory):
    folder = tmp_path_factory.mktemp("backed-up")
    with Workspace(folder / "first") as first:
        jobs = fill(first, folder)
        assert back_up(first.location, folder / "office.backup", passphrase=PHRASE).endswith("encrypted.")
        yield first, folder / "office.backup", jobs


def test_it_restores_whole_with_the_passphrase_as_a_mac_types_it(backed_up, location):
    first, file, jobs = backed_up
    assert "1 dictation, 2 reports and 1 model" in restore(
        location, file, unicodedata.normalize("NFD", PHRASE.replace(" ", "\xa0"))
    )
    assert check_copy(first, location, *jobs)


def test_a_wrong_passphrase_or_file_is_named_and_leaves_the_workspace_empty(backed_up, tmp_path):
    first, file, jobs = backed_up
    whole, bad, new = file.read_bytes(), tmp_path / "bad", str(tmp_path / "new")

    def resealed(body):
        return body + whole[-48:-32] + hashlib.sha256(body).digest()

    for data, phrase, message in (
        (whole, None, "is encrypted"),
        (whole, "another passphrase", "not the passphrase"),
        (whole[:-70_000], PHRASE, "cut short"),
        (whole[:90] + b"rot" + whole[93:], PHRASE, "damaged"),
        (resealed(whole[:-100] + b"rot" + whole[-97:-48]), PHRASE, "damaged"),
        (resealed(whole[:-70_000]), PHRASE, "damaged"),
    ):
        bad.write_bytes(data)
        with pytest.raises(EarmarkError, match=message):
            restore(new, bad, phrase)
    restore(new, file, PHRASE)
    assert check_copy(first, new, *jobs)


def test_only_the_same_workspace_and_passphrase_replace_it(backed_up, tmp_path):
    first, file, _ = backed_up
    (copy := tmp_path / "copy").write_bytes(file.read_bytes())
    with Workspace(tmp_path / "other") as other:
        other.dictations.add("visit", "Dr. Lee", Audio(b"sound", 1.0))
    for source, phrase, message in (
        (other, PHRASE, "another workspace"),
        (first, None, "is encrypted"),
        (first, "a slip of the finger", "not the passphrase"),
        (first, "", "12 characters"),
    ):
        with pytest.raises(EarmarkError, match=message):
            back_up(source.location, copy, True, phrase)
    assert copy.read_bytes() == file.read_bytes()
    back_up(first.location, copy, True, PHRASE)
    assert copy.read_bytes() != file.read_bytes()


def test_nothing_plain_is_on_disk_at_any_moment_and_stopping_leaves_nothing(backed_up, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    sizes = []

    class Looking(Progress):
        def update(self, stage, *_):
            (written,) = (file.read_bytes() for file in tmp_path.iterdir())
            sizes.append(len(written))
            assert not any(plain in written for plain in (SOUND[:64], b"Lamictal", b"dictations"))
            if stage.startswith("Checking"):
                raise Cancelled

    with pytest.raises(Cancelled):
        back_up(backed_up[0].location, tmp_path, passphrase=PHRASE, progress=Looking())
    assert max(sizes) > len(SOUND) and not list(tmp_path.iterdir())


def test_rows_of_an_older_schema_are_migrated_and_a_newer_is_refused(workspace):
    with pytest.raises(EarmarkError, match="newer Earmark"), filling(workspace.database) as filler:
        filler.add(("start", 999, {}))
    row = (7, "Dr. Lee", "dr. lee")
    with filling(workspace.database) as filler:
        filler.add(("start", 8, {"doctors": 1}))
        filler.add(("table", "doctors", ["id", "name", "key"]))
        filler.add(("rows", [row]))
        filler.add(("end", hex(_checksum(row)), 7))
        filler.add(("done",))
    job = workspace.dictations.add("visit", "dr lee", Audio(b"sound", 1.0))
    assert workspace.dictations.get(job).doctor == "Dr. Lee"  # By a table that the migration fills.


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_passphrase_file_as_editors_save_it(tmp_path, encoding):
    (file := tmp_path / "phrase").write_bytes(f"{PHRASE} \r\n\r\n".encode(encoding))
    assert read_passphrase(file) == PHRASE


@pytest.mark.parametrize("data", [b"", PHRASE.encode("cp1252"), b"Our passphrase\nis on this line"])
def test_a_passphrase_file_that_is_in_doubt_is_refused(tmp_path, data):
    (file := tmp_path / "phrase").write_bytes(data)
    with pytest.raises(EarmarkError, match="on one line"):
        read_passphrase(file)
