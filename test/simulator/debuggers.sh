#!/usr/bin/env bash
# AddressSanitizer is silent on a correct kernel and finds each overrun, and gdb shows a thread's calls and index.
# Usage: debuggers.sh PROGRAM
set -uo pipefail
program=$1

# expect OUTPUT PATTERN...
expect() {
  for pattern in "${@:2}"; do
    grep -qE "$pattern" <<<"$1" || { printf 'No "%s" in:\n%s\n' "$pattern" "$1"; exit 1; }
  done
}

for options in detect_stack_use_after_return={0,1}; do
  output=$(ASAN_OPTIONS=$options "$program" 0 2>&1; echo "exit $?")
  [[ $output == "exit 0" ]] || { echo "$output"; exit 1; }
done

errors=(none heap-buffer-overflow use-after-poison stack-buffer-overflow)
for which in 1 2 3; do
  expect "$("$program" $which 2>&1)" "ERROR: AddressSanitizer: ${errors[which]}" '#0 .* in store.*debugged.cpp:8' \
    '#1 .* in overrun.*debugged.cpp:15'
done

expect "$(gdb -nx -batch -ex 'break debugged.cpp:8 if threadIdx.x == 37 && blockIdx.x == 1' -ex run -ex backtrace \
  -ex 'print threadIdx' -ex up -ex 'print which' --args "$program" 0 2>&1)" \
  '^#0 +store .*index=37' '^#1 .* in overrun .*debugged.cpp:15' 'x = 37, y = 0, z = 0' '^\$2 = 0' '^#1?[0-9] +0x0+ in'
