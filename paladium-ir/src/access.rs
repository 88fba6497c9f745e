//! What a statement reads, writes and defines.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::{
    Arg, Atom, Call, Closure, Dotted, Expr, For, Foreign, Input, Kind, Mutability, Place, Step, Stmt, Sweep, TapeOp,
    Ty, Var, Vars,
};

/// How a statement uses a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// It looks at the contents.
    Read,
    /// It looks at the length or the variant, or is host code: no derivative flows from it.
    Inspect,
    /// It takes the contents by value, which moves them unless they are `Copy`.
    Consume,
    /// It overwrites the contents.
    Store,
    /// It adds to the contents.
    Accumulate,
    /// It may both read and change them.
    Modify,
}

/// An operand or a place that a statement uses.
#[derive(Debug)]
pub enum Use<A, P> {
    /// An operand.
    Atom(A),
    /// A place. Its indices are not listed apart.
    Place(P, Access),
}

/// Writes the traversal once for `&` and once for `&mut`.
macro_rules! traversals {
    ($name:ident, $defined:ident, $one:ident $(, $mut:tt)?) => {
        impl Input {
            fn $name<'a>(&'a $($mut)? self, visit: &mut impl FnMut(Use<&'a $($mut)? Atom, &'a $($mut)? Place>)) {
                visit(match self {
                    Input::Value(atom) => Use::Atom(atom),
                    Input::Reads(place) | Input::Measures(place) => Use::Place(place, Access::Inspect),
                    Input::Writes(place) => Use::Place(place, Access::Modify),
                });
            }
        }

        impl Foreign {
            fn $name<'a>(&'a $($mut)? self, visit: &mut impl FnMut(Use<&'a $($mut)? Atom, &'a $($mut)? Place>)) {
                for input in &$($mut)? self.inputs {
                    input.$name(visit);
                }
            }
        }

        impl Arg {
            /// Visits the operand or places of this argument.
            pub fn $name<'a>(&'a $($mut)? self, visit: &mut impl FnMut(Use<&'a $($mut)? Atom, &'a $($mut)? Place>)) {
                match self {
                    Arg::Value(atom) => visit(Use::Atom(atom)),
                    Arg::Place(place) => visit(Use::Place(place, Access::Consume)),
                    Arg::Ref(place, Mutability::Shared) => visit(Use::Place(place, Access::Read)),
                    Arg::Ref(place, Mutability::Mutable) => visit(Use::Place(place, Access::Modify)),
                    Arg::Receiver(place, access) => visit(Use::Place(place, *access)),
                    Arg::Inline(foreign) => foreign.$name(visit),
                }
            }
        }

        impl Expr {
            /// Visits the operands and places of this expression.
            pub fn $name<'a>(&'a $($mut)? self, visit: &mut impl FnMut(Use<&'a $($mut)? Atom, &'a $($mut)? Place>)) {
                match self {
                    Expr::Atom(a) | Expr::Not(a) | Expr::Cast(a) | Expr::Detach(a) | Expr::Repeat(a, None) => visit(Use::Atom(a)),
                    Expr::Int(_, a, b) | Expr::Compare(_, a, b) | Expr::Scaled(a, b) | Expr::Repeat(a, Some(b)) => {
                        visit(Use::Atom(a));
                        visit(Use::Atom(b));
                    }
                    Expr::Prim(_, atoms, _) | Expr::Build(_, atoms) => {
                        for atom in atoms {
                            visit(Use::Atom(atom));
                        }
                    }
                    Expr::Struct(_, fields, base) => {
                        for (_, atom) in fields {
                            visit(Use::Atom(atom));
                        }
                        if let Some(base) = base {
                            visit(Use::Place(base, Access::Consume));
                        }
                    }
                    Expr::Read(place) | Expr::Unwrap(place) | Expr::Extract(place) => visit(Use::Place(place, Access::Consume)),
                    Expr::Clone(place) | Expr::Borrow(place, Mutability::Shared) | Expr::View(place, Mutability::Shared) => visit(Use::Place(place, Access::Read)),
                    Expr::Len(place) | Expr::Digest(place) | Expr::IsPresent(place) | Expr::Spare(place) => visit(Use::Place(place, Access::Inspect)),
                    Expr::Take(place) | Expr::Total(place) | Expr::Borrow(place, Mutability::Mutable) | Expr::View(place, Mutability::Mutable) => {
                        visit(Use::Place(place, Access::Modify));
                    }
                    Expr::CloneIf(place, flag) => {
                        visit(Use::Atom(flag));
                        visit(Use::Place(place, Access::Read));
                    }
                    Expr::Foreign(foreign) => foreign.$name(visit),
                    Expr::Lanes(_, inputs) => inputs.into_iter().for_each(|input| input.$name(visit)),
                    Expr::Zero | Expr::PopSlice => {}
                }
            }
        }

        impl Sweep {
            fn $name<'a>(&'a $($mut)? self, visit: &mut impl FnMut(Use<&'a $($mut)? Atom, &'a $($mut)? Place>)) {
                let slots = match self {
                    Sweep::Plain => return,
                    Sweep::Forward(flags) => return flags.into_iter().for_each(|flag| visit(Use::Atom(flag))),
                    Sweep::Backward { again, slots, seed } => {
                        for (arg, flag) in again.into_iter().flatten() {
                            arg.$name(visit);
                            visit(Use::Atom(flag));
                        }
                        if let Some(seed) = seed {
                            visit(Use::Atom(seed));
                        }
                        slots
                    }
                    Sweep::Fused { slots, seed, .. } => {
                        visit(Use::Atom(seed));
                        slots
                    }
                    Sweep::Dotted(dotted) => {
                        let Dotted { sweep, args, slots, seed, result, records } = &$($mut)? **dotted;
                        sweep.$name(visit);
                        seed.into_iter().chain([records]).for_each(|atom| visit(Use::Atom(atom)));
                        args.into_iter().chain([result]).flatten().for_each(|dot| visit(Use::Place(dot, Access::Modify)));
                        slots
                    }
                };
                slots.into_iter().flatten().for_each(|slot| visit(Use::Place(slot, Access::Modify)));
            }
        }

        impl Stmt {
            /// Visits the operands and places of this statement, but not of those inside it.
            pub fn $name<'a>(&'a $($mut)? self, visit: &mut impl FnMut(Use<&'a $($mut)? Atom, &'a $($mut)? Place>)) {
                match self {
                    Stmt::Let(_, expr) => expr.$name(visit),
                    Stmt::Store(place, value) => {
                        visit(Use::Atom(value));
                        visit(Use::Place(place, Access::Store));
                    }
                    Stmt::Accumulate(place, _, value) => {
                        visit(Use::Atom(value));
                        visit(Use::Place(place, Access::Accumulate));
                    }
                    Stmt::Append(place, value, len) => {
                        visit(Use::Atom(value));
                        visit(Use::Atom(len));
                        visit(Use::Place(place, Access::Modify));
                    }
                    Stmt::Truncate(place, len) => {
                        visit(Use::Atom(len));
                        visit(Use::Place(place, Access::Modify));
                    }
                    Stmt::Swap(a, b) => {
                        visit(Use::Place(a, Access::Modify));
                        visit(Use::Place(b, Access::Modify));
                    }
                    Stmt::Run(foreign, _) => foreign.$name(visit),
                    Stmt::Call(call) => {
                        for arg in &$($mut)? call.args {
                            arg.$name(visit);
                        }
                        call.sweep.$name(visit);
                    }
                    Stmt::If(atom, ..) | Stmt::Abort(atom) | Stmt::For(For { count: atom, .. }) => visit(Use::Atom(atom)),
                    Stmt::Tape(op) | Stmt::DotTape(op) => match op {
                        TapeOp::Push(atoms) | TapeOp::Columns(_, atoms) | TapeOp::PopColumns(_, atoms) => {
                            atoms.into_iter().for_each(|atom| visit(Use::Atom(atom)));
                        }
                        TapeOp::PushZeros(_, atom) | TapeOp::PushBoxed(atom) => visit(Use::Atom(atom)),
                        TapeOp::ExpectSame(digests) => digests.into_iter().for_each(|digest| visit(Use::Atom(digest))),
                        TapeOp::PushSlice(place) | TapeOp::ExpectZero(place) => visit(Use::Place(place, Access::Read)),
                        TapeOp::Pop(_) | TapeOp::PopBoxed(..) | TapeOp::Fresh | TapeOp::Mark(_) | TapeOp::Turn | TapeOp::Rewind(_) => {}
                    },
                    Stmt::Declare(_) | Stmt::Loop(_) | Stmt::Scope(..) | Stmt::Break(..) | Stmt::Unreachable => {}
                }
            }

            /// The variables that this statement itself brings into scope.
            pub fn $defined(&$($mut)? self) -> &$($mut)? [Var] {
                match self {
                    Stmt::Let(var, _)
                    | Stmt::Declare(var)
                    | Stmt::For(For { counter: var, .. })
                    | Stmt::Call(Call { result: Some(var), .. }) => std::slice::$one(var),
                    Stmt::Run(_, vars) => vars,
                    Stmt::Tape(op) | Stmt::DotTape(op) => match op {
                        TapeOp::Mark(var) | TapeOp::PopBoxed(var, _) => std::slice::$one(var),
                        TapeOp::Pop(vars) | TapeOp::Columns(vars, _) | TapeOp::PopColumns(vars, _) => vars,
                        _ => &$($mut)? [],
                    },
                    _ => &$($mut)? [],
                }
            }
        }
    };
}
traversals!(uses, defined, from_ref);
traversals!(uses_mut, defined_mut, from_mut, mut);

impl Use<&Atom, &Place> {
    /// Visits the variables of this use: the operand, or the place's root and indices.
    pub fn vars(&self, visit: &mut impl FnMut(Var)) {
        match self {
            Use::Atom(atom) => atom.var().into_iter().for_each(visit),
            Use::Place(place, _) => {
                visit(place.root);
                place.atoms().filter_map(Atom::var).for_each(visit);
            }
        }
    }
}

impl Use<&mut Atom, &mut Place> {
    /// Replaces the operand, or the place's indices.
    pub fn map_atoms(&mut self, map: &mut impl FnMut(Atom) -> Atom) {
        match self {
            Use::Atom(atom) => **atom = map(**atom),
            Use::Place(place, _) => place.map_atoms(map),
        }
    }
}

impl Place {
    /// Replaces the indices.
    pub fn map_atoms(&mut self, map: &mut impl FnMut(Atom) -> Atom) {
        for step in &mut self.path {
            match step {
                Step::Index(index) => *index = map(*index),
                Step::Span { start: a, len: b } | Step::Keyed { index: a, key: b } => (*a, *b) = (map(*a), map(*b)),
                _ => {}
            }
        }
    }
}

impl Expr {
    /// The variables that this expression mentions.
    pub fn mentioned(&self) -> Vec<Var> {
        let mut found = Vec::new();
        self.uses(&mut |used| used.vars(&mut |var| found.push(var)));
        found
    }
}

impl Stmt {
    /// The variables that this statement or any inside it brings into scope.
    pub fn locals(&self) -> HashSet<Var> {
        let mut found = HashSet::new();
        self.walk(&mut |stmt| {
            found.extend(stmt.defined());
            found.extend(
                stmt.closures()
                    .iter()
                    .flat_map(|closure| closure.params.iter().chain([&closure.result]).chain(&closure.dots)),
            );
        });
        found
    }

    /// Visits every mention of a variable in this statement and those inside it.
    pub fn mentions(&self, visit: &mut impl FnMut(Var)) {
        self.walk(&mut |stmt| stmt.uses(&mut |used| used.vars(visit)));
    }

    /// Visits every place that this statement and those inside it use.
    pub fn places<'a>(&'a self, visit: &mut impl FnMut(&'a Place, Access)) {
        self.walk(&mut |stmt| {
            stmt.uses(&mut |used| {
                if let Use::Place(place, access) = used {
                    visit(place, access);
                }
            });
        });
    }

    /// The variables that this statement or any inside it may change or move from.
    pub fn written(&self, vars: &Vars) -> HashSet<Var> {
        let mut found = HashSet::new();
        self.walk(&mut |stmt| {
            let copies = matches!(stmt, Stmt::Let(var, Expr::Read(_)) if vars.types.is_copy(vars[*var].ty));
            stmt.uses(&mut |used| match used {
                Use::Atom(&Atom::Var(var)) if !vars.types.is_copy(vars[var].ty) => found.extend([var]),
                Use::Place(place, Access::Consume) if !copies && vars.may_move(place) => found.extend([place.root]),
                Use::Place(place, Access::Store | Access::Accumulate | Access::Modify) => found.extend([place.root]),
                _ => {}
            });
        });
        found
    }
}

impl Closure {
    /// The variables from outside that it mentions.
    pub fn captured(&self) -> BTreeSet<Var> {
        let mut found = BTreeSet::new();
        self.body.iter().for_each(|stmt| stmt.mentions(&mut |var| _ = found.insert(var)));
        let own = self.params.iter().chain([&self.result]).chain(&self.dots).copied();
        own.chain(self.body.iter().flat_map(Stmt::locals)).for_each(|var| _ = found.remove(&var));
        found
    }
}

impl Vars {
    /// Whether taking `place` by value may move it, or lend it mutably.
    pub fn may_move(&self, place: &Place) -> bool {
        let is_item = place.path.iter().any(|step| matches!(step, Step::Index(_) | Step::Keyed { .. }));
        !is_item
            && !self.is_shared(place)
            && !self.types.is_copy(self[place.root].ty)
            && !self.types.is_copy(self.place_ty(place))
    }

    /// Whether the way to `place` leads through a shared reference.
    pub fn is_shared(&self, place: &Place) -> bool {
        let mut ty = self[place.root].ty;
        place.path.iter().any(|step| {
            let from = std::mem::replace(&mut ty, Ty::OPAQUE);
            ty = self.types.project(from, step);
            matches!(self.types.kind(from), Kind::Ref(_, Mutability::Shared))
        })
    }

    /// A copy of `block` that defines variables of its own. `renamed` maps the old to the new.
    pub fn duplicate(&mut self, block: &[Stmt], renamed: &mut HashMap<Var, Var>) -> Vec<Stmt> {
        let mut copy = block.to_vec();
        copy.iter_mut().for_each(|stmt| self.rename(stmt, renamed));
        copy
    }

    fn rename(&mut self, stmt: &mut Stmt, renamed: &mut HashMap<Var, Var>) {
        let new = |var: Var| renamed.get(&var).copied().unwrap_or(var);
        stmt.uses_mut(&mut |mut used| {
            used.map_atoms(&mut |atom| atom.var().map_or(atom, |var| new(var).into()));
            if let Use::Place(place, _) = used {
                place.root = new(place.root);
            }
        });
        if let Stmt::Tape(TapeOp::Rewind(mark)) | Stmt::DotTape(TapeOp::Rewind(mark)) = stmt {
            *mark = new(*mark);
        }
        for var in stmt.defined_mut() {
            let twin = self.twin(*var);
            renamed.insert(std::mem::replace(var, twin), twin);
        }
        stmt.blocks_mut().flatten().for_each(|inner| self.rename(inner, renamed));
        if let Stmt::Call(call) = stmt {
            for Closure { result, .. } in &mut call.closures {
                *result = renamed.get(result).copied().unwrap_or(*result);
            }
        }
    }
}

/// How often each variable is mentioned in `block`.
pub fn use_counts(block: &[Stmt]) -> HashMap<Var, usize> {
    let mut counts = HashMap::new();
    block.iter().for_each(|stmt| stmt.mentions(&mut |var| *counts.entry(var).or_default() += 1));
    counts
}
