# shellcheck shell=bash
# shellcheck disable=SC2154 # root and cache come from common.sh
# Builds the distribution's Kokkos, once for each engine, in the cache outside the checkout.

kokkos_source=$cache/kokkos-source
cuda_compat_header=$root/kernels/cuda/toolkit_compat.h

# Uses a private apt state, so that it needs no root and leaves the system's lists alone.
download_kokkos_source() (
  work=$(mktemp -d "$cache/download.XXXXXX") || exit
  trap 'rm -rf "$work"' EXIT
  cd "$work" && mkdir -p lists/partial cache/archives/partial parts unpacked || exit
  # shellcheck disable=SC2016 # apt expands these fields
  format='deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)'
  for origin in Debian Ubuntu; do
    apt-get indextargets --format "$format" 'Created-By: Packages' "Origin: $origin"
  done | sort -u >sources.list
  # Containers often have their package lists deleted; the configured sources remain.
  [[ -s sources.list ]] ||
    apt-get indextargets --no-release-info --format "$format" 'Created-By: Packages' |
    sort -u >sources.list
  private=(-o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/parts"
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache")
  apt-get "${private[@]}" update
  download=(apt-get "${private[@]}" source --download-only --tar-only --only-source)
  if "${download[@]}" kokkos; then
    tar -xf kokkos_*.orig.tar.* -C unpacked --strip-components=1
  else
    "${download[@]}" trilinos &&
      tar -xf trilinos_*.orig.tar.* -C unpacked --strip-components=3 --wildcards '*/packages/kokkos/*'
  fi && mv unpacked "$kokkos_source"
)

# build_kokkos PREFIX CMAKE_OPTION...
build_kokkos() (
  prefix=$1
  shift
  work=$(mktemp -d "$cache/build.XXXXXX") || exit
  trap 'rm -rf "$work"' EXIT
  standard=17
  grep -qi 'set(Kokkos_VERSION_MAJOR [34])' "$kokkos_source/CMakeLists.txt" || standard=20
  cmake -S "$kokkos_source" -B "$work" -G Ninja -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_CXX_STANDARD=$standard -DBUILD_SHARED_LIBS=OFF \
    -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DKokkos_ENABLE_SERIAL=ON "$@" &&
    cmake --build "$work" --parallel "$(nproc)" && cmake --install "$work" && touch "$prefix/complete"
)

# The newest architecture that this Kokkos knows and that is no newer than $1, as "AMPERE 80".
known_architecture() {
  grep -oE '(VOLTA|TURING|AMPERE|ADA|HOPPER|BLACKWELL)[0-9]+' \
    "$kokkos_source/cmake/kokkos_arch.cmake" | sed -E 's/[0-9]+/ &/' | sort -k2,2n |
    awk -v wanted="$1" '$2 <= wanted { best = $0 } END { print best }'
}

# build_cuda_kokkos PREFIX ARCHITECTURES (ascending, with commas)
build_cuda_kokkos() {
  local prefix=$1 wanted family number architecture targets=
  IFS=, read -ra wanted <<<"$2"
  read -r family number < <(known_architecture "${wanted[0]}")
  [[ $family ]] || {
    echo "sm_${wanted[0]} is too old: the oldest GPUs supported are sm_70"
    return 1
  }
  for architecture in "${wanted[@]}"; do
    targets+=" -gencode=arch=compute_$architecture,code=sm_$architecture"
  done
  # nvcc_wrapper splits arguments at spaces, which the checkout's path may hold.
  cp "$cuda_compat_header" "$cache/toolkit_compat.h"
  # Wherever it is given none, as in CMake's trials, it would ask for sm_35, which CUDA 12 dropped.
  sed -i "s/^default_arch=.*/default_arch=sm_$number/" "$kokkos_source/bin/nvcc_wrapper"
  NVCC_APPEND_FLAGS="$targets -include $cache/toolkit_compat.h" \
    NVCC_WRAPPER_DEFAULT_COMPILER=${CUDAHOSTCXX:-g++} build_kokkos "$prefix" \
    -DCMAKE_CXX_COMPILER="$kokkos_source/bin/nvcc_wrapper" \
    -DKokkos_ENABLE_CUDA=ON -DKokkos_ENABLE_CUDA_LAMBDA=ON "-DKokkos_ARCH_$family$number=ON"
}

# provide_kokkos PREFIX DESCRIPTION BUILDER ARGUMENT...
provide_kokkos() {
  local prefix=$1 description=$2 builder=$3
  shift 3
  [[ ! -e $prefix/complete ]] || return 0
  if [[ ! -d $kokkos_source ]]; then
    have apt-get || die "no apt-get to fetch Kokkos with: name an installed one (see --help)"
    step "downloading the distribution's Kokkos source" download_kokkos_source
  fi
  step "building Kokkos for $description" "$builder" "$prefix" "$@"
}

# A build is reused until its compiler or this recipe changes.
recipe_key() { { "$@" && cat "${BASH_SOURCE[0]}" "$cuda_compat_header"; } | cksum | cut -d' ' -f1; }

cuda_versions() { nvcc --version && "${CUDAHOSTCXX:-g++}" --version; }

# Each sets its prefix variable.
provide_cpu_kokkos() {
  kokkos_cpu=$cache/kokkos-cpu-$(recipe_key "${CXX:-c++}" --version)
  with_cache_lock provide_kokkos "$kokkos_cpu" "the CPU" build_kokkos -DKokkos_ENABLE_OPENMP=ON
}

provide_cuda_kokkos() {
  kokkos_cuda=$cache/kokkos-cuda-${1//,/-}-$(recipe_key cuda_versions)
  with_cache_lock provide_kokkos "$kokkos_cuda" "CUDA (sm_${1//,/, sm_})" build_cuda_kokkos "$1"
}
