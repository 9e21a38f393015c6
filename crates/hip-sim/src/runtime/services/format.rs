//! C's `printf`, over a message as kernels lay it out: the format, then each argument, all padded to 8 bytes.

use std::iter::Peekable;

/// The most that a width or a precision may be, so that a stray argument cannot exhaust memory.
const WIDEST: usize = 4096;

struct Message<'a>(&'a [u8]);

impl<'a> Message<'a> {
    fn word(&mut self) -> Option<u64> {
        let (word, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(u64::from_le_bytes(*word))
    }

    fn string(&mut self) -> Option<&'a [u8]> {
        let len = self.0.iter().position(|&byte| byte == 0)?;
        let string = &self.0[..len];
        self.0 = self.0.get((len + 1).next_multiple_of(8)..).unwrap_or_default();
        Some(string)
    }
}

#[derive(Default)]
struct Specification {
    flags: String,
    width: usize,
    precision: Option<usize>,
    /// Of an integer argument.
    bits: u32,
    conversion: char,
}

/// The text. Like AMD's runtime, it stops at a conversion that has no argument.
pub fn format(message: &[u8]) -> Vec<u8> {
    let (mut message, mut text) = (Message(message), Vec::new());
    let mut rest = message.string().unwrap_or_default().iter().copied().peekable();
    while let Some(byte) = rest.next() {
        if byte != b'%' || rest.next_if_eq(&b'%').is_some() {
            text.push(byte);
            continue;
        }
        let converted = Specification::parse(&mut rest, &mut message).and_then(|it| it.convert(&mut message));
        let Some(converted) = converted else { break };
        text.extend(converted);
    }
    text
}

impl Specification {
    fn parse(rest: &mut Peekable<impl Iterator<Item = u8>>, message: &mut Message<'_>) -> Option<Self> {
        let mut take = |set: &str| -> String {
            std::iter::from_fn(|| rest.next_if(|byte| set.as_bytes().contains(byte))).map(char::from).collect()
        };
        let mut number = |text: String| match &*text {
            "*" => message.word().map(|word| i64::from(word as i32)),
            _ => Some(text.parse().unwrap_or(0)),
        };
        let mut flags = take("-+ #0'");
        let width = number(take("0123456789*"))?;
        if width < 0 {
            flags.push('-');
        }
        let precision = if take(".").is_empty() { -1 } else { number(take("0123456789*"))? };
        let bits = match &*take("hlzjtL") {
            "hh" => 8,
            "h" => 16,
            "" => 32,
            _ => 64,
        };
        let precision = usize::try_from(precision).ok().map(|precision| precision.min(WIDEST));
        let width = (width.unsigned_abs() as usize).min(WIDEST);
        Some(Self { flags, width, precision, bits, conversion: rest.next()?.into() })
    }

    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    fn convert(&self, message: &mut Message<'_>) -> Option<Vec<u8>> {
        if self.conversion == 's' {
            let string = message.string()?;
            return Some(self.pad("", &string[..string.len().min(self.precision.unwrap_or(usize::MAX))], false));
        }
        let word = message.word()?;
        let (prefix, digits, takes_zeros) = match self.conversion.to_ascii_lowercase() {
            'c' => return Some(self.pad("", &[word as u8], false)),
            'n' => return Some(Vec::new()),
            'p' if word == 0 => (String::new(), "(nil)".into(), false),
            'p' => ("0x".into(), format!("{word:x}"), true),
            'd' | 'i' | 'u' | 'o' | 'x' => self.integer(word),
            'f' | 'e' | 'g' | 'a' => self.float(f64::from_bits(word)),
            _ => return None,
        };
        let case = |text: String| if self.conversion.is_ascii_uppercase() { text.to_ascii_uppercase() } else { text };
        Some(self.pad(&case(prefix), case(digits).as_bytes(), takes_zeros))
    }

    fn sign(&self, is_negative: bool) -> String {
        let sign = if is_negative { Some('-') } else { ['+', ' '].into_iter().find(|&flag| self.has(flag)) };
        String::from_iter(sign)
    }

    fn integer(&self, word: u64) -> (String, String, bool) {
        let unused = 64 - self.bits;
        let (signed, unsigned) = ((word << unused) as i64 >> unused, word << unused >> unused);
        let (prefix, mut digits) = match self.conversion {
            'd' | 'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            'u' => (String::new(), unsigned.to_string()),
            'o' => (String::new(), format!("{unsigned:o}")),
            _ => (if self.has('#') && unsigned != 0 { "0x" } else { "" }.into(), format!("{unsigned:x}")),
        };
        if let Some(precision) = self.precision {
            digits = format!("{:0>precision$}", digits.trim_start_matches('0'));
        }
        if self.conversion == 'o' && self.has('#') && !digits.starts_with('0') {
            digits.insert(0, '0');
        }
        (prefix, digits, self.precision.is_none())
    }

    fn float(&self, value: f64) -> (String, String, bool) {
        let (mut prefix, size) = (self.sign(value.is_sign_negative()), value.abs());
        if !value.is_finite() {
            return (prefix, if value.is_nan() { "nan" } else { "inf" }.into(), false);
        }
        let precision = self.precision.unwrap_or(6);
        let (mut digits, exponent) = match self.conversion.to_ascii_lowercase() {
            'f' => (format!("{size:.precision$}"), String::new()),
            'e' => decimal_exponent(scientific(size, precision)),
            'a' => {
                prefix += "0x";
                hexadecimal(size, self.precision)
            }
            _ => self.shortest(size, precision.max(1)),
        };
        if self.has('#') && !digits.contains('.') {
            digits.push('.');
        }
        (prefix, digits + &exponent, true)
    }

    /// For `%g`.
    fn shortest(&self, size: f64, significant: usize) -> (String, String) {
        let (digits, exponent) = scientific(size, significant - 1);
        let (digits, exponent) = match usize::try_from(significant as i32 - 1 - exponent) {
            Ok(decimals) if exponent >= -4 => (format!("{size:.decimals$}"), String::new()),
            _ => decimal_exponent((digits, exponent)),
        };
        let is_trimmed = digits.contains('.') && !self.has('#');
        (if is_trimmed { digits.trim_end_matches('0').trim_end_matches('.').into() } else { digits }, exponent)
    }

    fn pad(&self, prefix: &str, body: &[u8], takes_zeros: bool) -> Vec<u8> {
        let fill = |byte: u8| vec![byte; self.width.saturating_sub(prefix.len() + body.len())];
        match prefix.as_bytes() {
            prefix if self.has('-') => [prefix, body, &fill(b' ')].concat(),
            prefix if self.has('0') && takes_zeros => [prefix, &fill(b'0'), body].concat(),
            prefix => [&fill(b' '), prefix, body].concat(),
        }
    }
}

fn scientific(size: f64, precision: usize) -> (String, i32) {
    let text = format!("{size:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (digits.into(), exponent.parse().unwrap_or(0))
}

fn decimal_exponent((digits, exponent): (String, i32)) -> (String, String) {
    (digits, format!("e{exponent:+03}"))
}

fn hexadecimal(size: f64, precision: Option<usize>) -> (String, String) {
    const DIGITS: usize = 13;
    let (biased, fraction) = ((size.to_bits() >> 52) as i32, size.to_bits() & ((1 << 52) - 1));
    let exponent = if size == 0.0 { 0 } else { biased.max(1) - 1023 };
    let kept = precision.unwrap_or(DIGITS - fraction.trailing_zeros().min(52) as usize / 4);
    let unit = 1u64 << (4 * DIGITS.saturating_sub(kept));
    let significand = ((u64::from(biased > 0) << 52 | fraction) as f64 / unit as f64).round_ties_even() as u64 * unit;
    let all = format!("{significand:014x}");
    let point = if kept > 0 { "." } else { "" };
    (format!("{}{point}{:0<kept$.kept$}", &all[..1], &all[1..]), format!("p{exponent:+}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn padded(text: &str) -> Vec<u8> {
        let mut bytes = text.as_bytes().to_vec();
        bytes.resize((text.len() + 1).next_multiple_of(8), 0);
        bytes
    }

    fn print(text: &str, words: &[u64]) -> String {
        let arguments = words.iter().flat_map(|word| word.to_le_bytes());
        String::from_utf8(format(&Vec::from_iter(padded(text).into_iter().chain(arguments)))).unwrap()
    }

    #[test]
    fn integers_print_as_in_c() {
        let minus_five = u64::from(-5i32 as u32);
        for (text, word, expected) in [
            ("%d", minus_five, "-5"),
            ("%u", minus_five, "4294967291"),
            ("%lld", minus_five, "4294967291"),
            ("%hhu", minus_five, "251"),
            ("%05d", minus_five, "-0005"),
            ("%-4d|", 7, "7   |"),
            ("%+.3d", 7, "+007"),
            ("[%.0d]", 0, "[]"),
            ("%#06X", 255, "0X00FF"),
            ("%#o", 8, "010"),
            ("%zu%%", 1 << 40, "1099511627776%"),
            ("%3c", 65, "  A"),
            ("%p", 0x1000, "0x1000"),
        ] {
            assert_eq!(print(text, &[word]), expected, "{text}");
        }
    }

    #[test]
    fn floats_print_as_in_c() {
        for (text, value, expected) in [
            ("%f", 1.5, "1.500000"),
            ("%8.2f", -1.255, "   -1.25"),
            ("%.0f", 2.5, "2"),
            ("%e", 1234.5, "1.234500e+03"),
            ("%.1E", 1e-100, "1.0E-100"),
            ("%g", 100000.0, "100000"),
            ("%g", 999999.9, "1e+06"),
            ("%g", 0.0001234, "0.0001234"),
            ("%g", 0.00001234, "1.234e-05"),
            ("%g", 0.0, "0"),
            ("%#.3g", 1.0, "1.00"),
            ("%05f", f64::NEG_INFINITY, " -inf"),
            ("%a", 3.0, "0x1.8p+1"),
            ("%.2a", 1.0, "0x1.00p+0"),
        ] {
            assert_eq!(print(text, &[f64::to_bits(value)]), expected, "{text}");
        }
    }

    #[test]
    fn strings_and_stars_take_their_arguments_in_turn() {
        let word = |text: &str| u64::from_le_bytes(padded(text).try_into().unwrap());
        assert_eq!(print("%*d|%.*s|%s", &[u64::from(-3i32 as u32), 1, 2, word("abc"), word("")]), "1  |ab|");
        assert_eq!(print("a %d b %d c", &[1]), "a 1 b ");
    }
}
