"""Error rates, confidence and must-check marks, for each kind of speech and each model.

python -m tests.benchmarks.trust [SET...]      (test, interviews and librispeech by default)
"""

import sys

import numpy as np

from engine.draft import predicted_accuracy
from engine.recognition.recognizer import recognizer_for
from tests.benchmarks.judging import clinical_errors, wrong_words
from tests.benchmarks.shared_data import samples, setups, wer


def calibration_error(confidence, wrong):
    bins = np.minimum(confidence * 10, 9).astype(int)
    return np.abs(np.bincount(bins, confidence - ~wrong)).sum() / len(wrong)


def marked(draft, places):
    """Whether an error carries a must-check mark, or lies at a gap."""
    words = [draft.words[at] for at in places]
    at_gap = words and any(
        words[0].start - 0.5 < gap.end and gap.start < words[-1].end + 0.5 for gap in draft.gaps
    )
    return bool(at_gap) or any(word.risk for word in words)


def figures(chosen, drafts):
    judged, caught = [], []
    for sample, draft in zip(chosen, drafts, strict=True):
        texts = [word.text for word in draft.words]
        judged += [
            (draft.words[at].confidence, wrong) for at, wrong in wrong_words(sample.truth, texts).items()
        ]
        errors = clinical_errors(sample.truth, texts)
        caught += [marked(draft, places) for *_, places in errors]
    confidence, wrong = map(np.array, zip(*judged, strict=True))
    words = [word for draft in drafts for word in draft.words]
    return (
        f"{wer(chosen, [draft.text for draft in drafts]):.2f}%",
        f"{1 - predicted_accuracy(words):.1%}",
        f"{wrong[np.argsort(confidence)[: len(wrong) // 10]].sum() / wrong.sum():.0%}",
        f"{calibration_error(confidence, wrong):.3f}",
        f"{sum(caught)} of {len(caught)}",
        f"{np.mean([word.risk is not None for word in words]):.1%}",
        f"{np.mean([word.loud for word in words]):.1%}",
    )


if __name__ == "__main__":
    print(
        "| Speech | Model | WER | Predicted | Wrong words in the least sure tenth "
        "| Calibration error | Clinical errors marked | Words marked | Loudly |"
    )
    for name in sys.argv[1:] or ("test", "interviews", "librispeech"):
        for model, config in setups().items():
            drafts = [recognizer_for(config).draft(sample.emissions) for sample in samples(name)]
            print("", name, model, *figures(samples(name), drafts), "", sep=" | ", flush=True)
