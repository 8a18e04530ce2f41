import json
import re

import pytest

import calibridge as cb
from tests.helpers.results import NAMED


def test_a_notebook_shows_the_summary_and_a_figure(results):
    for result in results:
        html = result._repr_html_()
        assert html.count("<img") == 1
        assert "<html" not in html
        assert f"<h2>{str(result).splitlines()[0]}</h2>" in html
        # A bare selector would restyle the whole notebook.
        assert all(rule.startswith(".calibridge") for rule in re.findall(r"(?m)^(.*) \{ ", html))
        assert result.plot().has_data()


def test_a_subclass_of_a_result_is_a_result(table, tmp_path):
    class Mine(cb.Diagnosis):
        pass

    cb.save_results(Mine(**vars(cb.diagnose(table, **NAMED))), tmp_path)
    assert json.loads((tmp_path / "settings.json").read_text())["kind"] == "diagnosis"
    with pytest.raises(cb.InputError, match="result must come from"):
        cb.write_report(type("Diagnosis", (), {})(), tmp_path / "report.html")
