"""Scores text files, folders of them, and NIST trn files."""

import re
from pathlib import Path

from engine.errors import EarmarkError
from engine.scoring.alignment import count
from engine.scoring.counts import Counts, literal_words
from engine.text.files import plain_marks, read_text

MAX_CHOICES = 200  # Each one aligns the whole utterance again.

_TRUTH = ".truth.txt"
_NAMED = 10  # Missing drafts, in a message.
_UTTERANCE = re.compile(r"(.*)\(([^()\s]+)\)")
_CHOICE = re.compile(r"\{([^{}]*)\}")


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
    """`{ a / b / @ }` in a reference accepts a, b or nothing. Each is settled in turn."""
    recognized = hypothesis.split()
    parts = _CHOICE.split(reference.replace(" @ ", " "))
    if len(parts) // 2 > MAX_CHOICES:
        raise EarmarkError(f"An utterance can have {MAX_CHOICES} choices in braces at most. Divide it.")
    choices = {at: parts[at].replace("@", "").split("/") for at in range(1, len(parts), 2)}

    def counts_with(at: int, choice: str) -> Counts:
        parts[at] = choice
        return count(" ".join(parts).split(), recognized)

    for at, options in choices.items():
        parts[at] = options[0]
    for at, options in choices.items():
        results = {option: counts_with(at, option) for option in options}
        parts[at] = min(
            options, key=lambda option: 3 * results[option].errors + results[option].substitutions
        )
    return count(" ".join(parts).split(), recognized)
