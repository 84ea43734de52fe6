"""What people do with abbreviations and normals: find, change, import and export them."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from engine.document.snippets import MAX_ABBREVIATION_CHARACTERS
from engine.errors import EarmarkError
from engine.office.export.tables import Table
from engine.office.hotstrings import ListEntry
from engine.office.snippet_files import guarded, read_entries
from engine.office.word_lists import ListError
from engine.text.wording import counted
from engine.workspace.doctors import MAX_NAME_LENGTH
from engine.workspace.searching import fold, name_key, query_words, tidy
from engine.workspace.snippets import OFFICE, Snippet, SnippetKind
from engine.workspace.store import Workspace

MAX_TEXT_CHARACTERS = 100_000


class SnippetIndex:
    """The office's and one person's snippets of a kind, ready to be expanded and searched."""

    def __init__(self, snippets: Iterable[Snippet] = (), stamp: tuple[int, int] = (0, 0)) -> None:
        self.stamp = stamp
        self.snippets = sorted(snippets, key=lambda each: (each.name.casefold(), each.owner == OFFICE))
        self._names = [fold(each.name) for each in self.snippets]
        self._words = [fold(f"{s.name}\n{s.text}\n{s.doctor}\n{s.work_type}") for s in self.snippets]
        self._own = {each.key[1:] for each in self.snippets if each.owner != OFFICE}
        self.lists = [  # The person's first.
            {each.name: each.text for each in self.snippets if (each.owner == OFFICE) == shared}
            for shared in (False, True)
        ]

    def is_overridden(self, snippet: Snippet) -> bool:
        return snippet.owner == OFFICE and snippet.key[1:] in self._own

    def search(self, query: str = "", doctor: str = "", work_type: str = "") -> list[Snippet]:
        """Those with every word. The job's normals come first, and then the closest names."""
        found: Sequence[int] = range(len(self.snippets))
        names, haystacks = self._names, self._words
        for word in query_words(query):
            found = [at for at in found if word in haystacks[at]]
        if typed := fold(query.strip()):
            found = sorted(found, key=lambda at: not names[at].startswith(typed))
        snippets = [self.snippets[at] for at in found]
        if doctor or work_type:
            job = name_key(doctor), name_key(work_type)
            snippets.sort(key=lambda each: _distance(each, *job))
        return snippets


def _distance(normal: Snippet, doctor: str, work_type: str) -> tuple[bool, ...]:
    """Another doctor's normal findings are the last thing to offer."""
    its_doctor, its_type = normal.key[2:]
    return its_doctor not in ("", doctor), its_type not in ("", work_type), not its_doctor, not its_type


def current_index(workspace: Workspace, kind: SnippetKind, known: SnippetIndex | None = None) -> SnippetIndex:
    """`known` itself if nothing has changed since it was read."""
    owners = OFFICE, workspace.author
    stamp = workspace.snippets.stamp(kind, *owners)
    if known and known.stamp == stamp:
        return known
    return SnippetIndex(workspace.snippets.of(kind, *owners), stamp)


def checked(kind: SnippetKind, snippet: Snippet) -> Snippet:
    """As it is stored. The errors are clauses, to follow the entry's name."""
    name, text, owner, doctor, work_type = snippet
    short = kind is SnippetKind.ABBREVIATION
    longest = MAX_ABBREVIATION_CHARACTERS if short else MAX_NAME_LENGTH
    if not name.strip():
        raise EarmarkError(f"it has no {'abbreviation' if short else 'name'}")
    if len(tidy(name)) > longest or max(len(doctor), len(work_type)) > MAX_NAME_LENGTH:
        raise EarmarkError(f"its name is longer than {longest} characters")
    if not text.strip():
        raise EarmarkError("it has no text")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise EarmarkError(f"its text is longer than {MAX_TEXT_CHARACTERS:,} characters")
    # Word's own list has arrows and faces in a symbol font, as private characters.
    odd = (each for each in {*name, *text} - {"\n", "\t"} if not each.isprintable())
    if any(unicodedata.category(each) in ("Cc", "Co", "Cs") for each in odd):
        raise EarmarkError("it has a character that cannot be shown")
    if short and (doctor or work_type):
        raise EarmarkError("only a normal can have a doctor or a work type")
    return Snippet(
        tidy(name),
        unicodedata.normalize("NFC", text).replace("\xa0", " "),
        owner,
        tidy(doctor),
        tidy(work_type),
    )


def save_snippet(
    workspace: Workspace, kind: SnippetKind, new: Snippet, old: Snippet | None = None
) -> Snippet:
    """Adds one, or changes `old`. It never takes the place of a third."""
    try:
        new = checked(kind, new)
    except EarmarkError as error:
        raise EarmarkError(f"This {kind} was not saved: {error}.") from None
    if (old is None or old.key != new.key) and any(
        each.key == new.key for each in workspace.snippets.of(kind, new.owner)
    ):
        raise EarmarkError(f'That list has "{new.name}" already. Choose another name, or edit that one.')
    workspace.snippets.change(kind, [new], [old] if old else [])
    return new


@dataclass
class SnippetImport:
    """What an import did."""

    kind: SnippetKind
    added: list[Snippet] = field(default_factory=list)
    replaced: list[tuple[Snippet, Snippet]] = field(default_factory=list)  # The old and the new.
    unchanged: int = 0
    skipped: list[ListEntry] = field(default_factory=list)

    def __str__(self) -> str:
        same = f" {self.unchanged:,} already there." if self.unchanged else ""
        return (
            f"Added {counted(len(self.added), self.kind)}, replaced {len(self.replaced):,} "
            f"and skipped {len(self.skipped):,}.{same}"
        )

    @property
    def details(self) -> list[str]:
        """A line for each entry that was skipped or replaced."""
        return [
            *(f"Skipped {_quoted(each.name)} (line {each.line}): {each.problem}." for each in self.skipped),
            *(
                f"Replaced {_quoted(new.name)}: it was {_quoted(old.text)}, and is {_quoted(new.text)}."
                for old, new in self.replaced
            ),
        ]


def import_snippets(workspace: Workspace, kind: SnippetKind, file: Path, owner: str) -> SnippetImport:
    """Adds a file's entries to `owner`'s list, in one transaction."""
    try:
        entries = read_entries(file)
    except ListError as error:
        raise EarmarkError(f"{file}: {error} Nothing was imported.") from None
    outcome = SnippetImport(kind)
    by_key: defaultdict[object, list[tuple[ListEntry, Snippet]]] = defaultdict(list)
    for entry in entries:
        try:
            if entry.problem:
                raise EarmarkError(entry.problem)
            snippet = checked(kind, Snippet(entry.name, entry.text, owner, entry.doctor, entry.work_type))
            by_key[snippet.key].append((entry, snippet))
        except EarmarkError as error:
            outcome.skipped.append(entry._replace(problem=str(error)))
    new = []
    for (first, snippet), *others in by_key.values():
        if any(other.text != snippet.text for _, other in others):  # "ms" must not become the wrong disease.
            problem, repeats = "the file gives it several texts", [first]
        else:
            problem, repeats = f"it repeats line {first.line}", []
            new.append(snippet)
        repeats += [entry for entry, _ in others]
        outcome.skipped += [entry._replace(problem=problem) for entry in repeats]
    outcome.skipped.sort()
    for snippet, old in zip(new, workspace.snippets.change(kind, new), strict=True):
        if old is None:
            outcome.added.append(snippet)
        elif old.text != snippet.text:
            outcome.replaced.append((old, snippet))
        else:
            outcome.unchanged += 1
    return outcome


def snippets_table(kind: SnippetKind, snippets: Iterable[Snippet]) -> Table:
    """For a CSV file that `import_snippets` reads back the same."""
    if kind is SnippetKind.ABBREVIATION:
        return [("Abbreviation", "Text"), *((guarded(each.name), guarded(each.text)) for each in snippets)]
    rows = ([*map(guarded, (each.name, each.text, each.doctor, each.work_type))] for each in snippets)
    return [("Name", "Text", "Doctor", "Work type"), *rows]


def export_table(workspace: Workspace, kind: SnippetKind, owner: str) -> Table:
    return snippets_table(kind, sorted(workspace.snippets.of(kind, owner), key=lambda each: each.key))


def _quoted(text: str) -> str:
    line = "".join(each if each.isprintable() else " " for each in text[:80])
    return f'"{line}{"…" * (len(text) > 80)}"'
