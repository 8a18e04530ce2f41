"""What a rule's features add to the log-odds that its map gives."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from calibridge._errors import InputError
from calibridge._numerics.arrays import Flags, Floats
from calibridge._records import entry, number
from calibridge._rows import checks
from calibridge._rules.basis import Estimate

#: By feature: numbers, days since 1970, or labels' places. NaN is missing, and -1 a new label.
Values = Mapping[str, Floats]
#: What all leaves together may add, so that its exponential is finite.
_MOST_ADDED = 600


class Feature(NamedTuple):
    #: "number", "date" or "label".
    kind: str
    #: The place of each label that had enough rows to be told from the others.
    labels: dict[str, int]
    #: Words that stood for a missing number or date.
    missing: tuple[str, ...]
    #: Of numbers that were written with one.
    unit: str
    #: The share of the fitted rows whose value was missing, or not among the labels.
    unusual: float
    #: Nearly all the fitted values lay between these.
    lowest: float
    highest: float

    @classmethod
    def from_record(cls, record: Any) -> "Feature":
        kind = checks.as_choice(entry(record, "kind", str), "kind", ("number", "date", "label"))
        labels = {
            text: entry(own, text, int) for own in [entry(record, "labels", dict)] for text in own
        }
        texts = _listed(record, "missing", str), entry(record, "unit", str)
        unusual, *ends = (number(record, name) for name in cls._fields[4:])
        if kind == "date" and max(map(abs, ends)) > 1e9:
            raise InputError("a feature's dates are beyond any calendar.")
        return cls(kind, labels, *texts, unusual, *ends)


class Question(NamedTuple):
    """Is the value above one bound and up to the other? With neither, is it missing?"""

    #: None for the raw score.
    feature: str | None
    above: float | None = None
    up_to: float | None = None

    def holds(self, values: Floats) -> Flags:
        if self.above is None:
            return np.isnan(values) if self.up_to is None else values <= self.up_to
        return (values > self.above) & (self.up_to is None or values <= self.up_to)


class Fork(NamedTuple):
    question: Question
    yes: "Fork | float"
    no: "Fork | float"


Tree = Fork | float


class Segment(NamedTuple):
    """Some of the fitted rows, and the geometric mean of the factors that their odds get."""

    where: str
    share: float
    odds: float


@dataclass(frozen=True)
class Correction:
    trees: tuple[Tree, ...] = ()
    #: Those that the trees ask about, by their columns' names.
    features: dict[str, Feature] = field(default_factory=dict)
    #: The others that it was given.
    unused: tuple[str, ...] = ()
    largest: tuple[Segment, ...] = ()
    #: The share of the log loss that it saved, on rows that were left out.
    saving: Estimate | None = None
    #: Its twins that each left out a fold. They last only until the rule is cross-validated.
    twins: tuple["Correction", ...] = field(default=(), repr=False)

    def added(self, scores: Floats, values: Values) -> Floats:
        def leaves(tree: Tree) -> Any:
            if not isinstance(tree, Fork):
                return tree
            name = tree.question.feature
            holds = tree.question.holds(scores if name is None else values[name])
            return np.where(holds, leaves(tree.yes), leaves(tree.no))

        return sum(map(leaves, self.trees), np.zeros(len(scores)))

    def __call__(self, p: Floats, scores: Floats, values: Values | None) -> Floats:
        if not self.trees:
            return p
        assert values is not None
        return p / (p + (1 - p) * np.exp(-self.added(scores, values)))

    def to_record(self) -> dict[str, Any]:
        return {
            "features": {name: feature._asdict() for name, feature in self.features.items()},
            "unused": self.unused,
            "largest": [segment._asdict() for segment in self.largest],
            "saving": self.saving and self.saving._asdict(),
            "trees": [*map(_tree_record, self.trees)],
        }

    @classmethod
    def from_record(cls, record: Any) -> "Correction":
        features = {n: Feature.from_record(f) for n, f in entry(record, "features", dict).items()}
        trees = tuple(_tree(tree, features) for tree in _listed(record, "trees", dict))
        leaves = ([abs(node) for node in nodes(tree) if isinstance(node, float)] for tree in trees)
        if sum(map(max, leaves)) > _MOST_ADDED:
            raise InputError(f"its trees could add over {_MOST_ADDED} to the log-odds.")
        largest = tuple(
            Segment(entry(one, "where", str), number(one, "share"), number(one, "odds"))
            for one in _listed(record, "largest", dict)
        )
        saved = entry(record, "saving", dict, type(None))
        saving = None if saved is None else Estimate.from_record(saved)
        return cls(trees, features, _listed(record, "unused", str), largest, saving)


def nodes(tree: Tree) -> Iterator[Question | float]:
    if isinstance(tree, Fork):
        yield from (tree.question, *nodes(tree.yes), *nodes(tree.no))
    else:
        yield tree


def _listed(record: Any, name: str, kind: type) -> tuple[Any, ...]:
    items = [] if record.get(name) == [] else entry(record, name, list)
    return tuple(entry({name: item}, name, kind) for item in items)


def _tree_record(tree: Tree) -> Any:
    if not isinstance(tree, Fork):
        return tree
    return tree.question._asdict() | {"yes": _tree_record(tree.yes), "no": _tree_record(tree.no)}


def _tree(record: dict[str, Any], features: dict[str, Feature]) -> Fork:
    if (name := entry(record, "feature", str, type(None))) not in (None, *features):
        raise InputError(f"a tree asks about {name!r}, which is not among its features.")
    above, up_to = (
        None if entry(record, end, int, float, type(None)) is None else number(record, end)
        for end in ("above", "up_to")
    )
    yes, no = (
        _tree(record[side], features)
        if isinstance(record.get(side), dict)
        else number(record, side)
        for side in ("yes", "no")
    )
    return Fork(Question(name, above, up_to), yes, no)
