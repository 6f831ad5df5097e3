#!/usr/bin/env bash
# ptxas neither spills nor serialises wgmmas in spills.cu. It only remarks on the second, so any output is a failure.
set -euo pipefail
cd "$(dirname "$0")/../.."
for options in '-DHOPPER -gencode=arch=compute_90a,code=sm_90a' -arch=sm_120; do
  # shellcheck disable=SC2086
  said=$(nvcc -std=c++20 -Iinclude -Xptxas=-warn-spills $options -cubin -o /dev/null test/compilers/spills.cu 2>&1) || true
  [[ -z $said ]] || { echo "FAILED with $options: $said"; exit 1; }
done
