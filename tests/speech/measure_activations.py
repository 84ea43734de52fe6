"""Writes each layer norm's mean and spread on the project's synthetic speech, for one speech model.

The int8 build centres and rescales its inputs by them. Needs torch and transformers.

python -m tests.speech.measure_activations nvidia/parakeet-ctc-0.6b resources/activations.npz
python -m tests.speech.measure_activations nvidia/parakeet-tdt-0.6b-v3 resources/transducer_activations.npz
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
import transformers

from engine.acoustic.features import log_mel
from engine.audio.recording import Recording
from engine.audio.segmentation import segments

ROOT = Path(__file__).parents[2]


def measured(repository):
    [architecture] = transformers.AutoConfig.from_pretrained(repository).architectures
    model = getattr(transformers, architecture).from_pretrained(repository, dtype=torch.float32).eval()
    outputs = defaultdict(list)
    for name, layer in model.named_modules():
        if isinstance(layer, torch.nn.LayerNorm) and not name.endswith("norm_out"):
            layer.register_forward_hook(lambda _, __, out, name=name: outputs[name].append(out[0].numpy()))

    with torch.inference_mode():
        for path in ("resources/sample/dictation.opus", "tests/speech/sayings.opus"):
            segment = next(segments(Recording(ROOT / path).blocks()))
            features = log_mel(segment.samples, model.encoder.config.num_mel_bins)
            model.encoder(input_features=torch.tensor(features)[None])

    rows = {name: np.concatenate(parts) for name, parts in outputs.items()}
    return {name: np.stack([row.mean(0), row.std(0)]).astype(np.float16) for name, row in rows.items()}


if __name__ == "__main__":
    np.savez_compressed(sys.argv[2], **measured(sys.argv[1]))
