#!/usr/bin/env bash
# Every header compiles by itself; those of layout/ and inspect/ without any CUDA header.
# Usage: headers_alone.sh COMPILER INCLUDE_FOLDER CUDA_INCLUDE_FOLDER...
set -euo pipefail
compiler=$1
cd "$2"
shift 2
flags=(-std=c++20 -Wall -Wextra -Werror "${@/#/-isystem}")
# A deprecated path only includes another header, and test/release includes them all.
headers=$(grep -rL --include='*.hpp' '^// A deprecated path' . | xargs realpath --relative-to=.)
# A header whose include is the first directive of another is compiled by itself as the start of that one.
first=$(xargs awk -F'"' 'FNR == 1 { seen = 0 } /^#/ && !/^#pragma once/ && !seen++ && /^#include "/ {
  folder = FILENAME; sub(/[^\/]*$/, "", folder); print folder $2 }' <<<"$headers" | xargs realpath --relative-to=.)
grep -vxF "$first" <<<"$headers" | tr '\n' '\0' |
  xargs -0 -P "$(nproc)" -I{} "$compiler" "${flags[@]}" -fsyntax-only -include {} -x c++ /dev/null

# Leaving out the CUDA folders would prove nothing where the compiler finds their headers by default.
included=$(find layout inspect -name '*.hpp' -exec "$compiler" "${flags[@]}" -M {} + | tr ' ' '\n' | grep '^/' | xargs realpath)
if grep -F -f <(realpath "$@") <<<"$included" | sort -u >&2; then
  echo "layout/ or inspect/ includes the CUDA headers above" >&2
  exit 1
fi
