//! Statements. Control flow is structured: the only jump leaves an enclosing labelled scope.

use crate::{Access, Atom, Expr, Foreign, Mutability, Place, Snippet, Ty, Var};

/// Statements that run in order.
pub type Block = Vec<Stmt>;

/// The name of a [`Stmt::Scope`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

/// One statement.
#[derive(Clone, Debug, PartialEq)]
pub enum Stmt {
    /// Defines a variable.
    Let(Var, Expr),
    /// Declares a variable, which is stored to before it is read.
    Declare(Var),
    /// Overwrites a place.
    Store(Place, Atom),
    /// Adds to a place, or subtracts from it.
    Accumulate(Place, Sign, Atom),
    /// Appends a value to a `Vec`, whose length is the last operand.
    Append(Place, Atom, Atom),
    /// Shortens a `Vec`.
    Truncate(Place, Atom),
    /// Exchanges two places.
    Swap(Place, Place),
    /// Runs a host statement, which defines the given variables.
    Run(Foreign, Vec<Var>),
    /// Calls a differentiable function.
    Call(Call),
    /// Runs one of two blocks.
    If(Atom, Block, Block),
    /// Runs a block a known number of times, unless it is left early.
    For(For),
    /// Runs a block until it is left.
    Loop(Block),
    /// A block that can be left early, and at whose end its variables are dropped.
    Scope(Label, Block),
    /// Leaves an enclosing scope.
    Break(Label, Exit),
    /// Marks that the statement before never finishes.
    Unreachable,
    /// Returns a failure at once, with no derivative.
    Abort(Atom),
    /// Uses the tape.
    Tape(TapeOp),
    /// Uses the tape of dots.
    DotTape(TapeOp),
}

/// Whether [`Stmt::Accumulate`] adds or subtracts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sign {
    /// `+=`.
    Plus,
    /// `-=`.
    Minus,
}

impl Sign {
    /// The sign of a product.
    pub fn times(self, other: Sign) -> Sign {
        if self == other { Sign::Plus } else { Sign::Minus }
    }
}

/// Why a scope is left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// `break`, `continue` or `return`.
    Normal,
    /// The function returns the `None` or `Err` that the statement before has stored.
    Failure,
}

/// A counted loop.
#[derive(Clone, Debug, PartialEq)]
pub struct For {
    /// The `usize` that takes each value of `0..count`.
    pub counter: Var,
    /// The number of iterations.
    pub count: Atom,
    /// Whether the counter runs downwards.
    pub descending: bool,
    /// References that the body uses, of which none overlaps a mutable one.
    pub disjoint: Vec<Var>,
    /// The body.
    pub body: Block,
}

/// A call under the call contract.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// The function. Each call in the source has its own snippet, which its sweeps share.
    pub callee: Snippet,
    /// The arguments. A backward sweep has none.
    pub args: Vec<Arg>,
    /// For each argument, whether a derivative may flow through it.
    pub active: Vec<bool>,
    /// The variable that it defines. A backward sweep has none.
    pub result: Option<Var>,
    /// Which of the callee's sweeps runs.
    pub sweep: Sweep,
    /// Whether the callee can run both sweeps in one.
    pub fuses: bool,
    /// If it is made in lanes, the pair of the types of its arguments and of its result.
    pub lanes: Option<Ty>,
    /// Whether the callee's backward sweep can use the arguments again.
    pub rereads: bool,
    /// Whether a derivative may come in that no argument has: that of what a closure captures.
    pub varies: bool,
    /// The closures that the callee runs, any number of times.
    pub closures: Vec<Closure>,
}

/// A closure in a [`Call`].
///
/// In a backward sweep it reverses one run of its original, and its variables are tangents. It takes the adjoints of
/// the result and of what was left in the parameters, and gives those of the parameters.
#[derive(Clone, Debug, PartialEq)]
pub struct Closure {
    /// The argument that it stands in.
    pub position: usize,
    /// Its parameters.
    pub params: Vec<Var>,
    /// The variable that the body declares and stores the result in.
    pub result: Var,
    /// In a dotted sweep, the dots of the parameters and then that of the result, which the body does not declare.
    pub dots: Vec<Var>,
    /// Its statements, from which nothing jumps out.
    pub body: Block,
}

/// An argument of a [`Call`].
#[derive(Clone, Debug, PartialEq)]
pub enum Arg {
    /// An operand.
    Value(Atom),
    /// A place, by value.
    Place(Place),
    /// A reference to a place.
    Ref(Place, Mutability),
    /// The receiver of a method, with the most that the method may do to it: read, consume or modify.
    Receiver(Place, Access),
    /// Passive code that must stand in the call itself, such as a closure.
    Inline(Foreign),
}

/// The entries of a differentiable function.
#[derive(Clone, Debug, PartialEq)]
pub enum Sweep {
    /// The function itself.
    Plain,
    /// Computes the result, and records what the backward sweep needs. For each argument, a flag says
    /// that it will be supplied again; the callee records what it reads of the others.
    Forward(Vec<Atom>),
    /// Adds the derivatives to the slots.
    Backward {
        /// For each argument, its value as it was and the flag that says whether that is to be had.
        again: Vec<Option<(Arg, Atom)>>,
        /// For each argument, its tangent if it is active.
        slots: Vec<Option<Place>>,
        /// The result's adjoint, unless it is zero.
        seed: Option<Atom>,
    },
    /// Both sweeps in one, for a caller that knows the result's adjoint already.
    Fused {
        /// For each argument, its tangent if it is active.
        slots: Vec<Option<Place>>,
        /// The result's adjoint.
        seed: Atom,
        /// Whether the call stands outside every loop.
        once: bool,
    },
    /// One of those three, differentiated in forward mode.
    Dotted(Box<Dotted>),
}

/// A sweep, with the dots of what it is passed.
#[derive(Clone, Debug, PartialEq)]
pub struct Dotted {
    /// The sweep.
    pub sweep: Sweep,
    /// For each argument, its dot unless that is zero. The callee overwrites that of a `&mut` argument.
    pub args: Vec<Option<Place>>,
    /// The dot of each slot.
    pub slots: Vec<Option<Place>>,
    /// The seed's dot, unless it is zero.
    pub seed: Option<Atom>,
    /// Where the result's dot goes, if it is needed.
    pub result: Option<Place>,
    /// Whether a backward sweep will follow a forward one.
    pub records: Atom,
}

/// An operation on the tape, which is a stack of scalars and slices of them.
#[derive(Clone, Debug, PartialEq)]
pub enum TapeOp {
    /// Saves scalars.
    Push(Vec<Atom>),
    /// Defines variables from what one `Push` saved.
    Pop(Vec<Var>),
    /// Saves a sequence of floats, for [`Expr::PopSlice`].
    PushSlice(Place),
    /// Saves a sequence of zeros of this type and length, for [`Expr::PopSlice`].
    PushZeros(Ty, Atom),
    /// Defines slices of one type and the given lengths on top of the tape, for a loop to fill.
    Columns(Vec<Var>, Vec<Atom>),
    /// Defines slices from what one `Columns` saved.
    PopColumns(Vec<Var>, Vec<Atom>),
    /// Defines a variable as the tape's height.
    Mark(Var),
    /// Ends a forward sweep: from here on the tape is popped.
    Turn,
    /// Ends a backward sweep, and cuts the tape back to a mark.
    Rewind(Var),
    /// Saves a value of any type that can be cloned.
    PushBoxed(Atom),
    /// Defines the first variable as a clone of what `PushBoxed` saved of the second.
    PopBoxed(Var, Var),
    /// Starts a new tape, which lasts until its scope ends. What was being popped still is.
    Fresh,
    /// Panics unless two runs gave the same [`Expr::Digest`].
    ExpectSame([Atom; 2]),
    /// Reports a failed speculation unless this tangent is zero.
    ExpectZero(Place),
}

impl Sweep {
    /// This sweep, without its dots if it has any.
    pub fn plain(&self) -> &Sweep {
        if let Sweep::Dotted(dotted) = self { &dotted.sweep } else { self }
    }
}

impl Stmt {
    /// A loop whose counter runs upwards.
    pub fn counted(counter: Var, count: Atom, body: Block) -> Stmt {
        Stmt::For(For { counter, count, descending: false, disjoint: Vec::new(), body })
    }

    /// A loop whose counter runs downwards.
    pub fn counted_down(counter: Var, count: Atom, body: Block) -> Stmt {
        Stmt::For(For { counter, count, descending: true, disjoint: Vec::new(), body })
    }

    /// The blocks directly inside this statement.
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        let (blocks, closures) = match self {
            Stmt::If(_, then, otherwise) => ([Some(then), Some(otherwise)], None),
            Stmt::For(For { body, .. }) | Stmt::Loop(body) | Stmt::Scope(_, body) => ([Some(body), None], None),
            Stmt::Call(Call { closures, .. }) => ([None, None], Some(closures)),
            _ => ([None, None], None),
        };
        blocks.into_iter().flatten().chain(closures.into_iter().flatten().map(|Closure { body, .. }| body))
    }

    /// The blocks directly inside this statement.
    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        let (blocks, closures) = match self {
            Stmt::If(_, then, otherwise) => ([Some(then), Some(otherwise)], None),
            Stmt::For(For { body, .. }) | Stmt::Loop(body) | Stmt::Scope(_, body) => ([Some(body), None], None),
            Stmt::Call(Call { closures, .. }) => ([None, None], Some(closures)),
            _ => ([None, None], None),
        };
        blocks.into_iter().flatten().chain(closures.into_iter().flatten().map(|Closure { body, .. }| body))
    }

    /// Visits this statement and every one inside it, in order.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Stmt)) {
        visit(self);
        self.blocks().flatten().for_each(|stmt| stmt.walk(visit));
    }

    /// Whether `test` holds of this statement or of any inside it.
    pub fn any(&self, test: &impl Fn(&Stmt) -> bool) -> bool {
        test(self) || self.blocks().flatten().any(|stmt| stmt.any(test))
    }

    /// Whether this is a loop.
    pub fn is_loop(&self) -> bool {
        matches!(self, Stmt::For(_) | Stmt::Loop(_))
    }

    /// Whether the blocks of this statement may run more than once.
    pub fn repeats(&self) -> bool {
        self.is_loop() || !self.closures().is_empty()
    }

    /// The closures of a call.
    pub fn closures(&self) -> &[Closure] {
        if let Stmt::Call(call) = self { &call.closures } else { &[] }
    }

    /// Whether this statement itself pushes to the tape or pops from it.
    pub fn uses_tape(&self) -> bool {
        matches!(self, Stmt::Call(_) | Stmt::Tape(_) | Stmt::DotTape(_) | Stmt::Let(_, Expr::PopSlice))
    }

    /// Whether this statement can jump to a label outside it.
    pub fn may_exit(&self) -> bool {
        let (mut inside, mut exits) = (Vec::new(), false);
        self.walk(&mut |stmt| match stmt {
            Stmt::Scope(label, _) => inside.push(*label),
            Stmt::Break(label, _) => exits |= !inside.contains(label),
            _ => {}
        });
        exits
    }

    /// Whether control never passes from this statement to the next.
    pub fn diverges(&self) -> bool {
        match self {
            Stmt::Break(..) | Stmt::Unreachable | Stmt::Abort(_) | Stmt::Loop(_) => true,
            Stmt::If(_, then, otherwise) => diverges(then) && diverges(otherwise),
            Stmt::Scope(label, body) => diverges(body) && !breaks_to(body, *label),
            _ => false,
        }
    }
}

/// Whether control never reaches the end of `block`.
pub fn diverges(block: &[Stmt]) -> bool {
    block.iter().rev().any(Stmt::diverges)
}

/// Whether anything in `block` jumps to `label`.
pub fn breaks_to(block: &[Stmt], label: Label) -> bool {
    contains(block, |stmt| matches!(stmt, Stmt::Break(target, _) if *target == label))
}

/// Whether `test` holds of any statement in `block`, at any depth.
pub fn contains(block: &[Stmt], test: impl Fn(&Stmt) -> bool) -> bool {
    block.iter().any(|stmt| stmt.any(&test))
}

/// The number of statements in `block`, at any depth.
pub fn size(block: &[Stmt]) -> usize {
    block.iter().map(|stmt| 1 + stmt.blocks().map(|inner| size(inner)).sum::<usize>()).sum()
}
