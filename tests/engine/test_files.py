import pytest

from engine.errors import EarmarkError
from engine.files import JsonFormat, built_once, private_file, write_private


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    write_private(tmp_path / "file", b"old")
    with pytest.raises(ZeroDivisionError), private_file(tmp_path / "file") as file:
        file.write(b"new")
        raise ZeroDivisionError
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_chosen_unfinished_name_replaces_what_a_killed_writer_left(tmp_path):
    (tmp_path / "file.new").write_bytes(b"half of something longer")
    write_private(tmp_path / "file", b"whole", unfinished=tmp_path / "file.new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"file": b"whole"}


def test_a_file_is_built_again_only_for_a_new_version_new_data_or_damage(tmp_path, monkeypatch):
    monkeypatch.setenv("EARMARK_CACHE", str(tmp_path / "cache"))
    data, builds = tmp_path / "data.txt", []

    def built(version):
        def build(target):
            builds.append(target.write_text(data.read_text().upper()))

        path = built_once("upper.txt", [data], build, version=version)
        assert path.read_text() == data.read_text().upper()
        return path

    data.write_text("aspirin")
    assert built(1) == built(1) and len(builds) == 1
    assert built(2) != built(1) and len(builds) == 2
    data.write_text("heparin")
    built(2).write_text("HEPARIM")
    built(2)
    assert len(builds) == 4


def test_json_carries_its_version_and_a_newer_one_is_refused():
    first, second = JsonFormat(1, "Please upgrade."), JsonFormat(2, "")
    assert first.dumps({"a": 1}) == b'{"version": 1, "a": 1}'
    assert JsonFormat(1, "", "format", key_last=True).dumps({"a": 1}) == b'{"a": 1, "format": 1}'
    assert second.loads(first.dumps({"a": 1})) == {"a": 1}
    assert first.loads(None) == {}
    with pytest.raises(EarmarkError, match="Please upgrade"):
        first.loads(second.dumps({}))


@pytest.mark.parametrize("stored", [b"[1]", b"{}", b'{"version": "1"}', b'{"vers', b"\xff"])
def test_damaged_json_is_a_value_error(stored):
    with pytest.raises(ValueError):
        JsonFormat(1, "").loads(stored)
