"""The advice on one half of each doctor's dictations, measured on the other half, over many halvings.

python -m tests.benchmarks.advice [--sets history test] [--halvings 300] [--seconds N] [--fresh]

Each model's draft of each dictation is computed once and cached. With --seconds, it stops drafting after that
long, and the next run goes on. The advice sees Earmark's own counts; the shared scorer judges it.
"""

import argparse
import json
import random
import shutil
import time
from functools import cache

import numpy as np

from engine.evaluation.comparison.advice import Standings
from engine.files import built_once
from engine.lm.loading import load_model
from engine.lm.mixing import mix
from engine.lm.recipe import Recipe, Smoothing
from engine.lm.texts import read_documents
from engine.lm.training import train, train_documents
from engine.recognition.recognizer import recognizer_of, share_work
from engine.recognition.starter import starter_model_path
from engine.scoring.alignment import count
from engine.scoring.counts import literal_words
from tests.benchmarks.shared_data import CACHE, SHARED, fair, reports_model, samples

REPORTS = SHARED / "reports"
USUAL, OWN, RADIOLOGY = "4-gram", "with own text", "radiology alone"
RECIPES = {"2-gram": Recipe(2), "3-gram": Recipe(3), "5-gram": Recipe(5), "Katz": Recipe(3, Smoothing.KATZ)}
MODELS = [USUAL, *RECIPES, OWN, RADIOLOGY, "starter"]
# The office's own model, the doctors' default, and the doctors who have another.
CASES = {
    "Everyone has the 4-gram": (USUAL, USUAL, {}),
    "Everyone has the starter model": (USUAL, "starter", {}),
    "Everyone has the 2-gram": (USUAL, "2-gram", {}),
    "Neurology has radiology's model": (USUAL, USUAL, {"neurology": RADIOLOGY}),
    "Radiology has the starter model": (USUAL, USUAL, {"radiology": "starter"}),
    "Radiology's model is taken for the office's own": (RADIOLOGY, RADIOLOGY, {}),
}


def doctor_of(sample):
    return sample.audio.parent.name


@cache
def office_recognizer(name):
    if name == "starter":
        return recognizer_of([])
    if name == RADIOLOGY:
        return recognizer_of([train([REPORTS / "radiology"])])
    if name == USUAL:
        return recognizer_of([load_model(reports_model())])

    def build(path):
        train_documents(read_documents([REPORTS]), RECIPES[name]).save(path)

    return recognizer_of(
        [load_model(built_once(f"reports-{name}.elm", [starter_model_path()], build, version=1))]
    )


def drafts(dictations, seconds):
    """By dictation and model. None if the time ran out."""
    began, found, own = time.monotonic(), {}, {}
    for sample in dictations:
        file = CACHE / "advice" / f"{sample.audio.stem}.json"
        if not file.exists():
            if time.monotonic() - began > seconds:
                return None
            if (doctor := doctor_of(sample)) not in own:
                own = {doctor: recognizer_of([mix([load_model(reports_model()), train([REPORTS / doctor])])])}
            by_model = {name: own[doctor] if name == OWN else office_recognizer(name) for name in MODELS}
            share_work(by_model.values())
            texts = {
                name: " ".join(word.text for word in each.words(sample.emissions))
                for name, each in by_model.items()
            }
            file.parent.mkdir(exist_ok=True)
            file.write_text(json.dumps(texts), "utf-8")
        found[sample] = json.loads(file.read_text("utf-8"))
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", default=["history", "test"])
    parser.add_argument("--halvings", type=int, default=300)
    parser.add_argument("--seconds", type=float, default=np.inf)
    parser.add_argument("--fresh", action="store_true", help="Draft again, after a change to the recognizer.")
    options = parser.parse_args()
    if options.fresh:
        shutil.rmtree(CACHE / "advice", ignore_errors=True)
    dictations = [sample for name in options.sets for sample in samples(name)]
    if (texts := drafts(dictations, options.seconds)) is None:
        return print("Not all are drafted yet. Run it again.")
    pairs = [(sample, name) for sample in dictations for name in MODELS]
    ours = {(s, name): count(literal_words(s.truth), literal_words(texts[s][name])) for s, name in pairs}
    judged = {(s, name): np.array(fair.errors(s.truth, texts[s][name])) for s, name in pairs}
    by_doctor = {
        doctor: [s for s in dictations if doctor_of(s) == doctor] for doctor in map(doctor_of, dictations)
    }

    def wer(halves, chosen):
        errors, words = sum(judged[sample, chosen[doctor]] for doctor in halves for sample in halves[doctor])
        return 100 * errors / words

    print(f"{'WER, %':24}", *(f"{doctor:>11}" for doctor in (*by_doctor, "all")))
    for name in MODELS:
        always = dict.fromkeys(by_doctor, name)
        rates = [*(wer({doctor: own}, always) for doctor, own in by_doctor.items()), wer(by_doctor, always)]
        print(f"{name:24}", *(f"{rate:11.2f}" for rate in rates))

    for case, (usual, default, others) in CASES.items():
        defaults = dict.fromkeys(by_doctor, default) | others
        chance, rows, changed, each_doctor = random.Random(0), [], [], []
        for _ in range(options.halvings):
            shuffled = {doctor: chance.sample(own, len(own)) for doctor, own in by_doctor.items()}
            cuts = {doctor: (len(own) + chance.randrange(2)) // 2 for doctor, own in by_doctor.items()}
            held = {doctor: own[cuts[doctor] :] for doctor, own in shuffled.items()}
            counts = {
                doctor: {name: [ours[sample, name] for sample in own[: cuts[doctor]]] for name in MODELS}
                for doctor, own in shuffled.items()
            }
            standings = Standings(counts, usual)
            advised = {doctor: standings.choice(doctor, defaults[doctor]) for doctor in by_doctor}
            greedy = {
                doctor: min(MODELS, key=lambda name, own=own: sum(each.errors for each in own[name]))
                for doctor, own in counts.items()
            }
            policies = advised, defaults, dict.fromkeys(by_doctor, USUAL), greedy
            rows.append([wer(held, policy) for policy in policies])
            changed.append([advised[doctor] != defaults[doctor] for doctor in by_doctor])
            each_doctor.append(
                [wer({d: held[d]}, advised) - wer({d: held[d]}, policies[1]) for d in by_doctor]
            )
        print(f"\n{case}")
        print(
            "  advised {:.3f}, unchanged {:.3f}, always the 4-gram {:.3f}, fewest errors {:.3f}".format(
                *np.mean(rows, 0)
            )
        )
        print(f"  {'changed in':22}", *(f"{share:11.0%}" for share in np.mean(changed, 0)))
        print(f"  {'WER against unchanged':22}", *(f"{points:+11.2f}" for points in np.mean(each_doctor, 0)))


if __name__ == "__main__":
    main()
