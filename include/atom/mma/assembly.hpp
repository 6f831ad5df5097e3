// The inline PTX for each form of registers in `table.hpp`, on the arrays d, a, b and c.
// An `asm` takes only literals, so these are macros.
#pragma once

// clang-format off

#define TILEWORK_DETAIL_WORDS_1(KIND, X) KIND((X)[0])
#define TILEWORK_DETAIL_WORDS_2(KIND, X) KIND((X)[0]), KIND((X)[1])
#define TILEWORK_DETAIL_WORDS_4(KIND, X) TILEWORK_DETAIL_WORDS_2(KIND, X), KIND((X)[2]), KIND((X)[3])
#define TILEWORK_DETAIL_WORDS_8(KIND, X) \
  TILEWORK_DETAIL_WORDS_4(KIND, X), KIND((X)[4]), KIND((X)[5]), KIND((X)[6]), KIND((X)[7])

// By the number of registers in D, A and B.
#define TILEWORK_DETAIL_OPERANDS_211 " {%0,%1}, {%2}, {%3}, {%4,%5};"
#define TILEWORK_DETAIL_OPERANDS_221 " {%0,%1}, {%2,%3}, {%4}, {%5,%6};"
#define TILEWORK_DETAIL_OPERANDS_242 " {%0,%1}, {%2,%3,%4,%5}, {%6,%7}, {%8,%9};"
#define TILEWORK_DETAIL_OPERANDS_421 " {%0,%1,%2,%3}, {%4,%5}, {%6}, {%7,%8,%9,%10};"
#define TILEWORK_DETAIL_OPERANDS_422 " {%0,%1,%2,%3}, {%4,%5}, {%6,%7}, {%8,%9,%10,%11};"
#define TILEWORK_DETAIL_OPERANDS_442 " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%10,%11,%12,%13};"
#define TILEWORK_DETAIL_OPERANDS_484 " {%0,%1,%2,%3}, {%4,%5,%6,%7,%8,%9,%10,%11}, {%12,%13,%14,%15}, {%16,%17,%18,%19};"
#define TILEWORK_DETAIL_OPERANDS_822 " {%0,%1,%2,%3,%4,%5,%6,%7}, {%8,%9}, {%10,%11}, {%12,%13,%14,%15,%16,%17,%18,%19};"

// It is volatile so that the compiler cannot move it into a branch that only some lanes take.
#define TILEWORK_DETAIL_SYNC(TEXT, SUM, INPUT, D, A, B)                                     \
  asm volatile(TEXT TILEWORK_DETAIL_OPERANDS_##D##A##B                                      \
               : TILEWORK_DETAIL_WORDS_##D("=" SUM, d)                                      \
               : TILEWORK_DETAIL_WORDS_##A(INPUT, a), TILEWORK_DETAIL_WORDS_##B(INPUT, b),  \
                 TILEWORK_DETAIL_WORDS_##D(SUM, c))

#define TILEWORK_DETAIL_ASM_r2_r1_r1(TEXT) TILEWORK_DETAIL_SYNC(TEXT, "r", "r", 2, 1, 1)
#define TILEWORK_DETAIL_ASM_r2_r2_r1(TEXT) TILEWORK_DETAIL_SYNC(TEXT, "r", "r", 2, 2, 1)
#define TILEWORK_DETAIL_ASM_r2_r4_r2(TEXT) TILEWORK_DETAIL_SYNC(TEXT, "r", "r", 2, 4, 2)
#define TILEWORK_DETAIL_ASM_r4_r2_r1(TEXT) TILEWORK_DETAIL_SYNC(TEXT, "r", "r", 4, 2, 1)
#define TILEWORK_DETAIL_ASM_r4_r2_r2(TEXT) TILEWORK_DETAIL_SYNC(TEXT, "r", "r", 4, 2, 2)
#define TILEWORK_DETAIL_ASM_r4_r4_r2(TEXT) TILEWORK_DETAIL_SYNC(TEXT, "r", "r", 4, 4, 2)
#define TILEWORK_DETAIL_ASM_f4_r2_r1(TEXT) TILEWORK_DETAIL_SYNC(TEXT, "f", "r", 4, 2, 1)
#define TILEWORK_DETAIL_ASM_f4_r4_r2(TEXT) TILEWORK_DETAIL_SYNC(TEXT, "f", "r", 4, 4, 2)
#define TILEWORK_DETAIL_ASM_f8_r2_r2(TEXT) TILEWORK_DETAIL_SYNC(TEXT, "f", "r", 8, 2, 2)
#define TILEWORK_DETAIL_ASM_d2_d1_d1(TEXT) TILEWORK_DETAIL_SYNC(TEXT, "d", "d", 2, 1, 1)
#define TILEWORK_DETAIL_ASM_d4_d2_d1(TEXT) TILEWORK_DETAIL_SYNC(TEXT, "d", "d", 4, 2, 1)
#define TILEWORK_DETAIL_ASM_d4_d4_d2(TEXT) TILEWORK_DETAIL_SYNC(TEXT, "d", "d", 4, 4, 2)
#define TILEWORK_DETAIL_ASM_d4_d8_d4(TEXT) TILEWORK_DETAIL_SYNC(TEXT, "d", "d", 4, 8, 4)

#define TILEWORK_DETAIL_ASM_scalar(TEXT) \
  asm(TEXT " %0, %1, %2, %3;" : "=d"(d[0]) : "d"(a[0]), "d"(b[0]), "d"(c[0]))
#define TILEWORK_DETAIL_ASM_dot(TEXT) \
  asm(TEXT " %0, %1, %2, %3;" : "=r"(d[0]) : "r"(a[0]), "r"(std::uint32_t(b[0])), "r"(c[0]))
// B's one value multiplies both rows. The assembler folds the move into the instruction.
#define TILEWORK_DETAIL_ASM_half2(TEXT)                                       \
  asm("{ .reg .b32 both; mov.b32 both, {%2,%2}; " TEXT " %0, %1, both, %3; }" \
      : "=r"(d[0]) : "r"(a[0]), "h"(b[0]), "r"(c[0]))

// clang-format on
