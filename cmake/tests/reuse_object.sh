# A compiler launcher that copies the object from another build in place of compiling it. It only
# preprocesses the source, and fails if its flags would leave fast math on.
# usage: reuse_object.sh DIRECTORY COMPILER ARGUMENTS...
set -eu
directory=$1
shift
"$@" -E -dM
while [ "$1" != -o ]; do shift; done
if grep -E '^#define (__FAST_MATH__|__FINITE_MATH_ONLY__|__ASSOCIATIVE_MATH__) 1' "$2"; then exit 1; fi
cp "$directory/${2##*CMakeFiles/}" "$2"
