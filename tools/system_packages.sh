# The Debian and Ubuntu packages that ./run needs, and their installation.

python_packages=(python3 python3-venv)
build_packages=(python3-dev cmake g++ make ${ROS_DISTRO:+python3-colcon-common-extensions})
test_packages=(gcc-avr avr-libc arduino-core-avr libsimavr-dev libelf-dev iproute2)

os_release=/etc/os-release

# Ubuntu's chromium only points to a snap, which cannot read the tests' files.
has_chromium_package() { [[ -f $os_release && $(source "$os_release" && echo "$ID") == debian ]]; }

has_program() { command -v "$1" >/dev/null; }

# Started outside the checkout, where pyenv would let .python-version choose another.
system_python() (cd / && python3 "$@")

# What a package provides is looked for, so that one from any other source counts too.
is_installed() {
  case $1 in
    python3-venv) system_python -c 'import ensurepip, venv' ;;
    python3-dev) system_python -c 'import os, sysconfig as s; os.stat(s.get_path("include") + "/Python.h")' ;;
    python3-colcon-common-extensions) has_program colcon ;;
    g++) has_program c++ ;;
    gcc-avr) has_program avr-g++ ;;
    avr-libc) [[ -f /usr/lib/avr/include/avr/io.h ]] ;;
    arduino-core-avr) [[ -f /usr/share/arduino/hardware/arduino/avr/cores/arduino/Arduino.h ]] ;;
    libsimavr-dev) [[ -f /usr/include/simavr/sim_avr.h ]] ;;
    libelf-dev) [[ -f /usr/include/libelf.h ]] ;;
    iproute2) has_program ip ;;
    *) has_program "$1" ;;
  esac 2>/dev/null
}

missing_packages() {
  local package
  for package; do is_installed "$package" || echo "$package"; done
}

# require_packages PACKAGE...: install those that are missing, or else name them and end.
require_packages() {
  local missing=($(missing_packages "$@")) as_root=()
  ((${#missing[@]})) || return 0
  say "missing system packages: ${missing[*]}"
  has_program apt-get || fail "there is no apt-get here; install your system's equivalents of them"
  local by_hand="as root, run: apt-get update && apt-get install ${missing[*]}"
  if [[ $(id -u) != 0 ]]; then
    has_program sudo || fail "there is no sudo here; $by_hand"
    as_root=(sudo)
  fi
  say "installing them with ${as_root[*]:+sudo }apt-get"
  # One unreachable source fails the update, though the others may have all that is needed.
  "${as_root[@]}" sh -c 'apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
      -o DPkg::Lock::Timeout=300 "$@"' sh "${missing[@]}" </dev/null >&2 ||
    fail "could not install them; $by_hand"
  missing=($(missing_packages "$@"))
  ((${#missing[@]} == 0)) ||
    fail "still cannot find what ${missing[*]} should provide; does PATH lead to another python3 or lack /usr/bin?"
}
