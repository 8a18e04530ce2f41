"""What all calibrators share: the scikit-learn interface and its checks."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from calibridge._cautions import caution
from calibridge._errors import InputError
from calibridge._numerics.arrays import Floats
from calibridge._numerics.logistic import LogisticFit
from calibridge._numerics.maps import IdentityMap
from calibridge._numerics.score_map import ScoreMap
from calibridge._rows import checks
from calibridge._rows.rows import Rows, checked_rows


class Calibrator(RegressorMixin, TransformerMixin, BaseEstimator):
    """A subclass stores its options and writes `_fit_map`. `fit` sets ``map_``, the fitted map."""

    map_: ScoreMap
    #: Whether scores may lie outside [0, 1].
    takes_any_score = False
    _needs_both_classes = True

    def _fit_map(self, rows: Rows) -> ScoreMap:
        """Check the options, and fit to rows that hold both classes."""
        raise NotImplementedError

    def _publish(self, fitted: Any) -> None:
        """Set the public ``name_`` attributes that describe the fitted map, if there are any."""

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to scores `X` of shape (n,) or (n, 1), 0/1 outcomes `y`, and any frequencies."""
        rows = checked_rows(y, X, sample_weight, names=("y", "X"), any_range=self.takes_any_score)
        if self._needs_both_classes and not rows.has_both_classes:
            kind = "events" if rows.events.any() else "non-events"
            raise InputError(f"A calibrator needs both classes, but the rows are all {kind}.")
        _mention_small_weights(rows.weights)
        self.map_ = self._fit_map(rows)
        self.n_features_in_ = 1
        self._publish(self.map_)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Calibrated probabilities, of shape (n,)."""
        if not hasattr(self, "map_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first.")
        return self.map_(checks.as_scores(X, "X", any_range=self.takes_any_score))

    def transform(self, X: ArrayLike) -> Floats:
        """The same as `predict`, as in scikit-learn's ``IsotonicRegression``."""
        return self.predict(X)

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_map" in state:  # as the first release's pickles call it
            state["map_"] = state.pop("_map")
        super().__setstate__(state)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        return tags


class NoCalibrator(Calibrator):
    """Leaves the scores as they are, so that doing nothing is an ordinary contestant."""

    _needs_both_classes = False

    def _fit_map(self, rows: Rows) -> ScoreMap:
        return IdentityMap()


def checked_weights(sample_weight: ArrayLike | None, y: NDArray[Any]) -> Floats | None:
    if sample_weight is None:
        return None
    weights = checks.as_weights(sample_weight, "sample_weight")
    checks.check_same_length({"y": y, "sample_weight": weights})
    _mention_small_weights(weights)
    return weights


def _mention_small_weights(weights: Floats | None) -> None:
    if weights is not None and weights.sum() < (rows := np.count_nonzero(weights)) / 3:
        caution(
            "small_weights",
            f"sample_weight counts cases, so the fit takes these {rows:,} rows as only "
            f"{weights.sum():.3g}, and may learn little from them. If the weights are shares, "
            "divide them by their mean.",
        )


def coefficients_of(fit: LogisticFit, method: str, rows: Rows, clip: float) -> list[float]:
    """The coefficients, with a warning if they are not the one best fit."""
    if fit.problem:
        cause, advice = fit.problem, ""
        if np.ptp(rows.scores) > 0 and clip and not np.ptp(rows.scores.clip(clip, 1 - clip)):
            cause = f"its clip, {clip:g}, makes all the scores equal, as they lie so near 0 or 1"
            advice = ' The methods "shrinkage" and "isotonic" keep them apart.'
        caution(
            "no_maximum",
            f"{method}: {cause}, so the likelihood has no single maximum. "
            f"The map is finite, but one of many.{advice}",
        )
    return fit.coefficients.tolist()
