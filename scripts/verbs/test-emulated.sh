# Run the conformance suite under QEMU: nehalem, haswell and aarch64, or those named. x86-64 only.
need "qemu-user" "qemu-x86_64 qemu-aarch64" "QEMU's user-mode emulators."

# conform KERNEL_SET BUILD_FOLDER EMULATOR...
conform() {
  local kernel_set=$1 folder=$2 kind
  shift 2
  # The large topic would take hours. The differential test reaches the block edges in its place.
  sources 'conformance/cases/*.json' | grep -v /large.json |
    xargs -P "$jobs" -n 1 "$@" "$folder/conformance/einloom-conformance" --require-isa "$kernel_set"
  "$@" "$folder/conformance/differential/einloom-differential" --isa "$kernel_set" --cases 100
  "$@" "$folder/conformance/differential/einloom-differential" --isa "$kernel_set" --narrow --cases 200
  for kind in formulas subscripts blocks; do
    "$@" "$folder/conformance/differential/einloom-differential" --isa "$kernel_set" "--$kind" --cases 100
  done
}

# oneTBB and the C library for Arm come from Debian's packages for that architecture.
build_for_arm() {
  if manages_packages && ! dpkg --print-foreign-architectures | grep -qx arm64; then
    say "adding arm64 to dpkg's architectures"
    as_root dpkg --add-architecture arm64
  fi
  need "g++-aarch64-linux-gnu libtbb-dev:arm64" aarch64-linux-gnu-g++ \
    "a cross compiler and oneTBB for aarch64."
  build aarch64 --target einloom-conformance einloom-differential einloom_kernel_tests
}

(($#)) || set -- nehalem haswell aarch64
for cpu in "$@"; do
  say "emulating $cpu"
  case $cpu in
    nehalem | haswell) build release --target einloom-conformance einloom-differential ;;&
    nehalem) conform baseline build/release qemu-x86_64 -cpu Nehalem ;;
    haswell) conform avx2 build/release qemu-x86_64 -cpu Haswell,check=off ;;
    aarch64)
      build_for_arm
      conform neon build/aarch64 qemu-aarch64
      qemu-aarch64 build/aarch64/conformance/differential/einloom_kernel_tests -# '[#underflow_test]'
      ;;
    *)
      say "usage: ./dev test-emulated [nehalem] [haswell] [aarch64]"
      exit 2
      ;;
  esac
done
