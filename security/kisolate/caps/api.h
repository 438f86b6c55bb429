/* SPDX-License-Identifier: GPL-2.0 */
/* What the functions of <kisolate/caps.h> do when a confined module calls them. */
#ifndef _KISOLATE_CAPS_API_H
#define _KISOLATE_CAPS_API_H

#include <kisolate/caps.h>

int __kisolate_principal_create(void *name, size_t size);
int __kisolate_principal_alias(const void *alias);
void __kisolate_principal_switch(const void *name);
void __kisolate_principal_global(const void *name);

#endif /* _KISOLATE_CAPS_API_H */
