import pytest

import calibridge as cb
from tests.helpers.results import NAMED


@pytest.fixture
def results(table, contest, simulation):
    return [cb.diagnose(table, **NAMED, n_resamples=40), contest, simulation, contest.rule]
