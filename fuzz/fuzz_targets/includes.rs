//! The search for included files in source that is compiled at run time.
//!
//!     cargo +nightly fuzz run includes

#![no_main]

// The public way to it goes through a compiler.
#[allow(dead_code)]
#[path = "../../hip/src/rtc/includes.rs"]
mod includes;
mod headers {
    pub type Headers = std::collections::BTreeMap<String, String>;
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    for range in includes::names(text).flatten() {
        assert!(matches!(text[range].as_bytes(), [b'"', .., b'"'] | [b'<', .., b'>']));
    }
});
