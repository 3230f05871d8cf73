"""What the benchmark asks of the peers on either kind of machine."""

from typing import Protocol

from harness import Array, Timed


class Peers(Protocol):
    shepard_name: str
    tree_name: str
    lines_name: str

    def shepard(self, points: Array, values: Array, queries: Array, power: float) -> Timed: ...

    def nearest(self, points: Array, queries: Array | None, k: int) -> Timed:
        """Distances and 0-based indices, [m, k], with the tree's building included."""

    def line_endings(self, text: Array) -> Timed:
        """0-based positions."""
