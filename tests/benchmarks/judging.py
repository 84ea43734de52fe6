"""Which words of a draft are wrong, and which of its errors matter clinically."""

from itertools import groupby

from engine.scoring.alignment import align
from engine.scoring.counts import literal_words
from tests.benchmarks.meaning_changes import meaning_change
from tests.benchmarks.shared_data import fair


def _aligned(truth, texts):
    """The fair scorer's words, their alignment, and the draft's words that each hypothesis word came from."""
    reference = fair.plain(truth)
    unscored = {
        at + step
        for at in range(len(texts) - 1)
        for step in (0, 1)
        if not fair.plain(f"{texts[at]} {texts[at + 1]}")
    }
    parts = [(part, at) for at, text in enumerate(texts) if at not in unscored for part in fair.plain(text)]
    hypothesis, origins, used = fair.joined([part for part, _ in parts], reference), [], 0
    for word in hypothesis:
        first = used
        while len("".join(part for part, _ in parts[first:used])) < len(word):
            used += 1
        origins.append([at for _, at in parts[first:used]])
    return reference, hypothesis, origins, align(reference, hypothesis)


def wrong_words(truth, texts):
    """By position, for the words that the fair scorer counts: whether each is substituted or inserted."""
    reference, hypothesis, origins, pairs = _aligned(truth, texts)
    return {
        at: said is None or reference[said] != hypothesis[heard]
        for said, heard in pairs
        if heard is not None
        for at in origins[heard]
    }


def wrong_words_with_marks(truth, texts):
    """The same for all words. Fillers and spoken punctuation are judged literally."""
    said, spoken = literal_words(truth), [word for text in texts for word in text.split()]
    owner = [at for at, text in enumerate(texts) for _ in text.split()]
    literal = {
        owner[heard]: at is None or said[at] != spoken[heard]
        for at, heard in align(said, spoken)
        if heard is not None
    }
    return literal | wrong_words(truth, texts)


def clinical_errors(truth, texts):
    """Runs of errors that change a fact: (kind, said, written, positions, or a deletion's neighbours)."""
    reference, hypothesis, origins, pairs = _aligned(truth, texts)
    passed = 0
    for right, run in groupby(
        pairs, lambda pair: None not in pair and reference[pair[0]] == hypothesis[pair[1]]
    ):
        run = list(run)
        said = " ".join(reference[at] for at, _ in run if at is not None)
        heard = [at for _, at in run if at is not None]
        written = " ".join(hypothesis[at] for at in heard)
        if not right and (kind := meaning_change(said, written)):
            places = heard or [at for at in (passed - 1, passed) if 0 <= at < len(origins)]
            yield kind, said, written, [at for place in places for at in origins[place]]
        passed += len(heard)
