"""What ./run does about system packages, on a PATH of stand-ins, and when it builds again."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BASH = shutil.which("bash")
TOOLS = ("cat", "chmod", "cksum", "cp", "dirname", "find", "flock", "mkdir", "sh", "sort")
APT_GET = """
echo "apt-get $*" >>"$HOME/calls"
[ "$1" = install ] || exit 0
for name in cmake make; do
  case " $* " in *" $name "*) : >"$HOME/bin/$name"; chmod +x "$HOME/bin/$name" ;; esac
done
"""
PYTHON = """
case "$1 $2" in
  "-m venv") mkdir -p "$3/bin"; cp "$HOME/bin/uv" "$3/bin/uv"; cp "$HOME/bin/pip" "$3/bin/python" ;;
  *sys.executable*) echo "python-chosen-in-$PWD" ;;
esac
"""
SUDO = 'echo sudo >>"$HOME/calls"; exec "$@"'


class Machine:
    """A copy of the set-up scripts, and a PATH with no Python, compiler or package manager."""

    def __init__(self, home):
        self.home, self.checkout = home, home / "checkout"
        shutil.copytree(ROOT / "tools", self.checkout / "tools")
        for name in ("run", ".python-version", "constraints.txt"):
            shutil.copy(ROOT / name, self.checkout)
        (home / "calls").touch()
        (home / "bin").mkdir()
        for name in TOOLS:
            (home / "bin" / name).symlink_to(shutil.which(name))
        self.add("id", "echo 0")

    def add(self, name, script):
        (program := self.home / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)

    def bash(self, *words, **variables):
        environment = {"PATH": self.home / "bin", "HOME": self.home, **variables}
        return subprocess.run(
            [BASH, *words], cwd=self.checkout, env=environment, capture_output=True, text=True
        )

    def call(self, code, **variables):
        start = "set -euo pipefail; root=$PWD; source tools/environment.sh"
        return self.bash("-c", f"{start}; {code}", **variables)

    @property
    def calls(self):
        return (self.home / "calls").read_text().splitlines()


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.mark.parametrize(("user", "first"), [(0, []), (1000, ["sudo"])])
def test_missing_packages_are_named_and_installed_once(machine, user, first):
    for name, script in {"id": f"echo {user}", "apt-get": APT_GET, "sudo": SUDO, "c++": ""}.items():
        machine.add(name, script)
    done = machine.call("require_packages cmake g++ make; require_packages cmake g++ make")
    assert (done.returncode, done.stdout) == (0, "")
    assert "missing system packages: cmake make\n" in done.stderr
    *before, update, install = machine.calls
    assert before == first and update.startswith("apt-get update")
    assert install.startswith("apt-get install -y") and install.endswith(" cmake make")


@pytest.mark.parametrize(
    ("programs", "advice"),
    [
        ({}, "there is no apt-get here"),
        ({"id": "echo 1000", "apt-get": APT_GET}, "no sudo here; as root, run: apt-get update &&"),
        ({"id": "echo 1000", "apt-get": APT_GET, "sudo": "exit 1"}, "apt-get install cmake"),
        ({"apt-get": "exit 100"}, "could not install them"),
        ({"apt-get": "exit 0"}, "still cannot find what cmake should provide"),
    ],
)
def test_packages_that_cannot_be_installed_end_the_command(machine, programs, advice):
    for name, script in programs.items():
        machine.add(name, script)
    done = machine.call("require_packages cmake; echo went on")
    assert (done.returncode, done.stdout, machine.calls) == (2, "", [])
    assert "missing system packages: cmake\n" in done.stderr and advice in done.stderr


def test_one_unreachable_source_does_not_stop_the_installation(machine):
    machine.add("apt-get", f'[ "$1" = update ] && exit 100\n{APT_GET}')
    assert machine.call("require_packages cmake").returncode == 0


@pytest.mark.parametrize(
    ("command", "packages"),
    [
        ("--help", "python3\n"),
        ("simulate", "python3 python3-venv\n"),
        ("search", "python3 python3-venv python3-dev cmake g++ make\n"),
        ("test", "python3 python3-venv python3-dev cmake g++ make gcc-avr "),
    ],
)
def test_a_command_asks_at_once_for_all_that_it_needs(machine, command, packages):
    done = machine.bash("run", command)
    assert done.returncode == 2 and f"missing system packages: {packages}" in done.stderr


@pytest.mark.parametrize(("system", "wanted"), [("debian", True), ("ubuntu", False)])
def test_ubuntus_chromium_package_is_not_installed(machine, system, wanted):
    (machine.home / "os-release").write_text(f"ID={system}\n")
    done = machine.call("os_release=~/os-release; use_test_tools")
    assert "gcc-avr" in done.stderr and ("chromium" in done.stderr) == wanted


def test_help_runs_on_the_distribution_s_python_which_may_be_older_than_ours():
    if not shutil.which("python3", path="/usr/bin"):
        pytest.skip("this system's packages include no Python")
    done = subprocess.run(
        [ROOT / "run", "--help"], env={"PATH": "/usr/bin:/bin"}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "Fly a search on the ROS 2 graph" in done.stdout


def test_a_workspace_needs_ros_and_colcon(machine):
    assert "source ROS 2 first" in machine.bash("run", "colcon", "build").stderr
    done = machine.bash("run", "colcon", "build", ROS_DISTRO="jazzy")
    assert "python3-colcon-common-extensions" in done.stderr


@pytest.fixture
def with_python(machine):
    for name, script in {"python3": PYTHON, "pip": "", "uv": 'echo "$*" >>"$HOME/calls"'}.items():
        machine.add(name, script)
    return machine


def test_the_environment_is_made_afresh_for_each_python_version(with_python):
    left = with_python.checkout / ".venv/lib/left"
    for version, kept in [("3.13", False), ("3.13", True), ("3.14", False)]:
        left.parent.mkdir(parents=True, exist_ok=True)
        left.touch()
        (with_python.checkout / ".python-version").write_text(f"{version}\n")
        assert with_python.call("use_core").returncode == 0
        made, installed = with_python.calls[-2:]
        assert f"--python {version} " in made and "--editable" in installed
        assert left.exists() == kept
    assert len(with_python.calls) == 4


def test_a_sourced_ros_keeps_the_python_that_is_in_use_outside_the_checkout(with_python):
    assert with_python.call("use_core", ROS_DISTRO="jazzy").returncode == 0
    assert "--python python-chosen-in-/ --system-site-packages" in with_python.calls[0]


def test_a_python_that_cannot_be_had_is_named_and_tried_again(with_python):
    with_python.add("uv", "exit 2")
    for _ in range(2):
        done = with_python.call("use_core")
        assert done.returncode == 2 and "could not get Python 3.14" in done.stderr


@pytest.mark.parametrize("sourced", [{}, {"ROS_DISTRO": "jazzy"}])
def test_other_ros_packages_stay_on_the_path(machine, sourced):
    built = "once() { :; }; is_done() { :; }"
    code = f"{built}; use_ros; echo $AMENT_PREFIX_PATH"
    prefixes = machine.call(code, AMENT_PREFIX_PATH="/lab:/cameras", **sourced).stdout.split(":")
    assert prefixes[0].endswith("colcon/install") and prefixes[-2:] == ["/lab", "/cameras\n"]


def test_the_build_follows_every_file_that_cmake_reads(machine):
    def digest_with(name, text):
        (path := machine.checkout / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return machine.call("build_digest").stdout

    names = ("action/A.action", "urdf/a.urdf", "launch/a.py", "msg/A.msg", "tools/a/b.in")
    digests = [digest_with(name, text) for name in (*names, "package.xml") for text in "ab"]
    assert len(set(digests)) == len(digests)
    assert digest_with("launch/__pycache__/a.pyc", "") == digest_with("src/a.py", "") == digests[-1]
