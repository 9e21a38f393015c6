// The instruction for each width. It names each of its sums, both in its text and among its operands, so the lists for
// one width are those of the last and four more.
#pragma once
#include "ring.h"

#define FOUR(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define SUMS_8 FOUR(0)
#define SUMS_16 SUMS_8, FOUR(4)
#define SUMS_24 SUMS_16, FOUR(8)
#define SUMS_32 SUMS_24, FOUR(12)
#define SUMS_40 SUMS_32, FOUR(16)
#define SUMS_48 SUMS_40, FOUR(20)
#define SUMS_56 SUMS_48, FOUR(24)
#define SUMS_64 SUMS_56, FOUR(28)
#define SUMS_72 SUMS_64, FOUR(32)
#define SUMS_80 SUMS_72, FOUR(36)
#define SUMS_88 SUMS_80, FOUR(40)
#define SUMS_96 SUMS_88, FOUR(44)
#define SUMS_104 SUMS_96, FOUR(48)
#define SUMS_112 SUMS_104, FOUR(52)
#define SUMS_120 SUMS_112, FOUR(56)
#define SUMS_128 SUMS_120, FOUR(60)
#define SUMS_136 SUMS_128, FOUR(64)
#define SUMS_144 SUMS_136, FOUR(68)
#define SUMS_152 SUMS_144, FOUR(72)
#define SUMS_160 SUMS_152, FOUR(76)
#define SUMS_168 SUMS_160, FOUR(80)
#define SUMS_176 SUMS_168, FOUR(84)
#define SUMS_184 SUMS_176, FOUR(88)
#define SUMS_192 SUMS_184, FOUR(92)
#define SUMS_200 SUMS_192, FOUR(96)
#define SUMS_208 SUMS_200, FOUR(100)
#define SUMS_216 SUMS_208, FOUR(104)
#define SUMS_224 SUMS_216, FOUR(108)
#define SUMS_232 SUMS_224, FOUR(112)
#define SUMS_240 SUMS_232, FOUR(116)
#define SUMS_248 SUMS_240, FOUR(120)
#define SUMS_256 SUMS_248, FOUR(124)

#define NAMES_8 "%3,%4,%5,%6"
#define NAMES_16 NAMES_8 ",%7,%8,%9,%10"
#define NAMES_24 NAMES_16 ",%11,%12,%13,%14"
#define NAMES_32 NAMES_24 ",%15,%16,%17,%18"
#define NAMES_40 NAMES_32 ",%19,%20,%21,%22"
#define NAMES_48 NAMES_40 ",%23,%24,%25,%26"
#define NAMES_56 NAMES_48 ",%27,%28,%29,%30"
#define NAMES_64 NAMES_56 ",%31,%32,%33,%34"
#define NAMES_72 NAMES_64 ",%35,%36,%37,%38"
#define NAMES_80 NAMES_72 ",%39,%40,%41,%42"
#define NAMES_88 NAMES_80 ",%43,%44,%45,%46"
#define NAMES_96 NAMES_88 ",%47,%48,%49,%50"
#define NAMES_104 NAMES_96 ",%51,%52,%53,%54"
#define NAMES_112 NAMES_104 ",%55,%56,%57,%58"
#define NAMES_120 NAMES_112 ",%59,%60,%61,%62"
#define NAMES_128 NAMES_120 ",%63,%64,%65,%66"
#define NAMES_136 NAMES_128 ",%67,%68,%69,%70"
#define NAMES_144 NAMES_136 ",%71,%72,%73,%74"
#define NAMES_152 NAMES_144 ",%75,%76,%77,%78"
#define NAMES_160 NAMES_152 ",%79,%80,%81,%82"
#define NAMES_168 NAMES_160 ",%83,%84,%85,%86"
#define NAMES_176 NAMES_168 ",%87,%88,%89,%90"
#define NAMES_184 NAMES_176 ",%91,%92,%93,%94"
#define NAMES_192 NAMES_184 ",%95,%96,%97,%98"
#define NAMES_200 NAMES_192 ",%99,%100,%101,%102"
#define NAMES_208 NAMES_200 ",%103,%104,%105,%106"
#define NAMES_216 NAMES_208 ",%107,%108,%109,%110"
#define NAMES_224 NAMES_216 ",%111,%112,%113,%114"
#define NAMES_232 NAMES_224 ",%115,%116,%117,%118"
#define NAMES_240 NAMES_232 ",%119,%120,%121,%122"
#define NAMES_248 NAMES_240 ",%123,%124,%125,%126"
#define NAMES_256 NAMES_248 ",%127,%128,%129,%130"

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

#define FOR_EACH_WIDTH(DO)                                                                                   \
    DO(16) DO(24) DO(32) DO(40) DO(48) DO(56) DO(64) DO(72) DO(80) DO(88) DO(96) DO(104) DO(112) DO(120)     \
    DO(128) DO(136) DO(144) DO(152) DO(160) DO(168) DO(176) DO(184) DO(192) DO(200) DO(208) DO(216) DO(224)  \
    DO(232) DO(240) DO(248) DO(256)

FOR_EACH_WIDTH(WGMMA)
