"""Whisper's n-best list for one segment, with a time for each token. Needs the `adapt` extra."""

from bisect import bisect
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import opencc
import torch
from transformers import AttentionInterface, DynamicCache, EncoderDecoderCache

from engine.acoustic.n_best_models import TimedToken, TokenList
from engine.audio.recording import SAMPLE_RATE
from engine.unspaced import BARE_WORD, begins_unspaced

_BROKEN = "\ufffd"  # What some of a character's bytes decode to.
_SHARING = "sharing"
_BEAM = 5
_STEP_SECONDS = 0.02  # Of the encoder's output.
_TOKENS_A_SECOND = 12  # Nobody speaks faster, so a longer text is a loop.
_LONGEST_TOKEN = 0.5  # Seconds. A pause counts towards the token after it.
_NO_SPEECH = 0.6
_SUBSTITUTES, _WIDTH = 8, 8.0  # For each token of the best text, and how far below it they may score.
# Unprompted, it writes Mandarin in either script, and seldom with punctuation.
_PROMPTS = {"<|zh|>": "以下是普通话的句子，请用简体中文。"}


class _Beam(NamedTuple):
    tokens: tuple[int, ...]
    score: float


class Whisper:
    """A beam search of our own, since `generate` copies the encoder's keys for each beam at each step."""

    def __init__(self, model: Any, features: Any, tokenizer: Any) -> None:
        self._model, self._features, self._tokenizer = model, features, tokenizer
        self._settings = settings = model.generation_config
        self._end = tokenizer.eos_token_id  # Tags and times come after it.
        self._languages = getattr(settings, "lang_to_id", None) or {}
        layers, heads = model.config.decoder_layers, model.config.decoder_attention_heads
        upper_half = list(product(range(layers // 2, layers), range(heads)))
        self._heads = getattr(settings, "alignment_heads", None) or upper_half  # Those that follow the time.
        AttentionInterface.register(_SHARING, _sharing_attention)
        model.set_attn_implementation(_SHARING)

    def n_best(self, samples: np.ndarray) -> list[TokenList]:
        """Empty for noise or a loop. After the beams come the best text's changes of a single token."""
        seconds = len(samples) / SAMPLE_RATE
        features = self._features(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
        with torch.inference_mode():
            heard = (
                self._model.get_encoder()(features.to(self._model.dtype)).last_hidden_state,
                DynamicCache(),
            )
            first = self._step(heard, DynamicCache(), [[self._settings.decoder_start_token_id]]).logits[0, 0]
            if first.float().softmax(-1)[self._settings.no_timestamps_token_id - 1] > _NO_SPEECH:
                return []
            language = max(self._languages, key=lambda tag: first[self._languages[tag]], default="")
            prompt = self._prompt(language)
            beams = self._search(heard, prompt, round(_TOKENS_A_SECOND * (seconds + 1)))
            if not beams:
                return []
            best = beams[0].tokens
            scores, attention = self._forced(heard, prompt, best)
        starts = _token_starts(attention[..., : max(1, round(seconds / _STEP_SECONDS))]) * _STEP_SECONDS
        own = scores[np.arange(len(best)), best]
        others = [*beams[1:], *self._substitutions(beams[0], scores[:-1] - own[:, None])]
        return [
            TokenList(self._timed(best, starts, own, language), beams[0].score),
            *(TokenList([TimedToken(self._text(tokens, language))], score) for tokens, score in others),
        ]

    def _substitutions(self, best: _Beam, gains: np.ndarray) -> Iterator[_Beam]:
        """The best text with one word ended by another token. A few beams vary only a few of its words."""
        tokens = best.tokens
        texts = [self._text(tokens[:at]) for at in range(len(tokens) + 1)]
        word_ends = {word.end() for word in BARE_WORD.finditer(texts[-1])}
        ends = [at for at, text in enumerate(texts) if len(text) in word_ends and text[-1] != _BROKEN]
        for at, row in enumerate(gains[: max(ends, default=0), : self._end]):
            end = ends[bisect(ends, at)]
            for token in np.argpartition(-row, _SUBSTITUTES)[:_SUBSTITUTES].tolist():
                if token == tokens[at] or row[token] < -_WIDTH:
                    continue
                if _shape(self._text((*tokens[:at], token))) == _shape(texts[end]):
                    yield _Beam((*tokens[:at], token, *tokens[end:]), best.score - abs(float(row[token])))

    def _prompt(self, language: str) -> list[int]:
        settings, tokens = self._settings, []
        if language in _PROMPTS:
            tokens += self._tokenizer.get_prompt_ids(_PROMPTS[language]).tolist()
        task = [self._languages[language], settings.task_to_id["transcribe"]] if language else []
        return [*tokens, settings.decoder_start_token_id, *task, settings.no_timestamps_token_id]

    def _step(self, heard: tuple[Any, Any], past: Any, tokens: list[list[int]], **options: bool) -> Any:
        """Each row of `tokens` follows that row of `past`. All rows share the encoder's keys and values."""
        encoded, keys = heard
        return self._model(
            encoder_outputs=(encoded,),
            decoder_input_ids=torch.tensor(tokens),
            cache=EncoderDecoderCache(past, keys),
            use_cache=True,
            **options,
        )

    def _allowed(self, logits: Any) -> Any:
        """Log probabilities of text and its end, without the signs of subtitles, such as for music."""
        logits = logits[..., : self._end + 1].float()
        logits[..., [token for token in self._settings.suppress_tokens or () if token < self._end]] = -np.inf
        return logits.log_softmax(-1)

    def _search(self, heard: tuple[Any, Any], prompt: list[int], longest: int) -> list[_Beam]:
        """The beams that ended, by their score a token. Scores are scaled to the length of the best."""
        past, inputs, beams = DynamicCache(), [prompt], [_Beam((), 0.0)]
        ended: list[_Beam] = []
        for _ in range(min(longest, self._model.config.max_target_positions - len(prompt))):
            scores = self._allowed(self._step(heard, past, inputs).logits[:, -1])
            totals, places = (scores + torch.tensor([[own.score] for own in beams])).flatten().topk(2 * _BEAM)
            going: list[_Beam] = []
            rows = []
            for total, place in zip(totals.tolist(), places.tolist(), strict=True):
                row, token = divmod(place, self._end + 1)
                if len(going) < _BEAM and token != self._end:
                    going.append(_Beam((*beams[row].tokens, token), total))
                    rows.append(row)
                elif len(going) < _BEAM and beams[row].tokens:
                    ended.append(_Beam(beams[row].tokens, total))
            scores_ended = [own.score for own in ended]
            if ended and going[0].score < max(scores_ended) - (0 if len(ended) >= _BEAM else _WIDTH):
                break
            past.reorder_cache(torch.LongTensor(rows))
            beams, inputs = going, [[own.tokens[-1]] for own in going]
        ended.sort(key=lambda own: -own.score / (len(own.tokens) + 1))
        return [
            own._replace(score=own.score / (len(own.tokens) + 1) * (len(ended[0].tokens) + 1))
            for own in ended
        ]

    def _forced(
        self, heard: tuple[Any, Any], prompt: list[int], tokens: tuple[int, ...]
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each token and then the end: the scores of all tokens there, and where the model listened."""
        self._model.set_attn_implementation("eager")  # The quick kind gives no weights.
        try:
            output = self._step(heard, DynamicCache(), [[*prompt, *tokens]], output_attentions=True)
        finally:
            self._model.set_attn_implementation(_SHARING)
        own = slice(len(prompt) - 1, None)
        heads = torch.stack([output.cross_attentions[layer][0, head, own] for layer, head in self._heads])
        return self._allowed(output.logits[0, own]).numpy(), heads.float().numpy()

    def _timed(
        self, tokens: tuple[int, ...], starts: np.ndarray, scores: np.ndarray, language: str
    ) -> list[TimedToken]:
        """Tokens that are bytes of one character are taken together."""
        timed, first = [], 0
        for last in range(1, len(tokens) + 1):
            text = self._text(tokens[first:last])
            if not text.endswith(_BROKEN) or last == len(tokens):
                start = max(starts[first], starts[last] - _LONGEST_TOKEN)
                timed.append(TimedToken(text, start, starts[last], float(scores[first:last].sum())))
                first = last
        # A character's simplified form can depend on its neighbours.
        whole = iter(_simplified("".join(own.text for own in timed), language))
        return [own._replace(text="".join(next(whole, "") for _ in own.text)) for own in timed]

    def _text(self, tokens: tuple[int, ...], language: str = "") -> str:
        return _simplified(self._tokenizer.decode(tokens, clean_up_tokenization_spaces=False), language)


def _sharing_attention(module: Any, query: Any, key: Any, *others: Any, **options: Any) -> tuple[Any, None]:
    """Beams that share their keys are taken as one row of queries, which is ten times as quick."""
    attend = AttentionInterface()["sdpa"]
    if len(query) == len(key):
        return attend(module, query, key, *others, **options)
    return attend(module, query.transpose(0, 2), key, *others, **options)[0].transpose(0, 1), None


def _shape(text: str) -> tuple[int, bool, bool]:
    return len(BARE_WORD.findall(text)), text[-1:].isalnum(), begins_unspaced(text[-1:])


def _token_starts(attention: np.ndarray) -> np.ndarray:
    """The step at which each token begins, on the monotonic path that gathers the most attention."""
    # By head, token and step. What all tokens attend to, such as the first step, tells nothing.
    attention = attention / attention.sum(axis=2, keepdims=True)
    gains = ((attention - attention.mean(1, keepdims=True)) / (attention.std(1, keepdims=True) + 1e-9)).mean(
        0
    )
    steps = np.arange(gains.shape[1])
    best, came_from = np.zeros(len(steps)), []  # What comes before the first token is nobody's.
    for row in gains:
        gathered = np.cumsum(row)
        entering = best - gathered + row
        highest = np.maximum.accumulate(entering)
        came_from.append(np.maximum.accumulate(np.where(entering == highest, steps, 0)))
        best = highest + gathered
    starts = [steps[-1]]
    for origins in reversed(came_from):
        starts.append(origins[starts[-1]])
    return np.array(starts[:0:-1])


def _simplified(text: str, language: str) -> str:
    return _converter().convert(text) if language == "<|zh|>" else text


@cache
def _converter() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")
