# Measure this CPU's prices, the cost model, scaling, small calls, searches, a language model, PyTorch or Dask. See ./dev probe --help.
caller=$OLDPWD
top=$PWD

if [[ ${1:-} == small-call ]]; then
  build release --target einloom-small-call
  exec build/release/bench/einloom-small-call
fi

if [[ ${1:-} =~ ^(machine|model|scaling|record|replay)$ ]]; then
  # Only the probe's own output goes to standard output, since a profile is pasted from there.
  build release --target einloom-model >&2
  cd "$caller"
  exec "$top/build/release/bench/einloom-model" "$@"
fi

# The environment of the Python tests has NumPy, opt_einsum, cotengra and Dask.
with_python
build release --target einloom_python
python=${EINLOOM_PEERS_PYTHON:-$top/build/python-venv/bin/python}
package_path=$top/build/release/python
if [[ ${1:-} == torch ]]; then
  with_torch
elif [[ ${1:-} == language-model && -z ${EINLOOM_PEERS_PYTHON:-} ]]; then
  need_venv build/language-model-venv bench/probes/language-model-requirements.txt
  python=$top/build/language-model-venv/bin/python
fi

# Paths among the arguments are the caller's.
cd "$caller"
PYTHONPATH=$top/bench:$package_path exec "$python" -P -m probes "$@"
