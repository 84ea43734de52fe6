import re
import unicodedata

import pytest

from engine.errors import EarmarkError
from engine.lm import parallel, texts
from engine.lm.arpa import write_arpa
from engine.lm.loading import load_model
from engine.lm.measures import evaluate
from engine.lm.recipe import Normalization, Recipe
from engine.lm.texts import TextForm, TrainingText, from_conllu
from engine.lm.training import train_documents
from tests.language import train_sentences


def tokens(*lines):
    return [TrainingText("".join(line + "\n" for line in lines), TextForm.TOKENS)]


def test_totals_equal_querys(prose, kenlm, tmp_path, monkeypatch):
    model, lines = train_sentences(prose(300)), prose(500, seed=1)
    write_arpa(model, tmp_path / "m.arpa")
    summary = kenlm("query", "-v", "summary", tmp_path / "m.arpa", stdin=tokens(*lines)[0].text)
    monkeypatch.setattr(parallel, "_WORTH_A_THREAD", 100)
    found = evaluate(model, tokens(*lines))
    ours = found.perplexity, found.perplexity_without_oov, found.oov_words, found.words + found.sentences
    assert found.oov_words and ours == pytest.approx(
        [float(value) for value in re.findall(r"\t(\S+)", summary)]
    )


def test_rates_on_a_text_small_enough_to_count():
    found = evaluate(train_sentences(["a b c", "c a"], Recipe(3)), tokens("a b a x"))
    assert (found.sentences, found.words, found.oov_rate) == (1, 4, 1 / 4)
    assert found.hit_rates == (4 / 5, 2 / 5, 1 / 4)
    assert found.coverage == 3 / 5
    assert 2**found.entropy == pytest.approx(found.perplexity)


def test_says_when_perplexities_can_be_compared_and_when_it_saw_the_text():
    lines = ["a b c", "c a"]
    recipes = Recipe(2), Recipe(3), Recipe(3, vocabulary=2)
    bigram, trigram, fewer = (evaluate(train_sentences(lines, recipe), tokens(*lines)) for recipe in recipes)
    assert bigram.vocabulary_id == trigram.vocabulary_id != fewer.vocabulary_id
    assert bigram.documents_trained_on == 1


@pytest.mark.parametrize(
    "level, word, parts",
    [
        ("fold_case", "Élan", "élan"),
        ("strip_diacritics", "cœur-opéré", "coeur-opere"),
        ("split_compounds", "follow-up/x_ray", "follow up x ray"),
        ("split_compounds", "-", "-"),
        ("split_contractions", "doesn’t", "does n't"),
        ("split_contractions", "jusqu'à", "jusqu' à"),
        ("split_contractions", "aujourd'hui", "aujourd'hui"),
        ("split_characters", "心电图CT", "心 电 图 CT"),
    ],
)
def test_normalization_is_stored_and_applied_to_what_is_scored(level, word, parts, tmp_path):
    train_sentences([parts], Recipe(normalization=Normalization(**{level: True}))).save(tmp_path / "m.elm")
    model = load_model(tmp_path / "m.elm")
    assert model.normalize(word) == tuple(parts.split())
    assert evaluate(model, tokens(word)).log10 == evaluate(model, tokens(parts)).log10


def test_raw_text_keeps_its_case_and_reports_do_not():
    model = train_sentences(["NO RASH"])
    assert evaluate(model, tokens("no rash")).oov_rate == 1
    assert evaluate(model, [TrainingText("No rash.")]).oov_rate == 0


@pytest.mark.parametrize(
    "written, lines",
    [
        (
            unicodedata.normalize("NFD", "Le cœur est régulier, à 72 par minute. Pas d’œdème de la jambe !"),
            "le cœur est régulier à soixante-douze par minute\npas d'œdème de la jambe\n",
        ),
        ("患者无发热，CT正常。体温36.5度！", "患 者 无 发 热 ct 正 常\n体 温 36.5 度\n"),
    ],
)
def test_french_and_chinese_reports(written, lines):
    assert TrainingText(written).lines() == lines.encode()
    assert evaluate(train_documents([TrainingText(written)]), [TrainingText(written)]).oov_rate == 0


def test_conllu_gives_words_and_tags():
    rows = [
        ("1-2", "Du", "_"),
        ("1", "De", "ADP"),
        ("2", "le", "DET"),
        ("3", "10 000", "NUM"),
        ("4", ".", "PUNCT"),
    ]
    text = "# text\n" + "".join(
        f"{number}\t{word}\t_\t{tag}" + "\t_" * 6 + "\n" for number, word, tag in rows
    )
    assert from_conllu(text, "f").text == "de le 10_000\n"
    assert from_conllu(text, "f", raw=True).tags[".", "PUNCT"] == 1
    with pytest.raises(EarmarkError, match="f, line 7"):
        from_conllu(text + "5\tword\n", "f")


def test_a_report_is_read_as_the_model_was_trained():
    report = TrainingText("No rash. Lungs clear.")
    running, by_sentence = train_documents([report]), train_sentences(["no rash", "lungs clear"])
    assert running.spans_sentences and running.info.training_words == 4
    for model, scored in (running, 7), (by_sentence, 6):
        found = evaluate(model, [report])
        assert (found.tokens, found.words, found.sentences, found.hit_rates[-1]) == (scored, 4, 2, 1)


@pytest.mark.parametrize(
    "encoding, line_end", [("utf-8", "\n"), ("utf-8", "\r\n"), ("utf-8-sig", "\n"), ("cp1252", "\n")]
)
def test_a_large_raw_file_reads_like_a_small_one(encoding, line_end, prose, tmp_path, monkeypatch):
    lines = [*prose(300), "café au lait"]
    (tmp_path / "text.txt").write_text("\n".join(lines), encoding, newline=line_end)
    monkeypatch.setattr(texts, "_BEGINNING", 100)
    (document,) = texts.read_documents([tmp_path], raw=True)
    assert bool(document.whole) == (encoding == "utf-8" and line_end == "\n")
    assert train_documents([document]).table.tobytes() == train_sentences(lines).table.tobytes()
