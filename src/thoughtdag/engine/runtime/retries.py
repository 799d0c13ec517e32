"""Exponential backoff for a failed model request, and when to give up."""

import random

from thoughtdag.common.strings import counted
from thoughtdag.engine.models.base import TryAgain
from thoughtdag.errors import ModelError

PATIENCE = 30.0
"""Seconds of backing off from a server that fails and names no time."""
PATIENCE_WITH_RETRY_AFTER = 300.0
"""Seconds of waiting where the server says how long: enough for several limits by the minute."""
_LONGEST_WAIT = 15.0


class Backoff:
    def __init__(self, model: str, first_wait: float, patience: float | None) -> None:
        self._model, self._first_wait, self._patience = model, first_wait, patience
        self.failures = 0
        self._backoff_waits = self._requested_waits = 0.0

    def wait_after(self, failure: TryAgain) -> float:
        """Seconds until the next attempt. Raises ModelError if there is to be none."""
        self.failures += 1
        wait = min(self._first_wait * 2 ** min(self.failures - 1, 10), _LONGEST_WAIT) * random.uniform(0.5, 1.5)
        if failure.after:
            self._requested_waits += (wait := max(wait, failure.after))
        else:
            self._backoff_waits += wait
        if self._patience is None:
            is_too_long = self._backoff_waits > PATIENCE or self._requested_waits > PATIENCE_WITH_RETRY_AFTER
        else:
            is_too_long = self._backoff_waits + self._requested_waits > self._patience
        if is_too_long or self.failures >= (failure.attempts or self.failures + 1):
            asked = f", and asked us to wait {failure.after:,.0f} s" if failure.after else ""
            advice = "Raise --patience, or run again later" if failure.after else "Check the server, then run again"
            raise ModelError(
                f"Gave up on {self._model} after {counted(self.failures, 'attempt')}: {failure}{asked}. "
                f"{advice} to resume.",
                of_one_request=not failure.unreachable,
            ) from None
        return wait


def will_wait(seconds: float, patience: float | None) -> bool:
    return seconds <= (PATIENCE_WITH_RETRY_AFTER if patience is None else patience)
