"""Runs programs.py with each library that a user could pick.

The functions at the top are NumPy's. Each other peer puts its own in their place.
"""

import sys
import types
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from harness import Array, Timed, median_time

Function = Callable[..., Any]


def compiled(function: Function) -> Function:
    """Marks a function that has no long loop, so that torch.compile can take it whole."""
    function.__dict__["has_no_loop"] = True
    return function


def repeat(first: int, beyond: int, step: int, body: Function, *arrays: Any) -> None:
    for index in range(first, beyond, step):
        body(index, *arrays)


def copy(array: Any) -> Any:
    return array.copy()


def window(images: Any, i: int, j: int, size: int) -> Any:
    return images[:, i : i + size, j : j + size]


def unchanged(value: Any) -> Any:
    return value


@dataclass
class Library:
    name: str
    names: dict[str, Any] = field(default_factory=dict)  # in place of those in programs.py
    translate: Function = unchanged  # each function there
    take: Function = np.array
    give: Function = np.asarray
    wait: Function = unchanged
    # Makes a job of a program and its inputs.
    start: Function = lambda program, steps, inputs: lambda: program(steps, *inputs)

    def program(self, name: str) -> Function:
        import programs

        scope = vars(programs) | self.names
        for key, value in vars(programs).items():
            if isinstance(value, types.FunctionType) and value.__module__ == "programs":
                twin = types.FunctionType(value.__code__, scope, key)
                twin.__dict__.update(value.__dict__)
                scope[key] = self.translate(twin)
        found: Function = scope[name]
        return found

    def time(self, name: str, steps: int, inputs: list[Array]) -> Timed:
        """The results are a sample of the first run's."""
        job = self.start(self.program(name), steps, [self.take(array) for array in inputs])
        sample = np.concatenate([self.give(result.reshape(-1)[::61]) for result in job()])
        return Timed(median_time(lambda: self.wait(job()))[0], [sample])


def numba_library() -> Library:
    import numba

    warnings.simplefilter("ignore", numba.NumbaPerformanceWarning)

    helpers = {each.__name__: numba.njit(each) for each in (repeat, copy, window)}
    return Library("Numba", helpers, numba.njit(parallel=True))


def cupy_library() -> Library:
    import cupy

    def wait(results: Any) -> Any:
        cupy.cuda.runtime.deviceSynchronize()
        return results

    return Library("CuPy", {"xp": cupy}, take=cupy.array, give=cupy.asnumpy, wait=wait)


def torch_library() -> Library:
    import torch

    def wait(results: Any) -> Any:
        torch.cuda.synchronize()
        return results

    return Library(
        "torch.compile",
        {"xp": torch, "copy": torch.clone},
        lambda function: torch.compile(function) if hasattr(function, "has_no_loop") else function,
        lambda array: torch.tensor(array, device="cuda"),
        lambda tensor: tensor.cpu().numpy(),
        wait,
    )


@dataclass
class Box:
    """A JAX array that can be assigned to."""

    array: Any

    def __getitem__(self, key: Any) -> Any:
        return self.array if isinstance(key, slice) and key == slice(None) else self.array[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        self.array = self.array.at[key].set(value)


def place_among(boxes: list[Box], array: Any) -> int:
    return next((place for place, box in enumerate(boxes) if box.array is array), -1)


def jax_library(platform: str) -> Library:
    import jax

    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_default_matmul_precision", "highest")  # and not TF32

    def loop(first: int, beyond: int, step: int, body: Function, *boxes: Box) -> None:
        def turn(count: Any, arrays: list[Any]) -> list[Any]:
            own = [Box(array) for array in arrays]
            body(first + count * step, *own)
            return [box.array for box in own]

        turns = len(range(first, beyond, step))
        arrays = jax.lax.fori_loop(0, turns, turn, [box.array for box in boxes])
        for box, array in zip(boxes, arrays, strict=True):
            box.array = array

    def slide(images: Any, i: Any, j: Any, size: int) -> Any:
        shape = (len(images), size, size, images.shape[3])
        return jax.lax.dynamic_slice(images, (0, i, j, 0), shape)

    # The inputs are donated and given back, so that they are updated in place, as ours are.
    def start(program: Function, steps: int, inputs: list[Any]) -> Function:
        def whole(arrays: list[Any]) -> tuple[list[Any], list[Any]]:
            boxes = [Box(array) for array in arrays]
            results = program(steps, *boxes)
            places[:] = [place_among(boxes, result) for result in results]
            fresh = [None if at >= 0 else each for at, each in zip(places, results, strict=True)]
            return [box.array for box in boxes], fresh

        places: list[int] = []  # of the results that are inputs, which would otherwise be copied
        run = jax.jit(whole, donate_argnums=0)

        def job() -> list[Any]:
            inputs[:], fresh = run(inputs)
            return [inputs[at] if at >= 0 else each for at, each in zip(places, fresh, strict=True)]

        return job

    device = jax.devices(platform)[0]
    return Library(
        "jax.jit",
        {"xp": jax.numpy, "repeat": loop, "window": slide},
        take=lambda array: jax.numpy.array(array, device=device),
        wait=jax.block_until_ready,
        start=start,
    )


def libraries(space: str) -> list[Library]:
    if space == "cuda":
        return [cupy_library(), jax_library("gpu"), torch_library()]
    return [Library("NumPy"), jax_library("cpu"), numba_library()]


def time_all(
    peers: list[Library], name: str, steps: int, inputs: list[Array]
) -> Iterator[tuple[str, Timed]]:
    """The first peer is the plain one, and must be able to run every program."""
    for peer in peers:
        try:
            yield peer.name, peer.time(name, steps, inputs)
        except Exception as error:
            if peer is peers[0]:
                raise
            print(f"bench: {peer.name} cannot run {name}: {type(error).__name__}", file=sys.stderr)
