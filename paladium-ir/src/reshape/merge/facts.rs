//! What is known of a whole function's variables.

use std::collections::{HashMap, HashSet};

use super::pipeline::Pipeline;
use super::run::{Run, only_measures};
use crate::{Access, Atom, Block, Expr, Kind, Place, Step, Stmt, Use, Var, Vars};

pub struct Facts {
    params: Vec<Var>,
    /// What each `let` computes.
    definitions: HashMap<Var, Expr>,
    /// How many loops each variable is defined in.
    depths: HashMap<Var, usize>,
    /// The variables of which more than an item may change.
    unsteady: HashSet<Var>,
    /// The sequences that the function has made itself.
    buffers: HashSet<Var>,
    /// How often each variable is mentioned, other than for its length.
    uses: HashMap<Var, usize>,
}

impl Facts {
    pub fn of(vars: &Vars, params: &[Var], body: &Block) -> Facts {
        let mut facts = Facts {
            params: params.to_vec(),
            definitions: HashMap::new(),
            depths: HashMap::new(),
            unsteady: HashSet::new(),
            buffers: HashSet::new(),
            uses: uses(vars, body),
        };
        facts.survey(vars, body, 0);
        facts
    }

    fn survey(&mut self, vars: &Vars, block: &Block, depth: usize) {
        for stmt in block {
            let inner = depth + usize::from(stmt.repeats());
            let params = stmt.closures().iter().flat_map(|closure| &closure.params);
            self.depths.extend(stmt.defined().iter().chain(params).map(|&var| (var, inner)));
            if let Stmt::Let(var, expr) = stmt {
                self.definitions.insert(*var, expr.clone());
                self.buffers.extend(matches!(vars.types.kind(vars[*var].ty), Kind::Seq(..)).then_some(*var));
            }
            stmt.uses(&mut |used| {
                if let Use::Place(place, Access::Store | Access::Accumulate | Access::Modify) = used
                    && !place.path.iter().any(|step| matches!(step, Step::Index(_) | Step::Span { .. }))
                {
                    self.unsteady.insert(place.root);
                }
            });
            stmt.blocks().for_each(|block| self.survey(vars, block, inner));
        }
    }

    pub fn is_param(&self, var: Var) -> bool {
        self.params.contains(&var)
    }

    /// What `var` starts as, if a `let` says so.
    pub fn definition(&self, var: Var) -> Option<&Expr> {
        self.definitions.get(&var)
    }

    /// Whether nothing but `run` uses `var`.
    pub fn is_confined(&self, var: Var, run: &Run) -> bool {
        self.uses.get(&var) == run.uses.get(&var)
    }

    /// Whether only the merged form of `run` will ever see what it stores in `root`. That needs the same choice between
    /// the two forms for as long as `root` lasts.
    pub fn is_private(&self, root: Var, run: &Run, pipeline: &Pipeline) -> bool {
        let Some(&depth) = self.depths.get(&root).filter(|_| self.buffers.contains(&root)) else { return false };
        self.is_confined(root, run)
            && self.is_steady(pipeline.count, depth)
            && pipeline.guesses.iter().all(|guess| self.is_steady(guess.atom, depth))
            && pipeline.sequences.iter().all(|sequence| self.keeps_length(sequence, depth))
    }

    /// Whether `atom` stays the same in all the loops that are deeper than `depth`.
    fn is_steady(&self, atom: Atom, depth: usize) -> bool {
        let Some(var) = atom.var().filter(|var| self.is_deeper(*var, depth)) else { return true };
        match self.definition(var) {
            Some(&Expr::Atom(same)) => self.is_steady(same, depth),
            Some(&Expr::Int(_, a, b)) => self.is_steady(a, depth) && self.is_steady(b, depth),
            Some(Expr::Len(sequence)) => self.keeps_length(sequence, depth),
            Some(Expr::Foreign(code)) => code.is_constant(),
            _ => false,
        }
    }

    fn keeps_length(&self, sequence: &Place, depth: usize) -> bool {
        !sequence.is_checked() && !self.unsteady.contains(&sequence.root) && !self.is_deeper(sequence.root, depth)
    }

    fn is_deeper(&self, var: Var, depth: usize) -> bool {
        self.depths.get(&var).is_some_and(|&own| own > depth)
    }
}

/// How often `block` mentions each variable, other than for its length.
pub fn uses(vars: &Vars, block: &[Stmt]) -> HashMap<Var, usize> {
    let mut counts = HashMap::new();
    let mut count = |stmt: &Stmt| {
        let measured = only_measures(vars, stmt).map(|place| place.root);
        stmt.uses(&mut |used| {
            used.vars(&mut |var| *counts.entry(var).or_default() += usize::from(Some(var) != measured))
        });
    };
    block.iter().for_each(|stmt| stmt.walk(&mut count));
    counts
}
