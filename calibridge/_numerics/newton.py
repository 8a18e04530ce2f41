"""Damped Newton steps to the mode of a posterior under a Gaussian prior."""

from collections.abc import Callable
from typing import Any, NamedTuple

from calibridge._numerics.arrays import Floats


class Proposal(NamedTuple):
    step: Floats
    #: What the whole of Newton's step promises, which is set against the tolerance.
    gain: Floats
    curvature: Floats
    #: The prior's, which may be learnt along the way.
    precisions: Floats | float


def posterior_mode(
    misfit: Callable[[Floats], Any],
    propose: Callable[[Floats], Proposal],
    parameters: Floats,
    tolerance: float,
    *,
    most_steps: int = 100,
    takes_last_step: bool = False,
) -> tuple[Floats, Floats, Floats]:
    """The θ of least ``misfit(θ) + Σ precision θ² / 2``, that loss, and the last curvature.

    Each step is halved until the loss does not rise. Rows of `parameters` are separate problems.
    """

    def penalty(at: Floats) -> Floats:
        return (precisions * at**2).sum(axis=-1) / 2

    current = misfit(parameters)
    for _ in range(most_steps):
        step, gain, curvature, precisions = propose(parameters)
        loss = current + penalty(parameters)
        round_off = 1e-13 * loss
        is_settled = (gain < tolerance + round_off).all()
        if takes_last_step or not is_settled:
            current = misfit(parameters + step)
            while (worse := current + penalty(parameters + step) > loss + round_off).any():
                step[worse] /= 2
                current = misfit(parameters + step)
            parameters = parameters + step
        if is_settled:
            break
    return parameters, current + penalty(parameters), curvature
