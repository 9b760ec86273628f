"""From a PyMC model to the two C functions that nutpie calls, kept on disk between runs.

`nutpie.compile_pymc_model` gives the same functions, but rewrites the graphs and has LLVM optimise
them again on every run. Here they are found by a digest of the graph as PyMC first builds it.
"""

import logging
import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from hashlib import sha256
from itertools import count, islice
from pathlib import Path
from threading import Lock
from typing import Any

import numba
import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytensor.tensor as pt
from numba.extending import overload
from nutpie.compile_pymc import CompiledPyMCModel, address_as_void_pointer
from pymc.initial_point import make_initial_point_fn
from pymc.model.transform.optimization import freeze_dims_and_data
from pytensor.compile import SharedVariable
from pytensor.graph import clone_replace, graph_inputs, rewrite_graph
from pytensor.link.numba.cache import compile_numba_function_src

from bayesfoot.inference.diagnostics import TOTAL_LOG_LIKELIHOOD
from bayesfoot.inference.graph_digest import graph_digest

log = logging.getLogger(__name__)

# nutpie's calling conventions. A positive status is a divergence, and a negative one is fatal.
_LOG_DENSITY = """
def log_density(size, point, gradient, logp, table):
    try:
        total, slopes = graph(carray(point, size), ({data}))
    except Exception:
        return 1
    logp[0], finite = total.item(), True
    for i in range(len(slopes)):
        gradient[i] = slopes[i]
        finite &= np.isfinite(slopes[i])
    return 3 if not finite else 0 if np.isfinite(logp[0]) else 4
"""
_EXPAND = """
def expand(size, draw_size, point, draw, table):
    try:
        (values,) = graph(carray(point, size), ({data}))
    except Exception:
        return -2
    if len(values) != draw_size:
        return -1
    for i in range(len(values)):
        draw[i] = values[i]
    return 0
"""
_ARRAY, _TABLE = numba.types.CPointer(numba.float64), numba.types.CPointer(numba.intp)
_FUNCTIONS = {
    "log_density": (_LOG_DENSITY, numba.int64(numba.uint64, _ARRAY, _ARRAY, _ARRAY, _TABLE)),
    "expand": (_EXPAND, numba.int64(numba.uint64, numba.uint64, _ARRAY, _ARRAY, _TABLE)),
}


@dataclass(frozen=True)
class CompiledModel(CompiledPyMCModel):
    """`shared_data` has each shared variable's array, and `user_data` is their `_table`."""

    def with_data(self, **updates: Any) -> "CompiledModel":
        data: dict[Any, np.ndarray] = dict(self.shared_data)
        for name, values in updates.items():
            (variable,) = (one for one in data if one.name == name)
            data[variable] = variable.type.filter(np.array(values, variable.dtype, order="C"))
        changes: dict[str, Any] = {"shared_data": data, "user_data": _table(data.values())}
        return replace(self, **changes)


def compile_model(model: pm.Model, changing: Collection[str] = ()) -> CompiledModel:
    """Only `centring` and the data named in `changing` can be set afterwards.

    The rest of its `pm.Data` become constants, so what follows from them is worked out once.
    """
    log.info("Compiling the model (slowest the first time)")
    fixed = [data.name for data in model.data_vars if data.name not in ("centring", *changing)]
    with freeze_dims_and_data(model, list(model.coords), fixed) as model:
        observed = (pm.logp(rv, model.rvs_to_values[rv]).sum() for rv in model.observed_RVs)
        pm.Deterministic(TOTAL_LOG_LIKELIHOOD, sum([*model.potentials, *observed]))
    free, kept = model.value_vars, model.free_RVs + model.deterministics
    logp, values = model.logp(), model.replace_rvs_by_values(kept)
    shared = [one for one in graph_inputs([logp, *values]) if isinstance(one, SharedVariable)]
    data = {one: np.array(one.get_value(borrow=True), order="C") for one in shared}

    starting_point = _starting_points(model)
    start = starting_point(0)
    point = pt.tensor(dtype="float64", shape=_end_to_end(start).shape)
    inputs = [point, *(one.type() for one in shared)]
    parts = _parts(point, free, start) | dict(zip(shared, inputs[1:], strict=True))
    logp_of_point, *values = clone_replace([logp, *values], parts)
    at_start = dict(zip(inputs, [_end_to_end(start), *data.values()], strict=True))
    shapes = {one.name: _shape(value, at_start) for one, value in zip(kept, values, strict=True)}

    def with_gradient() -> list[Any]:
        unchecked = [] if model.check_bounds else ["local_remove_check_parameter"]
        stable = rewrite_graph(logp, include=["canonicalize", "stabilize", *unchecked])
        gradient = pt.concatenate([slope.ravel() for slope in pt.grad(stable, free)])
        return clone_replace([stable, gradient], parts)

    draw = pt.concatenate([value.ravel() for value in values])
    key = f"{graph_digest(inputs, [logp_of_point, draw])} {model.check_bounds}"
    with model:
        log_density = _c_function("log_density", key, inputs, with_gradient)
        expand = _c_function("expand", key, inputs, lambda: [draw])
    return CompiledModel(
        compiled_logp_func=log_density,
        compiled_expand_func=expand,
        initial_point_func=lambda seed: _end_to_end(starting_point(seed)),
        shared_data=data,
        user_data=_table(data.values()),
        dims=dict(model.named_vars_to_dims),
        _coords={name: pd.Index(at) for name, at in model.coords.items() if at is not None},
        _n_dim=point.type.shape[0],
        _shapes=shapes,
        shape_info=(list(shapes), None, list(shapes.values())),
        n_expanded=sum(int(np.prod(shape)) for shape in shapes.values()),
        reparameterized_names=[],
        shared_var_keys={},
        logp_func=None,
        expand_func=None,
    )


def _c_function(name: str, key: str, inputs: list[Any], outputs: Callable[[], list[Any]]) -> Any:
    """`outputs` is called, and its graph compiled, only if numba's cache has nothing for `key`."""

    def graph(point: Any, data: Any) -> Any: ...

    @overload(graph, inline="always")
    @cache
    def _(point, data):  # type: ignore[no-untyped-def]  # numba compares the two signatures
        function = pm.compile(inputs, outputs(), mode="NUMBA", on_unused_input="ignore").vm.jit_fn
        return lambda point, data: function(point, *data)

    source, signature = _FUNCTIONS[name]
    tools = pm.__version__, pytensor.__version__, pytensor.config.numba__fastmath
    key = sha256(f"{key} {tools}".encode() + Path(__file__).read_bytes()).hexdigest()
    names = {"graph": graph, "carray": numba.carray, "pointer": address_as_void_pointer}
    source = source.format(data=_arrays_in_table(inputs[1:]))
    function = compile_numba_function_src(source, name, globals() | names, cache_key=key)
    with warnings.catch_warnings():  # numba won't store a constant of over a megabyte
        warnings.filterwarnings("ignore", "Cannot cache compiled function", numba.NumbaWarning)
        return numba.cfunc(signature, cache=pytensor.config.numba__cache)(function)


def _table(arrays: Iterable[np.ndarray]) -> np.ndarray:
    """Each array's address and then its shape."""
    return np.array([n for array in arrays for n in (array.ctypes.data, *array.shape)], np.intp)


def _arrays_in_table(variables: Sequence[Any]) -> str:
    """The source that makes arrays again of a `_table`."""
    entries, source = (f"table[{i}]," for i in count()), ""
    for variable in variables:
        address, shape = next(entries), "".join(islice(entries, variable.ndim))
        source += f"carray(pointer({address}), ({shape}), np.{np.dtype(variable.dtype).name}), "
    return source.replace("np.bool)", "np.bool_)")


def _starting_points(model: pm.Model) -> Callable[[int], list[np.ndarray]]:
    """PyMC's jittered starting point for a seed. So few are wanted that it is left uncompiled."""
    with pytensor.config.change_flags(mode="FAST_COMPILE"):
        draw = make_initial_point_fn(model=model, jitter_rvs=set(model.free_RVs))
    one_chain_at_a_time = Lock()

    def starting_point(seed: int) -> list[np.ndarray]:
        with one_chain_at_a_time:
            point = draw(seed)
        return [point[value.name] for value in model.value_vars]

    return starting_point


def _end_to_end(arrays: Sequence[np.ndarray]) -> np.ndarray:
    return np.concatenate(arrays, axis=None, dtype="float64")


def _parts(vector: Any, variables: Sequence[Any], like: Sequence[np.ndarray]) -> dict[Any, Any]:
    """Each variable as its stretch of `vector`, which holds them `_end_to_end`."""
    ends = np.cumsum([array.size for array in like], dtype=int).tolist()
    return {
        variable: vector[end - array.size : end].reshape(array.shape).astype(variable.dtype)
        for variable, array, end in zip(variables, like, ends, strict=True)
    }


def _shape(value: Any, at: dict[Any, np.ndarray]) -> tuple[int, ...]:
    if None not in value.type.shape:
        return value.type.shape
    return value.eval(at, mode="FAST_COMPILE", on_unused_input="ignore").shape
