//! Spares the copy of the gradient that a loop needs if its seed is only known later.
//!
//! Such a loop adds to a tangent of its own, which is scaled and added to a slice's slot afterwards. If the slot is still
//! all zeros, and nothing else uses it meanwhile, the loop may as well add to that.

use std::collections::HashMap;

use crate::rules::Prim;
use crate::{
    Atom, Block, Comparison, Expr, IntOp, Kind, Mutability, Place, Sign, Step, Stmt, TangentInfo, Ty, Use, Var, Vars,
    use_counts,
};

/// The statements that scale a tangent and add it to a slot.
struct Scaling {
    own: Var,
    factor: Atom,
    slot: Var,
    wanted: Var,
    /// The type of the slice's items.
    float: Ty,
}

/// Runs the pass on a tidy joint sweep.
pub fn scale_in_place(vars: &mut Vars, block: &mut Block) {
    let counts = use_counts(block);
    for at in (0..block.len()).rev() {
        let Some(scaling) = scaling(vars, &block[at..]) else { continue };
        let Some(start) = block.iter().position(|stmt| stmt.defined() == [scaling.own]) else { continue };
        if is_undisturbed(&scaling, &block[start + 1..at], &counts) {
            rewrite(vars, &scaling, block, start, at);
            return scale_in_place(vars, block);
        }
    }
}

fn scaling(vars: &Vars, stmts: &[Stmt]) -> Option<Scaling> {
    let [Stmt::Let(scaled, Expr::Scaled(Atom::Var(own), factor)), Stmt::If(Atom::Var(wanted), then, otherwise), ..] =
        stmts
    else {
        return None;
    };
    let slot = match (then.as_slice(), otherwise.as_slice()) {
        ([Stmt::Accumulate(slot, Sign::Plus, Atom::Var(term))], []) if term == scaled => slot,
        _ => return None,
    };
    let (types, slot) = (&vars.types, slot.whole()?);
    let &Kind::Ref(slice, Mutability::Shared) = types.kind(vars[slot].ty) else { return None };
    let float = types.resolve(types.project(slice, &Step::Index(Atom::index(0))));
    // A dual's `==` reads its value alone.
    let is_alike = matches!(float, Ty::F32 | Ty::F64) && float == types.resolve(vars.atom_ty(*factor));
    (types.is_slice(slice) && is_alike).then_some(Scaling { own: *own, factor: *factor, slot, wanted: *wanted, float })
}

/// Whether the statements `between` leave the slot alone, and are all else that uses the loop's own tangent.
fn is_undisturbed(scaling: &Scaling, between: &[Stmt], counts: &HashMap<Var, usize>) -> bool {
    let within = use_counts(between);
    !within.contains_key(&scaling.slot)
        && within.get(&scaling.own).is_some_and(|&count| count + 1 == counts[&scaling.own])
        && !between.iter().any(Stmt::may_exit)
}

/// Puts a view in place of the tangent that is defined at `start`, and scaled at `end`.
fn rewrite(vars: &mut Vars, scaling: &Scaling, block: &mut Block, start: usize, end: usize) {
    let &Scaling { own, factor, slot, wanted, float } = scaling;
    let Some(TangentInfo { of, .. }) = vars[slot].tangent else { return };
    let view = vars.twin(own);
    let slice = vars.types.referent(vars[slot].ty);
    vars[view].ty = vars.types.add(Kind::Ref(slice, Mutability::Mutable));
    vars[view].tangent = Some(TangentInfo { of, borrowed: true, wanted: None });
    block[start + 1..end].iter_mut().for_each(|stmt| redirect(stmt, own, view));

    let mut choice = Block::new();
    let len = vars.define(&mut choice, Ty::USIZE, Expr::Len(Place::from(of).then(Step::Deref))).into();
    let is_zero = test_for_zeros(vars, scaling, len, &mut choice);
    let [in_place, apart] = [slot, own].map(|whole| {
        let (part, items) = (vars.twin(view), Place::from(whole).then(Step::Span { start: Atom::index(0), len }));
        vec![Stmt::Let(part, Expr::View(items, Mutability::Mutable)), Stmt::Store(view.into(), part.into())]
    });
    choice.extend([Stmt::Declare(view), Stmt::If(is_zero, in_place, apart)]);

    let (counter, mut body) = (vars.add(Ty::USIZE), Block::new());
    let unscaled = vars.define(&mut body, float, Expr::Read(Place::from(view).at(counter)));
    let scaled = vars.define(&mut body, float, Expr::prim(Prim::Chain, [factor, unscaled.into()]));
    body.push(Stmt::Store(Place::from(view).at(counter), scaled.into()));
    // If the loop has used the slot, its own tangent is still empty.
    let add = vec![Stmt::Accumulate(slot.into(), Sign::Plus, own.into())];
    block.splice(end..end + 2, [Stmt::counted(counter, len, body), Stmt::If(wanted.into(), add, Block::new())]);
    block.splice(start + 1..start + 1, choice);
}

/// Appends code that tells whether the slot is wanted, and holds `len` zeros.
fn test_for_zeros(vars: &mut Vars, &Scaling { slot, wanted, float, .. }: &Scaling, len: Atom, out: &mut Block) -> Atom {
    let (all, counter, mut body) = (vars.add_mutable("is_zero", Ty::BOOL), vars.add(Ty::USIZE), Block::new());
    let item = vars.define(&mut body, float, Expr::Read(Place::from(slot).at(counter)));
    let is_zero =
        vars.define(&mut body, Ty::BOOL, Expr::Compare(Comparison::Equal, item.into(), Atom::float(0.0, float)));
    let so_far = vars.define(&mut body, Ty::BOOL, Expr::Read(all.into()));
    let both = vars.define(&mut body, Ty::BOOL, Expr::Int(IntOp::Min, so_far.into(), is_zero.into()));
    body.push(Stmt::Store(all.into(), both.into()));
    out.push(Stmt::Let(all, Expr::Atom(wanted.into())));
    out.push(Stmt::If(wanted.into(), vec![Stmt::counted(counter, len, body)], Block::new()));
    vars.define(out, Ty::BOOL, Expr::Read(all.into())).into()
}

fn redirect(stmt: &mut Stmt, from: Var, to: Var) {
    stmt.uses_mut(&mut |used| match used {
        Use::Place(place, _) if place.root == from => place.root = to,
        _ => {}
    });
    stmt.blocks_mut().flatten().for_each(|inner| redirect(inner, from, to));
}
