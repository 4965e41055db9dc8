# Install the newest PyTorch, NumPy, SciPy and opt_einsum, and test on them. Arguments go to pytest.
with_torch
PYTHONPATH=$package_path "$python" -m pytest --quiet -p no:cacheprovider --numprocesses "$jobs" \
  python/tests/test_torch*.py python/tests/test_{install,guest,libraries,docs,released}.py "$@"
