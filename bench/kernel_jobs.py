"""The jobs for kernels written in Lua, beside Numba on the CPU and CuPy on the GPU."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from harness import Array, Ours, Row, check, median_time
from peers import Peers

STENCIL = """
extern "C" __global__ void stencil(const double *a, double *c, long long n) {
  long long j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
  long long at = i * n + j;
  if (i > 0 && j > 0 && i < n - 1 && j < n - 1)
    c[at] = 0.2 * (a[at] + a[at - n] + a[at + n] + a[at - 1] + a[at + 1]);
}
"""

# Each is timed after another kernel, so that loading the compiler is not counted on either side.
FIRST_CALL_LUA = """
local kk = require "kokkos"
local a, c = kk.view("float64", 1000), kk.view("float64", 1000)
if %s then kk.parallel_for(1000, function(i) c[i] = a[i] end) end
local started = kk.clock()
kk.parallel_for(1000, function(i) c[i] = 2 * a[i] + 3 * c[i] end)
print(kk.clock() - started)
"""
FIRST_CALL_PYTHON = {
    "openmp": """
import numba, numpy, time
def first(a, c):
    for i in numba.prange(len(a)): c[i] = a[i]
def second(a, c):
    for i in numba.prange(len(a)): c[i] = 2 * a[i] + 3 * c[i]
a, c = numpy.zeros(1000), numpy.zeros(1000)
numba.njit(parallel=True)(first)(a, c)
started = time.perf_counter()
numba.njit(parallel=True)(second)(a, c)
print(time.perf_counter() - started)
""",
    "cuda": """
import cupy, time
a, c = cupy.zeros(1000), cupy.zeros(1000)
cupy.ElementwiseKernel("float64 a", "float64 c", "c = a")(a, c)
started = time.perf_counter()
cupy.ElementwiseKernel("float64 a", "float64 c", "c = 2 * a + 3 * c")(a, c)
cupy.cuda.runtime.deviceSynchronize()
print(time.perf_counter() - started)
""",
}


def numba_peers() -> dict[str, Callable[..., Any]]:
    import numba

    def triad(a: Array, b: Array, c: Array) -> None:
        for i in numba.prange(len(c)):
            c[i] = a[i] + 3 * b[i]

    def dot(a: Array, b: Array) -> float:
        total = 0.0
        for i in numba.prange(len(a)):
            total += a[i] * b[i]
        return total

    def stencil(a: Array, c: Array) -> None:
        for i in numba.prange(1, len(a) - 1):
            for j in range(1, len(a) - 1):
                c[i, j] = 0.2 * (a[i, j] + a[i - 1, j] + a[i + 1, j] + a[i, j - 1] + a[i, j + 1])

    def mandelbrot(c: Array) -> None:
        n = len(c)
        for i in numba.prange(n):
            for j in range(n):
                real, imaginary, x, y, turns = 3 * j / n - 2, 3 * i / n - 1.5, 0.0, 0.0, 0
                while turns < 200 and x * x + y * y <= 4:
                    x, y, turns = x * x - y * y + real, 2 * x * y + imaginary, turns + 1
                c[i, j] = turns

    jobs: list[Callable[..., Any]] = [triad, dot, stencil, mandelbrot]
    return {job.__name__: numba.njit(parallel=True, fastmath=job is dot)(job) for job in jobs}


def cupy_peers() -> dict[str, Callable[..., Any]]:
    import cupy as cp

    raw = cp.RawKernel(STENCIL, "stencil")
    return {
        "triad": cp.ElementwiseKernel("float64 a, float64 b", "float64 c", "c = a + 3 * b"),
        "sum": cp.sum,
        "stencil": lambda a, c: raw((len(a) // 128, len(a) // 2), (128, 2), (a, c, len(a))),
    }


def compare(
    ours: Ours, name: str, peer: Callable[..., Any], **inputs: Array
) -> tuple[float, float]:
    """The input named c is the output; without one, the result is a number."""
    mine = ours.time(f"kernels.{name}({', '.join(inputs)}) or function() return c end", **inputs)
    arrays: list[Any] = list(inputs.values())
    timer = median_time
    if ours.space == "cuda":
        import cupy as cp
        from gpu_peers import fenced_time

        arrays, timer = [cp.asarray(array) for array in arrays], fenced_time
    seconds, result = timer(lambda: peer(*arrays))
    expected = arrays[-1] if "c" in inputs else result
    expected = expected.get() if ours.space == "cuda" else expected
    check(name, np.allclose(mine.results[0].ravel()[::7], np.ravel(expected)[::7], rtol=1e-11))
    return mine.seconds, seconds


def kernels(ours: Ours, _: Peers) -> Iterator[Row]:
    gpu = ours.space == "cuda"
    side = 16384 if gpu else 8192
    a = np.random.default_rng(6).random(side * side)
    b, square = a[::-1].copy(), (side, side)
    cases: dict[str, tuple[str, dict[str, Array]]] = {
        "triad": (f"{side * side} float64", {"a": a, "b": b, "c": np.zeros(len(a))}),
        "sum": (f"{side * side} float64", {"a": a}),
        "dot": (f"{side * side} float64", {"a": a, "b": b}),
        "stencil": (f"{side} x {side}", {"a": a.reshape(square), "c": np.zeros(square)}),
        "mandelbrot": ("2048 x 2048", {"c": np.zeros((2048, 2048), np.int32)}),
    }
    for name, peer in (cupy_peers() if gpu else numba_peers()).items():
        size, inputs = cases[name]
        mine, theirs = compare(ours, name, peer, **inputs)
        floor, goal = (1 if name == "stencil" else 0.95, None) if gpu else (0.95, 1.2)
        yield Row(f"Lua {name}, {size}", mine, "CuPy" if gpu else "Numba", theirs, floor, goal)


def launches(ours: Ours) -> Iterator[Row]:
    import cupy as cp
    from gpu_peers import fenced_time

    kernel, c = cp.ElementwiseKernel("", "float64 c", "c = 1"), cp.zeros(100)
    theirs, _ = fenced_time(lambda: [kernel(c) for _ in range(1000)])
    for anew, floor, title in (("false", 1.3, "one closure"), ("true", 1, "a new closure each")):
        job = f"1000 launches, {title}"
        mine = ours.time(
            f"kernels.launch_1000(c, {anew}) or function() return c end", c=c.get() * 0
        )
        check(job, mine.results[0].all())
        yield Row(job, mine.seconds, "CuPy", theirs, floor, 2)


def first_call(ours: Ours, _: Peers) -> Iterator[Row]:
    def seconds(command: list[str], cache: str) -> float:
        caches = {"KK_CACHE_DIR": cache, "CUPY_CACHE_DIR": cache, "CUDA_CACHE_DISABLE": "1"}
        return float(subprocess.check_output(command, env={**os.environ, **caches}))

    def cold(command: list[str]) -> float:
        with tempfile.TemporaryDirectory() as cache:
            return seconds(command, cache)

    mine = sorted(cold([*ours.command, "-e", FIRST_CALL_LUA % "true"]) for _ in range(3))[1]
    theirs = sorted(cold([sys.executable, "-c", FIRST_CALL_PYTHON[ours.space]]) for _ in range(3))[
        1
    ]
    peer, floor, goal = ("CuPy", 1, 2) if ours.space == "cuda" else ("Numba", 2, 5)
    yield Row("First call of a new kernel, cold cache", mine, peer, theirs, floor, goal)
    with tempfile.TemporaryDirectory() as cache:
        warm = sorted(
            seconds([*ours.command, "-e", FIRST_CALL_LUA % "false"], cache) for _ in range(5)
        )
    yield Row("First kernel of a process, warm cache", warm[2], "the limit", 0.01, 1)
    if ours.space == "cuda":
        yield from launches(ours)
