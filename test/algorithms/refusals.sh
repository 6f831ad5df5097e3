#!/usr/bin/env bash
# Each line of the file that ends in a comment does not compile, and gives the sentence in that comment.
# Usage: refusals.sh FILE COMPILER ARGUMENTS...
set -euo pipefail
source=$(<"$1")
shift
if output=$(sed 's|  // .*||' <<<"$source" | LC_ALL=C "$@" -fsyntax-only -x c++ - 2>&1); then
  echo "FAILED: the mistakes compile"
  exit 1
fi
echo "$output"
mapfile -t sentences < <(sed -n 's|.*;  // ||p' <<<"$source")
for sentence in "${sentences[@]}"; do
  grep -qF -- "$sentence" <<<"${output//\\/}" || { echo "FAILED: no \"$sentence\""; exit 1; }
done
errors=$(grep -c 'error:' <<<"$output")
((errors == ${#sentences[@]})) || { echo "FAILED: $errors errors for ${#sentences[@]} mistakes"; exit 1; }
