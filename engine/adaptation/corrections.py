"""The terms that transcriptionists had to correct, and what they were recognized as."""

import json
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import asdict

from engine.draft import Term
from engine.evaluation.dataset import source_draft
from engine.lm.recipe import fingerprint
from engine.office.emissions import EmissionStore
from engine.progress import Progress
from engine.recognition.mishearings import Corrections, corrections_of, is_odd
from engine.recognition.recognizer import Recognizer
from engine.scoring.counts import literal_words
from engine.text.proper_nouns import name_key
from engine.workspace.evaluations import EvalItem
from engine.workspace.store import Workspace

# The longer a list, the less the search favours each term. Older ones live on in the language model.
_MOST_TERMS = 30
_MOST_MISHEARINGS = 3000
_OFTEN = 0.5  # A word that the drafts miss less often than this needs no favour.
_WELL_KNOWN = 100  # About how often a model has read it.
_SLOT = "corrections"


def corrections_by_dictation(
    workspace: Workspace,
    items: Sequence[EvalItem],
    office: Recognizer,
    emission_store: EmissionStore,
    progress: Progress,
    compute: bool,
) -> dict[int, Corrections]:
    """Each truth against the draft that it was corrected from, or else against `office`'s words.

    They are worked out once and kept, since a voice that has learned from a truth stops making its mistakes.
    Unless it may `compute`, it passes over the items that have no stored emissions.
    """
    keys = {item.id: fingerprint(item.truth) for item in items}
    found = {
        number: Corrections(**json.loads(kept))
        for number, kept in workspace.evaluations.kept(_SLOT, keys).items()
    }
    new_items = [item for item in items if item.id not in found]
    for item, emissions in emission_store.each(new_items, None, progress, compute=compute):
        progress.update("Finding what was corrected", len(found), len(items))
        draft = source_draft(workspace, item)
        drafted = [word.text for word in (draft.words if draft else office.words(emissions))]
        greedy = [word.text for word in Recognizer(None).words(emissions)]
        new = corrections_of(literal_words(item.truth), drafted, greedy)
        known = {word for word in new.missed if _is_well_known(word, office)}
        misheard = [pair for pair in new.misheard if pair[1] not in known]
        found[item.id] = Corrections([word for word in new.missed if word not in known], misheard)
        workspace.evaluations.keep(_SLOT, item, keys[item.id], json.dumps(asdict(found[item.id])).encode())
    return found


def terms_and_mishearings(
    newest_first: Sequence[Corrections], names: Collection[str], own_text: str, said: Counter[str]
) -> tuple[tuple[Term, ...], tuple[tuple[str, str], ...]]:
    """What a profile keeps of a doctor's corrections.

    `said` counts the truths' words. What the doctor says, in `own_text`, stands for nothing else.
    """
    pairs = dict.fromkeys(tuple(pair) for each in newest_first for pair in each.misheard)
    own_words = set(own_text.split())
    usable = [
        (recognized, word)
        for recognized, word in list(pairs)[:_MOST_MISHEARINGS]
        if name_key(word) not in names
        and not (own_words.issuperset(recognized.split()) and f" {recognized} " in own_text)
    ]
    misses = Counter(word for each in newest_first for word in each.missed if name_key(word) not in names)
    missed = [word for word, times in misses.items() if times >= _OFTEN * said[word]]
    terms = tuple(
        Term(word, tuple(recognized for recognized, meant in usable if meant == word and is_odd(recognized)))
        for word in missed[:_MOST_TERMS]
    )
    return terms, tuple(usable)


def _is_well_known(word: str, office: Recognizer) -> bool:
    """A model knows where such a word belongs. Favoured everywhere, it would swallow its neighbours."""
    return any(
        word in model.index
        and 10 ** model.unigrams[model.index[word]] * model.info.training_words >= _WELL_KNOWN
        for model in (office.lexicon.models if office.lexicon else ())
    )
