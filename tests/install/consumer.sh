# shellcheck shell=bash
# Sourced by the tests that use weftfft as another project would, in a scratch folder outside the checkout.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# build_project NAME [CMAKE_ARGUMENT]...: builds tests/install/NAME, with the examples as its sources.
build_project() {
  echo "== The project $*"
  cp -r "$root/tests/install/$1" .
  cp "$root"/examples/*.{c,cpp,hpp,f90} "$1"
  cmake -S "$1" -B "$1/build" "${@:2}" >"$1/configured.txt"
  cmake --build "$1/build" --parallel 2 >"$1/built.txt" || fail "$(cat "$1/built.txt")"
}

on_two_ranks() { "${MPIEXEC:-mpirun}" -n 2 "$@"; }
