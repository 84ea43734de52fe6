import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.draft import Term
from engine.errors import EarmarkError
from engine.office.export.tables import csv_text, terms_table
from engine.office.word_lists import make_term, parse_terms, read_terms

TERMS = [Term("Xarelto", ("za rel toe", "zuh relto")), Term("Sjögren syndrome")]


@pytest.mark.parametrize(
    "text",
    [
        "Term,Sounds like\nXarelto,za rel toe;zuh relto\n\n,\nSjögren syndrome,\n",
        "Written form\tSpoken form\nXarelto\tza rel toe, zuh relto\nSjögren  syndrome",
        ",Word,Sounds like 1,Sounds like 2\n,Xarelto,za rel toe,zuh relto\n,Sjögren syndrome,,",
        'Ours, May\n\nTERM,Sounds_Like,Notes\nXarelto,"za rel toe, zuh relto",new\nSjögren syndrome,,old',
        "sep=;\nNo.;Pronunciation;Word\n1;za rel toe, zuh relto;Xarelto\n2;;Sjögren syndrome\n;;",
    ],
)
def test_lists_as_people_save_them(text):
    assert parse_terms(text) == TERMS


@pytest.mark.parametrize(
    "text",
    [
        "O'Brien\n#2 Vicryl",
        "Cardiology terms, May\n\n# Ours\n1. O’Brien;\n• #2 Vicryl,",
        "Term\nO'Brien\n#2 Vicryl",
    ],
)
def test_one_term_a_line(text):
    assert parse_terms(text) == [Term("O'Brien"), Term("#2 Vicryl")]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    (tmp_path / "words.csv").write_text(csv_text(terms_table(TERMS)), encoding, newline="\r\n")
    assert read_terms(tmp_path / "words.csv") == TERMS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Coumadin\nXarelto, Eliquis", "line 2 has several entries"),
        ("Xarelto\tza rel toe", "Term,Sounds like"),
        ("Xarelto\n???", "line 2"),
        ("Term,Sounds like\n,win", "line 2: the term is missing"),
        ('"Xarelto\nEliquis', "quotation mark"),
        ("word " * 50, "100 characters"),
    ],
)
def test_what_is_not_a_list_is_refused(text, cause):
    with pytest.raises(EarmarkError, match=cause):
        parse_terms(text)


@given(
    st.lists(
        st.tuples(
            st.from_regex(r'([=+@a"]|#2)[a-c,; "]{0,6}z', fullmatch=True), st.lists(st.text("ab", min_size=1))
        )
    )
)
def test_an_exported_list_imports_as_it_was(entries):
    terms = [make_term(*entry) for entry in entries]
    assert parse_terms(csv_text(terms_table(terms))) == terms
