"""The kinds of target."""

from calibridge._findings.classes import Classes
from calibridge._findings.settings import DiagnosisSettings
from calibridge._findings.target import Horizons, Target


def target_of(asked: DiagnosisSettings) -> Target:
    if asked.classes:
        return Classes(asked)
    return Horizons(asked) if isinstance(asked.horizon, dict) else Target(asked)
