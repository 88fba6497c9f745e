//! Forwards what is stored at a constant index of an array to where it is read, so that an array which only holds the
//! components of a vector needs no tangent.

use std::collections::{BTreeMap, HashMap};

use crate::{Atom, Block, Expr, Kind, Place, Shape, Stmt, Storage, Var, Vars};

/// The items that are known, of each array.
type Known = HashMap<Var, BTreeMap<i128, Atom>>;

/// Runs the pass.
pub fn forward_items(vars: &Vars, block: &mut Block) {
    forward(vars, block, Known::new());
}

fn forward(vars: &Vars, block: &mut Block, mut known: Known) {
    for stmt in block {
        if let Stmt::Let(_, expr) = stmt
            && let Expr::Read(place) = expr
            && let Some(&value) = item(place).and_then(|at| known.get(&place.root)?.get(&at))
        {
            *expr = Expr::Atom(value);
        }
        let learnt = learnt(stmt, &known).filter(|(array, _)| is_array(vars, *array));
        stmt.written(vars).iter().for_each(|var| drop(known.remove(var)));
        stmt.blocks_mut().for_each(|inner| forward(vars, inner, known.clone()));
        known.extend(learnt);
    }
}

/// The variable that `stmt` fills, and the items that it is then known to have.
fn learnt(stmt: &Stmt, known: &Known) -> Option<(Var, BTreeMap<i128, Atom>)> {
    let copy = |to: Var, from: Var| Some((to, known.get(&from)?.clone()));
    match stmt {
        Stmt::Let(array, Expr::Build(Shape::Array, items)) => {
            Some((*array, (0..).zip(items.iter().copied()).collect()))
        }
        Stmt::Let(to, Expr::Atom(from)) => copy(*to, from.var()?),
        Stmt::Let(to, Expr::Read(from)) => copy(*to, from.whole()?),
        Stmt::Store(to, from) if to.path.is_empty() => copy(to.root, from.var()?),
        Stmt::Store(place, value) => {
            let mut items = known.get(&place.root).cloned().unwrap_or_default();
            items.insert(item(place)?, *value);
            Some((place.root, items))
        }
        _ => None,
    }
}

/// The index of `place`, if it is an item of a variable at a constant one.
fn item(place: &Place) -> Option<i128> {
    place.as_item().filter(|(array, _)| array.path.is_empty())?.1.as_int()
}

fn is_array(vars: &Vars, var: Var) -> bool {
    matches!(vars.types.kind(vars[var].ty), Kind::Seq(item, Storage::Array(_)) if vars.types.is_float(*item))
}
