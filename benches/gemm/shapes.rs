//! The products that are timed.

use std::fmt;

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub m: usize,
    pub n: usize,
    pub k: usize,
    pub batches: usize,
    /// How A and B lie: n is row-major, and t column-major.
    pub layout: &'static str,
}

pub const GROUPS: [&str; 6] = ["square", "awkward", "vector", "model", "random", "attention"];

/// The outputs and inputs of linear layers, from GPT-2 to Llama 3 8B.
const WIDTHS: [(usize, usize); 8] =
    [(768, 768), (3072, 768), (768, 3072), (2048, 2048), (8192, 2048), (4096, 4096), (14336, 4096), (4096, 14336)];

pub fn group(name: &str) -> Vec<Shape> {
    let batch = |batches, [m, n, k]: [usize; 3], layout| Shape { m, n, k, batches, layout };
    let one = |sizes, layout| batch(1, sizes, layout);
    let layers = |m, layout| WIDTHS.map(|(n, k)| one([m, n, k], layout));
    match name {
        "square" => [256, 512, 768, 1024, 1536, 2048, 3072, 4096, 6144, 8192].map(|size| one([size; 3], "nn")).into(),
        "awkward" => vec![
            one([4097, 4097, 4097], "nn"),
            one([1000, 1000, 1000], "nn"),
            one([2047, 3001, 1025], "nn"),
            one([64, 4096, 4096], "nn"),
            one([4096, 64, 4096], "nn"),
            one([4096, 4096, 64], "nn"),
            one([1, 4096, 4096], "nn"),
            one([256, 256, 16384], "tn"),
            one([4096, 4096, 4096], "nt"),
            one([4096, 4096, 4096], "tn"),
            one([4096, 4096, 4096], "tt"),
        ],
        "vector" => layers(1, "nt").into(),
        "model" => [2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048].into_iter().flat_map(|m| layers(m, "nt")).collect(),
        // Layers that the planner's costs were not fitted to. Each size is spread evenly over its logarithm.
        "random" => {
            let mut random = fastrand::Rng::with_seed(16);
            let mut size = |least: f64, most: f64| (least * (most / least).powf(random.f64())).round() as usize;
            Vec::from_iter(
                (0..48).map(|_| one([size(2.0, 2048.0), 128 * size(6.0, 112.0), 128 * size(6.0, 112.0)], "nt")),
            )
        }
        // Scores and then values, for heads, queries, keys and a head's width.
        _ => {
            [[12, 1024, 1024, 64], [32, 512, 512, 128], [32, 2048, 2048, 128], [256, 128, 128, 64], [32, 1, 2048, 128]]
                .into_iter()
                .flat_map(|[heads, q, keys, width]| {
                    [batch(heads, [q, keys, width], "nt"), batch(heads, [q, width, keys], "nn")]
                })
                .collect()
        }
    }
}

impl Shape {
    /// Reads `MxNxK:LAYOUT`, or `BATCHESxMxNxK:LAYOUT`.
    pub fn parse(text: &str) -> Option<Self> {
        let (sizes, layout) = text.split_once(':').unwrap_or((text, "nn"));
        let layout = ["nn", "nt", "tn", "tt"].into_iter().find(|known| *known == layout)?;
        let sizes = sizes.split('x').map(|size| size.parse().ok().filter(|&size| size > 0));
        match sizes.collect::<Option<Vec<_>>>()?[..] {
            [m, n, k] => Some(Self { m, n, k, batches: 1, layout }),
            [batches, m, n, k] => Some(Self { m, n, k, batches, layout }),
            _ => None,
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { m, n, k, batches, layout } = self;
        write!(f, "{batches:5} {m:5} {n:5} {k:5} {layout}")
    }
}
