"""The Pico's filesystem: littlefs in an image under MicroPython, a folder under CPython."""

import builtins
import os
import sys

import protocol
import wire
from runtime import overlay

BLOCK_SIZE = 4096
_BLOCKS_FOR_SOURCE = 56  # CPython's firmware is not compiled, and a unit keeps room for two
_BLOCK_COUNT, _BLOCK_SIZE, _BLOCK_ERASE = 4, 5, 6


def _power_holds() -> bool:
    wire.tell(protocol.FLASH_WRITE)
    return bool(wire.ask(1)[0])


class _Image:
    """A block device. A power cut leaves the current write half done."""

    def __init__(self, path: str) -> None:
        self._file = open(path, "r+b")  # noqa: SIM115
        self._geometry = {_BLOCK_COUNT: os.stat(path)[6] // BLOCK_SIZE, _BLOCK_SIZE: BLOCK_SIZE}
        self._erased = b"\xff" * BLOCK_SIZE
        self.in_service = False

    def readblocks(self, block: int, buffer: bytearray, offset: int) -> None:
        self._file.seek(block * BLOCK_SIZE + offset)
        self._file.readinto(buffer)

    def writeblocks(self, block: int, data: bytes, offset: int) -> None:
        self._file.seek(block * BLOCK_SIZE + offset)
        if self.in_service and not _power_holds():
            self._file.write(data[: len(data) // 2])
            wire.end(protocol.POWER_FAILED)
        self._file.write(data)

    def ioctl(self, operation: int, block: int) -> int:
        if operation == _BLOCK_ERASE:
            self.writeblocks(block, self._erased, 0)
        return self._geometry.get(operation, 0)


def mount_image(path: str, new_files: list[str]) -> None:
    """Mount at the root as the Pico's `_boot.py` does, formatting what will not mount."""
    import vfs

    image = _Image(path)
    try:
        filesystem = vfs.VfsLfs2(image, progsize=256)
    except OSError:
        vfs.VfsLfs2.mkfs(image, progsize=256)
        filesystem = vfs.VfsLfs2(image, progsize=256)
    for name in new_files:
        with open(name, "rb") as source, filesystem.open(name, "wb") as copy:
            while chunk := source.read(BLOCK_SIZE):
                copy.write(chunk)
    vfs.umount("/")
    vfs.mount(filesystem, "/")
    os.chdir("/")
    image.in_service = True


def _watch_writes(event: str, arguments: tuple) -> None:
    opens_to_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    writes = opens_to_write or event in ("os.rename", "os.remove", "os.mkdir")
    if writes and not os.path.isabs(arguments[0]) and not _power_holds():  # not the bytecode
        wire.end(protocol.POWER_FAILED)


def _folder_statvfs(path: str, blocks: int) -> tuple[int, ...]:
    used = 0
    for folder, _, names in os.walk(path):
        sizes = (os.path.getsize(os.path.join(folder, name)) for name in names)
        used += 2 + sum(-(-size // BLOCK_SIZE) for size in sizes)
    return BLOCK_SIZE, BLOCK_SIZE, blocks, max(blocks - used, 0)


def use_folder(blocks: int) -> None:
    sys.addaudithook(_watch_writes)
    blocks += _BLOCKS_FOR_SOURCE
    overlay("os", rename=os.replace, statvfs=lambda path: _folder_statvfs(path, blocks))


def watch_prompts() -> None:
    """A site's own recording of a digit cannot be known by its sound."""
    plain = open

    def watched(path: str, *arguments: str, **options: str) -> object:
        if isinstance(path, str) and path.startswith("prompts/"):
            wire.tell(protocol.PROMPT_OPENED, 0, 0, path.split("/")[1].encode())
        return plain(path, *arguments, **options)  # type: ignore[call-overload]

    builtins.open = watched  # type: ignore[assignment]
