"""Training, on a tiny model with random weights."""

from functools import partial

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="needs the adapt extra")
transformers = pytest.importorskip("transformers", reason="needs the adapt extra")

from engine.acoustic.speaker_adapter import SpeakerAdapter  # noqa: E402
from engine.adaptation import adapter_trainer  # noqa: E402
from engine.adaptation.conformer import Conformer  # noqa: E402
from engine.adaptation.frozen_layers import float_layer, int8_layer  # noqa: E402
from engine.adaptation.segments import TrainingSegment  # noqa: E402

WIDTH, LAYERS, WORDS = 64, 2, ["a", "b", "c", "d"]
RANDOM = np.random.default_rng(0)
STATISTICS = {
    f"encoder.layers.{layer}.norm_{part}": (
        RANDOM.normal(0, 0.3, WIDTH).astype(np.float32),
        RANDOM.uniform(0.5, 2, WIDTH).astype(np.float32),
    )
    for layer in range(LAYERS)
    for part in ("feed_forward1", "self_att", "conv", "feed_forward2")
}
SEGMENTS = [
    TrainingSegment(RANDOM.normal(size=(rows, 80)).astype(np.float32), text)
    for rows, text in ((203, "a b c"), (160, "d a"))
]


@pytest.fixture
def reference(tmp_path, monkeypatch):
    """transformers' own Parakeet, published in `tmp_path`."""
    from tokenizers import Tokenizer, models, pre_tokenizers

    for module in ("speaker_adapter", "checkpoint"):
        monkeypatch.setattr(f"engine.acoustic.{module}.norm_statistics", lambda *_: STATISTICS)
    torch.manual_seed(0)
    sizes = {"hidden_size": WIDTH, "intermediate_size": 128, "subsampling_conv_channels": 32}
    encoder = {**sizes, "num_hidden_layers": LAYERS, "num_attention_heads": 2, "initializer_range": 0.15}
    config = transformers.ParakeetCTCConfig(encoder_config=encoder, vocab_size=5, pad_token_id=4)
    model = transformers.ParakeetForCTC(config).eval().requires_grad_(False)
    for array in model.state_dict().values():
        if array.dim() == 1:
            array += 0.2 * torch.rand(array.shape)
    model.save_pretrained(tmp_path)
    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(WORDS)}))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    return model


def reference_scores(model, features, changes):
    """With the adapter as `speaker_adapter` defines it."""

    def adapted(norm, _layer, _inputs, output):
        mean, spread = map(torch.tensor, STATISTICS[norm])
        gain, shift, down, up = (changes[f"{norm}.{kind}"] for kind in SpeakerAdapter.KINDS)
        standard = (output - mean) / spread * (1 + gain) + shift
        return mean + spread * (standard + standard @ down @ up)

    hooks = [model.get_submodule(norm).register_forward_hook(partial(adapted, norm)) for norm in STATISTICS]
    scores = model(input_features=torch.tensor(features)[None]).logits[0].log_softmax(-1)
    for hook in hooks:
        hook.remove()
    return scores


def loss_of(scores, text):
    tokens = torch.tensor([WORDS.index(word) for word in text.split()])
    return torch.nn.functional.ctc_loss(scores, tokens, [len(scores)], [len(tokens)], len(WORDS), "sum")


@pytest.mark.parametrize(
    ("frozen", "error", "likeness"),
    [(partial(float_layer, "cpu"), 1e-4, 0.99999), (partial(int8_layer, 1), 0.15, 0.99)],
    ids=["float32", "int8"],
)
def test_scores_and_gradients_are_those_of_transformers(reference, tmp_path, frozen, error, likeness):
    changes = {
        name: (torch.tensor(array) + 0.1 * torch.randn(array.shape)).requires_grad_()
        for name, array in SpeakerAdapter.untrained(4).changes.items()
    }
    features, text = SEGMENTS[0].features, SEGMENTS[0].text
    ours = Conformer(tmp_path, "cpu", frozen, 1).scores(features, changes)
    theirs = reference_scores(reference, features, changes)
    assert (ours - theirs).abs().max() < error
    gradients = (torch.autograd.grad(loss_of(scores, text), [*changes.values()]) for scores in (ours, theirs))
    for own, other in zip(*gradients, strict=True):
        assert torch.cosine_similarity(own.flatten(), other.flatten(), 0) > likeness


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_training_lowers_the_loss_and_repeats(reference, tmp_path, monkeypatch, device):
    if device == "cpu":
        monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    elif not torch.cuda.is_available():
        pytest.skip("needs an NVIDIA GPU, and a torch that was built for it")

    def loss(voice):
        changes = {name: torch.tensor(array) for name, array in voice.changes.items()}
        return sum(
            loss_of(reference_scores(reference, each.features, changes), each.text) for each in SEGMENTS
        )

    trainer = adapter_trainer.AdapterTrainer(tmp_path)
    voice = trainer.train(SEGMENTS, 20, None)
    assert trainer.device == device and voice == trainer.train(SEGMENTS, 20, None)
    assert loss(trainer.train(SEGMENTS, 20, voice)) < loss(voice) < 0.8 * loss(SpeakerAdapter.untrained(8))


def test_a_gpu_without_room_is_passed_over(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    for free, device in ((2 << 30, "cpu"), (8 << 30, "cuda")):
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda free=free: (free, 8 << 30))
        assert adapter_trainer.training_device() == device
