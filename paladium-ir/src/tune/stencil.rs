//! Adds to each item of a tangent once, from its neighbours.
//!
//! The adjoint of a stencil is `g[i] += a; g[i + 1] += b`. Each store then overlaps the next iteration's load,
//! which stops vectorisation. Here `b` waits in a variable until the next iteration adds it along with its `a`.

use super::affine::plus;
use super::views::Guard;
use crate::rules::Prim;
use crate::{Atom, Block, Expr, For, IntOp, Place, Sign, Stmt, Var, Vars};

/// The widest stencil that is carried in variables.
const WIDEST: i128 = 4;

/// Rewrites an ascending loop that only adds to `view`, at its counter and up to `reach` items further.
pub fn carry(
    vars: &mut Vars,
    counted: &mut For,
    view: Var,
    (reach, guard): (i128, Guard),
    before: &mut Block,
    after: &mut Block,
) {
    let ty = vars.place_ty(&Place::from(view).at(Atom::index(0)));
    if !(1..=WIDEST).contains(&reach) || !vars.types.is_float(ty) {
        return;
    }
    let mut zeros = |name: &str, count: i128, block: &mut Block| -> Vec<Var> {
        let zeros: Vec<Var> = (0..count).map(|_| vars.add_mutable(name, ty)).collect();
        block.splice(..0, zeros.iter().map(|&zero| Stmt::Let(zero, Expr::Zero)));
        zeros
    };
    let (carried, sums) = (zeros("carried", reach, before), zeros("share", reach + 1, &mut counted.body));
    let distances: Vec<(Atom, usize)> = counted
        .body
        .iter()
        .filter_map(|stmt| match stmt {
            Stmt::Let(index, Expr::Int(IntOp::Add, Atom::Var(base), Atom::Int(distance, _)))
                if *base == counted.counter =>
            {
                Some(((*index).into(), *distance as usize))
            }
            _ => None,
        })
        .collect();
    let divert = |stmt: &mut Stmt| {
        if let Stmt::Accumulate(place, ..) = stmt
            && let Some((_, index)) = place.as_item().filter(|_| place.root == view)
        {
            *place =
                sums[distances.iter().find(|(known, _)| *known == index).map_or(0, |&(_, distance)| distance)].into();
        }
    };
    for stmt in &mut counted.body {
        divert(stmt);
        stmt.blocks_mut().flatten().for_each(divert);
    }

    let guarded = |stmt: Stmt| match guard {
        Some((flag, true)) => Stmt::If(flag, vec![stmt], Block::new()),
        Some((flag, false)) => Stmt::If(flag, Block::new(), vec![stmt]),
        None => stmt,
    };
    let body = &mut counted.body;
    // From the farthest item in, so that each variable is read just before it is overwritten.
    let mut total = vars.define(body, ty, Expr::Read(sums[carried.len()].into()));
    for (&waiting, &sum) in carried.iter().zip(&sums).rev() {
        let waited = vars.define(body, ty, Expr::Read(waiting.into()));
        body.push(Stmt::Store(waiting.into(), total.into()));
        let own = vars.define(body, ty, Expr::Read(sum.into()));
        total = vars.define(body, ty, Expr::prim(Prim::Add, [own.into(), waited.into()]));
    }
    body.push(guarded(Stmt::Accumulate(Place::from(view).at(counted.counter), Sign::Plus, total.into())));
    for (distance, &left) in carried.iter().enumerate() {
        let (index, left) =
            (plus(vars, after, counted.count, Atom::index(distance)), vars.define(after, ty, Expr::Read(left.into())));
        after.push(guarded(Stmt::Accumulate(Place::from(view).at(index), Sign::Plus, left.into())));
    }
}
