# The Debian packages that the tests need, each with a program or file that shows it is there.

declare -A test_packages=(
  [cmake]=cmake
  [build-essential]=c++
  [gcc-avr]=avr-g++
  [avr-libc]=/usr/lib/avr/include/avr/io.h
  [arduino-core-avr]=/usr/share/arduino/hardware/arduino/avr/cores/arduino/Arduino.h
  [libsimavr-dev]=/usr/include/simavr/sim_avr.h
  [libelf-dev]=/usr/include/libelf.h
  [chromium]=chromium
  [iproute2]=/bin/ip
)

missing_test_packages() {
  local package
  for package in "${!test_packages[@]}"; do
    [[ -e ${test_packages[$package]} ]] || command -v "${test_packages[$package]}" >/dev/null ||
      printf '%s ' "$package"
  done
}

require_test_packages() {
  local missing
  missing=$(missing_test_packages)
  [[ -z $missing ]] || fail "the tests need system packages: sudo apt-get install $missing"
}
