# Run clang-format, ruff, mypy and clang-tidy. Arguments limit clang-tidy to paths that hold them.
need_format_tools
# From 22 on, clang-tidy skips system headers, which took most of its time.
need "clang-tidy-22 libomp-22-dev libeigen3-dev gfortran" run-clang-tidy-22 "clang-tidy 22."

say clang-format
sources '*.cpp' '*.hpp' '*.c' '*.h' | xargs clang-format-19 --dry-run --Werror

say ruff
$lint_venv/bin/ruff format --check .
$lint_venv/bin/ruff check .

say mypy
sources '*.py' '*.pyi' ':!:*/tests/*' | xargs -r $lint_venv/bin/mypy

say clang-tidy
with_python
configure release
# Only the project's own code: the compile database also lists generated files and Catch2's main.
patterns=()
for part in "${@:-}"; do
  for file in $(sources "*$part*" ':!:cmake/catch'); do
    if [[ $file == *.cpp || $file == *.c ]]; then patterns+=("/$file\$"); fi
  done
done
if ((${#patterns[@]} == 0)); then
  say "no C++ source has '$*' in its path"
  exit 2
fi
run-clang-tidy-22 -quiet -j "$jobs" -p build/release "${patterns[@]}" 2>&1 |
  awk '!/^([0-9]+ warnings? generated\.)?$/'
