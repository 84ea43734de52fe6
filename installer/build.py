"""Builds the Windows installer into dist/, on Debian.

.venv/bin/python installer/build.py [--quick]      --quick compresses less
"""

import importlib.util
import io
import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
import zipfile
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

import pefile
from PIL import ImageQt
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
INSTALLER = ROOT / "dist" / f"Earmark-{VERSION}-setup.exe"
SITE = "Lib/site-packages"

TOOLS = {
    "makensis": "Debian's nsis",
    "ld": "Debian's binutils",
    "apt-get": "Debian",
    "micromamba": "micromamba, from conda-forge",
}
# conda-forge's Python with what it links to. The Visual C++ runtime is why a PC needs no other.
RUNTIME = """
    python=3.11.16 bzip2=1.0.8 libexpat=2.8.1 libffi=3.7.0 liblzma=5.8.3 libsqlite=3.53.4 libzlib=1.3.2
    openssl=3.6.4 vc14_runtime=14.51.36247 vcomp14=14.51.36247
""".split()
PIP = "pip==26.2.1"
UNUSED = f"""
    DLLs/_test* DLLs/_tkinter* Lib/idlelib Lib/test Lib/tkinter Lib/turtle* {SITE}/bin
    {SITE}/numba/np/ufunc/tbbpool* {SITE}/numba/tests {SITE}/numpy/*/tests {SITE}/scipy/**/tests
    {SITE}/_sounddevice_data/*/*asio* {SITE}/_sounddevice_data/*/*arm64* {SITE}/_sounddevice_data/*/*32bit*
    {SITE}/onnx/backend/test {SITE}/reportlab/fonts/DarkGarden*
""".split()  # The ASIO builds of PortAudio are not free, and the font is under the GPL.
QT_PLUGINS = "iconengines imageformats platforms styles".split()
# FFmpeg's video encoders and meter, which Earmark never calls. x264 and x265 are under the GPL.
VIDEO = re.compile(r"lib(x264|x265|SvtAv1Enc|vmaf)-")
# Debian's packages of the libraries that wheels hold without their notices.
NOTICES = """
    libass-dev libavcodec-dev libdav1d-dev libflac-dev libfreetype-dev libfribidi-dev libharfbuzz-dev
    libjpeg62-turbo-dev libmp3lame-dev libmpg123-dev libogg-dev libopus-dev libpng-dev libpq-dev
    libsndfile1-dev libtiff-dev libunibreak-dev libvorbis-dev libvpl-dev libvpx-dev libwebp-dev
    mingw-w64-common nsis-common portaudio19-dev qt6-base-dev qt6-svg-dev
""".split()
# What every Windows 10 has. Wine has more, so it would not miss a runtime that we left out.
WINDOWS = re.compile(
    r"""(api-ms-win-.*|advapi32|authz|avicap32|bcrypt|bcryptprimitives|cabinet|cfgmgr32|combase|comctl32
    |comdlg32|crypt32|d2d1|d3d9|d3d11|d3d12|d3dcompiler_47|dbghelp|dnsapi|dwmapi|dwrite|dxgi|gdi32|icuuc|imm32
    |iphlpapi|kernel32|mpr|msi|mscms|msvcrt|ncrypt|netapi32|ntdll|ole32|oleaut32|pdh|powrprof|propsys|psapi
    |rpcrt4|secur32|setupapi|shell32|shlwapi|ucrtbase|uiautomationcore|user32|userenv|usp10|uxtheme|version
    |winhttp|winmm|winspool|wldap32|ws2_32|wsock32|wtsapi32)\.(dll|drv)""",
    re.VERBOSE,
)


def run(*command: str | Path, cwd: Path = ROOT) -> None:
    if subprocess.call(command, cwd=cwd):
        sys.exit(f"{command[0]} failed.")


def remove(paths: Iterable[Path]) -> None:
    for path in list(paths):
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def imports(program: Path) -> dict[str, list[str]]:
    """The names that it takes from each DLL as it loads."""
    with pefile.PE(program, fast_load=True) as parsed:
        parsed.parse_data_directories([pefile.DIRECTORY_ENTRY["IMAGE_DIRECTORY_ENTRY_IMPORT"]])
        return {
            dll.dll.decode(): [each.name.decode() for each in dll.imports if each.name]
            for dll in getattr(parsed, "DIRECTORY_ENTRY_IMPORT", [])
        }


def write_forwarding_dll(dll: Path, forwards: dict[str, str]) -> None:
    """One with no code: each of its names stands for another library's `LIBRARY.NAME`."""
    with tempfile.NamedTemporaryFile("w", suffix=".def") as definition:
        lines = (f"{name}={target}" for name, target in forwards.items())
        print(f'LIBRARY "{dll.name}"', "EXPORTS", *lines, sep="\n", file=definition, flush=True)
        dll.unlink(missing_ok=True)
        options = "-m i386pep --shared -e 0 --enable-auto-image-base --no-insert-timestamp".split()
        run("ld", *options, "-o", dll, definition.name)


def conda_packages(prefix: Path, *packages: str) -> None:
    options = "--yes --quiet --no-deps --platform win-64 --override-channels --channel conda-forge".split()
    run("micromamba", "create", *options, "--prefix", prefix, *packages)


def add_libraries(runtime: Path, *requirements: str) -> None:
    """Their Windows wheels, in the tested versions."""
    options = "--quiet --python-platform x86_64-pc-windows-msvc --python-version 3.11 --link-mode copy"
    places = "--target", runtime / SITE, "--constraints", "resources/constraints.txt"
    run(sys.executable, "-m", "uv", "pip", "install", *options.split(), *places, *requirements)


def add_python(runtime: Path, conda: Path) -> None:
    conda_packages(conda, *RUNTIME)
    for folder in ("DLLs", "Lib"):
        shutil.copytree(conda / folder, runtime / folder, ignore=shutil.ignore_patterns("*.pdb", "*.pyc"))
    for file in (*conda.glob("Library/bin/*.dll"), *conda.glob("*.dll"), *conda.glob("python*.exe")):
        shutil.copy(file, runtime)
    # With this file, Python ignores the PC's other Pythons, its PYTHONPATH and the current folder.
    (runtime / "python311._pth").write_text("DLLs\nLib\nimport site\n")


def add_earmark(runtime: Path, work: Path) -> None:
    run(sys.executable, "-m", "uv", "build", "--quiet", "--wheel", "--out-dir", work)
    add_libraries(runtime, f"{next(work.glob('earmark-*.whl'))}[postgres]", PIP)
    remove(runtime.glob(f"{SITE}/earmark-*/direct_url.json"))  # It names this machine's folder.
    for pattern in UNUSED:
        remove(runtime.glob(pattern))


def trim_qt(site: Path) -> None:
    """To the modules that Earmark imports, which are under the LGPL. Some others are under the GPL alone."""
    source = "".join(file.read_text("utf-8") for file in site.glob("gui/**/*.py"))
    modules = {"Test", *re.findall(r"PySide6\.Qt(\w+)", source)}  # Test, so that a copy can be tested.
    kept = {"plugins", "support", "pyside6.abi3.dll"}
    kept |= {name for module in modules for name in (f"Qt{module}.pyd", f"Qt6{module}.dll")}
    qt = site / "PySide6"
    remove(each for each in qt.iterdir() if each.name not in kept and each.suffix != ".py")
    remove(each for each in qt.glob("plugins/*") if each.name not in QT_PLUGINS)
    remove([qt / "plugins/imageformats/qpdf.dll"])


def blank_video_encoders(libraries: Path) -> None:
    """FFmpeg does not load without them, so each becomes an empty DLL with the same names."""
    wanted: dict[str, dict[str, str]] = {}
    for library in libraries.glob("av*.dll"):
        for dll, names in imports(library).items():
            if VIDEO.match(dll):
                wanted.setdefault(dll, {}).update(dict.fromkeys(names, "msvcrt.abort"))
        if b"license: GPL" in library.read_bytes():
            sys.exit(f"{library.name} is now under the GPL, which the installer does not meet.")
    remove(each for each in libraries.iterdir() if VIDEO.match(each.name))
    for dll, forwards in wanted.items():
        write_forwarding_dll(libraries / dll, forwards)


def require_self_contained(runtime: Path) -> None:
    programs = [file for file in runtime.rglob("*") if file.suffix.lower() in (".dll", ".pyd", ".so")]
    if foreign := [file.name for file in programs if file.suffix == ".so"]:
        sys.exit(f"{foreign[0]} was built for Linux: its package has no wheel for Windows.")
    bundled = {file.name.lower() for file in programs}
    lacking = {
        f"{program.name} needs {dll}"
        for program in programs
        for dll in map(str.lower, imports(program))
        if dll not in bundled and not WINDOWS.fullmatch(dll)
    }
    if lacking:
        sys.exit("Neither bundled nor known to be part of Windows:\n" + "\n".join(sorted(lacking)))


def write_command(site: Path, command: Path) -> None:
    """As pip makes one: its launcher, a line that names Python, and a zipped script."""
    script = io.BytesIO()
    with zipfile.ZipFile(script, "w") as archive:
        archive.writestr("__main__.py", "from main import main\nmain()\n")
    launcher = (site / "pip/_vendor/distlib/t64.exe").read_bytes()
    command.parent.mkdir()
    command.write_bytes(launcher + b"#!<launcher_dir>\\..\\runtime\\python.exe\n" + script.getvalue())


def write_icon(icon: Path) -> None:
    pictures = []
    for side in (256, 64, 48, 32, 24, 16):
        reader = QImageReader(str(ROOT / "resources/icons/earmark.svg"))
        reader.setScaledSize(QSize(side, side))
        pictures.append(ImageQt.fromqimage(reader.read()))
    pictures[0].save(icon, sizes=[each.size for each in pictures], append_images=pictures[1:])


def write_licences(folder: Path, site: Path, conda: Path, debian: Path) -> None:
    """Each part's own licence files, and a list of the parts with their versions."""
    shutil.copytree("/usr/share/common-licenses", folder / "common-licenses")
    parts = []
    for record in conda.glob("conda-meta/*.json"):
        package = json.loads(record.read_bytes())
        parts.append(f"{package['name']} {package['version']}: {package['license']}")
        if (texts := Path(package["extracted_package_dir"], "info/licenses")).is_dir():
            shutil.copytree(texts, folder / package["name"])
    for wheel in metadata.distributions(path=[str(site)]):
        about = wheel.metadata
        stated = about.get_all("License-Expression") or about.get_all("License") or [""]
        short = 0 < len(stated[0]) < 60
        parts.append(f"{wheel.name} {wheel.version}: {stated[0] if short else 'see its folder'}")
        for file in wheel.files or []:
            named = re.search("licen[cs]e|copying|notice", str(file), re.I)
            if named and file.suffix not in (".py", ".pyi") and (site / file).is_file():
                copy = folder / wheel.name / "-".join(file.parts[1:][-3:] or file.parts)
                copy.parent.mkdir(exist_ok=True)
                shutil.copy(site / file, copy)
        if not (folder / wheel.name).is_dir():
            sys.exit(f"{wheel.name} comes with no licence file.")
    for made in (debian, folder / "native"):
        made.mkdir()
    run("apt-get", "download", "-qq", "-o", "APT::Sandbox::User=root", *NOTICES, cwd=debian)
    for name in NOTICES:
        packed = subprocess.check_output(["dpkg-deb", "--fsys-tarfile", *debian.glob(f"{name}_*.deb")])
        with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
            notice = archive.extractfile(f"./usr/share/doc/{name}/copyright")
            assert notice
            (folder / "native" / f"{name.removesuffix('-dev')}.txt").write_bytes(notice.read())
    listed = "".join(f"  {part}\n" for part in sorted(parts, key=str.lower))
    (folder / "README.txt").write_text((HERE / "licences.txt").read_text() + listed, newline="\r\n")


def build(quick: bool) -> None:
    lacking = [source for tool, source in TOOLS.items() if not shutil.which(tool)]
    if lacking or not importlib.util.find_spec("uv"):
        sys.exit(f"Install {'; '.join(lacking or ['the test extra'])} first.")
    INSTALLER.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        runtime = work / "runtime"
        site = runtime / SITE
        add_python(runtime, work / "conda")
        add_earmark(runtime, work)
        trim_qt(site)
        blank_video_encoders(site / "av.libs")
        require_self_contained(runtime)
        write_command(site, work / "bin/earmark.exe")
        write_icon(runtime / "earmark.ico")
        shutil.copy(HERE / "user_path.py", runtime)
        write_licences(work / "licences", site, work / "conda", work / "debian")
        compressor = "zlib" if quick else "/SOLID lzma"
        given = {"VERSION": VERSION, "FILES": work, "OUT": INSTALLER, "COMPRESSOR": compressor}
        run("makensis", "-V2", "-WX", *(f"-D{name}={given[name]}" for name in given), HERE / "earmark.nsi")


if __name__ == "__main__":
    if sys.argv[1:] not in ([], ["--quick"]):
        sys.exit(__doc__)
    build(quick=bool(sys.argv[1:]))
    print(INSTALLER)
