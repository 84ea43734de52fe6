"""Learns how an office writes from its finished reports: its habits, and the tagger's two models."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from engine.jit import kernel
from engine.progress import SILENT, Progress
from engine.report import tagger
from engine.report.knowledge import Knowledge, WritingHabits
from engine.report.safety import unsafe_forms
from engine.report.tagger import (
    DILATIONS,
    OUTPUTS,
    PADDING,
    STEP,
    Floats,
    Hashes,
    Rows,
    Tagger,
    embedding_rows,
    forward,
    ngram_rows,
    one_thread,
    probabilities,
)
from engine.report.tokens import Boundary, Casing, keys_of, read_report
from engine.text.names import PLACEHOLDER, NameRemover
from engine.text.starter import starter_reports

Labels = NDArray[np.uint8]

UNLABELLED = 255

_WIDTH = 48
_RUN, _RUNS = 64, 12  # A batch is so many runs of so many tokens.
_GROUP = 25  # Batches.
_EPOCHS, _EPOCHS_OF_FEW = 3, 6
_FEW_TOKENS, _MOST_TOKENS = 600_000, 4_000_000  # Counting each epoch.
_NGRAM_RATE, _EMBEDDING_RATE, _LAYER_RATE = 0.06, 0.12, 0.004
_WORDS_HIDDEN = 0.1  # So that the network learns to manage without a word.

# More teaches little, so a larger archive is sampled evenly. About three million words.
MAX_CHARACTERS = 20_000_000

# One of the office's reports outvotes this many of the starter's.
_OFFICE_VOTES = 4

_MARK_NAMES = {Boundary.STOP.value: "period", Boundary.COLON.value: "colon"}
_NAMES = frozenset({"period", "colon", "Colon"})
# Plain numbers, which are quicker than enum members in the loop over every token.
_HEADINGS, _ITEM, _STOP = (
    (Casing.HEADING.value, Casing.SUBHEADING.value),
    Casing.ITEM.value,
    Boundary.STOP.value,
)
_EDGE = bytes([UNLABELLED] * tagger.PADDING)
_HYPHEN_RANGE = re.compile(r" \d[\d.]*-[1-9][\d.]* ")
_WORD_RANGE = re.compile(r" (?<!from )\d[\d.]* to \d")
_COMPOUND = re.compile(r"[A-Za-z]+\d{1,3}[A-Za-z]?|[A-Z]+&[A-Z]+|[a-z]/[a-z]")


def train(hashes: Hashes, labels: Labels, progress: Progress) -> Tagger:
    """`labels` has each token's gap and form, and `UNLABELLED` in the padding."""
    random = np.random.default_rng(0)
    distinct, counts = np.unique(hashes, return_counts=True)
    known = distinct[counts > 1]
    rows = embedding_rows(known, hashes)
    ngrams = np.zeros((int(np.clip(len(hashes) // 2, 100_000, 500_000)) | 1, OUTPUTS), np.float32)
    ngram_squares = np.full(len(ngrams), 0.1, np.float32)
    network = _Network(len(known) + 1, random)
    tokens = min(max(_EPOCHS * len(hashes), min(_FEW_TOKENS, _EPOCHS_OF_FEW * len(hashes))), _MOST_TOKENS)
    batches = tokens // (_RUN * _RUNS)

    def fit_ngrams(group: list[Rows]) -> None:
        all_used = ngram_rows(hashes, np.concatenate(group), len(ngrams))
        for places, used in zip(group, np.split(all_used, len(group)), strict=True):
            _descend(ngrams, ngram_squares, used, _errors(_summed(ngrams, used), labels[places]), _NGRAM_RATE)

    fitted = []
    group: list[Rows] = []
    # The two models learn independently, so each gets a core.
    with one_thread(), ThreadPoolExecutor(1) as beside:
        for done, places in zip(range(batches), _batches(len(hashes), random), strict=False):
            group.append(places)
            if len(group) == _GROUP or done == batches - 1:
                progress.update("Learning the office's style", done, batches)
                fitted.append(beside.submit(fit_ngrams, group))
                group = []
            seen = rows[places].astype(np.uint32)
            seen[random.random(len(places)) < _WORDS_HIDDEN, 0] = 0
            network.learn(seen, labels[places], 1 - done / batches)
    for future in fitted:
        future.result()
    stepped = np.clip(np.rint(ngrams / STEP), -127, 127).astype(np.int8)
    return Tagger(stepped, known, network.embeddings.astype(np.float16), network.layers, network.output)


def _batches(length: int, random: np.random.Generator) -> Iterator[Rows]:
    inner = length - 2 * PADDING
    while True:
        starts = random.permutation(inner // _RUN + _RUNS) * _RUN + random.integers(_RUN)
        for at in range(0, len(starts) - _RUNS + 1, _RUNS):
            yield (starts[at : at + _RUNS, None] + np.arange(_RUN)).ravel() % inner + PADDING


def _errors(scores: Floats, labels: Labels) -> Floats:
    """The gradient of the softmax losses."""
    errors, labelled = probabilities(scores), labels[:, 0] != UNLABELLED
    places = np.flatnonzero(labelled)
    errors[places, labels[places, 0]] -= 1
    errors[places, labels[places, 1] + len(Boundary)] -= 1
    errors[~labelled] = 0
    return errors


class _Network:
    """Trains the layers with Adam and the embeddings with AdaGrad."""

    def __init__(self, rows: int, random: np.random.Generator) -> None:
        inputs = 3 * _WIDTH + 1
        self.embeddings = random.normal(0, 0.05, (rows, _WIDTH)).astype(np.float32)
        self._squares = np.full(rows, 1e-3, np.float32)
        self._weights = random.normal(0, 0.05, inputs * (len(DILATIONS) * _WIDTH + OUTPUTS)).astype(
            np.float32
        )
        self.output = self._weights[-inputs * OUTPUTS :].reshape(inputs, OUTPUTS)
        self.layers = self._weights[: -inputs * OUTPUTS].reshape(-1, inputs, _WIDTH)
        self._mean, self._square = np.zeros((2, len(self._weights)), np.float32)
        self._steps = 0

    def learn(self, rows: Hashes, labels: Labels, left: float) -> None:
        """`left` is the share of training that remains, by which the rate falls."""
        scores, inputs, added = forward(_summed(self.embeddings, rows), self.layers, self.output)
        errors = _errors(scores, labels)
        gradients = [inputs[-1].T @ errors]
        back = np.zeros_like(added[0])
        _add_back(back, errors @ self.output.T, 1)
        for layer in reversed(range(len(DILATIONS))):
            errors = back * (added[layer] > 0)
            gradients.append(inputs[layer].T @ errors)
            _add_back(back, errors @ self.layers[layer].T, DILATIONS[layer])
        _descend(self.embeddings, self._squares, rows, back, _EMBEDDING_RATE * (0.3 + 0.7 * left))
        gradient = np.concatenate([part.ravel() for part in reversed(gradients)])
        self._steps += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._square += max(0.002, 1 / self._steps) * (gradient**2 + 1e-12 - self._square)
        self._weights -= _LAYER_RATE * left * self._mean / np.sqrt(self._square)


@kernel(fastmath=True)
def _add_back(back: Floats, wide: Floats, distance: int) -> None:
    """Sends the gradient of a row with its neighbours back to the three rows."""
    count, width = back.shape
    for row in range(count):
        for part in range(3):
            source = row + (part - 1) * distance
            if 0 <= source < count:
                into, added = back[source], wide[row, part * width : (part + 1) * width]
                for column in range(width):
                    into[column] += added[column]


@kernel(fastmath=True)
def _summed(table: Floats, rows: Hashes) -> Floats:
    sums = np.zeros((len(rows), table.shape[1]), np.float32)
    for token in range(len(rows)):
        for row in rows[token]:
            for column in range(table.shape[1]):
                sums[token, column] += table[row, column]
    return sums


@kernel(fastmath=True)
def _descend(table: Floats, squares: Floats, rows: Hashes, errors: Floats, rate: float) -> None:
    """AdaGrad with one rate a row, on the rows that each token used."""
    for token in range(len(rows)):
        error, square = errors[token], np.float32(0)
        for column in range(len(error)):
            square += error[column] ** 2
        if square > 1e-6:
            for row in rows[token]:
                squares[row] += square / len(error)
                step = np.float32(rate / np.sqrt(squares[row]))
                for column in range(len(error)):
                    table[row, column] -= step * error[column]


def learn(texts: Iterable[str], patients: Iterable[str] = (), *, progress: Progress = SILENT) -> Knowledge:
    """The starter text is always learned too, so a few reports are enough. No patient's name is."""
    reports = _sample(sorted(set(texts)))
    reports = list(map(NameRemover(reports, patients), reports))
    counts = _Counts()
    hashes, labels = [], []
    voted = [(report, 1) for report in starter_reports()] + [(report, _OFFICE_VOTES) for report in reports]
    for number, (report, votes) in enumerate(voted):
        progress.update("Reading reports for their style", number, len(voted))
        tokens, gaps, forms = read_report(report)
        counts.add(tokens, gaps, forms, votes)
        hashes.append(tagger.hashed(keys_of(tokens)))
        labels.append(np.column_stack([bytearray(_EDGE + bytes(row) + _EDGE) for row in (gaps, forms)]))
    trained = train(np.concatenate(hashes), np.concatenate(labels), progress)
    habits = counts.habits("\n".join(reports or starter_reports()))
    return Knowledge(habits.without({PLACEHOLDER.lower()}) if reports else habits, trained)


def _sample(reports: list[str]) -> list[str]:
    step = sum(map(len, reports)) // MAX_CHARACTERS + 1
    return [report[:MAX_CHARACTERS] for report in reports[::step]]


class _Counts:
    def __init__(self) -> None:
        self._words: Counter[str] = Counter()
        self._pairs: dict[tuple[str, str], int] = {}
        self._headings: Counter[str] = Counter()
        self._beside_marks: Counter[str] = Counter()
        self._beside_names: Counter[str] = Counter()

    def add(self, tokens: list[str], gaps: list[int], forms: list[int], votes: int) -> None:
        """A word's case counts once a report, so that one report's quirk does not set the rule."""
        heading, previous = "", ""
        free = previous_free = False  # Whether a token's case is its own, not that of a sentence's start.
        words: set[str] = set()
        pairs: set[tuple[str, str]] = set()
        for token, following, gap, form in zip(tokens, [*tokens[1:], ""], gaps, forms, strict=False):
            if form in _HEADINGS:
                heading += token + {Boundary.HYPHEN: "-", Boundary.SLASH: "/"}.get(Boundary(gap), " ")
                if gap == Boundary.COLON:
                    self._headings[heading.strip()] += votes
                    heading = ""
            elif token.islower() or _shows_case(token, free, previous, following):
                words.add(token)
                if free and previous_free:
                    pairs.add((previous, token))
            if gap >= _STOP or token in _NAMES:
                self._add_mark(previous if free else "", token, following, gap)
            previous_free, free, previous = free, gap < _STOP and form != _ITEM, token
        for word in words:
            self._words[word] += votes
        for pair in pairs:
            self._pairs[pair] = self._pairs.get(pair, 0) + votes

    def _add_mark(self, previous: str, token: str, following: str, gap: int) -> None:
        word, after = token.lower(), following.lower()
        if name := _MARK_NAMES.get(gap):
            for pair in (f"{word} {name}", f"{name} {after}", name):
                self._beside_marks[pair] += 1
        if token in _NAMES:
            after = name or ("comma" if gap == Boundary.COMMA else after)
            self._beside_names.update((f"{previous.lower()} {word}", f"{word} {after}", word))

    def habits(self, text: str) -> WritingHabits:
        usual = _commonest(self._words)
        cases = {lower: form for lower, form in usual.items() if form != lower and form[0].isalpha()}
        padded, plain = (len(re.findall(rf"\b{start}\d/\d\d?/\d\d", text)) for start in ("0", "(?!0)"))
        return WritingHabits(
            cases=cases,
            pair_cases=self._pair_cases(usual),
            short_words=" ".join(word for word, form in usual.items() if len(word) < 5 and form == word),
            compounds=self._compounds(usual),
            headings={
                " ".join(keys_of(read_report(form)[0])): form for form in _commonest(self._headings).values()
            },
            mark_pairs={
                pair: [self._beside_names[pair], self._beside_marks[pair]]
                for pair in sorted(self._beside_names.keys() | self._beside_marks.keys())
                if self._beside_names[pair] or self._beside_marks[pair] > 1
            },
            padded_dates=padded >= plain,
            hyphen_ranges=len(_HYPHEN_RANGE.findall(text)) > len(_WORD_RANGE.findall(text)),
            blank_lines=2 * len(re.findall(r"\n\n[A-Z ]+:", text)) > len(re.findall(r"\n[A-Z ]+:", text)),
        )

    def _pair_cases(self, usual: dict[str, str]) -> dict[str, str]:
        repeated = ((pair, count) for pair, count in self._pairs.items() if count > _OFFICE_VOTES)
        forms = Counter({" ".join(pair): count for pair, count in repeated if pair[1].isalpha()})
        return {
            lower: form
            for lower, form in _commonest(forms).items()
            if form != " ".join(usual.get(word, word) for word in lower.split())
        }

    def _compounds(self, usual: dict[str, str]) -> dict[str, str]:
        apart: Counter[str] = Counter()
        for (first, second), count in self._pairs.items():
            if second.isdecimal():
                apart[f"{first.lower()} {second}"] += count
        # RR20 is a reading run together with its label, which shows in the many numbers that RR takes.
        readings = Counter(said.split()[0] for said in apart)
        found = {}
        for lower, form in usual.items():
            said = " ".join(re.findall(r"[a-z]+|\d+", lower.replace("&", " and ")))
            if len(lower.rstrip("0123456789")) > 1 and form[-1].isdecimal() and readings[said.split()[0]] > 8:
                continue
            if _COMPOUND.fullmatch(form) and self._words[form] > apart[said] and not unsafe_forms(form):
                found[said] = form
        return found


def _shows_case(token: str, free: bool, previous: str, following: str) -> bool:
    """The start of a sentence says nothing about a word's case, and nor does a line in capitals."""
    if token.istitle():
        return free or not token.isalpha()
    if not token.isupper() or not previous.isupper():
        return True
    return len(previous) <= 5 and not (following.isupper() and len(previous + following) > 8)


def _commonest(counts: Counter[str]) -> dict[str, str]:
    """The commonest form of each text, by its lower case. A tie goes to the fewest capitals."""
    forms = defaultdict(list)
    for form, count in sorted(counts.items()):
        forms[form.lower()].append((count, form))
    return {lower: max(options)[1] for lower, options in forms.items()}
