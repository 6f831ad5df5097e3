#!/usr/bin/env bash
# Every header compiles by itself; those of layout/ and inspect/ without any CUDA header.
# Usage: headers_alone.sh COMPILER INCLUDE_FOLDER CUDA_INCLUDE_FOLDER...
set -euo pipefail
compiler=$1
cd "$2"
shift 2
compile() {
  xargs -0 -P "$(nproc)" -I{} "$compiler" -std=c++20 -Wall -Wextra -Werror -fsyntax-only "$@" -include {} -x c++ /dev/null
}
find layout inspect -name '*.hpp' -print0 | compile
find . -name '*.hpp' ! -path './layout/*' ! -path './inspect/*' -print0 | compile "${@/#/-isystem}"
