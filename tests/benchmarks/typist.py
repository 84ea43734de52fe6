"""Keys per 100 words that a simulated typist takes to correct drafts, in this editor and an earlier one.

python -m tests.benchmarks.typist [--set history] [--released CHECKOUT] [--drafts FILE] [--trace]

CHECKOUT is a working tree of commit 9677981. Both editors get the same drafts, word for word and mark for
mark, and the same typist, whom simulated_typist.py describes. FILE keeps the drafts for the next run.
"""

import argparse
import json
import os
import pickle
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from engine.acoustic.config import BUILT_IN
from engine.recognition.recognizer import recognizer_for
from engine.report.doctor_style import learn_doctor
from engine.report.formatter import format_words
from engine.report.style import load_style
from engine.report.training import learn
from engine.text.files import read_text, text_files
from tests.benchmarks.shared_data import ROOT, SHARED, reports_model, samples, setups

KINDS = ("moving", "playback", "typing", "deleting", "choosing", "one-key edits")


def texts_in(folder):
    return [read_text(path) for path in text_files([folder])]


def cases_of(name):
    """Drafted with the office's model and written in its style, as plain data that either editor can read."""
    recognizer, office = recognizer_for(setups()["reports"]), load_style(learn(texts_in(SHARED / "reports")))
    styles = {}
    for sample in samples(name):
        if (doctor := sample.audio.parent.name) not in styles:
            habits = learn_doctor(texts_in(SHARED / "reports" / doctor), [], office.rules.headings)
            styles[doctor] = replace(office, doctor=habits)
        draft = recognizer.draft(sample.emissions)
        spans = format_words(draft.words, styles[doctor])
        yield {
            "audio": str(sample.audio),
            "draft": draft.to_json(),
            "spans": [(s.text, s.before, s.first, s.last, s.check, s.other_forms) for s in spans],
            "emissions": (*BUILT_IN.key, sample.first_pass.to_bytes()),
            "model": str(reports_model()),
            "final": read_text(sample.audio.with_suffix(".final.txt")).strip(),
        }


def run(tree, drafts, options):
    """In a process of its own, which imports that tree's editor."""
    script = Path(__file__).with_name("simulated_typist.py")
    command = [sys.executable, "-P", script, drafts, str(options.reaction), str(options.every)]
    environment = os.environ | {"PYTHONPATH": str(tree), "QT_QPA_PLATFORM": "offscreen"}
    with tempfile.TemporaryDirectory() as scratch:
        environment |= {
            "EARMARK_WORKSPACE": f"{scratch}/workspace",
            "EARMARK_SETTINGS": f"{scratch}/settings",
        }
        done = subprocess.run(
            command + ["trace"] * options.trace, cwd=tree, env=environment, stdout=subprocess.PIPE, check=True
        )
    return Counter(json.loads(done.stdout))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", default="test", choices=["test", "history"])
    parser.add_argument("--released", type=Path)
    parser.add_argument("--drafts", type=Path)
    parser.add_argument("--reaction", type=float, default=0.3, help="seconds from a mistake to the first key")
    parser.add_argument("--every", type=int, default=1, help="take only every so many dictations")
    parser.add_argument("--trace", action="store_true", help="list each edit's keys")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        drafts = (options.drafts or Path(scratch) / "drafts").absolute()
        if not drafts.exists():
            drafts.write_bytes(pickle.dumps(list(cases_of(options.set))))
        trees = {"9677981": options.released, "now": ROOT}
        results = {name: run(tree, drafts, options) for name, tree in trees.items() if tree}
    print(f"Simulated keys per 100 words, on {results['now']['words']} words of synthetic dictation")
    for counts in results.values():
        counts["all"] = sum(counts[kind] for kind in KINDS)
        counts["with modifiers"] = counts["all"] + counts["modifiers"]
        counts["without playback"] = counts["all"] - counts["playback"]
    print(f"{'':18}", *(f"{name:>8}" for name in results))
    for row in (*KINDS, "all", "without playback", "with modifiers"):
        rates = [100 * counts[row] / counts["words"] for counts in results.values()]
        change = f"{rates[-1] / rates[0] - 1:+.1%}" if len(rates) > 1 and rates[0] else ""
        print(f"{row:18}", *(f"{rate:8.1f}" for rate in rates), f"{change:>8}")


if __name__ == "__main__":
    main()
