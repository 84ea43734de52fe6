"""Small sound files for tests that need a recording but no speech."""

import numpy as np
import soundfile


def write_noise(file, seconds=1.0, seed=None):
    """Each file name gets a sound of its own, unless the seeds are the same."""
    noise = np.random.default_rng(seed or list(file.name.encode())).integers(
        -3000, 3000, int(16000 * seconds)
    )
    file.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(file, noise.astype(np.int16), 16000)
    return file
