"""A search's settings as the nodes' ROS parameters, and a params file as its settings."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beluga_mab.bringup.parameter_values import from_ros, to_ros
from beluga_mab.common.errors import InputError
from beluga_mab.common.settings import Settings, nested
from beluga_mab.components import tracker
from beluga_mab.components.settings import SETTINGS_OF, key_of, name_of
from beluga_mab.mission import driver
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.config import Config
from beluga_mab.mission.inputs import prepare

OF_THE_LAUNCH = (
    "format rviz console network namespace respawn log_level params_file without per_vehicle"
)


@pytest.fixture
def load(tmp_path):
    def with_file(sections, *arguments, **options):
        if not isinstance(sections, str):
            sections = json.dumps({node: {"ros__parameters": v} for node, v in sections.items()})
        (tmp_path / "params.yaml").write_text(sections)
        return load_config([f"params_file:={tmp_path / 'params.yaml'}", *arguments], **options)

    return with_file


def test_every_setting_is_a_parameter_of_a_node_or_else_the_launchs_own():
    taken = {key for kind in SETTINGS_OF.values() for key in kind.declarations()}
    assert Config.declarations().keys() - taken == set(OF_THE_LAUNCH.split())
    for kind in SETTINGS_OF.values():
        assert all(key_of(kind, name_of(kind, key)) == key for key in kind.declarations())


@pytest.mark.parametrize("node", SETTINGS_OF)
def test_a_node_gets_its_settings_back_from_their_ros_values(node):
    odd = "field.keep_out:=[[1,0,0.5]]", "faults:=[{kind: snag, at: 1e-5}]", "noise_sd:=null"
    odd += "tracker.cameras:=/a/\udcff.yaml,/b/ü.yaml", "link.parameters:={gain: [1, 2]}"
    config, kind = load_config([*odd, "speed:=max", "world.reversed:=tail"]), SETTINGS_OF[node]
    sent = json.dumps({k: to_ros(v) for k, v in config.values(kind).items()}, ensure_ascii=False)
    values = {key: from_ros(key, value) for key, value in json.loads(sent.encode()).items()}
    assert kind.parse(nested(values)).values() == config.values(kind)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(max_size=8) | st.sampled_from(["none", " NULL", "[m]", '"', "{vehicle}/probe"]))
def test_text_stays_text(text):
    assert from_ros("sensor.unit", to_ros(text)) == text


@pytest.mark.parametrize(
    "node", ["controller", "/**/controller", "/**", "/sim/*/controller", "beluga1/controller"]
)
def test_a_gain_is_applied_and_recorded_however_its_node_is_named(load, node):
    config = load({node: {"Max_Speed": "0.1", "use_sim_time": True}})
    assert (config.control.max_speed, config.per_vehicle, config.params_file) == (0.1, {}, None)
    assert "max_speed: 0.1" in config.as_yaml()


def test_every_node_takes_parameters(load, tmp_path):
    config = load(
        {
            "/**/planner": {"steps": 7, "policy": "ucl", "field": {"table": "f.csv"}},
            "/**/tracker": {"memory": 2},
            "/**/estimator": {"gate": 6},
            "/**/bridge": {"baud": 115200},
            "/**/sensor": {"reach": 0.3},
            "/**/simulator": {"world.buoyancy": 0.2},
            "/**/recorder": {"record_images": True},
            "/**/visualizer": {"tank.radius": 4},
        }
    )
    assert (config.steps, config.policy, config.field.table) == (7, "ucl", tmp_path / "f.csv")
    assert (config.tracker.memory, config.estimator.gate, config.link.baud) == (2, 6, 115200)
    assert (config.sensor.reach, config.world.buoyancy, config.tank.radius) == (0.3, 0.2, 4)
    assert config.record_images


def test_one_vehicle_may_have_gains_of_its_own_and_config_yaml_keeps_them(load, tmp_path):
    sections = {"/**/controller": {"braking": 0.2}, "/**/beluga2/controller": {"max_speed": 0.1}}
    (tmp_path / "config.yaml").write_text(load(sections, "vehicles:=2").as_yaml())
    config = load_config([f"config:={tmp_path}"])
    gains = [config.of_vehicle(vehicle).control for vehicle in range(2)]
    assert [(each.braking, each.max_speed) for each in gains] == [(0.2, 0.5), (0.2, 0.1)]


def test_an_argument_overrides_a_params_file_and_that_a_config_file(load):
    config = load({"planner": {"steps": 7, "policy": "ucb"}}, "config:=thesis", "steps:=9")
    assert (config.steps, config.policy) == (9, "ucb")


def test_a_later_value_for_the_team_replaces_an_earlier_one_for_a_vehicle(load, tmp_path):
    def speeds(config):
        return [config.of_vehicle(vehicle).control.max_speed for vehicle in range(config.vehicles)]

    sections = {"/**/controller": {"max_speed": 0.3}, "/**/beluga2/controller": {"max_speed": 0.1}}
    assert speeds(load(sections)) == [0.3]
    assert speeds(load(sections, "vehicles:=2")) == [0.3, 0.1]
    assert speeds(load(sections, "vehicles:=2", "control.max_speed:=0.05")) == [0.05, 0.05]
    (tmp_path / "config.yaml").write_text(load(sections, "vehicles:=2").as_yaml())
    for earlier in (f"config:={tmp_path}", f"resume:={tmp_path}"):
        assert speeds(load_config([earlier, "control.max_speed:=0.05"])) == [0.05, 0.05]
        assert speeds(load({"/**": {"max_speed": 0.2}}, earlier)) == [0.2, 0.2]


def test_each_bridge_may_name_its_port_and_a_dump_is_a_params_file(load):
    sections = {f"/tank/beluga{n}/bridge": {"port": f"board{n}"} for n in (2, 1)}
    sections["/tank/beluga1/bridge"] |= {"config": "", "vehicle": 0, "use_sim_time": False}
    sections["my_controller"] = {"gain": 3}
    assert load(sections, "backend:=tank", "vehicles:=2").port == ("board1", "board2")
    with pytest.raises(InputError, match="use_sim_time: the tank runs on real time"):
        load({"/**": {"use_sim_time": True}}, "backend:=tank", "port:=board")


def test_a_pushed_namespace_holds_a_relative_one(load):
    assert load_config([], within="/lab").root == "/lab/sim"
    assert load_config(["namespace:=/own"], within="/lab").root == "/own"
    config = load({"/lab/pool/planner": {"steps": 3}}, "namespace:=pool", within="/lab")
    assert (config.root, config.steps) == ("/lab/pool", 3)


def test_a_section_for_someone_elses_node_is_named_and_passed_over(load, capsys):
    assert load({"/camera1/usb_cam": {"framerate": 30}, "planner": {"steps": 2}}).steps == 2
    assert "/camera1/usb_cam is no node of this search" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("sections", "cause"),
    [
        ("max_speed: 0.1", "max_speed: expected a node's name"),
        ({"/**": {"max_speed": 0.1, "controller": {"ros__parameters": {}}}}, "inside another"),
        ({"/tank/beluga1/controller": {"max_speed": 0.1}}, "no node is called /tank/beluga1/"),
        ({"/**/planer": {"steps": 3}}, r"write /\*\*/planner"),
        ({"/**/planner": {"stesp": 3}}, "'stesp'; did you mean 'steps'"),
        ({"/**/tracker": {"max_speed": 0.1}}, "/tracker: there is no parameter 'max_speed'"),
        ({"/**/controller": {"max_speed": 9}}, "max_speed: should be less than"),
        ({"/**/beluga2/controller": {"max_speed": 9}}, "beluga2.control: max_speed: should be"),
        ({"/**/beluga2/controller": {"safety.wall_margin": 1}}, "only some vehicles"),
        ({"planner": {"seed": 1}, "sensor": {"seed": 2}}, "seed is the same for every node"),
        ({"planner": {"backend": "tank"}}, "give it as backend:=tank"),
    ],
)
def test_what_would_not_be_flown_is_refused_by_name(load, sections, cause):
    with pytest.raises(InputError, match=cause):
        load(sections, "vehicles:=2")


@pytest.mark.parametrize(
    "arguments",
    ["vehicles:=2 steps:=2 dwell:=0", "vision:=ideal policy:=find steps:=12 world.probe_lag:=1"],
)
def test_a_component_reads_no_key_that_its_node_does_not_take(arguments, monkeypatch, tmp_path):
    """On the graph such a key would quietly have its default. Here it is not there at all."""

    def confined(component, kind):
        def make(first, config, *others, **options):
            own = kind.parse(nested(config.values(kind)))
            for name, group in own:
                for key in list(vars(group)) if isinstance(group, Settings) else ():
                    if f"{name}.{key}" not in kind.declarations():
                        del vars(group)[key]
            return component(first, own, *others, **options)

        return make

    classes = {node.title(): (driver, kind) for node, kind in SETTINGS_OF.items()}
    classes |= {"VirtualField": classes["Sensor"]}
    classes |= {"TrackerComponent": (tracker, classes.pop("Tracker")[1])}
    del classes["Visualizer"]  # the recorder draws with the same settings
    del classes["Console"]  # it runs only on the graph
    for name, (module, kind) in classes.items():
        monkeypatch.setattr(module, name, confined(getattr(module, name), kind))
    mission = driver.Mission(*prepare(load_config(arguments.split())), folder=tmp_path)
    while not mission.ended:
        mission.step()
    mission.close()
    assert mission.planner.status.phase == "completed"
