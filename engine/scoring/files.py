"""Scores text files, folders of them, and NIST trn files."""

import re
from pathlib import Path

from engine.errors import EarmarkError
from engine.scoring.alignment import count
from engine.scoring.counts import Counts
from engine.scoring.words import literal_words
from engine.text.files import plain_marks, read_text

MAX_CHOICES = 200  # Each one aligns the whole utterance again.

_TRUTH = ".truth.txt"
_UTTERANCE = re.compile(r"(.*)\(([^()\s]+)\)")
_CHOICE = re.compile(r"\{([^{}]*)\}")


def score_paths(reference: Path, hypothesis: Path) -> Counts:
    if reference.is_dir() != hypothesis.is_dir():
        reference.stat(), hypothesis.stat()  # A mistyped name is the likelier cause.
        raise EarmarkError("Give two files or two folders.")
    if reference.is_dir():
        return sum((score_paths(*pair) for pair in _paired_files(reference, hypothesis)), Counts())
    if reference.suffix.lower() in (".trn", ".ref"):
        said, heard = _utterances(reference), _utterances(hypothesis)
        if unpaired := said.keys() ^ heard.keys():
            raise EarmarkError(f"Utterance {min(unpaired)} is in only one of the two files.")
        return sum((_count_with_choices(said[name], heard[name]) for name in said), Counts())
    return count(literal_words(read_text(reference)), literal_words(read_text(hypothesis)))


def _paired_files(references: Path, hypotheses: Path) -> list[tuple[Path, Path]]:
    drafts: dict[str, list[Path]] = {}
    for path in hypotheses.rglob("*"):
        drafts.setdefault(path.name.lower(), []).append(path)
    pairs = []
    for truth in sorted(path for path in references.rglob("*") if path.name.lower().endswith(_TRUTH)):
        name = truth.name[: -len(_TRUTH)] + ".txt"
        beside = hypotheses / truth.relative_to(references).with_name(name)
        found = [beside] if beside.is_file() else drafts.get(name.lower(), [])
        if len(found) != 1:
            raise EarmarkError(f"{hypotheses} has {'several files' if found else 'no file'} named {name}.")
        pairs.append((truth, found[0]))
    if not pairs:
        raise EarmarkError(f"{references} has no file named NAME{_TRUTH}.")
    return pairs


def _utterances(path: Path) -> dict[str, str]:
    utterances = {}
    for number, line in enumerate(plain_marks(read_text(path)).lower().split("\n"), 1):
        if not line.strip() or line.startswith(";;"):
            continue
        match = _UTTERANCE.fullmatch(line.strip())
        if not match or match[2] in utterances:
            raise EarmarkError(f"{path.name}, line {number}: it must end with a name of its own in brackets.")
        utterances[match[2]] = match[1]
    return utterances


def _count_with_choices(reference: str, hypothesis: str) -> Counts:
    """`{ a / b / @ }` in a reference accepts a, b or nothing. Each is settled in turn."""
    heard = hypothesis.split()
    parts = _CHOICE.split(reference.replace(" @ ", " "))
    if len(parts) // 2 > MAX_CHOICES:
        raise EarmarkError(f"An utterance can have {MAX_CHOICES} choices in braces at most. Divide it.")
    choices = {at: parts[at].replace("@", "").split("/") for at in range(1, len(parts), 2)}

    def counts_with(at: int, choice: str) -> Counts:
        parts[at] = choice
        return count(" ".join(parts).split(), heard)

    for at, options in choices.items():
        parts[at] = options[0]
    for at, options in choices.items():
        results = {option: counts_with(at, option) for option in options}
        parts[at] = min(
            options, key=lambda option: 3 * results[option].errors + results[option].substitutions
        )
    return count(" ".join(parts).split(), heard)
