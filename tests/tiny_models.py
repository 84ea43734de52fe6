"""Tiny random CTC models, saved as transformers saves real ones."""

import json

import numpy as np
import pytest
import soundfile

FRENCH = ["<pad>", "<unk>", "|", *"AÉÈÇEOUNST'"]
MANDARIN = ["<unk>", "|", *"病人没有发烧咳嗽头痛", "<pad>"]  # The blank need not come first.
PIECES = ["<unk>", "▁", "▁The", "▁heart", "▁é", "s", "té", "ing", "<pad>"]


def save_model(folder, vocabulary, rate=16_000, strides=(5, 4, 4, 4), seed=0):
    torch, transformers = map(pytest.importorskip, ("torch", "transformers"))
    folder.mkdir(parents=True, exist_ok=True)
    numbers = {token: number for number, token in enumerate(vocabulary)}
    if "|" in numbers:
        (folder / "vocab.json").write_text(json.dumps(numbers))
        tokenizer = transformers.Wav2Vec2CTCTokenizer(
            str(folder / "vocab.json"), bos_token=None, eos_token=None
        )
    else:
        from tokenizers import Tokenizer, decoders, models

        pieces = Tokenizer(models.Unigram([(token, -1.0) for token in vocabulary], 0))
        pieces.decoder = decoders.Metaspace()
        tokenizer = transformers.ParakeetTokenizer(
            tokenizer_object=pieces, pad_token="<pad>", unk_token="<unk>"
        )
    config = transformers.Wav2Vec2Config(
        vocab_size=len(vocabulary), pad_token_id=numbers["<pad>"], bos_token_id=None, eos_token_id=None,
        hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=16,
        conv_dim=[8] * len(strides), conv_kernel=strides, conv_stride=strides,
        num_conv_pos_embeddings=4, num_conv_pos_embedding_groups=2,
    )  # fmt: skip
    torch.manual_seed(seed)
    model = transformers.Wav2Vec2ForCTC(config)
    model.lm_head.weight.data *= 100  # As sure of itself as a trained one.
    model.lm_head.bias.data[numbers["<unk>"]] = -100
    for part in (model, tokenizer, transformers.Wav2Vec2FeatureExtractor(sampling_rate=rate)):
        part.save_pretrained(folder)
    return folder


def save_babble(file, seconds=2.4, seed=0):
    """Bursts of noise, too close together for any silence to be cut out."""
    times = np.arange(round(16_000 * seconds)) / 16_000
    noise = np.random.default_rng(seed).normal(0, 0.1, len(times))
    soundfile.write(file, noise * (np.sin(2 * np.pi * 2.5 * times).clip(0) + 0.01), 16_000, "FLOAT")
    return file


def greedy_text(model, samples):
    """What transformers itself makes of 16 kHz samples."""
    import soxr
    import torch
    from transformers import AutoFeatureExtractor, AutoModelForCTC, AutoTokenizer

    features = AutoFeatureExtractor.from_pretrained(model)
    rate = features.sampling_rate
    inputs = features(soxr.resample(samples, 16_000, rate), sampling_rate=rate, return_tensors="pt")
    with torch.inference_mode():
        path = AutoModelForCTC.from_pretrained(model)(**inputs).logits[0].argmax(-1)
    return " ".join(AutoTokenizer.from_pretrained(model).decode(path.tolist()).lower().split())
