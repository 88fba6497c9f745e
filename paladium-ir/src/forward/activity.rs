//! Which variables of a sweep need a dot.
//!
//! Every adjoint has one, and so has every float on the tape, since a push and its pop are in different sweeps.

use std::collections::HashSet;

use crate::activity::{Activity, Flows};
use crate::{Atom, Block, Expr, Function, Stmt, Sweep, Sweeps, TapeOp, Use, Var, Vars};

/// Analyses one of the `sweeps` of `function`.
pub fn of_sweep(function: &Function, sweeps: &Sweeps, sweep: &Block) -> Activity {
    let (vars, mut flows) = (&function.vars, Flows::of(function));
    let supplied = sweeps.params.iter().filter(|param| param.slot.is_some());
    flows.inputs.extend(supplied.map(|param| param.again));
    sweep.iter().for_each(|stmt| stmt.walk(&mut |stmt| add(&mut flows, stmt, vars)));
    // What has no derivative in the function itself may have a type that cannot carry one.
    let (own, mut locals) = (Activity::of(function), HashSet::new());
    function.body.iter().for_each(|stmt| locals.extend(stmt.locals()));
    flows.activity(|var| own.has(var) || vars.is_scalar(var) || !locals.contains(&var))
}

fn add(flows: &mut Flows, stmt: &Stmt, vars: &Vars) {
    let mut always: Vec<Var> = stmt.defined().to_vec();
    stmt.uses(&mut |used| used.vars(&mut |var| always.push(var)));
    always.retain(|&var| vars[var].tangent.is_some());
    match stmt {
        // Taking an adjoint clears it, and so its dot, even if nothing uses what is taken.
        Stmt::Let(var, Expr::PopSlice | Expr::Take(_)) => always.push(*var),
        Stmt::Let(var, Expr::Spare(place)) => flows.connect(place.root, *var),
        Stmt::Tape(TapeOp::Push(values)) => flows.outputs.extend(values.iter().filter_map(|value| value.var())),
        Stmt::Tape(TapeOp::PushSlice(place)) => flows.outputs.push(place.root),
        Stmt::Tape(_) => always.extend(stmt.defined().iter().filter(|&&var| !vars.types.is_discrete(vars[var].ty))),
        Stmt::Call(call) => match &call.sweep {
            Sweep::Backward { again, slots, seed } => {
                flows.outputs.extend(seed.and_then(Atom::var));
                for (arg, _) in again.iter().zip(slots).filter_map(|(again, slot)| slot.as_ref().and(again.as_ref())) {
                    arg.uses(&mut |used| match used {
                        Use::Atom(atom) => flows.outputs.extend(atom.var()),
                        Use::Place(place, _) => flows.outputs.push(place.root),
                    });
                }
            }
            Sweep::Fused { seed, .. } => flows.outputs.extend(seed.var()),
            _ => {}
        },
        _ => {}
    }
    flows.add(stmt, vars);
    flows.inputs.extend(&always);
    flows.outputs.extend(always);
}
