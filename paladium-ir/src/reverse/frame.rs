//! One block's worth of the transform: what it saves when it ends, and how its reverse gets that back.

use std::collections::HashMap;

use super::{Pair, Reverser};
use crate::partial::Signed;
use crate::rules::Prim;
use crate::{
    Atom, Block, Expr, For, IntOp, Kind, Label, Mutability, Place, Step, Stmt, Storage, TapeOp, Ty, Var, contains,
    diverges,
};

/// How a block's values reach its reverse.
#[derive(Clone, Copy, PartialEq)]
pub enum Keeping {
    /// The reverse follows in the same scope. Such a block and what is inside it form a region.
    Scope,
    /// The block runs at most once in its region, so variables of the region hold them.
    Variables,
    /// They go on the tape.
    Tape,
}

/// The loop that a block is the body of.
#[derive(Clone, Copy)]
pub enum Iteration<'a> {
    /// Every iteration of a counted loop is reversed, with this counter.
    Counted(&'a For, Var),
    /// Only some are, so the counter is a value like any other.
    Sparse(&'a For),
    /// The loop has no counter, or is fused.
    Other,
}

/// Where a variable is defined.
#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub frame: usize,
    pub position: usize,
    pub expr: Option<&'a Expr>,
}

/// A value that is saved, unless the caller will supply the argument that it is read from.
pub struct Saved {
    pub value: Var,
    pub restored: Var,
    pub unless: Option<(Var, Expr)>,
}

/// One step of getting a block's values back.
pub enum Recall {
    Compute(Var, Expr),
    Load(Saved),
}

/// An open block.
pub struct Frame<'a> {
    pub keeping: Keeping,
    pub iteration: Option<Iteration<'a>>,
    pub stmts: Vec<&'a Stmt>,
    /// The position of the statement that is being reversed.
    pub current: usize,
    /// The last position that writes each variable.
    pub last_write: HashMap<Var, usize>,
    /// The first variable that holds each costly function of one variable.
    pub costly: HashMap<(Prim, Var), Var>,
    /// What stands for each value in the reverse.
    pub recalled: HashMap<Var, Var>,
    pub recalls: Vec<Recall>,
    /// Adjoints of this block's floats that need no variable yet.
    pub adjoints: HashMap<Var, Signed>,
    /// Definitions of tangents, and of the variables that inner blocks keep values in.
    pub header: Block,
    /// Copies of sequences, saved after the current statement, and the code that does so.
    pub snapshots: HashMap<(Place, bool), Place>,
    pub around: Pair,
}

/// A finished block, and for a loop body the code that goes in front of each of its two loops.
pub struct Closed {
    pub body: Pair,
    pub before: Pair,
}

impl<'a> Reverser<'a> {
    pub(super) fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("a block is open")
    }

    /// How a block that runs at most once in the current one keeps its values.
    pub(super) fn branch_keeping(&mut self) -> Keeping {
        if self.frame().keeping == Keeping::Tape { Keeping::Tape } else { Keeping::Variables }
    }

    /// Both sweeps of a block. With [`Keeping::Scope`] they are joined in `forward`.
    pub(super) fn block(&mut self, stmts: &'a [Stmt], keeping: Keeping, iteration: Option<Iteration<'a>>) -> Pair {
        let end = stmts.iter().position(Stmt::may_exit).map_or(stmts.len(), |exit| exit + 1);
        self.open(stmts[..end].iter().collect(), keeping, iteration);
        let pair = self.statements(&stmts[end..]);
        self.close(pair, None).body
    }

    pub(super) fn open(&mut self, stmts: Vec<&'a Stmt>, keeping: Keeping, iteration: Option<Iteration<'a>>) {
        let frame = self.frames.len();
        let (mut last_write, mut costly) = (HashMap::new(), HashMap::new());
        if let Some(Iteration::Counted(counted, _) | Iteration::Sparse(counted)) = iteration {
            self.definitions.insert(counted.counter, Definition { frame, position: 0, expr: None });
        }
        for (position, stmt) in stmts.iter().enumerate() {
            let expr = if let Stmt::Let(_, expr) = stmt { Some(expr) } else { None };
            let defined = if stmt.is_loop() { &[] } else { stmt.defined() };
            self.definitions.extend(defined.iter().map(|&var| (var, Definition { frame, position, expr })));
            last_write.extend(stmt.written(self.vars).into_iter().map(|var| (var, position)));
            if let Stmt::Let(var, Expr::Prim(prim, args, None)) = stmt
                && let [Atom::Var(arg)] = args[..]
                && prim.is_costly()
                && !self.vars[*var].mutable
            {
                costly.entry((*prim, arg)).or_insert(*var);
            }
        }
        let mut recalled = HashMap::new();
        if let Some(Iteration::Counted(counted, counter)) = iteration {
            recalled.insert(counted.counter, counter);
        }
        self.frames.push(Frame {
            keeping,
            iteration,
            current: stmts.len(),
            stmts,
            last_write,
            costly,
            recalled,
            recalls: Vec::new(),
            adjoints: HashMap::new(),
            header: Block::new(),
            snapshots: HashMap::new(),
            around: Pair::default(),
        });
    }

    /// Both sweeps of the open block's statements, and of `rest`, which runs unless the last of them exits.
    pub(super) fn statements(&mut self, rest: &'a [Stmt]) -> Pair {
        let mut backward = Block::new();
        let mut forwards = Vec::new();
        let mut reached = None;
        if !rest.is_empty() {
            let last = self.frame().stmts.len() - 1;
            let written: Vec<Var> = rest.iter().flat_map(|stmt| stmt.written(self.vars)).collect();
            self.frame().last_write.extend(written.into_iter().map(|var| (var, last + 1)));
            let keeping = self.branch_keeping();
            let inner = self.block(rest, keeping, None);
            forwards.push(inner.forward);
            if !inner.backward.is_empty() {
                let flag = self.vars.add_mutable("reached", Ty::BOOL);
                forwards.push(vec![Stmt::Store(flag.into(), Atom::Bool(true))]);
                let was_reached = self.final_value(flag, &mut backward);
                backward.push(Stmt::If(was_reached, inner.backward, Block::new()));
                reached = Some(flag);
            }
        }
        for position in (0..self.frame().stmts.len()).rev() {
            self.frame().current = position;
            let stmt = self.frame().stmts[position];
            let mut own = Block::new();
            let mut forward = self.statement(stmt, rest.is_empty(), &mut own);
            let frame = self.frame();
            frame.snapshots.clear();
            forward.append(&mut frame.around.forward);
            backward.append(&mut frame.around.backward);
            backward.append(&mut own);
            forwards.push(forward);
        }
        forwards.extend(reached.map(|flag| vec![Stmt::Let(flag, Expr::Atom(Atom::Bool(false)))]));
        Pair { forward: forwards.into_iter().rev().flatten().collect(), backward }
    }

    /// What a bookkeeping variable of the open block holds when the block ends.
    pub(super) fn final_value(&mut self, var: Var, backward: &mut Block) -> Atom {
        let ty = self.vars[var].ty;
        if self.frame().keeping == Keeping::Scope {
            return self.vars.define(backward, ty, Expr::Read(var.into())).into();
        }
        let restored = self.vars.add(ty);
        self.vars[restored].name = self.vars[var].name.clone();
        self.frame().recalls.push(Recall::Load(Saved { value: var, restored, unless: None }));
        restored.into()
    }

    /// Ends the open block. `count` is its number of iterations in the reverse, if it may save in columns.
    pub(super) fn close(&mut self, Pair { mut forward, backward }: Pair, count: Option<Atom>) -> Closed {
        let frame = self.frames.pop().expect("a block is open");
        let mut before = Pair::default();
        let (epilogue, backward) = if frame.keeping == Keeping::Scope {
            let mut header = frame.header;
            let mut epilogue = backward;
            if contains(&epilogue, Stmt::uses_tape) {
                let mark = self.vars.add(Ty::USIZE);
                self.vars[mark].name = Some("mark".into());
                header.push(Stmt::Tape(TapeOp::Mark(mark)));
                epilogue.insert(0, Stmt::Tape(TapeOp::Turn));
                epilogue.push(Stmt::Tape(TapeOp::Rewind(mark)));
            }
            forward.splice(..0, header);
            (epilogue, Block::new())
        } else {
            let columns = count.filter(|_| self.has_heap && !contains(&forward, Stmt::uses_tape));
            let mut kept = self.keep(frame.keeping, frame.iteration, frame.recalls, columns, &mut before);
            kept.backward.extend(frame.header.into_iter().chain(backward));
            (kept.forward, kept.backward)
        };
        if !epilogue.is_empty() {
            self.before_exits(&mut forward, &epilogue, &mut Vec::new());
            if !diverges(&forward) {
                forward.extend(epilogue);
            }
        }
        Closed { body: Pair { forward, backward }, before }
    }

    /// Puts a copy of `epilogue` before each jump that leaves `block`.
    fn before_exits(&mut self, block: &mut Block, epilogue: &Block, inside: &mut Vec<Label>) {
        for stmt in block.iter_mut() {
            if let Stmt::Scope(label, _) = stmt {
                inside.push(*label);
            }
            stmt.blocks_mut().for_each(|inner| self.before_exits(inner, epilogue, inside));
        }
        if matches!(block.last(), Some(Stmt::Break(label, _)) if !inside.contains(label)) {
            let at = block.len() - 1;
            block.splice(at..at, self.vars.duplicate(epilogue, &mut HashMap::new()));
        }
    }

    /// The code that saves a block's values, and the code that gets them back.
    fn keep(
        &mut self,
        keeping: Keeping,
        iteration: Option<Iteration>,
        recalls: Vec<Recall>,
        count: Option<Atom>,
        before: &mut Pair,
    ) -> Pair {
        let saves: Vec<&Saved> = recalls
            .iter()
            .filter_map(|recall| if let Recall::Load(saved) = recall { Some(saved) } else { None })
            .collect();
        let cells = match (keeping, iteration, count) {
            (Keeping::Variables, ..) => Some(self.region_variables(&saves)),
            (_, Some(Iteration::Counted(counted, counter)), Some(count)) => {
                self.columns(&saves, (counted, counter), count, before)
            }
            _ => None,
        };
        let mut cells = cells.map(Vec::into_iter);
        let (mut kept, mut pushed, mut popped) = (Pair::default(), Vec::new(), Vec::new());
        for recall in recalls {
            let Saved { value, restored, unless } = match recall {
                Recall::Compute(var, expr) => {
                    kept.backward.push(Stmt::Let(var, expr));
                    continue;
                }
                Recall::Load(saved) => saved,
            };
            let ty = self.vars[value].ty;
            let mut save = Block::new();
            let value = if self.vars[value].mutable {
                self.vars.define(&mut save, ty, Expr::Read(value.into()))
            } else {
                value
            };
            let loaded = if unless.is_some() { self.vars.add(ty) } else { restored };
            let load = match cells.as_mut().and_then(Iterator::next) {
                Some((to, from)) => {
                    save.push(Stmt::Store(to, value.into()));
                    Some(Stmt::Let(loaded, Expr::Read(from)))
                }
                None if unless.is_some() => {
                    save.push(Stmt::Tape(TapeOp::Push(vec![value.into()])));
                    Some(Stmt::Tape(TapeOp::Pop(vec![loaded])))
                }
                None => {
                    pushed.push(value.into());
                    popped.push(loaded);
                    None
                }
            };
            if let Some((given, read)) = unless {
                let mut reread = Block::new();
                let value = self.vars.define(&mut reread, ty, read);
                reread.push(Stmt::Store(restored.into(), value.into()));
                let reload = load.into_iter().chain([Stmt::Store(restored.into(), loaded.into())]).collect();
                kept.backward.extend([Stmt::Declare(restored), Stmt::If(given.into(), reread, reload)]);
                save = vec![Stmt::If(given.into(), Block::new(), save)];
            } else {
                kept.backward.extend(load);
            }
            // What is loaded first is saved last.
            kept.forward.splice(..0, save);
        }
        if !pushed.is_empty() {
            kept.forward.push(Stmt::Tape(TapeOp::Push(pushed)));
            kept.backward.insert(0, Stmt::Tape(TapeOp::Pop(popped)));
        }
        kept
    }

    /// For each value, a variable of the enclosing region to write and to read.
    fn region_variables(&mut self, saves: &[&Saved]) -> Vec<(Place, Place)> {
        let region = self.region();
        let cell = |saved: &&Saved| {
            let name = format!("kept_{}", self.vars[saved.value].name.as_deref().unwrap_or("value"));
            let cell = self.vars.add_mutable(&name, self.vars[saved.value].ty);
            self.frames[region].header.push(Stmt::Let(cell, Expr::Zero));
            (cell.into(), cell.into())
        };
        saves.iter().map(cell).collect()
    }

    /// For each value, its cell in a column of the tape. Loops that index columns vectorise; those that push do not.
    fn columns(
        &mut self,
        saves: &[&Saved],
        (counted, counter): (&For, Var),
        count: Atom,
        before: &mut Pair,
    ) -> Option<Vec<(Place, Place)>> {
        let ty = self.vars.types.resolve(self.vars[saves.first()?.value].ty);
        let alike = saves.iter().all(|saved| self.vars.types.resolve(self.vars[saved.value].ty) == ty);
        if !alike || !(self.vars.types.is_float(ty) || ty == Ty::USIZE) {
            return None;
        }
        let slice = self.vars.types.add(Kind::Seq(ty, Storage::Slice));
        let mut side = |block: &mut Block, count: Atom, mutability, op: fn(Vec<Var>, Vec<Atom>) -> TapeOp| {
            let column = self.vars.types.add(Kind::Ref(slice, mutability));
            let (mut columns, mut lens) = (Vec::new(), Vec::new());
            for saved in saves {
                let var = self.vars.add(column);
                self.vars[var].name =
                    Some(format!("saved_{}", self.vars[saved.value].name.as_deref().unwrap_or("values")));
                columns.push(var);
                lens.push(saved.unless.as_ref().map_or(count, |&(given, _)| {
                    let missing = self.vars.define(block, Ty::BOOL, Expr::Not(given.into()));
                    let factor = self.vars.define(block, Ty::USIZE, Expr::Cast(missing.into()));
                    self.vars.define(block, Ty::USIZE, Expr::Int(IntOp::Mul, count, factor.into())).into()
                }));
            }
            block.push(Stmt::Tape(op(columns.clone(), lens)));
            columns
        };
        let written = side(&mut before.forward, counted.count, Mutability::Mutable, TapeOp::Columns);
        let read = side(&mut before.backward, count, Mutability::Shared, TapeOp::PopColumns);
        let cell = |column: Var, index: Var| Place::from(column).then(Step::Deref).at(index);
        Some(written.into_iter().zip(read).map(|(to, from)| (cell(to, counted.counter), cell(from, counter))).collect())
    }

    /// The innermost open block whose reverse follows in the same scope.
    pub(super) fn region(&self) -> usize {
        self.frames.iter().rposition(|frame| frame.keeping == Keeping::Scope).unwrap_or(0)
    }
}
