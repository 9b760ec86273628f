"""A name for what a PyTensor graph computes, which is the same from one run to the next."""

import inspect
import pickle
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from pytensor.graph import Apply, Constant, Variable
from pytensor.graph.op import HasInnerGraph
from pytensor.graph.traversal import toposort
from pytensor.link.numba.dispatch.basic import cache_key_for_constant, numba_funcify_and_cache_key


def graph_digest(inputs: Sequence[Variable], outputs: Sequence[Variable]) -> str:
    """It changes with any operation, connection, type or constant, and with our own Ops' code."""
    places: dict[Variable, Any] = {one: (i, repr(one.type)) for i, one in enumerate(inputs)}

    def place(variable: Variable) -> Any:
        if isinstance(variable, Constant) and variable not in places:
            places[variable] = cache_key_for_constant(variable.data), repr(variable.type)
        return places[variable]

    steps = []
    for i, node in enumerate(toposort(outputs, blockers=inputs)):
        steps.append((_operation(node), [place(one) for one in node.inputs]))
        places |= {one: (i, j, repr(one.type)) for j, one in enumerate(node.outputs)}
    return sha256(repr((steps, [place(one) for one in outputs])).encode()).hexdigest()


def _operation(node: Apply) -> Any:
    op = getattr(node.op, "core_op", node.op)  # a Blockwise is its core, on its inputs' types
    if isinstance(op, HasInnerGraph):
        settings = getattr(op, "info", None)  # a Scan's
        return type(op).__name__, settings, graph_digest(op.inner_inputs, op.inner_outputs)
    if not type(op).__module__.startswith(("pytensor.", "pymc.")):
        # Its module has its gradient, and PyTensor's key for it covers the kernel that it calls.
        module = inspect.getsource(inspect.getmodule(op))  # type: ignore[arg-type]
        return pickle.dumps(op), module, numba_funcify_and_cache_key(op, node=node)[1]
    return pickle.dumps(op)
