// SPDX-License-Identifier: GPL-2.0
/*
 * Refers to each kind of thing that a module does. It exits with 42 if all were found.
 *
 * checkpatch: ignore VOLATILE (it keeps the compiler from folding the references away)
 */

static volatile int counter = 1;
static volatile long cells[4];
static const volatile char text[] = "counter(%rip)";

static int twice(int number)
{
	return 2 * number;
}

static int (*volatile hook)(int) = twice;

static int from_assembly(void)
{
	unsigned long here, label;
	int value;

	asm("movl 1f(%%rip), %0\n\t"
	    "leaq 0(%%rip), %1\n"
	    "2: leaq 2b(%%rip), %2\n\t"
	    ".pushsection .rodata\n"
	    "1: .long 7\n\t"
	    ".popsection"
	    : "=r"(value), "=r"(here), "=r"(label));
	return here == label ? value : 0;
}

int main(void)
{
	__sync_fetch_and_add(&counter, 2);
	cells[3] = 15;
	if (text[7] != '(' || hook != twice)
		return 1;
	return hook(counter) + cells[counter] + from_assembly() + sizeof(text);
}
