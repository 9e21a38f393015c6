// The instruction for each width. It names each of its sums, both in its text and among its operands, so the lists for
// one width are those of the last and eight more.
#pragma once
#include "ring.h"

#define EIGHT(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3]), \
                 "+f"(sums[i + 4]), "+f"(sums[i + 5]), "+f"(sums[i + 6]), "+f"(sums[i + 7])
#define SUMS_16 EIGHT(0)
#define SUMS_32 SUMS_16, EIGHT(8)
#define SUMS_48 SUMS_32, EIGHT(16)
#define SUMS_64 SUMS_48, EIGHT(24)
#define SUMS_80 SUMS_64, EIGHT(32)
#define SUMS_96 SUMS_80, EIGHT(40)
#define SUMS_112 SUMS_96, EIGHT(48)
#define SUMS_128 SUMS_112, EIGHT(56)
#define SUMS_144 SUMS_128, EIGHT(64)
#define SUMS_160 SUMS_144, EIGHT(72)
#define SUMS_176 SUMS_160, EIGHT(80)
#define SUMS_192 SUMS_176, EIGHT(88)
#define SUMS_208 SUMS_192, EIGHT(96)
#define SUMS_224 SUMS_208, EIGHT(104)
#define SUMS_240 SUMS_224, EIGHT(112)
#define SUMS_256 SUMS_240, EIGHT(120)

#define NAMES_16 "%3,%4,%5,%6,%7,%8,%9,%10"
#define NAMES_32 NAMES_16 ",%11,%12,%13,%14,%15,%16,%17,%18"
#define NAMES_48 NAMES_32 ",%19,%20,%21,%22,%23,%24,%25,%26"
#define NAMES_64 NAMES_48 ",%27,%28,%29,%30,%31,%32,%33,%34"
#define NAMES_80 NAMES_64 ",%35,%36,%37,%38,%39,%40,%41,%42"
#define NAMES_96 NAMES_80 ",%43,%44,%45,%46,%47,%48,%49,%50"
#define NAMES_112 NAMES_96 ",%51,%52,%53,%54,%55,%56,%57,%58"
#define NAMES_128 NAMES_112 ",%59,%60,%61,%62,%63,%64,%65,%66"
#define NAMES_144 NAMES_128 ",%67,%68,%69,%70,%71,%72,%73,%74"
#define NAMES_160 NAMES_144 ",%75,%76,%77,%78,%79,%80,%81,%82"
#define NAMES_176 NAMES_160 ",%83,%84,%85,%86,%87,%88,%89,%90"
#define NAMES_192 NAMES_176 ",%91,%92,%93,%94,%95,%96,%97,%98"
#define NAMES_208 NAMES_192 ",%99,%100,%101,%102,%103,%104,%105,%106"
#define NAMES_224 NAMES_208 ",%107,%108,%109,%110,%111,%112,%113,%114"
#define NAMES_240 NAMES_224 ",%115,%116,%117,%118,%119,%120,%121,%122"
#define NAMES_256 NAMES_240 ",%123,%124,%125,%126,%127,%128,%129,%130"

// The descriptors and `keep` pose as outputs, so that their numbers come first whatever the width.
#define WGMMA_OF(N, type, transposes)                                            \
    asm volatile("{ .reg .pred keep; setp.ne.b32 keep, %2, 0;"                   \
                 "wgmma.mma_async.sync.aligned.m64n" #N "k16.f32." type "." type \
                 " {" NAMES_##N "}, %0, %1, keep, 1, 1, " transposes "; }"       \
                 : "+l"(a), "+l"(b), "+r"(keep), SUMS_##N)
#define WGMMA_IN(N, type)                                                  \
    if constexpr (A == ALONG_K && B == ALONG_K) WGMMA_OF(N, type, "0, 0"); \
    else if constexpr (A == ALONG_K) WGMMA_OF(N, type, "0, 1");            \
    else if constexpr (B == ALONG_K) WGMMA_OF(N, type, "1, 0");            \
    else WGMMA_OF(N, type, "1, 1");

// sums = a * b, plus the old sums if `keep`, for 64 rows, N columns and 16 values of k.
#define WGMMA(N)                                                                                           \
    template <class T, Order A, Order B> INLINE void wgmma(u64 a, u64 b, u32 keep, float (&sums)[N / 2]) { \
        if constexpr (SAME<T, f16>) { WGMMA_IN(N, "f16") } else { WGMMA_IN(N, "bf16") }                    \
    }

#define FOR_EACH_WIDTH(DEFINE)                                                                \
    DEFINE(16) DEFINE(32) DEFINE(48) DEFINE(64) DEFINE(80) DEFINE(96) DEFINE(112) DEFINE(128) \
    DEFINE(144) DEFINE(160) DEFINE(176) DEFINE(192) DEFINE(208) DEFINE(224) DEFINE(240) DEFINE(256)

FOR_EACH_WIDTH(WGMMA)
