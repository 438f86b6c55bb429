/* SPDX-License-Identifier: GPL-2.0 */
/* pcnet32 reaches its registers through a table, for 16-bit or for 32-bit ports. */

PRIVATE(pcnet32_wio_read_csr, pcnet32_wio_write_csr, pcnet32_wio_read_bcr, pcnet32_wio_write_bcr,
	pcnet32_wio_read_rap, pcnet32_wio_write_rap, pcnet32_wio_reset);
PRIVATE(pcnet32_dwio_read_csr, pcnet32_dwio_write_csr, pcnet32_dwio_read_bcr,
	pcnet32_dwio_write_bcr, pcnet32_dwio_read_rap, pcnet32_dwio_write_rap, pcnet32_dwio_reset);

/* Only a VLB card is probed so, with every free line of the machine. It finds no interrupt. */
IMPORT(probe_irq_on, (void), before(answer(0)));
IMPORT(probe_irq_off, (unsigned long, lines), before(answer(0)));
