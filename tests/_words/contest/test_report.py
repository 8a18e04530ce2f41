import calibridge as cb


def test_the_page_gives_a_planned_question_no_second_verdict(contest, tmp_path):
    cb.write_report(contest, tmp_path / "report.html")
    lines = (tmp_path / "report.html").read_text(encoding="utf-8").split("<tr")
    (row,) = [
        line
        for line in lines[1:]
        if ">shrinkage_tstar \u2212 raw_tstar</t" in line.split("</tr>")[0]
    ]
    assert "see the advice" in row.split("</tr>")[0]
