//! A joint sweep whose adjoints have a lane for each row of the Jacobian, so that one run gives all the rows.
//!
//! It is made for a function that calls nothing, and whose result and active parameters have fixed sizes.

use std::collections::HashMap;

use super::LaneOp;
use super::callee::check_types;
use super::forms::{Form, Forms, is_named};
use super::widen::Widener;
use crate::reshape::forward_items;
use crate::reverse::{Extremes, untuned};
use crate::rules::Prim;
use crate::{
    Atom, Block, Expr, Function, Input, Kind, Mutability, Sign, Stmt, Storage, TangentInfo, Ty, Types, Var, Vars,
    contains, size, tune, use_counts,
};

/// How many statements may be copied into the arms of branches.
const LONGEST_FORKED: usize = 200;

/// A joint sweep in lanes. It has the function's own parameters and result.
pub struct RowSweep {
    /// The type of every float of the result and of the gradient.
    pub float: Ty,
    /// The result's adjoint, which the sweep does not define.
    pub seed: Var,
    /// The gradient in each active parameter, which it does.
    pub gradients: Vec<Var>,
    /// Its statements.
    pub block: Block,
}

/// The joint sweep of `function` in such lanes, if it can have them.
pub fn in_lanes(function: &mut Function) -> Option<RowSweep> {
    let (vars, result) = (&function.vars, function.result);
    let float = float_of(&vars.types, vars[result].ty).filter(|_| !vars.is_float(result))?;
    let target = |ty: Ty| if let Kind::Ref(target, Mutability::Shared) = *vars.types.kind(ty) { target } else { ty };
    let types: Vec<Ty> =
        function.params.iter().filter(|param| param.active).map(|param| target(vars[param.var].ty)).collect();
    let is_unknown = |var: &Var| vars.types.any(vars[*var].ty, &|kind| *kind == Kind::Opaque);
    if types.is_empty()
        || types.iter().any(|&ty| float_of(&vars.types, ty) != Some(float))
        || contains(&function.body, |stmt| matches!(stmt, Stmt::Call(_)) || stmt.defined().iter().any(is_unknown))
    {
        return None;
    }
    let body = function.body.clone();
    fork(&mut function.vars, &mut function.body, LONGEST_FORKED);
    forward_items(&function.vars, &mut function.body);
    let mut sweeps = untuned(function, Extremes::AsWritten);
    function.body = body;
    if sweeps.conditions.once || sweeps.conditions.speculates {
        return None;
    }
    let vars = &mut function.vars;
    tune::tidy(vars, &mut sweeps.joint, sweeps.seed);
    let slots: Vec<Var> = sweeps.params.iter().filter_map(|param| param.slot).collect();

    let (mut forms, mut renamed, mut block) = (Forms::default(), HashMap::new(), Block::new());
    forms.are_adjoints = true;
    let seed = *renamed.entry(sweeps.seed).or_insert(vars.twin(sweeps.seed));
    forms.raise(seed, Form::Lanes);
    for (&slot, ty) in slots.iter().zip(types) {
        let (own, TangentInfo { of, wanted, .. }) =
            (*renamed.entry(slot).or_insert(vars.twin(slot)), vars[slot].tangent?);
        (vars[own].ty, vars[own].tangent) = (ty, Some(TangentInfo { of, borrowed: false, wanted: None }));
        block.push(Stmt::Let(own, Expr::Zero));
        block.extend(wanted.map(|wanted| Stmt::Let(wanted, Expr::Atom(Atom::Bool(true)))));
    }
    let gradients = slots.iter().map(|slot| renamed[slot]).collect();
    let first_local = vars.count();
    block.extend(vars.duplicate(&sweeps.joint, &mut renamed));
    check_types(vars, &block).ok()?;
    forms.infer(vars, &block);
    let mut widener = Widener::new(vars, forms, first_local).ok()?;
    let mut block = [widener.header.clone(), widener.block(block).ok()?].concat();
    contract(&use_counts(&block), &mut block);
    Some(RowSweep { float, seed, gradients, block })
}

/// Copies what follows a branch into both its arms, so that each path is reversed with its values in scope.
fn fork(vars: &mut Vars, block: &mut Block, budget: usize) {
    let Some(at) = block.iter().position(|stmt| matches!(stmt, Stmt::If(..))) else { return };
    let len = size(&block[at + 1..]);
    if len <= budget && !block.iter().any(Stmt::may_exit) {
        let rest = block.split_off(at + 1);
        for (arm, rest) in block[at].blocks_mut().zip([vars.duplicate(&rest, &mut HashMap::new()), rest]) {
            arm.extend(rest);
            fork(vars, arm, (budget - len) / 2);
        }
    }
}

/// Fuses each product that is only added to something with that addition.
fn contract(counts: &HashMap<Var, usize>, block: &mut Block) {
    let mut products = HashMap::new();
    for stmt in block {
        stmt.blocks_mut().for_each(|inner| contract(counts, inner));
        let Stmt::Let(var, Expr::Lanes(op, inputs)) = stmt else { continue };
        let product =
            |input: &Input| if let Input::Value(Atom::Var(var)) = input { products.get(var).cloned() } else { None };
        match (&*op, inputs.as_slice()) {
            (LaneOp::Arithmetic(Prim::Mul), _) if counts.get(var) == Some(&1) => {
                drop(products.insert(*var, inputs.clone()))
            }
            (LaneOp::Arithmetic(prim @ (Prim::Add | Prim::Sub)), [_, a, b]) => {
                let (factors, other, sign) = match (product(a), product(b), prim) {
                    (_, Some(factors), Prim::Sub) => (factors, a, Sign::Minus),
                    (_, Some(factors), _) => (factors, a, Sign::Plus),
                    (Some(factors), _, Prim::Add) => (factors, b, Sign::Plus),
                    _ => continue,
                };
                (*inputs, *op) = ([factors, vec![other.clone()]].concat(), LaneOp::AddProduct(sign));
            }
            _ => {}
        }
    }
}

/// The one float that `ty` is made of, in arrays and tuples.
fn float_of(types: &Types, ty: Ty) -> Option<Ty> {
    match types.kind(ty) {
        Kind::Float => is_named(types, ty).then(|| types.resolve(ty)),
        Kind::Seq(item, Storage::Array(Some(_))) => float_of(types, *item),
        Kind::Tuple(parts) if parts.len() <= 12 => {
            let first = float_of(types, *parts.first()?)?;
            parts.iter().all(|&part| float_of(types, part) == Some(first)).then_some(first)
        }
        _ => None,
    }
}
