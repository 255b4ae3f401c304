import numpy as np
import pytest

from beluga_mab.analysis.summary import summarise
from beluga_mab.common.records import RATE
from beluga_mab.mission import driver
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.driver import Mission
from beluga_mab.mission.inputs import prepare
from beluga_mab.sensing.real_probes import RealProbes


class Flight(Mission):
    """A mission with what tests ask of it."""

    def run(self, seconds=2000.0, until=lambda: False):
        for _ in range(round(seconds * RATE)):
            if self.ended or until():
                break
            self.step()
        return self

    def motors(self, vehicle=0):
        output = self.tank.boards[vehicle].output(self.tank.elapsed)
        return abs(output.thrust) + abs(output.vertical)

    @property
    def status(self):
        return self.planner.status

    @property
    def summary(self):
        return summarise(self.log)

    def warnings(self, about):
        return [warning for warning in self.summary["warnings"] if about in warning]


@pytest.fixture
def flight():
    def make(*arguments, **options):
        config, inputs = prepare(load_config(["vision:=ideal", *arguments]))
        return Flight(config, inputs, **options)

    return make


@pytest.fixture
def route(tmp_path):
    """The arguments that send a search through the places given, as (x, y)."""

    def write(*places):
        path = tmp_path / "route.csv"
        path.write_text("x,y\n" + "".join(f"{x},{y}\n" for x, y in places))
        return "policy:=sequence", f"sequence:={path}"

    return write


@pytest.fixture
def table(tmp_path):
    """The argument for a field with `function(x, y)` on a grid over the unit square."""

    def write(function, side=15, heading="value"):
        axis = np.linspace(0, 1, side)
        rows = "".join(f"{x},{y},{function(x, y)}\n" for x in axis for y in axis)
        (tmp_path / "field.csv").write_text(f"x,y,{heading}\n{rows}")
        return f"field:={tmp_path / 'field.csv'}"

    return write


@pytest.fixture
def slope(table):
    return table(lambda x, y: 20 + x, side=8, heading="temperature (°C)")


@pytest.fixture
def real_probes(monkeypatch):
    """Has `send(instrument, mission's bus)` called at 10 Hz, in place of the probes' topics."""

    def connect(send):
        def instrument(bus, config, *_):
            probes = RealProbes(bus, config)
            bus.every(0.1, lambda: send(probes, bus))
            return probes

        monkeypatch.setattr(driver, "VirtualField", instrument)

    return connect
