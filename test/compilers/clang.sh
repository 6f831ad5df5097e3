#!/usr/bin/env bash
# The GEMMs that clang compiles have no stack frame and no calls: one call left out of line would send the fragments
# to local memory.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

status=0
while read -r target instructions; do
  scripts/clang --cuda-gpu-arch="$target" --cuda-device-only -Wall -Wextra -Werror -S test/compilers/families.cu -o "$work/ptx"
  frames=$(ptxas -arch="$target" -v "$work/ptx" -o /dev/null 2>&1 | grep -oP '\d+(?= bytes stack frame)' | xargs)
  calls=$(grep -cP '^\s*call' "$work/ptx" || true)
  echo "clang, $target: stack frames of $frames bytes, $calls calls"
  [[ $frames =~ ^[0\ ]+$ && $calls == 0 ]] || { echo FAILED; status=1; }
  for instruction in $instructions; do
    grep -qF "$instruction" "$work/ptx" || { echo "FAILED: no $instruction"; status=1; }
  done
done <<'END'
sm_75 fma.rn.f32 mma.sync.aligned.m8n8k4
sm_80 mma.sync.aligned.m16n8k16
sm_90a wgmma.mma_async
END
exit $status
