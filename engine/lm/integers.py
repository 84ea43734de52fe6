"""A cast for kernels."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

# numba makes a float of a signed and an unsigned integer together, and `int` keeps a cell unsigned.
signed = cast(Callable[[Any], int], np.int64)
