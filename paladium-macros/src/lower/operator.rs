//! Unary, binary and compound operators.

use paladium_ir::rules::Prim;
use paladium_ir::{Atom, Comparison, Effect, Expr, IntOp, Kind, Mutability, Place, Sign, Stmt, Ty};
use quote::{ToTokens, quote};
use syn::BinOp;

use super::doubt::{Operation, Site};
use super::value::Val;
use super::{Fail, Hint, Lowerer, Res};
use crate::host::Op;

/// The comparison that `op` is, and whether its operands must be swapped.
pub fn comparison(op: &BinOp) -> Option<(Comparison, bool)> {
    Some(match op {
        BinOp::Lt(_) => (Comparison::Less, false),
        BinOp::Le(_) => (Comparison::LessOrEqual, false),
        BinOp::Gt(_) => (Comparison::Less, true),
        BinOp::Ge(_) => (Comparison::LessOrEqual, true),
        BinOp::Eq(_) => (Comparison::Equal, false),
        BinOp::Ne(_) => (Comparison::NotEqual, false),
        _ => return None,
    })
}

pub fn is_compound(op: &BinOp) -> bool {
    comparison(op).is_none() && op.to_token_stream().to_string().ends_with('=')
}

/// What an arithmetic operator, or its assigning form, does to floats and to integers.
fn arithmetic(op: &BinOp) -> Option<(Prim, IntOp)> {
    Some(match op {
        BinOp::Add(_) | BinOp::AddAssign(_) => (Prim::Add, IntOp::Add),
        BinOp::Sub(_) | BinOp::SubAssign(_) => (Prim::Sub, IntOp::Sub),
        BinOp::Mul(_) | BinOp::MulAssign(_) => (Prim::Mul, IntOp::Mul),
        BinOp::Div(_) | BinOp::DivAssign(_) => (Prim::Div, IntOp::Div),
        BinOp::Rem(_) | BinOp::RemAssign(_) => (Prim::Rem, IntOp::Rem),
        _ => return None,
    })
}

fn operation(op: &BinOp) -> Option<Operation> {
    arithmetic(op)
        .map(|(prim, _)| if matches!(prim, Prim::Mul | Prim::Div) { Operation::Product } else { Operation::Sum })
}

fn infix(op: &BinOp, operands: &[impl ToTokens]) -> proc_macro2::TokenStream {
    let (left, right) = (&operands[0], &operands[1]);
    quote!(#left #op #right)
}

impl Lowerer {
    pub(super) fn unary(&mut self, unary: &syn::ExprUnary, hint: Hint) -> Res<Val> {
        let val = self.operand(&unary.expr, self.hinted(hint).map_or(Hint::None, Hint::Type))?;
        let (op, is_negation) = (unary.op, matches!(unary.op, syn::UnOp::Neg(_)));
        let kind = match self.kind_behind(&val) {
            Some(Kind::Opaque) if self.is_active(&val) && !is_negation => Kind::Bool,
            Some(Kind::Opaque) if self.is_active(&val) => {
                let site = Site::of(self.span, unary);
                let hinted = self.hinted_kind(hint).filter(|kind| matches!(kind, Kind::Float | Kind::Int));
                let Some(kind) = self.hindsight.numbers.get(&site).cloned().or(hinted) else {
                    let result =
                        self.call_operator(Op::Row(Prim::Neg), quote!(|value, ()| -value), vec![val.clone()])?;
                    self.doubt(site, Operation::Sum, &[val], &result);
                    return Ok(result);
                };
                kind
            }
            Some(kind @ (Kind::Float | Kind::Int | Kind::Bool)) => kind,
            _ => return self.host_operator(&[val], None, |parts| quote!(#op #(#parts)*)),
        };
        let atom = self.scalar_of(val, kind.clone())?;
        Ok(match (kind, atom) {
            (_, Atom::Float(bits, ty)) => Val::Atom(Atom::float(-f64::from_bits(bits), ty)),
            (_, Atom::Int(value, ty)) if is_negation => Val::Atom(Atom::Int(-value, ty)),
            (Kind::Float, _) => self.prim(Prim::Neg, vec![atom]),
            (Kind::Bool, _) => self.define(Ty::BOOL, Expr::Not(atom)).into(),
            _ => self.cheap(self.vars.atom_ty(atom), &[atom], |operand| quote!(#op #(#operand)*)),
        })
    }

    pub(super) fn binary(&mut self, binary: &syn::ExprBinary, hint: Hint) -> Res<Val> {
        let op = &binary.op;
        if matches!(op, BinOp::And(_) | BinOp::Or(_)) {
            let first = self.condition(&binary.left)?;
            return self
                .short_circuit(first, matches!(op, BinOp::And(_)), |this| this.condition(&binary.right))
                .map(Val::Atom);
        }
        if is_compound(op) {
            return self.compound(binary);
        }
        let integer = self
            .hinted(hint)
            .filter(|&ty| self.kind(ty) == Kind::Int && arithmetic(op).is_some())
            .map_or(Hint::None, Hint::Type);
        let (site, operation) = (Site::of(self.span, binary), operation(op));
        let is_float = match self.hindsight.numbers.get(&site) {
            Some(kind) => *kind == Kind::Float,
            None => operation == Some(Operation::Sum) && self.hinted_kind(hint) == Some(Kind::Float),
        };
        let is_arithmetic =
            |expr: &syn::Expr| matches!(expr, syn::Expr::Binary(_) | syn::Expr::Paren(_) | syn::Expr::Unary(_));
        let left_hint =
            if is_float && is_arithmetic(&binary.left) { Hint::Type(self.fresh(Kind::Float)) } else { integer };
        let mut left = self.expr(&binary.left, left_hint)?;
        let is_scalar = matches!(self.kind_behind(&left), Some(Kind::Float | Kind::Int | Kind::Bool));
        if is_scalar
            || matches!(&left, Val::Place(place) if self.vars[place.root].mutable) && self.scan(&binary.right).assigns
        {
            left = self.settle(self.peel(left))?;
        }
        let expects_float = is_float
            || operation != Some(Operation::Product)
                && self.kind_behind(&left) == Some(Kind::Float)
                && self.is_active(&left);
        let right_hint = if expects_float { Hint::Type(self.fresh(Kind::Float)) } else { integer };
        let right = self.expr(&binary.right, right_hint)?;
        if matches!(left, Val::Poison) || matches!(right, Val::Poison) {
            return Err(Fail::Poisoned);
        }

        let result = if comparison(op).is_some() { None } else { self.hinted_kind(hint) };
        let Some(kind) = self.scalar_kind(&site, operation, [&left, &right], result) else {
            self.leave_if_passive(&binary.clone().into())?;
            let vals = vec![left, right];
            let (Some(operation), Some((prim, _)), true) = (operation, arithmetic(op), self.any_active(&vals)) else {
                return self.host_operator(&vals, comparison(op).map(|_| Ty::BOOL), |parts| infix(op, parts));
            };
            let result = self.call_operator(Op::Row(prim), quote!(|left, right| left #op right), vals.clone())?;
            self.doubt(site, operation, &vals, &result);
            return Ok(result);
        };
        if kind == Kind::Float && operation.is_some() && (is_arithmetic(&binary.left) || is_arithmetic(&binary.right)) {
            // Their parts can be taken for floats too.
            let is_host_code =
                [&left, &right].iter().any(|val| self.kind_behind(val) == Some(Kind::Opaque) && !self.is_active(val));
            self.hindsight.numbers.extend(is_host_code.then_some((site, Kind::Float)));
        }
        if let Some((Comparison::Equal | Comparison::NotEqual, _)) = comparison(op) {
            self.warn_of_equality(binary, [&left, &right], &kind);
        }
        self.scalar_operator(op, kind, left, right)
    }

    /// The kind of scalar that both operands are, or can safely be taken for. `operation` is `None` for an operator that
    /// is not arithmetic.
    fn scalar_kind(
        &mut self,
        site: &Site,
        operation: Option<Operation>,
        vals: [&Val; 2],
        result: Option<Kind>,
    ) -> Option<Kind> {
        let kinds = [self.kind_behind(vals[0])?, self.kind_behind(vals[1])?];
        let is_active = vals.map(|val| self.is_active(val));
        if vals.iter().any(|val| self.is_record(val)) {
            return None;
        }
        let is_foreign = vals.iter().any(|val| self.is_foreign(val));
        match kinds {
            [a @ (Kind::Float | Kind::Int | Kind::Bool), b] if a == b => Some(a),
            _ if let Some(kind) = self.hindsight.numbers.get(site) => Some(kind.clone()),
            _ if is_foreign
                && operation.is_some()
                && (operation != Some(Operation::Update) || kinds[0] == Kind::Opaque) =>
            {
                None
            }
            [Kind::Int, Kind::Opaque] | [Kind::Opaque, Kind::Int] => {
                // An index is rarely multiplied by a constant that is not a number.
                let is_index = vals.iter().any(|val| {
                    let ty = self.type_behind(val);
                    matches!(self.peel((*val).clone()), Val::Place(_)) && self.vars.types.resolve(ty) == Ty::USIZE
                });
                let scales_index = is_index && vals.iter().any(|val| matches!(val, Val::Path(_)));
                (is_active.contains(&true) || scales_index || result == Some(Kind::Int)).then_some(Kind::Int)
            }
            [Kind::Float, Kind::Opaque] | [Kind::Opaque, Kind::Float] => {
                let unknown = usize::from(kinds[0] == Kind::Float);
                let is_float = match operation {
                    None => true,
                    Some(Operation::Update) => unknown == 1,
                    Some(Operation::Sum) => !is_active[unknown],
                    Some(_) => false,
                };
                (is_float && is_active.contains(&true) || result == Some(Kind::Float)).then_some(Kind::Float)
            }
            [Kind::Opaque, Kind::Opaque] if result == Some(Kind::Int) => result,
            [Kind::Opaque, Kind::Opaque] if operation == Some(Operation::Sum) && is_active.contains(&true) => {
                result.filter(|kind| *kind == Kind::Float)
            }
            _ => None,
        }
    }

    pub(super) fn scalar_operator(&mut self, op: &BinOp, kind: Kind, left: Val, right: Val) -> Res<Val> {
        let a = self.scalar_of(left, kind.clone())?;
        let ty = self.vars.atom_ty(a);
        let is_shift = matches!(op, BinOp::Shl(_) | BinOp::Shr(_));
        let b = if is_shift { self.scalar_of(right, Kind::Int) } else { self.scalar(right, ty) }?;
        Ok(match (comparison(op), arithmetic(op)) {
            (Some((comparison, swapped)), _) => {
                let (a, b) = if swapped { (b, a) } else { (a, b) };
                self.define(Ty::BOOL, Expr::Compare(comparison, a, b)).into()
            }
            (_, Some((prim, _))) if kind == Kind::Float => self.prim(prim, vec![a, b]),
            (_, Some((_, int))) => self.define(ty, Expr::Int(int, a, b)).into(),
            _ => self.cheap(ty, &[a, b], |operands| infix(op, operands)),
        })
    }

    /// An operator that rustc resolves. If it gives a `bool`, it may look at differentiated values.
    fn host_operator(
        &mut self,
        vals: &[Val],
        result: Option<Ty>,
        build: impl FnOnce(&[proc_macro2::TokenStream]) -> proc_macro2::TokenStream,
    ) -> Res<Val> {
        let Some(ty) = result else {
            self.demand_passive(vals)?;
            let ty = self.fresh(Kind::Opaque);
            return Ok(self.host_value(ty, Effect::Contained, vals, build)?.into());
        };
        let lend = |val: &Val| {
            if let Val::Place(place) = val {
                Val::Ref(place.clone(), Mutability::Shared)
            } else {
                Val::Shared(val.clone().into())
            }
        };
        Ok(self.host_value(ty, Effect::Contained, &vals.iter().map(lend).collect::<Vec<_>>(), build)?.into())
    }

    fn warn_of_equality(&mut self, binary: &syn::ExprBinary, vals: [&Val; 2], kind: &Kind) {
        let [left, right] = [&binary.left, &binary.right].map(|side| side.to_token_stream().to_string().to_uppercase());
        let is_special =
            left == right || [left, right].iter().any(|text| text.contains("INFINITY") || text.contains("NAN"));
        if *kind == Kind::Float && !is_special && vals.iter().any(|val| self.is_active(val)) {
            self.host.equality_tests.push(self.span);
        }
    }

    /// For primitives, Rust evaluates the right side of `a op= b` first.
    fn compound(&mut self, binary: &syn::ExprBinary) -> Res<Val> {
        let (right, span) = (self.operand(&binary.right, Hint::None)?, self.span);
        let place = self.target_for(&binary.left, &right)?;
        self.span = span;
        let (site, target) = (Site::of(span, binary), Val::Place(place.clone()));
        let kind = self.scalar_kind(&site, arithmetic(&binary.op).map(|_| Operation::Update), [&target, &right], None);
        if kind.is_none() || self.vars.types.is_opaque(self.vars[place.root].ty) && self.vars[place.root].name.is_none()
        {
            self.leave_if_passive(&binary.clone().into())?;
        }
        let op = &binary.op;
        match kind {
            Some(kind) => self.update(&place, op, kind, right),
            None if let Some((prim, _)) =
                arithmetic(op).filter(|_| self.is_active(&target) || self.is_active(&right)) =>
            {
                let vals = vec![self.borrow(place, Mutability::Mutable), right];
                self.call_operator(Op::Row(prim), quote!(|left, right| *left #op right), vals.clone())?;
                self.doubt(site, Operation::Update, &vals, &Val::UNIT);
                Ok(Val::UNIT)
            }
            None => self.host_operator(&[Val::Ref(place, Mutability::Mutable), right], None, |parts| {
                quote!(*).into_iter().chain(infix(op, parts)).collect()
            }),
        }
    }

    /// `place op= right`, on scalars.
    pub(super) fn update(&mut self, place: &Place, op: &BinOp, kind: Kind, right: Val) -> Res<Val> {
        let sign = match arithmetic(op) {
            Some((Prim::Add, _)) if kind == Kind::Float => Sign::Plus,
            Some((Prim::Sub, _)) if kind == Kind::Float => Sign::Minus,
            _ => {
                let plain = op.to_token_stream().to_string().trim_end_matches('=').to_string();
                let updated = self.scalar_operator(
                    &syn::parse_str(&plain).map_err(Fail::Refused)?,
                    kind,
                    Val::Place(place.clone()),
                    right,
                )?;
                return self.store(place, updated).map(|()| Val::UNIT);
            }
        };
        let term = self.scalar_of(right, Kind::Float)?;
        self.vars.types.unify(self.vars.place_ty(place), self.vars.atom_ty(term));
        self.note_write(place, term)?;
        self.emit(Stmt::Accumulate(place.clone(), sign, term));
        Ok(Val::UNIT)
    }

    /// A row of the rule table, on operands whose types are unified already.
    pub(super) fn prim(&mut self, prim: Prim, args: Vec<Atom>) -> Val {
        self.define(self.vars.atom_ty(args[0]), Expr::prim(prim, args)).into()
    }

    /// Arithmetic on the compiler's own indices, folded where that is free.
    pub(super) fn int(&mut self, op: IntOp, a: Atom, b: Atom) -> Atom {
        match (op, a.as_int(), b.as_int()) {
            (IntOp::Add | IntOp::Sub | IntOp::SaturatingSub, _, Some(0))
            | (IntOp::Mul | IntOp::Div | IntOp::DivCeil, _, Some(1)) => a,
            (IntOp::Add, Some(0), _) => b,
            (IntOp::Min, ..) if a == b => a,
            (IntOp::Add, Some(x), Some(y)) => Atom::Int(x + y, Ty::USIZE),
            (IntOp::Min, Some(x), Some(y)) => Atom::Int(x.min(y), Ty::USIZE),
            (IntOp::Sub | IntOp::SaturatingSub, Some(x), Some(y)) if x >= y => Atom::Int(x - y, Ty::USIZE),
            _ => self.define(Ty::USIZE, Expr::Int(op, a, b)).into(),
        }
    }

    /// `a < b`, or `a <= b`.
    pub(super) fn below(&mut self, a: Atom, b: Atom, or_equal: bool) -> Atom {
        self.define(Ty::BOOL, Expr::Compare(if or_equal { Comparison::LessOrEqual } else { Comparison::Less }, a, b))
            .into()
    }
}
