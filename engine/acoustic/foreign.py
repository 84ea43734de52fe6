"""Runs any CTC model that transformers can load."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from engine.acoustic.alphabet import Alphabet
from engine.acoustic.emissions import IMPOSSIBLE, MOST_TOKENS, Emissions
from engine.acoustic.seams import spliced
from engine.acoustic.sources import SpeechModelSource, check_kind, need_transformers
from engine.audio.activity import FRAME_SECONDS
from engine.audio.conditioning import levelled
from engine.audio.pieces import Segment, segments
from engine.audio.reading import SAMPLE_RATE
from engine.errors import EarmarkError

_TRAINING_ONLY = "masked_spec_embed"


class ForeignModel:
    def __init__(self, source: SpeechModelSource) -> None:
        need_transformers()
        folder = source.files()
        check_kind(folder, source.name)
        import torch
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        safely: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
        try:
            self._model, loading = transformers.AutoModelForCTC.from_pretrained(
                folder, use_safetensors=True, dtype=torch.float32, output_loading_info=True, **safely
            )
            self._features = transformers.AutoFeatureExtractor.from_pretrained(folder, **safely)
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **safely)
            self.sample_rate: int = self._features.sampling_rate
            noise = np.random.default_rng(0).normal(0, 0.01, 5 * SAMPLE_RATE).astype(np.float32)
            short, long = self._scores(noise[:SAMPLE_RATE]), self._scores(noise)
            self.frame_seconds = 4 / (len(long) - len(short))
            # A CTC tokenizer drops its padding token, whatever the model's own settings call the blank.
            blank = (
                self._model.config.pad_token_id if tokenizer.pad_token_id is None else tokenizer.pad_token_id
            )
            self.alphabet = Alphabet.of(tokenizer, long.shape[1], range(long.shape[1])[blank])
        except Exception as error:  # transformers' errors share no base class.
            reason = str(error).strip().partition("\n")[0].partition(". ")[0]
            raise EarmarkError(f"Cannot load {source.name}: {reason or type(error).__name__}") from error
        # transformers fills in missing weights at random, and the drafts would be noise.
        if missing := [name for name in loading["missing_keys"] if _TRAINING_ONLY not in name]:
            raise EarmarkError(f"{source.name} is incomplete: it lacks the weights {min(missing)}.")
        if long.shape[1] > MOST_TOKENS:
            raise EarmarkError(f"{source.name} has more than the limit of {MOST_TOKENS:,} tokens.")
        # Pieces are cut in longer frames. Where the model's do not divide those, some of its are held twice.
        self._steps = math.ceil(FRAME_SECONDS / self.frame_seconds - 0.02)

    def listen(self, blocks: Iterable[np.ndarray]) -> Iterator[Emissions]:
        return spliced(map(self._hear, segments(blocks, levelled)))

    def _hear(self, piece: Segment) -> tuple[Emissions, int]:
        tokens, steps, seconds = self.alphabet.tokens, self._steps, FRAME_SECONDS / self._steps
        dense = np.full((len(piece.rise_db) * steps, len(tokens) + 1), IMPOSSIBLE, np.float32)
        dense[:, -1] = 0
        if len(piece.samples):
            scores = self.alphabet.arranged(self._scores(piece.samples))
            sounding = (piece.sounding[:, None] * steps + np.arange(steps)).ravel()
            heard = (np.arange(len(sounding)) + 0.5) * seconds / self.frame_seconds
            dense[sounding] = scores.take(heard.astype(int), axis=0, mode="clip")
        emissions = Emissions.of(tokens, dense, piece.rise_db.repeat(steps))
        return replace(emissions, frame_seconds=seconds, foreign=True), piece.shared_with_next * steps

    def _scores(self, samples: np.ndarray) -> np.ndarray:
        import soxr
        import torch

        samples = soxr.resample(samples, SAMPLE_RATE, self.sample_rate)
        inputs = self._features(samples, sampling_rate=self.sample_rate, return_tensors="pt")
        with torch.inference_mode():
            return self._model(**inputs).logits[0].log_softmax(-1).numpy()


@lru_cache(maxsize=1)
def foreign_model(source: SpeechModelSource) -> ForeignModel:
    return ForeignModel(source)
