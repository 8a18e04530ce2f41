"""The two answers to a pair, compared whole: every name, shape and value must agree."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from calibridge._report.document import listing
from calibridge._rows.checks import count
from calibridge._validation import aligning
from calibridge._validation.aligning import UnlikeError
from calibridge._validation.answers import Answer
from calibridge._validation.causes import known_causes
from calibridge._validation.criteria import Criteria
from calibridge._validation.matching_values import are_whole, compare_values
from calibridge._validation.outcome import NO_VALUES, Outcome, nothing_to_estimate
from calibridge._validation.whole_results import ITERATED, least_sizes

#: Each array's name in R and its outcome, which is None if neither side holds a value there.
Parts = Iterator[tuple[str, Outcome | None]]
_MOST_EXPLAINED, _MOST_LISTED = 3, 100
_REORDERED = "The rows are the same, in another order. If that is no fault, give cb.Pair(keys=)."
_NO_ADAPTER = " To compare parts of a test or a model, name them with cb.Pair(fields=)."
#: A test's fields that only say what was asked for.
_NO_RESULTS = ("alternative", "method", "data.name", "null.value", "exact", "data")


def compare(ours: Answer, theirs: Answer, criteria: Criteria) -> Outcome:
    if criteria.set_by == "pair" and not theirs.is_list and are_whole(theirs.numbers()).all():
        criteria = replace(criteria, set_by="own")  # there is nothing else that it could be for
    walk = _Walk()
    found = list(walk.through(ours, theirs, criteria))
    if wrong := [(path, one) for path, one in found if one and _differs(one)]:
        if (ours.rows or 0) > 1 and not criteria.keys:
            by_first = compare(ours, theirs, replace(criteria, keys=(ours.names[0],)))
            walk.causes += [_REORDERED] * (by_first.status == "pass")
        return _failure(wrong, list(dict.fromkeys(walk.causes)))
    if not (outcomes := [outcome for _, outcome in found if outcome]):
        return Outcome("not_compared", NO_VALUES)
    if doubts := [outcome for outcome in outcomes if outcome.status != "pass"]:
        return doubts[0]
    if criteria.keys and not walk.has_keys:
        return Outcome("not_compared", f"No table in the answer has {listing(criteria.keys)}.")
    if absent := [name for name in criteria.by_column if name not in walk.names]:
        return Outcome("not_compared", f"The answer has no {absent[0]} to give a tolerance to.")
    if blank := [path for path, outcome in found if not outcome]:
        walk.notes.append(f"Empty or missing on both sides: {', '.join(blank)}.")
    return replace(Outcome.worst_of(outcomes), detail=" ".join(dict.fromkeys(walk.notes)))


def _differs(outcome: Outcome | None) -> bool:
    return outcome is not None and outcome.status == "mismatch"


def _failure(wrong: list[tuple[str, Outcome]], causes: list[str]) -> Outcome:
    """At the number that is furthest beyond its tolerance, if a number is wrong."""
    told: dict[str, str] = {}
    for path, outcome in wrong:  # where a model's terms differ, they do so in each of its fields
        told.setdefault(outcome.detail.removeprefix(path), outcome.detail)
    said = [detail for detail in told.values() if detail][:_MOST_EXPLAINED]
    if len(wrong) > 1 or wrong[0][1].values > 1:
        parts = [
            path.removeprefix("result$") + f" ({of.differing:,} of {of.values:,})" * (of.values > 1)
            for path, of in wrong[:_MOST_LISTED]
        ]
        parts += [f"{len(wrong) - _MOST_LISTED:,} more"] * (len(wrong) > _MOST_LISTED)
        said += [f"What differs: {listing(parts)}."]
    of_numbers = [outcome for _, outcome in wrong if outcome.worst]
    worst = max(of_numbers, key=lambda of: of.gap / (of.tolerance or 1e-16), default=wrong[0][1])
    longest = max(outcome.values for _, outcome in wrong)
    return replace(worst, detail=" ".join(causes + said), values=longest)


@dataclass
class _Walk:
    """Goes down through both answers, and keeps what it learns on the way."""

    notes: list[str] = field(default_factory=list)
    causes: list[str] = field(default_factory=list)
    #: Those of the names with a tolerance that it has met.
    names: set[str] = field(default_factory=set)
    has_keys: bool = False

    def through(self, ours: Answer, theirs: Answer, at: Criteria) -> Parts:
        if theirs.whole and at.set_by == "default":
            at = replace(at, tolerance=ITERATED.get(theirs.whole.kind, at.tolerance))
        if theirs.others:
            self.notes.append(f"Not among the pair's fields: {', '.join(theirs.others)}.")
        if at.by_column:
            self.names |= at.by_column.keys() & [*(theirs.names or ours.names), *theirs.columns]
        causes = len(self.causes)
        try:
            found = list(
                (self._of_plain if ours.whole is None else self._of_whole)(ours, theirs, at)
            )
        except UnlikeError as error:
            advice = _NO_ADAPTER * bool(theirs.whole and ours.whole is None and not theirs.others)
            found = [(at.path, Outcome("mismatch", f"{error}{advice}", np.inf))]
        if (doubt := ours.doubt or theirs.doubt) and any(_differs(one) for _, one in found):
            del self.causes[causes:]
            found = [(at.path, nothing_to_estimate(doubt))]
        yield from found

    def _of_whole(self, ours: Answer, theirs: Answer, at: Criteria) -> Parts:
        """A test or a model, by the fields that both sides have."""
        first, differing = ours.fields, set()
        second = {name: part for name, part in theirs.fields.items() if not part.is_null}
        if not (shared := [name for name in second if name in first]):
            raise aligning.unlike_forms(ours, theirs, at.path)
        least = least_sizes(theirs.whole.numbers)
        for name in shared:
            sizes = np.resize(least.get(name, 0), len(second[name].content))
            inner = replace(at.inside(name), ordered=False)  # patsy has its own order of terms
            for path, found in self.through(
                first[name], replace(second[name], least_size=sizes), inner
            ):
                differing |= {name} if _differs(found) else set()
                yield path, found
        self.causes += known_causes(ours, theirs, differing) if differing else []
        for side, names in {"R": second, "Python": first}.items():
            if own := [name for name in names if name not in (*shared, *_NO_RESULTS)]:
                self.notes.append(f"Only {side} gives {listing(own)}.")

    def _of_plain(self, ours: Answer, theirs: Answer, at: Criteria) -> Parts:
        ours, theirs = aligning.of_one_shape(ours, theirs)
        if (rows := ours.rows) is not None and theirs.rows is not None:
            if at.keys and all(key in ours.names and key in theirs.names for key in at.keys):
                ours, theirs, row_name = aligning.by_key(ours, theirs, at.keys, at.path)
                at, self.has_keys = replace(at, row_name=row_name), True
            elif rows != theirs.rows and not theirs.is_table:
                sizes = f"{count(rows, 'row')} in Python and {theirs.rows:,} in R"
                raise UnlikeError(f"{at.path} has {sizes}.")
        ours, theirs = aligning.by_label(ours, theirs, at)
        if not ours.is_list and not theirs.is_list:
            yield at.path, compare_values(ours, theirs, at)
            return
        # A named vector may meet a bare one, as R names fitted values unasked. A list may not.
        has_fields = any(side.names and side.is_list for side in (ours, theirs))
        size, names = len(ours.content), ours.names or theirs.names
        if size != len(theirs.content) or (has_fields and size > 1 and ours.names != theirs.names):
            raise aligning.unlike_forms(ours, theirs, at.path)
        is_unique = bool(names) and len(set(names)) == len(names)
        for i, parts in enumerate(zip(ours.parts(), theirs.parts(), strict=True)):
            inner = at.inside(names[i]) if is_unique else replace(at, path=f"{at.path}[[{i + 1}]]")
            yield from self.through(*parts, inner)
