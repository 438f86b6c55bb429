# SPDX-License-Identifier: GPL-2.0
"""Lists the branches of a kernel that have no ret2usr guard, or no CFI check.

Reading: elf, image, disassembly, tables, branches, origins, exemptions, and for
a booted kernel snapshot, jumps and booted.
ret2usr: guards, classes, survey, printing. CFI: returns, cfi, cfi_classes, cfi_printing.
"""


class InputError(Exception):
    """The files given cannot be judged; the message says why."""
