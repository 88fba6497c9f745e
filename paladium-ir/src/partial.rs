//! Turns the rule table's formulas into statements, folding what is constant.

use crate::rules::{Prim, Term};
use crate::{Atom, Block, Expr, IntOp, Sign, Ty, Vars};

/// A float with a sign that has not been applied, since `+=` can become `-=` for nothing.
#[derive(Clone, Copy, Debug)]
pub struct Signed(pub Sign, pub Atom);

/// Appends arithmetic in one float type to a block.
pub struct Arithmetic<'a> {
    /// Where new variables are made.
    pub vars: &'a mut Vars,
    /// Where their definitions go.
    pub block: &'a mut Block,
    /// The float type.
    pub ty: Ty,
}

/// What a formula's leaves stand for: the primitive's arguments by position, and then its result.
pub type Operands = [Option<Atom>];

/// The positions in [`Operands`] that `term` reads, for a primitive with `arity` arguments.
pub fn operands_of(term: &Term, arity: usize, found: &mut Vec<usize>) {
    match term {
        Term::Arg(position) => found.push(*position),
        Term::Result => found.push(arity),
        Term::Const(_) => {}
        Term::Apply(_, terms) => terms.iter().for_each(|term| operands_of(term, arity, found)),
        Term::ToFloat(term) | Term::Pred(term) => operands_of(term, arity, found),
    }
}

/// The partial of `prim` in its argument at `position`. That of `x * x` is all in the first, as a power's is.
pub fn partial(prim: Prim, args: &[Atom], position: usize) -> Option<Term> {
    match (prim, args) {
        (Prim::Mul, [a, b]) if a == b => (position == 0).then(|| 2.0 * Term::Arg(0)),
        _ => prim.partial(position),
    }
}

impl Arithmetic<'_> {
    /// `factor` times the partial derivative `term`, where a zero beats an infinity.
    pub fn chain(&mut self, Signed(sign, factor): Signed, term: &Term, operands: &Operands) -> Signed {
        if let Term::Apply(Prim::Neg, inner) = term {
            return self.chain(Signed(sign.times(Sign::Minus), factor), &inner[0], operands);
        }
        let partial = self.term(term, operands);
        match partial.as_float() {
            Some(-1.0) => Signed(sign.times(Sign::Minus), factor),
            _ => Signed(sign, self.apply(Prim::Chain, vec![factor, partial])),
        }
    }

    /// `a + b`.
    pub fn sum(&mut self, a: Signed, b: Signed) -> Signed {
        let prim = if a.0 == b.0 { Prim::Add } else { Prim::Sub };
        Signed(a.0, self.apply(prim, vec![a.1, b.1]))
    }

    /// `value` with its sign applied.
    pub fn settle(&mut self, Signed(sign, value): Signed) -> Atom {
        match sign {
            Sign::Plus => value,
            Sign::Minus => self.apply(Prim::Neg, vec![value]),
        }
    }

    fn term(&mut self, term: &Term, operands: &Operands) -> Atom {
        const LISTED: &str = "`operands_of` lists every leaf";
        match term {
            Term::Arg(position) => operands[*position].expect(LISTED),
            Term::Result => operands[operands.len() - 1].expect(LISTED),
            Term::Const(value) => Atom::float(*value, self.ty),
            Term::Apply(prim, terms) => {
                let args = terms.iter().map(|term| self.term(term, operands)).collect();
                self.apply(*prim, args)
            }
            Term::ToFloat(term) => match self.term(term, operands) {
                Atom::Int(value, _) => Atom::float(value as f64, self.ty),
                atom => self.vars.define(self.block, self.ty, Expr::Cast(atom)).into(),
            },
            Term::Pred(term) => match self.term(term, operands) {
                Atom::Int(value, _) => Atom::Int(if value == i32::MIN.into() { value + 1 } else { value - 1 }, Ty::I32),
                atom => {
                    let one = Atom::Int(1, Ty::I32);
                    let mut int = |op, a, b| Atom::from(self.vars.define(self.block, Ty::I32, Expr::Int(op, a, b)));
                    let saturated = int(IntOp::SaturatingSub, atom, one);
                    let (step, above) = (int(IntOp::Sub, atom, saturated), int(IntOp::Add, saturated, one));
                    int(IntOp::Sub, above, step)
                }
            },
        }
    }

    fn apply(&mut self, prim: Prim, args: Vec<Atom>) -> Atom {
        let constant = |position: usize| args[position].as_float();
        // Small enough and large enough to be neither zero nor infinite as an `f32`.
        let ordinary = |position: usize| constant(position).is_some_and(|value| (value as f32).is_normal());
        let prim = match prim {
            Prim::Mul | Prim::Chain if constant(0) == Some(1.0) => return args[1],
            Prim::Mul | Prim::Chain | Prim::Div if constant(1) == Some(1.0) => return args[0],
            Prim::Chain if ordinary(0) || ordinary(1) => Prim::Mul,
            Prim::Powi if args[1].as_int() == Some(1) => return args[0],
            Prim::Powf if constant(1) == Some(1.0) => return args[0],
            prim => prim,
        };
        self.vars.define(self.block, self.ty, Expr::prim(prim, args)).into()
    }
}
