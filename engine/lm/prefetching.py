"""Asks the processor for parts of a model's table ahead of their use. No address can fault."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from engine.jit import kernel
from engine.lm.layout import ARC_CELLS, ARCS, EMPTY_STATE

HALF_A_LINE = 8  # Of the processor's cache, in cells.


def _prefetch(_: Any, table: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        cells = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        address = builder.bitcast(builder.gep(cells, [arguments[1]]), pointer)
        for_reading, keep_near, is_data = flag(0), flag(3), flag(1)
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], shape)
        builder.call(function, [address, for_reading, keep_near, is_data])

    return types.void(table, types.int64), generate


prefetch: Any = intrinsic(_prefetch)


@kernel(_nrt=False, forceinline=True)
def prefetch_arcs(table: np.ndarray, state: int, token: int) -> None:
    """Around where the token's arc is likely to be."""
    if 0 <= state < len(table):
        likely = state + ARCS + ARC_CELLS * int(np.float64(token) * table[state] / table[EMPTY_STATE])
        prefetch(table, likely - HALF_A_LINE)
        prefetch(table, likely + HALF_A_LINE)
