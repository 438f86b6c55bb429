# SPDX-License-Identifier: GPL-2.0
"""Lay kisolate onto a kernel tree, take it off again, and maintain its hook patches."""
