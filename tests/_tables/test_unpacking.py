import bz2
import gzip
import lzma
import tempfile

import pytest

import calibridge as cb
from calibridge._tables.unpacking import open_for_arrow

FIRST = b"y,p\n" + b"".join(b"1,0.%d\n" % (n * 7919 % 100_003) for n in range(60_000))
SECOND = b"0,0.2\n" * 900_000


@pytest.fixture(scope="module", params=[gzip, bz2, lzma], ids=lambda packer: packer.__name__)
def streams(request):
    return request.param.compress(FIRST), request.param.compress(SECOND)


def rows(tmp_path, content):
    (tmp_path / "packed.csv").write_bytes(content)
    return len(cb.read_table(tmp_path / "packed.csv"))


def test_every_stream_is_read(streams, tmp_path):
    assert rows(tmp_path, b"".join(streams)) == 960_000


@pytest.mark.parametrize(
    "spoil",
    [lambda s: bytes(4) + s, lambda s: b"?" + s[1:], lambda s: s[:-9], lambda s: b"junk"],
    ids=["padded", "damaged", "cut", "junk"],
)
def test_a_later_stream_is_never_dropped(streams, spoil, tmp_path):
    with pytest.raises(cb.InputError, match=r"packed\.csv: It cannot be read"):
        rows(tmp_path, streams[0] + spoil(streams[1]))


def test_the_copy_of_recoded_text_has_no_name(tmp_path, monkeypatch):
    (tmp_path / "old.csv").write_bytes("town\nGenève\n".encode("cp1252"))
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    with open_for_arrow(tmp_path / "old.csv", "cp1252") as stream:
        assert not any(path.is_file() for path in scratch.rglob("*"))
        assert stream.read(99).decode() == "town\nGenève\n"
