"""The console node: a live page with the operator's controls. No other node needs it."""

import json
import math
import os
import threading
import time
import webbrowser
from functools import partial
from pathlib import Path
from typing import Any

from beluga_mab.bringup.console_address import ConsoleAddress
from beluga_mab.bringup.graph import CONSOLE_VARIABLE
from beluga_mab.common import topics
from beluga_mab.common.errors import InputError
from beluga_mab.common.records import Health, Level, Status
from beluga_mab.components.settings import ConsoleNodeSettings
from beluga_mab.console.live import LiveView
from beluga_mab.console.requests import Controls, Requests
from beluga_mab.console.server import Server
from beluga_mab.nodes.base import BelugaNode
from beluga_mab.nodes.console_cameras import CameraFeed
from beluga_mab.nodes.console_controls import RosControls
from beluga_mab.nodes.latest import Latest
from beluga_mab.nodes.parameters import fixed_parameter
from beluga_mab.nodes.probe_topics import ProbeSubscriber
from beluga_mab.nodes.process import run
from beluga_mab.perception.camera import Camera
from beluga_mab.perception.camera_files import load_cameras
from beluga_mab.perception.settings import MAX_CAMERAS

PERIOD_S, SEEK_PERIOD_S = 0.08, 0.5
LINGER_S = 10.0
"""How long the streams are still followed once no page is open, so that a reload loses no path."""

_OF_THE_SEARCH = (
    *(topics.ARMS, topics.SOURCE, topics.BELIEF, topics.MASKED),
    *(topics.EVENTS, topics.PARAMETERS),
)
_OPENED = "console_opened"


class ConsoleNode(BelugaNode[ConsoleNodeSettings]):
    """One for the whole search. `stage` says what kind of launch it serves.

    That is `search`, `replay`, or one of `setup`'s: `bench`, where the console has the boards to
    itself, and `drive`. `lab` is the folder that `setup` writes.
    """

    def __init__(self) -> None:
        super().__init__("console", ConsoleNodeSettings)
        settings, stage, lab = self.settings, self._stage, self._lab
        self._view = LiveView(settings, [] if stage == "bench" else self._cameras(), self.steady)
        self._streams = self._follow()
        self._feed = self._camera_feed()
        self._bench = None
        controls: Controls | None = None
        if stage == "bench":
            from beluga_mab.nodes.console_bench import Bench

            controls = self._bench = Bench(self, Path(lab), self._feed.frames)
        elif stage != "replay":
            controls = RosControls(self)
        guide = self._bench and self._bench.guide
        given = os.environ.get(CONSOLE_VARIABLE)
        address = ConsoleAddress.from_text(given) if given else None
        address = address or ConsoleAddress.fresh(settings.console_port)
        self._server = Server(
            address,
            new_requests=partial(
                Requests, controls, settings.vehicles, guide.actions if guide else {}
            ),
            frames=self._feed.frames,
            find_file=guide.lab.find_file if guide else lambda _: None,
        )
        self._launch = {"stage": stage, "simulated": self.simulated, "name": self.root or "/"}
        self._launch["session"] = self.provenance.session
        self._phase = ""
        self._due = self._sought = self._watched = -math.inf
        self._announce(address)

    def configure(self, given: dict[str, Any]) -> ConsoleNodeSettings:
        """Take also the parameters that only a launch sets."""
        self._stage = fixed_parameter(self, "stage", "search", "The kind of launch")
        self._lab = fixed_parameter(self, "lab", "", "The folder that `setup` writes")
        return super().configure(given)

    def _cameras(self) -> list[Camera]:
        if not (self.simulated or self.settings.tracker.cameras):
            return []
        try:
            return load_cameras(self.settings.tracker)
        except InputError:  # a replay, away from the machine that has the files
            return []

    def _camera_feed(self) -> CameraFeed:
        """Frames are too large for a node without shared memory, as a search's console is."""
        plain = [topics.COMPRESSED, topics.IMAGE]
        if self._stage == "bench":
            return CameraFeed(self, MAX_CAMERAS, plain[::-1], infos=True)
        kinds = [topics.CAMERA_OVERLAY, *plain * (self._stage == "replay")]
        return CameraFeed(self, self.settings.cameras, kinds, infos=False)

    def _follow(self) -> list[Latest]:
        """Listen to what is rare, and return the streams, which only an open page needs."""
        take, vehicles = self._view.take, range(self.settings.vehicles)
        if self._stage == "bench":  # in a rehearsal, the truth stands in for the user's eyes
            kinds = [topics.TRUTH, topics.MOTORS] * self.simulated
            return [Latest(self, kind, vehicle) for kind in kinds for vehicle in vehicles]
        self.listen(topics.STATUS, 0, self._on_status)
        for topic in _OF_THE_SEARCH:
            self.listen(topic, 0, partial(take, 0))
        for vehicle in vehicles:
            self.listen(topics.WAYPOINT, vehicle, partial(take, vehicle))
            self.listen(topics.READING, vehicle, partial(take, vehicle))
        replay = self._stage == "replay"
        self.listen(
            topics.REPLAYED_DIAGNOSTICS if replay else topics.DIAGNOSTICS, 0, self._on_health
        )
        if self.settings.sensor.topic:
            ProbeSubscriber(self, lambda at, it: take(at.vehicle, float(getattr(it, at.field))))
        kinds = [topics.ODOMETRY, topics.COMMAND]
        streams = [Latest(self, kind, vehicle) for kind in kinds for vehicle in vehicles]
        return [*streams, Latest(self, topics.CAMERAS)]

    def _on_status(self, status: Status) -> None:
        self._view.take(0, status)
        if status.phase != self._phase:
            self._phase, self._due = status.phase, -math.inf

    def _on_health(self, report: Any) -> None:
        for part in report.status:
            if self._stage == "replay" or self.provenance.is_signed(part.hardware_id.encode()):
                values = tuple((pair.key, pair.value) for pair in part.values)
                level = Level(min(part.level[0], Level.ERROR))
                self._view.take(0, Health(part.name, level, part.message, values))

    def _announce(self, address: ConsoleAddress) -> None:
        print(f"console: {address.url}", flush=True)
        opened = self.scratch / _OPENED
        if self.settings.browser and not (self.launched and opened.exists()):
            threading.Thread(target=webbrowser.open, args=[address.url], daemon=True).start()
            if self.launched:
                opened.touch()

    def work(self) -> float:
        """Give the pages their news by the real clock, however slow a simulation is."""
        now = time.monotonic()
        if now >= self._due:
            self._due = now + PERIOD_S
            if self._bench:
                self._bench.work()
            if self._server.is_watched:
                self._watched = now
            if now - self._sought > SEEK_PERIOD_S:
                self._sought = now
                self._feed.seek()
                for stream in self._streams:
                    stream.switch(now - self._watched < LINGER_S)
            self._feed.feed()
            if now - self._watched < LINGER_S:
                self._show()
        return max(self._due - time.monotonic(), 0.0)

    def _show(self, **ending: Any) -> None:
        for stream in self._streams:
            stream.take_record(self._view.take)
        launch = self._launch | {"cameras": self._feed.frames.present} | ending
        sections = self._view.sections(final=bool(ending)) | {"launch": json.dumps(launch)}
        if self._bench:
            sections["guide"] = self._bench.guide.section()
        self._server.show(sections)

    def close(self) -> None:
        """Tell the pages that this is an end, and no accident."""
        if self._bench:
            self._bench.close()
        report = self.folder / "report.html"
        written = self.launched and self._stage in ("search", "drive") and report.exists()
        goes_on = self._bench.guide.lab.notes["next"] if self._bench else self._lab
        self._show(ended=True, goesOn=bool(goes_on), report=str(report) if written else "")
        self._server.close()


if __name__ == "__main__":
    run(ConsoleNode)
