# SPDX-License-Identifier: GPL-2.0
"""What kisolate costs against a stock kernel, in guest instructions and in memory.

tables says what is measured and what is aimed at. measure boots the guests,
transcript reads and verifies their output, results does the sums, and printing
shows them.
"""
