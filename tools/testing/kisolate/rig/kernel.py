# SPDX-License-Identifier: GPL-2.0
"""A kernel to test: its configuration and its build."""

import re
import time
from dataclasses import dataclass
from pathlib import Path

from . import kbuild, kconfig
from .debian_archive import without_modules
from .errors import RigError
from .files import read_or_empty, remove_tree, write_if_changed
from .paths import CONFIGS, building_disabled, tree_cache
from .process import build_environment, duration, run, say
from .source import origin, prepare_source, source_dir
from .toolchain import CLANG, GCC, TOOLCHAINS, Toolchain, selected_toolchain

_NAME = re.compile(
    r"(stock|hardened|disabled)-(full|minimal|debian)(?:-(gcc|clang))?((?:\+[\w-]+)*)"
)
# As an extra, this means the kernel's own fragment.
_UPSTREAMS = "hardening"
_FRAGMENTS = {"minimal": ("minimal",), "full": ("minimal", "full"), "debian": ("debian",)}


@dataclass(frozen=True)
class Kernel:
    """@size is full, minimal or debian, and @extras name further fragments in configs/.

    @flavour is stock, hardened, or disabled: the overlay installed, with KISOLATE=n.
    """

    flavour: str
    size: str
    toolchain: Toolchain = GCC
    extras: tuple[str, ...] = ()

    @classmethod
    def parse(cls, name: str) -> "Kernel":
        match = _NAME.fullmatch(name)
        if not match:
            raise RigError(
                f"{name!r} names no kernel: expected "
                "{stock,hardened,disabled}-{full,minimal,debian}[-{gcc,clang}][+FRAGMENT...]"
            )
        toolchain = TOOLCHAINS[match[3]] if match[3] else selected_toolchain()
        return cls(match[1], match[2], toolchain, tuple(match[4].split("+")[1:]))

    @property
    def hardened(self) -> bool:
        return self.flavour == "hardened"

    @property
    def kind(self) -> str:
        """What a boot's `kernels` list calls this kernel."""
        return f"{self.flavour}-{self.size}"

    @property
    def name(self) -> str:
        return "+".join((f"{self.kind}-{self.toolchain.name}", *self.extras))

    @property
    def source(self) -> Path:
        return source_dir(overlaid=self.flavour != "stock")

    @property
    def build_dir(self) -> Path:
        return tree_cache() / "build" / self.name

    @property
    def config_dir(self) -> Path:
        """Kconfig works here, so that the build never sees a half-made .config."""
        return tree_cache() / "config" / self.name

    @property
    def image(self) -> Path:
        return self.build_dir / "arch/x86/boot/bzImage"

    @property
    def release(self) -> str:
        return (self.build_dir / "include/config/kernel.release").read_text().strip()

    def settings(self) -> kconfig.Settings:
        """The configuration as built."""
        return kconfig.read_settings(self.build_dir / ".config")

    def modules(self) -> list[Path]:
        order = read_or_empty(self.build_dir / "modules.order").split()
        return [(self.build_dir / name).with_suffix(".ko") for name in order]

    def make_arguments(self, output: Path | None = None) -> list[str]:
        output = output or self.build_dir
        return ["-C", str(self.source), f"O={output}", *self.toolchain.make_variables]

    def _kconfig(self, target: str) -> None:
        command = ["make", *self.make_arguments(self.config_dir), target]
        run(f"configure {self.name}", command, env=build_environment())

    def _apply(self, wanted: kconfig.Settings) -> None:
        draft = self.config_dir / ".config"
        draft.write_bytes(kconfig.render(kconfig.merge(kconfig.read_settings(draft), wanted)))
        self._kconfig("olddefconfig")

    def draft_config(self) -> Path:
        """Generate the tested configuration in config_dir, and return the file."""
        prepare_source(overlaid=self.flavour != "stock")
        self.config_dir.mkdir(parents=True, exist_ok=True)
        wanted = _read_fragments(
            *_FRAGMENTS[self.size], *(["clang"] if self.toolchain == CLANG else [])
        )
        if self.size == "debian":
            (self.config_dir / ".config").write_bytes(kconfig.render(without_modules()))
        else:
            self._kconfig("tinyconfig")
        self._apply(wanted)
        if self.hardened:
            self._kconfig("kisolate.config")
        with_suites = self.hardened and self.size != "debian"
        if _UPSTREAMS in self.extras:
            self._kconfig(f"{_UPSTREAMS}.config")
            # It overrules some of our choices, and that is what it is for.
            wanted = {}
        ours = [name for name in self.extras if name != _UPSTREAMS]
        if late := _read_fragments(*(["hardened"] if with_suites else []), *ours):
            self._apply(late)
        draft = self.config_dir / ".config"
        if lost := kconfig.dropped(wanted | late, kconfig.read_settings(draft)):
            raise RigError("\n  ".join([f"Kconfig dropped settings of {self.name}:", *lost]))
        return draft

    def draft_choices(self, choices: kconfig.Settings) -> list[str]:
        """Lay a user's choices over the draft; describe those that did not hold."""
        self._apply(choices)
        return kconfig.dropped(choices, kconfig.read_settings(self.config_dir / ".config"))

    def draft_minimal(self) -> kconfig.Settings:
        """Those of the draft's settings that are not defaults."""
        self._kconfig("savedefconfig")
        return kconfig.read_settings(self.config_dir / "defconfig")

    def configure(self, choices: kconfig.Settings | None = None) -> None:
        draft = self.draft_config()
        if choices and (lost := self.draft_choices(choices)):
            title = "Kconfig dropped some of your choices; revise them with make menuconfig:"
            raise RigError("\n  ".join([title, *lost]))
        # New sources keep their own timestamps, which may be older than our objects.
        stamp = self.build_dir / ".source-origin"
        if read_or_empty(stamp) not in ("", origin()):
            remove_tree(self.build_dir)
        write_if_changed(stamp, origin().encode())
        write_if_changed(self.build_dir / ".config", draft.read_bytes())

    def compile(self, strict: bool = True, uses_ccache: bool = True) -> None:
        targets = ["bzImage", *(["modules"] if self.settings().get("MODULES") == "y" else [])]
        arguments = [*self.make_arguments(), *([] if uses_ccache else ["CCACHE_DISABLE=1"])]
        kbuild.make(f"build {self.name}", [*arguments, *targets], self.build_dir, strict)

    def build(self, choices: kconfig.Settings | None = None) -> None:
        """Prepare, configure and build. Warnings are errors, except with a user's @choices."""
        if building_disabled():
            if not self.image.exists():
                raise RigError(f"KISOLATE_NO_BUILD is set, but {self.image} does not exist")
            return
        started = time.monotonic()
        say(f"building {self.name} in {self.build_dir}")
        self.configure(choices)
        self.compile(strict=not choices)
        say(f"built {self.name} in {duration(time.monotonic() - started)}")


def _read_fragments(*names: str) -> kconfig.Settings:
    settings: kconfig.Settings = {}
    for name in names:
        settings = kconfig.merge(settings, kconfig.read_settings(CONFIGS / f"{name}.config"))
    return settings
