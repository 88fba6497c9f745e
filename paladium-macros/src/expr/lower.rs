//! A [`Block`] to a function in the IR. `f64` stands in for the number type.

use paladium_ir::rules::Prim;
use paladium_ir::{Atom, Effect, Expr, Foreign, Function, Input, Param, Snippet, Stmt, Ty, Var, Vars};

use super::tree::{Block, Number, Term};

/// What a [`Snippet`] stands for.
#[derive(PartialEq)]
pub enum Host<'a> {
    /// The IR is not shown its value, which it would hold and fold as an `f64`.
    Number(Number),
    Call(Callee<'a>),
    /// A call that gives its value and its partials.
    Linearise(Callee<'a>),
    /// The value from a [`Host::Linearise`].
    ValuePart,
    /// The partial at this position from a [`Host::Linearise`].
    PartialPart(usize),
    /// Computes a sum as its second term alone. The first is there to carry a derivative.
    SecondTerm,
}

/// Each call is its own, however it is spelt.
pub struct Callee<'a>(pub &'a syn::Path);

impl PartialEq for Callee<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

#[derive(Clone, Copy)]
pub enum Calls {
    /// A call is one step, with no derivative in the IR.
    Whole,
    /// A call is replaced by its tangent plane, so the reverse sweep needs no tape.
    Linearised,
}

pub struct Lowered<'a> {
    /// Its parameters are the variables, and then the constants.
    pub function: Function,
    pub hosts: Vec<Host<'a>>,
    /// The named intermediates and the result, or the variables' starting values.
    pub steps: Vec<Atom>,
    variables: usize,
    calls: Calls,
}

impl<'a> Lowered<'a> {
    /// The function from the variables and constants to the result.
    pub fn new(block: &'a Block, calls: Calls) -> Self {
        let mut lowered = Lowered::of(block, block.steps.iter(), calls);
        let result = lowered.steps.last().map(|&last| Stmt::Store(lowered.function.result.into(), last));
        lowered.function.body.extend(result);
        lowered
    }

    /// The code for the variables' values.
    pub fn start(block: &'a Block) -> Self {
        Lowered::of(block, block.variables.iter().map(|variable| &variable.start), Calls::Whole)
    }

    fn of(block: &Block, terms: impl Iterator<Item = &'a Term>, calls: Calls) -> Self {
        let mut vars = Vars::default();
        let variables = block.variables.len();
        let param = |position| Param { var: vars.add(Ty::F64), active: position < variables };
        let params = (0..variables + block.constants.len()).map(param).collect();
        let result = vars.add_mutable("result", Ty::F64);
        let function = Function { vars, params, result, body: Vec::new(), may_repeat: false };
        let mut lowered = Lowered { function, hosts: Vec::new(), steps: Vec::new(), variables, calls };
        for (param, variable) in lowered.function.params.iter().zip(&block.variables) {
            lowered.function.vars[param.var].name = Some(syn::ext::IdentExt::unraw(&variable.name).to_string());
        }
        for term in terms {
            let step = lowered.term(term);
            lowered.steps.push(step);
        }
        lowered
    }

    fn term(&mut self, term: &'a Term) -> Atom {
        match term {
            Term::Variable(index) => self.function.params[*index].var.into(),
            Term::Constant(index) => self.function.params[self.variables + index].var.into(),
            Term::Step(index) => self.steps[*index],
            Term::Number(number) => self.foreign(Host::Number(*number), Effect::Cheap, Vec::new(), Ty::F64).into(),
            Term::StopGradient(term) => {
                let value = self.term(term);
                self.define(Expr::Detach(value))
            }
            Term::Row(prim, args) => {
                let prim = match prim {
                    Prim::Powf | Prim::Powi if args[1].as_i32().is_some() => Prim::Powi,
                    Prim::Powi => Prim::Powf,
                    _ => *prim,
                };
                let operand = |(position, arg): (usize, &'a Term)| match arg.as_i32() {
                    Some(n) if prim.takes_integer(position) => Atom::Int(n.into(), Ty::I32),
                    _ => self.term(arg),
                };
                let args: Vec<_> = args.iter().enumerate().map(operand).collect();
                self.define(Expr::prim(prim, args))
            }
            Term::Call(path, args) => {
                let args: Vec<_> = args.iter().map(|arg| self.term(arg)).collect();
                self.call(Callee(path), &args)
            }
        }
    }

    fn call(&mut self, callee: Callee<'a>, args: &[Atom]) -> Atom {
        let inputs = args.iter().map(|&arg| Input::Value(arg)).collect();
        if let Calls::Whole = self.calls {
            return self.foreign(Host::Call(callee), Effect::Unknown, inputs, Ty::F64).into();
        }
        let both = self.foreign(Host::Linearise(callee), Effect::Unknown, inputs, Ty::OPAQUE);
        let part = |lowered: &mut Self, host| {
            lowered.foreign(host, Effect::Contained, vec![Input::Reads(both.into())], Ty::F64)
        };
        let mut plane = Atom::float(0.0, Ty::F64);
        for (position, &arg) in args.iter().enumerate() {
            let partial = part(self, Host::PartialPart(position));
            let term = self.define(Expr::prim(Prim::Mul, [partial.into(), arg]));
            plane = self.define(Expr::prim(Prim::Add, [plane, term]));
        }
        let value = part(self, Host::ValuePart);
        let second_term = self.snippet(Host::SecondTerm);
        self.define(Expr::Prim(Prim::Add, vec![plane, value.into()], Some(second_term)))
    }

    fn foreign(&mut self, host: Host<'a>, effect: Effect, inputs: Vec<Input>, ty: Ty) -> Var {
        let foreign = Foreign { code: self.snippet(host), inputs, effect };
        self.function.vars.define(&mut self.function.body, ty, Expr::Foreign(foreign))
    }

    fn snippet(&mut self, host: Host<'a>) -> Snippet {
        Snippet(self.hosts.iter().position(|known| *known == host).unwrap_or_else(|| {
            self.hosts.push(host);
            self.hosts.len() - 1
        }))
    }

    fn define(&mut self, expr: Expr) -> Atom {
        self.function.vars.define(&mut self.function.body, Ty::F64, expr).into()
    }
}
