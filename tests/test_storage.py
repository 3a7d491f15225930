import errno
import os

import pytest

import pcaug_nb as pc
from pcaug_nb.training.storage import RunFolder

fcntl = pytest.importorskip("fcntl")


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.EOPNOTSUPP])
def test_file_system_without_locks_trains_and_rejects_second_writer(tiny, tmp_path, monkeypatch, code):
    def raise_error(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", raise_error)
    model = pc.models.PointNet(12, width=0.1)
    with RunFolder(tmp_path).locked(), pytest.raises(FileExistsError, match=r"another run .*\.softlock"):
        pc.fit(model, tiny, epochs=1, out=tmp_path)
    pc.fit(model, tiny, epochs=1, out=tmp_path)
    assert len(pc.load_run(tmp_path).history) == 1
    assert not (tmp_path / ".softlock").exists()
