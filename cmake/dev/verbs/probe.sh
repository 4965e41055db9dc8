# Measure small calls, order searches or first calls against peers. See ./dev probe --help.
caller=$OLDPWD
top=$PWD

if [[ ${1:-} == small-call ]]; then
  build release --target einloom-small-call
  exec build/release/bench/einloom-small-call
fi

# The environment of the Python tests has NumPy, opt_einsum and cotengra.
with_python
build release --target einloom_python
python=${EINLOOM_PEERS_PYTHON:-$top/build/python-venv/bin/python}

# Paths among the arguments are the caller's.
cd "$caller"
PYTHONPATH=$top/bench:$top/build/release/python exec "$python" -P -m probes "$@"
