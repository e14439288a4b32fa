"""Random changes, orders, unplugging, restarts and restores, held to the site's promises.

What a unit admits is read from its flash, by the firmware's own rules, and tried at its keypad.
"""

import random
import time
from contextlib import ExitStack, suppress
from datetime import date, timedelta

import pytest

from tests.conftest import THOROUGH
from tests.rig import SYNTHETIC, Rig, named
from voxlatch.errors import VoxlatchError
from voxlatch.sim import Simulator
from voxlatch.site import Site, backup
from voxlatch.sync import delivery
from voxlatch_unit import rules
from voxlatch_unit.mac import Mac
from voxlatch_unit.storage import records, roster, timetable

UNITS = ("front", "shed")
NEXT_WEEK = date.today() + timedelta(weeks=1)


class Model:
    def __init__(self, seed, folder, stack):
        self.chance, self.folder, self.steps = random.Random(seed), folder, []
        self.site = Site(folder / "0")
        stack.callback(lambda: self.site.close())
        self.rigs = {}
        for name in UNITS:
            sim = stack.enter_context(Simulator("door", folder / name))
            self.rigs[name] = named(Rig(self.site, sim, "door", SYNTHETIC), name)
        self.backups = []
        self.owners = {}  # of every code ever issued
        self.admitted = {name: set() for name in UNITS}  # at the last look
        self.dropped = {name: set() for name in UNITS}  # since then, and not granted again
        self.locked = set()
        self.excused = self.kept = 0

    def somebody(self):
        everybody = self.site.customers.all()
        return self.chance.choice(everybody) if everybody else self.enrol()

    def some_units(self):
        return self.chance.sample(self.site.units.all(), self.chance.randint(1, len(UNITS)))

    def rig(self):
        return self.rigs[self.chance.choice(UNITS)]

    def grant(self, customer):
        for codes in self.dropped.values():
            codes -= {code for code in codes if self.owners[code].id == customer.id}
        return customer

    # The steps.

    def enrol(self):
        return self.site.customers.enrol(f"person {len(self.steps)}", None)[0]

    def invite(self):
        name = self.chance.choice([f"guest {len(self.steps)}", self.somebody().name])
        with suppress(VoxlatchError):  # they are suspended
            self.site.customers.invite(name, NEXT_WEEK, replace=True)

    def cancel(self):
        self.site.customers.uninvite(self.somebody())

    def suspend(self):
        self.site.customers.suspend(self.somebody())

    def resume(self):
        self.site.customers.resume(self.grant(self.somebody()))

    def new_code(self):
        self.site.customers.reissue(self.somebody())

    def move(self):
        self.site.customers.admit(self.grant(self.somebody()), self.some_units())

    def remove(self):
        self.site.customers.remove(self.somebody())

    def lock_down(self):
        self.site.doors.lock_down(self.some_units())

    def release(self):
        self.site.doors.release(units := self.some_units())
        self.locked -= {unit.name for unit in units}

    def unplug(self):
        self.rig().play(self.chance.choice(["unplug", f"unplug {self.chance.randint(1, 4000)}"]))

    def plug(self):
        self.rig().play("plug")

    def cut_power(self):
        self.rig().play("power-cut", "wait 1")

    def deliver(self):
        delivery.deliver(self.site)

    def force(self):
        with suppress(VoxlatchError):  # it is unplugged
            self.rig().sync(force=True)

    def back_up(self):
        self.backups.append(self.folder / f"backup {len(self.steps)}")
        backup.backup(self.site, self.backups[-1], plain=True)

    def restore(self):
        """Over the site, or on another computer."""
        folder = self.chance.choice([self.site.folder, self.folder / str(len(self.steps))])
        self.site.close()
        backup.restore(self.chance.choice(self.backups), folder, overwrite=True)
        self.site = Site(folder)
        for rig in self.rigs.values():
            rig.site = self.site

    def step(self, name):
        self.steps.append(name)
        getattr(self, name)()
        for customer in self.site.customers.all():
            self.owners |= dict.fromkeys(self.codes_of(customer), customer)
        for unit in self.site.units.all():
            self.check(unit)

    # The promises.

    def codes_of(self, customer):
        return {customer.code if customer.enrolled else None, customer.visitor_code} - {None}

    def allowed(self, unit):
        """Lockdowns aside."""
        listed = lambda c: unit.name in [u.name for u in self.site.units.listing(c)]  # noqa: E731
        people = [c for c in self.site.customers.all() if c.everywhere or listed(c)]
        return {code for c in people if not c.suspended for code in self.codes_of(c)}

    def flash(self, name):
        """The codes that its roster admits, and whether it is in lockdown."""
        folder = self.folder / name / "cpython"
        key = Mac(bytes(records.unseal("pairing", (folder / "pairing").read_bytes())[-32:]))
        body = records.unseal("roster", (folder / "roster").read_bytes())
        entries = {code: roster.find(body, roster.tag(key, code)) for code in self.owners}
        table, now = timetable.Timetable(), int(time.time())
        admitted = {code for code, e in entries.items() if not rules.objection(e, table, now)}
        return admitted, (folder / "lockdown").exists()

    def check(self, unit):
        doors, name = self.site.doors, unit.name
        admitted, locked = self.flash(name)
        for code in admitted - self.allowed(unit):
            assert name in doors.report(self.owners[code]).still_open, self.steps
            self.excused += 1
        assert locked or not unit.lockdown or name in doors.late_orders([unit]), self.steps
        for customer in self.site.customers.all():
            if name in doors.report(customer).admitting:
                assert self.codes_of(customer) <= admitted and not locked, self.steps

        assert not admitted & self.dropped[name] and (locked or name not in self.locked), self.steps
        self.kept += len(self.dropped[name] & self.allowed(unit))
        self.dropped[name] |= self.admitted[name] - admitted - self.allowed(unit)
        self.admitted[name] = admitted
        self.locked |= {name} if locked and unit.lockdown else set()

    def try_keypads(self):
        for name, rig in self.rigs.items():
            admitted, locked = self.flash(name)
            for code in self.chance.sample(list(self.owners), 3):
                assert rig.opens(code) == (code in admitted and not locked), self.steps


WEIGHTS = {
    **dict.fromkeys(("enrol", "invite", "cancel", "suspend", "resume", "new_code", "move"), 2),
    **dict.fromkeys(("remove", "lock_down", "cut_power", "back_up"), 1),
    **{"restore": 2, "release": 2, "unplug": 2, "plug": 4, "force": 7, "deliver": 8},
}


@pytest.mark.parametrize("seed", range(8 if THOROUGH else 2))
def test_no_unit_admits_what_the_site_has_withdrawn_unless_the_site_says_so(seed, tmp_path):
    with ExitStack() as stack:
        model = Model(seed, tmp_path, stack)
        for step in ("enrol", "enrol", "enrol", "invite", "deliver", "back_up"):
            model.step(step)
        for step in ("suspend", "new_code", "deliver", "restore"):
            model.step(step)
        for step in model.chance.choices(list(WEIGHTS), list(WEIGHTS.values()), k=120):
            model.step(step)
        assert model.excused and model.kept  # so neither promise was idle

        for rig in [*model.rigs.values()] * 2:  # the second may know of more than the first
            rig.play("plug")
            rig.sync(force=True)
        model.step("deliver")
        for unit in model.site.units.all():
            assert model.flash(unit.name) == (model.allowed(unit), bool(unit.lockdown))
            assert not model.site.doors.is_behind(unit)
        model.try_keypads()
