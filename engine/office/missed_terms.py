"""Adds a term that a draft missed, together with what it was heard as."""

from collections.abc import Sequence

from engine.acoustic.emissions import Emissions
from engine.draft import Term, Word
from engine.recognition.drafting import cached_emissions
from engine.recognition.terms import said_as
from engine.recognition.vocabulary import known_words
from engine.search.greedy import greedy_words
from engine.workspace.records import Dictation
from engine.workspace.store import Workspace


def add_missed_term(
    workspace: Workspace, dictation: Dictation, truth: Sequence[Word], text: str, doctor: str | None
) -> Term | None:
    """A mishearing that is no real word becomes a sounds-like spelling.

    One of real words would replace them wherever they are said, so it is returned for a person to decide.
    """
    emissions = cached_emissions(dictation.audio_fingerprint, workspace.emissions)
    heard = _mishearings(emissions, truth, said_as(text).split()) if emissions else []
    known = known_words() if heard else frozenset()
    real = tuple(sound for sound in heard if known.issuperset(sound.split()))
    workspace.words.add([Term(text, tuple(sound for sound in heard if sound not in real))], doctor)
    return Term(text, real) if real else None


def _mishearings(emissions: Emissions, truth: Sequence[Word], spoken: list[str]) -> list[str]:
    texts, heard = [word.text for word in truth], []
    for at in range(len(texts) if spoken else 0):
        if texts[at : at + len(spoken)] == spoken:
            times = truth[at].start, truth[at + len(spoken) - 1].end
            first, last = (round(time / emissions.frame_seconds) for time in times)
            heard.append(" ".join(word.text for word in greedy_words(emissions[first:last])))
    # A stray syllable would match everywhere.
    return [sound for sound in dict.fromkeys(heard) if len(sound) >= 4 and sound.split() != spoken]
