import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.acoustic.emissions import Emissions, spliced
from engine.acoustic.n_best_models import TimedToken, TokenList, emissions_of
from engine.audio.segmentation import Segment
from engine.document.merging import format_draft
from engine.draft import Risk
from engine.lm.recipe import Normalization, Recipe
from engine.lm.texts import TextForm, TrainingText
from engine.lm.training import train_documents
from engine.recognition.recognizer import Recognizer, recognizer_of
from engine.report.formatter import format_words
from engine.report.style import load_style
from engine.report.writing import report_text
from engine.text.language import language_of_words
from engine.unspaced import WRITTEN_WORD, is_spaced

FRENCH = "Les lésions sont stables. Le patient a mal au foie. Il est dans le service avec une toux.\n" * 20
MANDARIN = "病人没有发烧。过渡期间服用氧气。他的血压是正常的。\n" * 20


def listed(*hypotheses, seconds_a_word=0.32, sounding=None):
    """Emissions from (text, score) pairs, the best first."""
    words = WRITTEN_WORD.findall(hypotheses[0][0])
    tokens = [
        TimedToken(
            " " * is_spaced(before, word) + word, at * seconds_a_word, (at + 1) * seconds_a_word, -0.05
        )
        for at, (before, word) in enumerate(zip(["", *words], words, strict=False))
    ]
    sounding = np.arange(4 * len(words) + 4) if sounding is None else sounding
    segment = Segment(np.zeros(sounding[-1] + 1), sounding, np.zeros(1), 0)
    others = [TokenList([TimedToken(text)], score) for text, score in hypotheses[1:]]
    return emissions_of([TokenList(tokens, hypotheses[0][1]), *others], segment)


def trained_on(text, form=TextForm.REPORT, **recipe):
    return recognizer_of([train_documents([TrainingText(text, form)], Recipe(3, **recipe))])


@pytest.fixture(scope="module")
def french():
    return trained_on(FRENCH)


def report(draft):
    return report_text(format_words(draft.words, load_style()))


def test_the_n_gram_joins_changes_from_several_hypotheses(french):
    emissions = listed(
        ("Les lésion sont stables. Le patient a mal au foi.", -1.0),
        ("Les lésions sont stables. Le patient a mal au foi.", -1.5),
        ("Les lésion sont stables. Le patient a mal au foie.", -1.6),
    )
    assert Recognizer(None).draft(emissions).text == "les lésion sont stables le patient a mal au foi"
    draft = french.draft(emissions)
    assert report(draft) == "Les lésions sont stables. Le patient a mal au foie."
    assert [word.text for word in french.words(emissions)] == draft.text.split()
    changed = draft.words[1]
    assert (changed.start, changed.end) == (0.32, 0.64)
    assert [(own.text, own.start, own.end) for own in changed.alternatives] == [("lésion", 0.32, 0.64)]
    assert list(french.previews(emissions.segments()))[-1].words == draft.words


def test_clear_sound_wins_and_a_close_rival_makes_a_word_doubtful(french):
    clear = french.draft(listed(("Le patient a mal au dos.", -1), ("Le patient a mal au foie.", -30)))
    assert clear.words[-1].text == "dos" and not clear.words[-1].doubtful
    close = french.draft(listed(("Le patient a mal au dos.", -1), ("Le patient a mal au cou.", -1.1)))
    assert [word.doubtful for word in close.words] == [False] * 5 + [True]


def test_a_skipped_stretch_never_costs_words(french):
    whole = "Le patient refuse catégoriquement toute anticoagulation orale"
    assert french.draft(listed((whole, -5), ("Le patient", -5.01))).text == whole.lower()


def test_a_negation_that_the_n_gram_dropped_or_the_model_missed_is_marked(french):
    with_it, without = "Les lésions sont non stables.", "Les lésions sont stables."
    for emissions in (listed((with_it, -1), (without, -1.01)), listed((without, -1), (with_it, -1.5))):
        draft = french.draft(emissions)
        assert draft.text == "les lésions sont stables"
        assert [(word.risk, word.rival) for word in draft.words if word.risk] == [(Risk.NEGATION, "sont non")]


def test_an_english_model_has_no_say_in_french():
    emissions = listed(("Il a une lésion du rein", -1), ("Il a une lesion the rein", -1.01))
    assert recognizer_of([]).draft(emissions).text == "il a une lésion du rein"


@pytest.mark.parametrize(
    "text",
    [
        "Le côlon est normal, à six heures, au point de Murphy : pas de douleur !",
        "Prescription de 250 mg, puis 2,5 ml. « Un traitement » par l'IRM ?",
        "病人没有发烧，血压120/80。复查CT和《指南》。",
        "Der Patient kommt um acht Uhr wegen starker Schmerzen und hat seit gestern kein Fieber mehr.",
    ],
)
def test_the_english_formatter_leaves_other_languages_as_they_were_written(text):
    draft = recognizer_of([]).draft(listed((text, -1)))
    passages = format_draft(draft, load_style()).passages
    assert "".join(passage.before + passage.text for passage in passages) == text
    assert [word for passage in passages for word in passage.words] == list(draft.words)


def test_english_goes_through_the_formatter_and_keeps_its_marks():
    draft = recognizer_of([]).draft(listed(("She takes metformin 500 mg daily.", -1)))
    assert draft.text == "she takes metformin five hundred milligrams daily"
    assert "metformin 500 mg" in report(draft)
    assert [word.risk for word in draft.words[2:4]] == [Risk.DRUG, Risk.NUMBER]


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("Il n'a pas mal au genou gauche avec 40 mg", "n'a pas gauche quarante mg"),
        ("On a mis le point sur un pansement", ""),
        ("左肺没有三个结节", "左 没 三"),
    ],
)
def test_marks_are_those_of_the_language(text, marked):
    assert [
        word.text for word in Recognizer(None).draft(listed((text, -1))).words if word.risk
    ] == marked.split()


@pytest.mark.parametrize(
    "recognizer",
    [
        lambda: trained_on(MANDARIN),
        lambda: trained_on("病人 没有 发烧\n过渡 期间 服用 氧气\n" * 20, TextForm.TOKENS),
    ],
)
def test_mandarin_with_a_model_of_characters_or_of_words(recognizer):
    emissions = listed(("过度期间服用养气。", -1), ("过渡期间服用养气。", -1.5), ("过度期间服用氧气。", -1.5))
    assert report(recognizer().draft(emissions)) == "过渡期间服用氧气。"


def test_a_model_is_asked_in_its_own_normalization():
    split = Normalization(strip_diacritics=True, split_contractions=True)
    emissions = listed(("Il est dans l'écho", -1), ("Il est dans l'hôpital", -1.1))
    recognizer = trained_on(
        "Il est dans un hôpital. Il est dans l'eau de la mer.\n" * 20, normalization=split
    )
    assert recognizer.draft(emissions).words[-1].text == "l'hôpital"


def test_times_skip_the_silence_that_the_model_never_heard():
    emissions = listed(("Bonjour à tous", -1), sounding=np.r_[10:14, 50:62])
    assert [word.start for word in Recognizer(None).draft(emissions).words] == [0.8, 4.0, 4.32]


def test_a_list_is_stored_cut_and_joined_with_its_frames():
    parts = [listed(("Il a mal", -1), ("Il a mâle", -2)), listed(("au foie", -1), ("au foi", -3))]
    stored = Emissions.from_bytes(Emissions.joined(parts).to_bytes())
    assert [segment.n_best for segment in stored.segments()] == [part.n_best for part in parts]


def test_overlapping_segments_give_each_word_once():
    earlier = listed(("Il a mal au foie depuis hier soir", -1))[:128]
    later = listed(("au foie depuis hier soir très tard", -1))
    whole = Emissions.joined(list(spliced([(earlier, 80), (later, 0)])))
    assert Recognizer(None).draft(whole).text == "il a mal au foie depuis hier soir très tard"


_TEXTS = st.lists(
    st.sampled_from(["le", "foie,", "12", "sont", "病", "人。", "?", "«", "l'os", "…"]), max_size=9
)


@given(st.lists(st.tuples(_TEXTS.map(" ".join), st.floats(-3, 0)), min_size=1, max_size=6), st.floats(0, 0.5))
def test_any_list_gives_words_in_order_within_the_recording(french, hypotheses, pace):
    emissions = listed(*sorted(hypotheses, key=lambda own: -own[1]), seconds_a_word=pace)
    draft = french.draft(emissions)
    times = [time for word in draft.words for time in (word.start, word.end)]
    assert times == sorted(times) and all(0 <= time <= draft.duration for time in times)
    for word in draft.words:
        assert word.text and 0 < word.confidence < 1
        assert word.confidence + sum(own.probability for own in word.alternatives) < 1.001


@pytest.mark.parametrize(
    ("words", "language"),
    [
        ("un médecin accourt", "fr"),
        ("bilan hépatique normal", "fr"),
        ("hypercholesterolemia osteoarthritis", "en"),
        ("patient denies pain", "en"),
        ("病 人 做 ct", "zh"),
        ("пациент жалуется", "other"),
    ],
)
def test_language(words, language):
    assert language_of_words(words.split()) == language


def test_training_removes_names_from_french_and_chinese_and_no_other_words():
    french = (
        "Il a vu Mme Lefort et M. Petit. Lefort est dans la salle. Petit à petit, dit-il, la toux a cessé.\n"
    )
    model = train_documents([TrainingText(french * 3), TrainingText("姓名：王小明。王小明没有发烧。" * 9)])
    assert {"il", "dit-il", "petit", "toux", "烧", "<name>"} <= set(model.words)
    assert {"lefort", "王", "明"}.isdisjoint(model.words)
