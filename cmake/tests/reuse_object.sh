# A compiler launcher that copies the object from another build in place of compiling it.
# usage: reuse_object.sh DIRECTORY COMPILER ARGUMENTS...
set -eu
directory=$1
while [ "$1" != -o ]; do shift; done
cp "$directory/${2##*CMakeFiles/}" "$2"
