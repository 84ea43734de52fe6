"""How this office writes its reports: its house style, and what was learned from its reports."""

import json
import zlib
from collections.abc import Iterable
from functools import lru_cache

from engine.progress import SILENT, Progress
from engine.report import knowledge
from engine.report.house import house_style
from engine.report.style import Style, load_style
from engine.workspace.store import Workspace

_RULES, _KNOWLEDGE, _SOURCES, _TEXTS = "style.rules", "style.knowledge", "style.sources", "style.texts"

# Of each source, the newest reports up to this size. More would slow learning and teach little.
MAX_CHARACTERS = 16_000_000

# Learning runs again once the workspace's reports have grown by this share.
GROWTH_BEFORE_LEARNING = 0.05


def office_style(workspace: Workspace, *, progress: Progress = SILENT) -> Style:
    """Learns first if the reports have changed, which takes seconds."""
    if learning_due(workspace):
        _learn(workspace, progress)
    return stored_style(workspace)


def stored_style(workspace: Workspace) -> Style:
    """With what was last learned. For the window, whose background queue does the learning."""
    learned = workspace.settings.revision(_KNOWLEDGE)
    return _load(workspace, learned, house_style_text(workspace), workspace.words.spellings())


def update_style(location: str, *, progress: Progress = SILENT) -> None:
    """A job for the engine process."""
    with Workspace(location) as workspace:
        office_style(workspace, progress=progress)


def remember_reports(workspace: Workspace, texts: Iterable[str], *, progress: Progress = SILENT) -> None:
    """Keep reports that a model was trained on, to be learned from when a style is next needed."""
    earlier = _remembered(workspace)
    kept = _newest([*earlier, *texts])
    if set(kept) != set(earlier):
        _remember(workspace, kept)


def forget_texts(workspace: Workspace, texts: Iterable[str]) -> None:
    """Drop the copies of these reports, whatever their line breaks."""
    gone, earlier = {tuple(text.split()) for text in texts}, _remembered(workspace)
    if (kept := [text for text in earlier if tuple(text.split()) not in gone]) != earlier:
        _remember(workspace, kept)


def forget_reports(workspace: Workspace) -> None:
    """Drop the copies that `remember_reports` made, and what was learned from them."""
    for key in (_TEXTS, _KNOWLEDGE):
        workspace.settings.put(key, b"")
    workspace.database.purge_log()


def house_style_text(workspace: Workspace) -> str:
    """The office's changes to the shipped rules, as TOML."""
    return (workspace.settings.get(_RULES) or b"").decode()


def set_house_style(workspace: Workspace, toml: str) -> None:
    house_style(toml)
    workspace.settings.put(_RULES, toml.encode())


def learning_due(workspace: Workspace) -> bool:
    now, then = _sources(workspace), _learned_from(workspace)
    if not then:
        return bool(now["reports"] or now["texts"])
    return (
        now["texts"] != then["texts"]
        or now["reports"] > then["reports"] * (1 + GROWTH_BEFORE_LEARNING)
        or workspace.reports.extent(up_to=then["last"])[0] < then["reports"]  # One was deleted.
    )


def _sources(workspace: Workspace) -> dict[str, int]:
    count, last = workspace.reports.extent()
    texts = workspace.settings.revision(_TEXTS)
    return {"version": knowledge.VERSION, "texts": texts, "reports": count, "last": last}


def _learned_from(workspace: Workspace) -> dict[str, int]:
    sources: dict[str, int] = json.loads(workspace.settings.get(_SOURCES) or "{}")
    return sources if sources.get("version") == knowledge.VERSION else {}


def _learn(workspace: Workspace, progress: Progress) -> None:
    from engine.report.learning import learn

    sources = _sources(workspace)
    texts = list(dict.fromkeys([*_remembered(workspace), *_newest(workspace.reports.texts(newest=20_000))]))
    workspace.settings.put(_KNOWLEDGE, learn(texts, progress=progress).to_bytes() if texts else b"")
    workspace.settings.put(_SOURCES, json.dumps(sources).encode())


@lru_cache(maxsize=1)
def _load(workspace: Workspace, _revision: int, rules: str, terms: tuple[str, ...]) -> Style:
    readable = _learned_from(workspace) or not workspace.settings.revision(_SOURCES)
    stored = workspace.settings.get(_KNOWLEDGE) if readable else None
    return load_style(knowledge.Knowledge.from_bytes(stored) if stored else None, rules, terms)


def _remember(workspace: Workspace, texts: list[str]) -> None:
    workspace.settings.put(_TEXTS, zlib.compress(json.dumps(texts).encode(), 1))


def _remembered(workspace: Workspace) -> list[str]:
    stored = workspace.settings.get(_TEXTS)
    return json.loads(zlib.decompress(stored)) if stored else []


def _newest(texts: list[str]) -> list[str]:
    kept, room = [], MAX_CHARACTERS
    for text in dict.fromkeys(text.strip() for text in reversed(texts)):
        if room <= 0:
            break
        kept.append(text[:room])
        room -= len(text)
    return kept[::-1]
