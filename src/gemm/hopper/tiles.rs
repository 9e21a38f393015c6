//! Hopper's kernels, and the tiles that each can compute.

use hip::Signature;

use super::Multiply;
use crate::element::Type;
use crate::gemm::kernels::*;
use crate::gemm::offer::Tile;

/// The tiles of one kernel.
#[derive(Clone, Copy)]
pub(super) struct Tiles {
    pub heights: &'static [usize],
    pub columns: usize,
    /// How many of its blocks a multiprocessor may be given at once.
    pub resident: &'static [usize],
}

impl Tiles {
    pub fn include(self, tile: Tile, resident: usize) -> bool {
        self.columns == tile.columns && self.heights.contains(&tile.rows) && self.resident.contains(&resident)
    }
}

#[rustfmt::skip]
const F16: [Signature<Multiply>; 39] = [
    wgmma_f16_16, wgmma_f16_24, wgmma_f16_32, wgmma_f16_40, wgmma_f16_48, wgmma_f16_56, wgmma_f16_64, wgmma_f16_72,
    wgmma_f16_80, wgmma_f16_88, wgmma_f16_96, wgmma_f16_104, wgmma_f16_112, wgmma_f16_120, wgmma_f16_128,
    wgmma_f16_136, wgmma_f16_144, wgmma_f16_152, wgmma_f16_160, wgmma_f16_168, wgmma_f16_176, wgmma_f16_184,
    wgmma_f16_192, wgmma_f16_200, wgmma_f16_208, wgmma_f16_216, wgmma_f16_224, wgmma_f16_232, wgmma_f16_240,
    wgmma_f16_248, wgmma_f16_256, wgmma_f16_256x136, wgmma_f16_256x144, wgmma_f16_256x152, wgmma_f16_256x160,
    wgmma_f16_256x168, wgmma_f16_256x176, wgmma_f16_256x184, wgmma_f16_256x192,
];

#[rustfmt::skip]
const BF16: [Signature<Multiply>; 39] = [
    wgmma_bf16_16, wgmma_bf16_24, wgmma_bf16_32, wgmma_bf16_40, wgmma_bf16_48, wgmma_bf16_56, wgmma_bf16_64,
    wgmma_bf16_72, wgmma_bf16_80, wgmma_bf16_88, wgmma_bf16_96, wgmma_bf16_104, wgmma_bf16_112, wgmma_bf16_120,
    wgmma_bf16_128, wgmma_bf16_136, wgmma_bf16_144, wgmma_bf16_152, wgmma_bf16_160, wgmma_bf16_168, wgmma_bf16_176,
    wgmma_bf16_184, wgmma_bf16_192, wgmma_bf16_200, wgmma_bf16_208, wgmma_bf16_216, wgmma_bf16_224, wgmma_bf16_232,
    wgmma_bf16_240, wgmma_bf16_248, wgmma_bf16_256, wgmma_bf16_256x136, wgmma_bf16_256x144, wgmma_bf16_256x152,
    wgmma_bf16_256x160, wgmma_bf16_256x168, wgmma_bf16_256x176, wgmma_bf16_256x184, wgmma_bf16_256x192,
];

pub(super) fn kernels(element: Type) -> Vec<(Tiles, Signature<'static, Multiply>)> {
    let tiles = |heights, columns, resident| Tiles { heights, columns, resident };
    let halves = |signatures: [_; 39]| {
        // A block has a warpgroup for each 64 rows, and as many as there are registers for.
        let any = (16..=256).step_by(8).map(|columns| match columns {
            ..=128 => tiles(&[64, 128, 192, 256], columns, &[1, 2]),
            129..=192 => tiles(&[64, 128, 192], columns, &[1]),
            _ => tiles(&[64, 128], columns, &[1]),
        });
        let tall = (136..).step_by(8).map(|columns| tiles(&[256], columns, &[1]));
        any.chain(tall).zip(signatures).collect()
    };
    match element {
        Type::F16 => halves(F16),
        Type::Bf16 => halves(BF16),
        Type::F32 => vec![
            (tiles(&[128], 256, &[1]), fma_128x256),
            (tiles(&[96], 256, &[1]), fma_96x256),
            (tiles(&[192], 128, &[1]), fma_192x128),
            (tiles(&[128], 128, &[1]), fma_128x128),
            (tiles(&[64], 256, &[1]), fma_64x256),
            (tiles(&[128], 64, &[1]), fma_128x64),
            (tiles(&[64], 128, &[1]), fma_64x128),
            (tiles(&[32], 256, &[1]), fma_32x256),
        ],
        Type::F64 => vec![
            (tiles(&[128], 128, &[1]), dmma_128x128),
            (tiles(&[96], 128, &[1]), dmma_96x128),
            (tiles(&[80], 128, &[1]), dmma_80x128),
            (tiles(&[64], 128, &[1]), dmma_64x128),
            (tiles(&[48], 128, &[1]), dmma_48x128),
            (tiles(&[32], 128, &[1]), dmma_32x128),
            (tiles(&[128], 64, &[1]), dmma_128x64),
            (tiles(&[96], 64, &[1]), dmma_96x64),
            (tiles(&[64], 64, &[1]), dmma_64x64),
            (tiles(&[48], 64, &[1]), dmma_48x64),
            (tiles(&[32], 64, &[1]), dmma_32x64),
            (tiles(&[16], 64, &[1]), dmma_16x64),
            (tiles(&[64], 32, &[1]), dmma_64x32),
            (tiles(&[32], 32, &[1]), dmma_32x32),
            (tiles(&[64], 64, &[3]), dmma_thrice_64x64),
            (tiles(&[48], 64, &[3]), dmma_thrice_48x64),
            (tiles(&[32], 64, &[3]), dmma_thrice_32x64),
        ],
    }
}
