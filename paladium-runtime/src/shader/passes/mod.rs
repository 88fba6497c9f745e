//! From a linked program to one that can be written out.

mod checks;
mod differentiate;
mod propagate;
mod prune;
mod split;
mod tape;

use paladium_ir::Atom;

pub use tape::Tape;

use super::link::Linked;
use super::program::{Op, Program};
use crate::portable::Layout;

/// What a program computes besides the value.
#[derive(Clone, Copy, PartialEq)]
pub enum Derivative {
    None,
    /// The gradient of a result that is one float.
    Gradient,
    /// The gradient, weighted by an adjoint for each of the result's floats.
    Vjp,
}

/// The program that gives out a result of this layout and its derivative, and the tape that it needs.
pub fn finish(Linked { mut program, result }: Linked, layout: &Layout, derivative: Derivative) -> (Program, Tape) {
    for (position, &number) in result.iter().enumerate() {
        let output = program.stmt(Op::Value(position), number);
        program.body.push(output);
    }
    let active = result.into_iter().zip(layout.leaves()).filter(|(_, leaf)| leaf.is_active);
    let floats: Vec<Atom> = active.map(|(float, _)| float).collect();
    let loss = (derivative != Derivative::None).then(|| differentiate::add_loss(&mut program, &floats, derivative));

    propagate::run(&mut program);
    split::run(&mut program);
    tidy(&mut program, loss);
    let turns = checks::run(&mut program);
    if let Some(loss) = loss {
        tidy(&mut program, Some(loss));
        differentiate::run(&mut program, loss);
    }
    tidy(&mut program, None);
    let tape = tape::measure(&program, &turns);
    (program, tape)
}

fn tidy(program: &mut Program, loss: Option<paladium_ir::Var>) {
    propagate::run(program);
    paladium_ir::share(&mut program.vars, &mut program.body);
    propagate::run(program);
    prune::run(program, loss);
}
