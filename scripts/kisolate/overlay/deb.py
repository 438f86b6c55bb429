# SPDX-License-Identifier: GPL-2.0
"""The deb command: the overlay as a package that a kernel's packager can build-depend on."""

import hashlib
import re
from pathlib import Path

from . import dist, output, source
from .content import File, encode
from .errors import OverlayError

_CONTROL = """\
Package: kisolate
Version: {version}
Architecture: all
Maintainer: {maintainer}
Installed-Size: {size}
Depends: git, python3 (>= 3.11)
Section: kernel
Priority: optional
Multi-Arch: foreign
Description: source of the kisolate hardening subsystem for Linux 6.12
 kisolate limits what a bug in one driver can do to the rest of an x86-64
 kernel. This package holds its source, and kisolate-overlay, which installs
 that into a kernel tree or turns it into patches.
"""
_COMMAND = '''\
#!/usr/bin/python3 -IB
# SPDX-License-Identifier: GPL-2.0
"""Runs the overlay's tools. -B keeps byte code, which dpkg would not remove, out of /usr."""

import runpy
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "src/kisolate/scripts/kisolate"))
runpy.run_module("overlay", run_name="__main__")
'''
_COPYRIGHT = """\
kisolate is distributed under the GNU General Public License, version 2.
On Debian its text is in /usr/share/common-licenses/GPL-2.
"""


def deb(root: Path, directory: Path) -> None:
    overlay = source.load(root)  # Never ship an overlay that cannot be installed.
    version = _debian_version(overlay.version)
    files = {f"usr/src/kisolate/{path}": file for path, file in dist.sources(root).items()}
    files["usr/bin/kisolate-overlay"] = File(encode(_COMMAND), 0o755)
    files["usr/share/doc/kisolate/copyright"] = File(encode(_COPYRIGHT), 0o644)
    control = _CONTROL.format(
        version=version,
        maintainer=_maintainer(overlay.maintainers_entry),
        size=sum(-(-len(file.data) // 1024) for file in files.values()),
    )
    sums = "".join(
        f"{hashlib.md5(file.data, usedforsecurity=False).hexdigest()}  {path}\n"
        for path, file in sorted(files.items())
    )
    about = {"control": File(encode(control), 0o644), "md5sums": File(encode(sums), 0o644)}
    members = {
        "debian-binary": b"2.0\n",
        "control.tar.xz": dist.tarball(".", about, directories=True),
        "data.tar.xz": dist.tarball(".", files, directories=True),
    }
    output.publish(directory / f"kisolate_{version}_all.deb", _ar(members))


def _debian_version(version: str) -> str:
    """To dpkg, 1.0.0-rc1 would be later than 1.0.0."""
    if not re.fullmatch(r"[-+.A-Za-z0-9]+", version):
        raise OverlayError(f"VERSION holds {version!r}; dpkg takes only letters, digits and -+.")
    return version.replace("-", "~")


def _maintainer(entry: list[str]) -> str:
    for tag, form in (("M:", "{}"), ("L:", "kisolate <{}>")):
        for line in entry:
            if line.startswith(tag):
                return form.format(line.removeprefix(tag).partition(" (")[0].strip())
    raise OverlayError("a package needs a maintainer, but MAINTAINERS has no M: or L: line")


def _ar(members: dict[str, bytes]) -> bytes:
    archive = b"!<arch>\n"
    for name, data in members.items():
        header = f"{name:16}{dist.MTIME:<12}{0:<6}{0:<6}{100644:<8}{len(data):<10}`\n"
        archive += header.encode() + data + b"\n" * (len(data) % 2)
    return archive
