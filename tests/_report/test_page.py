import re
from pathlib import Path

import pytest

from tests.helpers.commands import figure_texts


@pytest.mark.usefixtures("table_file")
def test_users_text_stays_text(run, table):
    names = {"good": "<script>", "bold": r"$\x$"}
    table.rename(columns=names).replace({"EU": "=1+1", "NA": "東京"}).to_csv("odd.csv", index=False)
    line = r"metrics odd.csv --outcome y --score <script> --score $\x$ --group site --metric ece"
    output = run(line, "--resamples=80", "--report=r.html", "--format=csv").stdout
    page = Path("r.html").read_text(encoding="utf-8")
    assert "<script>" not in page
    assert (
        page.index("&lt;script&gt; shows no clear")
        < page.index(r"$\x$ is not calibrated")
        < page.index("<img")
    )
    assert {"<script>", r"$\x$: =1+1", r"$\x$: 東京"} <= figure_texts(page)
    assert ",'=1+1," in output
    assert not re.search(r'(src|href)="(?!data:)', page)
