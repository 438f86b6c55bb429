# SPDX-License-Identifier: GPL-2.0
"""A run of mutants, and the evidence that it got somewhere.

KISOLATE_FUZZ_SEED picks other mutants, and KISOLATE_FUZZ_SCALE=N makes N times as many.
A failure leaves its input in the test's directory.
"""

import os
import random
import re
from collections import Counter

SEED = os.environ.get("KISOLATE_FUZZ_SEED", "0")
SCALE = int(os.environ.get("KISOLATE_FUZZ_SCALE", "1"))


class Campaign:
    """@causes are patterns for all that a refusal may say. Each of its lines must match one."""

    def __init__(self, name, count, causes):
        self.name, self.count, self.causes = name, count * SCALE, causes
        self.accepted, self.refusals = 0, Counter()
        self.mutant = None

    def __iter__(self):
        """Dice for each mutant, which do not depend on the mutants before."""
        for number in range(self.count):
            self.mutant = f"{self.name}/{SEED}/{number}"
            yield random.Random(self.mutant)

    def judge(self, outcome):
        """Returns whether the mutant was accepted."""
        story = f"mutant {self.mutant}: status {outcome.status}\n{outcome.errors[:4000]}"
        assert outcome.status in (0, 1), story
        assert bool(outcome.status) == bool(outcome.errors), story
        for line in outcome.errors.split("\n")[:-1]:
            cause = next((cause for cause in self.causes if re.fullmatch(cause, line)), None)
            assert cause, story
            self.refusals[cause] += 1
        self.accepted += not outcome.status
        return not outcome.status

    def require(self, *, causes):
        """Mutants that all pass, or all stop at one check, would prove nothing."""
        story = f"{self.name}: {self.accepted} of {self.count} passed; {len(self.refusals)} causes"
        print(story)
        assert self.accepted >= self.count // 10, story
        assert len(self.refusals) >= causes, story
