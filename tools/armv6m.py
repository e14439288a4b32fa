"""Runs the firmware's viper and assembler functions on Unicorn's Cortex-M0, and counts cycles.

The code is what mpy-cross emits for the chip. There is no MicroPython around it: an object is a
bare word, and its few runtime helpers are answered from here and cost nothing. Cycles are the
Cortex-M0+ manual's, with no wait states. Every access must be aligned, as on the chip,
and lie within an argument or the stack.
"""

import ast
import io
import struct
import subprocess
import tempfile
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any

import mpy_cross
import unicorn
from unicorn import arm_const as arm

_BYTECODE, _NATIVE, _VIPER, _ASSEMBLER = range(4)
_ARGUMENTS = (arm.UC_ARM_REG_R0, arm.UC_ARM_REG_R1, arm.UC_ARM_REG_R2, arm.UC_ARM_REG_R3)
_SAVED = [getattr(arm, f"UC_ARM_REG_R{number}") for number in range(4, 12)]

# Entries of MicroPython's mp_fun_table
_FROM_OBJECT, _TO_OBJECT, _SWAP_GLOBALS, _LOAD_GLOBAL, _CALL, _DIVIDE, _MODULO = (
    3,
    4,
    5,
    7,
    27,
    46,
    47,
)
_HELPER_COUNT = 80

# The memory map
_HELPERS, _EXIT, _CODE, _TABLES, _STACK, _BUFFERS, _END = (
    0x2000_0000 + offset for offset in (0, 0x400, 0x1000, 0x10000, 0x14000, 0x18000, 0x80000)
)


class Fault(Exception):
    """The code did what would crash or corrupt the chip."""


def _signed(word: int) -> int:
    return word - (word >> 31 << 32)


def _cycles(opcode: int) -> int:
    """Of one instruction, leaving out the extra one of a conditional branch that is taken."""
    listed = (opcode & 0xFF).bit_count()
    if opcode >> 12 == 0b1100:  # ldm, stm
        return 1 + listed
    if opcode & 0xF600 == 0xB400:  # push, pop; bit 8 adds lr or pc, and pc refills the pipeline
        return 1 + listed + (opcode >> 8 & 1) * (3 if opcode & 0x800 else 1)
    if opcode >> 11 == 0b11110:  # bl, whose second half is counted as 1
        return 2
    jumps = opcode >> 11 == 0b11100 or opcode >> 8 == 0x47
    return 2 if jumps or 0x4800 <= opcode < 0xA000 else 1


class _Mpy:
    """The strings and top-level functions of a .mpy file of version 6."""

    def __init__(self, data: bytes) -> None:
        self._stream = io.BytesIO(data[4:])
        strings, constants = self._number(), self._number()
        self.strings = [self._string() for _ in range(strings)]
        for _ in range(constants):
            self._skip_constant()
        self.functions = self._code()[2]

    def _number(self) -> int:
        value, byte = 0, 0x80
        while byte & 0x80:
            byte = self._stream.read(1)[0]
            value = value << 7 | byte & 0x7F
        return value

    def _string(self) -> str:
        size, built_in = divmod(self._number(), 2)
        return "" if built_in else self._stream.read(size + 1)[:-1].decode()

    def _skip_constant(self) -> None:
        kind = self._stream.read(1)[0]
        if kind == 10:  # a tuple
            for _ in range(self._number()):
                self._skip_constant()
        elif kind >= 5:  # str and bytes, which end in a zero, then numbers
            self._stream.read(self._number() + (kind <= 6))

    def _code(self) -> tuple[int, bytes, list[Any]]:
        head = self._number()
        kind, code = head & 3, self._stream.read(head >> 3)
        for _ in range({_BYTECODE: 0, _NATIVE: 1, _VIPER: 1, _ASSEMBLER: 3}[kind]):
            self._number()
        return kind, code, [self._code() for _ in range(self._number() if head & 4 else 0)]


class Core:
    """load() modules, then call() their functions. `cycles` and `calls` count by function."""

    MODEL = arm.UC_CPU_ARM_CORTEX_M0
    ARCHITECTURE = "armv6m"  # as mpy-cross calls it
    C_PROCESSOR = "cortex-m0plus"
    HOT_MODULES: tuple[str, ...] = ()  # whose kernels replace those of loops_thumb
    CLOCK = 125e6

    def __init__(self, aligned: Collection[str] = ()) -> None:
        """The functions in `aligned` ask for bytes that are aligned to words."""
        self._aligned = aligned
        self.cycles: Counter[str] = Counter()
        self.calls: Counter[str] = Counter()
        self._functions: dict[str, tuple[int, int]] = {}  # the address, and a viper's object or 0
        self._starts: dict[int, str] = {}  # of every function, even one that was replaced
        self._strings: list[str] = []
        self._blocks: dict[int, tuple[str, int, int]] = {}
        self._free_code, self._free_table = _CODE, _TABLES
        self._buffers: list[range] = []
        self._not_taken = 0

        self._cpu = cpu = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
        cpu.ctl_set_cpu_model(self.MODEL)
        cpu.mem_map(_HELPERS, _END - _HELPERS)
        cpu.mem_write(_HELPERS, struct.pack("<H", 0x4770) * _HELPER_COUNT)  # bx lr
        helpers = self._table("I", [_HELPERS + 2 * entry + 1 for entry in range(_HELPER_COUNT)])
        self._constants = self._table("I", [helpers] * 64)
        cpu.hook_add(unicorn.UC_HOOK_CODE, self._help, begin=_HELPERS, end=_EXIT - 1)
        cpu.hook_add(unicorn.UC_HOOK_BLOCK, self._count, begin=_CODE, end=_TABLES - 1)
        cpu.hook_add(unicorn.UC_HOOK_MEM_READ | unicorn.UC_HOOK_MEM_WRITE, self._check)

    def load(self, source: Path) -> list[str]:
        """Compile a module, and return the names of its viper and assembler functions."""
        with tempfile.TemporaryDirectory() as folder:
            compiled = Path(folder, "module.mpy")
            command = [mpy_cross.mpy_cross, f"-march={self.ARCHITECTURE}", "-o", compiled, source]
            subprocess.run(command, check=True)
            module = _Mpy(compiled.read_bytes())
        first = len(self._strings)
        self._strings += module.strings
        strings = self._table("H", list(range(first, len(self._strings))))
        function = self._table("I", [0, self._table("I", [0, 0, strings, self._constants])])

        tree = ast.parse(source.read_text(encoding="utf-8"))
        names = [
            node.name for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)
        ]
        loaded = []
        for name, (kind, code, _) in zip(names, module.functions, strict=True):
            if kind in (_VIPER, _ASSEMBLER):
                self.add(name, code, function if kind == _VIPER else 0)
                loaded.append(name)
        return loaded

    def add(self, name: str, code: bytes, viper_object: int = 0) -> None:
        """Add machine code. Unless it is viper's, it takes its arguments in registers."""
        self._cpu.mem_write(self._free_code, code)
        self._starts[self._free_code] = name
        self._functions[name] = self._free_code, viper_object
        self._free_code += -(-len(code) // 4) * 4

    def call(self, name: str, *arguments: Any) -> int:
        """Arguments are integers or buffers, which get what the function wrote to them."""
        cpu, (address, viper_object) = self._cpu, self._functions[name]
        buffers = [each for each in arguments if not isinstance(each, int)]
        places = self._place(buffers, 4 if name in self._aligned else 1)
        words = [
            each & 0xFFFF_FFFF if isinstance(each, int) else places[id(each)] for each in arguments
        ]
        if viper_object:
            cpu.mem_write(_STACK, struct.pack(f"<{len(words)}I", *words))
            words = [viper_object, len(words), 0, _STACK]
        for register, word in zip(_ARGUMENTS, words, strict=False):
            cpu.reg_write(register, word)
        for register in _SAVED:
            cpu.reg_write(register, register)
        cpu.reg_write(arm.UC_ARM_REG_SP, _BUFFERS)
        cpu.reg_write(arm.UC_ARM_REG_LR, _EXIT + 1)
        self.calls[name] += 1
        try:
            cpu.emu_start(address + 1, _EXIT)
        except unicorn.UcError as error:
            raise Fault(
                f"{name} makes an unaligned or wild access, or is not for this core"
            ) from error

        if [cpu.reg_read(register) for register in _SAVED] != _SAVED:
            raise Fault(f"{name} spoils its caller's registers")
        for buffer in arguments:
            if not isinstance(buffer, int) and not (view := memoryview(buffer)).readonly:
                view.cast("B")[:] = cpu.mem_read(places[id(buffer)], view.nbytes)
        return _signed(cpu.reg_read(arm.UC_ARM_REG_R0))

    def _place(self, buffers: list[Any], alignment: int) -> dict[int, int]:
        """Copy them in, aligned no better than their items need. Returns their addresses by id."""
        self._buffers, places, free = [], {}, _BUFFERS
        for buffer in buffers:
            view = memoryview(buffer)
            at = places[id(buffer)] = free + max(view.itemsize, alignment)
            self._cpu.mem_write(at, view.tobytes())
            self._buffers.append(range(at, at + view.nbytes))
            free = (at + view.nbytes + 64) & ~7
        return places

    def _table(self, kind: str, values: list[int]) -> int:
        address = self._free_table
        self._cpu.mem_write(address, struct.pack(f"<{len(values)}{kind}", *values))
        self._free_table += 4 * len(values)
        return address

    def _help(self, cpu: unicorn.Uc, address: int, size: int, _: object) -> None:
        entry = (address - _HELPERS) // 2
        first, second, third = (_signed(cpu.reg_read(register)) for register in _ARGUMENTS[:3])
        if entry == _CALL:  # of an assembler function, which returns straight to the caller
            words = struct.unpack(f"<{second}I", cpu.mem_read(third, 4 * second))
            for register, word in zip(_ARGUMENTS, words, strict=False):
                cpu.reg_write(register, word)
            self.calls[self._name_at(first)] += 1
            cpu.reg_write(arm.UC_ARM_REG_PC, first + 1)
            return
        if entry == _LOAD_GLOBAL:
            name = self._strings[first]
            first = 0 if name == "SPARE_BITS" else self._functions[name][0]
        elif entry in (_DIVIDE, _MODULO):
            first = divmod(first, second)[entry - _DIVIDE]
        elif entry not in (_FROM_OBJECT, _TO_OBJECT, _SWAP_GLOBALS):
            raise Fault(f"runtime helper {entry} is called: a value is not a viper integer")
        cpu.reg_write(arm.UC_ARM_REG_R0, first & 0xFFFF_FFFF)

    def _name_at(self, address: int) -> str:
        return self._starts[max(at for at in self._starts if at <= address)]

    def _count(self, cpu: unicorn.Uc, address: int, size: int, _: object) -> None:
        if address not in self._blocks:
            opcodes = struct.unpack(f"<{size // 2}H", cpu.mem_read(address, size))
            conditional = opcodes[-1] >> 12 == 0b1101
            cost = sum(map(_cycles, opcodes))
            self._blocks[address] = self._name_at(address), cost, conditional * (address + size)
        name, cost, following = self._blocks[address]
        self.cycles[name] += cost + (self._not_taken not in (0, address))
        self._not_taken = following

    def _check(self, cpu: unicorn.Uc, access: int, address: int, size: int, *_: object) -> None:
        if address % size:
            raise Fault(f"unaligned access of {size} bytes at {address:#x}")
        if address >= _BUFFERS and not any(address in buffer for buffer in self._buffers):
            raise Fault(f"access outside the arguments at {address:#x}")
