/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Game ports that the core drives by their I/O port. The driver allocates one, and gives
 * it away by registering it.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 */

#if IS_REACHABLE(CONFIG_GAMEPORT)
VARIADIC_IMPORT(gameport_set_phys, (struct gameport *, port, const char *, format),
		(void)vsnprintf(port->phys, sizeof(port->phys), format, arguments),
		before(check_object(&port->phys)));

/* The core's links and callbacks follow the members that describe the port. */
static __always_inline bool is_plain_gameport(const struct gameport *port)
{
	const void *const links = &port->trigger, *const rest = &port->dev.parent + 1;

	return mem_is_zero(links, (void *)&port->dev.parent - links) &&
	       mem_is_zero(rest, (void *)(port + 1) - rest) &&
	       memchr(port->name, 0, sizeof(port->name)) &&
	       memchr(port->phys, 0, sizeof(port->phys));
}

static __always_inline void take_gameport(struct gameport *port)
{
	if (!check_lasting_write(port, sizeof(*port)))
		return;

	take_allocation(KISOLATE_REF_kmalloc, port);
	require(is_plain_gameport(port), port, "its links or callbacks are forged");
	if (port->dev.parent)
		check_ref(device, port->dev.parent);
	check_lasting_write(kisolate_in_space(KISOLATE_SPACE_PORTS, (u16)port->io), 1);
	insist(give_ref(gameport, port));
}

IMPORT(__gameport_register_port, (struct gameport *, port, struct module *, owner),
       before(require(owner == THIS_MODULE, owner, "a module registers its own ports");
	      take_gameport(port)));
IMPORT(gameport_unregister_port, (struct gameport *, port), before(take_ref(gameport, port)));
#endif
