"""What the units have heard of each customer, so that every unit can refuse a recording of it."""

from collections.abc import Iterable

from voxlatch_unit.storage.fingerprints import PASSED, TAKE, kept

from .database import Database

# Far more than a unit holds, so that old ones from a rarely synced unit are not taken as new.
_TRIES_KEPT = 120
_USUAL_TAKES = 5


class Fingerprints:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, customer: int, found: Iterable[bytes]) -> None:
        """Keep those of a unit's that are new to the site."""
        run = self._database.run
        with self._database.transaction():
            sql = "SELECT substr(peaks, 2) FROM fingerprints WHERE customer = ?"
            known = set(self._database.column(sql, customer))
            for peaks in found:
                if peaks[0] != TAKE and peaks[1:] not in known:
                    run(  # unless their voice has been erased meanwhile
                        """INSERT INTO fingerprints (customer, peaks)
                           SELECT customer, ? FROM takes WHERE customer = ? LIMIT 1""",
                        *(peaks, customer),
                    )
            run(
                """DELETE FROM fingerprints WHERE id IN (
                       SELECT id FROM fingerprints WHERE customer = ? AND take IS NULL
                       ORDER BY id DESC LIMIT -1 OFFSET ?)""",
                *(customer, _TRIES_KEPT),
            )

    def newest(self) -> int:
        """A mark for `heard_since`."""
        return self._database.value("SELECT max(id) FROM fingerprints WHERE take IS NULL") or 0

    def heard_since(self, mark: int, unit: int) -> dict[int, int]:
        """Whom, of those whose voice that unit holds, any unit has heard. Each has a new mark."""
        sql = """SELECT customer, max(id) FROM fingerprints CROSS JOIN holdings USING (customer)
                 WHERE id > ? AND take IS NULL AND unit = ? AND stage = 'whole' GROUP BY customer"""
        return {row[0]: row[1] for row in self._database.run(sql, mark, unit)}

    def for_unit(self, customer: int, room: int) -> list[bytes]:
        """Surplus takes, and those of an earlier enrolment, are dropped with age as tries are."""
        self._add_takes(customer)
        sql = "SELECT take, peaks FROM fingerprints WHERE customer = ? ORDER BY id"
        lasting = min(max(_USUAL_TAKES, room // 4), room // 2)
        found = []
        for take, peaks in self._database.run(sql, customer):
            lasting -= take is not None
            ages = peaks[0] == TAKE and (take is None or lasting < 0)
            found.append(bytes([PASSED]) + peaks[1:] if ages else peaks)
        return [found[at] for at in kept([peaks[0] for peaks in found], room)]

    def _add_takes(self, customer: int) -> None:
        from ..audio.bands import from_pcm
        from ..speech.replay import fingerprint

        lacking = """SELECT id, samples, rate FROM takes WHERE customer = ? AND NOT EXISTS
                     (SELECT 1 FROM fingerprints WHERE take = takes.id) ORDER BY id"""
        for take, samples, rate in self._database.run(lacking, customer):
            peaks = fingerprint(from_pcm(samples, rate))
            with self._database.transaction():
                self._database.run(
                    """INSERT OR IGNORE INTO fingerprints (customer, take, peaks)
                       SELECT customer, id, ? FROM takes WHERE id = ? AND samples = ?""",
                    *(peaks, take, samples),
                )
