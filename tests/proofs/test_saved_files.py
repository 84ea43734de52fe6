"""Each kind of text file reads the same however Windows, macOS, Word or a spreadsheet saved it."""

import io
import unicodedata

import docx
import pytest

from engine.lm.loading import load_model
from engine.lm.recipe import fingerprint
from engine.lm.texts import read_documents
from engine.office.word_lists import read_terms
from engine.report.formatter import typed_words
from engine.report.house_style import house_style
from engine.scoring.files import score_paths
from engine.text.files import read_text
from tests.engine.lm.test_arpa import ARPA
from tests.proofs.test_parsers import CONLLU

REPORT = """HISTORY: The patient's a 67-year-old, seen 01/02/2024 and 03/04/2024 - BP 120/80, 135/85.
PLAN:
1. Aspirin 81 mg for Sjögren's café-au-lait spots, 150 or 250 tablets.
"""
TRUTH = "um the patient's at the café period\nshe doesn't smoke\n"


def training_text(file):
    [document] = read_documents([file])
    return document.lines(), document.tags, fingerprint(document.text)


def scored_against(clean):
    def score(file):
        (other := file.with_name("other.txt")).write_text(clean, "utf-8")
        counts = score_paths(file, other)
        assert counts.wer == 0
        return counts

    return score


TRN = "the patient's knee (a_1)\nat the café (a_2)\n"
KINDS = {
    "report.txt": (REPORT, training_text),
    "note.truth.txt": (TRUTH, training_text),
    "scored.txt": (TRUTH, scored_against(TRUTH)),
    "spoken.txt": (TRUTH, lambda file: typed_words(read_text(file))),
    "said.trn": (TRN, scored_against(TRN)),
    "terms.txt": ("Xarelto\nSjögren's syndrome\n", read_terms),
    "terms.csv": ("Term,Sounds like\nSjögren's,show grins\n", read_terms),
    "style.toml": ('[phrases]\nbid = "twice à day"\n', lambda file: house_style(read_text(file))),
    "model.arpa": (ARPA, lambda file: load_model(file).table.tobytes()),
    "tree.conllu": (CONLLU.replace("rain", "café"), training_text),
}


def as_word_document(text):
    document, file = docx.Document(), io.BytesIO()
    for line in text.split("\n"):
        document.add_paragraph(line)
    document.save(file)
    return file.getvalue()


WAYS = {
    "Notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Notepad": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "Excel's Unicode text": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "macOS accents": lambda text: unicodedata.normalize("NFD", text).encode(),
    "trailing spaces": lambda text: f"{text}\n".replace("\n", " \n").encode(),
    "no last line end": lambda text: text.rstrip("\n").encode(),
    "Word": lambda text: as_word_document(text.replace("'", "’").replace(" - ", " – ")),
    "a web page": lambda text: text.replace(" ", "\xa0").encode(),
}


@pytest.mark.parametrize("name", KINDS)
def test_however_it_was_saved(name, tmp_path):
    (text, read), file = KINDS[name], tmp_path / name
    file.write_text(text, "utf-8")
    expected = read(file)
    for way, saved in WAYS.items():
        if (name, way) != ("model.arpa", "a web page"):  # As in KenLM, only ASCII spaces part its words.
            file.write_bytes(saved(text))
            assert read(file) == expected, way
