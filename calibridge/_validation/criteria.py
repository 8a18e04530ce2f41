"""What it takes for two answers to agree, as a whole and in each part."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Criteria:
    tolerance: float
    is_relative: bool = True
    #: Whose the tolerance is: "default", "call" or "pair"; or "own", if it was given for this part
    #: alone. Only then does it allow whole numbers a gap.
    set_by: str = "default"
    by_column: Mapping[str, float] = field(default_factory=dict)
    keys: tuple[str, ...] = ()
    ordered: bool = False
    #: The part's name in R, and what to call one of its rows if they have keys.
    path: str = "result"
    row_name: Callable[[int], str] | None = None

    def inside(self, name: str) -> "Criteria":
        inner = replace(self, path=f"{self.path}${name}")
        if name in self.by_column:
            return replace(inner, tolerance=self.by_column[name], set_by="own")
        return inner
