#!/usr/bin/env bash
# The programs as a shell sees them: output, error stream and exit status.
# Usage: command_line.sh BIN_FOLDER WITH_BENCHMARK, of which the second is 1 if tilework-bench was built.
set -u
PATH=$1:$PATH
failures=0

# expect STATUS OUTPUT COMMAND: OUTPUT is a glob over both streams.
expect() {
  local output status
  output=$(bash -c "$3" 2>&1)
  status=$?
  # shellcheck disable=SC2053
  if [[ $status != "$1" || $output != $2 ]]; then
    printf 'FAILED: %s\nstatus %s, output:\n%s\n' "$3" "$status" "$output"
    failures=$((failures + 1))
  fi
}

expect 0 '(2,3):(1,8)' "tilework eval 'complement(4:2, 24)'"
expect 1 'error: complement(4:-1, 8): the stride -1 is negative*' "tilework eval 'complement(4:-1, 8)'"
expect 1 '' "tilework eval 'complement(4:-1, 8)' 2>/dev/null"
expect 1 $'error: column 4: expected *\n  (4 6)\n     ^' "tilework eval '(4 6)'"
expect 0 $'8:1\n\n24' "printf '\xef\xbb\xbfcoalesce((2,4):(1,2))\r\n\r\nsize((4,6))' | tilework eval -"
expect 1 $'error: column 1: unknown name `nope`\n3' "printf 'nope\n3\n' | tilework eval - 2>/dev/null"
expect 1 $'error: column 16385: the expression is longer*\n7' "{ head -c 3000000 /dev/zero | tr '\0' '('; printf '\n7\n'; } | tilework eval -"
expect 0 '*complement(4:2, 24) = (2,3):(1,8)*= (4,(2,3)):(2,(1,8))*' "tilework eval --explain 'logical_divide(24:1, 4:2)'"
expect 0 '4:2' "echo 'composition(8:1, 4:2)' | tilework eval --explain - 2>/dev/null"
expect 2 '*expression is required*' "tilework eval"
expect 0 '*SM61_DP4A *sm_61  dp4a.s32.s32*SM80_CP_ASYNC_CACHEGLOBAL<Word> *' "tilework atom"
expect 0 '* (8,8,4)* (4,2):(1,16)*of float*7  T17 V2-3  T19 V2-3  T17 V6-7  T19 V6-7' "tilework atom SM70_8x8x4_F32F16F16F32_NT"
expect 0 '*destination  0 *1            T0 V1  T4 V1  T8 V1 *' "tilework atom SM75_U16x2_LDSM_T"
expect 0 '*m64n24k16.f32.f16.f16*in shared memory*63  T124 V2-3 *' "tilework atom 'SM90_64xNxK_RS<24,float,half_t>'"
expect 0 '*stmatrix*x4.trans*' "tilework atom SM90_U16x8_STSM_T"
expect 0 '*ld.global.nc*' "tilework atom 'SM50_LOAD_READONLY<uint128_t>'"
expect 1 $'error: no atom is named `dp4a`; the nearest are\n  SM61_DP4A' "tilework atom dp4a"
expect 1 $'error: no atom is named `16x8x4_F64`; the nearest are\n  SM90_16x8x4_F64*' "tilework atom 16x8x4_F64"
expect 0 '*ld.global.nc*' "tilework atom 'SM50_LOAD_READONLY<unsigned long long>'"
expect 0 'Copy_Atom<DefaultCopy,half_t>' "tilework eval 'cute::Copy_Atom<cute::DefaultCopy, cutlass::half_t>{}'"

mma='make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, (2,2))'
expect 0 'TiledMMA (32,16,16) of SM80_16x8x16_F32F16F16F32_TN on the threads (32,2,2,1):*' "tilework eval '$mma'"
expect 0 '*(32,16,16)*T is a thread*31  T60 V2-3 *T127 V2-3' "tilework atom '$mma'"
expect 0 '*1 | 16 17 18 V0 19 V1 20 *' "tilework draw '$mma.get_slice(5).partition_C((32,16):(16,1))' | tr -s ' '"
expect 1 'error: a table has at most 262144 values*' "tilework atom 'make_tiled_mma(UniversalFMA, (1024,1024))'"
expect 1 'error: 4:1 is neither an atom nor a tiling' "tilework atom 4:1"
expect 1 $'error: column 1: no atom is named `SM61_DP4`; the nearest are SM61_DP4A\n3' "printf 'SM61_DP4\n3\n' | tilework eval -"

folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder" || exit
expect 0 $'Mine\n*0 | 0  1 |\n1 | 2  3 |*' "tilework draw '(2,2):(2,1)' --title Mine"
expect 0 '<svg *a &lt;b&gt;*T31*</svg>' "tilework draw SM75_U32x1_LDSM_N --title 'a <b>' -o a.svg && cat a.svg"
expect 0 '*tikzpicture*before:*after:*' "tilework draw 'zipped_divide((6,8):(8,1), <3,2>)' -o a.tex && cat a.tex"
expect 0 '*1 |   9 b4    8 b0 *' "tilework draw 'Sw<3,0,3> o (8,8):(8,1)' --bits 128"
expect 0 '*0 | T0 V0  T0 V1  T1 V0 *' "tilework draw '((2,4),(2,2)):((8,1),(4,16))' --tile '(4,8)'"
expect 0 '*bank conflicts: 28*128 |  T1 #0 *' "tilework draw '(32,8):(64,1)' --bits 16 --vector 8"
expect 1 'error: a picture has at most*slice*old' "echo old >b.svg; tilework draw 9999:1 -o b.svg || ! cat b.svg"
expect 1 'error: the name `a.png` does not end in*' "tilework draw 4:1 -o a.png"
expect 1 'error: could not write `no/a.svg`: No such file*' "tilework draw 4:1 -o no/a.svg"
expect 2 '*--vector requires --bits*' "tilework draw 4:1 --vector 2"
expect 0 $'*: 28 conflicts\nnone with a swizzle: Sw<3,3,3> o 0 o (32,64):(64,1)\nnone with padding: (32,64):(72,1)' \
  "tilework banks --bits 16 --vector 8 --tile '(32,64):(64,1)' '(32,8):(64,1)'"
expect 0 'Sw<3,3,3> o 0 o (32,8):(64,1): 0 conflicts' "tilework banks --bits 16 --vector 8 'Sw<3,3,3> o (32,8):(64,1)'"
expect 0 '*: 12 conflicts*Sw<3,3,3>*' "tilework banks --bits 16 --vector 8 'Sw<1,3,3> o (32,8):(64,1)'"
expect 0 '*: 28 conflicts*: 0 conflicts*Sw<3,2,3>*' "tilework banks --vector 4,1 '(32,4):(32,1)' '(32,32):(1,32)'"
expect 1 '*: 31 conflicts*error: *no swizzle or padding*' "tilework banks --vector 1,4 32:32 '(32,4):(4,1)'"
expect 1 'error: give one --vector for all*' "tilework banks --vector 1,1 32:1"

[[ $2 == 1 ]] || exit $((failures > 0))
expect 1 'error: the shape `12x0x4` is not MxNxK*' "tilework-bench --shape 12x0x4"
expect 0 'simt_s8_128x128x32_2_nn_align1 *warp tile 32x64*' "tilework-bench --list --filter 'simt_s8.*_nn_'"
expect 0 'sm75_f16_64x256x32_2_tn_align4 *' "tilework-bench --list --filter align4$ | grep sm75"
expect 1 "error: no kernel's name matches*" "tilework-bench --filter fastest"
expect 1 'error: the filter `(` is no regular expression*' "tilework-bench --list --filter '('"
expect 1 'error: the benchmark needs a GPU*' "CUDA_VISIBLE_DEVICES= tilework-bench"
exit $((failures > 0))
