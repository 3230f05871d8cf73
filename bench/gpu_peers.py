"""The fastest peers found for the GPU. Their inputs are on the device before the clock starts."""

from collections.abc import Callable
from typing import Any

import cupy as cp
import numpy as np
import torch
from cupyx.scipy.spatial import KDTree
from harness import Array, Timed, median_time

SHEPARD = """
extern "C" __global__ void shepard(const real *x, const real *y, const real *z, const real *values,
                                   int n, const real *queries, real *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  const real *query = queries + dimensions * i;
  real qx = query[0], qy = query[1], qz = query[dimensions - 1], weighted = 0, weights = 0;
  for (int j = 0; j < n; j++) {
    real dx = qx - x[j], dy = qy - y[j], squared = dx * dx + dy * dy;
    if (dimensions == 3) squared += (qz - z[j]) * (qz - z[j]);
    real weight = WEIGHT;
    weighted += weight * values[j];
    weights += weight;
  }
  out[i] = weighted / weights;
}
"""
WEIGHTS: dict[float, str] = {2: "1 / squared", 1: "rsqrt(squared)", 3: "rsqrt(squared) / squared"}


def fenced_time(job: Callable[[], Any]) -> tuple[float, Any]:
    def run() -> Any:
        result = job()
        cp.cuda.runtime.deviceSynchronize()
        return result

    return median_time(run)


class GpuPeers:
    shepard_name = "CuPy RawKernel"
    tree_name = "CuPy KDTree"
    lines_name = "PyTorch nonzero"

    def shepard(self, points: Array, values: Array, queries: Array, power: float) -> Timed:
        real = "float" if points.dtype == np.float32 else "double"
        weight = WEIGHTS.get(power, f"pow(squared, real({-power / 2}))")
        head = f"typedef {real} real; constexpr int dimensions = {points.shape[1]};"
        kernel = cp.RawKernel(head + SHEPARD.replace("WEIGHT", weight), "shepard")
        x, y, z = cp.asarray(np.ascontiguousarray(points.T[[0, 1, -1]]))
        out = cp.empty(len(queries), points.dtype)
        arguments = (x, y, z, cp.asarray(values), np.int32(len(x)), cp.asarray(queries), out)
        seconds, _ = fenced_time(lambda: kernel((len(queries) // 256,), (256,), arguments))
        return Timed(seconds, [out.get()])

    def nearest(self, points: Array, queries: Array | None, k: int) -> Timed:
        own = int(queries is None)
        there = cp.asarray(points)
        asked = there if queries is None else cp.asarray(queries)
        seconds, found = fenced_time(lambda: KDTree(there).query(asked, k=k + own))
        return Timed(seconds, [part.get().reshape(len(asked), -1)[:, own:] for part in found])

    def line_endings(self, text: Array) -> Timed:
        there = torch.from_numpy(text).cuda()
        seconds, positions = fenced_time(lambda: torch.nonzero(there == 10))
        return Timed(seconds, [positions.cpu().numpy().ravel()])
