//! Which values are differentiated at the point that lowering has reached.
//!
//! A variable is passive until a differentiated value is stored in it, and active from there on. A loop that
//! relied on a variable being passive, and then activates it, is lowered again.

use std::collections::{HashMap, HashSet};

use paladium_ir::{Access, Atom, Block, Expr, Kind, Mutability, Place, Stmt, Use, Var};
use quote::quote;

use super::value::Val;
use super::{Lowerer, Res};
use crate::host::INPUTS;

#[derive(Default)]
pub struct Activity {
    active: HashSet<Var>,
    /// Those of them that are computed from fields alone, which may be passive.
    doubtful: HashSet<Var>,
    /// Variables of unknown types that a call may have written to. Their types may have no derivative at all.
    pub lent: HashSet<Var>,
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

    /// Whether `var` is active so far, without relying on that.
    pub fn has(&self, var: Var) -> bool {
        self.active.contains(&var)
    }

    /// Makes a variable active after its definition.
    pub fn activate(&mut self, var: Var) {
        if self.active.insert(var)
            && let Some(&relied_on) = self.relied_on.get(&var)
            && let Some(open) =
                self.loops.iter_mut().find(|open| var.index() < open.outer_vars && open.number <= relied_on)
        {
            open.is_stale = true;
        }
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
            Val::Callback(position, _) => self.host.callbacks.contains_key(position),
            Val::Range(_) | Val::Path(_) | Val::Native(_) | Val::Poison => false,
        }
    }

    pub(super) fn any_active(&mut self, vals: &[Val]) -> bool {
        vals.iter().any(|val| self.is_active(val))
    }

    /// Whether the derivative of `place` may turn out to be that of passive fields alone.
    pub(super) fn is_doubtful(&self, place: &Place) -> bool {
        self.vars.is_field(place)
            || [&self.activity.doubtful, &self.activity.lent].iter().any(|vars| vars.contains(&place.root))
    }

    /// Notes whether the variable that `stmt` defines is doubtful.
    pub(super) fn note_doubtful(&mut self, var: Var, stmt: &Stmt) {
        let mut is_doubtful = true;
        stmt.uses(&mut |used| {
            let place = match used {
                Use::Atom(atom) => atom.var().map(Place::from),
                Use::Place(place, _) => Some(place.clone()),
            };
            is_doubtful &= place.is_none_or(|place| !self.activity.has(place.root) || self.is_doubtful(&place));
        });
        self.activity.doubtful.extend(is_doubtful.then_some(var));
    }

    /// Notes that a differentiated value is written to `place`, from `source` if that is known, unless its derivative
    /// could not be followed there.
    pub(super) fn activate(&mut self, place: &Place, source: Option<Place>) -> Res<()> {
        let (root, ty) = (place.root, self.vars[place.root].ty);
        if let Some(source) = source.filter(|_| self.vars.is_field(place)) {
            self.expect(source, Some(place.clone()), self.span);
        }
        let param = self.params.iter().position(|&param| param == root);
        match (self.kind(ty), param) {
            (Kind::Ref(_, Mutability::Mutable), _) if self.host.closure_params.contains(&root) => {}
            (Kind::Ref(target, Mutability::Mutable), Some(position)) if !self.is_mutable_reference(target) => {
                self.hindsight.outputs.extend((!self.activity.active.contains(&root)).then_some(position));
            }
            (Kind::Ref(..), _) if !place.path.is_empty() => return self.refuse(UNFOLLOWED),
            _ if self.is_mutable_reference(ty) => return self.refuse(UNFOLLOWED),
            _ if !place.path.is_empty() && self.vars.types.may_borrow(ty) => {
                let span = *self.host.holders.entry(root).or_insert(self.span);
                let check = crate::emit::holds_derivative(&self.rt, INPUTS.ident(0, span), span);
                self.check(quote!({ #check; }), root.into());
            }
            _ => {}
        }
        self.activity.activate(root);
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
