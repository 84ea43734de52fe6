"""Fits resources/punctuation.json on the history dictations and interviews, with two taggers.

python -m tests.benchmarks.fit_punctuation
"""

import json
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from engine.recognition.recognizer import recognizer_for
from engine.report.breaks import with_pauses
from engine.report.formatter import format_words
from engine.report.style import load_style
from engine.report.tokens import Boundary, key_of, keys_of, read_report
from engine.report.training import learn
from engine.report.voice import COEFFICIENTS, MARKS, SETTINGS, Voice
from engine.text.files import read_text, text_files
from tests.benchmarks.formatting import FILLER, final_of, is_silent, matched_places
from tests.benchmarks.shared_data import SHARED, samples, setups

RIDGE = 3.0
# The coefficients are drawn towards these, which is how the words and pauses count with no voice.
WITHOUT_VOICE = {"words": 1.0, "pause": 1.0}


def pieces_of(words, style):
    """Those that the formatter punctuates."""
    with patch("engine.report.formatter.decide") as decide:
        format_words(words, style)
    return [slot.piece for slot in decide.call_args.args[0]]


def examples(words, final, style):
    """The evidence by name, and the mark that belongs (0 for none), where the words can be lined up."""
    pieces = pieces_of(words, style)
    kept = (chunk.lstrip("UuhmAa") if FILLER.fullmatch(chunk) else f" {chunk}" for chunk in final.split(" "))
    tokens, boundaries, _ = read_report("".join(chunk for chunk in kept if chunk != ","))
    place = matched_places([key_of(piece.text) for piece in pieces], list(map(key_of, tokens)))
    tagged, _ = style.knowledge.tagger.predict(keys_of([piece.text for piece in pieces]))
    voice = Voice(pieces, words)
    used = [at for at in place if voice.has_opinion[at] and at + 1 < len(pieces)]
    evidence = voice.evidence(tagged, with_pauses(tagged, pieces))
    marks = [max(boundaries[place[at]] - Boundary.SLASH, 0) for at in used]
    return {name: value[used] for name, value in evidence.items()}, marks


def fitted(labelled):
    names = list(labelled[0][0])
    rows = np.stack([np.concatenate([evidence[name] for evidence, _ in labelled]) for name in names], 1)
    right = np.eye(1 + len(MARKS))[np.concatenate([marks for _, marks in labelled])]
    usual = np.array([[WITHOUT_VOICE.get(name, 0.0)] * len(MARKS) for name in names])

    def loss(flat):
        weights = flat.reshape(usual.shape)
        logs = log_softmax(np.pad((rows * weights).sum(1), ((0, 0), (1, 0))), axis=1)
        gradient = (rows * (np.exp(logs) - right)[:, None, 1:]).sum(0) + RIDGE * (weights - usual)
        return RIDGE * ((weights - usual) ** 2).sum() / 2 - (logs * right).sum(), gradient.ravel()

    weights = minimize(loss, usual.ravel(), jac=True, method="L-BFGS-B").x.reshape(usual.shape)
    return dict(zip(names, weights.round(3).tolist(), strict=True))


def write(coefficients):
    """One line for each piece of evidence: a comma's coefficient, a stop's and a colon's."""
    settings = (
        f'  "{setting}": {{\n' + ",\n".join(f'    "{name}": {json.dumps(row)}' for name, row in rows.items())
        for setting, rows in coefficients.items()
    )
    COEFFICIENTS.write_text("{\n" + "\n  },\n".join(settings) + "\n  }\n}\n")


if __name__ == "__main__":
    styles = [load_style(), load_style(learn(map(read_text, text_files([SHARED / "reports"]))))]
    recognizer = recognizer_for(setups()["reports"])
    sets = filter(is_silent, samples("history")), samples("interviews-history")
    drafts = [
        [(recognizer.draft(each.emissions).words, final_of(each)) for each in chosen] for chosen in sets
    ]
    write(
        {
            setting: fitted([examples(words, final, style) for words, final in own for style in styles])
            for setting, own in zip(SETTINGS, drafts, strict=True)
        }
    )
