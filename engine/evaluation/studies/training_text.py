"""Which text to train on: how much, in which style and specialty, and from when."""

from collections.abc import Iterator, Sequence
from datetime import date
from statistics import median_low

from engine.evaluation.results import Column, Plot, Result, Series, Table
from engine.evaluation.studies.columns import DOCTOR, OOV, PERPLEXITY, TRAINING_WORDS, WER, axis, bar_plot
from engine.evaluation.studies.lab import (
    BARE,
    FEWEST_TRAINING_WORDS,
    IMPORT_REPORTS,
    TRIGRAM,
    Lab,
    ModelTrial,
    joined,
)
from engine.evaluation.studies.texts import StudyText, first_words, shuffled, words_in
from engine.evaluation.studies.verdicts import (
    FIND_BEST,
    QUESTION,
    THIS,
    Contrast,
    StudyPart,
    assembled,
    losers,
    steps,
    tests_of,
    train_and_compare,
    winners,
)
from engine.lm.texts import TrainingText

SHARES = tuple(2.0**-halvings for halvings in range(6, -1, -1))
SIZE, STYLE, ADDING, SPECIALTY, RECENCY = "Size", "Style", "Adding other text", "Specialty", "Recency"
_FEWEST_DAYS_APART = 30
_PASSAGE_CHARACTERS = 3000  # About a report's length, so that samples of other text are drawn alike.


def run(lab: Lab, documents: Sequence[TrainingText]) -> Result:
    others = shuffled(_passages(lab, documents))
    lab.begin("Trying training texts", len(SHARES) + 3 * bool(others) + 2 * len(lab.doctors) + 2)
    parts = _size(lab), _style(lab, others, bool(documents)), _specialty(lab), _recency(lab)
    caution = "These 3-word models know different words, so their perplexities compare only roughly."
    tests = tests_of(parts)
    return assembled(parts, tests, next_step(tests), [caution, BARE])


def next_step(tests: Table) -> str:
    """More text is advised only where the last doubling, which the table has last, still gained."""
    largest = [row[THIS] for row in tests.records() if row[QUESTION] == SIZE][-1:]
    renew = "train the office's model again every few months, with Train on the Models screen."
    reasons = {
        IMPORT_REPORTS: set(largest) & set(losers(tests, SIZE)),
        train_and_compare("add the other text to the reports with “Add files”"): winners(tests, ADDING),
        f"{FIND_BEST}, which tries each doctor's own text.": winners(tests, SPECIALTY),
        renew: winners(tests, RECENCY),
    }
    return steps(
        [step for step, reason in reasons.items() if reason], "Go on training on the office's reports."
    )


def size_trials(lab: Lab) -> list[ModelTrial]:
    """From the smallest up. Each sample holds the one before."""
    samples = (first_words(lab.texts, round(share * words_in(lab.texts))) for share in SHARES)
    return _trigrams(lab, *{len(texts): texts for texts in samples}.values())


def _trigrams(lab: Lab, *each_of: Sequence[StudyText]) -> list[ModelTrial]:
    return lab.trials([(TRIGRAM, texts) for texts in each_of])


def _size(lab: Lab) -> StudyPart:
    *samples, whole = trials = size_trials(lab)
    if not samples:
        return StudyPart(lack=f"{SIZE}: not tested, since the reports are too few.")
    ends = {
        f"a sample of {each.training_words:,} words": each.scores.of() for each in (samples[0], samples[-1])
    }
    sizes = [trial.training_words for trial in trials]
    line = Series("Reports", sizes, [trial.wer for trial in trials], labels=[f"{n:,} words" for n in sizes])
    return StudyPart(
        [_table(SIZE, [*(("A sample", trial) for trial in samples), ("All the reports", whole)])],
        [Plot(SIZE, Column("Training text (words)", ","), axis(WER), [line], log_x=True)],
        Contrast.each(SIZE, ends, "all the reports", whole.scores.of()),
    )


def _style(lab: Lab, others: list[StudyText], given: bool) -> StudyPart:
    if words_in(others) < FEWEST_TRAINING_WORDS:
        short = "the other text is too short, without files that hold a graded dictation"
        why = short if given else "no medical text other than reports was chosen with “Other text”"
        return StudyPart(lack=f"{STYLE}: not tested, since {why}.")
    size = min(words_in(others), words_in(lab.texts))
    reports, other, both = _trigrams(
        lab, first_words(lab.texts, size), first_words(others, size), lab.texts + others
    )
    contrasts = [
        *_contrast(STYLE, "the other text", other, "as much text from reports", reports),
        *_contrast(ADDING, "all of both texts", both, "the reports alone", lab.trial()),
    ]
    table = _table(STYLE, [("Reports", reports), ("Other text", other), ("All of both", both)])
    return StudyPart([table], [bar_plot(table, [WER])], contrasts)


def _specialty(lab: Lab) -> StudyPart:
    """The same style in another domain: a doctor's own reports against as many words by the others."""
    rows, own_scores, other_scores = [], [], []
    for doctor, items in lab.doctors.items():
        sides = [[text for text in lab.texts if (text.doctor == doctor) is own] for own in (True, False)]
        if (size := min(map(words_in, sides))) >= FEWEST_TRAINING_WORDS:
            own, other = lab.score([lab.train(first_words(side, size)) for side in sides], items)
            own_scores.append(own)
            other_scores.append(other)
            rows.append((doctor, size, own.total().wer, other.total().wer))
    if not rows:
        return StudyPart(lack=f"{SPECIALTY}: not tested, since too few doctors have enough reports.")
    these = {"a doctor's own reports": joined(own_scores).of()}
    contrasts = Contrast.each(SPECIALTY, these, "as much text by other doctors", joined(other_scores).of())
    errors = (Column(f"{WER.name}, {whose} reports", WER.format) for whose in ("own", "others'"))
    return StudyPart([Table(SPECIALTY, [DOCTOR, TRAINING_WORDS, *errors], rows)], [], contrasts)


def _recency(lab: Lab) -> StudyPart:
    halves = epochs(lab.texts)
    if words_in(halves[0]) < FEWEST_TRAINING_WORDS:
        return StudyPart(lack=f"{RECENCY}: not tested, since the reports' dates are too close together.")
    older, newer = _trigrams(lab, *halves)
    named = [
        (f"{name}, around {_middle(texts):%Y-%m-%d}", trial)
        for name, texts, trial in zip(("Older", "Newer"), halves, (older, newer), strict=True)
    ]
    contrasts = _contrast(RECENCY, "the newer half of the reports", newer, "the older half", older)
    return StudyPart([_table(RECENCY, named)], [], contrasts)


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


def _contrast(question: str, this: str, trial: ModelTrial, against: str, other: ModelTrial) -> list[Contrast]:
    return Contrast.each(question, {this: trial.scores.of()}, against, other.scores.of())


def _table(title: str, named: Sequence[tuple[str, ModelTrial]]) -> Table:
    rows = [
        (name, trial.training_words, trial.fit.oov_rate, trial.fit.perplexity, trial.wer)
        for name, trial in named
    ]
    return Table(title, [Column("Text"), TRAINING_WORDS, OOV, PERPLEXITY, WER], rows)
