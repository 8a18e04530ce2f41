"""What a user sets against an R expression: a metric, a calibrator or a function."""

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

from sklearn.base import clone

from calibridge._calibrators.base import Calibrator
from calibridge._calibrators.method_table import METHODS, make_calibrator
from calibridge._errors import InputError
from calibridge._metrics.functions import calibration_metrics
from calibridge._metrics.metric_table import METRICS
from calibridge._numerics.arrays import Floats
from calibridge._report.document import listing
from calibridge._rows import checks
from calibridge._validation.catalogue import EXACT, SOLVED
from calibridge._validation.criteria import Criteria

#: For the user's own functions, which may or may not iterate. R's all.equal asks about as much.
_OWN = 1e-8
_SOLVED_METRICS = ("calibration_intercept", "calibration_slope", "ici", "e50", "e90")
_OF_TYPOS = (AttributeError, ImportError, KeyError, NameError, SyntaxError, TypeError)
VECTORS = ("obs", "scores")


@dataclass(frozen=True)
class Pair:
    """The Python side of one of `validate`'s pairs, with options for that pair alone.

    Parameters
    ----------
    python
        A function, a metric's name, a method's name or a calibrator.
    tolerance : float or dict, optional
        The largest gap that passes, for the pair or by the name of a column or field. It wins over
        the `tolerance` of `validate`.
    name : str, optional
        What the results call the pair, in place of its R expression.
    fields : dict, optional
        Compare only these parts of R's answer, each with an attribute, a key, a position or a
        function of Python's.
    keys : str or list of str
        Columns that match the rows of two tables, whatever their order.
    ordered : bool
        Whether names, columns and a factor's levels must also be in the same order.
    min_rows : int
        The fewest rows that a generated case has.
    may_refuse : bool, or one or more classes of exception
        What the function may raise on generated cases that R answers. True allows all but those
        that a typing error gives, in up to half of the cases.

    Examples
    --------
    >>> spread = cb.Pair(lambda data: data.age.std(), name="spread of age", tolerance=1e-12)
    >>> result = cb.validate({"age": [61, 47, 55]}, pairs={"sd(data$age)": spread})
    >>> result.checks[["quantity", "tolerance", "status"]]
            quantity     tolerance status
    0  spread of age  1.000000e-12   pass
    """

    python: Callable[..., Any] | Calibrator | str
    _: KW_ONLY
    tolerance: float | Mapping[str, float] | None = None
    name: str | None = None
    fields: Mapping[str, str | int | Callable[[Any], Any]] | None = None
    keys: str | Sequence[str] = ()
    ordered: bool = False
    min_rows: int = 0
    may_refuse: bool | type[Exception] | tuple[type[Exception], ...] = False

    def __post_init__(self) -> None:
        sizes = self.tolerance if isinstance(self.tolerance, Mapping) else {"all": self.tolerance}
        for size in sizes.values() if self.tolerance is not None else ():
            checks.as_real(size, "tolerance", 0, 1)
        checks.as_whole(self.min_rows, "min_rows", 0, 10**6)
        keys = checks.as_list(self.keys, "keys", may_be_empty=True)
        needs = {
            "tolerance": ("a number, or numbers by name", sizes and _are_names(sizes)),
            "name": ("text", self.name is None or _are_names([self.name])),
            "fields": ('a dict such as {"p.value": "pvalue"}', _are_fields(self.fields)),
            "keys": ("names of columns", _are_names(keys)),
            "ordered": ("True or False", isinstance(self.ordered, bool)),
            "may_refuse": ("True, False or a class of exception", _are_errors(self.may_refuse)),
        }
        for option, (what, is_met) in needs.items():
            if not is_met:
                raise InputError(f"{option} must be {what}; got {getattr(self, option)!r}.")


def _are_names(names: Iterable[Any]) -> bool:
    return all(isinstance(name, str) and name.strip() for name in names)


def _are_fields(fields: Any) -> bool:
    if not (isinstance(fields, Mapping) and fields):
        return fields is None
    parts = fields.values()
    return _are_names(fields) and all(isinstance(one, str | int) or callable(one) for one in parts)


def _are_errors(kinds: Any) -> bool:
    if isinstance(kinds, tuple):
        return all(isinstance(kind, type) and _are_errors(kind) for kind in kinds)
    return isinstance(kinds, bool) or (isinstance(kinds, type) and issubclass(kinds, Exception))


@dataclass(frozen=True)
class Port:
    """A pair, with all its terms settled."""

    expression: str
    pair: Pair
    function: Callable[..., Any]
    #: What the report calls the Python side.
    python_name: str
    criteria: Criteria

    @property
    def name(self) -> str:
        return self.pair.name or self.expression

    @property
    def topic(self) -> str:
        """What a record knows R's answers by."""
        return " $ ".join([self.expression, *(self.pair.fields or ())])

    @property
    def is_function(self) -> bool:
        """Whether the function was given as such. It may return more than a warning is about."""
        return self.function is self.pair.python

    @property
    def is_own(self) -> bool:
        """Whether it is the user's code, and not calibridge's."""
        return self.criteria.is_relative

    def allows(self, error: BaseException) -> bool:
        """Whether it is a refusal, and not a fault."""
        if isinstance(allowed := self.pair.may_refuse, bool):
            # A formula's library wraps the error that a misspelt column gives.
            return allowed and not any(isinstance(e, _OF_TYPOS) for e in (error, error.__cause__))
        return isinstance(error, allowed)

    def terms(self) -> dict[str, Any]:
        pair, criteria = self.pair, self.criteria
        kinds: Any = pair.may_refuse
        if not isinstance(kinds, bool):
            kinds = ", ".join(
                kind.__name__ for kind in (kinds if isinstance(kinds, tuple) else [kinds])
            )
        return {
            "name": self.name,
            "tolerance": criteria.tolerance,
            "is_relative": self.is_own,
            "may_refuse": kinds,
            "tolerance_by_column": dict(criteria.by_column),
            "fields": {k: getattr(v, "__name__", str(v)) for k, v in (pair.fields or {}).items()},
            "keys": list(criteria.keys),
            "ordered": pair.ordered,
            "min_rows": int(pair.min_rows),
        }

    def arguments(
        self, used_in_r: Collection[str], inputs: Collection[str]
    ) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """What the function is given in order, and what by name. `inputs` are the further names."""
        try:
            signature = inspect.signature(self.function)
        except (TypeError, ValueError):  # some built-in functions have none
            signature = inspect.signature(lambda *_: None)
        named = tuple(name for name in (*VECTORS, "data") if name in signature.parameters)
        # Any function of two arguments takes obs and scores, unless it clearly wants otherwise.
        ways = [(VECTORS, True), (VECTORS, False), (named, True)]
        if set(used_in_r) & {*VECTORS, "data"} == {"data"}:
            ways.insert(0, (("data",), False))
        if named in [("scores",), ("data",)] or (named and "data" in used_in_r):
            ways.insert(0, (named, True))
        further = tuple(name for name in inputs if name in signature.parameters)
        for names, by_name in ways:
            in_order, named = ((), names + further) if by_name else (names, further)
            try:
                signature.bind(*in_order, **dict.fromkeys(named))
            except TypeError:
                continue
            return in_order, named
        needed = [
            n
            for n, p in signature.parameters.items()
            if p.default is p.empty and p.kind == p.POSITIONAL_OR_KEYWORD
        ]
        raise InputError(
            f"The Python side of {self.name} takes {', '.join(needed)}. Name its parameters after "
            f"what it is to be given: {listing([*VECTORS, 'data', *inputs], 'or')}."
        )


def as_ports(pairs: Any, tolerance: float | None) -> list[Port]:
    if pairs is None:
        return []
    if not isinstance(pairs, Mapping) or not pairs:
        raise InputError(
            "pairs must map one or more R expressions to their Python sides, such as "
            '{"my_auc(obs, scores)": "auc"}.'
        )
    ports: dict[str, Port] = {}
    for expression, side in pairs.items():
        port = _as_port(expression, side if isinstance(side, Pair) else Pair(side), tolerance)
        if ports.setdefault(port.name, port) is not port:
            raise InputError(f"Two pairs are named {port.name!r}.")
    return list(ports.values())


def _as_port(expression: Any, pair: Pair, of_call: float | None) -> Port:
    if not isinstance(expression, str) or not expression.strip() or "\0" in expression:
        raise InputError(f"Each key of pairs must be an R expression; got {expression!r}.")
    side = pair.python
    function: Callable[..., Any]
    if isinstance(side, str) and side in METRICS:
        function, called = partial(_metric, side), side
        usual = SOLVED if side in _SOLVED_METRICS else EXACT
    elif isinstance(side, str) and side in METHODS:
        function, called, usual = partial(_fitted, make_calibrator(side)), side, SOLVED
    elif isinstance(side, Calibrator):
        function, called, usual = partial(_fitted, side), repr(side), SOLVED
    elif callable(side):
        function, called, usual = side, getattr(side, "__name__", type(side).__name__), _OWN
    else:
        raise InputError(
            f"The Python side of {expression} must be a function of obs and scores or of data, a "
            f"metric ({', '.join(METRICS)}) or a method ({', '.join(METHODS)}); got {side!r}."
        )
    module = getattr(function, "__module__", None) or ""
    by_column = pair.tolerance if isinstance(pair.tolerance, Mapping) else {}
    sizes: dict[str, Any] = {
        "pair": None if by_column else pair.tolerance,
        "call": of_call,
        "default": usual,
    }
    set_by = next(whose for whose, size in sizes.items() if size is not None)
    criteria = Criteria(
        float(sizes[set_by]),
        is_relative=function is side and not module.startswith("calibridge."),
        set_by=set_by,
        by_column={name: float(size) for name, size in by_column.items()},
        keys=tuple(checks.as_list(pair.keys, "keys", may_be_empty=True)),
        ordered=pair.ordered,
    )
    return Port(expression, pair, function, called, criteria)


def _metric(name: str, obs: Floats, scores: Floats) -> float:
    return float(calibration_metrics(obs, scores, metrics=name).iloc[0])


def _fitted(calibrator: Calibrator, obs: Floats, scores: Floats) -> Floats:
    return clone(calibrator).fit(scores, obs).predict(scores)
