"""Times `earmark lm` beside KenLM, each as whole processes, and prints Markdown tables.

    python -m tests.benchmarks.language_models [--words 4 40] [--orders 4 6] [--scale 93] [--runs 3]

Needs lmplz, build_binary and query on PATH, and ../shared. Up to its own length (4.3 M words) the
text is the shared reports and MedQuAD in spoken form. Longer texts are generated from it.
"""

import argparse
import json
import os
import re
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numba
import numpy as np
import psutil

from engine.lm.texts import read_documents

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
EARMARK = [sys.executable, ROOT / "main.py", "lm"]


JUMP_RATE, INVENTION_RATE, INVENTED_WORDS = 0.3, 0.02, 500_000


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    output: str = ""

    def __add__(self, other):
        return Run(
            self.seconds + other.seconds,
            self.cpu_seconds + other.cpu_seconds,
            max(self.peak_bytes, other.peak_bytes),
        )

    def __str__(self):
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.1f} s CPU, {self.peak_bytes / 1e9:.1f} GB)"


def run(command, stdin=os.devnull):
    before, began, peak = os.times(), time.perf_counter(), 0
    with (
        Path(stdin).open("rb") as source,
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as errors,
    ):
        process = psutil.Popen(list(map(str, command)), stdin=source, stdout=output, stderr=errors)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
        seconds, after = time.perf_counter() - began, os.times()
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{command} failed:\n{errors.read().decode()}")
        return Run(seconds, sum(after[2:4]) - sum(before[2:4]), peak, output.read().decode())


def best(runs, *systems):
    """Each one's quickest run, taking turns."""
    rounds = [[system() for system in systems] for _ in range(runs)]
    return [min(results, key=lambda result: result.seconds) for results in zip(*rounds, strict=True)]


@numba.njit
def _wander(source, by_word, firsts, length, seed):
    """Copies the source, often jumping to another use of the same word, and sometimes inventing one."""
    np.random.seed(seed)
    text, place = np.empty(length, np.int32), 0
    for at in range(length):
        word = text[at] = source[place]
        if word and np.random.random() < INVENTION_RATE:
            text[at] = len(firsts) - 2 + int(INVENTED_WORDS ** np.random.random())
        if word == 0 or np.random.random() < JUMP_RATE:
            place = by_word[np.random.randint(firsts[word], firsts[word + 1])]
        place = (place + 1) % len(source)
    return text


def write_text(path, real, millions, seed=None):
    if seed is None and millions * 1e6 <= real.count(" ") + real.count("\n"):
        path.write_text(real, "utf-8", newline="\n")
        return real.count(" ") + real.count("\n")
    index = {"\n": 0}
    source = np.array([index.setdefault(word, len(index)) for word in re.findall(r"\S+|\n", real)], np.int32)
    firsts = np.append(0, np.cumsum(np.bincount(source)))
    length = int(millions * 1e6 * len(source) / np.count_nonzero(source))
    text = _wander(source, np.argsort(source), firsts, length, seed or 0)
    words = np.array([*index, *(f"w{number}" for number in range(INVENTED_WORDS))], object)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for first in range(0, length, 1 << 20):
            file.write((" ".join(words[text[first : first + (1 << 20)]]) + " ").replace(" \n ", "\n"))
        file.write("end\n")
    return np.count_nonzero(text)


def earmark_train(text, model, order):
    model.unlink(missing_ok=True)
    return run([*EARMARK, "train", text, "--raw", "--order", order, "--out", model])


def kenlm_train(text, model, order, memory):
    arpa = model.with_suffix(".arpa")
    model.unlink(missing_ok=True)
    estimate = run(["lmplz", "-o", order, "-S", memory, "-T", model.parent, "--text", text, "--arpa", arpa])
    both = estimate + run(["build_binary", arpa, model])
    arpa.unlink()
    return both


def compare(folder, words, order, options):
    text, test, ours, theirs = (folder / name for name in ("train.txt", "test.txt", "ours.elm", "theirs.bin"))
    runs = options.runs if words < 10e6 else 1
    # lmplz is quickest when it is given enough memory, but not much more.
    memory = f"{max(1000, int(words * order * 40 / 1e6))}M"
    mine, peer = best(
        runs, lambda: earmark_train(text, ours, order), lambda: kenlm_train(text, theirs, order, memory)
    )
    label = f"{order}-gram, {words / 1e6:.1f} M words"
    print(f"| train: {label} | {mine} | {peer} | {peer.seconds / mine.seconds:.1f}× |")
    sizes = ours.stat().st_size, theirs.stat().st_size
    print(
        f"| size: {label} | {sizes[0] / 1e6:.0f} MB | {sizes[1] / 1e6:.0f} MB | {sizes[1] / sizes[0]:.2f}× |"
    )
    mine, peer = best(
        runs,
        lambda: run([*EARMARK, "eval", ours, test, "--raw", "--json"]),
        lambda: run(["query", "-v", "summary", theirs], test),
    )
    label = f"perplexity of {options.test_words:g} M words: {label}"
    print(f"| {label} | {mine} | {peer} | {peer.seconds / mine.seconds:.1f}× |")
    found, expected = (
        json.loads(mine.output)["perplexity"],
        float(re.search(r"OOVs:\s+(\S+)", peer.output)[1]),
    )
    if abs(found / expected - 1) > 1e-4:
        sys.exit(f"The perplexities differ: {found} and {expected}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--words", type=float, nargs="*", default=[4, 40], help="millions, beside KenLM")
    parser.add_argument("--orders", type=int, nargs="+", default=[4, 6])
    parser.add_argument("--test-words", type=float, default=40, help="millions, for perplexity")
    parser.add_argument(
        "--scale", type=float, nargs="*", default=[93], help="millions, for a 4-gram of ours alone"
    )
    parser.add_argument("--runs", type=int, default=3, help="best of this many, below 10 M words")
    options = parser.parse_args()
    if options.words and not all(map(shutil.which, ("lmplz", "build_binary", "query"))):
        sys.exit("Skipped: KenLM's lmplz, build_binary and query are not on PATH.")
    sys.stdout.reconfigure(line_buffering=True, encoding="utf-8")

    sources = [SHARED / "reports", SHARED / "medquad-answers.txt.gz"]
    real = b"".join(document.lines() for document in read_documents(sources)).decode()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        text, model = folder / "train.txt", folder / "ours.elm"
        os.environ["EARMARK_WORKSPACE"] = str(folder / "workspace")
        reports = [*EARMARK, "train", SHARED / "reports", "--out", "office"]
        run(reports)  # Compiles, on the first run ever.
        run([*EARMARK, "eval", "office", SHARED / "reports" / "radiology"])
        print("| | Earmark | KenLM | Ratio |\n|---|---|---|---|")
        (quickest,) = best(options.runs, lambda: run(reports))
        print(f"| train: 4-gram from the folder of written reports | {quickest} | | |")
        if options.words:
            write_text(folder / "test.txt", real, options.test_words, seed=1)
        for millions in options.words:
            words = write_text(text, real, millions)
            for order in options.orders:
                compare(folder, words, order, options)
        for millions in options.scale:
            words = write_text(text, real, millions)
            print(f"| train: 4-gram, {words / 1e6:.1f} M words | {earmark_train(text, model, 4)} | | |")


if __name__ == "__main__":
    main()
