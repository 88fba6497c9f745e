//! Turns one text into two sources: one on floats for Paladium, and one on the oracle's numbers.

use super::Dialect;

/// The source without what stands between `‹` and `›`, on the dialect's floats.
pub fn for_paladium(text: &str, dialect: Dialect) -> String {
    let source = lay_out(&without(text, '‹', '›').replace(['«', '»'], ""));
    match dialect {
        Dialect::Double => source,
        Dialect::Single => source.replace("f64", "f32"),
        Dialect::Kernel => source.replace("f64", "f32").replace("#[differentiable] fn", "#[differentiable(gpu)] fn"),
    }
}

/// The source without what stands between `«` and `»`, and with each float literal made into an oracle's number.
pub fn for_oracle(text: &str) -> String {
    let text = without(text, '«', '»').replace(['‹', '›'], "");
    let (mut source, mut rest) = (String::new(), text.as_str());
    while let Some(first) = rest.chars().next() {
        let word = |text: &str| text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
        let mut end = word(rest).max(first.len_utf8());
        if first.is_ascii_digit() && matches!(rest.as_bytes()[end..], [b'.', b'0'..=b'9', ..]) {
            end += 1 + word(&rest[end + 1..]);
            source += &format!("lit({})", &rest[..end]);
        } else {
            source += &rest[..end];
        }
        rest = &rest[end..];
    }
    lay_out(&source)
}

fn without(text: &str, open: char, close: char) -> String {
    text.split([open, close]).step_by(2).collect()
}

/// Gives each statement a line.
fn lay_out(source: &str) -> String {
    let (mut broken, mut brackets) = (String::new(), Vec::new());
    for character in source.chars() {
        match character {
            '(' | '[' | '{' => brackets.push(character),
            ')' | ']' | '}' => drop(brackets.pop()),
            _ => {}
        }
        match character {
            '{' => broken += "{\n",
            '}' => broken += "\n}\n",
            ';' if brackets.last() != Some(&'[') => broken += ";\n",
            _ => broken.push(character),
        }
    }
    let (mut text, mut depth) = (String::new(), 0);
    for line in broken.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")) {
        depth -= usize::from(line == "}");
        if line.starts_with([')', ';', ',']) || line.starts_with("else") {
            text += if line.starts_with("else") { " " } else { "" };
        } else if !line.is_empty() {
            text += &format!("\n{}", "    ".repeat(depth));
        }
        text += &line;
        depth += usize::from(line.ends_with('{'));
    }
    text + "\n"
}
