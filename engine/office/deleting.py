"""Deleting dictations, and saying which models were trained on them."""

from collections.abc import Iterator, Sequence

from engine.errors import EarmarkError
from engine.lm.leakage import has_seen
from engine.lm.loading import load_model
from engine.office.style import forget_texts
from engine.office.truth_files import remove_truth_files
from engine.workspace.dictations import require_no_legal_hold
from engine.workspace.evaluations import EvalItem
from engine.workspace.records import Report
from engine.workspace.schema import dictations, rights_of
from engine.workspace.store import Workspace


def delete_dictations(workspace: Workspace, ids: Sequence[int], withdraw: bool = False) -> str:
    """Returns what to tell the user. With `withdraw`, delivered reports are cancelled."""
    workspace.database.require_supervisor(rights_of(dictations).what)
    ids = list(dict.fromkeys(ids))
    for each in ids:  # Before anything of any of them goes.
        require_no_legal_hold(workspace.dictations.get(each))
    items = [item for item in map(workspace.evaluations.texts, ids) if item]
    trained, unreadable = [], []
    for name, seen in _language_models(workspace, items):
        if seen is None:
            unreadable.append(name)
        elif seen:
            trained.append(name)
    patients = [workspace.dictations.get(each).job.patient for each in ids]
    forget_texts(workspace, [text for item in items for text in (item.report, *item.earlier_texts)], patients)
    left = remove_truth_files(workspace, ids)
    if workspace.outbox.delivered(ids):
        left.append(f"What was delivered {'is being cancelled' if withdraw else 'stays where it is'}.")
    for dictation_id in ids:
        trained += workspace.dictations.delete(dictation_id, withdraw=withdraw)

    jobs, them = (f"job {ids[0]}", "it") if len(ids) == 1 else (f"{len(ids):,} jobs", "them")
    said = [f"Deleted {jobs}.", *left]
    if trained:
        said.append(f"Trained on {them}: {', '.join(dict.fromkeys(trained))}. Train again to forget {them}.")
    if unreadable:
        said.append(f"Could not be read to check: {', '.join(unreadable)}.")
    if not trained and not unreadable:
        said.append(f"No model was trained on {them}.")
    return " ".join(said)


def delete_report(workspace: Workspace, report: Report) -> None:
    """An imported one, with what the formatter learned from it."""
    workspace.reports.remove(report.id)
    forget_texts(workspace, [report.text])


def _language_models(workspace: Workspace, items: Sequence[EvalItem]) -> Iterator[tuple[str, bool | None]]:
    """Whether each has seen any of them. A damaged model must not stand in the way of deleting."""
    for stored in workspace.models.all() if items else ():
        try:
            if file := workspace.models.path(stored.name):
                model = load_model(file)
                yield (
                    stored.name,
                    any(has_seen(model, item.report, item.truth, item.earlier_texts) for item in items),
                )
        except (EarmarkError, OSError):
            yield stored.name, None
