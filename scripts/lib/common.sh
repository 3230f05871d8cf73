# shellcheck shell=bash
# What every script needs: where things are, messages, and installing Debian packages.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck disable=SC2034 # read by the scripts that source this file
build=${KK_BUILD_DIR:-$root/build}
cache=${XDG_CACHE_HOME:-$HOME/.cache}/lua-kokkos

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

die() {
  say "$*"
  exit 1
}

have() { command -v "$1" >/dev/null; }

# Prints the comment at the top of the running script.
usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"; }

# step DESCRIPTION COMMAND...: a dot every two seconds, and the command's output only if it fails.
step() {
  local description=$1 log ticker status=0 started=$SECONDS
  shift
  log=$(mktemp)
  printf '%s: %s ' "${0##*/}" "$description" >&2
  (while sleep 2 && kill -0 $$; do printf . >&3; done) 3>&2 >/dev/null 2>&1 8>&- 9>&- &
  ticker=$!
  "$@" >"$log" 2>&1 </dev/null || status=$?
  kill "$ticker" 2>/dev/null || true
  wait "$ticker" 2>/dev/null || true
  printf ' %d s\n' $((SECONDS - started)) >&2
  ((status == 0)) || tail -n 100 "$log" >&2
  rm -f "$log"
  ((status == 0)) || die "failed: $description"
}

missing_packages=()

# need PACKAGE COMMAND...: notes PACKAGE as missing unless COMMAND succeeds. Asking for the
# capability, not the package, lets a site's own compiler or CMake count.
need() {
  local package=$1
  shift
  "$@" >/dev/null 2>&1 || missing_packages+=("$package")
}

install_missing_packages() {
  ((${#missing_packages[@]})) || return 0
  local as_root=()
  have apt-get || die "install the equivalents of these Debian packages: ${missing_packages[*]}"
  if ((EUID != 0)); then
    have sudo || die "as root, run: apt-get install ${missing_packages[*]}"
    say "sudo is needed to install: ${missing_packages[*]}"
    sudo -v || die "as root, run: apt-get install ${missing_packages[*]}"
    as_root=(sudo)
  fi
  # One unreachable third-party source fails the update, yet the install may well work.
  "${as_root[@]}" apt-get update -qq >&2 </dev/null || true
  step "installing ${missing_packages[*]}" "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y --no-install-recommends "${missing_packages[@]}"
  missing_packages=()
}

# with_cache_lock COMMAND...: checkouts share the cache, so they take turns to fill it.
with_cache_lock() {
  mkdir -p "$cache"
  {
    flock 8
    "$@"
  } 8>"$cache/lock"
}

is_bundle() { [[ -x $root/bin/kkrun ]]; }

# prepare SETUP_OPTION...: makes sure that $kkrun exists; a bundle has it already. $public_data may not exist.
# shellcheck disable=SC2034,SC2120 # the scripts that source this file read these, and some pass options
prepare() {
  if is_bundle; then
    build=$root kkrun=$root/bin/kkrun public_data=$root/data
    export PATH=$root/bin:$PATH KK_CITIES=$root/data/cities15000.txt
    # Holds only what a bare system lacks.
    export LD_LIBRARY_PATH=$root/lib/system${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  else
    "$root/scripts/setup" "$@" >&2 </dev/null
    kkrun=$build/kkrun public_data=${KK_SPEC_DATA:-$root/../shared/data}
  fi
}

# build_sanitized FOLDER SANITIZERS TARGET...: for the CPU alone. $extra_flags are for the C.
build_sanitized() {
  local folder=$1 flags="-O1 -g1 -fsanitize=$2 -fno-sanitize-recover=all"
  shift 2
  # ASan needs the C++ library from the start, to see the engine's exceptions.
  step "configuring ${folder##*/}" cmake -S "$root" -B "$folder" -G Ninja -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_CXX_FLAGS="$flags" -DCMAKE_C_FLAGS="$flags ${extra_flags:-}" -DKK_BUILD_SPEC_HELPERS=ON \
    -DCMAKE_EXE_LINKER_FLAGS=-Wl,--no-as-needed,-lstdc++ \
    "$(sed -n 's/^KK_KOKKOS_CPU:/-D&/p' "$build/CMakeCache.txt")"
  # The build runs kkrun, and older sanitizers crash where addresses are very random.
  step "building ${folder##*/}" setarch --addr-no-randomize ninja -C "$folder" -j "$(nproc)" "$@"
}
