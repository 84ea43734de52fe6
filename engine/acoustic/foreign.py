"""Loads other speech models, and runs any CTC model with its tokens spelled as the search reads them."""

import math
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import soxr

from engine.acoustic.emissions import IMPOSSIBLE, MOST_TOKENS, Emissions
from engine.acoustic.n_best_models import NBestModel, transducer_n_best
from engine.acoustic.sources import WHISPER, SpeechModelSource, check_kind
from engine.audio.activity import FRAME_SECONDS
from engine.audio.recording import SAMPLE_RATE
from engine.audio.segmentation import Segment
from engine.errors import EarmarkError
from engine.unspaced import begins_unspaced

_KEPT_SIGNS = "'-/%"

_TRAINING_ONLY = "masked_spec_embed"


@dataclass(frozen=True)
class Alphabet:
    """A tokenizer's outputs, spelled and ordered as the search reads them."""

    tokens: tuple[str, ...]  # Without the blank.
    columns: np.ndarray  # The model's output for each of them, and then the blank's.
    marks: np.ndarray  # The tokens that are bare punctuation.

    @classmethod
    def of(cls, tokenizer: Any, outputs: int, blank: int) -> "Alphabet":
        columns = [column for column in range(outputs) if column != blank]
        written = _written(tokenizer, outputs)
        tokens = tuple(_spelled(written[column]) for column in columns)
        # A few stray characters among letters must not cost the model its delimiter.
        if 2 * sum(begins_unspaced(token.strip()) for token in tokens) > sum(map(str.isalpha, tokens)):
            tokens = tuple(f" {token}" if begins_unspaced(token) else token for token in tokens)
        marks = [at for at, token in enumerate(tokens) if token and all(map(_is_mark, token))]
        return cls(tokens, np.array([*columns, blank]), np.array(marks, int))

    def arranged(self, scores: np.ndarray) -> np.ndarray:
        """With the blank last. Punctuation is the formatter's and counts as a blank, except as in "2.5"."""
        dense = scores[:, self.columns]
        if len(self.marks):
            best = dense.argmax(axis=1)
            spoken = np.flatnonzero((best < len(self.tokens)) & ~np.isin(best, self.marks))
            texts = ["", *(self.tokens[token] for token in best[spoken]), ""]
            places = np.searchsorted(spoken, np.arange(len(dense))).tolist()
            frames = np.flatnonzero(
                [not (texts[at][-1:].isdigit() and texts[at + 1][:1].isdigit()) for at in places]
            )
            cells = np.ix_(frames, self.marks)
            dense[frames, -1] = np.logaddexp(dense[frames, -1], np.logaddexp.reduce(dense[cells], axis=1))
            dense[cells] = -np.inf
        return dense


def _written(tokenizer: Any, outputs: int) -> list[str]:
    """What each output adds to a text."""
    names = {number: name for name, number in tokenizer.get_vocab().items()}
    delimiter = getattr(tokenizer, "word_delimiter_token", None)
    silent = set(tokenizer.all_special_tokens)
    tokens = [names.get(number, "") for number in range(outputs)]
    tokens = [token if token == delimiter or not _is_tag(token, silent) else "" for token in tokens]
    if delimiter:
        return [" " if token == delimiter else token.replace("▁", " ") for token in tokens]
    # Word pieces mark a word's start in several ways, which the tokenizer undoes behind another token.
    first = next(token for token in tokens if token.isalpha())
    skipped = len(tokenizer.convert_tokens_to_string([first]))
    return [token and tokenizer.convert_tokens_to_string([first, token])[skipped:] for token in tokens]


def _is_tag(token: str, special: set[str]) -> bool:
    return token in special or (len(token) > 2 and token[0] + token[-1] in ("<>", "[]"))


def _spelled(written: str) -> str:
    token = unicodedata.normalize("NFC", written).lower().replace("’", "'").replace("\ufffd", "")
    if any(map(str.isalpha, token)) or token.startswith(" "):
        token = (
            token if any(map(str.isdigit, token)) else "".join(each for each in token if not _is_mark(each))
        )
    return token


def _is_mark(letter: str) -> bool:
    return unicodedata.category(letter).startswith("P") and letter not in _KEPT_SIGNS


class ForeignModel:
    """A CTC speech model other than the built-in one, run by transformers."""

    def __init__(self, source: SpeechModelSource) -> None:
        with _loading(source):
            self._model, self._features, tokenizer = _parts(source, "AutoModelForCTC", "float32")
            self.sample_rate: int = self._features.sampling_rate
            noise = np.random.default_rng(0).normal(0, 0.01, 5 * SAMPLE_RATE).astype(np.float32)
            short, long = self._scores(noise[:SAMPLE_RATE]), self._scores(noise)
            self.frame_seconds = 4 / (len(long) - len(short))
            # A CTC tokenizer drops its padding token, whatever the model's own settings call the blank.
            blank = (
                self._model.config.pad_token_id if tokenizer.pad_token_id is None else tokenizer.pad_token_id
            )
            self.alphabet = Alphabet.of(tokenizer, long.shape[1], range(long.shape[1])[blank])
        if long.shape[1] > MOST_TOKENS:
            raise EarmarkError(f"{source.name} has more than the limit of {MOST_TOKENS:,} tokens.")
        # Segments are cut in longer frames. Where the model's do not divide those, some are held twice.
        self._steps = math.ceil(FRAME_SECONDS / self.frame_seconds - 0.02)

    def emissions(self, segments: Iterable[Segment]) -> Iterator[tuple[Emissions, int]]:
        """Each segment's, with the number of frames that it shares with the next."""
        return map(self._emissions_of, segments)

    def _emissions_of(self, segment: Segment) -> tuple[Emissions, int]:
        tokens, steps, seconds = self.alphabet.tokens, self._steps, FRAME_SECONDS / self._steps
        dense = np.full((len(segment.rise_db) * steps, len(tokens) + 1), IMPOSSIBLE, np.float32)
        dense[:, -1] = 0
        if len(segment.samples):
            scores = self.alphabet.arranged(self._scores(segment.samples))
            sounding = (segment.sounding[:, None] * steps + np.arange(steps)).ravel()
            centres = (np.arange(len(sounding)) + 0.5) * seconds / self.frame_seconds
            dense[sounding] = scores.take(centres.astype(int), axis=0, mode="clip")
        emissions = Emissions.of(tokens, dense, segment.rise_db.repeat(steps))
        return replace(emissions, frame_seconds=seconds, foreign=True), segment.shared_with_next * steps

    def _scores(self, samples: np.ndarray) -> np.ndarray:
        import torch

        samples = soxr.resample(samples, SAMPLE_RATE, self.sample_rate)
        inputs = self._features(samples, sampling_rate=self.sample_rate, return_tensors="pt")
        with torch.inference_mode():
            return self._model(**inputs).logits[0].log_softmax(-1).numpy()


@lru_cache(maxsize=1)
def foreign_model(source: SpeechModelSource) -> ForeignModel | NBestModel:
    folder = source.files()
    if source.is_transducer:
        return NBestModel(transducer_n_best)
    if check_kind(folder, source.name) != WHISPER:
        return ForeignModel(source)
    with _loading(source):
        from engine.acoustic.whisper import Whisper

        return NBestModel(
            Whisper(*_parts(source, WHISPER, "bfloat16" if has_bfloat16() else "float32")).n_best
        )


def has_bfloat16() -> bool:
    """Whether the processor multiplies in it. Elsewhere it is slower than float32."""
    import torch

    return hasattr(torch.cpu, "get_capabilities") and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@contextmanager
def _loading(source: SpeechModelSource) -> Iterator[None]:
    try:
        yield
    except EarmarkError:
        raise
    except Exception as error:  # transformers' errors share no base class.
        reason = str(error).strip().partition("\n")[0].partition(". ")[0]
        raise EarmarkError(f"Cannot load {source.name}: {reason or type(error).__name__}") from error


def _parts(source: SpeechModelSource, model_class: str, dtype: str) -> tuple[Any, Any, Any]:
    """The model, its feature extractor and its tokenizer."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder = source.files()
    safely: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
    model, loading = getattr(transformers, model_class).from_pretrained(
        folder, use_safetensors=True, dtype=dtype, output_loading_info=True, **safely
    )
    # transformers fills in missing weights at random, and the drafts would be noise.
    if missing := [name for name in loading["missing_keys"] if _TRAINING_ONLY not in name]:
        raise EarmarkError(f"{source.name} is incomplete: it lacks the weights {min(missing)}.")
    features = transformers.AutoFeatureExtractor.from_pretrained(folder, **safely)
    return model, features, transformers.AutoTokenizer.from_pretrained(folder, **safely)
