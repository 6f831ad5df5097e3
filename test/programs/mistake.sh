#!/usr/bin/env bash
# Usage: mistake.sh FILE SENTENCE COMPILER ARGUMENTS...
set -u
file=$1
sentence=$2
shift 2
if output=$(LC_ALL=C "$@" "$file" 2>&1); then
  echo "FAILED: the mistake compiles"
  exit 1
fi
echo "$output"
lines=$(wc -l <<<"$output")
((lines <= 15)) || { echo "FAILED: $lines lines"; exit 1; }
# g++ escapes quotes and question marks in a string that it prints.
grep -qF -- "$sentence" <<<"${output//\\/}" || { echo "FAILED: no \"$sentence\""; exit 1; }
"$@" -DFIXED "$file"
