# shellcheck shell=bash
# Set-up that the scripts share. Nothing is fetched when everything is already there.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${LAZULI_BUILD_DIR:-$root/build}

say() { printf '==> %s\n' "$*" >&2; }

has_command() { command -v "$1" >/dev/null; }
has_header() { compgen -G "/usr/include/$1" >/dev/null || compgen -G "/usr/local/include/$1" >/dev/null; }
has_library() { [[ $(PATH=$PATH:/sbin ldconfig -p) == *"$1"* ]]; }

# Asks for the thing itself before it asks dpkg, since it may have come from elsewhere.
has_package() {
  case $1 in
    g++) has_command "${CXX:-c++}" ;;
    ninja-build) has_command ninja ;;
    libopenmpi-dev) has_command mpicxx ;;
    openmpi-bin) has_command mpiexec ;;
    catch2) has_header catch2 ;;
    libdlpack-dev) has_header dlpack/dlpack.h ;;
    libcairo2-dev) has_header cairo/cairo.h ;;
    libcli11-dev) has_header CLI/CLI.hpp ;;
    nlohmann-json3-dev) has_header nlohmann/json.hpp ;;
    libzip-dev) has_library libzip.so ;;
    libsndfile1-dev) has_header sndfile.h ;;
    libfftw3-double3) has_library libfftw3.so.3 ;;
    libfftw3-single3) has_library libfftw3f.so.3 ;;
    libopenblas0) has_library libopenblas.so.0 ;;
    python3-venv) python3 -c 'import ensurepip' 2>/dev/null ;;
    *) has_command "$1" || [[ $(dpkg-query -Wf '${Status}' "$1" 2>/dev/null) == *' installed' ]] ;;
  esac
}

# A failure is only a warning: some packages are optional, and CMake names any that is not.
need_packages() {
  local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Acquire::Retries=1)
  for package in "$@"; do has_package "$package" || missing+=("$package"); done
  ((${#missing[@]} > 0)) || return 0
  if [[ -n ${LAZULI_NO_INSTALL:-} ]] || ! has_command apt-get; then
    say "Going on without these Debian packages: ${missing[*]}"
    return 0
  fi
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  say "Installing with apt-get: ${missing[*]} (LAZULI_NO_INSTALL=1 turns this off)"
  "${apt[@]}" update >&2 || true
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2 ||
    say "Could not install ${missing[*]}; going on without"
}

need_build_packages() {
  need_packages g++ cmake ninja-build libfftw3-double3 libfftw3-single3 libopenblas0 libzip-dev \
    libcli11-dev nlohmann-json3-dev libcairo2-dev libsndfile1-dev "$@"
}

# Sets `python` to an interpreter with NumPy 2 and the given modules: the system's, or else .venv's.
need_python() {
  local probe="import numpy; assert int(numpy.__version__.split('.')[0]) >= 2" module
  for module in "$@"; do probe+="; import $module"; done
  for python in "$(command -v python3)" "$root/.venv/bin/python"; do
    if "$python" -c "$probe" 2>/dev/null; then return 0; fi
  done
  if [[ -n ${LAZULI_NO_INSTALL:-} ]]; then
    say "python3 needs these modules: numpy (2 or later) $*"
    return 1
  fi
  need_packages python3 python3-venv
  say "Installing into .venv with pip: numpy $*"
  python3 -m venv "$root/.venv"
  "$python" -m pip install --quiet 'numpy>=2' "$@" >&2
}

# Configures $build with the given options. A new one is a Release unity build with Ninja.
configure() {
  local fresh=()
  if [[ ! -f $build/CMakeCache.txt ]]; then
    fresh=(-DLAZULI_BUILD_TESTS=OFF -DCMAKE_UNITY_BUILD=ON)
    if has_command ninja; then fresh+=(-G Ninja); fi
  fi
  cmake -S "$root" -B "$build" "${fresh[@]}" "$@" >&2
}

compile() { cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "$@" >&2; }
