from pathlib import Path

import pytest

from beluga_mab.common.errors import InputError
from beluga_mab.study import catalogue
from beluga_mab.study.problem import prepare
from beluga_mab.study.study import read_study

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def problems(tmp_path):
    def read(text):
        (tmp_path / "study.yaml").write_text(text)
        return prepare(read_study(tmp_path / "study.yaml").cells)

    return read


def test_every_list_multiplies_the_grid(problems):
    found = problems(
        "noise_sd: [1e1, 30]\nfield: {length_scale: 2, kernel: matern32}\n"
        "policies: [ucb, {policy: ucl, length_scale_ratio: [1, 3]}]"
    )
    told = [(p.policy.policy, p.policy.length_scale, p.policy.noise_sd) for p in found]
    assert told[:4] == [("ucb", 2, 10), ("ucl", 2, 10), ("ucl", 6, 10), ("ucb", 2, 30)]
    assert {problem.policy.kernel for problem in found} == {"matern32"}
    assert len({problem.key() for problem in found}) == 6


def test_layouts(problems, tmp_path):
    (tmp_path / "p.csv").write_text("x,y\n0,0\n5,1\n")
    found = problems("policy: ucl\nlayout: [line, disc, rectangle, volume, {table: p.csv}]")
    assert [p.points.shape for p in found] == [(7, 1), (37, 3), (49, 2), (147, 3), (2, 2)]


def test_a_measured_field_sets_the_priors_and_the_key(problems, tmp_path):
    (tmp_path / "f.csv").write_text("x,y,value\n0,0,10\n1,0,20\n")
    (first,) = problems("policy: ucl\nfield: f.csv")
    assert (first.policy.prior_mean, first.policy.prior_sd) == (15, 4)
    (tmp_path / "f.csv").write_text("x,y,value\n0,0,20\n1,0,10\n")
    assert problems("policy: ucl\nfield: f.csv")[0].key() != first.key()


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.yaml")), ids=lambda path: path.name)
def test_the_examples_are_valid(path):
    assert len(prepare(read_study(path).cells)) > 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no `policies`"),
        ("policy: ucl\ntrails: 5", "did you mean 'trials'"),
        ("policy: ucl\nsteps: []", "steps is an empty list"),
        ("policy: ucl\nsteps: 1e9", "steps"),
        ("policy: ucl\npolicies: [ucb]", "twice"),
        ("policy: ucll", "did you mean 'ucl'"),
        ("policy: {policy: ucl, noise_sd: null}", "ucl needs noise_sd"),
        ("policy: sequence", "go together"),
        ("policy: ucl\nlayout: {spacing: 0.0001}", "million"),
        ("policy: ucl\nlayout: {spacing: 0.005}\nsteps: 5000", "holds samples"),
        ("policy: ucl\nmission: {controller: thesis}", "fly: true"),
        ("policy: ucl\nsteps: null", "`steps` or a `time_budget`"),
        ("policy: ucl\ntime_budget: 5\ndwell: 30", "too short for one dwell"),
        ("policy: ucl\ntime_budget: 5\ndwell: 0", "give `steps` too"),
        ("policy: ucl\nnoise_sd: 1\nnoise_share: 0.1", "not both"),
        ("policy: ucl\nfield: plum", "no field 'plum'; use branin"),
        ("policy: ucl\nfield: {function: plume, sd: 3}", "standardise: true"),
        ("policy: ucl\nfield: {function: plume, table: f.csv}", "`table` has no effect"),
        ("policy: ucl\nfield: absent.py:f", "field .*absent.py:f: there is no file"),
        ("policy: ucl\nlayout: {spacing: 0.05}\nprobe_lag: 1", "at most 5,000 arms"),
        ("policy: ucl\nsteps: [1, 2]\naxis: noise_sd", "these have: steps"),
        ("policy: ucl\nformat: 2", "format"),
        ("policy: &a [*a]", "itself"),
        (f"policy: ucl\nseed: {list(range(200))}\nsteps: {list(range(1, 99))}", "10,000 cells"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(problems, text, message):
    with pytest.raises(InputError, match=message):
        problems(text)


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(InputError, match="did you mean 'sweep'"):
        catalogue.find("swep")
