"""A gate from outside the package: at night, only the reminders that were asked for.

With this folder on the Python path, name it in settings.toml:

    [stages]
    gate = "quiet_nights:QuietNights"
"""

from collections.abc import Sequence

from egocue import Candidate, Context, Verdict
from egocue.policies.gate import LogGate


class QuietNights:
    def choose(self, candidates: Sequence[Candidate], context: Context) -> list[Verdict]:
        daytime = 7 <= context.local.hour < 22
        allowed = [candidate for candidate in candidates if daytime or candidate.kind == "intent"]
        held = [Verdict(candidate, False, "it is night") for candidate in candidates if candidate not in allowed]
        return LogGate().choose(allowed, context) + held
