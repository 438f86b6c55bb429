/* SPDX-License-Identifier: GPL-2.0 */
/*
 * High-resolution timers. One is the core's from hrtimer_init() until its memory is freed,
 * but for the expiry times, which inlines set, and the function, until it is started.
 * A second REF keeps the memory from being freed between a start and the end of the timer.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

/* However the timer is aligned, this REF lies in a granule where nothing is writable. */
static __always_inline void *as_armed(struct hrtimer *timer)
{
	return &timer->function;
}

static __maybe_unused void hold_hrtimer(struct hrtimer *timer)
{
	if (has_ref(hrtimer, timer)) {
		require(!hrtimer_active(timer), timer, "it is in use");
		give_field(timer->function);
	} else if (require(kisolate_has_write(__me(), timer, sizeof(*timer)), timer,
			   "the principal lacks WRITE for it")) {
		revoke_field(timer->node.node);
		kisolate_revoke_write(&timer->base,
				      sizeof(*timer) - offsetof(struct hrtimer, base));
		give_ref(hrtimer, timer);
	}
}

static __always_inline void mark_armed(struct hrtimer *timer)
{
	if (!has_ref(armed_hrtimer, as_armed(timer)))
		give_ref(armed_hrtimer, as_armed(timer));
}

static __always_inline void seal_hrtimer(struct hrtimer *timer)
{
	if (unlikely(kisolate_has_write(__me(), FIELD(timer->function)))) {
		revoke_field(timer->function);
		check_call(timer->function);
	}
}

IMPORT(hrtimer_init, (struct hrtimer *, timer, clockid_t, clock, enum hrtimer_mode, mode),
       before(hold_hrtimer(timer)));

/*
 * Another CPU may cancel or start the timer meanwhile. So a start marks it afterwards, and
 * whoever removes the mark looks at the timer again.
 */
IMPORT(hrtimer_start_range_ns,
       (struct hrtimer *, timer, ktime_t, time, u64, slack, const enum hrtimer_mode, mode),
       before(saved = check_ref(hrtimer, timer); if (saved) seal_hrtimer(timer))
       after(if (saved) mark_armed(timer)));
IMPORT(hrtimer_cancel, (struct hrtimer *, timer),
       before(check_ref(hrtimer, timer))
       after(if (try_take_ref(armed_hrtimer, as_armed(timer)) && hrtimer_active(timer))
		     mark_armed(timer)));

CALLBACK(hrtimer, function, (struct hrtimer *, timer),
	 principal(hrtimer, timer)
	 after(if (ret == HRTIMER_NORESTART && try_take_ref(armed_hrtimer, as_armed(timer)) &&
		   hrtimer_is_queued(timer))
		       mark_armed(timer)));

IMPORT(hrtimer_forward, (struct hrtimer *, timer, ktime_t, now, ktime_t, interval),
       before(check_ref(hrtimer, timer)));
HARMLESS(hrtimer_active);

/* hrtimer_forward_now() reads the timer's clock in line. Only this clock can be named. */
CALL_OUT(hrtimer_clock_base, get_time, (void), before(check_callee(callee == ktime_get)));
