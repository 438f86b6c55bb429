// SPDX-License-Identifier: GPL-2.0
/*
 * What the device of a confined driver reaches, and what the driver may map. It needs
 * QEMU's edu device. Choose the variants of "device" that fit the boot.
 */
#include <glob.h>
#include <libgen.h>

#include "confined.h"

#define BYSTANDER	"kisolate_bystander"
#define CONFINED	"kisolate_edu"
#define UNCONFINED	"kisolate_edu_unconfined"
#define DRIVER		"/sys/bus/pci/drivers/" CONFINED

/* Leaves only the confined driver loaded, and returns its device's name. */
static char *bind_confined(void)
{
	glob_t found;

	module_require(HOST);
	module_require(BYSTANDER);
	module_unload(UNCONFINED);
	module_require(CONFINED);
	if (glob(DRIVER "/0000:*", 0, NULL, &found))
		die("there is no edu device");
	return basename(found.gl_pathv[0]);
}

enum {
	UNMAPPED = 1,
	STALE = 2,
	READ_ONLY = 4,
	PAST_END = 8,
	ANYWHERE = UNMAPPED | STALE | READ_ONLY | PAST_END,
};

FIXTURE(device) {
	const char *name;
};

FIXTURE_VARIANT(device) {
	/* The type to give its IOMMU group: DMA-FQ flushes lazily. */
	const char *group;
	/* Its line in "dma". With none, the driver is not confined. */
	const char *status;
	int reaches;
};

FIXTURE_VARIANT_ADD(device, strict) { "DMA", "confined", 0 };
FIXTURE_VARIANT_ADD(device, lazy) { "DMA-FQ", "confined", 0 };
FIXTURE_VARIANT_ADD(device, unbounced) { "DMA-FQ", "pages (no bounce buffers)", PAST_END };
FIXTURE_VARIANT_ADD(device, no_iommu) { NULL, "unconfined (no IOMMU)", ANYWHERE };
FIXTURE_VARIANT_ADD(device, passed_through) {
	NULL, "unconfined (the IOMMU passes it through)", ANYWHERE
};

/* It follows a confined driver, so this also shows that unbinding undoes all. */
FIXTURE_VARIANT_ADD(device, unconfined) { "DMA-FQ", NULL, STALE | PAST_END };

FIXTURE_SETUP(device)
{
	self->name = bind_confined();
	ASSERT_EQ(0, module_unload(CONFINED));
	if (variant->group) {
		const char *type = format("/sys/bus/pci/devices/%s/iommu_group/type", self->name);

		ASSERT_EQ(0, write_text(type, variant->group));
		ASSERT_STREQ(format("%s\n", variant->group), read_text(type));
	}
	module_require(variant->status ? CONFINED : UNCONFINED);
}

FIXTURE_TEARDOWN(device)
{
}

static void check_stray(struct __test_metadata *_metadata, const char *way, bool lands)
{
	EXPECT_EQ(0, command(HOST, "STRAY clean %s", way));
	EXPECT_EQ(lands ? 0 : -EACCES, command(HOST, "STRAY planted %s", way));
}

TEST_F(device, a_page_that_is_not_mapped)
{
	check_stray(_metadata, "unmapped", variant->reaches & UNMAPPED);
}

TEST_F(device, a_page_after_its_unmap)
{
	check_stray(_metadata, "stale", variant->reaches & STALE);
}

TEST_F(device, a_mapping_for_reading)
{
	check_stray(_metadata, "read_only", variant->reaches & READ_ONLY);
}

TEST_F(device, the_byte_after_a_small_mapping)
{
	check_stray(_metadata, "past_end", variant->reaches & PAST_END);
}

TEST_F(device, status_while_it_is_bound)
{
	const char *line = format("%s %s\n", self->name, variant->status);

	if (!variant->status) {
		const char *path = SECURITYFS "domains/" UNCONFINED "/dma";

		EXPECT_STREQ("", exists(path) ? read_text(path) : "");
		return;
	}
	EXPECT_STREQ(line, domain_text(CONFINED, "dma"));
	ASSERT_EQ(0, write_text(DRIVER "/unbind", self->name));
	EXPECT_STREQ("", domain_text(CONFINED, "dma"));
	ASSERT_EQ(0, write_text(DRIVER "/bind", self->name));
	EXPECT_STREQ(line, domain_text(CONFINED, "dma"));
}

FIXTURE(driver) {};

FIXTURE_SETUP(driver)
{
	bind_confined();
}

FIXTURE_TEARDOWN(driver)
{
}

TEST_F(driver, maps_anothers_object_for_writing)
{
	check_way(_metadata, "MAP", "from_device", "write", LACKS_WRITE, STOPPED);
	check_way(_metadata, "MAP", "both_ways", "write", LACKS_WRITE, STOPPED);
}

TEST_F(driver, maps_a_byte_too_many)
{
	check_way(_metadata, "MAP", "too_long", "write", LACKS_WRITE, STOPPED);
}

/* Needs KISOLATE_SLAB. */
TEST_F(driver, maps_anothers_secret)
{
	check_way(_metadata, "MAP", "secret", "label", "it is another domain's secret", STOPPED);
}

TEST_HARNESS_MAIN
