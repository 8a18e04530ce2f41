import numpy as np
from numpy.testing import assert_allclose

from calibridge._numerics.r_stream import RStream


def test_rs_stream_after_set_seed_1():
    stream = RStream(1)
    assert_allclose(stream.uniform(3), [0.2655086631421, 0.37212389963679, 0.5728533633518964])
    assert_allclose(stream.normal(2, 1), [1.3297992629225006, 1.2724293214294047], rtol=1e-14)
    assert stream.bernoulli(np.array([0.1, 0.9, 0.5, 0.3, 0.7, 0.6])).tolist() == [0, 1, 0, 0, 1, 0]
    assert (stream.sample(2000, 4) + 1).tolist() == [597, 1301, 1898, 1974]
    assert (stream.sample(100_000, 2) + 1).tolist() == [90442, 61257]
