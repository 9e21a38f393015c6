//! The table of AMD processors. Adding a GPU means adding its row here.

use super::Arch;
use super::processor::Family::{self, *};
use super::processor::{Features, Generic, Processor};

impl Processor {
    /// Every known chip, in the order of their numbers.
    pub fn all() -> &'static [Processor] {
        PROCESSORS
    }

    /// The other chips that have exactly its instruction set, so that their objects run on it once relabelled.
    pub fn siblings(&self) -> impl Iterator<Item = &'static Processor> {
        PROCESSORS.iter().filter(move |other| other.isa == self.isa && other.number != self.number)
    }
}

/// In the order of their numbers.
///
/// `same ISA` is the lowest chip for which LLVM has exactly the same feature set. It is all that keeps a relabelled
/// object off a chip that would run it wrongly, since the runtime believes any label. Never guess it.
#[rustfmt::skip]
pub(super) static PROCESSORS: &[Processor] = &[
    //   gfx     ELF   family   generic  same ISA  features  form    code names, products
    chip(0x801,  0x28, Gcn3,    GFX8,    0x801,  XNACK,     APU,    "Carrizo, Bristol Ridge", "A10-8700P, FX-8800P, A12-9700P")
        .also(&["carrizo"]),
    chip(0x802,  0x29, Gcn3,    GFX8,    0x802,  PLAIN,     CARD,   "Tonga, Iceland", "R9 285, R9 380")
        .also(&["tonga", "iceland"]),
    chip(0x803,  0x2a, Gcn4,    GFX8,    0x803,  PLAIN,     CARD,   "Fiji, Polaris, Vega M", "RX 460 to RX 590, R9 Fury, R9 Nano, Instinct MI6, MI8")
        .also(&["fiji", "polaris10", "polaris11", "polaris12", "gfx804", "803"]),
    chip(0x805,  0x3c, Gcn3,    GFX8,    0x802,  PLAIN,     CARD,   "Tonga Pro", "FirePro W7100, S7150")
        .also(&["tongapro"]),
    chip(0x810,  0x2b, Gcn3,    GFX8,    0x810,  XNACK,     APU,    "Stoney Ridge", "A4-9120, A6-9220")
        .also(&["stoney"]),
    chip(0x900,  0x2c, Gcn5,    GFX9,    0x900,  XNACK,     CARD,   "Vega 10", "RX Vega 56, RX Vega 64, Instinct MI25"),
    chip(0x902,  0x2d, Gcn5,    GFX9,    0x900,  XNACK,     APU,    "Raven, Picasso", "Ryzen 3 2200G, Ryzen 5 2400G, 3400G"),
    chip(0x904,  0x2e, Gcn5,    GFX9,    0x904,  XNACK,     CARD,   "Vega 12", "Radeon Pro Vega 16, Pro Vega 20"),
    chip(0x906,  0x2f, Gcn5,    GFX9,    0x906,  XNACK_ECC, CARD,   "Vega 20", "Radeon VII, Instinct MI50, MI60"),
    chip(0x908,  0x30, Cdna1,   ALONE,   0x908,  XNACK_ECC, CARD,   "Arcturus", "Instinct MI100"),
    chip(0x909,  0x31, Gcn5,    GFX9,    0x900,  XNACK,     APU,    "Raven2", "Athlon 3000G"),
    chip(0x90a,  0x3f, Cdna2,   ALONE,   0x90a,  XNACK_ECC, CARD,   "Aldebaran", "Instinct MI210, MI250, MI250X"),
    chip(0x90c,  0x32, Gcn5,    GFX9,    0x900,  XNACK,     APU,    "Renoir, Cezanne", "Ryzen 7 4700G, 5700G"),
    chip(0x940,  0x40, Cdna3,   ALONE,   0x940,  XNACK_ECC, EITHER, "MI300 prototype", "").retired(),
    chip(0x941,  0x4b, Cdna3,   ALONE,   0x941,  XNACK_ECC, CARD,   "MI300 prototype", "").retired(),
    chip(0x942,  0x4c, Cdna3,   GFX9_4,  0x942,  XNACK_ECC, EITHER, "Aqua Vanjaram", "Instinct MI300A (APU), MI300X, MI325X"),
    chip(0x950,  0x4f, Cdna4,   GFX9_4,  0x950,  XNACK_ECC, CARD,   "", "Instinct MI350X, MI355X"),
    chip(0x1010, 0x33, Rdna1,   GFX10_1, 0x1010, XNACK,     CARD,   "Navi 10", "RX 5600 XT, RX 5700, RX 5700 XT"),
    chip(0x1011, 0x34, Rdna1,   GFX10_1, 0x1011, XNACK,     CARD,   "Navi 12", "Radeon Pro V520"),
    chip(0x1012, 0x35, Rdna1,   GFX10_1, 0x1011, XNACK,     CARD,   "Navi 14", "RX 5500, RX 5500 XT"),
    chip(0x1013, 0x42, Rdna1,   GFX10_1, 0x1013, XNACK,     APU,    "Cyan Skillfish", "BC-250"),
    chip(0x1030, 0x36, Rdna2,   GFX10_3, 0x1030, PLAIN,     CARD,   "Navi 21", "RX 6800, RX 6900 XT, PRO W6800, V620"),
    chip(0x1031, 0x37, Rdna2,   GFX10_3, 0x1030, PLAIN,     CARD,   "Navi 22", "RX 6700 XT, RX 6750 XT"),
    chip(0x1032, 0x38, Rdna2,   GFX10_3, 0x1030, PLAIN,     CARD,   "Navi 23", "RX 6600, RX 6650 XT"),
    chip(0x1033, 0x39, Rdna2,   GFX10_3, 0x1030, PLAIN,     APU,    "Van Gogh", "Steam Deck"),
    chip(0x1034, 0x3e, Rdna2,   GFX10_3, 0x1030, PLAIN,     CARD,   "Navi 24", "RX 6400, RX 6500 XT"),
    chip(0x1035, 0x3d, Rdna2,   GFX10_3, 0x1030, PLAIN,     APU,    "Rembrandt", "Radeon 660M, 680M"),
    chip(0x1036, 0x45, Rdna2,   GFX10_3, 0x1030, PLAIN,     APU,    "Raphael, Granite Ridge", "the graphics in desktop Ryzen 7000 and 9000"),
    chip(0x1100, 0x41, Rdna3,   GFX11,   0x1100, PLAIN,     CARD,   "Navi 31", "RX 7900 XTX, XT, GRE, PRO W7800, W7900"),
    chip(0x1101, 0x46, Rdna3,   GFX11,   0x1101, PLAIN,     CARD,   "Navi 32", "RX 7700 XT, RX 7800 XT, PRO W7700, V710"),
    chip(0x1102, 0x47, Rdna3,   GFX11,   0x1102, PLAIN,     CARD,   "Navi 33", "RX 7600, RX 7600 XT"),
    chip(0x1103, 0x44, Rdna3,   GFX11,   0x1103, PLAIN,     APU,    "Phoenix, Hawk Point", "Radeon 740M, 760M, 780M"),
    chip(0x1150, 0x43, Rdna3_5, GFX11,   0x1150, PLAIN,     APU,    "Strix Point", "Radeon 880M, 890M"),
    chip(0x1151, 0x4a, Rdna3_5, GFX11,   0x1151, PLAIN,     APU,    "Strix Halo", "Radeon 8050S, 8060S (Ryzen AI Max)"),
    chip(0x1152, 0x55, Rdna3_5, GFX11,   0x1150, PLAIN,     APU,    "Krackan Point", "Radeon 840M, 860M"),
    chip(0x1153, 0x58, Rdna3_5, GFX11,   0x1153, PLAIN,     APU,    "", ""),
    chip(0x1200, 0x48, Rdna4,   GFX12,   0x1200, PLAIN,     CARD,   "Navi 44", "RX 9060, RX 9060 XT"),
    chip(0x1201, 0x4e, Rdna4,   GFX12,   0x1200, PLAIN,     CARD,   "Navi 48", "RX 9070, RX 9070 XT, AI PRO R9700"),
    chip(0x1250, 0x49, Gfx12_5, ALONE,   0x1250, XNACK_ECC, EITHER, "", ""),
    chip(0x1251, 0x5a, Gfx12_5, ALONE,   0x1251, XNACK_ECC, EITHER, "", ""),
];

pub(super) static GENERICS: &[Generic] = &[
    generic(GFX9, 0x51, XNACK),
    generic(GFX9_4, 0x5f, XNACK_ECC),
    generic(GFX10_1, 0x52, XNACK),
    generic(GFX10_3, 0x53, PLAIN),
    generic(GFX11, 0x54, PLAIN),
    generic(GFX12, 0x59, PLAIN),
];

const ALONE: Option<Arch> = None;
const GFX8: Option<Arch> = Some(Arch::Gfx8);
const GFX9: Option<Arch> = Some(Arch::Generic { major: 9, minor: None });
const GFX9_4: Option<Arch> = Some(Arch::Generic { major: 9, minor: Some(4) });
const GFX10_1: Option<Arch> = Some(Arch::Generic { major: 10, minor: Some(1) });
const GFX10_3: Option<Arch> = Some(Arch::Generic { major: 10, minor: Some(3) });
const GFX11: Option<Arch> = Some(Arch::Generic { major: 11, minor: None });
const GFX12: Option<Arch> = Some(Arch::Generic { major: 12, minor: None });

const PLAIN: Features = Features::NONE;
const XNACK: Features = Features { xnack: true, sramecc: false };
const XNACK_ECC: Features = Features { xnack: true, sramecc: true };

const APU: Option<bool> = Some(true);
const CARD: Option<bool> = Some(false);
const EITHER: Option<bool> = None;

#[expect(clippy::too_many_arguments, reason = "one for each column")]
const fn chip(
    number: u16,
    machine: u8,
    family: Family,
    generic: Option<Arch>,
    isa: u16,
    features: Features,
    integrated: Option<bool>,
    code_names: &'static str,
    products: &'static str,
) -> Processor {
    let (aliases, retired) = (&[], false);
    Processor { number, machine, family, generic, isa, features, integrated, code_names, products, aliases, retired }
}

const fn generic(arch: Option<Arch>, machine: u8, features: Features) -> Generic {
    Generic { arch: arch.unwrap(), machine, features }
}

impl Processor {
    const fn also(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    const fn retired(self) -> Self {
        Self { retired: true, ..self }
    }
}
