"""Reads the n-gram lines of one section of an ARPA file."""

import numpy as np

from engine.jit import kernel
from engine.lm.integers import signed

NO_NUMBER, WRONG_LENGTH, POSITIVE = 1, 2, 3

# IRSTLM's rounding leaves some log probabilities just above zero.
_ROUNDING = 0.01
_NEWLINE, _SPACE, _MINUS, _PLUS, _POINT, _ZERO, _EXPONENT = b"\n -+.0e"
_LOWER_CASE = 0x20
_BLANK = np.isin(np.arange(256), list(b"\0\t\r "))
_INFINITY = np.array(list(b"inf"))


@kernel()
def _number(data: np.ndarray, at: int, stop: int) -> float:
    """NaN for anything else."""
    sign = -1.0 if data[at] == _MINUS else 1.0
    at += data[at] == _MINUS or data[at] == _PLUS
    if stop - at >= 3 and data[at] > _ZERO + 9 and ((data[at : at + 3] | _LOWER_CASE) == _INFINITY).all():
        return sign * np.inf
    value, digits, decimals, after_point = 0.0, 0, 0, False
    while at < stop and (_ZERO <= data[at] <= _ZERO + 9 or (data[at] == _POINT and not after_point)):
        if data[at] == _POINT:
            after_point = True
        else:
            value, digits, decimals = 10 * value + (data[at] - _ZERO), digits + 1, decimals + after_point
        at += 1
    exponent = 0
    if at + 1 < stop and data[at] | _LOWER_CASE == _EXPONENT:
        negative = data[at + 1] == _MINUS
        at += 1 + (negative or data[at + 1] == _PLUS)
        while at < stop and _ZERO <= data[at] <= _ZERO + 9 and exponent < 1000:
            exponent, at = 10 * exponent + signed(data[at]) - _ZERO, at + 1
        exponent = -exponent if negative else exponent
    return sign * value * 10.0 ** (exponent - decimals) if digits and at == stop else np.nan


@kernel()
def take_numbers(
    data: np.ndarray, order: int, log_probs: np.ndarray, backoffs: np.ndarray, lines: np.ndarray
) -> tuple[int, int]:
    """Moves the numbers out of `data`, which ends in a line feed, and leaves the words.

    Returns how many entries were read and what is wrong with the next. `lines` gets their line numbers.
    """
    at = entries = line = 0
    while at < len(data):
        fields = 0
        lines[entries] = line
        while data[at] != _NEWLINE:
            if _BLANK[data[at]]:
                at += 1
                continue
            first = at
            while data[at] != _NEWLINE and not _BLANK[data[at]]:
                at += 1
            if fields > order + 1:
                return entries, WRONG_LENGTH
            if fields == 0 or fields > order:
                value = _number(data, first, at)
                if np.isnan(value) or value > 1000:
                    return entries, NO_NUMBER
                if fields == 0 and value > _ROUNDING:
                    return entries, POSITIVE
                if fields:
                    backoffs[entries] = max(value, -1000.0)
                else:
                    log_probs[entries] = min(max(value, -1000.0), 0.0)
                data[first:at] = _SPACE
            fields += 1
        if 0 < fields <= order:
            return entries, WRONG_LENGTH
        entries += fields > 0
        at, line = at + 1, line + 1
    return entries, 0
