"""Quality-of-service profiles, named for their purpose."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from beluga_mab.common.topics import Qos

HISTORY_DEPTH = 100_000
"""Samples and events kept for a late joiner; as many as a search can have steps."""


def profile(kind: Qos, *, depth: int = 1) -> QoSProfile:
    """The profile for a kind of topic, with room to queue at least `depth` messages."""
    kept = DurabilityPolicy.TRANSIENT_LOCAL
    match kind:
        case "stream" | "button":
            return QoSProfile(depth=max(depth, 20))
        case "latched":
            return QoSProfile(depth=depth, durability=kept)
        case "history":
            return QoSProfile(depth=HISTORY_DEPTH, durability=kept)
        case "camera" | "heartbeat":
            # Only the latest matters, and a lost one must not hold it up. A best-effort reader
            # also matches reliable and best-effort publishers alike.
            return QoSProfile(depth=max(depth, 8), reliability=ReliabilityPolicy.BEST_EFFORT)
