import json

import pytest

from engine.errors import EarmarkError
from engine.preferences import Preferences


def test_values_outlast_the_program():
    Preferences().set("theme", "dark")
    assert Preferences().get("theme", "system") == "dark"


def test_a_value_of_another_type_gives_the_default():
    settings = Preferences()
    settings.set("speed", "fast")
    settings.set("step", 2)
    assert settings.get("speed", 1.0) == 1.0
    assert settings.get("step", 1.0) == 2.0


def test_two_windows_keep_each_others_changes():
    first, second = Preferences(), Preferences()
    first.set("theme", "dark")
    second.set("speed", 1.5)
    assert (Preferences().get("theme", ""), Preferences().get("speed", 1.0)) == ("dark", 1.5)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_by_notepad_is_read(tmp_path, encoding):
    path = tmp_path / "settings.json"
    path.write_text('{"version": 1,\r\n"values": {"doctor": "Müller"}}', encoding=encoding)
    assert Preferences(path).get("doctor", "") == "Müller"


@pytest.mark.parametrize("content", [b"", b"{", b"[]", b'{"version": "x", "values": 3}', b"\xff\x00\xfe"])
def test_a_damaged_file_is_set_aside(tmp_path, content):
    path = tmp_path / "settings.json"
    path.write_bytes(content)
    assert "damaged" in Preferences(path).problem
    assert path.with_suffix(".damaged").read_bytes() == content


def test_a_newer_file_is_refused(tmp_path):
    path = tmp_path / "settings.json"
    path.write_text(json.dumps({"version": 99, "values": {}}))
    with pytest.raises(EarmarkError, match="newer"):
        Preferences(path)


def test_a_value_that_cannot_be_saved_still_holds(tmp_path):
    (tmp_path / "file").touch()
    settings = Preferences(tmp_path / "file" / "settings.json")
    settings.set("theme", "dark")
    assert settings.get("theme", "") == "dark"
    assert "could not be saved" in settings.problem
