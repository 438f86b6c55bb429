# SPDX-License-Identifier: GPL-2.0
"""Compiles the runtime with nearly every option of the kernel on, as upstream's builders do."""

from functools import partial

from . import kbuild, kconfig
from .paths import tree_cache
from .process import build_environment, run
from .source import prepare_source
from .suite import Tally
from .toolchain import Toolchain

# With these, Kconfig offers no cfi, and so neither caps nor pks.
_IN_THE_WAY = {"DEBUG_FORCE_FUNCTION_ALIGN_64B": "n", "CALL_THUNKS_DEBUG": "n", "DEBUG_ENTRY": "n"}


def _compile(toolchain: Toolchain) -> None:
    output = tree_cache() / "build" / f"allmodconfig-{toolchain.name}"
    arguments = ["-C", str(prepare_source(overlaid=True)), f"O={output}", *toolchain.make_variables]
    run("allmodconfig", ["make", *arguments, "allmodconfig"], env=build_environment())
    config = output / ".config"
    config.write_bytes(kconfig.render(kconfig.merge(kconfig.read_settings(config), _IN_THE_WAY)))
    run("add kisolate.config", ["make", *arguments, "kisolate.config"], env=build_environment())
    kbuild.make("compile with allmodconfig", [*arguments, "-k", "security/kisolate/"], output)


def shard(toolchain: Toolchain, tally: Tally) -> None:
    tally.step(f"allmodconfig with {toolchain.name}: the runtime", partial(_compile, toolchain))
