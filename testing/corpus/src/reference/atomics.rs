use std::collections::BTreeSet;

use super::Case;
use crate::trial::{COUNT, Outcome, Trial, compare, cover};
use crate::value::{Float, Value, whole};

macro_rules! fold {
    ($Unsigned:ty, $Signed:ty, $items:expr) => {
        |t| {
            let input = t.draw(COUNT, |rng| rng.u64(..) as $Unsigned);
            let start: [$Unsigned; 9] = [1, 2, !0, 0, 3, !0, 0, 0, 0];
            let mask = <$Unsigned>::MAX / 3;
            let expected = input.iter().fold(start, |y, &x| {
                let (low, high) = ((y[7] as $Signed).min(x as _), (y[8] as $Signed).max(x as _));
                let (sum, rest) = (y[0].wrapping_add(x), y[1].wrapping_sub(x));
                [sum, rest, y[2] & (x | mask), y[3] | x & mask, y[4] ^ x, y[5].min(x), y[6].max(x), low as _, high as _]
            });
            compare(&t.run(cover($items)?, &input, COUNT, &start)?, &expected)
        }
    };
}

pub const CASES: &[Case] = &[
    ("histogram_global", |t| histogram(t, 4, COUNT)),
    ("histogram_shared", |t| histogram(t, 1, 512)),
    ("fold_global_32", fold!(u32, i32, COUNT)),
    ("fold_global_64", fold!(u64, i64, COUNT)),
    ("fold_shared_32", fold!(u32, i32, 1)),
    ("fold_shared_64", fold!(u64, i64, 1)),
    ("fold_f32", fold_floats::<f32>),
    ("fold_f64", fold_floats::<f64>),
    ("take_tickets", |t| {
        let input = t.draw(COUNT, u32::awkward);
        let output = t.run(cover(COUNT)?, &input, COUNT, &[0u32; COUNT + 1])?;
        compare(&output[..1], &[COUNT as u32])?;
        compare(&sorted(&output[1..]), &sorted(&input))
    }),
    ("pass_along", |t| {
        let input = t.draw(COUNT, u64::awkward);
        let output = t.run(cover(COUNT)?, &input, COUNT, &[77u64; COUNT + 1])?;
        compare(&sorted(&output), &sorted(&[&input[..], &[77]].concat()))
    }),
    ("fill_hash_set", |t| {
        let input = t.draw(COUNT, |rng| rng.u32(1..500));
        let mut output = t.run(cover(COUNT)?, &input, COUNT, &[0u32; 2 * COUNT])?;
        output.retain(|&slot| slot != 0);
        compare(&sorted(&output), &Vec::from_iter(BTreeSet::from_iter(input)))
    }),
    ("add_bytes", |t| {
        let input = t.draw(COUNT, u8::awkward);
        let sum = |place| input[place..].iter().step_by(8).fold(0u8, |sum, &x| sum.wrapping_add(x));
        t.expect(cover(COUNT)?, &input, COUNT, &Vec::from_iter((0..8).map(sum)))
    }),
];

fn sorted<T: Ord + Copy>(values: &[T]) -> Vec<T> {
    let mut values = values.to_vec();
    values.sort();
    values
}

fn histogram(t: &mut Trial<'_>, bin_width: usize, work_items: usize) -> Outcome {
    let input = t.draw(COUNT, u8::awkward);
    let mut bins = vec![0u32; 256 / bin_width];
    input.iter().for_each(|&x| bins[usize::from(x) / bin_width] += 1);
    t.expect(cover(work_items)?, &input, COUNT, &bins)
}

fn fold_floats<T: Float>(t: &mut Trial<'_>) -> Outcome {
    let input = t.draw(COUNT, whole::<T>);
    let mut expected = [0.0f64; 6];
    for (index, x) in input.iter().map(|x| x.wide()).enumerate() {
        expected[index % 4] += x;
        (expected[4], expected[5]) = (expected[4].min(x), expected[5].max(x));
    }
    t.expect(cover(COUNT)?, &input, COUNT, &expected.map(T::nearest))
}
