import pytest

from tests.quick import boot_script
from tests.rig import rig_of
from voxlatch.sim import hosted
from voxlatch.speech import METHODS


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.usefixtures("quick_products")
def test_the_quick_unit_gives_the_frozen_vectors(host, tmp_path, monkeypatch, method):
    monkeypatch.setattr(hosted, "_BOOT", boot_script(tmp_path))
    with rig_of(tmp_path) as rig:
        rig.configure(method=method)
        assert host("compare", "--port", rig.sim.port).status == 0
