use fastrand::Rng;

use super::Case;
use crate::trial::{BLOCK, Outcome, Trial, cover};
use crate::value::{Value, between, whole};

const ITEMS: usize = 3 * BLOCK;

pub const CASES: &[Case] = &[
    ("reduce_tree", |t| in_groups(t, BLOCK, u32::awkward, |x| vec![x.iter().fold(0u32, |a, &b| a.wrapping_add(b))])),
    ("reduce_shuffle", |t| {
        let input = t.draw(2 * ITEMS, whole::<f32>);
        t.expect(cover(ITEMS)?, &input, input.len(), &[input.iter().sum::<f32>()])
    }),
    ("reduce_butterfly", |t| {
        in_groups(t, 32, between(-9.0, 9.0), |x| vec![x.iter().copied().fold(f64::MIN, f64::max); 32])
    }),
    ("scan_doubling", |t| in_groups(t, BLOCK, u64::awkward, |x| running(x, u64::wrapping_add))),
    ("scan_sweeps", |t| {
        in_groups(t, BLOCK, u16::awkward, |x| [&[0], &running(x, u16::wrapping_add)[..BLOCK - 1]].concat())
    }),
    ("scan_shuffle", |t| in_groups(t, BLOCK, small, |x| running(x, i32::wrapping_add))),
    ("scan_rows", |t| in_groups(t, 16, small, |x| running(x, i32::wrapping_add))),
    ("exchange_lanes", |t| {
        let lane = |x: &[i32], i: usize| {
            let rotated = x[i / 16 * 16 + (i + 13) % 16];
            [x[i ^ 3], x[i ^ 15], rotated, if i & 4 == 0 { x[i ^ 7] } else { -1 }, x[i ^ 5], x[i ^ 9], x[7], x[0]]
        };
        in_groups(t, t.wave_size, small, |x| (0..x.len()).flat_map(|i| lane(x, i)).collect())
    }),
    ("compact", |t| {
        in_groups(t, BLOCK, u32::awkward, |x| {
            x.iter().copied().filter(|x| x % 3 == 0).chain(std::iter::repeat(0)).take(BLOCK).collect()
        })
    }),
    ("vote", |t| {
        in_groups(
            t,
            t.wave_size,
            |rng| rng.u8(..),
            |x| {
                let (any, all) = (x.iter().any(|&x| x > 250), x.iter().all(|&x| x > 3));
                let both_bits = x.iter().filter(|&x| x & 3 == 3).count() as u8;
                x.iter().flat_map(|x| [any.into(), all.into(), (x & 1) * both_bits]).collect()
            },
        )
    }),
    ("sort_bitonic", |t| in_groups(t, BLOCK, i32::awkward, sorted)),
    ("sort_by_rank", |t| {
        let input = t.draw(BLOCK, whole::<f32>);
        t.expect(cover(BLOCK)?.shared_memory(4 * BLOCK), &input, BLOCK, &sorted(&input))
    }),
    ("reverse_vectors", |t| {
        let input = t.draw(4 * BLOCK, u32::awkward);
        t.expect(cover(BLOCK)?, &input, BLOCK, &Vec::from_iter(input.iter().copied().rev()))
    }),
];

/// For a kernel in which each group of `size` work-items gives results that depend on its own inputs alone.
fn in_groups<T: Value>(
    t: &mut Trial<'_>,
    size: usize,
    draw: impl Fn(&mut Rng) -> T,
    reference: impl Fn(&[T]) -> Vec<T>,
) -> Outcome {
    let input = t.draw(ITEMS, draw);
    t.expect(cover(ITEMS)?, &input, ITEMS, &Vec::from_iter(input.chunks(size).flat_map(reference)))
}

fn small(rng: &mut Rng) -> i32 {
    rng.i16(..).into()
}

fn running<T: Value>(values: &[T], add: fn(T, T) -> T) -> Vec<T> {
    (1..=values.len()).map(|end| values[..end].iter().copied().fold(T::zeroed(), add)).collect()
}

fn sorted<T: Value>(values: &[T]) -> Vec<T> {
    let mut values = values.to_vec();
    values.sort_by(|a, b| a.partial_cmp(b).expect("no NaN is drawn"));
    values
}
