# Build and run every test. Arguments go to ctest.
with_python
build_and_test release "$@"
