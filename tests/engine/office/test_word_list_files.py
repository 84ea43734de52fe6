"""A word list comes in clean, or not at all."""

import docx
import openpyxl
import pytest

from engine.draft import Term
from engine.errors import EarmarkError
from engine.office.word_lists import parse_terms, read_terms

TERMS = [Term("Xarelto", ("za rel toe",)), Term("Eliquis")]


@pytest.mark.parametrize(
    "text",
    [
        "Name,Term,Sounds like\nDr. Lee,Xarelto,za rel toe\nDr. Kim,Eliquis,",
        "Name;Drug name;How it sounds\nDr. Lee;Xarelto;za rel toe\nDr. Kim;Eliquis;",
        "Term,Heard as\nXarelto,za rel toe\nEliquis",
        "Words, May\nMisheard as|Correct spelling\nza rel toe|Xarelto\n|Eliquis",
        "Term,Sounds like\nCardiology:,\nXarelto,za rel toe\nTERM,SOUNDS LIKE\nEliquis,",
        "@Version=Plato-UTF8\nXarelto\\\\za rel toe\nEliquis",
    ],
)
def test_columns_are_found_by_their_headings(text):
    assert parse_terms(text) == TERMS


@pytest.mark.parametrize(
    "text",
    [
        "Cardiology drugs 2026\n\nDrug\nXarelto\nEliquis",
        "Dr. Lee's word list\nXarelto\n\nEliquis",
        "Our drugs\n\nXarelto\nEliquis",
        "Old:\nXarelto\n-----\n[New]\n== Newer ==\nEliquis",
        "Cardiology drugs\nXarelto\n\nHematology drugs\nEliquis",
        "Ours\nName,Term,Notes\nDr. Lee,Xarelto,new\nDr. Kim,Eliquis,",
        "#LID 1033\nXarelto\nEliquis",
    ],
)
def test_headings_are_not_terms(text):
    assert parse_terms(text) == [Term("Xarelto"), Term("Eliquis")]


@pytest.mark.parametrize("first", ["Xarelto", "slurred words"])
def test_terms_are_not_headings(first):
    texts = [first, "long terms care", "word salad", "Slurred words", "lay terms", "Eliquis"]
    assert parse_terms("\n".join(texts)) == list(map(Term, texts))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Term,Sounds like\n1,25-dihydroxyvitamin D,one twenty five", "line 2.*quotation marks"),
        ("Term,Sounds like\n1,25-dihydroxyvitamin D", "line 2.*quotation marks"),
        ("Term,Sounds like,\nSmith, Jr.,smith junior", "line 2.*quotation marks"),
        ("Term,Comes out as\nXarelto,za rel toe", '"Comes out as" is not a heading'),
        ("Brand name,Generic name\nXarelto,rivaroxaban", "could be the terms"),
        ("Slurred words\nXarelto", "line 1.*a heading or a term"),
        ("Xarelto\n\nNEUROLOGY\nKeppra", "line 3.*a heading or a term"),
        ("Xarelto\nEliquis\nDrug\nKeppra", "line 3.*a heading or a term"),
        ("Eliquis\nXarelto - za rel toe", "line 2 has several entries"),
        ("Xarelto (za rel toe)", "line 1 has several entries"),
        ("Xarelto\nslurred words, lay terms", "line 2 has several entries"),
    ],
)
def test_a_doubtful_list_is_refused(text, cause):
    with pytest.raises(EarmarkError, match=cause):
        parse_terms(text)


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["Ours"],
        [],
        ["Term", "Sounds like"],
        ["Xarelto\xa0", "za rel toe"],
        ["Eliquis"],
        ["1,25-D"],
    ):
        book.active.append(row)
    other = book.create_sheet("Kim")
    book.save(file := tmp_path / "words.xlsx")
    assert read_terms(file) == [*TERMS, Term("1,25-D")]
    other.append(["Keppra"])
    book.save(file)
    with pytest.raises(EarmarkError, match=r"several sheets \(Sheet, Kim\)"):
        read_terms(file)


def test_a_table_in_word_under_a_page_header(tmp_path):
    document = docx.Document()
    document.sections[0].footer.paragraphs[0].text = "Valley Clinic"
    cells = [cell for row in document.add_table(3, 2).rows for cell in row.cells]
    for cell, text in zip(cells, ["Term", "Sounds like", "Xarelto", "za rel toe", "Eliquis"], strict=False):
        cell.text = text
    document.save(tmp_path / "words.docx")
    assert read_terms(tmp_path / "words.docx") == TERMS


@pytest.mark.parametrize("command", [["list"], ["remove", "Xarelto"]])
def test_no_workspace_is_made_by_looking(earmark, tmp_path, command):
    assert earmark("words", *command, "--workspace", tmp_path / "typo").returncode == 1
    assert not (tmp_path / "typo").exists()
