"""The recorder node: writes the bag, shows progress, and ends the graph with the report."""

import json
from functools import partial
from pathlib import Path

from beluga_mab.analysis.bag_reader import locate
from beluga_mab.analysis.storage import BagTopic
from beluga_mab.bringup.graph import FINISHING
from beluga_mab.bringup.launch_plan import interruption
from beluga_mab.common import topics
from beluga_mab.common.inputs import read_inputs
from beluga_mab.common.records import Parameters
from beluga_mab.common.source import Source
from beluga_mab.common.topics import Topic
from beluga_mab.components.recorder import Recorder, recorded_topics
from beluga_mab.components.settings import RecorderNodeSettings
from beluga_mab.mission.arguments import read_config
from beluga_mab.mission.conclusion import Conclusion
from beluga_mab.mission.folder import stored_config
from beluga_mab.mission.progress_display import ProgressDisplay
from beluga_mab.mission.results import write_results
from beluga_mab.nodes.base import BelugaNode
from beluga_mab.nodes.probe_topics import ProbeSubscriber, ProbeTopic
from beluga_mab.nodes.process import run
from beluga_mab.nodes.raw_subscription import listen_raw

FLUSH_PERIOD_S = 1.0


class RecorderNode(BelugaNode[RecorderNodeSettings]):
    """Stores messages as they come off the wire. Alone, it waits for a planner's folder."""

    def __init__(self) -> None:
        super().__init__("recorder", RecorderNodeSettings)
        self._recording = False
        self._planners_folder: str | None = None
        if self.launched:
            self._begin()
        else:
            self.get_logger().info(f"waiting for a planner under {self.root or '/'}")
            self.listen(topics.PARAMETERS, 0, self._on_parameters)

    def _on_parameters(self, parameters: Parameters) -> None:
        if parameters.node == "planner" and not self._recording:
            self._planners_folder = json.loads(parameters.values).get("out")

    def work(self) -> float:
        """Begin once there is a folder. An error in a callback would come with a traceback."""
        if self._planners_folder and not self._recording:
            self.folder = Path(self._planners_folder)
            self._begin()
        return super().work()

    def _begin(self) -> None:
        settings, inputs, self._recording = self.settings, read_inputs(self.folder), True
        self._config = config = read_config(self.folder)
        self._recorder = Recorder(self.folder, settings, namespace=self.root)
        self._display = ProgressDisplay()
        self._conclusion = Conclusion(
            self, self._recorder, self._display, patience=settings.patience
        )
        wanted = list(recorded_topics(settings.vehicles))
        if settings.record_images:
            kinds = topics.IMAGE, topics.COMPRESSED, topics.CAMERA_INFO
            wanted += [(kind, index) for kind in kinds for index in range(settings.cameras)]
        for topic, index in wanted:
            if topic not in (topics.CONFIG, topics.SOURCE, topics.ARMS):
                listen_raw(self, topic, index, partial(self._store, topic, index))
        self._publish_source = self.sender(topics.SOURCE)
        self._set_source(Source.from_json(inputs.source))
        if settings.sensor.topic:
            ProbeSubscriber(self, self._store_probe, raw=True)
        text = stored_config(self.folder, config)
        self.sender(topics.CONFIG)(text)
        self._recorder.write(topics.CONFIG, 0, text, self.stamp())
        arms = config.arms(inputs)
        self._recorder.write(topics.ARMS, 0, arms, self.stamp())
        self.report(lambda: [self._recorder.health()])
        self.every(FLUSH_PERIOD_S, self._recorder.flush)
        self.every(0.05, self._finish_when_due)

    def _store(self, topic: Topic, index: int, data: bytes) -> None:
        self._recorder.write(topic, index, data, self.stamp())

    def _set_source(self, source: Source) -> None:
        self._source = source
        self._publish_source(source.as_json())
        self._recorder.write(topics.SOURCE, 0, source.as_json(), self.stamp())

    def _store_probe(self, probe: ProbeTopic, data: bytes) -> None:
        """Keep every message of a real probe, wild and stale ones too, under its own name."""
        if probe.unit and not self._source.unit:
            self._set_source(self._source._replace(unit=probe.unit))
        if not locate(BagTopic(probe.name, probe.type)):  # else it is recorded as one of ours
            topic = Topic(probe.name, probe.type, "stream", None, "A real probe's messages")
            self._recorder.write(topic, 0, data, self.stamp())

    def interrupt(self) -> None:
        """End in order, if there is a bag."""
        if self._recording:
            self._conclusion.interrupt()
        else:
            super().interrupt()

    def _finish_when_due(self) -> None:
        conclusion = self._conclusion
        if self.exit_status is not None or not conclusion.is_due():
            return
        self._display.close()
        if conclusion.search_goes_on:
            self._recorder.close()
            self.exit_status = int(self.launched)
            return
        conclusion.settle(*interruption(self.scratch))
        if self.launched:  # the outcome goes by this file, since a launcher takes 3 for a crash
            (self.scratch / FINISHING).touch()
        self._recorder.close()
        self.exit_status = write_results(self.folder, self._config, conclusion.status)
        if self.launched:
            (self.scratch / FINISHING).write_text(str(self.exit_status))
            self.exit_status = 0


if __name__ == "__main__":
    run(RecorderNode)
