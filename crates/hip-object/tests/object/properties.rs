//! What holds for any input. The seeds are fixed.

use fastrand::Rng;
use hip_object::{CodeObject, Collection, Fit, Loader, Offer, Processor, Target, select};

use crate::containers::archive;
use crate::support::*;

fn binary_samples() -> Vec<Vec<u8>> {
    let plain = bundle(&[GFX8, GFX10_3]);
    let wrapped = [compressed(1, ZLIB, &plain), compressed(1, ZSTD, &plain), archive(&[GFX1030, PTX])];
    let bare = [GFX1030, CONSTRUCTOR, SM_90A, COMPRESSED].map(Vec::from);
    [elf_library(&plain), pe_library(COMPRESSED), plain].into_iter().chain(wrapped).chain(bare).collect()
}

fn with_modes(rng: &mut Rng, processor: Target, chip: &Processor) -> Target {
    let mut name = processor.to_string();
    for (feature, has) in [("sramecc", chip.has_sramecc()), ("xnack", chip.has_xnack())] {
        if has && rng.bool() {
            name += &format!(":{feature}{}", if rng.bool() { '+' } else { '-' });
        }
    }
    Target::from_device(&name).unwrap()
}

/// A device, a runtime, and offers that are mostly near the device.
fn situation(rng: &mut Rng) -> (Target, Loader, Vec<Offer>) {
    let all = Processor::all();
    let place = rng.usize(..all.len());
    let (major, minor) = rng.choice([(5, 2), (5, 7), (6, 0), (6, 3), (6, 4), (7, 15)]).unwrap();
    let offers = (0..rng.usize(..6)).map(|_| {
        let chip = &all[(place + all.len() + rng.usize(..7) - 3) % all.len()];
        let processor = chip.generic().filter(|_| rng.bool()).unwrap_or(chip.target());
        let offer = Offer::new(with_modes(rng, processor, chip));
        if processor.is_generic() { offer } else { offer.with_version(rng.u8(4..=6)) }
    });
    let offers = offers.collect();
    (with_modes(rng, all[place].target(), &all[place]), Loader::hip(major, minor).relabelling(rng.bool()), offers)
}

#[test]
fn advice_is_always_true() {
    let (mut rng, mut advised) = (Rng::with_seed(1), 0);
    for _ in 0..5000 {
        let (device, loader, mut offers) = situation(&mut rng);
        if let Err(no_fit) = select(device, loader, &offers) {
            let advice = no_fit.advice().unwrap();
            assert_eq!(Target::parse_list(&advice.to_string()), Ok(vec![advice]));
            offers.push(Offer::new(advice));
            assert_eq!(select(device, loader, &offers).unwrap()[0].target(), advice, "{no_fit}");
            advised += 1;
        }
    }
    assert!(advised > 1000);
}

#[test]
fn choices_suit_the_device_and_ignore_the_order_of_offers() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..5000 {
        let (device, loader, mut offers) = situation(&mut rng);
        let chip = device.processor().unwrap();
        let choices = select(device, loader, &offers).unwrap_or_default();
        for choice in &choices {
            let built = choice.target();
            assert_eq!(offers[choice.index()].target(), built);
            assert!(built.xnack().is_none_or(|on| device.xnack() == Some(on)));
            assert!(built.sramecc().is_none_or(|on| device.sramecc() == Some(on)));
            assert!(match choice.fit() {
                Fit::Exact => built.processor() == Some(chip),
                Fit::Family => built.members().any(|member| member == chip),
                _ => chip.siblings().any(|sibling| built.processor() == Some(sibling)),
            });
            assert!(!choice.is_relabelled() || loader == loader.relabelling(true));
        }
        rng.shuffle(&mut offers);
        let again = select(device, loader, &offers).unwrap_or_default();
        assert!(
            choices
                .iter()
                .map(|it| (it.to_string(), it.version()))
                .eq(again.iter().map(|it| (it.to_string(), it.version())))
        );
    }
}

#[test]
fn any_text_is_an_error_or_a_target_that_prints_back() {
    let pieces = "gfx 9 0 1 10 8 a c f X - _ : . + xnack+ :sramecc- -generic sm_ compute_ é amdgcn-amd-amdhsa--";
    let pieces: Vec<_> = pieces.split(' ').collect();
    let (mut rng, mut parsed) = (Rng::with_seed(3), 0);
    for _ in 0..10_000 {
        let tail: String = (0..rng.usize(1..5)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        if let Ok(parsed_target) =
            format!("{}{tail}", rng.choice(["", "gfx9", "gfx", "sm_"]).unwrap()).parse::<Target>()
        {
            assert_eq!(target(&parsed_target.to_string()), parsed_target);
            parsed += 1;
        }
    }
    assert!(parsed > 100);
}

#[test]
fn no_binary_format_reads_when_it_is_cut_short() {
    let mut rng = Rng::with_seed(4);
    for sample in binary_samples() {
        assert!(contents(&sample).is_ok());
        let ends = (0..70).chain(sample.len() - 10..sample.len());
        for length in ends.chain((0..40).map(|_| rng.usize(..sample.len()))) {
            assert!(contents(&sample[..length]).is_err(), "{length} of {}", sample.len());
        }
    }
}

#[test]
fn corruption_is_an_error_or_an_object_that_reads_back() {
    let (mut rng, mut refused) = (Rng::with_seed(5), 0);
    for sample in binary_samples().into_iter().chain([PTX.to_vec()]) {
        for _ in 0..200 {
            let mut bytes = sample.clone();
            for _ in 0..rng.usize(1..4) {
                let near = rng.usize(..bytes.len()).min(rng.usize(..1200));
                let at = rng.choice([near, bytes.len() - 1 - near, rng.clone().usize(..bytes.len())]).unwrap();
                bytes[at] = rng.choice([0, 0xff, 0x80, rng.clone().u8(..)]).unwrap();
            }
            match Collection::parse(&bytes).and_then(|collection| collection.unpack(0)) {
                Ok(object) => assert_eq!(CodeObject::parse(object.bytes()).unwrap(), object),
                Err(_) => refused += 1,
            }
        }
    }
    assert!(refused > 500);
}

#[test]
fn archives_keep_objects_of_any_size_and_texture() {
    let mut rng = Rng::with_seed(6);
    for size in [0, 1, 1000, (128 << 10) - GFX8.len(), 300_000] {
        for variety in [1, 3, 255] {
            let bytes: Vec<u8> = GFX8.iter().copied().chain((0..size).map(|_| rng.u8(..variety))).collect();
            assert!(Collection::parse(&archive(&[&bytes])).unwrap().unpack(0).unwrap().bytes() == bytes);
        }
    }
}
