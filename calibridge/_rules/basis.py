"""What a rule rests on, and how it did in cross-validation. Deciding needs none of it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from calibridge._decisions.constraints import Constraints
from calibridge._records import entry, number
from calibridge._rows.rows import Rows
from calibridge._version import __version__


class Basis(NamedTuple):
    """The rows that one part of a rule was fitted to, each counted as often as its weight."""

    rows: int
    events: int
    lowest_score: float
    highest_score: float

    @classmethod
    def of(cls, rows: Rows) -> "Basis":
        total, events = map(round, rows.headcount())
        return cls(total, events, float(rows.scores.min()), float(rows.scores.max()))

    @classmethod
    def from_record(cls, record: Any) -> "Basis":
        rows, events, low, high = (number(record, name) for name in cls._fields)
        return cls(int(rows), int(events), low, high)


class Estimate(NamedTuple):
    """With its 95% interval."""

    value: float
    lower: float
    upper: float

    @classmethod
    def from_record(cls, record: Any) -> "Estimate":
        return cls(*(number(record, end) for end in cls._fields))


@dataclass(frozen=True)
class Origin:
    """How a whole rule was made."""

    constraints: Constraints = field(default_factory=Constraints)
    prevalence: float | None = None
    #: The options that said how the rows were sampled.
    design: dict[str, Any] = field(default_factory=dict)
    performance: dict[str, Estimate] = field(default_factory=dict)
    #: Why cross-validation gave no performance.
    unmeasured: str | None = None
    #: calibridge's version, which the first release's rules do not record.
    version: str | None = __version__
    #: What tied scores leave unused of the rate, in words.
    unused: str | None = None

    def to_record(self) -> dict[str, Any]:
        return {
            "calibridge": self.version,
            "constraints": self.constraints.to_record(),
            "prevalence": self.prevalence,
            "design": self.design,
            "performance": {name: found._asdict() for name, found in self.performance.items()},
            "unmeasured": self.unmeasured,
            "unused": self.unused,
        }

    @classmethod
    def from_record(cls, record: Any) -> "Origin":
        """Any entry may be absent, as all are from a version 1 file."""
        record = cls(version=None).to_record() | record
        limits = entry(record, "constraints", dict)
        asked = {name: limits.get(name) for name in Constraints().to_record()}
        return cls(
            Constraints.checked(limits=limits.get("limits", "each"), **asked),
            None if record["prevalence"] is None else number(record, "prevalence"),
            entry(record, "design", dict),
            {
                name: Estimate.from_record(found)
                for name, found in entry(record, "performance", dict).items()
            },
            entry(record, "unmeasured", str, type(None)),
            entry(record, "calibridge", str, type(None)),
            entry(record, "unused", str, type(None)),
        )
