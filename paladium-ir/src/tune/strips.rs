//! Cuts a fused loop into short strips, and adds up the value's terms after each.
//!
//! The value's sum must keep its order, which keeps a loop from being vectorised. A strip only stores its terms, so
//! it is vectorised, and the CPU works on it while it waits for the additions of the strip before.

use crate::rules::Prim;
use crate::{
    Access, Atom, Block, Effect, Expr, For, IntOp, Kind, Place, Shape, Sign, Stmt, Storage, Ty, Var, Vars, contains,
};

/// The iterations in a strip: enough for a few vectors, and so few that a CPU has two strips under way.
const LENGTH: usize = 16;

/// About how many operations a CPU does while it waits for one addition. A loop with no more is best left whole.
const HIDDEN: usize = 10;

/// The value's sums, if `stmt` is a long loop of arithmetic that adds to those and to tangents' items, and reads neither.
pub fn ordered_sums(vars: &Vars, stmt: &Stmt) -> Option<Vec<Var>> {
    let Stmt::For(counted) = stmt else { return None };
    let is_other = |inner: &Stmt| match inner {
        Stmt::Let(_, Expr::Prim(prim, ..)) => prim.is_costly(),
        Stmt::Let(_, Expr::Foreign(foreign)) => foreign.effect != Effect::Cheap,
        Stmt::Let(var, _) => !vars.is_scalar(*var) || vars[*var].mutable,
        _ => !matches!(inner, Stmt::Accumulate(..) | Stmt::If(..)),
    };
    let is_short = counted.count.as_int().is_some_and(|count| count < LENGTH as i128);
    if is_short || work(&counted.body) <= HIDDEN || counted.descending || contains(&counted.body, is_other) {
        return None;
    }
    let (written, mut sums, mut has_adjoints, mut qualifies) = (stmt.written(vars), Vec::new(), false, true);
    stmt.places(&mut |place, access| match access {
        Access::Accumulate => match (vars[place.root].tangent.is_some(), vars.is_float(place.root)) {
            (true, false) => has_adjoints |= place.is_checked(),
            (false, true) => sums.push(place.root),
            // An adjoint sum would keep the strip from being vectorised.
            _ => qualifies = false,
        },
        _ => qualifies &= !written.contains(&place.root),
    });
    (qualifies && has_adjoints && !sums.is_empty()).then_some(sums)
}

/// The arithmetic in `block`, counted in multiplications.
fn work(block: &Block) -> usize {
    let own = |stmt: &Stmt| match stmt {
        Stmt::Let(_, Expr::Prim(Prim::Div | Prim::Recip | Prim::Sqrt, ..)) => 8,
        Stmt::Let(_, Expr::Prim(..)) | Stmt::Accumulate(..) => 1,
        _ => stmt.blocks().map(work).sum(),
    };
    block.iter().map(own).sum()
}

/// Makes `counted` a loop over strips. Each runs the old body, and then adds to `sums`.
pub fn cut(vars: &mut Vars, counted: &mut For, sums: &[Var], before: &mut Block) {
    let position = vars.add(Ty::USIZE);
    let additions = set_aside(vars, &mut counted.body, sums, position, before);
    let (strip, length, mut body) = (vars.add(Ty::USIZE), Atom::index(LENGTH), Block::new());
    let mut int = |block: &mut Block, op, a, b| Atom::from(vars.define(block, Ty::USIZE, Expr::Int(op, a, b)));
    let count = int(before, IntOp::DivCeil, counted.count, length);
    let start = int(&mut body, IntOp::Mul, strip.into(), length);
    let left = int(&mut body, IntOp::Sub, counted.count, start);
    let len = int(&mut body, IntOp::Min, left, length);
    counted.body.insert(0, Stmt::Let(counted.counter, Expr::Int(IntOp::Add, start, position.into())));
    body.push(Stmt::counted(position, len, std::mem::take(&mut counted.body)));
    body.extend(vars.duplicate(&[Stmt::counted(position, len, additions)], &mut Default::default()));
    *counted = For { counter: strip, count, descending: false, disjoint: Vec::new(), body };
}

/// Makes the loop store the terms of `sums` at `position` of arrays, which `before` defines. Returns what adds them up.
fn set_aside(vars: &mut Vars, body: &mut Block, sums: &[Var], position: Var, before: &mut Block) -> Block {
    let mut additions = Block::new();
    for (sum, term) in set_terms_aside(vars, body, sums) {
        let ty = vars[sum].ty;
        let array = vars.types.add(Kind::Seq(ty, Storage::Array(None)));
        let array = vars.add_mutable("terms", array);
        before.push(Stmt::Let(array, Expr::Build(Shape::Array, vec![Atom::float(0.0, ty); LENGTH])));
        let (stored, item) = (vars.define(body, ty, Expr::Read(term.into())), Place::from(array).at(position));
        body.push(Stmt::Store(item.clone(), stored.into()));
        let loaded = vars.define(&mut additions, ty, Expr::Read(item));
        additions.push(Stmt::Accumulate(sum.into(), Sign::Plus, loaded.into()));
    }
    additions
}

/// Gives each addition to one of `sums` a variable of its own, and lists the pairs in order.
pub fn set_terms_aside(vars: &mut Vars, body: &mut Block, sums: &[Var]) -> Vec<(Var, Var)> {
    let mut terms = Vec::new();
    divert(vars, body, sums, &mut terms);
    // Adding this changes no bit, which stands for an iteration that adds nothing.
    body.splice(..0, terms.iter().map(|&(sum, term)| Stmt::Let(term, Expr::Atom(Atom::float(-0.0, vars[sum].ty)))));
    terms
}

fn divert(vars: &mut Vars, block: &mut Block, sums: &[Var], terms: &mut Vec<(Var, Var)>) {
    for stmt in block {
        match stmt {
            Stmt::Accumulate(place, ..) if sums.contains(&place.root) => {
                let term = vars.add_mutable("term", vars[place.root].ty);
                terms.push((std::mem::replace(&mut place.root, term), term));
            }
            _ => stmt.blocks_mut().for_each(|inner| divert(vars, inner, sums, terms)),
        }
    }
}
