#!/usr/bin/env bash
# The kernels that the library picks for sm_61 and sm_70 spill nothing, and their main loops are no longer than CUTLASS
# 4.3.5's at the same tile. With CUTLASS's include folder as the argument, its loops are counted again.
set -euo pipefail
cd "$(dirname "$0")/../../.."

count() { scripts/sass "$1" test/algorithms/gemm/old_targets.cu -DCASE="$2" "${@:3}" | scripts/main_loops.py; }

status=0
while read -r number target name peer peer_multiplies; do
  read -r ours multiplies spills < <(count "$target" "$number")
  if (($# > 0)); then
    read -r peer peer_multiplies _ < <(count "$target" "$number" -DPEER -DNDEBUG --expt-relaxed-constexpr -isystem "$1")
  fi
  echo "sm_$target $name: $ours instructions, $multiplies multiplying, $spills spills; CUTLASS $peer, $peer_multiplies multiplying"
  ((ours <= peer && multiplies == peer_multiplies && spills == 0)) || { echo FAILED; status=1; }
done <<'END'
0 61 simt_f32_tn 1305 1024
1 61 simt_s8_tn 647 512
2 70 sm70_f16_tn 663 512
3 70 sm70_f16_nt 637 512
END
exit $status
