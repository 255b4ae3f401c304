# The Python environment and the colcon build behind ./run. Each step runs only when its inputs
# have changed, and speaks on standard error. With ROS 2 sourced, its rclpy replaces the wheels.

venv="$root/.venv${ROS_DISTRO:+-$ROS_DISTRO}"

unset PYTHONDONTWRITEBYTECODE  # without cached bytecode, every node takes seconds to start

say() { echo "beluga_mab: $*" >&2; }

fail() { say "$@"; exit 2; }

source "$root/tools/system_packages.sh"

is_done() { [[ -f $venv/.$1 && $(<"$venv/.$1") == "$2" ]]; }

# once NAME INPUTS COMMAND...: run COMMAND unless it last succeeded with the same INPUTS.
once() {
  is_done "$1" "$2" && return
  mkdir -p "$venv"
  (
    flock 9
    is_done "$1" "$2" && exit
    "${@:3}" >&2
    echo "$2" >"$venv/.$1"
  ) 9>"$venv/.setup-lock"
}

# digest PATH...: a checksum of the checkout's place, and of the names and contents of these files.
digest() (
  cd "$root"
  { echo "$root"; find "$@" -name __pycache__ -prune -o -type f -exec cksum {} + 2>/dev/null || true; } |
    LC_ALL=C sort | cksum
)

build_digest() {
  digest .python-version CMakeLists.txt colcon.meta constraints.txt package.xml \
    action launch msg srv tools urdf
}

requirements=$(digest pyproject.toml constraints.txt)

# A sourced ROS runs only on the Python that it was built for. Otherwise the version is the one
# in .python-version, the newest that ROS's wheels support, which uv finds or downloads.
create_venv() {
  require_packages "${python_packages[@]}"
  local options=(--python "$(<"$root/.python-version")")
  if [[ -n ${ROS_DISTRO:-} ]]; then
    options=(--python "$(system_python -c 'import sys; print(sys.executable)')" --system-site-packages)
  fi
  say "creating ${venv##*/}"
  find "$venv" -mindepth 1 ! -name .setup-lock -delete  # it may have been made for another Python
  system_python -m venv "$venv/installer"
  "$venv/installer/bin/python" -m pip install --quiet --constraint "$root/constraints.txt" uv
  uv venv --seed --allow-existing "${options[@]}" "$venv" ||
    fail "could not get Python ${options[1]}; install it, and run this again"
}

uv() (cd "$root" && "$venv/installer/bin/uv" --quiet "$@")

# A sourced ROS was compiled against its own NumPy, which must stay; the rest is resolved to suit.
pins() {
  if [[ -n ${ROS_DISTRO:-} ]]; then
    system_python -c 'import numpy; print("numpy==" + numpy.__version__)'
  else
    cat "$root/constraints.txt"
  fi
}

install_packages() {
  say "installing Python packages"
  pins >"$venv/pins.txt"
  uv pip install --python "$venv" --constraint "$venv/pins.txt" "$@"
}

install_group() { once "$1" "$requirements" install_packages --group "$1"; }

use_core() {
  once venv "$(digest .python-version)" create_venv
  once core "$requirements" install_packages --editable .
  export PATH="$venv/bin:$PATH"
}

build() {
  if [[ -z ${ROS_DISTRO:-} ]]; then
    python "$root/tools/localise_wheels.py"
    export AMENT_PREFIX_PATH="$venv"  # the build must not rest on what happens to be sourced
  fi
  say "building the messages with colcon"
  rm -rf "$venv/colcon"
  (cd "$root" && colcon --log-level error --log-base "$venv/colcon/log" build --paths . --merge-install \
    --symlink-install --build-base "$venv/colcon/build" --install-base "$venv/colcon/install" \
    --cmake-args -Wno-dev -DBUILD_TESTING=OFF "-DPython3_EXECUTABLE=$venv/bin/python")
}

use_ros() {
  local inputs
  inputs=$(build_digest)
  is_done build "$inputs" || require_packages "${python_packages[@]}" "${build_packages[@]}"
  use_core
  if [[ -z ${ROS_DISTRO:-} ]]; then
    install_group ros
    export AMENT_PREFIX_PATH="$venv${AMENT_PREFIX_PATH:+:$AMENT_PREFIX_PATH}"
  fi
  once build "$inputs" build
  # The source comes first, so that edits need no build; the build adds the messages.
  local prefix="$venv/colcon/install"
  local built=("$prefix"/lib/python3*/site-packages)
  export AMENT_PREFIX_PATH="$prefix${AMENT_PREFIX_PATH:+:$AMENT_PREFIX_PATH}"
  export LD_LIBRARY_PATH="$prefix/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
  export PYTHONPATH="$root/src:${built[0]}${PYTHONPATH:+:$PYTHONPATH}"
}

use_test_tools() {
  local packages=("${python_packages[@]}" "${build_packages[@]}" "${test_packages[@]}")
  if has_chromium_package; then packages+=(chromium); fi
  require_packages "${packages[@]}"
  use_ros
  install_group test
  [[ -x /usr/bin/chromium ]] || once browser "$requirements" install_browser
}

install_browser() {
  say "installing Playwright's Chromium, and the system packages that it needs"
  if has_program apt-get; then python -m playwright install-deps chromium; fi
  python -m playwright install --only-shell chromium
}

# For colcon in a workspace: CMake takes the Python of VIRTUAL_ENV, and the nodes then run on it.
use_workspace() {
  [[ -n ${ROS_DISTRO:-} ]] || fail "source ROS 2 first, as in: source /opt/ros/jazzy/setup.bash"
  require_packages "${python_packages[@]}" "${build_packages[@]}"
  use_core
  export VIRTUAL_ENV="$venv"
}
