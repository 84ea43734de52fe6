import shutil
import subprocess

import pytest
from PySide6.QtPrintSupport import QPrinter

from engine.office.export.letter import Letter
from gui.export.printing import print_letters


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
def test_every_line_is_printed_once_and_every_page_names_the_patient(tmp_path):
    lines = [f"<i>n{number}x</i>" for number in range(70)]
    fields = [("Patient", "<b>Doe</b>")]
    letter = Letter(b"", ["Mill Lane Clinic"], "LETTER", fields, [], lines, ["Dr. Lee"], "Doe, Job 1", "A4")
    printer = QPrinter()
    printer.setOutputFileName(str(tmp_path / "printed.pdf"))
    assert print_letters(printer, [letter, letter])
    pages = subprocess.check_output(["pdftotext", "-raw", tmp_path / "printed.pdf", "-"], text=True).split(
        "\f"
    )[:-1]
    assert len(pages) == 4
    assert all("Doe, Job 1" in page for page in pages)
    assert "<b>Doe</b>" in pages[2] and "Page 2 of 2" in pages[3]
    assert [word for word in "\n".join(pages[:2]).split() if word.startswith("<i>")] == lines
