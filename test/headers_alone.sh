#!/usr/bin/env bash
# Every header compiles by itself; those of layout/ and inspect/ without any CUDA header.
# Usage: headers_alone.sh COMPILER INCLUDE_FOLDER CUDA_INCLUDE_FOLDER...
set -euo pipefail
compiler=$1
cd "$2"
shift 2
for header in $(find . -name '*.hpp'); do
  case $header in
    ./layout/* | ./inspect/*) cuda=() ;;
    *) cuda=("${@/#/-isystem}") ;;
  esac
  echo "#include \"$header\"" | "$compiler" -std=c++20 -Wall -Wextra -Werror -fsyntax-only "${cuda[@]}" -x c++ -
done
