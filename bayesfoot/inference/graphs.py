"""PyTensor graphs with no compiler: their values, their structure apart from data, their name."""

import inspect
import pickle
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor import scalar
from pytensor.compile import SharedVariable
from pytensor.graph import Apply, Constant, FunctionGraph, Variable, vectorize_graph
from pytensor.graph.op import HasInnerGraph
from pytensor.graph.rewriting.basic import MergeOptimizer
from pytensor.graph.traversal import toposort
from pytensor.link.numba.dispatch.basic import cache_key_for_constant, numba_funcify_and_cache_key
from pytensor.tensor.shape import Shape, Shape_i, SpecifyShape

BATCH = 200  # draws
# PyTensor's own Python for these takes one number at a time.
_IN_NUMPY: dict[type, Any] = {
    scalar.Second: lambda shaped, value: np.broadcast_arrays(shaped, value)[1].copy(),
    scalar.Softplus: lambda x: np.logaddexp(0, x),
    scalar.Identity: np.asarray,
    scalar.Cast: np.asarray,
}


def evaluate(outputs: Sequence[Variable], given: Mapping[Variable, Any]) -> list[np.ndarray]:
    """The outputs' values, by NumPy. Any variable may be `given`, and shared ones needn't be."""
    known = dict(given)

    def value(variable: Variable) -> Any:
        if isinstance(variable, SharedVariable) and variable not in known:
            return variable.get_value(borrow=True)
        return variable.data if isinstance(variable, Constant) else known[variable]

    for node in toposort(outputs, blockers=given):
        inputs = [value(one) for one in node.inputs]
        results: list[list[Any]] = [[None] for _ in node.outputs]
        if in_numpy := _IN_NUMPY.get(type(getattr(node.op, "scalar_op", None))):
            results[0][0] = np.asarray(in_numpy(*inputs), node.out.dtype)
        else:
            node.op.perform(node, inputs, results)
        known.update((one, result[0]) for one, result in zip(node.outputs, results, strict=True))
    return [value(one) for one in outputs]


def evaluate_draws(
    outputs: Sequence[Variable], draws: Mapping[Variable, np.ndarray], given: Mapping[Variable, Any]
) -> list[np.ndarray]:
    """`evaluate` for each of `draws`, which lie along a first axis, as the results then do."""
    stacked = {one: pt.tensor(dtype=one.dtype, shape=(None, *one.type.shape)) for one in draws}
    wanted, count = vectorize_graph(list(outputs), stacked), len(next(iter(draws.values())))
    results: list[np.ndarray] = []
    for batch in (slice(start, start + BATCH) for start in range(0, count, BATCH)):
        values = evaluate(wanted, {**given, **{stacked[one]: draws[one][batch] for one in draws}})
        results = results or [
            np.empty((count, *value.shape[value.ndim - one.ndim :]))
            for one, value in zip(outputs, values, strict=True)
        ]
        for result, value in zip(results, values, strict=True):
            result[batch] = value
    return results


def without_data(
    parameters: Sequence[Variable], output: Variable
) -> tuple[list[Variable], Variable, list[Variable]]:
    """Splits a graph into what follows from its data, and a graph that is the same for any data.

    Data are shared variables, constant arrays, shapes, and whole numbers beyond ±2, which are
    usually sizes. Other numbers stay, since PyTensor's rewrites look for them.

    Returns the new graph's inputs, which have no fixed sizes, and its output. The inputs stand for
    the `parameters`, and then for the variables that are returned last.
    """
    graph = FunctionGraph(outputs=[output], copy_inputs=False, copy_orphans=False)
    MergeOptimizer().rewrite(graph)
    inputs = [_of_any_size(one) for one in parameters]
    rebuilt, from_data, hoisted = dict(zip(parameters, inputs, strict=True)), set(), {}

    def is_data(one: Variable) -> bool:
        if isinstance(one, Constant) and one.data is not None:
            return np.ndim(one.data) > 0 or ("int" in one.dtype and abs(one.data) > 2)
        return isinstance(one, SharedVariable) or one in from_data

    def stand_in(one: Variable) -> Variable:
        if one in rebuilt or not is_data(one):
            return rebuilt.get(one, one)
        if one not in hoisted:
            hoisted[one] = _of_any_size(pt.as_tensor(one))
        is_scalar = isinstance(one.type, scalar.ScalarType)
        return pt.scalar_from_tensor(hoisted[one]) if is_scalar else hoisted[one]

    for node in toposort(graph.outputs):
        is_shape = isinstance(node.op, Shape | Shape_i)
        if is_shape or not any(one in rebuilt for one in node.inputs):
            if is_shape or any(map(is_data, node.inputs)):
                from_data.update(node.outputs)
            continue
        if isinstance(node.op, SpecifyShape):  # `evaluate` checks it
            made = [rebuilt[node.inputs[0]]]
        else:
            made = node.op.make_node(*map(stand_in, node.inputs)).outputs
        for old, new in zip(node.outputs, made, strict=True):
            units = [i for i, size in enumerate(getattr(old.type, "shape", ())) if size == 1]
            is_lost = any(new.type.shape[i] != 1 for i in units)
            rebuilt[old] = pt.specify_broadcastable(new, *units) if is_lost else new
    return [*inputs, *hoisted.values()], rebuilt[graph.outputs[0]], list(hoisted)


def _of_any_size(like: Any) -> Any:
    return pt.tensor(dtype=like.dtype, shape=[1 if unit else None for unit in like.broadcastable])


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
