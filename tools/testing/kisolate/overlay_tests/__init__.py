# SPDX-License-Identifier: GPL-2.0
"""Tests of the overlay package, on tiny synthetic kernel trees."""
