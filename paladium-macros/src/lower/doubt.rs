//! Whether an operation on values of unknown types is one on numbers.
//!
//! Such an operation is lowered as a call that rustc resolves, which is right for any type. A primitive is faster, so
//! what the rest of the function shows is gathered, and the next attempt at lowering uses primitives where it can. A
//! wrong conclusion does not compile; it never gives a wrong derivative.

use std::collections::HashSet;

use paladium_ir::{Kind, Name, Step, Ty};
use quote::ToTokens;

use super::Lowerer;
use super::value::Val;
use crate::census::Returned;

/// Names one operation in the source, in every attempt.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Site(String);

impl Site {
    pub fn of(span: proc_macro2::Span, code: &impl ToTokens) -> Site {
        Site(format!("{span:?} {}", code.to_token_stream()))
    }
}

/// The operations that may be on numbers.
#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    /// `+`, `-` or `%`, whose operands have the type of the result.
    Sum,
    /// `*` or `/`, which may scale a vector, or make a number of two.
    Product,
    /// An assigning operator.
    Update,
    /// A method that floats have.
    FloatMethod,
    /// `len`, which is that of a sequence if it gives an integer.
    Length,
}

struct Operand {
    ty: Ty,
    is_active: bool,
    is_item: bool,
}

struct Doubt {
    site: Site,
    operation: Operation,
    operands: Vec<Operand>,
    result: Ty,
}

/// What one attempt has seen of the types that it does not know.
#[derive(Default)]
pub struct Evidence {
    doubts: Vec<Doubt>,
    /// Opaque types that were used as numbers of this kind.
    numbers: Vec<(Ty, Kind)>,
    /// Types that are structs or enums.
    pub records: Vec<Ty>,
    with_methods: Vec<Ty>,
    /// The types of fields that are maps, sets or ranges.
    pub collections: Vec<Ty>,
    /// Types that look like another crate's arrays, vectors or numbers.
    pub foreign: Vec<Ty>,
    /// Those of them that may be arrays with several axes.
    pub with_axes: Vec<Ty>,
    /// The results of functions that are known to return arrays, `Option`s or `Result`s.
    pub returned: Vec<(Ty, Returned)>,
    /// Opaque types that were used like sequences.
    indexed: Vec<(Site, Ty)>,
}

impl Evidence {
    pub fn note_number(&mut self, ty: Ty, kind: Kind) {
        self.numbers.push((ty, kind));
    }
}

impl Lowerer {
    /// The type of what `val` is or refers to.
    pub(super) fn type_behind(&mut self, val: &Val) -> Ty {
        match self.peel(val.clone()) {
            Val::Atom(atom) => self.vars.atom_ty(atom),
            Val::Place(place) => self.place_ty(&place),
            _ => self.fresh(Kind::Opaque),
        }
    }

    /// Notes that `ty` is a struct or an enum.
    pub(super) fn note_record(&mut self, ty: Ty) {
        if let Some(Name::Host(name)) = self.vars.types.name(ty) {
            self.hindsight.records.insert(self.host.get(name).to_string());
        } else if ty != Ty::OPAQUE {
            self.evidence.records.push(ty);
        }
    }

    pub(super) fn is_record_type(&self, ty: Ty) -> bool {
        let types = &self.vars.types;
        types.is_opaque(ty)
            && match types.name(ty) {
                Some(Name::Host(name)) if self.hindsight.records.contains(&self.host.get(name).to_string()) => true,
                _ => self.evidence.records.iter().any(|&record| types.resolve(record) == types.resolve(ty)),
            }
    }

    /// Whether `val` is known to be a struct or an enum, or a reference to one.
    pub(super) fn is_record(&mut self, val: &Val) -> bool {
        let ty = self.type_behind(val);
        self.is_record_type(ty)
    }

    /// What the function whose result has the type `ty` is known to return.
    pub(super) fn returned(&self, ty: Ty) -> Option<Returned> {
        let types = &self.vars.types;
        self.evidence
            .returned
            .iter()
            .find(|(result, _)| types.resolve(*result) == types.resolve(ty))
            .map(|found| found.1)
    }

    /// Gives `val` its type if it is known to be an `Option` or a `Result`, so that it is not iterated as a sequence.
    pub(super) fn learn_if_optional(&mut self, val: &Val) {
        let ty = self.type_behind(val);
        if let Some(Returned::Maybe(wrapper)) = self.returned(ty).filter(|_| self.vars.types.is_opaque(ty)) {
            let maybe = self.maybe_type(wrapper);
            self.vars.types.unify(ty, maybe);
        }
    }

    /// Notes that `val` has a method that Paladium does not know.
    pub(super) fn note_methods(&mut self, val: &Val) {
        let ty = self.type_behind(val);
        self.evidence.with_methods.push(ty);
    }

    /// Whether a value of the unknown type `ty` that is used like a sequence here has been found to be no sequence.
    pub(super) fn is_no_sequence(&mut self, ty: Ty) -> bool {
        let site = Site::of(self.span, &0);
        self.evidence.indexed.push((site.clone(), ty));
        self.hindsight.own_indices.contains(&site)
    }

    /// Tells the next attempt what is used like a sequence but has fields, operators or methods that no sequence has.
    fn settle_indices(&mut self) {
        let Evidence { doubts, records, with_methods, indexed, .. } = &self.evidence;
        let operators = doubts.iter().filter(|doubt| doubt.operation != Operation::Length);
        let operands =
            operators.flat_map(|doubt| doubt.operands.iter().map(|operand| &operand.ty).chain([&doubt.result]));
        let own: HashSet<Ty> =
            operands.chain(records).chain(with_methods).map(|&ty| self.vars.types.resolve(ty)).collect();
        let found = indexed.iter().filter(|(_, ty)| *ty != Ty::OPAQUE && own.contains(&self.vars.types.resolve(*ty)));
        self.hindsight.own_indices.extend(found.map(|(site, _)| site.clone()));
    }

    /// Notes that `val` is cast, which shows a length to be that of a sequence.
    pub(super) fn note_cast(&mut self, val: &Val) {
        let ty = self.type_behind(val);
        if self.evidence.doubts.iter().any(|doubt| doubt.operation == Operation::Length && doubt.result == ty) {
            self.evidence.note_number(ty, Kind::Int);
        }
    }

    /// Notes an operation that was lowered as a call.
    pub(super) fn doubt(&mut self, site: Site, operation: Operation, vals: &[Val], result: &Val) {
        let mut operand = |val: &Val| {
            let is_item = matches!(self.peel(val.clone()), Val::Place(place) if matches!(place.path.last(), Some(Step::Index(_) | Step::Keyed { .. })));
            Operand { ty: self.type_behind(val), is_active: self.is_active(val), is_item }
        };
        let operands = vals.iter().map(&mut operand).collect();
        let result = self.type_behind(result);
        self.evidence.doubts.push(Doubt { site, operation, operands, result });
    }

    /// Tells the next attempt which operations are on numbers. If any is, this attempt's types are spoilt.
    pub(super) fn settle_doubts(&mut self) {
        self.settle_indices();
        let mut doubts = std::mem::take(&mut self.evidence.doubts);
        doubts.retain(|doubt| {
            doubt.operation == Operation::Length
                || !doubt.operands.iter().any(|operand| self.is_record_type(operand.ty))
        });
        let types = self.vars.types.clone();
        for (ty, kind) in std::mem::take(&mut self.evidence.numbers) {
            self.conclude(ty, kind);
        }
        let mut likely = HashSet::new();
        loop {
            let before = (doubts.len(), likely.len());
            doubts.retain(|doubt| {
                let Some(kind) = self.verdict(doubt, &mut likely) else { return true };
                if doubt.operation != Operation::Length {
                    doubt.operands.iter().for_each(|operand| self.conclude(operand.ty, kind.clone()));
                }
                if doubt.operation != Operation::Update {
                    self.conclude(doubt.result, kind.clone());
                }
                self.hindsight.numbers.insert(doubt.site.clone(), kind);
                false
            });
            if before == (doubts.len(), likely.len()) {
                break;
            }
        }
        self.vars.types = types;
    }

    fn conclude(&mut self, ty: Ty, kind: Kind) {
        if !self.is_record_type(ty) {
            let number = self.fresh(kind);
            self.vars.types.unify(ty, number);
        }
    }

    /// The kind of number that an operation is on, if that is plain by now. `likely` holds the results of mixing a
    /// float with something unknown in a way that vectors seldom are.
    fn verdict(&self, doubt: &Doubt, likely: &mut HashSet<Ty>) -> Option<Kind> {
        let types = &self.vars.types;
        let is = |ty: Ty, kind: Kind| *types.kind(ty) == kind;
        let has = |kind: Kind| doubt.operands.iter().any(|operand| is(operand.ty, kind.clone()));
        let (first, gives_float) = (doubt.operands[0].ty, is(doubt.result, Kind::Float));
        let mut unknown = doubt.operands.iter().filter(|operand| types.is_opaque(operand.ty));
        let is_likely = |operand: &Operand| likely.contains(&types.resolve(operand.ty));
        let is_float = match doubt.operation {
            Operation::Length => return is(doubt.result, Kind::Int).then_some(Kind::Int),
            Operation::FloatMethod => is(first, Kind::Float) || is_likely(&doubt.operands[0]),
            _ if has(Kind::Int) || is(doubt.result, Kind::Int) => return Some(Kind::Int),
            _ if unknown.clone().next().is_none() => has(Kind::Float),
            Operation::Update => is(first, Kind::Float),
            Operation::Sum => gives_float || has(Kind::Float) && unknown.clone().all(is_likely),
            Operation::Product => {
                gives_float
                    && (has(Kind::Float) || unknown.clone().any(|operand| operand.is_item || is_likely(operand)))
            }
        };
        let is_unnamed =
            unknown.clone().all(|operand| types.name(operand.ty).is_none() && !self.is_foreign_type(operand.ty));
        let looks_scalar = match doubt.operation {
            Operation::Sum => has(Kind::Float) || unknown.any(is_likely),
            Operation::Product => unknown.all(|operand| !operand.is_active || is_likely(operand)),
            _ => false,
        };
        if looks_scalar && is_unnamed {
            likely.insert(types.resolve(doubt.result));
        }
        is_float.then_some(Kind::Float)
    }
}
