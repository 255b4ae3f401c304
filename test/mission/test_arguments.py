import pytest

from beluga_mab.common import topics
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


@pytest.mark.parametrize("policy", ["adaptive_ucl", "find", "map", "lawnmower"])
@pytest.mark.parametrize(("words", "noise"), [([], 0.12), (["sensor.noise_sd:=0.01"], 0.01)])
def test_the_planner_is_told_nothing_about_a_table(table, policy, words, noise):
    field = table(lambda x, y: 18 + 0.2 * x, side=2)
    config, _ = prepare(load_config([field, f"policy:={policy}", *words]))
    assert (config.prior_mean, config.prior_sd, config.noise_sd) == (None, None, None)
    assert config.sensor.noise_sd == pytest.approx(noise)


def test_a_policy_that_cannot_learn_is_given_a_tables_scale_and_that_is_said(table, capsys):
    field = table(lambda x, y: 18 + 0.2 * x, side=2)
    config, inputs = prepare(load_config([field, "policy:=ucl", "prior_sd:=1"]))
    assert (config.prior_mean, config.prior_sd, config.noise_sd) == pytest.approx((18.1, 1, 0.12))
    said = "given noise_sd 0.12, prior_mean 18.1, from the table's true values"
    assert said in capsys.readouterr().err
    assert said in inputs.source


def test_the_default_problem_is_the_thesiss():
    config, _ = prepare(load_config([]))
    assert (config.prior_mean, config.prior_sd, config.noise_sd) == (75, 20, 30)


@pytest.mark.parametrize("policy", ["adaptive_ucl", "find"])
def test_a_stated_correlation_is_used_and_an_unstated_one_is_learnt(flight, tmp_path, policy):
    def belief(*words):
        config, _ = prepare(load_config([f"policy:={policy}", "steps:=5", *words]))
        (tmp_path / "stored.yaml").write_text(config.as_yaml())
        return flight(f"config:={tmp_path / 'stored.yaml'}").run().log.last(topics.BELIEF)

    stated = belief("length_scale:=0.7")
    assert stated.length_scale == pytest.approx(0.7)
    assert belief().length_scale != pytest.approx(5.0)
    assert belief("length_scale:=0.7", "kernel:=squared_exponential").sd != stated.sd


@pytest.mark.parametrize(
    ("text", "scale"),
    [
        ("format: 1\npolicy: adaptive_ucl", None),
        ("format: 2", None),
        ("format: 2\npolicy: ucl", 2),
        ("format: 2\npolicy: lawnmower\nnoise_sd: null", None),
        ("format: 3", 2),
        ("policy: adaptive_ucl", 2),
    ],
)
def test_a_length_scale_that_was_stored_while_it_was_ignored_still_is(tmp_path, text, scale):
    config, _ = prepare(from_file(tmp_path, f"{text}\nlength_scale: 2\nkernel: matern32\n"))
    options = config.search_options()
    assert (options["length_scale"], options["kernel"]) == (scale, scale and "matern32")


@pytest.mark.parametrize(("first", "then", "scale"), [("find", "ucl", 5), ("ucl", "find", None)])
def test_a_stored_configuration_serves_another_policy(tmp_path, first, then, scale):
    stored = prepare(load_config([f"policy:={first}"]))[0].as_yaml()
    config, _ = prepare(from_file(tmp_path, stored, f"policy:={then}"))
    assert config.search_options()["length_scale"] == scale


def test_nothing_is_assumed_about_a_real_sensor():
    config, inputs = prepare(load_config(["sensor:=/temperature"]))
    assert (config.prior_mean, config.prior_sd, config.noise_sd, inputs.values) == (*[None] * 3, [])
    with pytest.raises(InputError, match="noise_sd"):
        prepare(load_config(["sensor:=/temperature", "policy:=ucl"]))


def test_the_documented_arguments_are_declared():
    names = "backend port config policy length_scale field field_length_scale steps seed dwell"
    names += " controller vehicles vision speed rviz network resume out namespace params_file"
    assert {*names.split(), "log_level", "autostart"} <= describe_arguments().keys()
