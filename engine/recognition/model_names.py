"""The patients' names in a language model that was trained without the remover, or by another toolkit."""

import re
from collections.abc import Iterable

from engine.lm.followers import Followers
from engine.lm.model import LanguageModel
from engine.recognition.rarity import is_medical
from engine.text import names
from engine.text.numbers import ONES, TENS
from engine.text.proper_nouns import name_key, proper_nouns

_DERIVED = re.compile(r".{4}(?:ed|ing|ly|izes|ive|ity|ist|tion|gram|ose)$")


def names_in(models: Iterable[LanguageModel]) -> tuple[set[str], set[str]]:
    """As keys: the names that mean nothing else, and those that are also a doctor's or a thing's."""
    found: set[str] = set()
    shared: set[str] = set()
    for model in models:
        people, others = _people_and_others(model)
        found |= people
        shared |= others
    return found - shared, found & shared


def _people_and_others(model: LanguageModel) -> tuple[set[str], set[str]]:
    nouns, followers = proper_nouns(), Followers(model)

    def after(*history: str) -> set[str]:
        return set(map(name_key, followers(*history)))

    def after_any(words: Iterable[str]) -> set[str]:
        return {key for word in words for form in (word, f"{word}.") for key in after(form)}

    keys = {name_key(word) for word in model.words if word.replace("'", "").isalpha()} - nouns.words
    rare = {key for key in keys if len(key) > 2 and not is_medical(key)}
    doctors = after_any(names.DOCTOR_TITLES) - nouns.plain
    doctors |= {last for title in ("doctor", "dr") for first in doctors for last in after(title, first)}
    doctors |= {key for key in rare if "md" in after(key) or "d" in after(key, "m")}
    things = after_any([*names.BEFORE_A_THING, *ONES, *TENS.values(), "degrees", "hundred"])
    things |= {key for key in rare if after(key) & names.EPONYM_NOUNS}

    titled = after_any(names.SURE_TITLES) | after("name", "is") | after("name", ".") | after("re", ".")
    hinted = after_any(names.BEFORE_A_NAME | names.TITLES)
    hinted |= {key for key in rare if after(key) & names.AFTER_A_NAME or _gives_an_age(after(key, "is", "a"))}
    hinted = {key for key in hinted if key in nouns.listed or not _DERIVED.search(key)} | (
        rare & nouns.listed
    )
    people = rare & (titled | {key for key in hinted - things - doctors if len(key) > 3})
    # The rest of a full name.
    unclaimed = {key for key in rare - things - doctors if not _DERIVED.search(key)}
    people |= {key for key in unclaimed if after(key) & people}
    people |= unclaimed & after_any(people)
    return people, doctors | (things - titled)


def _gives_an_age(words: set[str]) -> bool:
    return not words.isdisjoint([*ONES, *TENS.values(), "pleasant"])
