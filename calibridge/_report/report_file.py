"""A result's full report."""

from typing import Any

from calibridge._files import FilePath, write_text
from calibridge._report.document import Section
from calibridge._report.page import as_html
from calibridge._report.result import as_result


def write_report(result: Any, path: FilePath) -> None:
    """Write the result of an analysis, such as `diagnose` or `run_contest`, as one HTML page.

    Examples
    --------
    >>> rows = cb.chapter.sim_data(seed=1, alpha=3)
    >>> found = cb.diagnose(rows, outcome="d", score="p_u", n_resamples=99)
    >>> cb.write_report(found, folder / "report.html")
    >>> "p_u is not calibrated" in (folder / "report.html").read_text(encoding="utf-8")
    True
    """
    write_text(path, report_page(result))


def report_page(result: Any) -> str:
    sections = as_result(result)._report()
    if result.notes:
        sections.insert(1, Section("Warnings", list(result.notes), folded=len(result.notes) > 6))
    return as_html(sections, result._title)
