import gzip

import docx
import pytest

from engine.errors import EarmarkError
from engine.text import files
from engine.text.files import decode_text, read_text, text_files

REPORT = "PLAN: The patient’s café-au-lait spots; 37°C; 5 µg.\nRecheck in a week.\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_give_the_same_text(encoding, line_end):
    assert decode_text(REPORT.replace("\n", line_end).encode(encoding)) == REPORT


@pytest.mark.parametrize("text", ["5 µg", "37°C", "Sjögren", ""])
def test_a_short_western_text_is_not_taken_for_another_script(text):
    assert decode_text(text.encode("cp1252")) == text


@pytest.mark.parametrize("encoding", ["gb18030", "big5"])
def test_chinese(encoding):
    text = "病人今天早上感到腹部疼痛，我們安排了血液和尿液的分析，明天上午再看一次。\n" * 3
    assert decode_text(text.encode(encoding)) == text


def test_content_decides_the_format(tmp_path):
    document = docx.Document()
    document.add_paragraph("PLAN: Rest.")
    document.add_table(1, 2).rows[0].cells[1].text = "Aspirin 81 mg"
    document.save(tmp_path / "word.txt")
    (tmp_path / "rich.txt").write_bytes(gzip.compress(rb"{\rtf1\ansi {\b PLAN:} 37\'b0C\par Rest.}"))
    assert read_text(tmp_path / "word.txt").split() == ["PLAN:", "Rest.", "Aspirin", "81", "mg"]
    assert read_text(tmp_path / "rich.txt") == "PLAN: 37°C\nRest."


def test_an_emoji_in_rtf_is_one_character():
    assert files.text_of(rb"{\rtf1 Well \u-10179?\u-8704?}") == "Well 😀"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"%PDF-1.7", "PDF"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "old Word"),
        (b"PK\x03\x04 cut short", "damaged"),
        (gzip.compress(b"words " * 100)[:-12], "damaged"),
        (rb"{\rtf1 {\b x}", "damaged"),
        (b"RIFF\x24\x00\x00\x00WAVE", "not a text file"),
    ],
)
def test_other_files_are_refused_by_name_and_cause(tmp_path, content, cause):
    (tmp_path / "note.txt").write_bytes(content)
    with pytest.raises(EarmarkError, match=rf"note\.txt.*{cause}"):
        read_text(tmp_path / "note.txt")


def test_the_limit_holds_for_what_a_file_unpacks_to(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 1 << 20)
    (tmp_path / "big.txt.gz").write_bytes(gzip.compress(b" " * (2 << 20)))
    with pytest.raises(EarmarkError, match="more than 1 MB"):
        read_text(tmp_path / "big.txt.gz")


def test_folders_give_their_text_files_once(tmp_path):
    for name in ["b.TXT", "a/c.docx", "a/~$c.docx", "a/d.txt.gz", ".git/e.txt", "f.wav"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [path.name for path in text_files([tmp_path, tmp_path / "b.TXT"])] == [
        "c.docx",
        "d.txt.gz",
        "b.TXT",
    ]
    with pytest.raises(EarmarkError, match="no such file"):
        text_files([tmp_path / "missing"])
