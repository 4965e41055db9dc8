# Fuzz equations, programs and the .npy reader, all at once, for SECONDS (default 600).
seconds=${1:-600}
if [[ ! $seconds =~ ^[1-9][0-9]*$ || $# -gt 1 ]]; then
  say "usage: ./dev fuzz [SECONDS]"
  exit 2
fi
need "clang-19 libclang-rt-19-dev g++ cmake ninja-build" "clang++-19 cmake ninja" \
  "Clang 19 with libFuzzer, CMake and Ninja."
use_ccache
folder=build/fuzz
cmake -S cli/fuzz -B $folder -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++-19
cmake --build $folder --parallel "$jobs"

# The corpus is kept, so each run goes on from the last.
mkdir -p $folder/corpus/{equation,npy,program}
printf '%s' 'ik,kj->ij' >$folder/corpus/equation/letters
printf '%s' '0 1 ...,1 20->... 0 20' >$folder/corpus/equation/integers
printf '%s' 'batch row, ... row col' >$folder/corpus/equation/names
printf '%s\n' 't[i,j] = a[i,k] * b[k,j] + 2 * a[i,k] * conj(b[j,k])' 'r[i] -= t[i,j] * t[j,j]; s[] = t[i,i]' \
  >$folder/corpus/program/shared
printf '%s\n' 'k[i,j] = exp(-sum[d]((x[i,d] - y[j,d])**2)) * (index(j) <= index(i))' \
  'p[i] = k[i,j] * w[j] / max[j](k[j,i]); n[i] = argmin[j](where(k[i,j] > 0, w[j], inf))' \
  >$folder/corpus/program/formulas
printf '%s\n' '#r=2' 'd[i] = x[2*i + r] - x[1 - i]; m[e] = argmin[j](w[e,j])' \
  'y[k[0,e], f] += d[0] * z[k[1, m[e]] - 1, f]; y[i,i] -= x[p[p[i]]]' >$folder/corpus/program/subscripts
printf '\x93NUMPY\x01\x00\x76\x00%-118s%048d' \
  "{'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }" 0 >$folder/corpus/npy/version1
printf '\x93NUMPY\x02\x00\x51\x00\x00\x00%-81s%048d' \
  '{"shape":(2L,1,3L),"fortran_order":True,"descr":">c8"}' 0 >$folder/corpus/npy/version2

say "fuzzing for $seconds seconds"
targets=(equation npy program)
processes=()
trap 'kill "${processes[@]}" 2>/dev/null; exit 130' INT TERM
for target in "${targets[@]}"; do
  $folder/fuzz_$target -max_total_time="$seconds" -timeout=10 -dict=cli/fuzz/$target.dict \
    -artifact_prefix=$folder/$target- $folder/corpus/$target >$folder/$target.log 2>&1 &
  processes+=($!)
done

status=0
for index in "${!targets[@]}"; do
  target=${targets[index]}
  if wait "${processes[index]}"; then
    say "$target: no finding. $(tail -n 1 $folder/$target.log)"
  else
    tail -n 50 $folder/$target.log >&2
    say "$target failed; see $folder/$target.log. To replay: $folder/fuzz_$target FILE"
    status=1
  fi
done
exit $status
