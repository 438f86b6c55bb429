# SPDX-License-Identifier: GPL-2.0
"""Tools for the author and the reviewer of a module's contracts.

A module: compression, module. Contracts: text, catalog, effects.
Prototypes: prototypes, tags, declarations, parser, sources, btf, kernel.
The commands: cli, gaps, draft, review, count.
"""
