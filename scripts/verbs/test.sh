# Build and run every test. Arguments go to ctest.
with_python
need "libeigen3-dev gfortran pkgconf universal-ctags" "" ""
build_and_test release "$@"
