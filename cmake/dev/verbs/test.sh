# Build and run every test. Arguments go to ctest.
build_and_test release "$@"
