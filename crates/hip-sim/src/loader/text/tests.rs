//! In each source, `@` stands before the token at which the compiler would put the instruction.

use super::{Frame, Text};
use crate::gpu::{Intent, Line, Subscript};

fn read(source: &str) -> (Intent, Option<Subscript>) {
    let before = &source[..source.find('@').unwrap()];
    let (number, column) = (before.split('\n').count(), before.len() - before.rfind('\n').map_or(0, |end| end + 1) + 1);
    let mut text = Text::default();
    text.add("k.hip", &source.replace('@', ""));
    let line = Line { file: "k.hip".into(), number: number as u32 };
    let frames = [Frame { line, column: column as u32, function: "k".into() }];
    (text.intent(&frames), text.subscript(&frames, true))
}

#[test]
fn an_access_is_atomic_by_its_own_token_through_macros() {
    for (is_atomic, source) in [
        (true, "void k() { x = @__hip_atomic_load(p, 0, 2); }"),
        (true, "#define GET(p) \\\n RAW(p)\n#define RAW(p) __atomic_load_n(p, 0)\nvoid k() { x = @GET(p); }"),
        (true, "void k() { @PUT(p, 1, __ATOMIC_RELEASE); }"),
        (false, "void k() { __atomic_store_n(p, @s[t], __ATOMIC_RELAXED); }"),
        (false, "void k() { @LOAD_TILE(p); /* __atomic_load_n */ }"),
        (false, "#define A A\nvoid k() { x = @A; }"),
    ] {
        assert_eq!(read(source).0.is_atomic, is_atomic, "{source}");
    }
}

#[test]
fn only_the_condition_of_an_empty_loop_waits() {
    for (is_waiting, source) in [
        (true, "void k() { while (k - @tail >= 4) {} }"),
        (true, "void k() { while (@flags[t] == 0); }"),
        (false, "void k() { while (flag) {} x = @s[t]; }"),
        (false, "void k() { while (@s[i++] == 0); }"),
        (false, "void k() { do { f(); } while (@changed); }"),
    ] {
        assert_eq!(read(source).0.is_waiting, is_waiting, "{source}");
    }
}

#[test]
fn code_follows_the_wave_size_through_constants_macros_functions_and_conditions() {
    for (is_ignored, source) in [
        (true, "void f() { n = warpSize; }\nvoid k() { @s[t ^ 32] = 0; } // warpSize"),
        (true, "#define WARP_SIZE 64\nvoid warp_sum() { int warp = t / WARP_SIZE; @warp_sums[warp] = 0; }"),
        (true, "KERNEL(a) { n = warpSize; }\nKERNEL(for_64_lanes) { @s[t] = '}'; }"),
        (false, "void k() {\n if (warpSize > 32)\n @s[t ^ 32] = 0; }"),
        (false, "namespace n { constexpr int W = warpSize; }\n#define HALF (n::W / 2)\nvoid k() { @s[t ^ HALF] = 0; }"),
        (false, "extern \"C\" { int id() { return t / warpSize; }\nvoid k() { @s[id()] = 0; } }"),
        (false, "enum { W = __AMDGCN_WAVEFRONT_SIZE };\nvoid k() { @s[W] = 0; }"),
        (false, "#ifdef __GFX9__\n#define W 64\n#else\n#define W 32\n#endif\nvoid k() { @s[W] = 0; }"),
        (false, "void k() {\n#if __AMDGCN_WAVEFRONT_SIZE == 64\n@s[32] = 0;\n#endif\n}"),
        (false, "#include \"elsewhere.h\"\nvoid k() { @s[WARP_SIZE / 2] = 0; }"),
        (false, "#line 2\nvoid k() { @s[32] = 0; }"),
        (false, "void k(int wave_size) { @s[wave_size / 2] = 0; }"),
        (false, "#if A\nvoid k() {\n#else\nvoid k(int) {\n#endif\n@s[32] = 0; }"),
    ] {
        assert_eq!(read(source).0.ignores_wave_size, is_ignored, "{source}");
    }
}

#[test]
fn a_subscript_has_its_array_and_the_size_only_where_they_are_sure() {
    for (expected, source) in [
        (Some(Some(256)), "void k() { __shared__ float b[8], a[64]; x = y * @a[b[t]]; }"),
        (
            Some(Some(544)),
            "#define T 16\nconstexpr int P = T + 1;\n__shared__ short a[T][P];\nvoid k() { a[i][j] @= 0; }",
        ),
        (Some(Some(40)), "void k() { const int n = (3 + 2) * 2; __shared__ unsigned a[n]; a[t] @+= 1; }"),
        (Some(None), "#ifndef T\n#define T 16\n#endif\nvoid k() { __shared__ float a[T]; a[t] @= 0; }"),
        (Some(None), "#define T 4 + 4\nvoid k() { __shared__ float a[2 * T]; a[t] @= 0; }"),
        (Some(None), "#define T T\nvoid k() { __shared__ float a[T]; a[t] @= 0; }"),
        (Some(None), "template <int I> void k() { __shared__ float a[4]; a[t] @= 0; }"),
        (Some(None), "void k() { __shared__ Pair a[4]; a[t] @= p; }"),
        (Some(None), "void k() { __shared__ char b[4], *a[4]; a[t] @= p; }"),
        (Some(None), "void k() { extern __shared__ float a[]; a[t] @= 0; }"),
        (None, "__shared__ float a[4];\nvoid k(float* __restrict__ a) { a[t] @= 0; }"),
        (None, "__shared__ float a[4];\nvoid k() { float *b = c, *a = c; a[t] @= 0; }"),
        (None, "void k() { { __shared__ float a[4]; } { __shared__ float a[8]; a[t] @= 0; } }"),
        (None, "void k() { __shared__ Pointer a[4]; *a[t] @= 0; }"),
        (None, "void k() { __shared__ int a[4]; if (@a[t]) x = b[0]; }"),
        (None, "void k() { __shared__ float a[4]; p.a[t] @= 0; }"),
        (None, "void k() { __shared__ Pointer a[4]; a[t][1] @= 0; }"),
    ] {
        assert_eq!(read(source).1.map(|it| it.array.bytes), expected, "{source}");
    }
}

#[test]
fn a_file_is_picked_out_of_preprocessed_text_at_its_own_lines() {
    let output = "# 1 \"k.hip\"\none\n# 1 \"a.h\" 1\nother\n# 3 \"k.hip\" 2\nthree\nfour\n";
    assert_eq!(super::lines_of("k.hip", output), "one\n\nthree\nfour");
}

#[test]
fn any_part_of_a_source_is_read_without_a_panic() {
    let source = "#define N (2 * \\\n 4)\n/* é */ namespace { __shared__ int a[N]; }\n\
                  void k() { f(\"\\\"\", 'é'); a[a[1]] @= 1; }";
    let (cuts, mark) = (source.char_indices().map(|(at, _)| at), source.find('@').unwrap());
    for cut in cuts {
        read(if cut <= mark { &source[cut..] } else { &source[..cut] });
    }
}
