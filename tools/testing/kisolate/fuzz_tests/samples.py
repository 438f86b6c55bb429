# SPDX-License-Identifier: GPL-2.0
"""Small valid inputs that use all that the tools look at, and need no kernel or plugin."""

import re

from plugins.commands import run

MACROS = r"""
.macro function name, tag
    .balign 16
    movl $\tag, %eax
    .fill 11, 1, 0x90
    .type \name, @function
\name:
.endm
.macro end name
    ret
    .size \name, . - \name
.endm
.macro checked_call tag
    movl $-\tag, %r10d
    addl -15(%r11), %r10d
    je 2f
1:  ud2
2:  call *%r11
    .pushsection .kcfi_traps, "a"
    .long 1b - .
    .popsection
.endm
"""

MODULE = """
.section .discard.kisolate_checked
.text
function callback, 0x11
    call host_fill
    call host_peek
    call host_direct
    movq jiffies, %rax
    movq $host_fill, %rdi
    checked_call 0x11
    checked_call 0x44
3:  jmp __x86_return_thunk
end callback
function helper, 0x22
    movq $callback, %rdi
    call offered
end helper
.globl offered, withdrawn, init_module
function offered, 0x33
    call *pv_ops+8(%rip)
    incl counter(%rip)
end offered
function withdrawn, 0x33
end withdrawn
.section .init.text, "ax"
function start, 0x55
    call callback
end start
.set init_module, start
.data
    .quad callback, helper, host_peek
.section .data..private, "aw"
counter: .long 0
.section .export_symbol, "a"
    .quad offered, withdrawn
.section __ex_table, "a"
    .long 3b - .
.section __bug_table, "a"
    .long 3b - .
"""

INDEX = """
function kisolate_prototype_ops_run, 0x11
function kisolate_prototype_entry_offered, 0x33
function kisolate_prototype_call_notify, 0x44
function kisolate_prototype_module_init, 0x55
.section .kisolate_index, "a"
.asciz "Ihost_fill", "Rhost_fill", "Hhost_peek, host_other", "Dhost_direct", "Vjiffies, pv_ops"
.asciz "S__x86_return_thunk", "Phelper", "Uwithdrawn", ""
.asciz "Cops_run:(long n), (n)", "Eentry_offered:(void), (0)", "Ocall_notify"
.asciz "Cmodule_init:(void), (0)"
"""

ASSEMBLY = r"""
	.file	"driver.c"
STEP = 8
	.set TWICE, 2 * STEP
.macro load from=jiffies(%rip), to
.L\@:	movq \from, \to; leaq 1b(%rip), %rsi
.endm
	.text
	.type	probe, @function
probe:	lock incl zeroed(%rip)	# it's a comment
1:	movq jiffies+STEP(%rip), %rax; leaq 1f(% rip), %rdi
	movq $.L2, %r8
	cmpb $'#', preset+1(%rip) /* and ; this */
.L2:	call *pv_ops+8(%rip)
	addq $.L2, %rax
	xorq __kisolate_key(%rip), %r11
	ALTERNATIVE "nop", "verw selector(%rip)"
	.pushsection .rodata, "a"
1:	.ascii "text\"(%rip)"
	.popsection
	leaq 1b(%rip), %rax; leaq TWICE(%rip), %rcx; leaq .+8(%rip), %rdx
	movq jiffies@GOTPCREL(%rip), %rax
	.irp from, taken(%rip); leaq \from, %rax; .endr
	.size	probe, .-probe
	.local	zeroed
	.comm	zeroed,4,4
	.data
	.size	preset, 2
preset:	.value	7
	.size	taken, 8
taken:	.zero	8
	.section	.debug_info,"",@progbits
	.quad	preset
	.previous
	.section .noinstr.text, "ax"
	.subsection 1
"""


def assemble(text, path):
    run(["as", "-o", path], input=f"{MACROS}{text}\n")
    return path.read_bytes()


def _gates_for(plan):
    """Of what contracts/gates.h makes of a plan, the symbols and the calls."""
    gates = [(name, "check") for name in re.findall(r"IMPORT_GATE\((\w+)", plan)]
    gates += re.findall(r"CALLBACK_GATE\((\w+), (\w+)", plan)
    gates += [(name, body) for body, name in re.findall(r'EXPORT_GATE\(\w+, (\w+), "(\w+)', plan)]
    return "".join(f".globl {name}; {name}: call {callee}\n" for name, callee in gates)


def link_gates(gates, directory):
    """From module.o and index.o to gated.o, as in Makefile.confine."""
    plan = gates("plan", "module.o", "index.o", cwd=directory).accepted()
    assemble(_gates_for(plan.decode()), directory / "gates.o")
    names = gates("names", "module.o", "index.o", cwd=directory).accepted()
    (directory / "names").write_bytes(names)
    run(["objcopy", "--redefine-syms=names", "module.o", "renamed.o"], cwd=directory)
    run(["ld", "-r", "-o", "gated.o", "renamed.o", "gates.o"], cwd=directory)


def make_objects(gates, directory):
    assemble(MODULE, directory / "module.o")
    assemble(INDEX, directory / "index.o")
    link_gates(gates, directory)
    return {name: (directory / name).read_bytes() for name in ("module.o", "index.o", "gated.o")}
