//! A [`Picture`] in Graphviz's DOT.

use super::{Edge, Item, Picture, Role};

const HEADER: &str = r#"digraph {
    graph [rankdir=LR, fontname=Helvetica];
    node [shape=box, fontname=Helvetica];
    edge [fontname=Helvetica, fontsize=10];
"#;

impl Picture {
    /// The graph in Graphviz's DOT language.
    pub fn to_dot(&self) -> String {
        let mut text = String::from(HEADER);
        self.walk(None, 1, &mut |depth, item| {
            let indent = "    ".repeat(depth);
            text += &match item {
                Item::Node(id, node) => {
                    let lines: Vec<_> = node.lines.iter().map(|line| escaped(line)).collect();
                    let (label, fill) = (lines.join("\\n"), node.role.fill());
                    let style = match node.role {
                        Role::Operation | Role::Constant => "filled",
                        Role::Input | Role::Output => "filled,rounded",
                    };
                    format!("{indent}n{id} [label=\"{label}\", style=\"{style}\", fillcolor=\"{fill}\"];\n")
                }
                Item::Open(id, label) => {
                    let label = escaped(label);
                    format!("{indent}subgraph cluster{id} {{\n{indent}    label=\"{label}\";\n")
                }
                Item::Close => format!("{indent}}}\n"),
            };
        });
        for Edge { from, to, label } in &self.edges {
            let label = label.as_ref().map(|label| format!(" [label=\"{}\"]", escaped(label)));
            text += &format!("    n{} -> n{}{};\n", from.0, to.0, label.unwrap_or_default());
        }
        text + "}\n"
    }
}

/// Graphviz reads backslash escapes and HTML entities even inside quotes.
fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
