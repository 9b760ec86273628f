"""PyTensor graphs with no compiler: their values, their structure apart from data, their name."""

import inspect
import pickle
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from hashlib import sha256
from itertools import repeat
from math import prod
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor import scalar
from pytensor.compile import SharedVariable, ViewOp
from pytensor.graph import Apply, Constant, FunctionGraph, Variable, vectorize_graph
from pytensor.graph.op import HasInnerGraph
from pytensor.graph.rewriting.basic import MergeOptimizer
from pytensor.graph.traversal import toposort
from pytensor.link.numba.dispatch.basic import cache_key_for_constant, numba_funcify_and_cache_key
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.shape import Shape, Shape_i, SpecifyShape

BATCH = 150  # draws
# PyTensor's own Python for these takes one number at a time.
_IN_NUMPY: dict[type, Any] = {
    scalar.Second: lambda shaped, value: np.broadcast_arrays(shaped, value)[1].copy(),
    scalar.Softplus: lambda x: np.logaddexp(0, x),
    scalar.Identity: np.asarray,
    scalar.Cast: np.asarray,
    ViewOp: np.asarray,
}


def evaluate(outputs: Sequence[Variable], given: Mapping[Variable, Any]) -> list[np.ndarray]:
    """The outputs' values, by NumPy. Any variable may be `given`, and shared ones needn't be."""
    return _run(_steps(outputs, given), outputs, dict(given))


def evaluate_draws(
    outputs: Sequence[Variable], draws: Mapping[Variable, np.ndarray], given: Mapping[Variable, Any]
) -> list[np.ndarray]:
    """`evaluate` for each of `draws`, which lie along a first axis, as the results then do."""
    wanted, stacked, steps = _vectorized(tuple(outputs), tuple(draws))
    count = len(next(iter(draws.values())))
    results: list[np.ndarray] = []
    for batch in (slice(start, start + BATCH) for start in range(0, count, BATCH)):
        some = {stacked[one]: draws[one][batch].astype(one.dtype) for one in draws}
        values = _run(steps, wanted, {**given, **some})
        results = results or [
            np.empty((count, *value.shape[value.ndim - one.ndim :]))
            for one, value in zip(outputs, values, strict=True)
        ]
        for result, value in zip(results, values, strict=True):
            result[batch] = value
    return results


@lru_cache(maxsize=4)
def _vectorized(outputs: tuple[Variable, ...], inputs: tuple[Variable, ...]) -> tuple:
    stacked = {one: pt.tensor(dtype=one.dtype, shape=(None, *one.type.shape)) for one in inputs}
    wanted = _merged(vectorize_graph(list(outputs), stacked))
    return wanted, stacked, _steps(wanted, ())


def _merged(outputs: Sequence[Variable]) -> list[Variable]:
    """A copy of the graph in which nothing is worked out twice."""
    graph = FunctionGraph(outputs=list(outputs), copy_inputs=False, copy_orphans=False)
    MergeOptimizer().rewrite(graph)
    return graph.outputs


def _steps(outputs: Sequence[Variable], given: Iterable[Variable]) -> list[tuple[Apply, set]]:
    """Each operation, with the values that can be forgotten after it."""
    steps, needed = [], set(outputs)
    for node in reversed(list(toposort(outputs, blockers=given))):
        steps.append((node, set(node.inputs) - needed))
        needed.update(node.inputs)
    return steps[::-1]


def _run(steps: list[tuple[Apply, set]], outputs: Sequence[Variable], known: dict) -> list[Any]:
    def value(one: Any) -> Any:
        if one in known:
            return known[one]
        return one.get_value(borrow=True) if isinstance(one, SharedVariable) else one.data

    for node, spent in steps:
        inputs = [value(one) for one in node.inputs]
        results: list[list[Any]] = [[None] for _ in node.outputs]
        core = getattr(node.op, "scalar_op", None) or getattr(node.op, "core_op", None)
        if in_numpy := _IN_NUMPY.get(type(core)):
            results[0][0] = np.asarray(in_numpy(*inputs), node.out.dtype)
        elif isinstance(node.op, Blockwise):  # its own loop would call for a C compiler
            results = [[one] for one in _in_turn(node, inputs)]
        else:
            node.op.perform(node, inputs, results)
        known.update((one, result[0]) for one, result in zip(node.outputs, results, strict=True))
        for one in spent:
            known.pop(one, None)
    return [value(one) for one in outputs]


def _in_turn(node: Any, inputs: list[np.ndarray]) -> list[np.ndarray]:
    """A `Blockwise` operation's outputs, from its core's."""
    core, batch = node.op._create_dummy_core_node(node.inputs), node.op.batch_ndim(node)
    shape, each = np.broadcast_shapes(*(one.shape[:batch] for one in inputs)), []

    def rows(one: np.ndarray) -> Iterable[np.ndarray]:
        if set(one.shape[:batch]) <= {1}:  # such as data, which are the same for all
            return repeat(one[(0,) * batch], prod(shape))
        whole = np.broadcast_to(one, (*shape, *one.shape[batch:]))
        return whole.reshape(prod(shape), *one.shape[batch:]).copy()

    for given in zip(*map(rows, inputs), strict=True):
        each.append(results := [[None] for _ in node.outputs])
        core.op.perform(core, given, results)
    outputs = (np.array([one for (one,) in output]) for output in zip(*each, strict=True))
    return [output.reshape(*shape, *output.shape[1:]) for output in outputs]


def without_data(
    parameters: Sequence[Variable], output: Variable
) -> tuple[list[Variable], Variable, list[Variable]]:
    """Splits a graph into what follows from its data, and a graph that is the same for any data.

    Data are shared variables, constant arrays, shapes, and whole numbers beyond ±2, which are
    usually sizes. Other numbers stay, since PyTensor's rewrites look for them.

    Returns the new graph's inputs, which have no fixed sizes, and its output. The inputs stand for
    the `parameters`, and then for the variables that are returned last.
    """
    (output,), inputs = _merged([output]), [_of_any_size(one) for one in parameters]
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

    for node in toposort([output]):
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
    return [*inputs, *hoisted.values()], rebuilt[output], list(hoisted)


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
