//! A function as a graph of the values that flow through it.

use std::collections::HashMap;

use paladium_ir::rules::Prim;
use paladium_ir::{Access, Atom, Block, Call, Expr, Function, Kind, Mutability, Place, Sign, Stmt, Use, Var};

use super::wording::{Wording, symbol};
use crate::host::Host;

/// Nodes and regions are known by their positions.
#[derive(Default)]
pub struct Flow {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    pub regions: Vec<Region>,
    /// The active parameters.
    pub inputs: Vec<usize>,
    /// The result, and the active `&mut` parameters.
    pub outputs: Vec<usize>,
}

pub struct Node {
    pub lines: Vec<String>,
    pub region: Option<usize>,
    /// Whether no derivative passes through it.
    pub is_passive: bool,
}

pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub label: Option<String>,
}

/// The body of a loop, or one side of a branch.
pub struct Region {
    pub label: String,
    pub parent: Option<usize>,
}

impl Flow {
    pub fn of(function: &Function, host: &Host) -> Flow {
        let (vars, wording) = (&function.vars, Wording::new(function, host));
        let mut tracer = Tracer { function, wording, flow: Flow::default(), nodes: HashMap::new(), region: None };
        for param in &function.params {
            let node = tracer.variable(param.var);
            if param.active {
                tracer.flow.inputs.push(node);
                if matches!(vars.types.kind(vars[param.var].ty), Kind::Ref(_, Mutability::Mutable)) {
                    tracer.flow.outputs.push(node);
                }
            }
        }
        if !matches!(vars.types.kind(vars[function.result].ty), Kind::Tuple(parts) if parts.is_empty()) {
            let result = tracer.variable(function.result);
            tracer.flow.outputs.push(result);
        }
        tracer.block(&function.body);
        tracer.flow
    }
}

struct Tracer<'a> {
    function: &'a Function,
    wording: Wording<'a>,
    flow: Flow,
    /// The node that each variable's value comes from.
    nodes: HashMap<Var, usize>,
    region: Option<usize>,
}

impl Tracer<'_> {
    fn node(&mut self, lines: Vec<String>) -> usize {
        self.flow.nodes.push(Node { lines, region: self.region, is_passive: false });
        self.flow.nodes.len() - 1
    }

    fn edge(&mut self, from: usize, to: usize, label: Option<String>) {
        self.flow.edges.push(Edge { from, to, label });
    }

    fn variable(&mut self, var: Var) -> usize {
        self.nodes.get(&var).copied().unwrap_or_else(|| {
            let node = self.node(vec![self.wording.atom(var.into())]);
            self.nodes.insert(var, node);
            node
        })
    }

    /// A constant gets a node at each use, which keeps its arrow short.
    fn atom(&mut self, atom: Atom) -> usize {
        match atom {
            Atom::Var(var) => self.variable(var),
            constant => self.node(vec![self.wording.atom(constant)]),
        }
    }

    fn region(&mut self, label: String, body: &Block) {
        let parent = self.region.replace(self.flow.regions.len());
        self.flow.regions.push(Region { label, parent });
        self.block(body);
        self.region = parent;
    }

    fn block(&mut self, block: &Block) {
        for (at, stmt) in block.iter().enumerate() {
            match stmt {
                Stmt::Let(var, expr) => self.define(stmt, *var, expr),
                Stmt::Declare(var) => _ = self.variable(*var),
                Stmt::Store(place, value) => self.write(place, "=", *value),
                Stmt::Accumulate(place, Sign::Plus, value) => self.write(place, "+=", *value),
                Stmt::Accumulate(place, Sign::Minus, value) => self.write(place, "-=", *value),
                Stmt::Append(place, value, _) => self.write(place, "push", *value),
                Stmt::Swap(..) => self.step(stmt, "swap".into()),
                Stmt::Run(foreign, _) => self.step(stmt, self.wording.foreign(foreign)),
                Stmt::Call(Call { callee, result, .. }) => {
                    let name = self.wording.callee(*callee);
                    stmt.closures()
                        .iter()
                        .for_each(|closure| self.region(format!("closure for {name}"), &closure.body));
                    result.iter().for_each(|&var| self.wording.stand_for(var, format!("{name}(…)"), false));
                    self.step(stmt, name);
                }
                Stmt::If(condition, then, otherwise) => {
                    self.region(format!("if {}", self.wording.atom(*condition)), then);
                    self.region(format!("unless {}", self.wording.atom(*condition)), otherwise);
                    self.wording.short_circuit(&block[..=at]);
                }
                Stmt::For(counted) => {
                    let counter = self.wording.enter_loop(counted.counter);
                    self.region(format!("for {counter} in 0..{}", self.wording.operand(counted.count)), &counted.body);
                    self.wording.leave_loop(counted.counter);
                }
                Stmt::Loop(body) => self.region("loop".into(), body),
                Stmt::Scope(_, body) => self.block(body),
                _ => {}
            }
        }
    }

    fn write(&mut self, place: &Place, operator: &str, value: Atom) {
        let label = match self.wording.part(place) {
            Some(part) => Some(format!("{part} {operator}")),
            None => (operator != "=").then(|| operator.to_owned()),
        };
        let (from, to) = (self.atom(value), self.variable(place.root));
        self.edge(from, to, label);
    }

    fn define(&mut self, stmt: &Stmt, var: Var, expr: &Expr) {
        let (text, info) = (self.wording.define(var, expr), &self.function.vars[var]);
        let (source, part) = match expr {
            Expr::Atom(atom) | Expr::Cast(atom) => (self.atom(*atom), None),
            Expr::Read(place) | Expr::Clone(place) | Expr::Borrow(place, _) | Expr::Unwrap(place) => {
                (self.variable(place.root), self.wording.part(place))
            }
            Expr::Len(_) | Expr::Int(..) | Expr::Compare(..) | Expr::Not(_) | Expr::IsPresent(_) => {
                let node = self.node(info.name.iter().cloned().chain([text]).collect());
                self.nodes.insert(var, node);
                return;
            }
            _ => return self.step(stmt, self.wording.operation(expr)),
        };
        let lines: Vec<String> = info.name.iter().cloned().chain(part).collect();
        // A copy with no name of its own is its source.
        let node = if lines.is_empty() { source } else { self.node(lines) };
        if node != source {
            self.edge(source, node, None);
        }
        self.nodes.insert(var, node);
    }

    /// A node for `stmt`, with arrows from what it uses and to what it changes.
    fn step(&mut self, stmt: &Stmt, title: String) {
        let vars = &self.function.vars;
        let is_in_place = |var: &&Var| !vars[**var].mutable && stmt.defined().len() == 1;
        let own = stmt.defined().iter().find(is_in_place).copied();
        let node = self.node(own.and_then(|var| vars[var].name.clone()).into_iter().chain([title]).collect());
        self.flow.nodes[node].is_passive =
            matches!(stmt, Stmt::Run(..) | Stmt::Let(_, Expr::Foreign(_) | Expr::Detach(_)));
        self.nodes.extend(own.map(|var| (var, node)));
        for &var in stmt.defined().iter().filter(|_| own.is_none()) {
            let target = self.variable(var);
            self.edge(node, target, None);
        }

        let mut position = 0;
        stmt.uses(&mut |used| {
            let (source, label) = match used {
                Use::Atom(&atom) => (self.atom(atom), operand_label(stmt, position)),
                Use::Place(place, access) => {
                    let (source, part) = (self.variable(place.root), self.wording.part(place));
                    // Host code is only known to be able to write; code that is run for its value rarely does.
                    if access == Access::Modify && !matches!(stmt, Stmt::Let(..)) {
                        self.edge(node, source, part.clone());
                    }
                    (source, part)
                }
            };
            self.edge(source, node, label);
            position += 1;
        });
    }
}

/// A layout may put arrows in any order, so they are labelled where the order matters.
fn operand_label(stmt: &Stmt, position: usize) -> Option<String> {
    let label = match (stmt, position) {
        (Stmt::Let(_, Expr::Prim(Prim::Sub, ..)), 1) => "minus",
        (Stmt::Let(_, Expr::Prim(Prim::Div | Prim::Rem, ..)), 1) => "divisor",
        (Stmt::Let(_, Expr::Prim(Prim::Powi | Prim::Powf, ..)), 1) => "exponent",
        (Stmt::Let(_, Expr::Prim(Prim::Max | Prim::Min | Prim::Hypot, ..)), _) => return None,
        (Stmt::Let(_, Expr::Prim(prim, ..)), 1..) if symbol(*prim).is_none() => return Some(format!("arg {position}")),
        (Stmt::Let(_, Expr::Repeat(..)), 1) => "length",
        _ => return None,
    };
    Some(label.to_owned())
}
