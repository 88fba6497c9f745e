//! Hands a program to the reverse transform, and gives the joint sweep that comes back its slots and its seed.

use std::mem::take;

use paladium_ir::rules::Prim;
use paladium_ir::{Atom, Block, Expr, Function, Param, Stmt, Var};

use super::Derivative;
use crate::portable::Number;
use crate::shader::program::{Argument, Op, Program};

/// Appends the one float whose gradient is wanted, and returns the variable that it is stored in. For a `Vjp` that is
/// the sum of the result's floats, each times its adjoint.
pub fn add_loss(program: &mut Program, floats: &[Atom], derivative: Derivative) -> Var {
    let is_wide = floats.iter().any(|&float| program.number_of(float) == Number::F64);
    let (ty, mut body) = (program.ty(if is_wide { Number::F64 } else { Number::F32 }), take(&mut program.body));
    let mut sum = None;
    for &float in floats {
        let mut term = float;
        if derivative == Derivative::Vjp {
            let seed = program.vars.add(program.vars.atom_ty(float));
            program.vars[seed].name = Some("weight".into());
            program.seeds.push(seed);
            term = program.define(&mut body, program.vars[seed].ty, Expr::prim(Prim::Mul, [seed.into(), float]));
        }
        let term = program.define(&mut body, ty, Expr::Cast(term));
        sum = Some(sum.map_or(term, |sum| program.define(&mut body, ty, Expr::prim(Prim::Add, [sum, term]))));
    }
    let loss = program.vars.add(ty);
    body.push(Stmt::Store(loss.into(), sum.unwrap_or(program.zero(ty))));
    program.body = body;
    loss
}

/// Replaces the body with its joint sweep, which gives out the gradient of `loss`.
pub fn run(program: &mut Program, loss: Var) {
    let mut params: Vec<Param> = program.seeds.iter().map(|&var| Param { var, active: false }).collect();
    for argument in &program.arguments {
        match argument {
            Argument::Numbers(numbers) => params.extend(numbers.iter().map(|&(var, active)| Param { var, active })),
            Argument::Slice(len, streams) => {
                params.push(Param { var: *len, active: false });
                params.extend(streams.iter().map(|stream| Param { var: stream.items, active: stream.is_active }));
            }
        }
    }
    let (vars, body) = (take(&mut program.vars), take(&mut program.body));
    let mut function = Function { vars, params, result: loss, body, may_repeat: false };
    let (joint, seed, slots) = paladium_ir::reverse_without_heap(&mut function);
    program.vars = function.vars;

    let one = Atom::float(1.0, program.vars[loss].ty);
    let (mut before, mut after) = (vec![Stmt::Declare(loss), Stmt::Let(seed, Expr::Atom(one))], Block::new());
    let slots = function.params.iter().zip(slots).filter_map(|(param, slot)| Some((param.var, slot?)));
    let (of_scalars, of_slices): (Vec<_>, Vec<_>) = slots.partition(|&(param, _)| program.vars.is_scalar(param));
    for (param, slot) in of_slices {
        let wanted = program.vars[slot].tangent.and_then(|tangent| tangent.wanted);
        before.extend(wanted.map(|wanted| Stmt::Let(wanted, Expr::Atom(Atom::Bool(true)))));
        program.streams_mut().filter(|stream| stream.items == param).for_each(|stream| stream.gradient = Some(slot));
    }
    for (position, (_, slot)) in of_scalars.into_iter().enumerate() {
        before.push(Stmt::Declare(slot));
        let total = program.define(&mut after, program.vars[slot].ty, Expr::Read(slot.into()));
        after.push(program.stmt(Op::Gradient(position), total));
    }
    program.body = [before, joint, after].concat();
}
