"""The other side of a shared region, with nothing but Python's own library.

usage: python3 region_peer.py open NAME      waits for a post, squares the float64s, and posts back
       python3 region_peer.py create NAME    offers 1, 2, 3, and prints them after a post
"""

import ctypes
import fcntl
import mmap
import os
import platform
import struct
import sys
import time

FACTS = struct.Struct("<8sIIQQQ8s8sQ8q")
HEADER_BYTES, CLOSED, CHANNELS = 4096, 12, 256
FUTEX = {"x86_64": 202, "aarch64": 98}[platform.machine()]
FUTEX_WAIT, FUTEX_WAKE = 0, 1
libc = ctypes.CDLL(None)


class Channel:
    """Python has no atomic addition, so it must be a channel's only poster, or its only waiter."""

    def __init__(self, memory: mmap.mmap, number: int) -> None:
        self.count = ctypes.c_uint64.from_buffer(memory, CHANNELS + 64 * (number - 1))
        self.sleepers = ctypes.c_uint32.from_buffer(memory, CHANNELS + 64 * (number - 1) + 12)

    def post(self) -> None:
        self.count.value += 1
        libc.syscall(FUTEX, ctypes.byref(self.count), FUTEX_WAKE, 2**31 - 1, None)

    def wait(self, wanted: int, timeout: float = 30) -> None:
        deadline, nap = time.monotonic() + timeout, (ctypes.c_long * 2)(0, 50_000_000)
        while (count := self.count.value) < wanted:
            if time.monotonic() > deadline:
                raise TimeoutError(f"the count stayed at {count}")
            self.sleepers.value += 1
            libc.syscall(FUTEX, ctypes.byref(self.count), FUTEX_WAIT, ctypes.c_uint32(count), nap)
            self.sleepers.value -= 1


def square(path: str) -> None:
    with open(path, "r+b") as file:
        fcntl.lockf(file, fcntl.LOCK_SH, 1, 1)  # waits while the region is busy
        fcntl.lockf(file, fcntl.LOCK_UN, 1, 1)
        memory = mmap.mmap(file.fileno(), 0)
    magic, version, _, size, offset, _, space, dtype, *_ = FACTS.unpack_from(memory)
    if (magic, version, dtype) != (b"KKREGION", 1, b"float64\0") or space.startswith(b"cuda"):
        raise SystemExit(f"{path} is not a version 1 region of float64 in host memory")
    values = memoryview(memory)[offset : offset + size].cast("d")
    Channel(memory, 1).wait(1)
    for i, value in enumerate(values):
        values[i] = value * value
    Channel(memory, 2).post()


def offer(path: str, values: list[float]) -> None:
    file = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        fcntl.lockf(file, fcntl.LOCK_EX, 1, 1)  # busy
        fcntl.lockf(file, fcntl.LOCK_EX, 1, 0)  # the creator lives
        size, shape = 8 * len(values), [len(values)] + [0] * 7
        os.posix_fallocate(file, 0, HEADER_BYTES + size)
        memory = mmap.mmap(file, 0)
        identity = int.from_bytes(os.urandom(8), "little")
        facts = (b"KKREGION", 1, 0, size, HEADER_BYTES, identity, b"openmp", b"float64", 1, *shape)
        FACTS.pack_into(memory, 0, *facts)
        struct.pack_into(f"<{len(values)}d", memory, HEADER_BYTES, *values)
        fcntl.lockf(file, fcntl.LOCK_UN, 1, 1)
        Channel(memory, 1).wait(1)
        print(*struct.unpack_from(f"<{len(values)}d", memory, HEADER_BYTES))
        struct.pack_into("<I", memory, CLOSED, 1)
    finally:
        os.unlink(path)


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in ("open", "create"):
        raise SystemExit(__doc__)
    region = f"/dev/shm/kokkos.{os.geteuid()}.{sys.argv[2]}"
    if sys.argv[1] == "open":
        square(region)
    else:
        offer(region, [1, 2, 3])
