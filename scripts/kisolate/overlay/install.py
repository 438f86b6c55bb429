# SPDX-License-Identifier: GPL-2.0
"""The install and uninstall commands."""

from pathlib import Path

from . import journal, plan, record, source
from . import tree as kernel_tree
from .plan import Plan
from .record import Record


def install(root: Path, tree: Path) -> None:
    kernel_tree.check_is_kernel(tree)
    kernel_tree.check_version(tree)
    overlay = source.load(root)
    with kernel_tree.locked(tree):
        _recover(tree)
        installed = record.load(tree)
        work = plan.install(tree, installed or Record(), overlay)
        journal.carry_out(tree, work)
    if not work.steps:
        print(f"kisolate {overlay.version} is up to date in {tree}")
    elif installed:
        print(f"Updated kisolate {installed.version} to {overlay.version} in {tree}{_count(work)}")
    else:
        print(f"Installed kisolate {overlay.version} in {tree}{_count(work)}")
        print('To turn it on, run "make kisolate.config" in your configured kernel tree.')
    _report_kept(tree, work)


def uninstall(root: Path, tree: Path) -> None:
    # No version check: a tree that has moved on to another series must still get rid of us.
    kernel_tree.check_is_kernel(tree)
    with kernel_tree.locked(tree):
        _recover(tree)
        installed = record.load(tree) or plan.recognise(tree, source.load(root))
        work = plan.uninstall(tree, installed)
        journal.carry_out(tree, work)
    if work.steps:
        print(f"Removed kisolate {installed.version} from {tree}{_count(work)}")
        _report_kept(tree, work)
    else:
        print(f"kisolate is not installed in {tree}")


def _recover(tree: Path) -> None:
    if journal.is_pending(tree):
        journal.recover(tree)
        print(f"Recovered from an interrupted run in {tree}")


def _count(work: Plan) -> str:
    steps = [step for step in work.steps if step.path != record.PATH]
    added = sum(step.old is None for step in steps)
    removed = sum(step.new is None for step in steps)
    return f" (files: {added} added, {len(steps) - added - removed} changed, {removed} removed)"


def _report_kept(tree: Path, work: Plan) -> None:
    for path in work.kept_edits:
        print(f"Kept the changes made to {path} since the install")
    for directory in work.obsolete_directories:
        if (tree / directory).is_dir():
            print(f"Kept {directory}/: it holds files that kisolate did not install")
