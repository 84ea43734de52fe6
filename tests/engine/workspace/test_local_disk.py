from pathlib import PureWindowsPath

from engine.workspace.local_disk import on_network, why_not_local


def test_links_are_followed_and_look_alikes_are_local(tmp_path):
    (icloud := tmp_path / "Library/Mobile Documents/com~apple~CloudDocs").mkdir(parents=True)
    (tmp_path / ".dropbox").mkdir()
    for local in ("Documents", "dropbox", "OneDriveBackups", "drive"):
        assert why_not_local(tmp_path / local / "office") is None
    (tmp_path / "link").symlink_to(icloud)
    (icloud / "Documents").symlink_to(tmp_path / "Documents")
    for synced in ("link", "Documents"):
        assert "iCloud" in why_not_local(tmp_path / synced / "office")


def test_windows_shares_are_told_from_disks():
    assert all(on_network(PureWindowsPath(each)) for each in (r"\\nas\office\a", r"\\?\UNC\nas\office\a"))
    assert not any(on_network(PureWindowsPath(each)) for each in (r"C:\office", r"\\?\C:\office"))
