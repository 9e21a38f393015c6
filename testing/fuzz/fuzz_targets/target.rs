//! Names and lists of targets, and selection among them.
//!
//!     cargo +nightly fuzz run target

#![no_main]

use hip_object::{Loader, Offer, Target, select};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (device, list) = text.split_once('|').unwrap_or((text, text));
    let offers: Vec<_> = Target::parse_list(list).unwrap_or_default().into_iter().map(Offer::new).collect();
    let Ok(device) = Target::from_device(device) else { return };
    assert_eq!(device.to_string().parse(), Ok(device));
    if let Err(no_fit) = select(device, Loader::hip(6, 0), &offers)
        && let Some(advice) = no_fit.advice()
    {
        assert!(select(device, Loader::hip(6, 0), &[Offer::new(advice)]).is_ok(), "{no_fit}");
    }
});
