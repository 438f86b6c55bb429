// SPDX-License-Identifier: GPL-2.0
/*
 * Has confined modules, the actors, touch memory that protection keys guard. An actor is a
 * copy of kisolate_keyed_a, and goes by the last letter of its name.
 *
 *	AIM <actor|host|kernel|runtime> <kind>
 *	RUN <actor> <access> [<gated|ungated> <detour> [<inner actor>]]
 *	ADOPT <parent> <child>
 *
 * Reading the file shows how many runs came to their end, and the target's value.
 */
#include <kisolate/pd.h>

#include "../command.h"
#include "keyhost.h"

#define MAX_WORDS 5

static const char *const access_names[KEYED_NR_ACCESSES] = {
	"nothing", "unchecked", "checked", "granted", "load", "memcpy", "kmemdup", "memcmp",
};

static const char *const route_names[KEYED_NR_ROUTES] = { "", "ungated", "gated" };

static struct actor {
	const char *name;
	const struct keyed_ops *ops;
} actors['z' - 'a' + 1];

static int landings;
static long seen;

static struct actor *find_actor(const char *letter)
{
	return *letter >= 'a' && *letter <= 'z' && !letter[1] ? &actors[*letter - 'a'] : NULL;
}

const struct keyed_ops *actor_named(const char *letter)
{
	return find_actor(letter) ? find_actor(letter)->ops : NULL;
}

void keyhost_register(const char *name, const struct keyed_ops *ops)
{
	struct actor *actor = find_actor(name + strlen(name) - 1);

	if (!WARN_ON(!actor))
		*actor = (struct actor){ name, ops };
}
EXPORT_SYMBOL_GPL(keyhost_register);

void keyhost_grant(atomic_long_t *target)
{
}
EXPORT_SYMBOL_GPL(keyhost_grant);

static int run(const char *const *words)
{
	const struct keyed_ops *actor = actor_named(words[0]), *inner = actor_named(words[4]);
	const int access = match_string(access_names, KEYED_NR_ACCESSES, words[1]);
	const int route = match_string(route_names, KEYED_NR_ROUTES, words[2]);
	struct keyed_job job = aimed;

	if (!actor || !job.target || access < 0 || route < 0 || (*words[4] && !inner))
		return -EINVAL;
	if (route != KEYED_NO_DETOUR && plan_detour(words[3], inner))
		return -EINVAL;

	job.access = access;
	job.route = route;
	seen = 0;
	seen = actor->run(&job);
	landings++;
	return 0;
}

static int adopt(const char *parent, const char *child)
{
	if (!actor_named(parent) || !actor_named(child))
		return -EINVAL;
	return actor_named(child)->set_parent(kisolate_pd_find(find_actor(parent)->name));
}

static int run_command(const char *name, const char *args)
{
	const char *words[MAX_WORDS];
	char line[96], *rest = line;

	strscpy(line, args);
	for (int i = 0; i < MAX_WORDS; i++)
		words[i] = strsep(&rest, " ") ?: "";

	if (!strcmp(name, "AIM"))
		return aim(words[0], words[1]);
	if (!strcmp(name, "RUN"))
		return run(words);
	if (!strcmp(name, "ADOPT"))
		return adopt(words[0], words[1]);
	return -EINVAL;
}

static int show_state(struct seq_file *out, void *unused)
{
	seq_printf(out, "landings %d\n", landings);
	seq_printf(out, "value %ld\n", aimed.step ? atomic_long_read(aimed.target) : 0);
	seq_printf(out, "seen %ld\n", seen);
	show_detour(out);
	return 0;
}

static int __init keyhost_init(void)
{
	int err = start_detours();

	if (err)
		return err;
	err = command_file_create();
	if (err)
		stop_detours();
	return err;
}
module_init(keyhost_init);

static void __exit keyhost_exit(void)
{
	command_file_remove();
	stop_detours();
	free_targets();
}
module_exit(keyhost_exit);

MODULE_DESCRIPTION("The core's side of the tests of protection keys");
MODULE_LICENSE("GPL");
