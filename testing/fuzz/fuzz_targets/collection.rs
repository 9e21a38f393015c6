//! Every file format. The seeds decide which is reached, so give it samples:
//!
//!     testing/fuzz/seed && cargo +nightly fuzz run collection

#![no_main]

use hip_object::{CodeObject, Collection, Loader};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(collection) = Collection::parse(bytes) else { return };
    for offer in collection.offers().iter().take(4) {
        let device = offer.target().members().last().map_or(offer.target(), |chip| chip.target());
        for choice in collection.select(device, Loader::hip(6, 0)).unwrap_or_default().iter().take(4) {
            if let Ok(object) = collection.prepare(choice) {
                assert_eq!(CodeObject::parse(object.bytes()).as_ref(), Ok(&object));
            }
        }
    }
});
