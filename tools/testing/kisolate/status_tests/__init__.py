# SPDX-License-Identifier: GPL-2.0
"""Tests of kisolate-status, on directory trees that stand for a running system."""
