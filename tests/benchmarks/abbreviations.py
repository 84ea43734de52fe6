"""Processor time for a list of 30,000 made-up abbreviations: python -m tests.benchmarks.abbreviations"""

import random
import string
import tempfile
import time
from pathlib import Path

from engine.document.snippets import typed_abbreviation
from engine.office.snippets import current_index, import_snippets
from engine.workspace.snippets import SnippetKind
from engine.workspace.store import Workspace

ENTRIES = 30_000


def timed(name, work, *arguments):
    began = time.process_time()
    result = work(*arguments)
    print(f"{name:28}{1000 * (time.process_time() - began):8.2f} ms")
    return result


def main():
    chance, kind = random.Random(0), SnippetKind.ABBREVIATION
    words = ["".join(chance.choices(string.ascii_lowercase, k=7)) for _ in range(5000)]
    with tempfile.TemporaryDirectory() as folder, Workspace(Path(folder, "office")) as workspace:
        file = Path(folder, "list.txt")
        file.write_text("".join(f"a{at}\t{' '.join(chance.choices(words, k=6))}\n" for at in range(ENTRIES)))
        timed("Import", import_snippets, workspace, kind, file, workspace.author)
        index = timed("Read, after a change", current_index, workspace, kind)
        timed("See that nothing changed", current_index, workspace, kind, index)
        for query in ("", "a", words[0][:3]):
            timed(f"Search for {query!r}", index.search, query)
        text = f"{' '.join(words[:2000])} a7"
        assert timed("Expand", typed_abbreviation, text, len(text), index.lists)


if __name__ == "__main__":
    main()
