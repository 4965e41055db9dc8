# Configuring, building and listing sources.

jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)}

use_ccache() {
  if command -v ccache >/dev/null; then
    export CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER-ccache}
  fi
}

# Given to CMake by `configure`.
cmake_settings=()

# Makes later builds include the Python package, for the interpreter in build/python-venv.
with_python() {
  need "python3-dev" "" ""
  need_venv build/python-venv python/tests/requirements.txt
  cmake_settings+=(-DEINLOOM_BUILD_PYTHON=ON "-DPython_EXECUTABLE=$PWD/build/python-venv/bin/python")
}

# The newest NumPy needs a later Python than Debian's. PyTorch and Numba must have wheels for it.
newest_python=3.13

# with_interpreter NAME REQUIREMENTS VERSION [GIVEN INTERPRETER]
# Sets $python to the given interpreter, or to one that has the requirements, and $package_path to a
# folder with einloom built for it. Without micromamba the version is that of python3.
with_interpreter() {
  local folder=build/$1-prefix requirements=$2
  python=${4:-$PWD/$folder/bin/python}
  if [[ -z ${4:-} ]] && command -v micromamba >/dev/null; then
    need_conda "$folder" "python=$3" pip
    "$python" -m pip install --quiet --root-user-action=ignore --upgrade -r "$requirements"
  elif [[ -z ${4:-} ]]; then
    need_venv "$folder" "$requirements"
  fi

  with_python
  package_path=$PWD/build/release/python
  if [[ $(python_version "$python") == "$(python_version build/python-venv/bin/python)" ]]; then
    build release --target einloom_python
    return
  fi
  folder=build/python-$(python_version "$python")
  package_path=$PWD/$folder/python
  need_build_tools
  use_ccache
  build/python-venv/bin/pip install --quiet --disable-pip-version-check --upgrade \
    --target "$folder/tools" "$(grep ^nanobind= python/tests/requirements.txt)"
  PYTHONPATH=$PWD/$folder/tools cmake --preset release -B "$folder" --log-level=WARNING \
    -DEINLOOM_BUILD_TESTS=OFF -DEINLOOM_BUILD_TOOLS=OFF -DEINLOOM_BUILD_PYTHON=ON \
    "-DPython_EXECUTABLE=$python"
  PYTHONPATH=$PWD/$folder/tools cmake --build "$folder" --target einloom_python --parallel "$jobs"
}

# The newest NumPy, SciPy, PyTorch and opt_einsum.
with_torch() {
  with_interpreter torch python/tests/torch-requirements.txt $newest_python "${EINLOOM_PEERS_PYTHON:-}"
}

# Those, and the jobs' programs.
with_hosts() {
  with_interpreter hosts bench/jobs/requirements.txt $newest_python "${EINLOOM_HOSTS_PYTHON:-}"
}

# configure PRESET
configure() {
  need_build_tools
  use_ccache
  cmake --preset "$1" --log-level=WARNING ${cmake_settings[@]+"${cmake_settings[@]}"}
}

# build PRESET [CMAKE BUILD ARGUMENTS]
build() {
  configure "$1"
  cmake --build --preset "$@" --parallel "$jobs"
}

# build_and_test PRESET [CTEST ARGUMENTS]
build_and_test() {
  build "$1"
  ctest --parallel "$jobs" --preset "$@"
}

# The files that match the patterns, committed or not yet, one a line.
sources() {
  local file
  git ls-files --cached --others --exclude-standard -- "$@" | while read -r file; do
    if [[ -f $file ]]; then echo "$file"; fi
  done
}
