"""Options, and the names that docstring examples may use."""

import os

# Before NumPy loads. On small arrays, its further threads only spin, and starve the other workers.
os.environ.setdefault("OMP_NUM_THREADS", "1")

import matplotlib
import pytest

import calibridge as cb

matplotlib.use("agg")


def pytest_addoption(parser):
    parser.addoption("--update-documents", action="store_true", help="rewrite examples' outputs")
    parser.addoption("--require-peers", action="store_true", help="fail without rms and the like")


#: Tests that use one of these costly fixtures go to one worker, which makes it once.
SHARED_FIXTURES = {"workspace", "r_library", "peers_result"}


# Before pytest selects by marker.
@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if isinstance(item, pytest.DoctestItem) and "cb.validate(" in item.dtest.docstring:
            item.add_marker(pytest.mark.r)
        for name in SHARED_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(name))


@pytest.fixture(scope="session")
def contest():
    rows = cb.chapter.sim_data(seed=1, alpha=3)
    return cb.run_contest(rows, outcome="d", score="p_u", cost_ratio=[1, 2, 5], seeds=3, n_jobs=1)


@pytest.fixture(scope="session")
def simulation():
    return cb.simulate(replications=3, alpha=[1, 3], n_jobs=1)


@pytest.fixture(scope="session")
def internal():
    from sklearn.linear_model import LogisticRegression

    rows = cb.chapter.sim_data(seed=1)[:300]
    return cb.internal_validation(LogisticRegression(), rows[["p"]], rows.d, n_resamples=10)


@pytest.fixture(autouse=True)
def _example_names(request, doctest_namespace):
    if isinstance(request.node, pytest.DoctestItem):
        source = request.node.dtest.docstring
        fixtures = {"folder": "tmp_path", "contest": "contest", "simulation": "simulation"}
        fixtures |= {"internal": "internal"} if "(internal)" in source else {}
        used = {k: request.getfixturevalue(v) for k, v in fixtures.items() if k in source}
        doctest_namespace.update(cb=cb, **used)
    yield
    from matplotlib import pyplot

    pyplot.close("all")
