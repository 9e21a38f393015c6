//! The search for included files in a source.
//!
//!     cargo +nightly fuzz run includes

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    for range in hip_headers::includes::names(text).flatten() {
        assert!(matches!(text[range].as_bytes(), [b'"', .., b'"'] | [b'<', .., b'>']));
    }
});
