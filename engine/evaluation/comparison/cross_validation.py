"""How each system drafts each dictation as the office would, but without having read that dictation.

The dictations fall into a few folds, the same for all doctors and models. For those that a model was trained
on, it is made again without their fold.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial

from engine.acoustic.config import AcousticConfig
from engine.draft import Term
from engine.evaluation.comparison.candidates import blueprint_key
from engine.evaluation.dataset import FOLDS, key_of, load_items
from engine.evaluation.leakage import seen_by
from engine.evaluation.systems import System
from engine.lm.blueprint import Blueprint
from engine.lm.loading import load_model
from engine.lm.model import LanguageModel
from engine.lm.recipe import Recipe, fingerprint
from engine.lm.texts import TextForm
from engine.office.models.choice import learned_model_file, stored_voice
from engine.office.models.rebuilding import TextLibrary
from engine.progress import SILENT, Progress
from engine.recognition.config import DEFAULT_PARAMS, SpeakerParams
from engine.workspace.evaluations import EvalItem
from engine.workspace.profiles import ProfilePart, in_effect
from engine.workspace.store import Workspace

Texts = frozenset[tuple[str, TextForm]]


@dataclass(frozen=True)
class DeferredModel:
    """A language model that is made only if a draft by it is missing. `key` changes whenever it does."""

    key: str
    make: Callable[[], LanguageModel | None] = field(compare=False)
    fold: int = -1  # The one that it is made without, if any.


@dataclass(frozen=True)
class Setup:
    """All that one system's draft of one dictation depends on. With no `models`, it is plain decoding."""

    name: str
    acoustic_config: AcousticConfig
    models: tuple[DeferredModel, ...] = ()
    starter: bool = True  # Whether the starter model stands behind them.
    terms: tuple[Term, ...] = ()
    speaker: SpeakerParams = DEFAULT_PARAMS
    profiled: bool = False

    @cached_property
    def key(self) -> str:
        models = [model.key for model in self.models]
        return key_of(models, self.acoustic_config.results_key, self.terms, self.speaker.to_json())


class CrossValidation:
    """The setups of one comparison."""

    def __init__(self, workspace: Workspace, progress: Progress = SILENT) -> None:
        self.workspace, self._progress = workspace, progress
        self.library = TextLibrary(workspace, progress)
        self.obstacle = cache(self._obstacle)
        self._seen = cache(self._seen_in_office)
        self._without = cache(self._without_fold)
        self._own_words = cache(self._own_words_without_fold)
        self._fold = cache(self._texts_of_fold)
        self._terms = cache(workspace.words.in_effect)
        self._history = cache(workspace.profiles.history)
        self._voice = cache(
            lambda doctor: stored_voice(workspace, in_effect(self._history(doctor), ProfilePart.VOICE))
        )

    def seen(self, system: System, items: Sequence[EvalItem]) -> set[int]:
        """Those of the items that it was trained on. A candidate is trained on all."""
        if system.model is None:
            return {item.id for item in items if system.blueprint}
        return seen_by(self.workspace, system, items, partial(self._holds_copy, system), self._progress)

    def setup(self, system: System, item: EvalItem) -> Setup:
        if system.plain:
            return Setup(system.name, system.acoustic_config)
        model = DeferredModel(system.identity, lambda: system.model)
        # One doctor's own model is not searched for every other doctor's dictations.
        seen = self._seen(system, item.doctor if system.doctor and system.model else None)
        if item.id in seen and not self.obstacle(system):
            model = self._without(system, seen, item.id % FOLDS)
        terms = self._terms(item.doctor)
        return self._with_profile(
            Setup(system.name, system.acoustic_config, (model,), not system.starter, terms), item
        )

    def _with_profile(self, setup: Setup, item: EvalItem) -> Setup:
        """Words that have read the item are made again. A voice that has heard it is left out."""
        history, built_in = self._history(item.doctor), setup.acoustic_config.built_in
        words, voice = in_effect(history, ProfilePart.WORDS), in_effect(history, ProfilePart.VOICE)
        found = setup
        if words:
            params = SpeakerParams.from_json(words.habits)
            params = params if built_in else SpeakerParams(params.terms, rates=params.rates)
            own = DeferredModel(words.key, lambda: load_model(learned_model_file(self.workspace, words)))
            if item.id in words.dictation_ids:
                params = replace(params, terms=(), mishearings=())
                own = self._own_words(item.doctor, item.id % FOLDS) if words.key else own
            found = replace(found, models=(*found.models, *[own] * bool(words.key)), speaker=params)
        if voice and built_in and item.id not in voice.dictation_ids:
            found = replace(
                found, acoustic_config=replace(found.acoustic_config, voice=self._voice(item.doctor))
            )
        return replace(found, profiled=found != setup)

    def _obstacle(self, system: System) -> str:
        """Why it cannot be made again, if so."""
        if system.model is None:
            return ""
        if (blueprint := system.likely_blueprint) is None:
            return "how it was made is not recorded. Train it again here, and it will be"
        if reason := self.library.lacking(blueprint):
            return f"it cannot be rebuilt without them, as {reason}"
        if system.blueprint:
            return ""
        evaluations, name = self.workspace.evaluations, f"recipe guessed for {system.name}"
        if (kept := evaluations.finding(name)) is None or kept[0] != system.identity:
            kept = system.identity, bytes([self.library.gives(blueprint, system.model)])
            evaluations.keep_finding(name, [], *kept)
        return (
            ""
            if kept[1][0]
            else "its cutoffs or pruning are not recorded. Train it again here, and they will be"
        )

    def _holds_copy(self, system: System, item: EvalItem) -> bool:
        blueprint = system.likely_blueprint
        return blueprint is not None and self.library.holds(blueprint, _texts([item]))

    @cached_property
    def _office(self) -> list[EvalItem]:
        """Whichever doctors are compared, so that a cell's figure does not depend on the others asked for."""
        everyone = load_items(self.workspace, self.workspace.doctors.names())
        return [item for items in everyone.values() for item in items]

    def _seen_in_office(self, system: System, doctor: str | None) -> frozenset[int]:
        return frozenset(self.seen(system, [item for item in self._office if doctor in (None, item.doctor)]))

    def _texts_of_fold(self, among: frozenset[int], fold: int) -> tuple[Texts, str]:
        texts = _texts(item for item in self._office if item.id in among and item.id % FOLDS == fold)
        return texts, key_of(sorted(fingerprint(text) for text, _ in texts))

    def _without_fold(self, system: System, seen: frozenset[int], fold: int) -> DeferredModel:
        blueprint = system.likely_blueprint
        assert blueprint
        texts, key = self._fold(seen, fold)
        return DeferredModel(
            key_of(system.identity, key), partial(self.library.without, blueprint, texts), fold
        )

    def _own_words_without_fold(self, doctor: str, fold: int) -> DeferredModel:
        own = [*self.workspace.reports.texts(doctor), *self.workspace.edits.truths(doctor)]
        blueprint = Blueprint(Recipe(), frozenset(map(fingerprint, own)))
        texts, key = self._fold(frozenset(item.id for item in self._office if item.doctor == doctor), fold)
        return DeferredModel(
            key_of(blueprint_key(blueprint), key), partial(self.library.without, blueprint, texts), fold
        )


def _texts(items: Iterable[EvalItem]) -> Texts:
    return frozenset(
        (text, TextForm.TRUTH if text == item.truth else TextForm.REPORT)
        for item in items
        for text in item.texts
    )
