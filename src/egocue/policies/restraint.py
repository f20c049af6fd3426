"""What the wearer's controls mean for a candidate. They never silence an answer or a requested reminder."""

from egocue.core.controls import Talkativeness
from egocue.core.decisions import Candidate
from egocue.core.settings import Settings
from egocue.policies.protocols import Context

LOW_MARGIN, HIGH_MARGIN = 0.25, 0.1


def restraint(candidate: Candidate, context: Context) -> str | None:
    controls = context.controls
    if candidate.kind == "intent":
        return None
    if controls.only_when_asked:
        return "the wearer wants to hear only what they ask for"
    if controls.is_quiet_at(context.local.time()):
        return f"these are quiet hours ({controls.quiet_hours})"
    least = min(1.0, context.settings.policy.min_score + LOW_MARGIN)
    if controls.talkativeness == "low" and candidate.score < least:
        return f"the wearer wants only clear matches ({candidate.score:.2f})"
    return None


def tuned(settings: Settings, talkativeness: Talkativeness) -> Settings:
    policy = settings.policy
    if talkativeness == "normal":
        return settings
    changes: dict[str, float] = {"hints_per_hour": -(-policy.hints_per_hour // 3)}
    if talkativeness == "high":
        changes = {
            "hints_per_hour": 2 * policy.hints_per_hour,
            "min_score": max(0.0, policy.min_score - HIGH_MARGIN),
            "min_confidence": max(0.0, policy.min_confidence - HIGH_MARGIN),
        }
    return settings.changed("policy", **changes)
