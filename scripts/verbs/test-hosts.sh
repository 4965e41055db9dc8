# Install PySCF, quimb and the other hosts (several GB), and run our tests and theirs under einloom.
run_own_tests() {
  PYTHONPATH=$package_path "$python" -m pytest --quiet -p no:cacheprovider \
    python/tests/test_{install,guest,torch_install,torch_guest}.py "$@"
}

if (($# == 0)); then
  with_interpreter oldest python/tests/oldest-requirements.txt 3.11
  run_own_tests python/tests/test_torch.py
fi
with_hosts
if (($# == 0)); then run_own_tests python/tests/test_hosts.py; fi
PYTHONPATH=$package_path "$python" scripts/upstream_tests.py build/upstream "$@"
