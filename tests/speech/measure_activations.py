"""Writes resources/activations.npz: each layer norm's mean and spread on the project's synthetic speech.

The int8 build centres and rescales its inputs by them. Needs torch and transformers.

python -m tests.speech.measure_activations
"""

from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForCTC

from engine.acoustic.features import log_mel
from engine.acoustic.installation import CTC
from engine.audio.recording import Recording
from engine.audio.segmentation import segments

ROOT = Path(__file__).parents[2]


model = AutoModelForCTC.from_pretrained(CTC.repository, dtype=torch.float32).eval()
outputs = defaultdict(list)
for name, layer in model.named_modules():
    if isinstance(layer, torch.nn.LayerNorm) and not name.endswith("norm_out"):
        layer.register_forward_hook(lambda _, __, output, name=name: outputs[name].append(output[0].numpy()))

with torch.inference_mode():
    for path in ("resources/sample/dictation.opus", "tests/speech/sayings.opus"):
        piece = next(segments(Recording(ROOT / path).blocks()))
        model(input_features=torch.tensor(log_mel(piece.samples))[None])

rows = {name: np.concatenate(parts) for name, parts in outputs.items()}
figures = {name: np.stack([row.mean(0), row.std(0)]).astype(np.float16) for name, row in rows.items()}
np.savez_compressed(ROOT / "resources" / "activations.npz", **figures)
