"""Runs the firmware's machine code on Unicorn's Cortex-M33, as armv6m.py does on its Cortex-M0.

Arm publishes no timings for this core, so the cycles are a model: one for an instruction, or for
each word if it moves several, and one more for a branch that is taken. It has no stalls.
"""

import struct

import unicorn
from unicorn import arm_const as arm

from . import armv6m


def _cycles(first: int, second: int) -> int:
    if first >> 12 == 0b1100:  # ldm, stm
        return (first & 0xFF).bit_count()
    if first & 0xF600 == 0xB400:  # push, pop
        return (first & 0x1FF).bit_count()
    if first & 0xFE40 == 0xE800:  # the wide forms of those four
        return second.bit_count()
    if first & 0xFE40 == 0xE840 and first & 0x120:  # ldrd, strd
        return 2
    return 1


class Core(armv6m.Core):
    MODEL = arm.UC_CPU_ARM_CORTEX_M33
    ARCHITECTURE = "armv7emsp"
    C_PROCESSOR = "cortex-m33"
    HOT_MODULES = ("loops_m33",)
    CLOCK = 150e6

    def _count(self, cpu: unicorn.Uc, address: int, size: int, _: object) -> None:
        if address not in self._blocks:
            halves, cost = iter(struct.unpack(f"<{size // 2}H", cpu.mem_read(address, size))), 0
            for first in halves:
                cost += _cycles(first, next(halves) if first >= 0xE800 else 0)
            self._blocks[address] = self._name_at(address), cost, address + size
        name, cost, following = self._blocks[address]
        self.cycles[name] += cost + (self._not_taken != address)
        self._not_taken = following
