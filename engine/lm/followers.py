"""Which words a model has seen after others."""

import numpy as np

from engine.lm.layout import ARC_CELLS, ARCS, EMPTY_STATE, MAX_CELLS, NEXT
from engine.lm.model import LanguageModel


class Followers:
    """Lists the words after a history.

    Only n-grams that the model holds count, with no backing off. A class stands for no word.
    """

    def __init__(self, model: LanguageModel) -> None:
        self._model = model
        alone = np.bincount(model.tokens)[model.tokens] == 1
        own = np.flatnonzero(alone).tolist()
        self._words = dict(zip(model.tokens[own].tolist(), (model.words[word] for word in own), strict=True))

    def __call__(self, *history: str) -> list[str]:
        model, state = self._model, EMPTY_STATE
        if len(history) >= model.order:
            return []
        for length, word in enumerate(history, 1):
            token = model.tokens.item(number := model.ids(word)[0])
            arcs = self._arcs(state)
            place = token if state == EMPTY_STATE else int(arcs[:, 0].searchsorted(token))
            if number == model.unknown or token not in self._words:
                return []
            if place >= len(arcs) or arcs.item(place, 0) != token:
                return []
            state = arcs.item(place, NEXT) & MAX_CELLS
            if not model.info.first_states[length] <= state < len(model.table):
                return []
        return [self._words[token] for token in self._arcs(state)[:, 0].tolist() if token in self._words]

    def _arcs(self, state: int) -> np.ndarray:
        table = self._model.table
        cells = table[state + ARCS : state + ARCS + ARC_CELLS * table.item(state)]
        return cells[: len(cells) - len(cells) % ARC_CELLS].reshape(-1, ARC_CELLS)
