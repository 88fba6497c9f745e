//! Which variables need a derivative: those that depend on an active parameter and affect an output.

use std::collections::{HashMap, HashSet};

use crate::{Access, Arg, Expr, Function, Kind, Mutability, Stmt, Use, Var, Vars};

/// The variables of a function that need a derivative.
pub struct Activity(HashSet<Var>);

/// Which variables are computed from which.
#[derive(Default)]
pub struct Flows {
    forward: HashMap<Var, Vec<Var>>,
    backward: HashMap<Var, Vec<Var>>,
    /// Where derivatives come from.
    pub inputs: Vec<Var>,
    /// What is passed to a call counts as used, so that a callee with no derivative is always refused.
    pub outputs: Vec<Var>,
}

impl Activity {
    /// Analyses `function`, without regard to the order of its statements.
    pub fn of(function: &Function) -> Activity {
        let mut flows = Flows::of(function);
        function.body.iter().for_each(|stmt| stmt.walk(&mut |stmt| flows.add(stmt, &function.vars)));
        flows.activity(|_| true)
    }

    /// Whether `var` needs a derivative.
    pub fn has(&self, var: Var) -> bool {
        self.0.contains(&var)
    }

    /// Whether `stmt` itself, apart from those inside it, has anything to do in the reverse sweep.
    pub fn acts(&self, stmt: &Stmt) -> bool {
        match stmt {
            Stmt::Let(var, _) => self.has(*var),
            Stmt::Store(place, _) | Stmt::Accumulate(place, ..) | Stmt::Append(place, ..) => self.has(place.root),
            Stmt::Swap(a, b) => self.has(a.root) || self.has(b.root),
            Stmt::Call(_) => true,
            _ => false,
        }
    }

    /// Whether anything in `block` has anything to do in the reverse sweep.
    pub fn acts_in(&self, block: &[Stmt]) -> bool {
        crate::contains(block, |stmt| self.acts(stmt))
    }
}

impl Flows {
    /// The inputs and outputs of `function`, with nothing between them yet.
    pub fn of(function: &Function) -> Flows {
        let (vars, active) = (&function.vars, function.params.iter().filter(|param| param.active));
        let inputs: Vec<Var> = active.map(|param| param.var).collect();
        let is_output = |var: &Var| matches!(vars.types.kind(vars[*var].ty), Kind::Ref(_, Mutability::Mutable));
        let outputs = inputs.iter().copied().filter(is_output).chain([function.result]).collect();
        Flows { inputs, outputs, ..Flows::default() }
    }

    /// The variables on a way from an input to an output, of those that `may_carry` a derivative.
    pub fn activity(self, may_carry: impl Fn(Var) -> bool) -> Activity {
        let (varied, useful) = (reach(self.inputs, &self.forward), reach(self.outputs, &self.backward));
        Activity(varied.intersection(&useful).copied().filter(|&var| may_carry(var)).collect())
    }

    /// Notes that `target` is computed from `source`.
    pub fn connect(&mut self, source: Var, target: Var) {
        self.forward.entry(source).or_default().push(target);
        self.backward.entry(target).or_default().push(source);
    }

    /// Notes what `stmt` itself computes from what.
    pub fn add(&mut self, stmt: &Stmt, vars: &Vars) {
        let (mut sources, mut targets) = (Vec::new(), Vec::new());
        let mut note = |used: Use<&crate::Atom, &crate::Place>| match used {
            Use::Atom(atom) => sources.extend(atom.var()),
            Use::Place(_, Access::Inspect) => {}
            Use::Place(place, Access::Read | Access::Consume) => sources.push(place.root),
            Use::Place(place, Access::Store | Access::Accumulate) => targets.push(place.root),
            Use::Place(place, Access::Modify) => {
                sources.push(place.root);
                targets.push(place.root);
            }
        };
        match stmt {
            Stmt::Let(_, Expr::Foreign(_) | Expr::Detach(_)) => return,
            Stmt::Let(..) | Stmt::Store(..) | Stmt::Accumulate(..) | Stmt::Append(..) | Stmt::Swap(..) => {
                stmt.uses(&mut note)
            }
            Stmt::Call(call) => {
                let active = call.args.iter().zip(&call.active).filter(|(_, active)| **active);
                active.for_each(|(arg, _): (&Arg, _)| arg.uses(&mut note));
                self.outputs.extend(&sources);
                let params = call.closures.iter().flat_map(|closure| &closure.params);
                self.outputs.extend(params.clone().chain(call.closures.iter().map(|closure| &closure.result)));
                let written = targets.iter().chain(&call.result).filter(|_| call.varies);
                self.inputs.extend(params.chain(written).filter(|&&var| !vars.types.is_discrete(vars[var].ty)));
            }
            _ => return,
        }
        targets.extend(stmt.defined());
        for &target in targets.iter().filter(|&&target| !vars.types.is_discrete(vars[target].ty)) {
            sources.iter().for_each(|&source| self.connect(source, target));
        }
    }
}

fn reach(mut pending: Vec<Var>, edges: &HashMap<Var, Vec<Var>>) -> HashSet<Var> {
    let mut seen = HashSet::new();
    while let Some(var) = pending.pop() {
        if seen.insert(var) {
            pending.extend(edges.get(&var).into_iter().flatten());
        }
    }
    seen
}
