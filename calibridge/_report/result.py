"""The one protocol that the terminal, notebooks, reports, folders and R all use."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar

from calibridge._errors import InputError
from calibridge._report.document import Figure, Section
from calibridge._report.terminal import as_text

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


class Summarised(ABC):
    """``str()`` gives the summary, a notebook adds the main figure, and `frames` has the tables."""

    _has_figure = True

    @abstractmethod
    def frames(self) -> dict[str, "pd.DataFrame"]:
        """The tables, by name."""

    @abstractmethod
    def _summary(self) -> list[Section]: ...

    @abstractmethod
    def _main_figure(self) -> Figure: ...

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the main figure, on `ax` or on new axes."""
        return self._main_figure().panels[0](ax=ax)

    def __str__(self) -> str:
        return as_text(self._summary())

    def _repr_html_(self) -> str:
        from calibridge._report.page import as_html

        first, *others = self._summary()
        figures = [Section("", [self._main_figure()])] if self._has_figure else []
        return as_html([first, *figures, *others])


class Result(Summarised):
    """What an analysis returns. It has a full report, and can be saved as a folder."""

    _kind: ClassVar[str]
    _title: ClassVar[str]
    #: The fields that `frames` gives. Those that serve only the figures stay out.
    _tables: ClassVar[tuple[str, ...]]
    settings: Any
    notes: tuple[str, ...]

    def frames(self) -> dict[str, "pd.DataFrame"]:
        """The tables, by name."""
        return {name: table for name in self._tables if (table := getattr(self, name)) is not None}

    @abstractmethod
    def _report(self) -> list[Section]: ...

    def _conclusions(self) -> dict[str, Any]:
        """What ``settings.json`` records beside the settings."""
        return {}

    def _other_files(self) -> dict[str, str]:
        """The text of each further file in the folder."""
        return {}


def as_result(result: Any) -> Result:
    if not isinstance(result, Result):
        raise InputError(
            "result must come from diagnose, internal_validation, run_contest, simulate or "
            f"validate; got {type(result).__name__}."
        )
    return result
