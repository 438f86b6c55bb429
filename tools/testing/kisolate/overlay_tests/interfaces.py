# SPDX-License-Identifier: GPL-2.0
"""A tree's securityfs files and boot parameters: as its code has them, and as it documents them."""

import re
from pathlib import Path

ABI = "Documentation/ABI/testing/securityfs-kisolate"
PARAMETERS = "Documentation/admin-guide/kernel-parameters.txt"
_DOMAIN = "domains/<module>/"
_DIRECTORIES = {"root": "", "kisolate_fs_root": "", "domain->dir": _DOMAIN}


def _runtime(tree: Path) -> dict[str, str]:
    """Without the KUnit suites, which are for no kernel that is in use."""
    top = tree / "security/kisolate"
    paths = [path for path in top.rglob("*.[ch]") if path.parent.name != "tests"]
    return {str(path.relative_to(top)): path.read_text() for path in paths}


def _users(tree: Path, pattern: str) -> set[str]:
    return {name for name, text in _runtime(tree).items() if re.search(pattern, text)}


def files_in_code(tree: Path) -> set[str]:
    assert _users(tree, "securityfs_create_(?!dir)") == {"core/fs.c"}
    code = "".join(_runtime(tree).values())
    names = set(re.findall(r'kisolate_fs_add_setting\("(\w+)"', code))
    for directory, name in re.findall(r"kisolate_fs_add_file\((?!struct)(\S+),\s+(\S+),", code):
        if name != "kisolate_feature_names[feature]":
            names.add(_DIRECTORIES[directory] + name.strip('"'))
    for feature, members in re.findall(r"\.feature\s*= KISOLATE_FEATURE_(\w+),([^}]*)", code):
        if ".show" in members:
            names.add(_DOMAIN + feature.lower().replace("_", "-"))
    return names


def files_in_abi(tree: Path) -> set[str]:
    text = (tree / ABI).read_text()
    return set(re.findall(r"(?m)^What:\s+/sys/kernel/security/kisolate/(.*)", text))


def parameters_in_code(tree: Path) -> set[str]:
    assert _users(tree, r"\b(__setup|(early|core|module)_param\w*)\(") == {"core/params.c"}
    table = _runtime(tree)["core/params.c"].partition("parameters[] = {")[2].partition("};")[0]
    return set(re.findall(r'\{ "(\w+)"', table))


def parameters_in(page: Path) -> set[str]:
    return set(re.findall(r"(?m)^(?:\t|``)kisolate\.(\w+)=", page.read_text()))
