# The Python environment and the colcon build behind ./run. Each step runs only when its inputs
# have changed, and speaks on standard error. With ROS 2 sourced, its rclpy replaces the wheels.

venv="$root/.venv${ROS_DISTRO:+-$ROS_DISTRO}"

unset PYTHONDONTWRITEBYTECODE  # without cached bytecode, every node takes seconds to start

say() { echo "beluga_mab: $*" >&2; }

fail() { say "$@"; exit 2; }

# once NAME INPUTS COMMAND...: run COMMAND unless it last succeeded with the same INPUTS.
once() {
  local stamp="$venv/.$1" inputs=$2
  shift 2
  [[ -f $stamp && $(<"$stamp") == "$inputs" ]] && return
  mkdir -p "$venv"
  (
    flock 9
    [[ -f $stamp && $(<"$stamp") == "$inputs" ]] && exit
    "$@" >&2
    echo "$inputs" >"$stamp"
  ) 9>"$venv/.setup-lock"
}

digest() { (cd "$root" && { echo "$root"; cat "$@"; } | cksum); }

requirements=$(digest pyproject.toml constraints.txt)

create_venv() {
  python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' || fail "needs Python 3.11 or newer"
  say "creating ${venv##*/}"
  python3 -m venv ${ROS_DISTRO:+--system-site-packages} "$venv" ||
    fail "cannot create an environment; install the system package python3-venv"
  "$venv/bin/python" -m pip install --quiet --constraint "$root/constraints.txt" uv
}

# A sourced ROS was compiled against its own NumPy, which must stay; the rest is resolved to suit.
pins() {
  if [[ -n ${ROS_DISTRO:-} ]]; then
    python3 -c 'import numpy; print("numpy==" + numpy.__version__)'
  else
    cat "$root/constraints.txt"
  fi
}

install_packages() {
  say "installing Python packages"
  pins >"$venv/pins.txt"
  (cd "$root" && "$venv/bin/python" -m uv pip install --quiet --python "$venv" \
    --constraint "$venv/pins.txt" "$@")
}

install_group() { once "$1" "$requirements" install_packages --group "$1"; }

use_core() {
  once venv "$root" create_venv
  once core "$requirements" install_packages --editable .
  export PATH="$venv/bin:$PATH"
}

build() {
  command -v cmake >/dev/null || fail "needs the system package cmake"
  command -v c++ >/dev/null && command -v make >/dev/null ||
    fail "needs a C++ compiler and make: the system package build-essential"
  python -c 'import os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")' 2>/dev/null ||
    fail "needs Python's headers: the system package python3-dev"
  [[ -n ${ROS_DISTRO:-} ]] || python "$root/tools/localise_wheels.py"
  say "building the messages with colcon"
  rm -rf "$venv/colcon"
  (cd "$root" && colcon --log-level error --log-base "$venv/colcon/log" build --paths . --merge-install \
    --symlink-install --build-base "$venv/colcon/build" --install-base "$venv/colcon/install" \
    --cmake-args -Wno-dev -DBUILD_TESTING=OFF "-DPython3_EXECUTABLE=$venv/bin/python")
}

use_ros() {
  use_core
  if [[ -z ${ROS_DISTRO:-} ]]; then
    install_group ros
    export AMENT_PREFIX_PATH="$venv"
  fi
  local inputs=(CMakeLists.txt package.xml constraints.txt tools/node.py.in "$root"/msg/*.msg)
  once build "$(digest "${inputs[@]}" "$root"/launch/*.py)" build
  # The source comes first, so that edits need no build; the build adds the messages.
  local prefix="$venv/colcon/install"
  local built=("$prefix"/lib/python3*/site-packages)
  export AMENT_PREFIX_PATH="$prefix:$AMENT_PREFIX_PATH"
  export LD_LIBRARY_PATH="$prefix/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
  export PYTHONPATH="$root/src:${built[0]}${PYTHONPATH:+:$PYTHONPATH}"
}
