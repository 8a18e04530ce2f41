"""A rule of several classes. It differs from any other in its columns and in its words."""

from typing import Any, NoReturn

from calibridge._deploy.rule import Rule
from calibridge._errors import InputError
from calibridge._numerics.arrays import Floats
from calibridge._rows import checks
from calibridge._rows.class_checks import as_probabilities, check_order


class ClassRule(Rule):
    _has_figure = False

    def to_sql(self, *table: Any, **options: Any) -> NoReturn:
        raise InputError(
            "A rule of several classes cannot be written as SQL. Use apply_rule (calibridge apply)."
        )

    def _main_figure(self) -> NoReturn:
        raise InputError("A rule of several classes has no figure. Diagnose its probabilities.")

    def _score_columns(self, renamed: Any) -> dict[str, str]:
        names = self.score if renamed is None else checks.as_names(renamed, "score")
        if len(names) != len(self.classes):
            raise InputError(
                f"score (--score) must name a column for each of the {len(self.classes):,} "
                f"classes; got {len(names):,}."
            )
        check_order(names, self.score)
        return {f"score {position}": name for position, name in enumerate(names)}

    def _checked(self, scores: Any, name: str) -> Floats:
        """A frame that has the rule's columns is read by their names."""
        if set(self.score) <= set(getattr(scores, "columns", ())):
            scores = scores[list(self.score)]
        return as_probabilities(scores, name, self.classes)
