import calibridge as cb


def test_every_public_name_has_a_running_example():
    names = [getattr(m, name) for m in (cb, cb.chapter, cb.plots) for name in m.__all__]
    assert [item for item in names if callable(item) and ">>>" not in item.__doc__] == []
