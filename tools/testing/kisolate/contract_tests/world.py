# SPDX-License-Identifier: GPL-2.0
"""A kernel of a few headers, its contracts, and modules that are built for it without Kbuild."""

import contextlib
import io
from dataclasses import dataclass
from pathlib import Path

from contract_tools.cli import main
from plugins.commands import run
from plugins.compilers import CLANG

TOOL = "scripts/kisolate/kisolate-contracts"
RELEASE = "6.12.0-toy"
FLAGS = ("-O1", "-fno-PIE", "-mcmodel=kernel", "-mretpoline-external-thunk")
KCFI = ("-fsanitize=kcfi", "-fpatchable-function-entry=11,11")

HEADERS = {
    "generated/autoconf.h": "",
    "linux/kconfig.h": "",
    "linux/compiler_types.h": "",
    "linux/types.h": """
        typedef unsigned int u32;
        typedef struct { int counter; } atomic_t;
        void pause(u32 time);
    """,
    "linux/toy.h": """
#include <linux/types.h>
struct toy_stats { long sent, lost; };
struct toy {
    u32 mtu;
    atomic_t users, counts[2];
    struct toy_stats stats;
    union { void (*wake)(struct toy *toy, u32 reason); long word; };
};
struct toy_ops { int (*open)(struct toy *toy); int (*send)(struct toy *toy, const void *data); };
int toy_register(struct toy *toy, const struct toy_ops *ops);
struct toy *toy_of(const void *data);
void toy_start(struct toy *toy);
void toy_defer(void (*)(void *), void *ret);
int toy_log(struct toy *toy, const char *format, ...);
u32 toy_crc(const char bytes[8]);
extern long toy_ticks;
""",
}
CONTRACTS = """
#include <linux/types.h>
#define FIELD(member) &(member), sizeof(member)
SUPPORT(__x86_indirect_thunk_r11);
HARMLESS(pause);
IMPORT(toy_start, (struct toy *, toy), before(check_ref(toy, toy)));
CALLBACK(toy_ops, open, (struct toy *, toy), principal(toy, toy));
"""
DRIVER = """
#include <linux/toy.h>
void mystery(void);
struct mine { long (*pick)(long, long); };
static long first(long a, long b) { return a; }
struct mine mine = { .pick = first };

static int drv_open(struct toy *toy) { toy_start(toy); return mine.pick(1, toy_ticks); }
static void drv_later(void *data) { pause(toy_crc(data)); mystery(); }
static int drv_send(struct toy *toy, const void *data)
{
    toy_defer(drv_later, toy);
    toy->wake(toy, 1);
    return toy_log(toy, "%d", 1);
}
static const struct toy_ops ops = { .open = drv_open, .send = drv_send };
int drv_attach(struct toy *toy) { return toy_register(toy, &ops); }
static int start(void) { return 0; }
int init_module(void) __attribute__((alias("start")));
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def finish(object_, name, *, exports=(), uses=None, depends=""):
    """Adds what modpost would. With @uses, also the marks of a confined module."""
    lines = ['.section .gnu.linkonce.this_module, "aw"', ".quad 0", '.section .modinfo, "a"']
    lines += [f'.asciz "name={name}", "vermagic={RELEASE} SMP", "depends={depends}"']
    lines += ['.section __ksymtab, "a"', *(f".long {export} - ., 0, 0" for export in exports)]
    if uses is not None:
        lines += [".data", "kisolate_gates: .quad 0", '.section .comment.kisolate_contracts, ""']
        lines += [f'.asciz "{entry}"' for entry in uses]
    extra, module = object_.with_suffix(".mod.o"), object_.with_suffix(".ko")
    run(["as", "--noexecstack", "-o", extra], input="\n".join([*lines, ""]))
    run(["ld", "-r", "-o", module, object_, extra])
    return module


@dataclass(frozen=True)
class Outcome:
    status: int
    output: str
    errors: str

    @property
    def text(self):
        """The output of a run that succeeded, on one line and without comment leaders."""
        assert (self.status, self.errors) == (0, "")
        return " ".join(self.output.replace("\n * ", " ").split())


def tool(*arguments):
    output, errors = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(errors):
        status = main([str(argument) for argument in arguments])
    return Outcome(status, output.getvalue(), errors.getvalue())


class World:
    def __init__(self, root: Path):
        self.kernel, self.home = root / "kernel", root / "drv"
        self.contracts = root / "caps/contracts"
        for name, text in HEADERS.items():
            write(self.kernel / "include" / name, f"#pragma once\n{text}")
        write(self.contracts / "all.h", CONTRACTS)

    def module(self, code=DRIVER, name="drv", *, tags=True, records=True, **options):
        """@records are the files in which Kbuild says how it built the module."""
        source = write(self.home / f"{name}.c", code)
        object_ = source.with_suffix(".o")
        flags = [*FLAGS, *(KCFI if tags else ()), f"-I{self.kernel}/include"]
        command = [CLANG.command, *flags, "-c", "-o", object_, source]
        run(command)
        if records:
            write(source.with_suffix(".mod"), f"{object_}\n")
            saved = f"savedcmd_{object_} := {' '.join(map(str, command))}\n"
            write(self.home / f".{name}.o.cmd", f"{saved}\nsource_{object_} := {source}\n")
        return finish(object_, name, **options)

    def run(self, command, module, *options, kernel=True):
        places = ["--contracts", self.contracts, *(["--kernel", self.kernel] if kernel else [])]
        return tool(command, module, *places, *options)
