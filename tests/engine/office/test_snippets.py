import csv
import io
import itertools
import random

import docx
import openpyxl
import pytest

from engine.document.snippets import typed_abbreviation
from engine.errors import EarmarkError
from engine.office.export.tables import csv_bytes
from engine.office.snippets import SnippetIndex, current_index, export_table, import_snippets, save_snippet
from engine.workspace.snippets import OFFICE, Snippet, SnippetKind
from engine.workspace.store import Workspace

SHORT, NORMAL = SnippetKind
PAIRS = {"sob": "shortness of breath", "aox": "alert, oriented", "tmp": "température 37°C"}


@pytest.fixture
def office(tmp_path):
    with Workspace(tmp_path / "office", "ann") as workspace:
        yield workspace


def imported(office, content, kind=SHORT):
    file = office.folder / "list"
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return import_snippets(office, kind, file, "ann")


def stored(office):
    return {each.name: each.text for each in office.snippets.of(SHORT, "ann")}


def lines(pattern, head="", end="\r\n"):
    return head + "".join(pattern.format(*pair) + end for pair in PAIRS.items())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        lines('{},"{}"', "Abbreviation,Expansion\r\n"),
        lines("{};{};", "sep=;\r\nMy shorts;;\r\n\r\nShort form;Long form;Notes\r\n"),
        lines('"{1}",{0}', "Text,Shortcut\r\n"),
        lines('{},"{}"'),
        lines('"{}","{}","a label"'),
        lines("{}\t{} ", end="\r"),
        lines("{}\t{}\tFalse", "AutoCorrect Backup Document\r\n\r\nName\tValue\tRTF\r\n"),
        lines("{}\t{}\tFalse"),
        lines('"{}"\t"{}"\t"False"', '"Name"\t"Value"\t"RTF"\r\n'),
        lines('{}, "{}", label,').replace(" of ", "\xa0of\xa0"),
        lines("{}={}"),
        lines("{} = {}"),
        lines("{}|{}"),
        lines("{} {}"),
        lines("::{}::{} ; a remark", "#NoEnv\r\n; mine, since May\r\n"),
        lines("{{12 40}} {} {}", "[Glossary Clinic]\r\n\r\n[Phrases]\r\n") + "[end]\r\n",
    ],
)
def test_every_kind_of_list_gives_the_same_abbreviations(office, text, encoding):
    assert str(imported(office, text.encode(encoding))) == "Added 3 abbreviations, replaced 0 and skipped 0."
    assert stored(office) == PAIRS


def test_words_backup_document_keeps_paragraphs_and_a_workbook_is_read(office):
    document, book, files = docx.Document(), openpyxl.Workbook(), [io.BytesIO(), io.BytesIO()]
    document.add_paragraph("AutoCorrect Backup Document")
    rows = [("Name", "Value", "RTF"), ("nx", "HEENT: Clear; moist.\nNECK: Supple.", "True")]
    table = document.add_table(0, 3)
    for row in [*rows, ("q", '"No," he said; twice', "False"), ("logo", "*", "True")]:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    for row in (("Abbreviation", "Text"), ("sob", "shortness of breath")):
        book.active.append(row)
    document.save(files[0])
    book.save(files[1])
    assert [each.name for file in files for each in imported(office, file.getvalue()).skipped] == ["logo"]
    assert stored(office) == {"nx": rows[1][1], "q": '"No," he said; twice', "sob": "shortness of breath"}


def test_a_macros_quotation_marks_and_tabs_are_part_of_the_text(office):
    imported(office, 'Name\tValue\tRTF\nq\t"as if"\tFalse\nlab\tNa\tK\tFalse\n')
    imported(office, 'open\t"He said\ninch\t5"\n')
    assert stored(office) == {"q": '"as if"', "lab": "Na\tK", "open": '"He said', "inch": '5"'}


def test_hotstrings_give_their_text_and_code_is_named(office):
    script = """
/*
::old::commented out
*/
:*C:bp::blood pressure`; sitting`nstanding ; remark
::pul::2{+} pulses{!}{Enter 2}37{U+00B0}
:R:raw::{Enter} ^b
:B0:dr::. Lee
::nx::
(LTrim
    HEENT: Clear. ; stays
    ::inner::NECK {supple}.
)
::now::
FormatTime, t
return
:X:calc::Run calc
::v2:: {
}
::bold::^bNote^b
::back::(){Left}
^j::Send hello
"""
    skipped = {each.name: each.problem for each in imported(office, script).skipped}
    assert stored(office) == {
        "bp": "blood pressure; sitting\nstanding",
        "pul": "2+ pulses!\n\n37°",
        "raw": "{Enter} ^b",
        "dr": "dr. Lee",
        "nx": "HEENT: Clear. ; stays\n::inner::NECK {supple}.",
    }
    assert skipped == dict.fromkeys(("now", "calc", "v2", "^j"), "it runs code") | {
        "bold": "it presses keys (^b)",
        "back": "it presses keys ({Left})",
    }


def test_other_expanders_fields_are_kept_and_their_commands_skipped(office):
    text = 'ef,"EF %filltext:name=value:width=4%%% on %m/%d/%Y",\nsat,"98% on air",\nclip,"See %clipboard",\n'
    assert [each.name for each in imported(office, text + 'k,"a{@KEY Tab}",\n').skipped] == ["clip", "k"]
    glossary = "[Words]\na abdomen\n[Phrases]\nsig ¶Yours, ¶Dr. Roe\n"
    assert [each.name for each in imported(office, glossary).skipped] == ["a abdomen"]
    assert stored(office) == {
        "ef": "EF [[value]]% on [[today]]",
        "sat": "98% on air",
        "sig": "\nYours,\nDr. Roe",
    }


def test_an_import_says_what_it_replaced_and_skipped(office):
    imported(office, "sob\tshort of breath\nbp\tblood pressure\n")
    text = "sob\tshortness of breath\nbp\tblood pressure\nms\tmitral stenosis\nms\tmultiple sclerosis\nx\t\n"
    outcome = imported(office, text)
    assert str(outcome) == "Added 0 abbreviations, replaced 1 and skipped 3. 1 already there."
    assert outcome.details == [
        'Skipped "ms" (line 3): the file gives it several texts.',
        'Skipped "ms" (line 4): the file gives it several texts.',
        'Skipped "x" (line 5): it has no text.',
        'Replaced "sob": it was "short of breath", and is "shortness of breath".',
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sob,shortness of breath\naox,alert, oriented\n", "line 2 has more"),
        ("k,1,000 mg\nd,50,000 units\n", "line 1 has more"),
        ("Abbreviation,Text\naox,alert, oriented\n", "line 2 has more cells"),
        ('Abbreviation,Text\na,"alert\nb,benign\n', "line 2: a quotation mark"),
        ("shortness of breath\tsob\nblood pressure\tbp\n", "first column is the longer"),
        ("Abbreviation,Langtext\nsob,shortness of breath\n", "headings or an entry"),
        ("Abbreviation,Text,Value\na,b,c\n", "mean the same"),
        ("The patient came in today.\nShe feels well.\n", "does not look like a list"),
        ("::nx::\n(\nno end\n", 'no line with "\\)"'),
        ("\n", "no entries"),
        ("a\tb\n" * 50_001, "50,000 entries at most"),
    ],
    ids=range(11),
)
def test_an_ambiguous_file_changes_nothing(office, text, cause):
    with pytest.raises(EarmarkError, match=cause):
        imported(office, text)
    assert stored(office) == {}


@pytest.mark.parametrize("kind", SnippetKind)
def test_an_export_stays_text_in_a_spreadsheet_and_comes_back_the_same(office, kind):
    risky = ["=1+1", "+2 edema", "-", "@home", "1/2", "007", "1e5", "TRUE", "3 pm", "May 3", "5%", " x", "x "]
    pieces, chance = (
        [*risky, "'", '"', ",", ";", "\t", "\n", "é", "%clipboard", "a"],
        random.Random(1),
    )
    texts = risky + ["".join(chance.choices(pieces, k=3)) + "z" for _ in range(300)]
    meant = ("Dr. Roe", "=Consult") if kind is NORMAL else ("", "")
    snippets = [Snippet(f"={at:03}", text, OFFICE, *meant) for at, text in enumerate(texts)]
    office.snippets.change(kind, snippets)
    content = csv_bytes(export_table(office, kind, OFFICE))
    rows = list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))
    assert [row[1] for row in rows[1 : len(risky) + 1]] == [f"'{text}" for text in risky]
    imported(office, content, kind)
    assert office.snippets.of(kind, "ann") == [each._replace(owner="ann") for each in snippets]


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("pt", "patient"),
        ("Pt", "Patient"),
        ("the (pt", "the (patient"),
        ("PT", None),
        ("vitamin D", None),
        ("apt", None),
        ("Ug", "µg"),
        ("Meq", "mEq"),
        ("no pt ed", "no patient education"),
        ("bp", "my pressure"),
        ("am", None),
    ],
)
def test_what_is_typed_expands_by_its_case_and_a_persons_own_wins(typed, written):
    shared = {"pt": "patient", "d": "day", "ug": "µg", "meq": "mEq", "pt ed": "patient education"}
    shared |= {"bp": "blood pressure", "am": "a.m."}
    own = [Snippet("bp", "my pressure", "ann"), Snippet("am", "am", "ann")]
    index = SnippetIndex([*own, *(Snippet(*pair) for pair in shared.items())])
    found = typed_abbreviation(typed, len(typed), index.lists)
    assert (found and typed[: found[0]] + found[1]) == written


def test_people_in_one_folder_share_only_the_offices_list(office):
    save_snippet(office, SHORT, Snippet("a", "Ann's", "ann"))
    known = current_index(office, SHORT)
    assert current_index(office, SHORT, known) is known
    with Workspace(office.folder, "bob") as bob:
        shared = save_snippet(bob, SHORT, Snippet("a", "everyone's"))
        assert current_index(bob, SHORT).lists == [{}, {"a": "everyone's"}]
        with pytest.raises(EarmarkError, match="already"):
            save_snippet(bob, SHORT, Snippet("a", "another"))
        known = current_index(office, SHORT, known)
        save_snippet(bob, SHORT, Snippet("a", "changed"), shared)
    assert current_index(office, SHORT, known).lists == [{"a": "Ann's"}, {"a": "changed"}]


def test_the_jobs_normals_come_first_and_search_reads_the_texts():
    meant = [("Dr. Lee", "Consult"), ("", "Op note"), ("", ""), ("", "consult"), ("Dr. Roe", "")]
    meant.append(("Dr. Roe", "Consult"))
    index = SnippetIndex(Snippet(str(at), f"Ménière {at}x", OFFICE, *each) for at, each in enumerate(meant))
    assert [each.name for each in index.search("meniere", "dr. roe", "Consult")] == list("543210")
    assert [each.name for each in index.search("3x MENI")] == ["3"]


def test_the_commands_import_list_and_export(earmark, tmp_path):
    (source := tmp_path / "mine.ahk").write_text("::sob::shortness of breath\n:X:c::Run calc\n")
    said = earmark("abbreviations", "import", source, "--office").stdout
    assert "Added 1 abbreviation," in said and 'Skipped "c" (line 2): it runs code.' in said
    assert "sob   Office  shortness of breath" in earmark("abbreviations", "list", "breath").stdout
    earmark("abbreviations", "export", tmp_path / "out.csv", "--office")
    assert (tmp_path / "out.csv").read_text("utf-8-sig") == "Abbreviation,Text\nsob,shortness of breath\n"


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
@pytest.mark.parametrize(
    "rows",
    [
        [("sob", "shortness of breath", "Lungs"), ("htn", "hypertension", "Heart")],
        [(";a", "No acute distress.", "General"), (";b", "Regular rate and rhythm.", "Heart")],
    ],
)
def test_three_columns_without_headings_are_read_only_in_the_usual_order(office, rows, order):
    text = "".join("\t".join(row[at] for at in order) + "\n" for row in rows)
    if order != (0, 1, 2):
        with pytest.raises(EarmarkError, match="first line"):
            imported(office, text)
        assert not stored(office)
        text = "\t".join(("Abbreviation", "Text", "Label")[at] for at in order) + "\n" + text
    imported(office, text)
    assert stored(office) == {name: expansion for name, expansion, _ in rows}
