"""French and Mandarin: error rates with and without the n-gram, and the papers' studies.

python -m tests.benchmarks.languages [--listen FIRST:LAST | --fit | --study WORKSPACE] [french] [mandarin]

French is scored by word and Mandarin by character, with jiwer. Weights are fitted on every other clip and
measured on the rest, both ways round. `--fit` prints those for engine/recognition/n_best.py, from all clips.
"""

import argparse
import gzip
import re
import subprocess
import sys
import unicodedata
from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import jiwer
import numpy as np
from num2words import num2words

from engine.acoustic.config import AcousticConfig
from engine.acoustic.sources import find_source
from engine.audio.recording import Recording
from engine.draft import DOUBTFUL_BELOW
from engine.files import built_once
from engine.lm.training import train
from engine.office.emissions import EmissionStore
from engine.recognition.config import DecodingConfig
from engine.recognition.n_best import Rescorer, RescoringWeights
from engine.recognition.recognizer import recognizer_for
from engine.workspace.store import Workspace
from tests.benchmarks.fit_confidence import fitted
from tests.benchmarks.other_models import emissions
from tests.benchmarks.shared_data import ROOT, SHARED, Sample

MODELS = {"french": "nvidia/parakeet-tdt-0.6b-v3", "mandarin": "openai/whisper-small"}
GRID = [RescoringWeights(*own) for own in product((0.1, 0.2, 0.3, 0.45, 0.6, 0.8), (0, 1, 2))]


def units(text, language):
    """Without case and punctuation. French is split at hyphens and apostrophes, with its figures in words."""
    text = unicodedata.normalize("NFKC", text).lower().replace("œ", "oe")
    if language == "mandarin":
        return re.findall(r"[^\W_]", text)
    return re.findall(r"[^\W_]+", re.sub(r"\b\d+\b", lambda found: num2words(found[0], lang="fr"), text))


def aligned(truth, text, language):
    return jiwer.process_words(*(" ".join(units(own, language)) for own in (truth, text)))


def errors(truth, text, language):
    found = aligned(truth, text, language)
    return found.substitutions + found.deletions + found.insertions


@cache
def clips(language):
    return [Sample(path) for path in sorted((SHARED / "real-speech" / language).glob("*.mp3"))]


@cache
def acoustic(language):
    return AcousticConfig(source=find_source(MODELS[language]))


@cache
def heard(language):
    return [emissions(clip, acoustic(language)) for clip in clips(language)]


@cache
def lexicon(language):
    text = SHARED / "real-speech" / language / "text.txt.gz"
    model = built_once(f"{language}.elm", [text], lambda path: train([text]).save(path), version=2)
    return recognizer_for(DecodingConfig((model,))).lexicon


@cache
def wrong(language, weights=None, plain=False):
    """By clip. With no `weights`, at the product's."""
    rescorer = Rescorer(None if plain else lexicon(language), weights=weights)
    texts = (" ".join(word.text for word in rescorer.words(own)) for own in heard(language))
    return np.array(
        [errors(clip.truth, own, language) for clip, own in zip(clips(language), texts, strict=True)]
    )


def labelled_words(language):
    """The evidence of each chosen word, and whether it is right."""
    rows, right, rescorer = [], [], Rescorer(lexicon(language))
    for clip, own in zip(clips(language), heard(language), strict=True):
        chosen = list(rescorer.chosen(own))
        owners = [at for at, word in enumerate(chosen) for _ in units(word.wording.text, language)]
        (chunks,) = aligned(clip.truth, " ".join(word.wording.text for word in chosen), language).alignments
        bad = {
            owners[at]
            for chunk in chunks
            if chunk.type != "equal"
            for at in range(chunk.hyp_start_idx, chunk.hyp_end_idx)
        }
        rows += [word.evidence for word in chosen]
        right += [at not in bad for at in range(len(chosen))]
    return np.array(rows), np.array(right)


def measure(language):
    total, alone = (
        sum(len(units(clip.truth, language)) for clip in clips(language)),
        wrong(language, plain=True),
    )
    crossed = np.zeros_like(alone)
    for half in (0, 1):
        weights = min(GRID, key=lambda own: wrong(language, own)[half::2].sum())
        crossed[1 - half :: 2] = wrong(language, weights)[1 - half :: 2]
    gains = (alone - crossed)[np.random.default_rng(0).integers(len(alone), size=(10_000, len(alone)))].sum(1)
    low, high = 100 * np.percentile(gains, [2.5, 97.5]) / total
    rates = (f"{100 * own.sum() / total:.2f}%" for own in (alone, crossed, wrong(language)))
    print(language, total, *rates, f"{low:.2f} to {high:.2f}", sep=" | ", flush=True)


def fit(languages):
    for weights in GRID:
        print(weights, *(wrong(language, weights).sum() for language in languages))
    examples = {language: labelled_words(language) for language in languages}
    print("Confidence:", coefficients(examples.values()))
    for language, (rows, right) in examples.items():
        if others := [own for other, own in examples.items() if other != language]:
            sure = 1 / (1 + np.exp(-rows @ coefficients(others)))
            doubtful = sure < DOUBTFUL_BELOW
            print(
                f"{language}, fitted on the other: {(~right).sum()} wrong, {(1 - sure).sum():.0f} predicted;",
                f"{doubtful.mean():.0%} doubtful, with {doubtful[~right].mean():.0%} of the wrong",
            )


def coefficients(examples):
    rows, right = map(np.concatenate, zip(*examples, strict=True))
    return list(fitted(dict(enumerate(rows.T)), right).values())


def study(language, location):
    """The clips are one doctor's dictations, and the training text is that doctor's reports."""
    source = SHARED / "real-speech" / language

    def earmark(*arguments):
        subprocess.run([sys.executable, ROOT / "main.py", *arguments, "--workspace", location], check=True)

    if not location.exists():
        lines = gzip.decompress((source / "text.txt.gz").read_bytes()).decode().splitlines(keepends=True)
        with TemporaryDirectory() as reports:
            for at in range(0, len(lines), 400):
                Path(reports, f"{at}.txt").write_text("".join(lines[at : at + 400]), "utf-8")
            for clip in clips(language):
                for suffix in (".truth.txt", ".final.txt"):
                    Path(reports, clip.audio.stem + suffix).write_text(clip.truth, "utf-8")
                Path(reports, clip.audio.name).write_bytes(clip.audio.read_bytes())
            earmark("import", reports, "--doctor", language)
        with Workspace(str(location)) as workspace:
            for clip, own in zip(clips(language), heard(language), strict=True):
                EmissionStore(workspace).put(Recording(clip.audio), acoustic(language), own)
    earmark("study", "vocabulary", "--acoustic", MODELS[language])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("languages", nargs="*", default=list(MODELS))
    parser.add_argument("--listen", metavar="FIRST:LAST", help="only run the speech model, on those clips")
    parser.add_argument("--fit", action="store_true")
    parser.add_argument(
        "--study", type=Path, metavar="FOLDER", help="makes a workspace for each language there"
    )
    options = parser.parse_args()
    if options.fit:
        return fit(options.languages)
    if not (options.listen or options.study):
        print(
            "Language | Units | Alone | With the 4-gram | At the product's weights | 95% interval of the gain"
        )
    for language in options.languages:
        if options.listen:
            for clip in clips(language)[slice(*map(int, options.listen.split(":")))]:
                emissions(clip, acoustic(language))
        elif options.study:
            study(language, options.study / language)
        else:
            measure(language)


if __name__ == "__main__":
    main()
