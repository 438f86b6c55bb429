# SPDX-License-Identifier: GPL-2.0
"""From samples to figures, and from figures to verdicts."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from .native import GuardTime
from .profile import Profile
from .tables import COMPARISONS, HEADLINE, ROWS, STOCK_OF, Comparison, Row


@dataclass(frozen=True)
class Figure:
    """@boots has each boot's median; @scatter is the widest interquartile range, as a share."""

    boots: tuple[float, ...]
    scatter: float

    @classmethod
    def of(cls, samples_by_boot: Sequence[Sequence[float]]) -> "Figure":
        medians = tuple(statistics.median(samples) for samples in samples_by_boot)
        return cls(medians, max(map(_scatter, samples_by_boot)))

    @property
    def value(self) -> float:
        return statistics.median(self.boots)

    @property
    def drift(self) -> float:
        """The range of the boots' medians, as a share of the figure."""
        return (max(self.boots) - min(self.boots)) / self.value if self.value else 0


def _scatter(samples: Sequence[float]) -> float:
    if len(samples) < 2:
        return 0
    low, middle, high = statistics.quantiles(samples, n=4, method="inclusive")
    return (high - low) / middle


def _headline(figures: dict[str, Figure]) -> Figure | None:
    names = [row.name for row in ROWS if row.group == HEADLINE.group]
    # System time comes in ticks, and may be none.
    if not all(name in figures and min(figures[name].boots) > 0 for name in names):
        return None
    by_boot = zip(*(figures[name].boots for name in names), strict=True)
    scatter = statistics.mean(figures[name].scatter for name in names)
    return Figure(tuple(map(statistics.geometric_mean, by_boot)), scatter)


@dataclass(frozen=True)
class Verdict:
    """@value is None if one of the two columns was not measured."""

    comparison: Comparison
    row: Row
    value: float | None

    @property
    def met(self) -> bool | None:
        if self.value is None or self.comparison.target is None:
            return None
        return self.value <= self.comparison.target


@dataclass
class Table:
    """@columns has the figures by column and row. A column need not have every row."""

    columns: dict[str, dict[str, Figure]] = field(default_factory=dict)

    def add(self, column: str, figures: dict[str, Figure]) -> None:
        headline = _headline(figures)
        self.columns[column] = figures | ({HEADLINE.name: headline} if headline else {})

    def rows(self) -> list[Row]:
        """Those measured, with the headline after its group."""
        end = max(i for i, row in enumerate(ROWS) if row.group == HEADLINE.group) + 1
        ordered = (*ROWS[:end], HEADLINE, *ROWS[end:])
        return [row for row in ordered if any(row.name in c for c in self.columns.values())]

    def value(self, column: str, row: str) -> float | None:
        figure = self.columns.get(column, {}).get(row)
        return figure.value if figure else None

    def ratio(self, column: str, row: str) -> float | None:
        """Against the stock kernel of the same compiler, if that was measured."""
        value, stock = self.value(column, row), self.value(STOCK_OF[column], row)
        return value / stock if value is not None and stock else None


@dataclass
class Results(Table):
    """@setting describes the machine. @wall and @system are in nanoseconds."""

    setting: dict[str, str] = field(default_factory=dict)
    profiles: dict[tuple[str, str], Profile] = field(default_factory=dict)
    wall: Table = field(default_factory=Table)
    system: Table = field(default_factory=Table)
    guards: list[GuardTime] = field(default_factory=list)

    def verdicts(self) -> Iterator[Verdict]:
        for comparison in COMPARISONS:
            for row in self.rows():
                if row.name in comparison.rows:
                    yield Verdict(comparison, row, self._compare(comparison, row.name))

    def _compare(self, comparison: Comparison, row: str) -> float | None:
        find = self.ratio if comparison.relative else self.value
        value, baseline = find(comparison.column, row), find(comparison.baseline, row)
        if value is None or baseline is None:
            return None
        return value - baseline if comparison.difference else value / baseline
