"""What a user sets against an R expression: a metric, a calibrator or a function."""

import inspect
from collections.abc import Callable, Collection, Mapping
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
from calibridge._rows import checks
from calibridge._validation.catalogue import EXACT, SOLVED

#: For the user's own functions, which may or may not iterate. R's all.equal asks about as much.
_OWN = 1e-8
_SOLVED_METRICS = ("calibration_intercept", "calibration_slope", "ici", "e50", "e90")
VECTORS = ("obs", "scores")


@dataclass(frozen=True)
class Pair:
    """The Python side of one of `validate`'s pairs, with options for that pair alone.

    Parameters
    ----------
    python
        A function, a metric's name, a method's name or a calibrator.
    tolerance : float, optional
        The largest gap that passes. It wins over the `tolerance` of `validate`.
    name : str, optional
        What the results call the pair, in place of its R expression.
    may_refuse : bool
        Whether the function may raise an exception on inputs that R answers.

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
    tolerance: float | None = None
    name: str | None = None
    may_refuse: bool = False

    def __post_init__(self) -> None:
        if self.tolerance is not None:
            checks.as_real(self.tolerance, "tolerance", 0, 1)
        if self.name is not None and not (isinstance(self.name, str) and self.name.strip()):
            raise InputError(f"A pair's name must be text; got {self.name!r}.")
        if not isinstance(self.may_refuse, bool):
            raise InputError(f"may_refuse must be True or False; got {self.may_refuse!r}.")


@dataclass(frozen=True)
class Port:
    """A pair, with all its terms settled."""

    expression: str
    name: str
    function: Callable[..., Any]
    #: What the report calls the Python side.
    python_name: str
    tolerance: float
    may_refuse: bool
    #: Whether the function was given as such. It may return more than a warning is about.
    is_function: bool

    @property
    def is_own(self) -> bool:
        """Whether it is the user's code, and not calibridge's."""
        module = getattr(self.function, "__module__", None) or ""
        return self.is_function and not module.startswith("calibridge.")

    def terms(self) -> dict[str, Any]:
        found = {"name": self.name, "tolerance": self.tolerance, "is_relative": self.is_own}
        return found | {"may_refuse": self.may_refuse}

    def arguments(self, used_in_r: Collection[str]) -> tuple[tuple[str, ...], bool]:
        """The inputs that the function is given, and whether by name."""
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
        for names, by_name in ways:
            try:
                signature.bind(**dict.fromkeys(names)) if by_name else signature.bind(*names)
            except TypeError:
                continue
            return names, by_name
        return VECTORS, False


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
    tolerance = next(float(size) for size in (pair.tolerance, of_call, usual) if size is not None)
    name = pair.name or expression
    return Port(expression, name, function, called, tolerance, pair.may_refuse, function is side)


def _metric(name: str, obs: Floats, scores: Floats) -> float:
    return float(calibration_metrics(obs, scores, metrics=name).iloc[0])


def _fitted(calibrator: Calibrator, obs: Floats, scores: Floats) -> Floats:
    return clone(calibrator).fit(scores, obs).predict(scores)
