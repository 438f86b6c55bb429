# SPDX-License-Identifier: GPL-2.0
"""Builds kernels with and without kisolate, boots them in QEMU and judges the result."""
