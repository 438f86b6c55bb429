/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's headers that the sound contracts need. */

#if IS_ENABLED(CONFIG_SND) && defined(CONFIG_PCI)
#include <linux/gameport.h>
#include <sound/ac97_codec.h>
#include <sound/control.h>
#include <sound/core.h>
#include <sound/info.h>
#include <sound/pcm.h>
#include <sound/rawmidi.h>
#endif
