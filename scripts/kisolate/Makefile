# SPDX-License-Identifier: GPL-2.0
#
# Builds the plugins for the kernel's compiler, and the tools that work on modules.

hostprogs-always-$(CONFIG_KISOLATE_CAPS) += gates
gates-objs := caps/bind.o caps/gates.o caps/index.o caps/plan.o caps/survey.o \
	      elf/map.o elf/object.o elf/tables.o

hostprogs-always-$(CONFIG_KISOLATE_PIC) += far-text
far-text-objs := elf/map.o elf/object.o elf/tables.o pic/check.o pic/main.o pic/names.o \
		 pic/private.o pic/rewrite.o pic/statements.o

clean-files += *.so

ifdef KISOLATE_PLUGIN

plugin-dir := $(if $(CONFIG_CC_IS_CLANG),llvm,gcc)
plugin-objs := $(patsubst $(src)/%.cpp,%.o,$(sort $(wildcard $(src)/$(plugin-dir)/*.cpp)))

stores-objs := stores/assembly.o stores/$(plugin-dir).o

always-y += $(KISOLATE_PLUGIN) $(KISOLATE_STORES_PLUGIN)
targets += $(plugin-objs) $(stores-objs)

# Prints why, if the headers are missing.
plugin-headers = $(eval plugin-headers := $(or \
	$(shell $(srctree)/scripts/kisolate/plugin-headers.sh $(CC)), \
	$(error the kisolate plugin cannot be built)))$(plugin-headers)

# compiler-version.h makes a new compiler rebuild the plugin.
plugin-cxxflags = -Wp,-MMD,$(depfile) $(KBUILD_HOSTCXXFLAGS) -std=gnu++17 -O1 -fPIC \
		  -fno-rtti -fno-exceptions -isystem $(plugin-headers) \
		  -include $(srctree)/include/linux/compiler-version.h

quiet_cmd_plugin_o = HOSTCXX $@
      cmd_plugin_o = $(HOSTCXX) $(plugin-cxxflags) -c -o $@ $<

$(addprefix $(obj)/, $(plugin-objs) $(stores-objs)): $(obj)/%.o: $(src)/%.cpp FORCE
	$(call if_changed_dep,plugin_o)

quiet_cmd_plugin_so = HOSTLD  $@
      cmd_plugin_so = rm -f $(obj)/$(firstword $(subst _, ,$(@F)))_*.so; \
		      $(HOSTCXX) $(KBUILD_HOSTLDFLAGS) -shared -o $@ $(real-prereqs)

$(obj)/$(KISOLATE_PLUGIN): $(addprefix $(obj)/, $(plugin-objs)) FORCE
	$(call if_changed,plugin_so)

ifdef KISOLATE_STORES_PLUGIN
$(obj)/$(KISOLATE_STORES_PLUGIN): $(addprefix $(obj)/, $(stores-objs)) FORCE
	$(call if_changed,plugin_so)
endif

endif # KISOLATE_PLUGIN
