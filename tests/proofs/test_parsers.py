"""Whatever a parser is given, it gives a result that can be used, or an `EarmarkError`."""

import gzip
import io
import json
import math
import re
from contextlib import suppress
from dataclasses import replace
from functools import cache
from unittest import mock

import docx
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from engine.errors import EarmarkError
from engine.lm import storage
from engine.lm.arpa import write_arpa
from engine.lm.classes import add_words
from engine.lm.describing import model_facts, series_rows
from engine.lm.loading import load_model
from engine.lm.measures import evaluate
from engine.lm.mixing import mix
from engine.lm.pruning import prune_model
from engine.lm.recipe import Recipe
from engine.lm.texts import TextForm, TrainingText, from_conllu
from engine.lm.training import train_documents
from engine.report.house_style import default_toml
from engine.report.style import load_style
from engine.scoring.files import score_paths
from engine.text.files import text_of
from engine.text.spoken import literal_lines, spoken_lines
from tests.engine.lm.test_arpa import ARPA
from tests.engine.report.test_formatter import AWKWARD
from tests.language import format_text, train_sentences
from tests.proofs.forks import EFFORT

fuzz = settings(max_examples=80 * EFFORT)

TEXT = [TrainingText("no rain\nno no hail rain\n", TextForm.TOKENS)]
TRN = ";; A comment\nno { chest / @ } pain (a_1)\n(a_2)\nthe left (uh) knee (b_1)\n"
CONLLU = "# text = No rain.\n" + "\n".join(
    "".join(f"{row}\t_\t_\t0\t_\t_\t_\n".replace(" ", "\t") for row in rows)
    for rows in [("1 No no DET", "2 rain rain NOUN", "3 . . PUNCT"), ("1-2 du _ _", "1 de de ADP")] * 6
)
ODD = ["", "\n", "\t", " ", "\0", "_", "-", "0", "-1", "1e999", "9" * 5000, "²", "٣", "İ", "é", "心", "\x85"]
ODD += ["<s>", "</s>", "<unk>", "<UNK>", "<unk:NOUN>", "<NOUN>", "{", "}", "/", "@", "(", ")", "[", '"', "\\"]


@st.composite
def edited(draw, text):
    """With a few of its words, marks or spaces replaced by its others, or by odd ones."""
    parts = re.findall(r"\w+|.", text, re.DOTALL)
    places, pieces = st.integers(0, len(parts) - 1), st.sampled_from([*ODD, *parts]) | st.text(max_size=3)
    for place, piece in draw(st.lists(st.tuples(places, pieces), max_size=4)):
        parts[place] = piece
    return "".join(parts)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("parsed")


def put_to_use(model, folder):
    assert math.isfinite(evaluate(model, TEXT).log10)
    json.dumps([model_facts(model.info, model.size), series_rows(model.info)])
    for derive in (
        lambda: write_arpa(model, folder / "copy.arpa"),
        lambda: evaluate(prune_model(model, model.size - 40), TEXT),
        lambda: evaluate(mix([model, trained(False)]), TEXT),
        lambda: evaluate(add_words(model, ["hail"], "NOUN"), TEXT),
    ):
        with suppress(EarmarkError):
            derive()


@cache
def trained(classes):
    if classes:
        return train_documents([from_conllu(CONLLU, "")], Recipe(3, class_tags=("NOUN",)))
    return train_sentences(["no rain", "no rain no snow", "snow"], Recipe(3))


@st.composite
def arpa_entries(draw):
    """Any n-grams at all, whether or not their histories are listed."""
    words = st.sampled_from(["<s>", "</s>", "no", "rain"])
    numbers = st.tuples(st.sampled_from([0, -0.25, -1.5, -99]), st.sampled_from([0, -0.5, 0.75]))
    entries = [{(word,): draw(numbers) for word in ("<s>", "</s>", "<unk>", "no", "rain")}]
    for order in range(2, draw(st.integers(1, 6)) + 1):
        entries.append(draw(st.dictionaries(st.tuples(*[words] * order), numbers, max_size=8)))
    return entries


@fuzz
@given(arpa_entries(), st.lists(st.sampled_from(["no", "rain"]), min_size=1, max_size=7))
def test_any_arpa_file_scores_as_the_format_defines(folder, entries, sentence):
    lines = ["\\data\\", *(f"ngram {order}={len(rows)}" for order, rows in enumerate(entries, 1))]
    for order, rows in enumerate(entries, 1):
        lines += [f"\\{order}-grams:", *(f"{p}\t{' '.join(row)}\t{b}" for row, (p, b) in rows.items())]
    (folder / "model.arpa").write_text("\n".join([*lines, "\\end\\"]))
    listed = {row: numbers for rows in entries for row, numbers in rows.items()}

    def score(row):
        return listed[row][0] if row in listed else listed.get(row[:-1], (0, 0))[1] + score(row[1:])

    said = ("<s>", *sentence, "</s>")
    expected = sum(score(said[:end][-len(entries) :]) for end in range(2, len(said) + 1))
    model = load_model(folder / "model.arpa")
    assert evaluate(model, [TrainingText(" ".join(sentence), TextForm.TOKENS)]).log10 == pytest.approx(
        expected
    )
    put_to_use(model, folder)


@fuzz
@given(edited(ARPA))
def test_an_edited_arpa_file(folder, text):
    (folder / "model.arpa").write_text(text, "utf-8")
    with suppress(EarmarkError):
        put_to_use(load_model(folder / "model.arpa"), folder)


@fuzz
@given(st.booleans(), st.data())
def test_a_model_file_that_is_wrong_under_a_right_checksum(folder, classes, data):
    model = trained(classes)
    table, words, described = model.table.copy(), list(model.words), model.info.to_dict()
    numbers = st.integers(0, len(table) + 3) | st.sampled_from([2**31 - 1, 2**31, 2**32 - 1, 0x7FC00000])
    for place, value in data.draw(st.lists(st.tuples(st.integers(0, len(table) - 1), numbers), max_size=3)):
        table[place] = value
    for place, word in data.draw(st.lists(st.tuples(st.integers(0, 5), st.sampled_from(ODD)), max_size=1)):
        words[place] = word
    values = numbers | st.integers() | st.floats() | st.sampled_from(["", "NOUN", "classes", "mixture"])
    changes = st.dictionaries(st.sampled_from(list(described)), values | st.lists(values), max_size=1)
    with mock.patch.object(type(model.info), "to_dict", return_value=described | data.draw(changes)):
        length = data.draw(st.just(len(table)) | st.integers(0, len(table)))
        storage.write_parts(folder / "model.elm", model.info, words, table[:length])
    with suppress(EarmarkError), np.errstate(all="ignore"):
        put_to_use(load_model(folder / "model.elm"), folder)


@fuzz
@example("{ a / b } " * 50_000 + "(a)", "a " * 50_000 + "(a)")
@given(edited(TRN), edited(TRN) | st.just(TRN))
def test_trn(folder, reference, hypothesis):
    (folder / "said.trn").write_text(reference, "utf-8")
    (folder / "heard.trn").write_text(hypothesis, "utf-8")
    with suppress(EarmarkError):
        counts = score_paths(folder / "said.trn", folder / "heard.trn")
        assert counts.hits <= counts.words
        json.dumps(counts.as_dict(), allow_nan=False)


@fuzz
@given(edited(CONLLU), st.booleans(), st.sampled_from([Recipe(), Recipe(classes=True)]))
def test_conllu(folder, text, raw, recipe):
    with suppress(EarmarkError):
        document = from_conllu(text, "a.conllu", raw)
        model = train_documents([document], replace(recipe, raw=raw))
        model.save(folder / "model.elm")
        assert load_model(folder / "model.elm").words == model.words
        assert math.isfinite(evaluate(model, [document]).log10)


said = st.lists(st.sampled_from([*AWKWARD, *ODD, "120/80", "1,000", "1.2.3", "-5", "q.d."]), max_size=12)
usual_style = cache(load_style)


@settings(max_examples=300 * EFFORT)
@given(said, st.sampled_from([" ", " ", ""]))
def test_the_formatter_and_its_inverse(words, space):
    report = format_text(space.join(words), usual_style())
    for lines in (spoken_lines(report), spoken_lines(space.join(words), True), literal_lines(report)):
        assert not lines or lines.endswith("\n")


@fuzz
@example("a = " + "[" * 5000)
@given(edited(re.sub(r"(?m)^#.*\n", "", default_toml())[:900].rpartition("\n")[0]))
def test_house_style(toml):
    with suppress(EarmarkError):
        assert "55" in format_text("plan number one fifty five milligrams b i d", load_style(None, toml))


@cache
def saved_files():
    document, word = docx.Document(), io.BytesIO()
    document.add_paragraph("PLAN: Rest.")
    document.save(word)
    rich = rb"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0\fcharset0 A;}}\uc1\f0{\b PLAN:} 37\'b0C\u181?\par}"
    return [word.getvalue(), rich, gzip.compress(rich, mtime=0), "PLAN: 37°C".encode("utf-16")]


@fuzz
@given(st.integers(0, 3), st.lists(st.tuples(st.integers(-900, 900), st.integers(0, 255)), max_size=3))
def test_damaged_documents(kind, changes):
    data = bytearray(saved_files()[kind])
    for place, value in changes:
        data[place % len(data)] = value
    with suppress(EarmarkError):
        text_of(bytes(data)).encode()
