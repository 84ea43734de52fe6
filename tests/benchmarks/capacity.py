"""What an hour of dictation costs in processor time, memory and storage, for docs/measurements.md.

python -m tests.benchmarks.capacity [DICTATIONS]      (how many of the shared ones; 3 by default)
"""

import resource
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager

from engine.acoustic.config import BUILT_IN
from engine.audio.recording import Recording
from engine.office.importing.recordings import import_recording
from engine.recognition.drafting import warm_up
from engine.recognition.recognizer import recognizer_for
from engine.workspace.drafts import pack
from engine.workspace.store import Workspace
from tests.benchmarks.shared_data import samples, setups
from tests.drafting import compute_emissions

seconds, sizes = Counter(), Counter()


@contextmanager
def timed(step):
    began = time.process_time()
    yield
    seconds[step] += time.process_time() - began


def main(count=3):
    warm_up()
    recognizer, hours = recognizer_for(setups()["reports"]), 0
    chosen = samples("test")[:: len(samples("test")) // count][:count]
    recognizer.draft(chosen[0].emissions)
    with tempfile.TemporaryDirectory() as folder, Workspace(folder) as workspace:
        for sample in chosen:
            job = import_recording(workspace, sample.audio, "Lee").dictation_id
            with timed("client: reading the recording"):
                audio = workspace.dictations.audio(job)
                recording = Recording(audio)
                fingerprint = recording.fingerprint
            with timed("worker: listening"):
                emissions = compute_emissions(recording, BUILT_IN)
            with timed("worker: searching"):
                draft = recognizer.draft(emissions)
            with timed("client: storing"):
                workspace.emissions.put(fingerprint, *BUILT_IN.key, stored := emissions.to_bytes())
                workspace.drafts.add(workspace.dictations.get(job), "reports", draft)
            hours += recording.duration / 3600
            sizes.update(audio=len(audio), emissions=len(stored), draft=len(pack(draft)))
    print(f"For each hour of audio, from {60 * hours:.1f} minutes:")
    for step, spent in seconds.items():
        print(f"  {step}: {spent / hours:.1f} processor seconds")
    for part, size in sizes.items():
        print(f"  {part}: {size / hours / 1e6:.1f} MB")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
