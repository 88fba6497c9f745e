//! Any text gives a `Value` or an error at a place in it.

use std::hash::{DefaultHasher, Hasher};

use paladium::{ParseError, Value};

const FORMULAS: [&str; 4] = [
    "let s = x + y; let \"a b\" = -s ** 2; s * \"a b\" % 3",
    "atan2(y, sin(x)) / (1e-3 + powi(x, -2)) ^ θ",
    "ldexp(x, 2147483647) − log(8, y) × pi() ÷ e()",
    "mul_add(stop_gradient(x), -.5, 9223372036854775807) + max(x, +y)",
];

const PIECES: &str = "x y θ let = ; , ( ) + - * ** ^ / % . e E 0 1 9 1e308 1e-400 -2147483648 9223372036854775808 \" \\ _ \
                      sin powi hypot ldexp log pi \u{feff} \u{0} \u{301} \u{a0} \u{2028} \r \n \t ² 𝑥";

fn parse(text: &str) -> Result<Value, ParseError> {
    Value::parse(text, [("x", 2.0), ("y", 3.0), ("θ", 0.5)])
}

/// A formula with some characters replaced, or with all of them.
fn text(seed: u64) -> String {
    let mut random = DefaultHasher::new();
    let mut below = |end: usize| {
        random.write_u64(seed);
        random.finish() as usize % end
    };
    let pieces: Vec<&str> = PIECES.split(' ').chain([" ", "", "", ""]).collect();
    let mut text: Vec<char> = FORMULAS.get(below(FORMULAS.len() + 1)).unwrap_or(&"").chars().collect();
    for _ in 0..=below(if text.is_empty() { 12 } else { 2 }) {
        let (at, any) = (below(text.len() + 1), char::from_u32(below(0x11_0000) as u32));
        let new = pieces.get(below(pieces.len() + 1)).map_or(String::from_iter(any), |piece| piece.to_string());
        text.splice(at..text.len().min(at + below(3)), new.chars());
    }
    text.into_iter().collect()
}

#[test]
fn text_is_read_or_refused_at_a_place() {
    let mut read = 0;
    for text in (0..20_000).map(text) {
        match parse(&text) {
            Ok(value) => {
                let (printed, wanted) = (value.to_string(), value.trace().value);
                let again = parse(&printed).unwrap_or_else(|error| panic!("{text:?} prints as {printed:?}: {error}"));
                assert!(again.eval() == wanted || again.eval().is_nan() && wanted.is_nan(), "{text:?} and {printed:?}");
                read += 1;
            }
            Err(error) => {
                let line = text.split('\n').nth(error.line() - 1).unwrap_or_else(|| panic!("{text:?}: {error}"));
                assert!(error.column() <= line.chars().count() + 1 && error.to_string().ends_with('^'), "{text:?}");
            }
        }
    }
    assert!((500..19_500).contains(&read), "{read} texts are read, which tests little");
}
