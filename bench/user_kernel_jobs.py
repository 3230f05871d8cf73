"""Kernels with nested calls, tables, single precision and atomics, each beside its best peer."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from harness import Array, Ours, Row, check, median_time
from peers import Peers

# By job, and then by peer. Each takes the input, as its own library holds it.
Rivals = dict[str, dict[str, Callable[[Any], Any]]]

TILED_PRODUCT = """
extern "C" __global__ void product(const double *a, double *c, long long n) {
  __shared__ double p[16][16], q[16][16];
  const int i = threadIdx.y, j = threadIdx.x;
  const long long row = blockIdx.y * 16 + i, column = blockIdx.x * 16 + j;
  double sum = 0;
  for (long long start = 0; start < n; start += 16) {
    p[i][j] = a[row * n + start + j];
    q[i][j] = a[(start + i) * n + column];
    __syncthreads();
    for (int k = 0; k < 16; k++)
      sum += p[i][k] * q[k][j];
    __syncthreads();
  }
  c[row * n + column] = sum;
}
"""

# In each line, @ stands for its number.
LONG_LINES = {
    "": "s = s * 0.5 + v[(i + @) % 9 + 1] * @",
    ", branching": "if v[i] > 0.@ then s = s + v[i % 9 + 1] * @ else s = s * 0.5 end",
}
LONG_KERNEL = """
local kk = require "kokkos"
local lines = {}
for n = 1, 2000 do lines[n] = line:gsub("@", n) end
local source = "local v = ... return function(i) local s = 0.0 %s return s end"
local f = load(source:format(table.concat(lines, "\\n")))(kk.random(9))
local started = kk.clock()
local sum = kk.parallel_reduce(9, f)
print(kk.clock() - started, sum / kk.parallel_reduce(9, f, { interpret = true }))
"""


def softmax(xp: Any, a: Any) -> Any:
    e = xp.exp(a - a.max(axis=1, keepdims=True))
    return e / e.sum(axis=1, keepdims=True)


def functions(xp: Any, a: Any) -> Any:
    return xp.sin(a) * xp.exp(a) + xp.log(a + 1)


def cpu_rivals() -> Rivals:
    import jax
    import numba

    def jitted(function: Callable[[Any, Any], Any]) -> Callable[[Any], Any]:
        compiled = jax.jit(lambda a: function(jax.numpy, a))
        return lambda a: compiled(a).block_until_ready()

    def floyd_warshall(a: Array) -> Array:
        c = a.copy()
        for k in range(len(c)):
            for i in numba.prange(len(c)):
                for j in range(len(c)):
                    c[i, j] = min(c[i, j], c[i, k] + c[k, j])
        return c

    def histogram(a: Array) -> Array:
        c = np.zeros(256, np.int64)
        for x in a:
            c[int(x * 256)] += 1
        return c

    parallel = numba.njit(parallel=True)
    return {
        "row_sums": {"NumPy": lambda a: a.sum(1), "jax.jit": jitted(lambda _, a: a.sum(1))},
        "softmax": {"NumPy": lambda a: softmax(np, a), "jax.jit": jitted(softmax)},
        "histogram": {
            "NumPy": lambda a: np.histogram(a, 256, (0, 1))[0],
            "Numba": numba.njit(histogram),
        },
        "functions": {
            "NumPy": lambda a: functions(np, a),
            "jax.jit": jitted(functions),
            "Numba": parallel(lambda a: np.sin(a) * np.exp(a) + np.log(a + np.float32(1))),
        },
        "floyd_warshall": {"Numba": parallel(floyd_warshall)},
    }


def gpu_rivals() -> Rivals:
    import cupy
    import torch

    raw = cupy.RawKernel(TILED_PRODUCT, "product")

    def product(a: Any) -> Any:
        c = cupy.empty_like(a)
        raw((len(a) // 16,) * 2, (16, 16), (a, c, len(a)))
        return c

    return {
        "row_sums": {"CuPy": lambda a: a.sum(1), "PyTorch": lambda a: a.sum(1)},
        "softmax": {"CuPy": lambda a: softmax(cupy, a), "PyTorch": lambda a: a.softmax(1)},
        "histogram": {
            "CuPy": lambda a: cupy.histogram(a, 256, (0, 1))[0],
            "PyTorch": lambda a: torch.histc(a, 256, 0, 1),
        },
        "functions": {"CuPy": cupy.fuse(kernel_name="functions")(lambda a: functions(cupy, a))},
        "tiled_product": {"CUDA C": product},
    }


def time_rival(gpu: bool, name: str, rival: Callable[[Any], Any], a: Array) -> tuple[float, Any]:
    if not gpu:
        import jax

        held = jax.numpy.asarray(a) if name == "jax.jit" else a
        return median_time(lambda: rival(held))
    import cupy
    import torch
    from gpu_peers import fenced_time

    there = torch.tensor(a, device="cuda") if name == "PyTorch" else cupy.asarray(a)
    seconds, result = fenced_time(lambda: rival(there))
    return seconds, cupy.asarray(result).get()


def rivalled(ours: Ours) -> Iterator[Row]:
    gpu, random = ours.space == "cuda", np.random.default_rng(8)
    rows, size = (1 << 19, 1 << 26) if gpu else (1 << 15, 1 << 24)
    # The title, the input's shape and dtype, the output's shape, and the floor and goal.
    cases: dict[
        str, tuple[str, tuple[int, ...], str, tuple[int, ...] | None, tuple[float, ...]]
    ] = {
        "row_sums": ("Row sums", (8192, 8192), "float64", (8192,), (0.95, 1) if gpu else ()),
        "softmax": ("Softmax", (rows, 512), "float32", None, (0.8, 1)),
        "histogram": ("256-bin histogram", (size,), "float64", (256,), (1, 1.9) if gpu else (2, 4)),
        "functions": ("sin, exp and log", (size,), "float32", None, (0.95, 1) if gpu else (2, 4)),
        "floyd_warshall": ("Floyd-Warshall", (800, 800), "int32", None, (0.9, 1.5)),
        "tiled_product": ("Tiled product", (2048, 2048), "float64", None, (0.85, 1)),
    }
    for name, rivals in (gpu_rivals() if gpu else cpu_rivals()).items():
        title, shape, dtype, out, limits = cases[name]
        a = (
            random.integers(1000, size=shape)
            if dtype == "int32"
            else random.random(shape, np.dtype(dtype))
        )
        a, c = (
            a.astype(dtype, copy=False),
            np.zeros(out or shape, "int64" if name == "histogram" else dtype),
        )
        mine = ours.time(f"user_kernels.{name}(a, c)", a=a, c=c)
        theirs = {peer: time_rival(gpu, peer, rival, a) for peer, rival in rivals.items()}
        expected = np.ravel(next(iter(theirs.values()))[1])
        check(title, np.allclose(mine.results[0].ravel()[::7], expected[::7], rtol=1e-5, atol=1e-9))
        best = min(theirs, key=lambda peer: theirs[peer][0])
        job = f"Lua {title}, {' x '.join(map(str, shape))} {dtype}"
        yield Row(job, mine.seconds, best, theirs[best][0], *limits)


def user_kernels(ours: Ours, _: Peers) -> Iterator[Row]:
    os.environ.setdefault("JAX_ENABLE_X64", "1")
    yield from rivalled(ours)

    a = np.random.default_rng(9).random((32768 if ours.space == "cuda" else 4096, 3)) * 100
    vectors, scalars = (
        ours.time(f"user_kernels.forces_in_{style}(a, c)", a=a, c=a * 0)
        for style in ("vectors", "scalars")
    )
    check("Lennard-Jones", np.array_equal(vectors.results[0], scalars.results[0]))
    yield Row(
        "Lua Lennard-Jones with a vec3 class",
        vectors.seconds,
        "in scalars",
        scalars.seconds,
        0.95,
        1,
    )

    for kind, line in LONG_LINES.items():
        with tempfile.TemporaryDirectory() as cache:
            environment = {**os.environ, "KK_CACHE_DIR": cache, "CUDA_CACHE_DISABLE": "1"}
            command = [*ours.command, "-e", f"local line = '{line}' {LONG_KERNEL}"]
            seconds, ratio = map(float, subprocess.check_output(command, env=environment).split())
        check("A long kernel", abs(ratio - 1) < 1e-12)
        yield Row(f"First call of a 2000-line kernel{kind}", seconds, "the limit", 5, 1, 2.5)
