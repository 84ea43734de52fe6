"""Scores text files, folders of them, and NIST trn files."""

import re
from functools import partial
from itertools import chain
from pathlib import Path

from engine.errors import EarmarkError
from engine.scoring.alignment import count
from engine.scoring.counts import Counts, literal_words
from engine.text.files import plain_marks, read_text

MAX_CHOICES = 200  # Each one aligns the whole utterance again.

_TRUTH = ".truth.txt"
_NAMED = 10  # Missing drafts, in a message.
_UTTERANCE = re.compile(r"(.*)\(([^()\s]+)\)")
_NOTHING = re.compile(r"(?<!\S)@(?!\S)")


def score_paths(reference: Path, hypothesis: Path) -> Counts:
    if reference.is_dir() != hypothesis.is_dir():
        reference.stat(), hypothesis.stat()  # A mistyped name is the likelier cause.
        raise EarmarkError("Give two files or two folders.")
    if reference.is_dir():
        return sum((score_paths(*pair) for pair in _paired_files(reference, hypothesis)), Counts())
    if reference.suffix.lower() in (".trn", ".ref"):
        said, recognized = _utterances(reference), _utterances(hypothesis)
        if unpaired := said.keys() ^ recognized.keys():
            raise EarmarkError(f"Utterance {min(unpaired)} is in only one of the two files.")
        return sum((_count_with_choices(said[name], recognized[name]) for name in said), Counts())
    truth, draft = (literal_words(read_text(file, margins=False)) for file in (reference, hypothesis))
    return count(truth, draft)


def _paired_files(references: Path, hypotheses: Path) -> list[tuple[Path, Path]]:
    """Recorders repeat names, so a name alone pairs two files only where it can mean nothing else."""
    truths, drafts = _by_name(references, _TRUTH), _by_name(hypotheses, ".txt")
    if not truths:
        raise EarmarkError(f"{references} has no file named NAME{_TRUTH}.")
    pairs: list[tuple[Path, Path]] = []
    problems = []
    for name, namesakes in sorted(truths.items()):
        for truth in namesakes:
            wanted = truth.with_name(truth.name[: -len(_TRUTH)] + ".txt")
            others = drafts.get(name, [])
            found = [draft for draft in others if draft == wanted]
            found = found or [draft for draft in others if _folders(draft) == _folders(truth)]
            if not found and len(namesakes) == len(others) == 1 and _may_be_together(truth, others[0]):
                found = others
            if len(found) == 1 and all(
                hypotheses / found[0] != taken for _, taken in pairs[-len(namesakes) :]
            ):
                pairs.append((references / truth, hypotheses / found[0]))
            else:
                doubt = f" ({others[0]} may be another dictation's)" if others else ""
                problems.append(f"{wanted}{doubt}")
    if problems:
        more = f", and {len(problems) - _NAMED:,} more" if len(problems) > _NAMED else ""
        raise EarmarkError(f"{hypotheses} has no file named {', '.join(problems[:_NAMED])}{more}.")
    return pairs


def _by_name(folder: Path, suffix: str) -> dict[str, list[Path]]:
    """Paths within `folder`, by their names without `suffix`."""
    found: dict[str, list[Path]] = {}
    for path in sorted(folder.rglob("*")):
        if (name := path.name.lower()).endswith(suffix) and not name.startswith("._") and path.is_file():
            found.setdefault(name.removesuffix(suffix), []).append(path.relative_to(folder))
    return found


def _folders(file: Path) -> list[str]:
    return [name.lower() for name in file.parent.parts]


def _may_be_together(truth: Path, draft: Path) -> bool:
    """Whether no folder tells them apart: one lies at the top, or in the other's folders under more."""
    return all(a == b for a, b in zip(_folders(truth)[::-1], _folders(draft)[::-1], strict=False))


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
    """`{ a / b / @ }` in either text accepts a, b or nothing. Each is settled in turn."""
    texts = _choices(reference), _choices(hypothesis)

    def counts() -> Counts:
        said, recognized = ([word for options in text for word in options[0].split()] for text in texts)
        return count(said, recognized)

    def cost(options: list[str], option: str) -> int:
        options[0] = option
        found = counts()
        return 3 * found.errors + found.substitutions

    for options in chain(*texts):
        if len(options) > 1:
            options[0] = min(list(options), key=partial(cost, options))
    return counts()


def _choices(text: str) -> list[list[str]]:
    """The ways to read each stretch of the text. Braces within braces are multiplied out."""
    if text.count("{") > MAX_CHOICES:
        raise _too_many_choices()
    stretches: list[list[str]] = []
    opened: list[tuple[list[str], list[str]]] = []  # For each open brace: its ended options, and those begun.
    for part in re.split(r"([{}/])", text):
        if part == "{":
            opened.append(([], [""]))
            continue
        if opened and part == "/":
            ended, begun = opened.pop()
            opened.append((ended + begun, [""]))
            continue
        closing = bool(opened) and part == "}"
        options = [f" {each} " for each in chain(*opened.pop())] if closing else [_NOTHING.sub("", part)]
        if opened:
            if len(opened[-1][1]) * len(options) > MAX_CHOICES:
                raise _too_many_choices()
            opened[-1][1][:] = [start + option for start in opened[-1][1] for option in options]
        elif stretches and len(options) == len(stretches[-1]) == 1:
            stretches[-1][0] += options[0]
        else:
            stretches.append(options)
    if opened:
        raise EarmarkError("An utterance has a { with no } after it.")
    return stretches


def _too_many_choices() -> EarmarkError:
    return EarmarkError(f"An utterance can have {MAX_CHOICES} choices in braces at most. Divide it.")
