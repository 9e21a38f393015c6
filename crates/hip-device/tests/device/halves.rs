//! The 16-bit types, against the crate `half`.

macro_rules! agrees_with_half {
    ($($type:ident)*) => {$(
        #[test]
        fn $type() {
            let check = |value: f32| {
                let (ours, theirs) = (hip_device::$type::from_f32(value), half::$type::from_f32(value));
                assert!(ours.to_bits() == theirs.to_bits() || value.is_nan() && ours.to_f32().is_nan(), "{value:e}");
            };
            for bits in 0..u16::MAX {
                let (ours, theirs) = (hip_device::$type::from_bits(bits).to_f32(), half::$type::from_bits(bits).to_f32());
                assert!(ours.to_bits() == theirs.to_bits() || ours.is_nan() && theirs.is_nan(), "{bits:#x}");
                let tie = theirs.midpoint(half::$type::from_bits(bits + 1).to_f32());
                [theirs, tie, tie.next_up(), tie.next_down()].into_iter().for_each(check);
            }
            let mut generator = fastrand::Rng::with_seed(1);
            (0..100_000).for_each(|_| check(f32::from_bits(generator.u32(..))));
            [65519.996, 65520.0].into_iter().for_each(check);
        }
    )*};
}
agrees_with_half!(f16 bf16);
