# SPDX-License-Identifier: GPL-2.0
"""Find, without a compiler, the uses of what only a later patch adds."""

import posixpath
import re
from collections.abc import Iterator

from .content import parents
from .growth import Stage, is_makefile, symbols_in

_INCLUDE = re.compile(r'(?m)^#\s*include\s*(?:"([^"]+)"|<([^>]+)>)')
_IF = "ifn?(?:def|eq)"
_RELATION = re.compile(r"(?m)^\s+(?:depends on|select) (.*)")


def uses(stage: Stage, path: str, text: str) -> Iterator[str]:
    if path in stage.present and symbols_in(path, text):
        for expression in _RELATION.findall(text):
            # "!X" holds while there is no X.
            names = re.findall(r"(?<![!\w])\w+", expression.partition(" if ")[0])
            yield from (name for name in names if name in stage.pending_symbols)
    if path in stage.present and is_makefile(path):
        opened, closed = (len(re.findall(rf"(?m)^{word}\b", text)) for word in (_IF, "endif"))
        if opened != closed:
            yield "the other end of a conditional"
    if path.endswith((".c", ".h", ".S", ".cpp")):
        for quoted, angled in _INCLUDE.findall(text):
            # The runtime has some of its own parent directories on the include path.
            tops = reversed(parents(path)) if quoted else ["include"]
            headers = (posixpath.normpath(f"{top}/{quoted or angled}") for top in tops)
            header = next((h for h in headers if h in stage.pending or h in stage.present), "")
            if header in stage.pending:
                yield header
