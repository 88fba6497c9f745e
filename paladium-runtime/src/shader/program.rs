//! A function in the IR as a GPU can run it: with its callees inlined, and only scalars and flat arrays of them.

use std::collections::HashMap;
use std::fmt;

use paladium_ir::{
    Atom, Block, Effect, Expr, Foreign, Input, IntOp, Kind, Name, Snippet, Stmt, Storage, Ty, Use, Var, Vars, contains,
};

use crate::ErrorKind;
use crate::portable::{Column, Number};

/// An operation that the IR does not have, and holds as host code.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    /// Fails with this fault unless the operand holds.
    Check(usize),
    /// Gives out the number at this position of the result.
    Value(usize),
    /// Gives out the float at this position of the gradient in the parameters that are not slices.
    Gradient(usize),
    /// An operation on integers as Rust has it, with the fault for an overflow. `checks` spells these out.
    Exact(Exact, usize),
    /// An operator that is the same in both languages: `&`, `|`, `^`, `<<` or `>>`.
    Bits(&'static str),
    /// The second operand if the first holds, and the third if not.
    Select,
    /// The same bits, as another type.
    Reinterpret,
    /// A test of a float, which is a function of the library.
    Test(&'static str),
}

/// The operations on integers that may fail, or whose results depend on the exact type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exact {
    Checked(IntOp),
    Wrapping(IntOp),
    Shift(&'static str),
    RotateLeft,
    Complement,
    /// `as`, from any number.
    Convert,
}

/// Where in the user's code something is.
#[derive(Clone, Debug, PartialEq)]
pub struct Location {
    pub function: String,
    pub line: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "in `{}`", self.function)?;
        if self.line > 0 { write!(out, " at line {}", self.line) } else { Ok(()) }
    }
}

/// A way in which a run can fail.
#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// An index is out of range for the sequence with this name.
    Index(String, Location),
    Overflow(Location),
    /// Rust would panic, for this reason.
    Panic(String, Location),
    /// The tape is full.
    Tape,
    /// The driver has ended a loop early.
    CutShort,
}

impl Fault {
    pub fn kind(&self) -> ErrorKind {
        match self {
            Fault::Index(..) => ErrorKind::OutOfRange,
            Fault::Overflow(_) | Fault::Panic(..) => ErrorKind::Panicked,
            Fault::Tape | Fault::CutShort => ErrorKind::Driver,
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Fault::Index(name, at) => write!(out, "an index is out of range, for `{name}` {at}"),
            Fault::Overflow(at) => write!(out, "an integer overflows or is divided by zero {at}"),
            Fault::Panic(why, at) => write!(out, "{why} {at}"),
            Fault::Tape => out.write_str("its loops save more values than the tape holds"),
            Fault::CutShort => out.write_str("the driver ended its loops early, as lavapipe does after 65,535 turns"),
        }
    }
}

/// What a parameter is to the program.
#[derive(Clone)]
pub enum Argument {
    /// Its numbers, each with whether it has a derivative.
    Numbers(Vec<(Var, bool)>),
    /// A slice: its length, and its columns.
    Slice(Var, Vec<Stream>),
}

/// One column of a slice.
#[derive(Clone)]
pub struct Stream {
    pub column: Column,
    /// How many numbers an item has in it.
    pub width: usize,
    pub items: Var,
    pub is_active: bool,
    /// Its gradient, once the program has been differentiated.
    pub gradient: Option<Var>,
}

#[derive(Clone)]
pub struct Program {
    pub vars: Vars,
    pub arguments: Vec<Argument>,
    /// The adjoint of each of the result's floats, if the program takes them.
    pub seeds: Vec<Var>,
    pub body: Block,
    pub faults: Vec<Fault>,
    /// The type of a float that nothing gives one.
    pub float: Number,
    /// Where each type and each row of the rule table is first used, by name.
    pub first_uses: HashMap<&'static str, Location>,
    ops: Vec<Op>,
    types: HashMap<Number, Ty>,
}

impl Program {
    pub fn new(float: Number) -> Program {
        let types = [
            (Number::Bool, Ty::BOOL),
            (Number::Usize, Ty::USIZE),
            (Number::I32, Ty::I32),
            (Number::F32, Ty::F32),
            (Number::F64, Ty::F64),
        ];
        Program {
            vars: Vars::default(),
            arguments: Vec::new(),
            seeds: Vec::new(),
            body: Block::new(),
            faults: Vec::new(),
            float,
            first_uses: HashMap::new(),
            ops: Vec::new(),
            types: types.into(),
        }
    }

    /// The columns of all the slices.
    pub fn streams(&self) -> impl Iterator<Item = &Stream> {
        self.arguments.iter().flat_map(|it| if let Argument::Slice(_, streams) = it { &streams[..] } else { &[] })
    }

    pub fn streams_mut(&mut self) -> impl Iterator<Item = &mut Stream> {
        self.arguments
            .iter_mut()
            .flat_map(|it| if let Argument::Slice(_, streams) = it { &mut streams[..] } else { &mut [] })
    }

    pub fn ty(&mut self, number: Number) -> Ty {
        *self.types.entry(number).or_insert_with(|| self.vars.types.named(Kind::Int, Name::Primitive(number.name())))
    }

    /// The type of a scalar or of a sequence's items, if anything has given it one so far.
    pub fn known(&self, ty: Ty) -> Option<Number> {
        let Name::Primitive(name) = self.vars.types.name(self.item(ty))? else { return None };
        Number::named(name)
    }

    /// The same once everything is linked, where a number that nothing has given a type has the default.
    pub fn number(&self, ty: Ty) -> Number {
        self.known(ty).unwrap_or(if self.vars.types.is_float(self.item(ty)) { self.float } else { Number::I32 })
    }

    pub fn number_of(&self, atom: Atom) -> Number {
        self.number(self.vars.atom_ty(atom))
    }

    /// The type of a sequence's items, or a scalar's own.
    pub fn item(&self, ty: Ty) -> Ty {
        if let Kind::Seq(item, _) = self.vars.types.kind(ty) { *item } else { ty }
    }

    /// The type of a local array, whose length is held where the macros hold a snippet for it.
    pub fn array(&mut self, item: Ty, len: usize) -> Ty {
        self.vars.types.add(Kind::Seq(item, Storage::Array(Some(Snippet(len)))))
    }

    /// The length of `var`, if it is a local array.
    pub fn array_len(&self, var: Var) -> Option<usize> {
        let Kind::Seq(_, Storage::Array(len)) = self.vars.types.kind(self.vars[var].ty) else { return None };
        len.map(|len| len.0)
    }

    /// A zero of a scalar type.
    pub fn zero(&self, ty: Ty) -> Atom {
        match self.vars.types.kind(ty) {
            Kind::Float => Atom::float(0.0, ty),
            Kind::Bool => Atom::Bool(false),
            _ => Atom::Int(0, ty),
        }
    }

    /// The position of `fault`.
    pub fn fault(&mut self, fault: Fault) -> usize {
        interned(&mut self.faults, fault)
    }

    fn foreign(&mut self, op: Op, operands: &[Atom], effect: Effect) -> Foreign {
        let code = Snippet(interned(&mut self.ops, op));
        Foreign { code, inputs: operands.iter().copied().map(Input::Value).collect(), effect }
    }

    /// An operation that gives a value.
    pub fn expr(&mut self, op: Op, operands: &[Atom]) -> Expr {
        Expr::Foreign(self.foreign(op, operands, Effect::Cheap))
    }

    /// An operation that gives none.
    pub fn stmt(&mut self, op: Op, operand: Atom) -> Stmt {
        Stmt::Run(self.foreign(op, &[operand], Effect::Contained), Vec::new())
    }

    /// The operation that `foreign` holds, and its operands.
    pub fn op(&self, foreign: &Foreign) -> (Op, Vec<Atom>) {
        let value = |input: &Input| if let Input::Value(atom) = input { Some(*atom) } else { None };
        (self.ops[foreign.code.0], foreign.inputs.iter().filter_map(value).collect())
    }

    /// The value of `expr`: a constant or an operand if it comes to that, and otherwise a new variable in `block`.
    pub fn define(&mut self, block: &mut Block, ty: Ty, expr: Expr) -> Atom {
        self.evaluate(ty, &expr).unwrap_or_else(|| self.vars.define(block, ty, expr).into())
    }

    pub fn apply(&mut self, block: &mut Block, ty: Ty, op: Op, operands: &[Atom]) -> Atom {
        let expr = self.expr(op, operands);
        self.define(block, ty, expr)
    }

    /// Integer arithmetic that wraps around at the width of a machine word.
    pub fn int(&mut self, block: &mut Block, op: IntOp, a: Atom, b: Atom) -> Atom {
        let (a, b) = if op == IntOp::Add && a.var().is_none() { (b, a) } else { (a, b) };
        self.define(block, self.vars.atom_ty(a), Expr::Int(op, a, b))
    }

    /// A type of 64 bits that a parameter or a statement has, if any has.
    pub fn wide_number(&self) -> Option<Number> {
        let mut atoms: Vec<Atom> = self.streams().map(|stream| stream.items.into()).collect();
        for argument in &self.arguments {
            if let Argument::Numbers(numbers) = argument {
                atoms.extend(numbers.iter().map(|&(var, _)| Atom::from(var)));
            }
        }
        for stmt in &self.body {
            stmt.walk(&mut |stmt| {
                stmt.uses(&mut |used| atoms.extend(if let Use::Atom(atom) = used { Some(*atom) } else { None }))
            });
        }
        atoms.into_iter().map(|atom| self.number_of(atom)).find(|number| number.words() == 2)
    }

    /// Whether any check is left.
    pub fn can_fail(&self) -> bool {
        contains(&self.body, |stmt| matches!(stmt, Stmt::Run(foreign, _) if matches!(self.op(foreign).0, Op::Check(_))))
    }

    /// Appends a check of `condition`, unless that is known to hold.
    pub fn check(&mut self, block: &mut Block, condition: Atom, fault: usize) {
        if condition != Atom::Bool(true) {
            block.push(self.stmt(Op::Check(fault), condition));
        }
    }
}

fn interned<T: PartialEq>(known: &mut Vec<T>, item: T) -> usize {
    known.iter().position(|other| *other == item).unwrap_or_else(|| {
        known.push(item);
        known.len() - 1
    })
}
