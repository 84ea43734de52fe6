"""Which text to train on: how much, in which style and specialty, and from when."""

from collections.abc import Iterator, Sequence
from datetime import date
from statistics import median_low

from engine.evaluation.results import Column, Plot, Result, Series, Table
from engine.evaluation.studies.lab import DRAFTED, FEWEST_TRAINING_WORDS, Lab, ModelTrial, joined
from engine.evaluation.studies.texts import StudyText, first_words, shuffled, words_in
from engine.evaluation.studies.verdicts import (
    DOCTOR,
    OOV,
    PERPLEXITY,
    TRAINING_WORDS,
    WER,
    Contrast,
    StudyPart,
    assembled,
    bar_plot,
)
from engine.lm.texts import TrainingText

SHARES = tuple(2.0**-halvings for halvings in range(6, -1, -1))
_FEWEST_DAYS_APART = 30
_PASSAGE_CHARACTERS = 3000  # About a report's length, so that samples of other text are drawn alike.


def run(lab: Lab, documents: Sequence[TrainingText]) -> Result:
    others = shuffled(_passages(lab, documents))
    lab.begin("Trying training texts", len(SHARES) + 3 * bool(others) + 2 * len(lab.doctors) + 2)
    parts = _size(lab), _style(lab, others, bool(documents)), _specialty(lab), _recency(lab)
    caution = (
        "The models are trigrams. Their vocabularies differ, so their perplexities compare only roughly."
    )
    return assembled(parts, [caution, DRAFTED])


def size_trials(lab: Lab) -> list[ModelTrial]:
    """From the smallest up. Each sample holds the one before."""
    samples = (first_words(lab.texts, round(share * words_in(lab.texts))) for share in SHARES)
    return [lab.trial(texts=texts) for texts in {len(texts): texts for texts in samples}.values()]


def _size(lab: Lab) -> StudyPart:
    trials = size_trials(lab)
    if len(trials) < 2:
        return StudyPart(["The reports are too few to tell what size does."])
    contrasts = [
        _contrast("all the text", trials[-1], f"a sample of {trial.training_words:,} words", trial)
        for trial in (trials[:1] + trials[1:-1][-1:])
    ]
    line = Series("Reports", [trial.training_words for trial in trials], [trial.wer for trial in trials])
    return StudyPart(
        list(map(str, contrasts)),
        [_table("Size", [("Reports", trial) for trial in trials])],
        [Plot("Size", TRAINING_WORDS, WER, [line], log_x=True)],
        contrasts,
    )


def _style(lab: Lab, others: list[StudyText], given: bool) -> StudyPart:
    if words_in(others) < FEWEST_TRAINING_WORDS:
        short = "Without files that hold a graded dictation, the other text is too short to test style."
        return StudyPart([short if given else "To test style, give medical text that is not reports."])
    size = min(words_in(others), words_in(lab.texts))
    reports, other = (lab.trial(texts=first_words(texts, size)) for texts in (lab.texts, others))
    both = lab.trial(texts=lab.texts + others)
    contrasts = [
        _contrast("text in another style", other, "as much text from reports", reports),
        _contrast("adding all the other text", both, "training on the reports alone", lab.trial()),
    ]
    table = _table("Style", [("Reports", reports), ("Other text", other), ("All of both", both)])
    return StudyPart(list(map(str, contrasts)), [table], [bar_plot(table, [WER])], contrasts)


def _specialty(lab: Lab) -> StudyPart:
    """The same style in another domain: a doctor's own reports against as many words by the others."""
    rows, own_scores, other_scores = [], [], []
    for doctor, items in lab.doctors.items():
        sides = [[text for text in lab.texts if (text.doctor == doctor) is own] for own in (True, False)]
        if (size := min(map(words_in, sides))) >= FEWEST_TRAINING_WORDS:
            own, other = (lab.score(lab.train(first_words(side, size)), items) for side in sides)
            own_scores.append(own)
            other_scores.append(other)
            rows.append((doctor, size, own.total().wer, other.total().wer))
    if not rows:
        return StudyPart(["Too few doctors have reports to tell whether their own serve them best."])
    contrast = Contrast(
        "a doctor's own text", joined(own_scores).of(), "as much by other doctors", joined(other_scores).of()
    )
    errors = (Column(f"WER, {whose} reports", WER.format) for whose in ("own", "others'"))
    return StudyPart(
        [str(contrast)], [Table("Specialty", [DOCTOR, TRAINING_WORDS, *errors], rows)], [], [contrast]
    )


def _recency(lab: Lab) -> StudyPart:
    older, newer = epochs(lab.texts)
    if words_in(older) < FEWEST_TRAINING_WORDS:
        return StudyPart(["The reports' dates are too close together to tell what recency does."])
    named = [
        (f"{name}, around {_middle(texts):%Y-%m-%d}", lab.trial(texts=texts))
        for name, texts in (("Older", older), ("Newer", newer))
    ]
    contrast = _contrast("the newer half of the reports", named[1][1], "the older half", named[0][1])
    return StudyPart([str(contrast)], [_table("Recency", named)], [], [contrast])


def epochs(texts: Sequence[StudyText]) -> tuple[list[StudyText], list[StudyText]]:
    """Each doctor's older and newer half, so that both have the same mix of specialties."""
    older, newer = [], []
    for doctor in sorted({text.doctor for text in texts}):
        own = sorted((text for text in texts if text.doctor == doctor), key=lambda text: text.day)
        first = first_words(own, words_in(own) // 2)
        second = own[len(first) :]
        if first and second and (_middle(second) - _middle(first)).days >= _FEWEST_DAYS_APART:
            older += first_words(first, words_in(second))
            newer += second
    return older, newer


def _middle(texts: Sequence[StudyText]) -> date:
    return median_low(text.day for text in texts)


def _passages(lab: Lab, documents: Sequence[TrainingText]) -> Iterator[StudyText]:
    """A file that holds a scored dictation is left out whole."""
    done, total = 0, sum(len(document.text) for document in documents)
    for document in documents:
        texts, start = [], 0
        while start < len(document.text):
            lab.progress.update("Reading the other text", done + start, total)
            end = document.text.find("\n", start + _PASSAGE_CHARACTERS) + 1 or len(document.text)
            texts.append(StudyText.of(TrainingText(document.text[start:end], document.form)))
            start = end
        done += start
        if (
            StudyText(document.text, "".join(text.spoken for text in texts), words_in(texts))
            not in lab.copies
        ):
            yield from (text for text in texts if text.words)


def _contrast(first: str, trial: ModelTrial, second: str, other: ModelTrial) -> Contrast:
    return Contrast(first, trial.scores.of(), second, other.scores.of())


def _table(title: str, named: Sequence[tuple[str, ModelTrial]]) -> Table:
    rows = [
        (name, trial.training_words, trial.fit.oov_rate, trial.fit.perplexity, trial.wer)
        for name, trial in named
    ]
    return Table(title, [Column("Text"), TRAINING_WORDS, OOV, PERPLEXITY, WER], rows)
