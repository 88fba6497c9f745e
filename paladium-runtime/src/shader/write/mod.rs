//! A [`Program`](super::program::Program) as text.

mod body;
mod buffers;
mod expr;
mod function;
mod kernel;
mod language;
mod library;
mod names;

use std::fmt::Display;

pub use buffers::Binding;
pub use function::functions;
pub use kernel::{GROUP, Module, entry_points, module, step};
pub use language::Language;

/// Lines of code, indented by their braces.
#[derive(Default)]
struct Text {
    text: String,
    depth: usize,
}

impl Text {
    /// Appends one line or several.
    fn line(&mut self, lines: impl Display) {
        for line in lines.to_string().split('\n').map(str::trim) {
            self.depth -= usize::from(line.starts_with('}'));
            let indent = if line.is_empty() { 0 } else { 4 * self.depth };
            self.text.extend(std::iter::repeat_n(' ', indent).chain(line.chars()).chain(['\n']));
            self.depth += usize::from(line.ends_with('{') && !line.starts_with("//"));
        }
    }

    /// Appends a comment, which nothing in `text` can end early or carry on to the next line.
    fn comment(&mut self, text: impl Display) {
        let is_plain = |c: char| c == ' ' || c.is_ascii_graphic() && c != '\\' && c != '?';
        self.line(format!("// {}", text.to_string().replace(|c| !is_plain(c), "_")));
    }
}

/// `items`, with commas between them.
fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
