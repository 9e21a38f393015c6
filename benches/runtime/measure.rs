//! Timing several ways to do one thing, in turns.

use std::time::{Duration, Instant};

use crate::Result;

/// What one round of a row does.
#[derive(Clone, Copy)]
pub enum Work {
    /// So many operations. The row shows the time of one, and our time over each other side's.
    Operations(usize),
    /// So many bytes. The row shows the rate, and our rate over each other side's.
    Bytes(usize),
}

type Round<'a> = Box<dyn FnMut() -> Result<Duration> + 'a>;

/// One line of the table. The first side is ours.
pub struct Row<'a> {
    title: String,
    work: Work,
    sides: Vec<(&'static str, Round<'a>)>,
}

pub fn timed(work: impl FnOnce() -> Result) -> Result<Duration> {
    let start = Instant::now();
    work().map(|()| start.elapsed())
}

impl<'a> Row<'a> {
    pub fn new(title: impl Into<String>, work: Work) -> Self {
        Self { title: title.into(), work, sides: Vec::new() }
    }

    /// `round` does the work once, leaves the device idle, and gives the time that counts.
    pub fn side(&mut self, name: &'static str, round: impl FnMut() -> Result<Duration> + 'a) {
        self.sides.push((name, Box::new(round)));
    }

    /// Prints each side's median, and the median and quartiles of the ratios within a round.
    pub fn run(mut self, rounds: usize) -> Result {
        let mut seconds = vec![Vec::new(); self.sides.len()];
        let (mut order, mut random) = (Vec::from_iter(0..self.sides.len()), fastrand::Rng::with_seed(1));
        // The first round warms up. The order varies, since a side inherits the caches of the one before it.
        for round in 0..=rounds {
            random.shuffle(&mut order);
            for &side in &order {
                let time = self.sides[side].1()?;
                seconds[side].extend((round > 0).then_some(time.as_secs_f64()));
            }
        }

        let mut line = format!("{:<42}", self.title);
        for (side, (name, _)) in self.sides.iter().enumerate() {
            line += &format!("{name:>7} {:>10}", self.work.show(quartiles(seconds[side].clone())[1]));
            if side > 0 {
                let ratios =
                    seconds[0].iter().zip(&seconds[side]).map(|(&ours, &theirs)| self.work.ratio(ours, theirs));
                let [low, median, high] = quartiles(ratios.collect());
                line += &format!(" {median:6.3}x ({low:.3} to {high:.3})");
            }
        }
        println!("{line}");
        Ok(())
    }
}

impl Work {
    fn show(self, seconds: f64) -> String {
        match self {
            Self::Operations(count) => match seconds * 1e9 / count as f64 {
                nanoseconds @ ..1000.0 => format!("{nanoseconds:.1} ns"),
                nanoseconds => format!("{:.2} us", nanoseconds / 1e3),
            },
            Self::Bytes(bytes) => format!("{:.1} GB/s", bytes as f64 / seconds / 1e9),
        }
    }

    fn ratio(self, ours: f64, theirs: f64) -> f64 {
        match self {
            Self::Operations(_) => ours / theirs,
            Self::Bytes(_) => theirs / ours,
        }
    }
}

fn quartiles(mut values: Vec<f64>) -> [f64; 3] {
    values.sort_by(f64::total_cmp);
    [1, 2, 3].map(|quarter| values[values.len() * quarter / 4])
}
