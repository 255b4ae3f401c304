import pytest

from beluga_mab.common.errors import InputError
from beluga_mab.mission.arguments import describe_arguments, load_config
from beluga_mab.mission.inputs import prepare


def from_file(folder, text, *arguments, encoding="utf-8"):
    (folder / "c.yaml").write_text(text, encoding=encoding)
    return load_config([f"config:={folder / 'c.yaml'}", *arguments])


@pytest.mark.parametrize(
    ("text", "value"), [("600", 600.0), ("1e-3", 0.001), ("1.0e-3", 0.001), ("0.00001", 1e-5)]
)
def test_a_float_is_the_same_by_every_route(tmp_path, text, value):
    typed = load_config([f"control.thesis_height_p:={text}"])
    filed = from_file(tmp_path, f"control:\n  thesis_height_p: {text}\n")
    again = from_file(tmp_path, typed.as_yaml())
    for config in (typed, filed, again):
        assert config.control.thesis_height_p == value
        assert isinstance(config.control.thesis_height_p, float)


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("lenght_scale:=5", "unknown key 'lenght_scale'; did you mean 'length_scale'"),
        ("control.heigth_p:=5", "control: unknown key 'heigth_p'; did you mean 'height_p'"),
        ("dwell:=nan", "dwell: should be a finite number"),
        ("estimator.height_sd:=-1", "estimator.height_sd: should be greater than 0"),
        ("vehicles:=5", "vehicles: should be less than or equal to 4"),
        ("policy:=ucll", "did you mean 'ucl'"),
        ("speed:=fast", "speed: .*max"),
        ("steps=5", "not of the form name:=value"),
        ("backend:=tank", "port: give 1"),
        ("port:=/dev/ttyACM0", "add backend:=tank"),
        ("config:=absent.yaml", "absent.yaml"),
        ("resume:=nowhere", "not a run's folder"),
        ("field.heights:=2.35", "field.heights: should be inside the geofence"),
        ("profile:=absent.yaml", "absent.yaml"),
        ("tracker.cameras:=absent.yaml", "absent.yaml"),
    ],
)
def test_a_bad_value_is_refused_by_its_key(argument, message):
    with pytest.raises(InputError, match=message):
        prepare(load_config([argument]))


def test_the_tank_cannot_start_itself():
    assert not load_config(["backend:=tank", "port:=a"]).starts_itself
    with pytest.raises(InputError, match="autostart"):
        load_config(["backend:=tank", "port:=a", "autostart:=true"])


def test_arguments_override_the_file_and_keep_its_other_keys(tmp_path):
    text = "# réglage\r\nSteps: 7\r\nField:\r\n  Spacing: 0.4\r\n  table: f.csv\r\n"
    config = from_file(tmp_path, text, "field_length_scale:=2", encoding="utf-16")
    assert (config.steps, config.field.spacing, config.field.length_scale) == (7, 0.4, 2.0)
    assert config.field.table == tmp_path / "f.csv"


def test_choices_may_be_in_any_letter_case_and_an_empty_file_is_refused(tmp_path):
    config = from_file(tmp_path, "policy: UCL\ncontroller: Thesis\nspeed: MAX\n")
    assert (config.policy, config.controller, config.speed) == ("ucl", "thesis", "max")
    with pytest.raises(InputError, match="is empty"):
        from_file(tmp_path, "# nothing\n")


def test_the_resolved_config_reads_back_unchanged(tmp_path):
    config, _ = prepare(load_config(["config:=thesis", "faults:=[{kind: snag, at: 3}]"]))
    assert (config.policy, config.controller, config.dwell) == ("ucl", "thesis", 0.0)
    assert from_file(tmp_path, config.as_yaml()).model_dump() == config.model_dump()


def test_noise_and_prior_follow_the_units_of_a_table(tmp_path):
    (tmp_path / "f.csv").write_text("x,y,value\n0,0,18.0\n1,0,18.2\n0,1,18.0\n1,1,18.2\n")
    config, inputs = prepare(load_config([f"field:={tmp_path / 'f.csv'}"]))
    assert len(inputs.points) == 4
    assert (config.prior_mean, config.noise_sd) == pytest.approx((18.1, 0.12))
    assert config.sensor.noise_sd == config.noise_sd


def test_nothing_is_assumed_about_a_real_sensor():
    config, inputs = prepare(load_config(["sensor:=/temperature"]))
    assert (config.prior_mean, config.prior_sd, config.noise_sd, inputs.values) == (*[None] * 3, [])
    with pytest.raises(InputError, match="noise_sd"):
        prepare(load_config(["sensor:=/temperature", "policy:=ucl"]))


def test_the_documented_arguments_are_declared():
    names = "backend port config policy length_scale field field_length_scale steps seed dwell"
    names += " controller vehicles vision speed rviz network resume out namespace params_file"
    assert {*names.split(), "log_level", "autostart"} <= describe_arguments().keys()
