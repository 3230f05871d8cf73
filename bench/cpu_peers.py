"""The fastest peers found for the CPU."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numba
import numpy as np
from harness import Array, Timed, median_time


def compile_shepard(real: Any, power: float, solid: bool) -> Callable[..., Array]:
    one, exponent = real(1), real(-power / 2)

    def shepard(x: Array, y: Array, z: Array, values: Array, queries: Array) -> Array:
        out = np.empty(len(queries), real)
        for i in numba.prange(len(queries)):
            qx, qy, qz = queries[i, 0], queries[i, 1], queries[i, -1]
            weighted = weights = real(0)
            for j in range(len(x)):
                dx, dy = qx - x[j], qy - y[j]
                squared = dx * dx + dy * dy
                if solid:
                    squared += (qz - z[j]) * (qz - z[j])
                if power == 2:
                    weight = one / squared
                elif power == 1:
                    weight = one / np.sqrt(squared)
                elif power == 3:
                    weight = one / (squared * np.sqrt(squared))
                else:
                    weight = squared**exponent
                weighted += weight * values[j]
                weights += weight
            out[i] = weighted / weights
        return out

    compiled: Callable[..., Array] = numba.njit(parallel=True, fastmath=True, error_model="numpy")(
        shepard
    )
    return compiled


class CpuPeers:
    shepard_name = "Numba"
    tree_name = "pykdtree" if find_spec("pykdtree") else "SciPy"
    lines_name = "NumPy"

    def shepard(self, points: Array, values: Array, queries: Array, power: float) -> Timed:
        kernel = compile_shepard(points.dtype.type, power, points.shape[1] == 3)
        x, y, z = np.ascontiguousarray(points.T[[0, 1, -1]])
        seconds, result = median_time(lambda: kernel(x, y, z, values, queries))
        return Timed(seconds, [result])

    def nearest(self, points: Array, queries: Array | None, k: int) -> Timed:
        own = int(queries is None)
        asked = points if queries is None else queries

        def search() -> Any:
            if self.tree_name == "pykdtree":
                from pykdtree.kdtree import KDTree

                return KDTree(points).query(asked, k=k + own)
            from scipy.spatial import cKDTree

            tree = cKDTree(points, balanced_tree=False, compact_nodes=False)
            return tree.query(asked, k=k + own, workers=numba.get_num_threads())

        seconds, found = median_time(search)
        return Timed(seconds, [part.reshape(len(asked), -1)[:, own:] for part in found])

    def line_endings(self, text: Array) -> Timed:
        seconds, positions = median_time(lambda: np.flatnonzero(text == 10))
        return Timed(seconds, [positions])
