"""A recording's emissions and draft, with no workspace to keep them in."""

from dataclasses import replace

from engine.acoustic.config import BUILT_IN
from engine.acoustic.model import EmissionStream
from engine.progress import SILENT
from engine.recognition.drafting import draft_stream
from engine.recognition.recognizer import ModelFile, lazy_recognizer


def compute_emissions(recording, acoustic_config=BUILT_IN, *, progress=SILENT):
    return EmissionStream(recording, config=acoustic_config).whole(progress=progress)


def after_passes(emissions, both):
    """Cached emissions as one pass or both would leave them."""
    assert emissions.encodings is not None or not both, "These emissions have had no second pass."
    return emissions if both else replace(emissions, encodings=None)


def draft_recording(recording, config, *, progress=SILENT):
    stream = EmissionStream(recording, config=config.acoustic_config)
    models = map(ModelFile, config.models)
    return draft_stream(stream, lazy_recognizer(config), config.patients, *models, progress=progress)
