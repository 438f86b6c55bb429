# SPDX-License-Identifier: GPL-2.0
"""Compiles a case as the kernel would: with the plugin, its flags and the CPU mitigations."""

import functools
import hashlib
from dataclasses import dataclass
from pathlib import Path

from rig.locks import locked
from rig.paths import REPO, cache_dir
from rig.toolchain import LLVM_VERSION

from .commands import run

CASES = Path(__file__).parent / "cases"
SCRIPTS = REPO / "scripts/kisolate"

# Features are named as in Kconfig, less the KISOLATE_.
RET2USR = ("RET2USR",)
CFI = ("CFI", "CFI_RETURNS")
CAPS = ("CAPS",)

_KERNEL_FLAGS = (
    *("-std=gnu11", "-Wall", "-Werror", "-mcmodel=kernel", "-fno-PIE", "-mno-red-zone"),
    *("-mno-sse", "-mno-mmx", "-fno-strict-aliasing", "-fno-strict-overflow"),
    *("-fno-delete-null-pointer-checks", "-fno-asynchronous-unwind-tables"),
    *("-fno-stack-protector", "-fcf-protection=none"),
)
_MITIGATION_FLAGS = (
    *("-mindirect-branch-cs-prefix", "-mfunction-return=thunk-extern", "-mharden-sls=all"),
    *("-fcf-protection=branch", "-pg", "-mfentry"),
)
_CFI_FLAGS = ("-fpatchable-function-entry=11,11", "-falign-functions=16")


@dataclass(frozen=True)
class Compiler:
    name: str
    command: str
    plugin_sources: str
    retpoline_flag: str


GCC = Compiler("gcc", "gcc", "gcc", "-mindirect-branch=thunk-extern")
CLANG = Compiler("clang", f"clang-{LLVM_VERSION}", "llvm", "-mretpoline-external-thunk")
COMPILERS = (GCC, CLANG)


def ask_kbuild(compiler, features, objtree, expression, srctree=REPO, variables=()):
    """Expand an expression as Kbuild would: for a built-in object, but for @variables."""
    symbols = ("CC_IS_" + compiler.name.upper(), "KISOLATE", "KISOLATE_PLUGIN")
    symbols += tuple(f"KISOLATE_{feature}" for feature in features)
    makefile = (
        "space := $() $()\n"
        "include scripts/kisolate/Makefile.flags scripts/kisolate/Makefile.objects\n"
        f"case.o: ; @: $(info {expression})\n"
    )
    variables = [*variables, f"srctree={srctree}", f"objtree={objtree}", "is-kernel-object=y"]
    variables += [f"CONFIG_{symbol}=y" for symbol in symbols]
    # There is no auto.conf to read the list of modules from.
    variables += ["kisolate-module-list=true"]
    return run(["make", "-f-", "case.o", *variables], input=makefile, cwd=srctree).split()


def _build_plugin(compiler, sources, plugin):
    headers = run([SCRIPTS / "plugin-headers.sh", compiler.command]).strip()
    flags = ["-std=gnu++17", "-Wall", "-Werror", "-fPIC", "-fno-rtti", "-fno-exceptions"]
    draft = plugin.with_suffix(".draft")
    run(["g++", *flags, "-isystem", headers, "-shared", "-o", draft, *sources])
    draft.replace(plugin)


@functools.cache
def _objtree(compiler):
    version = hashlib.sha256(run([compiler.command, "--version"]).encode()).hexdigest()[:12]
    return cache_dir() / "plugins" / f"{compiler.name}-{version}"


def _cached_plugin(compiler, variable, sources):
    """Builds a plugin unless it is cached. Kbuild's name for it is a hash of its sources."""
    objtree = _objtree(compiler)
    (name,) = ask_kbuild(compiler, CAPS, objtree, f"$({variable})")
    plugin = objtree / "scripts/kisolate" / name
    with locked(objtree):
        if not plugin.exists():
            plugin.parent.mkdir(parents=True, exist_ok=True)
            _build_plugin(compiler, sources, plugin)
    return plugin


@functools.cache
def main_plugin(compiler):
    sources = sorted((SCRIPTS / compiler.plugin_sources).glob("*.cpp"))
    return _cached_plugin(compiler, "KISOLATE_PLUGIN", sources)


@functools.cache
def stores_plugin(compiler):
    sources = [SCRIPTS / f"stores/{name}.cpp" for name in ("assembly", compiler.plugin_sources)]
    return _cached_plugin(compiler, "KISOLATE_STORES_PLUGIN", sources)


@functools.cache
def plugin_flags(compiler, features):
    main_plugin(compiler)
    return ask_kbuild(compiler, features, _objtree(compiler), "$(_c_flags)")


@functools.cache
def stores_flags(compiler):
    """Those of the second plugin alone, whose output needs no kernel to run."""
    stores_plugin(compiler)
    return ask_kbuild(compiler, CAPS, _objtree(compiler), "$(KISOLATE_STORES_CFLAGS)")


@functools.cache
def host_tool(name, directory):
    """The gate tool or far-text, from the sources in a directory. Kept while those stay."""
    sources = sorted([*(SCRIPTS / directory).glob("*.[ch]"), *(SCRIPTS / "elf").glob("*.[ch]")])
    shared = [*sorted(REPO.glob("include/kisolate/*.h")), *sorted(REPO.glob("security/*/*/*.h"))]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in (*sources, *shared)))
    tool = _objtree(GCC) / f"{name}-{digest.hexdigest()[:12]}"
    with locked(tool.parent):
        if not tool.exists():
            tool.parent.mkdir(parents=True, exist_ok=True)
            draft = tool.with_suffix(".draft")
            run(["gcc", "-Wall", "-Werror", "-o", draft, *(s for s in sources if s.suffix == ".c")])
            draft.replace(tool)
    return tool


def far_text():
    return host_tool("far-text", "pic")


@dataclass(frozen=True)
class Build:
    """One way to compile. @thunks stands for retpolines, return thunks, SLS, IBT and fentry."""

    compiler: Compiler
    level: str = "O2"
    thunks: bool = False
    kcfi: bool = False
    debug: bool = False

    def __str__(self):
        extras = [name for name in ("thunks", "kcfi", "debug") if getattr(self, name)]
        return "-".join([self.compiler.name, self.level, *extras])

    def prefixes(self):
        """The FileCheck prefixes that apply."""
        branches = "THUNKS" if self.thunks else "PLAIN"
        names = ["CHECK", self.compiler.name.upper(), branches]
        names += ["KCFI" if self.kcfi else "NOKCFI", "NOOPT" if self.level == "O0" else "OPT"]
        return names

    def command(self, features):
        flags = [*_KERNEL_FLAGS, f"-{self.level}"]
        flags += [self.compiler.retpoline_flag, *_MITIGATION_FLAGS] if self.thunks else []
        flags += ["-fsanitize=kcfi"] if self.kcfi else []
        flags += _CFI_FLAGS if "CFI" in features else []
        flags += ["-g"] if self.debug else []
        flags += plugin_flags(self.compiler, features) if features else []
        return [self.compiler.command, *flags]

    def compile(self, source, output, features, *flags):
        run([*self.command(features), *flags, "-c", source, "-o", output])
        return output


def _builds():
    for compiler, kcfi in ((GCC, False), (CLANG, False), (CLANG, True)):
        for thunks in (False, True):
            for level, debug in (("O0", False), ("O2", False), ("O2", True), ("Os", False)):
                yield Build(compiler, level, thunks, kcfi, debug)


BUILDS = tuple(_builds())
# These run in user space, and are optimized as kernels are.
RUNNABLE_BUILDS = tuple(b for b in BUILDS if not (b.thunks or b.kcfi or b.level == "O0"))
# CFI needs retpolines and IBT, and with Clang its own kCFI.
CFI_BUILDS = tuple(b for b in BUILDS if b.thunks and b.kcfi == (b.compiler == CLANG))
