//! Takes a mnemonic apart, and folds the spellings that families have for one operation.

use super::number::{I32, Type, U32};

#[derive(Clone, Copy)]
pub struct Name {
    /// The mnemonic without its unit and types, in one spelling.
    pub stem: &'static str,
    /// The first type named. It is the result's, as a rule.
    pub result: Type,
    /// The last type named.
    pub source: Type,
    /// The second type named, where there are three: that of the first source.
    pub first_source: Type,
}

impl Name {
    /// Parses what follows a mnemonic's unit: `mad_u64_u32` of `v_mad_u64_u32`.
    pub fn parse(text: &'static str, fnuz: bool) -> Self {
        let (mut stem, mut types) = (text, Vec::new());
        while let Some((rest, ty)) = stem.rsplit_once('_').and_then(|(rest, end)| Some((rest, Type::parse(end, fnuz)?)))
        {
            stem = rest;
            types.insert(0, ty);
        }
        let (result, source) = (types.first().copied().unwrap_or(U32), types.last().copied().unwrap_or(U32));
        Self { stem: usual_spelling(stem), result, source, first_source: types.get(1).copied().unwrap_or(source) }
    }

    /// An operation on one type.
    pub fn new(stem: &'static str, ty: Type) -> Self {
        Self { stem: usual_spelling(stem), result: ty, source: ty, first_source: ty }
    }

    /// The type that a letter of an operation's signature stands for.
    pub(super) fn operand(&self, letter: u8) -> Type {
        match letter {
            b'r' => self.result,
            b's' => self.source,
            // A count or an exponent is as narrow as the source, but never 64 bits.
            b'n' => Type::unsigned(self.source.bits.min(32)),
            b'e' => Type::signed(self.source.bits.min(32)),
            b'i' => I32,
            b'f' => super::number::F32,
            _ => U32,
        }
    }

    /// The result and sources of a signature such as `r:ssr`. A final `?` reads each lane's flag.
    pub(super) fn signature(&self, signature: &str) -> (Type, Vec<Type>, bool) {
        let letters = signature.trim_end_matches('?').as_bytes();
        let sources = letters[2..].iter().map(|&letter| self.operand(letter)).collect();
        (self.operand(letters[0]), sources, signature.ends_with('?'))
    }
}

fn usual_spelling(stem: &'static str) -> &'static str {
    match stem {
        "add_co" | "add_nc" => "add",
        "sub_co" | "sub_nc" => "sub",
        "subrev_co" | "subrev_nc" | "rsub" => "subrev",
        "addc_co" | "add_co_ci" => "addc",
        "subb_co" | "sub_co_ci" => "subb",
        "subbrev_co" | "subrev_co_ci" => "subbrev",
        "addk_co" => "addk",
        "mul_lo" => "mul",
        "mad_co" => "mad",
        "ashr" | "lshr" => "shr",
        "ashrrev" | "lshrrev" => "shrrev",
        "and_not0" => "andn1",
        "and_not1" => "andn2",
        "or_not0" => "orn1",
        "or_not1" => "orn2",
        "bfrev" => "brev",
        "ffbh" | "flbit" | "cls" => "clz",
        "ffbl" | "ff1" => "ctz",
        "min_num" => "min",
        "max_num" => "max",
        "min3_num" => "min3",
        "max3_num" => "max3",
        "med3_num" => "med3",
        "minmax_num" => "minmax",
        "maxmin_num" => "maxmin",
        "mul_dx9_zero" => "mul_legacy",
        "fma_dx9_zero" => "fma_legacy",
        "fmac_dx9_zero" => "fmac_legacy",
        "div_fixup_legacy" => "div_fixup",
        "rcp_iflag" => "rcp",
        "exp_legacy" => "exp",
        "log_legacy" => "log",
        "cvt_flr" => "cvt_floor",
        "cvt_rpi" => "cvt_nearest",
        "cvt_pkrtz" => "cvt_pk_rtz",
        "cvt_pknorm" => "cvt_pk_norm",
        "dot2acc" => "dot2c",
        other => other,
    }
}
