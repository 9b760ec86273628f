"""From a PyMC model to the C function that nutpie calls, compiled once for all data of its kind.

`nutpie.compile_pymc_model` builds the data and their sizes into its code. Here they are inputs, and
the code is kept on disk under a digest of what is left. Only the log-density is compiled: NumPy
turns the sampler's points into the model's variables afterwards, for all draws at once.

This is the only file that uses nutpie's internals.
"""

import ctypes
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, reduce
from hashlib import sha256
from itertools import count, islice
from operator import add
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numba
import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import xarray as xr
from arviz import dict_to_dataset
from numba.core.ccallback import CFunc
from nutpie.compile_pymc import CompiledPyMCModel, address_as_void_pointer
from pymc.initial_point import make_initial_point_expression
from pytensor.compile import get_mode
from pytensor.compile.aliasing import add_supervisor_to_fgraph
from pytensor.graph import Constant, FunctionGraph, graph_inputs, rewrite_graph
from pytensor.link.numba.cache import compile_numba_function_src
from pytensor.link.numba.dispatch import basic as dispatch
from pytensor.link.numba.dispatch import numba_typify

from bayesfoot.inference.graphs import evaluate, evaluate_draws, graph_digest, without_data
from bayesfoot.physics.compiling import SafeCache

log = logging.getLogger(__name__)

# nutpie's calling conventions, in which a positive status is a divergence.
_LOG_DENSITY = """
def log_density(size, position, gradient, logp, table):
    logp[0], point, slopes, end = np.nan, carray(position, size).copy(), carray(gradient, size), 0
    at = point.ctypes.data
    {arrays}
    whiten(point, dense, root)
    {steps}
    whiten(slopes, dense, root)
    return 0 if np.isfinite(logp[0] + slopes.sum() + 0 * point[0]) else 3  # keeps `point` alive
"""
_ARRAY, _TABLE = numba.types.CPointer(numba.float64), numba.types.CPointer(numba.intp)
_CALL = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_uint64, *[ctypes.c_void_p] * 4)


@dataclass(frozen=True)
class CompiledModel:
    """A model's log-density, as a function of a point: its free variables, transformed, end to end.

    NUTS moves a position. That is the point, except that `root` mixes the coordinates `dense`.
    """

    model: pm.Model
    function: Any  # numba's `CFunc`
    logp: Any
    kept: Mapping[str, Any]
    hoisted: list[Any]
    start: list[Any]
    given: Mapping[Any, np.ndarray] = field(default_factory=dict)
    dense: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    root: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), np.float32))

    @property
    def coords(self) -> dict[str, Any]:
        return {name: list(at) for name, at in self.model.coords.items() if at is not None}

    def with_data(self, **values: Any) -> "CompiledModel":
        """With other values of the model's `pm.Data` or shared variables, which are left alone."""
        named = {one.name: one for one in graph_inputs([self.logp, *self.kept.values()])}
        changed = {named[name]: np.array(new, named[name].dtype) for name, new in values.items()}
        return replace(self, given={**self.given, **changed})

    def whitened(self, dense: np.ndarray, root: np.ndarray) -> "CompiledModel":
        """`root` is symmetric, and best the square root of those coordinates' covariance."""
        return replace(self, dense=dense.astype(np.int64), root=root.astype(np.float32, order="C"))

    @cached_property
    def initial_values(self) -> list[np.ndarray]:
        """PyMC's own start, for each of the model's `value_vars`."""
        return [np.asarray(one) for one in evaluate(self.start, self.given)]

    @property
    def initial_point(self) -> np.ndarray:
        return np.concatenate(self.initial_values, axis=None, dtype=float)

    def log_density(self, position: np.ndarray) -> tuple[float, np.ndarray]:
        """With its gradient. It is -inf wherever NUTS would diverge."""
        position, gradient, logp = np.array(position, float), np.zeros(len(position)), np.zeros(1)
        arrays = (one.ctypes.data for one in (position, gradient, logp, self._inputs[1]))
        failed = _CALL(self.function.address)(len(position), *arrays)
        return -np.inf if failed else float(logp[0]), gradient

    def variables(self, points: np.ndarray) -> dict[str, np.ndarray]:
        """The free variables, the deterministics and `log_prior` at each point."""
        model, ends = self.model, np.cumsum([one.size for one in self.initial_values])
        parts = zip(model.value_vars, np.split(points, ends, 1), self.initial_values, strict=False)
        draws = {one: part.reshape(len(points), *like.shape) for one, part, like in parts}
        values = evaluate_draws(list(self.kept.values()), draws, self.given)
        return dict(zip(self.kept, values, strict=True))

    def posterior(self, positions: np.ndarray) -> tuple[xr.Dataset, np.ndarray]:
        """From positions by (chain, draw), the labelled draws and their log prior densities."""
        points, shape = positions.reshape(-1, positions.shape[-1]), positions.shape[:2]
        points[:, self.dense] = points[:, self.dense] @ self.root
        draws = {k: v.reshape(*shape, *v.shape[1:]) for k, v in self.variables(points).items()}
        log_prior, dims = draws.pop("log_prior"), self.model.named_vars_to_dims
        dims = {name: list(dims[name]) for name in draws if name in dims}
        return dict_to_dataset(draws, coords=self.coords, dims=dims, attrs={}), log_prior

    def points(self, variables: Mapping[str, np.ndarray]) -> np.ndarray:
        """The inverse of `variables`."""
        model, outputs = self.model, []
        for one in map(model.values_to_rvs.get, model.value_vars):
            transform = model.rvs_to_transforms[one]
            outputs.append(transform.forward(one, *one.owner.inputs) if transform else one)
        draws = {one: variables[one.name] for one in model.free_RVs}
        values = evaluate_draws(outputs, draws, self.given)
        return np.hstack([one.reshape(len(one), -1) for one in values])

    def for_nutpie(self, starting_position: Callable[[int], np.ndarray]) -> CompiledPyMCModel:
        """Its draws have one variable, `position`."""
        size, (arrays, table) = len(self.initial_point), self._inputs
        return CompiledPyMCModel(
            compiled_logp_func=self.function,
            compiled_expand_func=_copier(),
            initial_point_func=starting_position,
            shared_data={"arrays": arrays},  # only to keep them alive
            user_data=table,
            dims={},
            _coords={},
            _n_dim=size,
            _shapes={"position": (size,)},
            shape_info=(["position"], None, [(size,)]),
            n_expanded=size,
            reparameterized_names=[],
            shared_var_keys={},
            logp_func=None,
            expand_func=None,
        )

    @cached_property
    def _inputs(self) -> tuple[list[np.ndarray], np.ndarray]:
        """The arrays that the C function reads, and a table of each one's address and shape.

        A parameter's address counts from the point's.
        """
        at_start = dict(zip(self.model.value_vars, self.initial_values, strict=True))
        # The log-density too, since only its own graph checks that the shapes agree.
        *data, _ = evaluate([*self.hoisted, self.logp], {**self.given, **at_start})
        arrays = [np.asarray(one, order="C") for one in (self.dense, self.root, *data)]
        offsets = np.cumsum([0, *(8 * one.size for one in self.initial_values)])
        rows = [(at, *one.shape) for at, one in zip(offsets, self.initial_values, strict=False)]
        rows += [(one.ctypes.data, *one.shape) for one in arrays]
        return arrays, np.array([entry for row in rows for entry in row], np.intp)


def compile_model(model: pm.Model) -> CompiledModel:
    """Compiles the model, unless this machine has compiled one that differs only in its data.

    A real number that comes from the data must be a `pm.Data`, or part of an array.
    """
    variables = [*model.free_RVs, *model.observed_RVs, *model.potentials]
    terms = [term.sum() for term in model.logp(variables, sum=False)]
    prior = reduce(add, terms[: len(model.free_RVs)])
    logp, free = reduce(add, terms[len(model.free_RVs) :], prior), model.value_vars
    inputs, structure, hoisted = without_data(free, logp)

    def python() -> Callable[..., int]:
        log.info("Compiling the model, which is done once on this machine")
        return _in_python(_with_gradient(inputs, structure, len(free)), len(free))

    signature = numba.uint64, _ARRAY, _ARRAY, _ARRAY, _TABLE
    function = _c_function(graph_digest(inputs, [structure]), signature, python)
    start = make_initial_point_expression(
        free_rvs=[model.values_to_rvs[one] for one in free],
        rvs_to_transforms=model.rvs_to_transforms,
        initval_strategies=model.rvs_to_initial_values,
        return_transformed=True,
    )
    named = model.free_RVs + model.deterministics
    kept = dict(zip((one.name for one in named), model.replace_rvs_by_values(named), strict=True))
    return CompiledModel(model, function, logp, kept | {"log_prior": prior}, hoisted, start)


def _with_gradient(inputs: list[Any], logp: Any, parameters: int) -> FunctionGraph:
    """The graph of `logp` and of its gradient by the first so many inputs, rewritten for numba."""
    checks = "local_check_parameter_to_ninf_switch"
    stable = rewrite_graph(logp, include=["canonicalize", "stabilize", checks])
    gradient = pt.grad(stable, inputs[:parameters], disconnected_inputs="ignore")
    graph = FunctionGraph(inputs, [stable, *gradient])
    add_supervisor_to_fgraph(graph, [pytensor.In(one) for one in graph.inputs])
    # What is still asserted is of shapes, which NumPy's run of the graph checks.
    get_mode("NUMBA").including("local_remove_all_assert").optimizer.rewrite(graph)
    return graph


def _in_python(graph: FunctionGraph, parameters: int) -> Callable[..., int]:
    """The whole graph as one function for numba, whose time goes up with each layer of calls."""
    inputs = [*graph.inputs[:parameters], pt.lvector(), pt.fmatrix(), *graph.inputs[parameters:]]
    names = {one: f"v{i}" for i, one in enumerate([*inputs, *graph.variables])}
    names |= dict(zip(inputs[parameters:], ("dense", "root"), strict=False))
    entries, arrays = (f"table[{i}]," for i in count()), []
    for i, one in enumerate(inputs):
        address = "at + " * (i < parameters) + next(entries)
        shape, dtype = "".join(islice(entries, one.ndim)), one.dtype.replace("bool", "bool_")
        arrays.append(f"{names[one]} = carray(pointer({address}), ({shape}), np.{dtype})")

    known = {"np": np, "carray": numba.carray, "pointer": address_as_void_pointer}
    known |= {"whiten": _whiten, "store": _store}
    known |= {names[c]: numba_typify(c.data) for c in graph.variables if isinstance(c, Constant)}
    functions: dict[Any, Any] = {}

    def shared(op: Any, node: Any = None, **options: Any) -> tuple[Any, Any]:
        function, key = dispatch.numba_funcify_and_cache_key(op, node=node, **options)
        if key and node:
            function = functions.setdefault((key, *(one.type for one in node.inputs)), function)
        return function, key

    steps = []
    # PyTensor would have numba compile each of a thousand additions anew, and keep it on disk.
    with patch.object(dispatch, "numba_funcify_ensure_cache", shared):
        for i, node in enumerate(graph.toposort()):
            known[f"op{i}"] = shared(node.op, node)[0]
            results, given = (", ".join(names[v] for v in of) for of in (node.outputs, node.inputs))
            steps.append(f"{results} = op{i}({given})")
    logp, *slopes = (names[one] for one in graph.outputs)
    steps += [*(f"end = store({one}, slopes, end)" for one in slopes), f"logp[0] = {logp}.item()"]
    source = _LOG_DENSITY.format(arrays="\n    ".join(arrays), steps="\n    ".join(steps))
    return compile_numba_function_src(source, "log_density", globals() | known)


def _c_function(digest: str, signature: tuple, python: Callable[[], Any]) -> CFunc:
    """From PyTensor's cache folder. `python` is called only if that has nothing for `digest`."""
    tools = pm.__version__, pytensor.__version__, pytensor.config.numba__fastmath
    key = sha256(f"{digest} {tools}".encode() + Path(__file__).read_bytes()).hexdigest()
    label = compile_numba_function_src("def model(): ...", "model", globals(), cache_key=key)
    types, options = (signature, numba.int64), {"error_model": "numpy"}
    new: Any = CFunc
    function = new(label, types, {}, options)
    function._compile_uncached = lambda: new(python(), types, {}, options)._compile_uncached()
    if pytensor.config.numba__cache:
        function._cache = SafeCache(label)
    function.compile()
    return function


@cache
def _copier() -> CFunc:
    """What nutpie calls to make a draw of a position."""

    def copy(size: int, draw_size: int, position: Any, draw: Any, table: Any) -> int:
        for i in range(size):
            draw[i] = position[i]
        return 0

    return _c_function("copy", (numba.uint64, numba.uint64, _ARRAY, _ARRAY, _TABLE), lambda: copy)


@numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True)
def _whiten(vector: np.ndarray, dense: np.ndarray, root: np.ndarray) -> None:
    """Multiplies the coordinates `dense` by `root`, in place."""
    mixed = np.zeros(len(dense))
    for i in range(len(dense)):
        row, factor = root[i], vector[dense[i]]
        for j in range(len(dense)):
            mixed[j] += row[j] * factor
    for i in range(len(dense)):
        vector[dense[i]] = mixed[i]


@numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True)
def _store(values: np.ndarray, vector: np.ndarray, start: int) -> int:
    for value in values.ravel():  # numba's `flat` reads 0 from a strided array with no axes
        vector[start], start = value, start + 1
    return start
