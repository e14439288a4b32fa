import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from voxlatch.errors import VoxlatchError
from voxlatch.site import sharing

_MARK = "INSERT INTO marks VALUES (?, 0)"


@pytest.fixture
def shared(site):
    with closing(sharing.SharedDatabase(site.database.path)) as shared:
        yield shared


def test_each_threads_write_is_stored_when_it_returns_or_else_undone_alone(site, shared):
    statements = []
    shared.connection.set_trace_callback(statements.append)

    def write(number):
        with shared.transaction():
            shared.run(_MARK, str(number))
            if number % 3 == 0:
                raise KeyError
        with closing(sharing.Database(shared.path)) as other:
            return other.value("SELECT count(*) FROM marks WHERE reader = ?", str(number))

    with ThreadPoolExecutor(60) as threads:
        done = [threads.submit(write, number) for number in range(60)]
    assert all(each.result() == 1 for number, each in enumerate(done) if number % 3)
    assert set(site.log.marks()) == {str(number) for number in range(60) if number % 3}
    assert statements.count("COMMIT") < 40 and not shared.connection.in_transaction


def test_a_write_that_waits_for_another_command_holds_up_no_reader(site, shared, monkeypatch):
    writer = threading.Thread(target=shared.run, args=[_MARK, "late"])
    with site.database.transaction():
        writer.start()
        writer.join(0.1)
        assert shared.value("SELECT count(*) FROM marks") == 0 and writer.is_alive()
        monkeypatch.setattr(sharing, "BUSY_S", 0.1)
        with pytest.raises(VoxlatchError, match="Another command"):
            shared.run(_MARK, "never")
    writer.join()
    assert set(site.log.marks()) == {"late"}


def test_a_full_disk_is_told_and_the_next_write_works(site, shared):
    shared.run(f"PRAGMA max_page_count = {shared.value('PRAGMA page_count')}")
    with pytest.raises(VoxlatchError, match="disk is full"):
        shared.run(_MARK, "long" * 9999)
    shared.run(_MARK, "short")
    assert set(site.log.marks()) == {"short"}
