/* SPDX-License-Identifier: GPL-2.0 */
/*
 * snd-ens1370.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

/* The driver of the AK4531 codec is part of this module, and calls back into the card's. */
PRIVATE(snd_es1370_codec_write, snd_ensoniq_mixer_free_ak4531);

/* The card's game port is where ISA cards had theirs, outside its BARs. */
#define GAME_PORT	0x200
#define GAME_PORT_SIZE	8

static __always_inline void *game_port(void)
{
	return kisolate_in_space(KISOLATE_SPACE_PORTS, GAME_PORT);
}

static __always_inline bool is_game_port(struct resource *root, resource_size_t start,
					 resource_size_t size)
{
	return root == &ioport_resource && start == GAME_PORT && size == GAME_PORT_SIZE;
}

static __always_inline struct resource *claim_game_port(void)
{
	struct resource *region = request_region(GAME_PORT, GAME_PORT_SIZE, "ens137x: gameport");

	if (region)
		insist(give_write(game_port(), GAME_PORT_SIZE));
	return region;
}

static __always_inline void give_up_game_port(void)
{
	check_lasting_write(game_port(), GAME_PORT_SIZE);
	kisolate_forget(game_port(), GAME_PORT_SIZE);
	release_region(GAME_PORT, GAME_PORT_SIZE);
}

REFINE(__request_region,
       (struct resource *, root, resource_size_t, start, resource_size_t, size, const char *, name,
	int, flags),
       before(if (is_game_port(root, start, size)) answer(claim_game_port())));
REFINE(__release_region, (struct resource *, root, resource_size_t, start, resource_size_t, size),
       before(if (is_game_port(root, start, size)) {
		      give_up_game_port();
		      answer(0);
	      }));
