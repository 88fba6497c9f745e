//! Text into tokens, each with the offset at which it starts.

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Integer(i64),
    Float(f64),
    Name(String),
    Let,
    /// One of `+ - * / % ^ ( ) , = ;`. The two spellings of a power are both `^`.
    Symbol(char),
    End,
}

/// A byte offset, and what is wrong there.
pub(super) type Mistake = (usize, String);

pub fn starts_name(c: char) -> bool {
    c.is_alphabetic() || c == '_'
}

pub fn continues_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The last token is [`Token::End`].
pub(super) fn tokens(text: &str) -> Result<Vec<(usize, Token)>, Mistake> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start_matches('\u{feff}').trim_start();
    while let Some(first) = rest.chars().next() {
        let offset = text.len() - rest.len();
        let (token, length) = token(first, rest).map_err(|message| (offset, message))?;
        tokens.push((offset, token));
        rest = rest[length..].trim_start();
    }
    tokens.push((text.trim_end().len(), Token::End));
    Ok(tokens)
}

/// The token that `rest` starts with, and its length in bytes.
fn token(first: char, rest: &str) -> Result<(Token, usize), String> {
    let symbol = |symbol| Ok((Token::Symbol(symbol), first.len_utf8()));
    match first {
        '*' if rest.starts_with("**") => Ok((Token::Symbol('^'), 2)),
        '+' | '-' | '*' | '/' | '%' | '^' | '(' | ')' | ',' | '=' | ';' => symbol(first),
        '−' => symbol('-'),
        '×' | '·' => symbol('*'),
        '÷' => symbol('/'),
        '0'..='9' | '.' => number(rest),
        '"' => quoted_name(rest),
        _ if starts_name(first) => match &rest[..rest.find(|c| !continues_name(c)).unwrap_or(rest.len())] {
            "let" => Ok((Token::Let, 3)),
            name => Ok((Token::Name(name.to_owned()), name.len())),
        },
        _ => Err(format!("unexpected character {first:?}")),
    }
}

fn number(rest: &str) -> Result<(Token, usize), String> {
    let digits_end = |from: usize| {
        let digits = rest[from..].bytes().take_while(|&b| b.is_ascii_digit() || b == b'.');
        from + digits.count()
    };
    let mut length = digits_end(0);
    if let Some(exponent) = rest[length..].strip_prefix(['e', 'E']) {
        let digits = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
        if digits.starts_with(|c: char| c.is_ascii_digit()) {
            length = digits_end(rest.len() - digits.len());
        }
    }
    let numeral = &rest[..length];
    match (numeral.parse(), numeral.parse::<f64>()) {
        (Ok(n), _) => Ok((Token::Integer(n), length)),
        (_, Ok(x)) if x.is_finite() => Ok((Token::Float(x), length)),
        (_, Ok(_)) => Err(format!("`{numeral}` is too large")),
        _ => Err(format!("`{numeral}` is not a number")),
    }
}

fn quoted_name(rest: &str) -> Result<(Token, usize), String> {
    let mut name = String::new();
    let mut chars = rest.char_indices().skip(1);
    while let Some((at, c)) = chars.next() {
        match c {
            '"' => return Ok((Token::Name(name), at + 1)),
            '\\' => name.extend(chars.next().map(|(_, c)| c)),
            _ => name.push(c),
        }
    }
    Err("this quote is never closed".to_owned())
}
