"""The recorder node: writes the bag, shows progress, and ends the graph with the report."""

import math
import struct
from functools import partial

from beluga_mab.common import topics
from beluga_mab.common.records import OUTCOMES, Phase, Status
from beluga_mab.common.topics import Topic
from beluga_mab.mission.console import Console
from beluga_mab.mission.graph import interruption
from beluga_mab.mission.recording import Recording, recorded_topics
from beluga_mab.mission.results import write_results
from beluga_mab.nodes.base import FRESH_S, BelugaNode, run

FLUSH_PERIOD_S = 1.0
DRAIN_S = 0.2
LINGER_S = 1.0
STAMP = struct.Struct("<4xi")
"""The whole seconds of the header with which a serialised message begins."""


class RecorderNode(BelugaNode):
    """Stores messages as they come off the wire, without decoding them."""

    def __init__(self) -> None:
        super().__init__("recorder")
        config = self.config
        self._recording = Recording(self.folder, config)
        self._console = Console()
        self._status = Status(0.0, Phase.WAITING)
        self._deadline, self._planner_heard = math.inf, -math.inf
        wanted = list(recorded_topics(config))
        if config.record_images:
            kinds = topics.IMAGE, topics.COMPRESSED, topics.CAMERA_INFO
            wanted += [(kind, index) for kind in kinds for index in range(config.cameras)]
        self._launched = (self.scratch / "config.json").stat().st_mtime - FRESH_S
        for topic, index in wanted:
            if topic is not topics.CONFIG:
                self.listen(topic, index, partial(self._store, topic, index), raw=True)
        self.listen(topics.STATUS, 0, self._on_status)
        self.listen(topics.EVENTS, 0, self._console.tell)
        text = config.as_yaml()
        self.sender(topics.CONFIG)(text)
        self._recording.write(topics.CONFIG, 0, text, self.stamp())
        self.report(lambda: [self._recording.health()])
        self.every(FLUSH_PERIOD_S, self._recording.flush)
        self.every(0.05, self._finish_when_due)

    def _store(self, topic: Topic, index: int, data: bytes) -> None:
        """Keep a message, unless it comes from another launch or a bag that is being played."""
        if hasattr(topic.record, "session"):
            ours = self.session.encode() in data
        else:
            ours = self.config.backend == "sim" or STAMP.unpack_from(data)[0] + 1 > self._launched
        if ours:
            self._recording.write_raw(topic, index, data, self.stamp())

    def _on_status(self, status: Status) -> None:
        self._status, self._planner_heard = status, self.steady()
        self._console.show(status)
        if status.phase in OUTCOMES:
            self._deadline = min(self._deadline, self.steady() + DRAIN_S)

    def interrupt(self) -> None:
        """Record on for a moment, which shows whether the other nodes are ending too."""
        self._deadline = min(self._deadline, self.steady() + LINGER_S)

    def _finish_when_due(self) -> None:
        if self.steady() < self._deadline or self.exit_status is not None:
            return
        self._console.close()
        if self._status.phase not in OUTCOMES:
            if self.steady() - self._planner_heard < LINGER_S / 2:  # the search goes on without us
                self._recording.close()
                self.exit_status = 1
                return
            phase, reason = interruption(self.scratch)
            self._status = self._status._replace(phase=phase, reason=reason)
            self._recording.write(topics.STATUS, 0, self._status, self.stamp())
        self._recording.close()
        self.exit_status = write_results(self.folder, self._status)


if __name__ == "__main__":
    run(RecorderNode)
