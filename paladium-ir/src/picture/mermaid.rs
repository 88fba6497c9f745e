//! A [`Picture`] as a Mermaid flowchart.

use super::{Edge, Item, Picture, Role};

impl Picture {
    /// The graph as a Mermaid flowchart.
    pub fn to_mermaid(&self) -> String {
        let mut text = String::from("flowchart LR\n");
        self.walk(None, 1, &mut |depth, item| {
            text += &"    ".repeat(depth);
            text += &match item {
                Item::Node(id, node) => {
                    let lines: Vec<_> = node.lines.iter().map(|line| escaped(line)).collect();
                    let (label, class) = (lines.join("<br>"), class(node.role));
                    match node.role {
                        Role::Operation | Role::Constant => {
                            format!("n{id}[\"{label}\"]:::{class}\n")
                        }
                        Role::Input | Role::Output => format!("n{id}(\"{label}\"):::{class}\n"),
                    }
                }
                Item::Open(id, label) => format!("subgraph c{id} [\"{}\"]\n", escaped(label)),
                Item::Close => "end\n".to_owned(),
            };
        });
        for Edge { from, to, label } in &self.edges {
            let label = label.as_ref().map(|label| format!("|\"{}\"|", escaped(label)));
            text += &format!("    n{} -->{} n{}\n", from.0, label.unwrap_or_default(), to.0);
        }
        for role in [Role::Input, Role::Constant, Role::Operation, Role::Output] {
            let (class, fill) = (class(role), role.fill());
            text += &format!("    classDef {class} fill:{fill},stroke:#374151,color:#111827\n");
        }
        text
    }
}

fn class(role: Role) -> &'static str {
    match role {
        Role::Input => "input",
        Role::Constant => "constant",
        Role::Operation => "operation",
        Role::Output => "output",
    }
}

/// Mermaid reads a label as Markdown and as HTML, so punctuation becomes a character code.
fn escaped(text: &str) -> String {
    if text.is_empty() {
        return " ".to_owned();
    }
    // Mermaid looks for `direction TB`, `$$`, `fa:` and its own placeholders `ﬂ°` and `¶ß` even in
    // a label. An invisible joiner, or the code of a space, stops it from finding them.
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_plain = match c {
            '=' | ',' | '/' | '(' | ')' => true,
            '.' | '-' => after.starts_with(|c: char| c.is_ascii_digit()),
            ' ' => at > 0 && !before.ends_with("direction"),
            _ => c.is_alphanumeric(),
        };
        if is_plain {
            escaped.push(c);
        } else {
            escaped += &format!("#{};", u32::from(c));
        }
        if matches!(c, '$' | ':' | 'ﬂ' | '¶') {
            escaped += "#8288;";
        }
    }
    escaped
}
