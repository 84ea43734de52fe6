import bz2
import gzip
import lzma
import math
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.errors import EarmarkError
from engine.lm.arpa import write_arpa
from engine.lm.loading import load_model
from engine.lm.measures import encode, evaluate, gather_text
from engine.lm.recipe import Recipe, Smoothing
from engine.lm.scanning import BEGIN, scan
from engine.lm.texts import TextForm, TrainingText, read_documents
from tests.language import train_sentences

ARPA = """\\data\\
ngram 1=5
ngram 2=3

\\1-grams:
-2\t<unk>
-99\t<s>\t-0.5
-1\t</s>
-0.7\tno\t-0.25
-0.6\train

\\2-grams:
-0.1\t<s> no
-0.2\tno rain
-0.3\train </s>

\\end\\
"""
LINES, EXPECTED = ["no rain", "no no hail"], [-0.1, -0.2, -0.3, -0.1, -0.95, -2.25, -1]
VARIANTS = {
    "plain": ARPA.encode(),
    "CRLF and BOM": ARPA.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": ARPA.encode("utf-16"),
    "text before the data": f"Marks: \\data\\\n\\1-grams:\np w\n\\end\\\n\n{ARPA}".encode(),
    "spaces, as IRSTLM has": ARPA.replace("\t", "  ").replace("ngram 1=", "ngram  1=    ").encode(),
    "exponents": ARPA.replace("-0.25", "-2.5E-01")
    .replace("-2\t", "-.2e+1\t")
    .replace("-99", "-inf")
    .encode(),
    "empty top order": ARPA.replace("=3\n", "=3\nngram 3=0\n").replace("\\end", "\\3-grams:\n\\end").encode(),
    "top order left out": ARPA.replace("=3\n", "=3\nngram 3=0\n").encode(),
    "no blank lines": ARPA.replace("\n\n", "\n").strip().encode(),
    "gzip": gzip.compress(ARPA.encode()),
    "bzip2": bz2.compress(ARPA.encode()),
    "xz": lzma.compress(ARPA.encode()),
}


def load(folder, content):
    (folder / "model.arpa").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_model(folder / "model.arpa")


def scanned(model, lines):
    text = encode(model, gather_text([TrainingText("".join(line + "\n" for line in lines), TextForm.TOKENS)]))
    log_probs, lengths = scan(model, text)
    return lengths[text != BEGIN].tolist(), log_probs[text != BEGIN].tolist()


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_dialect_scores_alike(variant, tmp_path, scores):
    assert scores(load(tmp_path, VARIANTS[variant]), LINES) == pytest.approx(EXPECTED)


def test_upper_case_words_meet_the_recognizers(tmp_path):
    model = load(tmp_path, ARPA.upper())
    assert model.normalize("rain") == ("RAIN",)
    assert model.unigrams[[*model.ids("rain"), *model.ids("hail"), model.sentence_end]] == pytest.approx(
        [-0.6, -2, -1]
    )


def test_a_missing_history_or_suffix_is_backed_off(tmp_path, scores):
    gappy = ARPA.replace("=3\n", "=3\nngram 3=1\n").replace("\\end", "\\3-grams:\n-0.05 no no no\n\\end")
    assert scores(load(tmp_path, gappy), ["no no no rain"]) == pytest.approx([-0.1, -0.95, -0.05, -0.2, -0.3])


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("-0.2\tno rain", "-0.2\tno", "line 14: a log probability, 2 words"),
        ("-0.2\tno rain", "-0.2\tno rain now", "line 14: a log probability, 2 words"),
        ("-0.7", "-0,7", "line 9: a log probability, 1 word "),
        ("-0.7", "nan", "line 9"),
        ("-0.7", "0.7", "line 9: a log probability cannot be above zero"),
        ("no rain", "no snow", "line 14: a word is not among the 1-grams"),
        ("1=5", "1=6", "line 12: 6 1-grams were promised, but 5"),
        ("ngram 2=3", "ngram 3=3", "line 3"),
        ("\\2-grams", "\\3-grams", "line 12"),
        ("\\end\\\n", "", "end.* should come here"),
        ("\\data\\", "", "not a language model"),
    ],
)
def test_a_broken_file_gets_its_line_number(old, new, message, tmp_path):
    with pytest.raises(EarmarkError, match=message):
        load(tmp_path, ARPA.replace(old, new))


@settings(max_examples=300)
@given(st.integers(0, len(ARPA)), st.integers(0, 12), st.text("\n\t \\-.e019<s>noé\0", max_size=6))
def test_any_edit_gives_a_model_or_an_error(tmp_path_factory, scores, place, removed, added):
    with suppress(EarmarkError):
        model = load(tmp_path_factory.mktemp("edited"), ARPA[:place] + added + ARPA[place + removed :])
        assert all(map(math.isfinite, scores(model, LINES)))


@pytest.mark.parametrize(
    "order, smoothing", [(1, "kneser-ney"), (3, "katz"), (4, "witten-bell"), (6, "kneser-ney")]
)
def test_kenlm_loads_what_we_write(order, smoothing, prose, kenlm_scores, tmp_path):
    model, lines = train_sentences(prose(500), Recipe(order, Smoothing(smoothing))), prose(100, seed=1)
    write_arpa(model, tmp_path / "ours.arpa")
    lengths, log_probs = zip(*kenlm_scores(tmp_path / "ours.arpa", lines), strict=True)
    assert scanned(model, lines) == (list(lengths), pytest.approx(log_probs, abs=2e-5))


@pytest.mark.parametrize(
    "suffix, magic", [("", b"\\data"), (".gz", b"\x1f\x8b"), (".bz2", b"BZh"), (".xz", b"\xfd7z")]
)
def test_we_load_what_we_write(suffix, magic, prose, scores, tmp_path):
    lines = [*prose(50), "é 心 -1.5 \\end\\"]
    model, path = train_sentences(lines), tmp_path / f"ours.arpa{suffix}"
    write_arpa(model, path)
    assert path.read_bytes().startswith(magic)
    assert scores(load_model(path), lines) == pytest.approx(scores(model, lines), abs=1e-6)


def test_scores_equal_kenlms_on_every_file_that_it_accepts(shared, kenlm_scores):
    accepted = 0
    for path in sorted([*shared.glob("arpa/*/*.arpa"), *shared.glob("arpa/cmu/*.lm*")]):
        model = load_model(path)
        text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        listed = [line.split("\t")[1] for line in text.decode().splitlines() if "\t" in line][-3000:]
        lines = [
            f"{a} {b} {c}" for a, b, c in zip(listed, listed[::-1], ["", "stranger"] * 1500, strict=False)
        ]
        if theirs := kenlm_scores(path, lines):
            accepted += 1
            assert scanned(model, lines)[1] == pytest.approx(
                [found for _, found in theirs], rel=1e-5, abs=1e-5
            ), path
    assert accepted >= 6


def test_berkeleylms_published_total(shared):
    folder = shared / "arpa" / "berkeleylm"
    measures = evaluate(
        load_model(folder / "big_test.arpa"), read_documents([folder / "test_perplex.txt"], raw=True)
    )
    assert measures.log10_without_oov == pytest.approx(-2675.41, abs=0.01)
