# SPDX-License-Identifier: GPL-2.0
"""Runs host programs, out of reach of the make that may have started the tests."""

import subprocess

from rig.process import build_environment


def attempt(command, *, env=None, **options):
    """The finished process, with both of its outputs in .stdout."""
    return subprocess.run(
        [str(word) for word in command],
        env=env or build_environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **options,
    )


def succeeded(process):
    assert process.returncode == 0, f"{' '.join(process.args)}\n{process.stdout}"
    return process.stdout


def failed(process):
    assert process.returncode != 0, f"{' '.join(process.args)}\n{process.stdout}"
    return process.stdout


def run(command, **options):
    return succeeded(attempt(command, **options))
