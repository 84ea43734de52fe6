"""What the word lists say of one word."""

import numpy as np

from engine.recognition.vocabulary import vocabulary
from engine.search.spellings import as_spellings


def everyday_share(word: str) -> float:
    return _looked_up(word, vocabulary().general)


def is_medical(word: str) -> bool:
    return bool(_looked_up(word, vocabulary().medical) and _looked_up(word, vocabulary().is_sure))


def is_a_word(word: str) -> bool:
    return bool(_looked_up(word, vocabulary().is_sure))


def _looked_up(word: str, values: np.ndarray) -> float:
    spellings, [wanted] = vocabulary().spellings, as_spellings([word])
    place = min(int(spellings.searchsorted(wanted)), len(spellings) - 1)
    return float(values[place]) if spellings[place] == wanted else 0.0
