# SPDX-License-Identifier: GPL-2.0
"""Assembles the guest's root file system: busybox, modules and extra files."""

import copy
import shutil
import stat
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from . import kbuild
from .errors import RigError
from .files import files_under, mirror, write_if_changed
from .kernel import Kernel
from .locks import locked
from .paths import GUEST, path_tag, tree_cache
from .process import build_environment, run

BUSYBOX = Path("/bin/busybox")
_CONSOLE_DEVICE = (5, 1)


def _cpio_entry(name: str, mode: int, data: bytes = b"", device: tuple[int, int] = (0, 0)) -> bytes:
    """One member in the "newc" format; writing it here needs no root for device nodes."""
    path = name.encode() + b"\0"
    fields = (0, mode, 0, 0, 1, 0, len(data), 0, 0, *device, len(path), 0)
    head = b"070701" + b"".join(b"%08x" % field for field in fields) + path
    return head + bytes(-len(head) % 4) + data + bytes(-len(data) % 4)


def build_external_modules(
    kernel: Kernel, directory: Path, targets: Iterable[str] = ("modules",)
) -> dict[str, bytes]:
    """Build a copy of a Kbuild directory against @kernel; return its .ko files by name."""
    work = tree_cache() / "guest" / kernel.name / path_tag(directory.resolve())
    with locked(work):
        mirror(directory, work)
        arguments = [*kernel.make_arguments(), f"M={work}", *targets]
        kbuild.make(f"build {directory.name} for {kernel.name}", arguments, work)
        return {module.name: module.read_bytes() for module in sorted(work.rglob("*.ko"))}


def _without_debug_info(module: Path) -> bytes:
    """As a package has it. BTF stays."""
    with tempfile.NamedTemporaryFile() as stripped:
        run("strip a module", ["strip", "--strip-debug", "-o", stripped.name, module])
        return Path(stripped.name).read_bytes()


class Initramfs:
    """Files for a guest of one built kernel, whose own modules are always included."""

    def __init__(
        self,
        kernel: Kernel,
        module_dirs: Iterable[Path] = (),
        built: Mapping[str, bytes] | None = None,
    ) -> None:
        """@module_dirs are Kbuild directories to build; @built are finished .ko files by name."""
        self.kernel = kernel
        self._files: dict[PurePosixPath, tuple[int, bytes]] = {}
        self.add_file("/bin/busybox", BUSYBOX)
        self.add_bytes("/init", (GUEST / "init").read_bytes(), executable=True)
        read = _without_debug_info if kernel.size == "debian" else Path.read_bytes
        modules = {module.name: read(module) for module in kernel.modules()}
        for directory in module_dirs:
            modules |= build_external_modules(kernel, directory)
        self._add_modules(modules | dict(built or {}))

    def copy(self) -> "Initramfs":
        twin = copy.copy(self)
        twin._files = dict(self._files)
        return twin

    def add_bytes(self, guest_path: str, data: bytes, executable: bool = False) -> None:
        self._files[PurePosixPath(guest_path.lstrip("/"))] = (0o755 if executable else 0o644, data)

    def add_file(self, guest_path: str, source: Path) -> None:
        try:
            executable = bool(source.stat().st_mode & stat.S_IXUSR)
            self.add_bytes(guest_path, source.read_bytes(), executable)
        except OSError as error:
            raise RigError(f"cannot put {source} in the guest: {error.strerror}") from error

    def add_tree(self, guest_path: str, directory: Path) -> None:
        for name in files_under(directory):
            self.add_file(f"{guest_path}/{name}", directory / name)

    def add_program(self, guest_path: str, *sources: Path, libraries: Iterable[str] = ()) -> None:
        """Compile C sources into a static program."""
        with tempfile.TemporaryDirectory() as scratch:
            program = Path(scratch, "program")
            flags = ["-static", "-s", "-O2", "-Wall", "-Wextra", "-Werror"]
            command = ["gcc", *flags, "-o", str(program), *map(str, sources)]
            command += [f"-l{library}" for library in libraries]
            run(f"compile {PurePosixPath(guest_path).name}", command, env=build_environment())
            self.add_file(guest_path, program)

    def _add_modules(self, modules: dict[str, bytes]) -> None:
        if not modules:
            return
        release = self.kernel.release
        with tempfile.TemporaryDirectory() as root:
            directory = Path(root, "lib/modules", release)
            directory.mkdir(parents=True)
            for name, data in modules.items():
                (directory / name).write_bytes(data)
            (directory / "modules.order").touch()
            for name in ("modules.builtin", "modules.builtin.modinfo"):
                shutil.copy(self.kernel.build_dir / name, directory)
            run(f"depmod {self.kernel.name}", ["depmod", "-b", root, release])
            self.add_tree("/", Path(root))

    def export(self, guest_path: str, target: Path) -> None:
        """Copy a file or a directory of the guest into another root, at @target."""
        for path, (mode, data) in self._files.items():
            if path.is_relative_to(guest_path.lstrip("/")):
                write_if_changed(target / path, data)
                (target / path).chmod(mode)

    def archive(self) -> bytes:
        directories = {parent for path in self._files for parent in path.parents[:-1]}
        directories.add(PurePosixPath("dev"))
        entries = [_cpio_entry(str(path), stat.S_IFDIR | 0o755) for path in sorted(directories)]
        entries.append(_cpio_entry("dev/console", stat.S_IFCHR | 0o600, device=_CONSOLE_DEVICE))
        for path, (mode, data) in sorted(self._files.items()):
            entries.append(_cpio_entry(str(path), stat.S_IFREG | mode, data))
        return b"".join([*entries, _cpio_entry("TRAILER!!!", 0)])
