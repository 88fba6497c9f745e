//! Labelled graphs, and their text in Mermaid and DOT.
//!
//! A label is plain text. Each writer escapes it, so no name can become markup.

mod dot;
mod mermaid;

/// A directed graph whose nodes may sit in nested clusters.
#[derive(Clone, Debug, Default)]
pub struct Picture {
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    clusters: Vec<Cluster>,
}

/// A node of one [`Picture`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeId(usize);

/// A cluster of one [`Picture`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClusterId(usize);

/// What a node stands for, which sets its shape and colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A variable or parameter.
    Input,
    /// Something with no derivative.
    Constant,
    /// A step of the computation.
    Operation,
    /// A result.
    Output,
}

#[derive(Clone, Debug)]
struct Node {
    role: Role,
    lines: Vec<String>,
    cluster: Option<ClusterId>,
}

#[derive(Clone, Debug)]
struct Edge {
    from: NodeId,
    to: NodeId,
    label: Option<String>,
}

#[derive(Clone, Debug)]
struct Cluster {
    label: String,
    parent: Option<ClusterId>,
}

/// What a writer meets as it goes through the nodes, cluster by cluster.
enum Item<'a> {
    Node(usize, &'a Node),
    Open(usize, &'a str),
    Close,
}

impl Role {
    fn fill(self) -> &'static str {
        match self {
            Role::Input => "#dbeafe",
            Role::Constant => "#f3f4f6",
            Role::Operation => "#ffffff",
            Role::Output => "#dcfce7",
        }
    }
}

impl Picture {
    /// Adds a box around the nodes and clusters that name it.
    pub fn cluster(&mut self, label: &str, parent: Option<ClusterId>) -> ClusterId {
        let label = visible(label);
        self.clusters.push(Cluster { label, parent });
        ClusterId(self.clusters.len() - 1)
    }

    /// Adds a node with one or more lines of text.
    pub fn node<L: AsRef<str>>(&mut self, role: Role, lines: &[L], cluster: Option<ClusterId>) -> NodeId {
        let lines = lines.iter().map(|line| visible(line.as_ref())).collect();
        self.nodes.push(Node { role, lines, cluster });
        NodeId(self.nodes.len() - 1)
    }

    /// Adds an arrow.
    pub fn edge(&mut self, from: NodeId, to: NodeId, label: Option<&str>) {
        let label = label.map(visible);
        self.edges.push(Edge { from, to, label });
    }

    /// Visits the contents of `cluster`, each with its depth of nesting.
    fn walk(&self, cluster: Option<ClusterId>, depth: usize, visit: &mut impl FnMut(usize, Item)) {
        for (id, node) in self.nodes.iter().enumerate() {
            if node.cluster == cluster {
                visit(depth, Item::Node(id, node));
            }
        }
        for (id, inner) in self.clusters.iter().enumerate() {
            if inner.parent == cluster {
                visit(depth, Item::Open(id, &inner.label));
                self.walk(Some(ClusterId(id)), depth + 1, visit);
                visit(depth, Item::Close);
            }
        }
    }
}

/// Spells out control characters, which neither format can draw.
fn visible(text: &str) -> String {
    let mut shown = String::new();
    for c in text.chars() {
        if c.is_control() {
            shown.extend(c.escape_debug());
        } else {
            shown.push(c);
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    fn nested() -> Picture {
        let mut picture = Picture::default();
        let outer = picture.cluster("for", None);
        let inner = picture.cluster("if a < b", Some(outer));
        let sum = picture.node(Role::Operation, &["+", "3"], Some(inner));
        let x = picture.node(Role::Input, &["\"x\"\n&"], None);
        picture.edge(x, sum, Some("a|b"));
        picture
    }

    #[test]
    fn dot_nests_clusters_and_escapes_labels() {
        let text = nested().to_dot();
        let expected = r##"
    n1 [label="\"x\"\\n&amp;", style="filled,rounded", fillcolor="#dbeafe"];
    subgraph cluster0 {
        label="for";
        subgraph cluster1 {
            label="if a < b";
            n0 [label="+\n3", style="filled", fillcolor="#ffffff"];
        }
    }
    n1 -> n0 [label="a|b"];
}
"##;
        assert!(text.ends_with(expected), "{text}");
    }

    #[test]
    fn mermaid_nests_clusters_and_escapes_labels() {
        let text = nested().to_mermaid();
        let expected = r##"flowchart LR
    n1("#34;x#34;#92;n#38;"):::input
    subgraph c0 ["for"]
        subgraph c1 ["if a #60; b"]
            n0["#43;<br>3"]:::operation
        end
    end
    n1 -->|"a#124;b"| n0
"##;
        assert!(text.starts_with(expected), "{text}");
    }
}
