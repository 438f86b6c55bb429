// SPDX-License-Identifier: GPL-2.0
/* The GCC plugin's entry point. */

#include "plugin.h"

#include "plugin-version.h"

int plugin_is_GPL_compatible;

static void add_pass(const char *plugin, opt_pass *pass, pass_positioning_ops position,
		     const char *reference)
{
	register_pass_info info = { pass, reference, 1, position };

	register_callback(plugin, PLUGIN_PASS_MANAGER_SETUP, nullptr, &info);
}

int plugin_init(plugin_name_args *plugin, plugin_gcc_version *version)
{
	if (!plugin_default_version_check(version, &gcc_version)) {
		error("kisolate: the plugin was built for another GCC (%s); use the "
		      "compiler that built the kernel",
		      gcc_version.basever);
		return 1;
	}

	const char *name = plugin->base_name;
	const bool has_list = plugin->argc == 1 && !strcmp(plugin->argv[0].key, "emit");

	if (!has_list || !kisolate::options.parse(plugin->argv[0].value ?: "")) {
		error("kisolate: expected %<-fplugin-arg-%s-emit=%> with a list of %s", name,
		      kisolate::option_names);
		return 1;
	}

	if (kisolate::options.tags) {
		register_callback(name, PLUGIN_ATTRIBUTES, kisolate::register_nocfi_attribute,
				  nullptr);
		kisolate::register_preambles(name);
		/* Before inlining, which would mix the calls of different functions. */
		add_pass(name, kisolate::make_nocfi_pass(g), PASS_POS_INSERT_AFTER, "cfg");
		/* Asked for just then, a call's target is usually loaded straight into %r11. */
		add_pass(name, kisolate::make_r11_pass(g), PASS_POS_INSERT_BEFORE, "ira");
	}
	if (kisolate::options.calls) {
		add_pass(name, kisolate::make_merge_pass(g), PASS_POS_INSERT_BEFORE, "pre");
		add_pass(name, kisolate::make_tag_pass(g), PASS_POS_INSERT_AFTER, "vregs");
	}

	/* As late as can be, so that no optimization adds a site afterwards. */
	if (kisolate::options.ret2usr || kisolate::options.origins)
		add_pass(name, kisolate::make_load_pass(g), PASS_POS_INSERT_AFTER, "optimized");
	add_pass(name, kisolate::make_branch_pass(g), PASS_POS_INSERT_BEFORE, "shorten");
	return 0;
}
