/* SPDX-License-Identifier: GPL-2.0 */
/* e1000 picks its receive functions by the MTU. */

PRIVATE(e1000_clean_rx_irq, e1000_clean_jumbo_rx_irq, e1000_alloc_rx_buffers,
	e1000_alloc_jumbo_rx_buffers, e1000_alloc_dummy_rx_buffers);
