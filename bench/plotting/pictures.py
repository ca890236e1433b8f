"""What a picture shows, apart from how it is drawn."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass
class Chart:
    """Lines over one logarithmic axis."""

    title: str
    x_label: str
    y_label: str
    x_is_bytes: bool = False
    is_linear: bool = False  # Otherwise the other axis is logarithmic too, if the values are far apart.
    lines: dict[str, dict[float, float]] = field(default_factory=dict)
    bounds: set[str] = field(default_factory=set)  # The lines that are limits, and no program's result.

    def add(self, line: str, x: float, y: float | None) -> None:
        """Of repeated measurements the last counts."""
        if y is not None and x > 0 and y >= 0:
            self.lines.setdefault(str(line), {})[float(x)] = float(y)


@dataclass
class Matrix:
    title: str
    ranks: list[str]
    megabits: list[list[float]]  # From the row's rank to the column's. NaN is unknown.
    troubles: dict[tuple[int, int], str] = field(default_factory=dict)  # By row and column.

    def known(self) -> list[float]:
        return [rate for row in self.megabits for rate in row if not math.isnan(rate)]


@dataclass
class Picture:
    name: str
    title: str
    panels: Sequence[Chart | Matrix]
