"""A recording's emissions to its draft, with previews while they arrive."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from engine.acoustic.emissions import Emissions
from engine.acoustic.model import EmissionStream, acoustic_model
from engine.draft import Draft
from engine.progress import SILENT, Progress
from engine.recognition.config import DecodingConfig, Patients
from engine.recognition.recognizer import LazyRecognizer, ModelFile, recognizer_for
from engine.recognition.starter import starter_model_path
from engine.report.training import starter_knowledge
from engine.scoring.alignment import count
from engine.search.forced_alignment import alignment_scores

_GROWTH = 1.1  # A long draft is handed over only when it has grown by this much.


def draft_stream(
    stream: EmissionStream,
    lazy: LazyRecognizer,
    patients: Patients,
    *models: ModelFile,
    progress: Progress = SILENT,
) -> Draft:
    """Delivers the draft as it grows. Its words can still change, since the weights follow all of it."""
    if stream.of_clip and not lazy.plain and not progress.wants_partials:
        # Loading takes about as long as listening to a clip does, so the two go on side by side.
        starter_model_path(progress=progress)
        with ThreadPoolExecutor(1) as beside:
            loading = beside.submit(lazy.get, models)
            emissions = stream.whole(progress=progress)
            return loading.result().draft(emissions, progress, patients)
    recognizer = lazy.get(models, progress)
    if progress.wants_partials and not stream.complete:
        delivered = 0.0
        for preview in recognizer.previews(stream.segments(progress), patients):
            if preview.duration >= delivered * _GROWTH:
                progress.deliver(preview)
                delivered = preview.duration
    return recognizer.draft(stream.whole(progress=progress), progress, patients)


def warm_up(*, progress: Progress = SILENT) -> None:
    """Installs, builds, compiles and loads everything, so that no dictation waits for it."""
    tokens = acoustic_model(progress).tokens
    recognizer = recognizer_for(DecodingConfig(), progress)
    progress.update("Preparing the search")
    scores = np.full((4, len(tokens) + 1), -9.0)
    scores[:, tokens.index(" the")] = -1
    emissions = Emissions.of(tokens, scores, np.zeros(len(scores)))
    recognizer.draft(emissions)
    alignment_scores(emissions, 0, emissions.duration, [["the"]])
    count(["the"], ["the"])
    progress.update("Learning the starter reports' style")
    starter_knowledge()
