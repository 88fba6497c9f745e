//! Which values are differentiated at the point that lowering has reached.
//!
//! A variable is passive until a differentiated value is stored in it, and active from there on. A loop that
//! relied on a variable being passive, and then activates it, is lowered again.

use std::collections::{HashMap, HashSet};

use paladium_ir::{Access, Atom, Block, Expr, Kind, Mutability, Place, Step, Use, Var};
use quote::quote_spanned;

use super::value::Val;
use super::{Lowerer, Res};
use crate::host::INPUTS;

#[derive(Default)]
pub struct Activity {
    active: HashSet<Var>,
    /// How many loops had been entered when each variable was last taken for passive.
    relied_on: HashMap<Var, usize>,
    loops_entered: usize,
    loops: Vec<OpenLoop>,
    /// Text that was formatted from differentiated values.
    pub formatted: HashSet<Var>,
}

struct OpenLoop {
    number: usize,
    /// How many variables there were before it.
    outer_vars: usize,
    is_stale: bool,
}

impl Activity {
    pub fn mark(&mut self, var: Var) {
        self.active.insert(var);
    }

    fn ask(&mut self, var: Var) -> bool {
        let is_active = self.active.contains(&var);
        if !is_active {
            self.relied_on.insert(var, self.loops_entered);
        }
        is_active
    }
}

impl Lowerer {
    pub(super) fn place_is_active(&mut self, place: &Place) -> bool {
        !self.vars.types.is_discrete(self.vars.place_ty(place)) && self.activity.ask(place.root)
    }

    pub(super) fn atom_is_active(&mut self, atom: Atom) -> bool {
        atom.var().is_some_and(|var| self.place_is_active(&var.into()))
    }

    pub(super) fn reads_active(&mut self, expr: &Expr) -> bool {
        let mut found = false;
        expr.uses(&mut |used| {
            found |= match used {
                Use::Atom(atom) => self.atom_is_active(*atom),
                Use::Place(place, access) => access != Access::Inspect && self.place_is_active(place),
            };
        });
        found
    }

    pub(super) fn is_active(&mut self, val: &Val) -> bool {
        match val {
            Val::Atom(atom) => self.atom_is_active(*atom),
            Val::Place(place) | Val::Ref(place, _) => self.place_is_active(place),
            Val::Shared(val) => self.is_active(val),
            Val::Tuple(parts) => self.any_active(parts),
            Val::Maybe(maybe) => self.any_active(&maybe.parts),
            Val::Iter(iter) => self.any_active(&iter.parts),
            Val::Closure(closure) => {
                let scan = self.scan_closure(closure);
                !self.is_passive(&scan)
            }
            Val::Range(_) | Val::Path(_) | Val::Native(_) | Val::Poison => false,
        }
    }

    pub(super) fn any_active(&mut self, vals: &[Val]) -> bool {
        vals.iter().any(|val| self.is_active(val))
    }

    /// Notes that a differentiated value is written to `place`, unless its derivative could not be followed there.
    pub(super) fn activate(&mut self, place: &Place) -> Res<()> {
        let (root, ty) = (place.root, self.vars[place.root].ty);
        if place.path.iter().any(|step| matches!(step, Step::Member(_))) {
            return self.refuse(
                "a differentiated value cannot be stored in a struct; keep it in a variable, a tuple or an array",
            );
        }
        let param = self.params.iter().position(|&param| param == root);
        match (self.kind(ty), param) {
            (Kind::Ref(target, Mutability::Mutable), Some(position)) if !self.is_mutable_reference(target) => {
                self.hindsight.outputs.extend((!self.activity.active.contains(&root)).then_some(position));
            }
            (Kind::Ref(..), _) if !place.path.is_empty() => return self.refuse(UNFOLLOWED),
            _ if self.is_mutable_reference(ty) => return self.refuse(UNFOLLOWED),
            _ if !place.path.is_empty() && self.vars.types.may_borrow(ty) => {
                let (rt, variable) = (&self.rt, INPUTS.ident(0, self.span));
                self.check(quote_spanned!(self.span=> #rt::holds_derivative(&#variable)), root.into());
            }
            _ => {}
        }
        let activity = &mut self.activity;
        if activity.active.insert(root)
            && let Some(&relied_on) = activity.relied_on.get(&root)
            && let Some(open) =
                activity.loops.iter_mut().find(|open| root.index() < open.outer_vars && open.number <= relied_on)
        {
            open.is_stale = true;
        }
        Ok(())
    }

    /// The body of a loop, lowered until what it assumed of the variables outside it holds.
    pub(super) fn loop_body(&mut self, mut lower: impl FnMut(&mut Self) -> Res<()>) -> Res<Block> {
        loop {
            let errors = self.errors.len();
            self.activity.loops_entered += 1;
            self.activity.loops.push(OpenLoop {
                number: self.activity.loops_entered,
                outer_vars: self.vars.count(),
                is_stale: false,
            });
            let body = self.nested(&mut lower);
            if self.activity.loops.pop().is_some_and(|open| !open.is_stale) {
                return Ok(body?.0);
            }
            self.errors.truncate(errors);
        }
    }
}

pub const UNFOLLOWED: &str = "Paladium cannot tell which variable this reference points to, so a derivative written through it \
    would be lost; write to the variable itself, or choose an index in place of a reference";
