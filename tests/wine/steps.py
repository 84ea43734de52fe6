"""An office PC's life under wine, in order: install, draft, edit, export, upgrade, uninstall.

.ci/windows builds the installer and runs this. Each step goes on from the one before.
"""

import hashlib
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import docx
import psutil
import pytest
import soundfile

from engine.acoustic.installation import CTC, TRANSDUCER
from installer.build import INSTALLER, ROOT, SITE, add_libraries
from tests.wine.prefix import new_prefix, wait_for

ENTRY = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall\Earmark"
IN_USE, FOLDER_TAKEN = 4, 5
# Longer than NSIS's strings, and with a variable that must stay one.
USERS_PATH = ";".join([r"%USERPROFILE%\tools", *(rf"C:\Other programs\number {n}" for n in range(50))])
TYPED = "seen with her daughter"
FILES_AND_LOCKS = """
    tests/test_windows.py
    tests/engine/test_files.py
    tests/engine/test_paths.py
    tests/engine/workspace/test_opening.py
    tests/engine/workspace/test_safe_storage.py
    tests/gui/test_other_systems.py::test_a_patients_folder_does_not_stay_in_the_registry
""".split()


class PC:
    def __init__(self, prefix):
        self.prefix, self.wine = prefix, prefix.wine
        self.program = prefix.home / "AppData/Local/Programs/Earmark"
        self.site = self.program / "runtime" / SITE
        self.released = prefix.home / "AppData/Local/earmark"
        self.speech = self.released / "Cache/speech"
        self.shortcut = prefix.home / "AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Earmark.lnk"
        self.stick = prefix.folder / "USB stick"
        self.stick.mkdir()
        self.setup = Path(shutil.copy(INSTALLER, self.stick))
        self.uninstaller = self.program / "Uninstall Earmark.exe"

    def install(self, *options, status=0):
        self.wine(self.setup, "/S", *options, seconds=400, status=status)

    def earmark(self, *arguments, **options):
        return self.wine(self.program / "bin/earmark.exe", *arguments, **{"seconds": 300} | options)

    def record(self, name, seconds):
        speech, rate = soundfile.read(ROOT / "tests/speech/sayings.opus")
        soundfile.write(self.prefix.folder / name, speech[: seconds * rate], rate)

    def report(self, job):
        return self.earmark("export", str(job), "--format", "body")

    def users_path(self):
        listed = self.wine("reg", "query", r"HKCU\Environment", "/v", "Path")
        return re.search(r"REG_EXPAND_SZ +(.*?)\r", listed)[1]

    def is_listed(self):
        return "DisplayName" in self.wine("reg", "query", ENTRY, status=None)

    def is_running(self):
        return any("pythonw.exe" in str(each.info["cmdline"]) for each in psutil.process_iter(["cmdline"]))

    def windows(self, title):
        return self.prefix.call("xdotool", "search", "--onlyvisible", "--name", title, status=None).split()

    def press(self, title, *action):
        (window,) = wait_for(title, lambda: self.windows(title), 120)
        self.prefix.call("xdotool", "windowfocus", "--sync", window, "sleep", "1", *action)

    def users_files(self):
        """All but the program, its shortcut and Windows's own temporary files."""
        others = self.program, self.shortcut, self.prefix.home / "Temp", self.released.with_name("Temp")
        return {
            file: file.stat().st_mtime_ns if self.speech in file.parents else _digest(file)
            for file in self.prefix.home.rglob("*")
            if file.is_file() and not any(map(file.is_relative_to, others))
        }


def _digest(file):
    return hashlib.sha256(file.read_bytes()).digest()


@pytest.fixture(scope="module")
def pc():
    with new_prefix() as prefix:
        yield PC(prefix)


def test_a_folder_with_another_programs_files_is_refused(pc):
    theirs = pc.prefix.drive / "theirs/runtime/notes.txt"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("kept")
    pc.install(r"/D=C:\theirs", status=FOLDER_TAKEN)
    assert [*theirs.parents[1].rglob("*")] == [theirs.parent, theirs]
    assert not pc.is_listed()


def test_a_silent_install_takes_a_speech_model_from_beside_it(pc):
    (pc.stick / "parakeet-ctc-0.6b").symlink_to(CTC.published_folder())
    shutil.copytree(TRANSDUCER.folder, pc.speech / TRANSDUCER.key)  # The second is as Linux built it.
    pc.install()
    (pc.stick / "parakeet-ctc-0.6b").unlink()
    assert all((pc.speech / CTC.key / name).is_file() for name in CTC.built)
    assert pc.is_listed()
    for named in ("pythonw.exe", "earmark.ico"):
        assert named.encode("utf-16-le") in pc.shortcut.read_bytes()


def test_the_licences_are_there_and_gpl_code_is_not(pc):
    licences = pc.program / "licences"
    assert re.search(r"PySide6.Essentials 6\S+: LGPL-3.0", (licences / "README.txt").read_text(), re.I)
    for name in ("common-licenses/LGPL-3", "common-licenses/GPL-3", "earmark/licenses-LICENSE"):
        assert (licences / name).stat().st_size > 1000
    assert [file.stat().st_size < 10_000 for file in pc.site.glob("av.libs/libx26*")] == [True, True]
    assert not [*pc.program.rglob("icuuc*"), *pc.program.rglob("Qt6Quick*"), *pc.program.rglob("*-asio.dll")]


def test_the_command_is_on_the_path_and_ignores_other_pythons(pc):
    pc.record("visit.wav", seconds=16)
    (pc.prefix.folder / "engine.py").write_text("raise SystemExit('not ours')")
    command = "earmark import visit.wav --doctor Cardiology"
    pc.wine("cmd", "/c", *command.split(), PYTHONPATH=".", PYTHONHOME=r"C:\Python27")
    assert (pc.prefix.home / "Earmark Data/workspace/earmark.sqlite").is_file()


def test_a_recording_is_drafted(pc):
    assert "Job 1: " in pc.earmark("draft")
    assert "120/80" in pc.earmark("transcribe", "visit.wav")


def test_the_window_opens_from_the_start_menu_drafts_and_saves(pc):
    pc.record("call.wav", seconds=6)
    pc.earmark("import", "call.wav", "--doctor", "Cardiology")
    # Wine's `start` neither waits for a shortcut's program nor gives its status.
    pc.wine("start", pc.prefix.windows_path(pc.shortcut), status=None)
    wait_for("the window's own draft", lambda: "Waiting" not in pc.earmark("worklist", "--csv"), 300)
    assert pc.earmark("worklist", "--csv").count("Ready") == 2
    pc.press("^Worklist.*Earmark", "key", "ctrl+shift+n")
    pc.press("^Dictation 1.*Earmark", "sleep", "5", "type", f"{TYPED} ")
    pc.install(status=IN_USE)
    # In pieces, since wine quotes an argument with a space, and NSIS takes no quotes here.
    in_place = f"_?={pc.prefix.windows_path(pc.program)}".split(" ")
    pc.wine(pc.uninstaller, "/S", *in_place, status=IN_USE)
    assert pc.is_running()
    pc.press("^Dictation 1.*Earmark", "key", "ctrl+q")
    wait_for("the window and its engine to end", lambda: not pc.is_running(), 60)
    assert TYPED in pc.report(1).lower()


def test_reports_are_exported(pc):
    for form in ("pdf", "docx"):
        pc.earmark("export", "1", "--format", form, "--out", "reports")
    (pdf,), (word,) = (pc.prefix.folder.glob(f"reports/*.{form}") for form in ("pdf", "docx"))
    assert "120/80" in subprocess.check_output(["pdftotext", pdf, "-"], text=True)
    assert any("120/80" in paragraph.text for paragraph in docx.Document(word).paragraphs)


def test_an_extra_is_installed_into_the_installed_copy(pc):
    pc.earmark("setup", "--extra", "cluster")
    pc.wine(pc.program / "runtime/python.exe", "-c", "import distributed, psycopg, keyring")


def test_files_and_locking(pc):
    add_libraries(pc.program / "runtime", "pytest", "pytest-qt", "hypothesis")
    options = "-m pytest -q --tb=short -p no:cacheprovider".split()
    said = pc.wine(pc.program / "runtime/python.exe", *options, *FILES_AND_LOCKS, cwd=ROOT, seconds=600)
    print("Under wine:", said.splitlines()[-1])


def test_an_upgrade_replaces_the_program_and_nothing_else(pc):
    with tarfile.open(ROOT / "tests/released/9677981.tar.xz") as archive:
        archive.extractall(pc.prefix.folder / "released", filter="data")
    for place in (pc.released / "workspace", pc.program / "workspace"):
        shutil.copytree(pc.prefix.folder / "released/folder/workspace", place)
    dropped = pc.site / "engine/of_an_older_version.py"
    dropped.touch()
    pc.wine("reg", "add", r"HKCU\Environment", "/v", "Path", "/t", "REG_EXPAND_SZ", "/d", USERS_PATH, "/f")
    report = pc.report(1)
    before = pc.users_files()
    pc.install()
    assert pc.users_files() == before
    assert re.fullmatch(re.escape(USERS_PATH) + r";C:\\users\\[^;]*\\Programs\\Earmark\\bin", pc.users_path())
    assert not dropped.exists()
    assert "120/80" in report
    assert pc.report(1) == report


def test_uninstalling_removes_the_program_and_nothing_else(pc):
    before = pc.users_files()
    pc.wine(pc.uninstaller, "/S")
    wait_for("the uninstaller's copy to end", lambda: not pc.is_listed(), 120)
    assert (pc.users_files(), pc.users_path()) == (before, USERS_PATH)
    assert not pc.shortcut.exists()
    assert [each.name for each in pc.program.iterdir()] == ["workspace"]
    assert (pc.program / "workspace/earmark.sqlite").is_file()
