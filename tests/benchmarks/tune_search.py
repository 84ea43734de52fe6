"""Tries each of the search's weights a step up and down on the history dictations, and keeps what helps.

python -m tests.benchmarks.tune_search [NAME...]
"""

import sys
from dataclasses import replace

from engine.recognition.recognizer import recognizer_for
from tests.benchmarks.shared_data import samples, setups, wer

STEPS = {
    "weights": {
        "model": 0.07,
        "general": 0.07,
        "word": 0.5,
        "mark": 1.5,
        "filler": 1.5,
        "pause": 0.7,
        "blank": 0.3,
        "blank_scale": 0.25,
        "lookahead": 0.15,
        "unlisted_letter": 0.3,
        "join": 1.5,
        "join_letters": 1,
        "split": 1.5,
    },
    "acoustic_scale": {
        "sure": 0.15,
        "token_doubt": 0.12,
        "blank_doubt": 0.2,
        "keeping": 1.5,
        "hesitation": 0.3,
        "unseen": 0.4,
    },
    "candidate_costs": {
        "base": 1,
        "difference": 1,
        "sound": 0.2,
        "sure": 2,
        "misspelled": 1.5,
        "ragged": 1,
        "swallowed": 1.5,
    },
}
WORTH_KEEPING = 0.025  # Points of WER. Less is noise.

history, recognizer = samples("history"), recognizer_for(setups()["reports"])


def measured(tuning):
    recognizer.params = tuning
    return wer(
        history, [" ".join(word.text for word in recognizer.words(sample.emissions)) for sample in history]
    )


best = recognizer.params
lowest = measured(best)
print(f"start: {lowest:.2f}%")
for group, steps in STEPS.items():
    for name in steps.keys() & set(sys.argv[1:] or steps):
        for step in (steps[name], -steps[name]):
            before = best
            while True:
                values = getattr(best, group)
                value = round(float(getattr(values, name) + step), 3)
                tried = replace(best, **{group: values._replace(**{name: value})})
                print(f"{name} = {value}: {(result := measured(tried)):.2f}%", flush=True)
                if result > lowest - WORTH_KEEPING:
                    break
                best, lowest = tried, result
            if best is not before:
                break
print(f"{lowest:.2f}% with {best}")
