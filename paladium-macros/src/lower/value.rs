//! What an expression evaluates to while it is lowered, and how that becomes an operand.

use std::rc::Rc;

use paladium_ir::{Atom, Effect, Expr, Input, Kind, Mutability, Place, Shape, Step, Ty};
use proc_macro2::TokenStream;
use quote::quote;

use super::closure::Closure;
use super::iterator::Iter;
use super::maybe::Maybe;
use super::{Fail, Lowerer, Res};

/// A function of the compiler's own that can be called like a closure.
pub type Native = Rc<dyn Fn(&mut Lowerer, Vec<Val>) -> Res<Val>>;

/// The value of an expression.
#[derive(Clone)]
pub enum Val {
    /// A scalar.
    Atom(Atom),
    /// What a place holds. It has not been read yet.
    Place(Place),
    /// A reference to a place.
    Ref(Place, Mutability),
    /// A reference to a value that has no place.
    Shared(Box<Val>),
    Tuple(Vec<Val>),
    Maybe(Maybe),
    Range(Range),
    Iter(Iter),
    Closure(Rc<Closure>),
    /// The closure parameter at this position, in code that lends or copies it.
    Callback(usize, TokenStream),
    Native(Native),
    /// A constant, a static or a function.
    Path(Rc<syn::ExprPath>),
    /// The value of something that was refused.
    Poison,
}

/// A range of integers.
#[derive(Clone, Copy)]
pub struct Range {
    pub start: Option<Atom>,
    pub end: Option<Atom>,
    pub inclusive: bool,
}

impl Val {
    pub const UNIT: Val = Val::Tuple(Vec::new());
}

impl From<paladium_ir::Var> for Val {
    fn from(var: paladium_ir::Var) -> Val {
        Val::Place(var.into())
    }
}

impl Lowerer {
    /// What `val` refers to, through any number of references.
    pub(super) fn peel(&self, val: Val) -> Val {
        match val {
            Val::Ref(place, _) => self.peel(Val::Place(place)),
            Val::Shared(val) => self.peel(*val),
            Val::Place(place) if matches!(self.kind(self.vars.place_ty(&place)), Kind::Ref(..)) => {
                self.peel(Val::Place(place.then(Step::Deref)))
            }
            val => val,
        }
    }

    /// The kind of reference that `val` is, if it is known to be one.
    pub(super) fn reference_kind(&self, val: &Val) -> Option<Mutability> {
        match val {
            Val::Ref(_, mutability) => Some(*mutability),
            Val::Shared(_) => Some(Mutability::Shared),
            Val::Place(place) => match self.kind(self.vars.place_ty(place)) {
                Kind::Ref(_, mutability) => Some(mutability),
                _ => None,
            },
            _ => None,
        }
    }

    /// The variable that `place` is, if that never changes.
    pub(super) fn fixed(&self, place: &Place) -> Option<paladium_ir::Var> {
        place.whole().filter(|&var| !self.vars[var].mutable)
    }

    /// `val` as it is now, whatever is written later.
    pub(super) fn settle(&mut self, val: Val) -> Res<Val> {
        match val {
            Val::Place(place) if self.reference_kind(&Val::Place(place.clone())) == Some(Mutability::Mutable) => {
                Ok(Val::Ref(place.then(Step::Deref), Mutability::Mutable))
            }
            Val::Place(place) if self.fixed(&place).is_none() => {
                let ty = self.place_ty(&place);
                Ok(self.define(ty, Expr::Read(place)).into())
            }
            Val::Closure(closure) => self.copy_closure(closure),
            Val::Poison => Err(Fail::Poisoned),
            val => Ok(val),
        }
    }

    /// `val` as an operand, which exists at run time.
    pub(super) fn atom(&mut self, val: Val) -> Res<Atom> {
        let var = match val {
            Val::Atom(atom) => return Ok(atom),
            Val::Place(place) => match self.fixed(&place) {
                Some(var) => var,
                None => {
                    let ty = self.place_ty(&place);
                    self.define(ty, Expr::Read(place))
                }
            },
            Val::Ref(place, mutability) => {
                if mutability == Mutability::Mutable && self.place_is_active(&place) {
                    return self.refuse(super::activity::UNFOLLOWED);
                }
                let ty = self.reference_to(&place, mutability);
                self.define(ty, Expr::Borrow(place, mutability))
            }
            Val::Shared(val) => match *val {
                // A reference to a constant outlives every block.
                Val::Atom(constant) if constant.var().is_none() => {
                    let ty = self.fresh(Kind::Ref(self.vars.atom_ty(constant), Mutability::Shared));
                    let value = crate::host::INPUTS.ident(0, self.span);
                    self.foreign_value(quote!(&#value), vec![Input::Value(constant)], Effect::Contained, ty)
                }
                val => {
                    let place = self.place(val)?;
                    return self.atom(Val::Ref(place, Mutability::Shared));
                }
            },
            Val::Tuple(parts) => {
                let parts = parts.into_iter().map(|part| self.atom(part)).collect::<Res<Vec<_>>>()?;
                let ty = self.fresh(Kind::Tuple(parts.iter().map(|&part| self.vars.atom_ty(part)).collect()));
                self.define(ty, Expr::Build(Shape::Tuple, parts))
            }
            Val::Maybe(maybe) => return self.option_of(&maybe),
            Val::Path(path) => {
                let ty = self.fresh(Kind::Opaque);
                self.constant(&path, ty)
            }
            Val::Closure(_) | Val::Range(_) if !self.is_active(&val) => {
                let ty = self.fresh(Kind::Opaque);
                self.host_value(ty, Effect::Unknown, &[val], |parts| parts[0].clone())?
            }
            Val::Closure(_) | Val::Callback(..) | Val::Range(_) | Val::Native(_) => {
                self.hindsight.follows_closures = true;
                return self.refuse(
                    "a closure with a derivative can be named by a `let`, called, or passed to a `#[differentiable]` \
                     function, but not stored; store what it captures, in a struct with a method",
                );
            }
            Val::Iter(_) => return self.refuse(
                "this iterator can be looped over here, but not stored or passed on; `collect` it into a `Vec` first",
            ),
            Val::Poison => return Err(Fail::Poisoned),
        };
        Ok(var.into())
    }

    /// A place that holds `val`.
    pub(super) fn place(&mut self, val: Val) -> Res<Place> {
        match val {
            Val::Place(place) => Ok(place),
            Val::Path(path) => {
                let target = self.fresh(Kind::Opaque);
                let ty = self.fresh(Kind::Ref(target, Mutability::Shared));
                Ok(Place::from(self.constant(&quote!(&#path), ty)).then(Step::Deref))
            }
            val => {
                let atom = self.atom(val)?;
                Ok(atom.var().unwrap_or_else(|| self.define(self.vars.atom_ty(atom), Expr::Atom(atom))).into())
            }
        }
    }

    /// The scalar that `val` is or refers to, which the program uses as a `ty`.
    pub(super) fn scalar(&mut self, val: Val, ty: Ty) -> Res<Atom> {
        let atom = match self.peel(val) {
            Val::Place(place) => {
                let found = self.vars.place_ty(&place);
                let is_result = place.whole().is_some_and(|var| self.call_results.contains(&var));
                if self.vars.types.is_opaque(found) && (is_result || self.vars.types.name(found).is_some()) {
                    self.vars.types.unify(found, ty);
                }
                if self.vars.types.is_opaque(found) {
                    self.evidence.note_number(found, self.kind(ty));
                }
                match self.kind(found) {
                    Kind::Opaque => self.define(ty, Expr::Read(place)).into(),
                    Kind::Float | Kind::Int | Kind::Bool => self.atom(Val::Place(place))?,
                    _ => return self.refuse(NOT_A_SCALAR),
                }
            }
            Val::Path(path) => self.constant(&path, ty).into(),
            Val::Atom(atom) => atom,
            Val::Poison => return Err(Fail::Poisoned),
            _ => return self.refuse(NOT_A_SCALAR),
        };
        self.vars.types.unify(self.vars.atom_ty(atom), ty);
        Ok(atom)
    }

    /// The scalar that `val` is or refers to, of a type that is only known to have this shape.
    pub(super) fn scalar_of(&mut self, val: Val, kind: Kind) -> Res<Atom> {
        let ty = self.fresh(kind);
        self.scalar(val, ty)
    }

    pub(super) fn usize(&mut self, val: Val) -> Res<Atom> {
        self.scalar(val, Ty::USIZE)
    }
}

const NOT_A_SCALAR: &str = "Paladium can only do this to a number; apply it to each component in a loop";
