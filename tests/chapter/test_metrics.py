import calibridge as cb


def test_the_chapters_stream_runs_on_from_call_to_call():
    rows = cb.chapter.sim_data(seed=3)
    cb.chapter.set_seed(1)
    first, second = (cb.chapter.local_calib_score(rows.d, rows.p) for _ in range(2))
    assert first == cb.lcs(rows.d, rows.p, seed=1) != second


def test_the_chapters_ece_heeds_its_threshold():
    assert cb.chapter.e_calib_error([0, 0, 0, 1], [0.25] * 4, threshold=0.1) == 0
