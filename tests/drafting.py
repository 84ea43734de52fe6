"""A recording's emissions and draft, with no workspace to keep them in."""

from engine.acoustic.config import BUILT_IN
from engine.acoustic.model import EmissionStream
from engine.progress import SILENT
from engine.recognition.recognizer import recognizer_for


def compute_emissions(recording, acoustic_config=BUILT_IN, *, progress=SILENT):
    return EmissionStream(recording, config=acoustic_config).whole(progress=progress)


def draft_recording(recording, config, *, progress=SILENT):
    emissions = compute_emissions(recording, config.acoustic_config, progress=progress)
    return recognizer_for(config, progress).draft(emissions, progress, config.patients)
