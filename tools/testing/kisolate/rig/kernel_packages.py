# SPDX-License-Identifier: GPL-2.0
"""The kernel's own packaging targets, and what their headers must be able to do."""

import re
import tempfile
from pathlib import Path

from . import kbuild
from .errors import RigError
from .files import files_under, mirror, remove_tree
from .kernel import Kernel
from .paths import SAMPLES
from .process import build_environment, host_cpus, run

# Otherwise each target counts a new version, and links the kernel again.
_ONE_VERSION = "KBUILD_BUILD_VERSION=1"
_NEEDED_BY_MODULES = ("security/kisolate/caps/contracts/all.h", "scripts/kisolate/far-text")


def _make(kernel: Kernel, *arguments: str) -> None:
    command = ["make", f"-j{host_cpus()}", *kernel.make_arguments(), _ONE_VERSION, *arguments]
    # Packing the debugging symbols alone would take minutes.
    settings = {"DEB_BUILD_PROFILES": "pkg.linux-upstream.nokerneldbg", "KDEB_COMPRESS": "gzip"}
    run(f"{arguments[0]} {kernel.name}", command, env=build_environment() | settings)


def _check_headers(package: Path, files: str, needs: str, compiler: str) -> None:
    if missing := [name for name in _NEEDED_BY_MODULES if name not in files]:
        raise RigError(f"{package.name} lacks {', '.join(missing)}")
    if not re.search(compiler, needs, re.MULTILINE):
        raise RigError(f"{package.name} does not depend on its compiler, but on: {needs}")


def build_debs(kernel: Kernel) -> list[Path]:
    """The image and the headers. dpkg puts them beside the build directory."""
    _make(kernel, "bindeb-pkg", "KDEB_PKGVERSION=1-1")
    image, headers = (
        kernel.build_dir.parent / f"linux-{part}-{kernel.release}_1-1_amd64.deb"
        for part in ("image", "headers")
    )
    files = run("list the headers", ["dpkg-deb", "--contents", headers])
    needs = run("read the dependencies", ["dpkg-deb", "--field", headers, "Depends"])
    _check_headers(headers, files, needs, r"\b(gcc|clang)-\d+ \(= ")
    return [image, headers]


def build_rpms(kernel: Kernel) -> None:
    directory = kernel.build_dir / "rpmbuild/RPMS"
    remove_tree(directory)
    # Kbuild takes CC="ccache gcc" for a cross compiler, and would leave kernel-devel out.
    _make(kernel, "binrpm-pkg", "rpm-no-devel=", "RPMOPTS=--define='_binary_payload w1.gzdio'")
    packages = {name.name.rsplit("-", 2)[0]: directory / name for name in files_under(directory)}
    if not {"kernel", "kernel-devel"} <= set(packages):
        raise RigError(f"binrpm-pkg made only {', '.join(packages)}")
    if "/e1000.ko" not in run("list the image", ["rpm", "-qlp", packages["kernel"]]):
        raise RigError(f"{packages['kernel'].name} has no modules")
    headers = packages["kernel-devel"]
    files = run("list the headers", ["rpm", "-qlp", headers])
    needs = run("read the dependencies", ["rpm", "-qRp", headers])
    _check_headers(headers, files, needs, r"gcc|clang")


def build_against_headers(kernel: Kernel) -> None:
    """The headers alone build confined modules, with the compilers that DKMS asks for."""
    with tempfile.TemporaryDirectory() as scratch:
        headers, samples = Path(scratch, "headers"), Path(scratch, "samples")
        script = f"KBUILD_RUN_COMMAND=$(srctree)/scripts/package/install-extmod-build {headers}"
        _make(kernel, "run-command", script)
        for asked in ([], ["CC=clang", "LD=ld.lld"]):
            remove_tree(samples)
            mirror(SAMPLES, samples)
            arguments = ["-C", str(headers), f"M={samples}", "V=1", *asked]
            said = kbuild.make(f"build against the headers of {kernel.name}", arguments, samples)
            if str(kernel.source) in said or str(kernel.build_dir) in said:
                raise RigError("the headers lead back to the kernel's own directories")
            if b"kisolate_gate_" not in (samples / "spool_server.ko").read_bytes():
                raise RigError("spool_server.ko was built, but is not confined")
