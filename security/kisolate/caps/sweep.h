/* SPDX-License-Identifier: GPL-2.0 */
/* Gives back what capabilities leave behind, in the background. */
#ifndef _KISOLATE_CAPS_SWEEP_H
#define _KISOLATE_CAPS_SWEEP_H

/**
 * kisolate_request_sweep() - Have empty blocks and idle principals collected soon.
 *
 * Context: Any.
 */
void kisolate_request_sweep(void);

/**
 * kisolate_sweep_now() - Have that done, and wait for it.
 */
void kisolate_sweep_now(void);

/**
 * kisolate_request_refill() - Have the shadow's reserves made up soon.
 *
 * Context: Any.
 */
void kisolate_request_refill(void);

#endif /* _KISOLATE_CAPS_SWEEP_H */
