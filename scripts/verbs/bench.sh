# Race einloom against other einsum libraries and write reports, or time whole jobs in Python or C++. See ./dev bench --help.
caller=$OLDPWD
top=$PWD

# One at a time, so that a peer with no build for this machine is only reported as missing.
install_peers() {
  local venv=$1 peer complete=true
  need_venv "$venv" bench/race/requirements.txt
  if cmp -s bench/race/peers.txt "$venv/peers.txt"; then return; fi
  for peer in $(<bench/race/peers.txt); do
    say "installing $peer in $venv"
    if ! "$venv/bin/pip" install --quiet --disable-pip-version-check \
      --constraint bench/race/requirements.txt "$peer"; then
      say "racing without $peer"
      complete=false
    fi
  done
  if $complete; then cp bench/race/peers.txt "$venv/peers.txt"; fi
}

module=race
package_path=$top/build/release/python
case ${1:-} in
  jobs)
    shift
    module=jobs
    with_hosts
    if [[ -z ${EINLOOM_HOSTS_PYTHON:-} ]]; then
      "$python" -m pip install --quiet --disable-pip-version-check -r bench/race/requirements.txt
    fi
    ;;
  blocks | block-structures | dmrg)
    module=blocks
    if [[ $1 != blocks ]]; then module+=.${1#block-}; fi
    shift
    with_python
    build release --target einloom_python
    need_venv build/blocks-venv bench/blocks/requirements.txt
    python=$top/build/blocks-venv/bin/python
    ;;
  cpp)
    shift
    module=cpp
    need "libopenblas-openmp-dev libeigen3-dev python3" python3 "Python 3.11 or later, Eigen, and OpenBLAS built with OpenMP."
    python=python3
    build release --target einloom einloom_c einloom_reference einloom_cli
    cmake --install build/release --prefix "$top/build/cpp-jobs/prefix" >/dev/null
    cmake -S bench/cpp -B build/cpp-jobs -G Ninja --log-level=WARNING \
      "-DCMAKE_PREFIX_PATH=$top/build/cpp-jobs/prefix"
    cmake --build build/cpp-jobs --parallel "$jobs"
    set -- --build "$top/build/cpp-jobs" "$@"
    ;;
  compare | report | -h | --help)
    need_venv build/peers-venv bench/race/requirements.txt
    python=$top/build/peers-venv/bin/python
    ;;
  *)
    with_python
    build release --target einloom_python einloom-bench
    if [[ -z ${EINLOOM_PEERS_PYTHON:-} ]]; then install_peers build/peers-venv; fi
    python=${EINLOOM_PEERS_PYTHON:-$top/build/peers-venv/bin/python}
    # A later --output wins.
    set -- --output "$top/build/race/$(date +%Y%m%d-%H%M%S)" "$@"
    ;;
esac

# Paths among the arguments are the caller's.
cd "$caller"
PYTHONPATH=$top/bench:$package_path exec "$python" -P -m $module "$@"
