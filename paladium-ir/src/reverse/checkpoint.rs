//! Reverses a `#[checkpoint]` loop by running it again, a segment at a time.
//!
//! The forward sweep only saves the loop's state at the start of each segment. The reverse sweep takes the segments
//! from last to first, and tapes and reverses each on a copy of that state. There are about as many segments as each
//! has iterations, so the tape grows with the square root of their number.

use std::collections::{BTreeSet, HashMap};

use super::Reverser;
use super::frame::{Iteration, Keeping};
use super::recall::Source;
use crate::rules::Prim;
use crate::{
    Arg, Atom, Block, Call, Expr, For, IntOp, Kind, Place, Step, Stmt, Storage, Sweep, TapeOp, Ty, Var, Vars, contains,
};

impl Vars {
    /// Appends `counted` as a loop over segments of its iterations, and gives that loop's counter.
    pub fn checkpoint(&mut self, counted: For, out: &mut Block) -> Var {
        let int = |vars: &mut Vars, block: &mut Block, op, a, b| {
            Atom::from(vars.define(block, Ty::USIZE, Expr::Int(op, a, b)))
        };
        let count = self.define(out, Ty::F64, Expr::Cast(counted.count));
        let root = self.define(out, Ty::F64, Expr::prim(Prim::Sqrt, [count.into()]));
        let root = self.define(out, Ty::USIZE, Expr::Cast(root.into()));
        let length = int(self, out, IntOp::Add, root.into(), Atom::index(1));
        let segments = int(self, out, IntOp::DivCeil, counted.count, length);

        let (segment, position, mut body) = (self.add(Ty::USIZE), self.add(Ty::USIZE), Block::new());
        let start = int(self, &mut body, IntOp::Mul, segment.into(), length);
        let left = int(self, &mut body, IntOp::Sub, counted.count, start);
        let own = int(self, &mut body, IntOp::Min, left, length);
        let counter = Stmt::Let(counted.counter, Expr::Int(IntOp::Add, start, position.into()));
        body.push(Stmt::counted(position, own, [vec![counter], counted.body].concat()));
        out.push(Stmt::counted(segment, segments, body));
        self.checkpoints.push(segment);
        segment
    }
}

/// How the second run of a loop gets the variables from outside it.
#[derive(Default)]
struct Imports {
    /// Those that the loop writes, which are saved for each segment.
    state: Vec<Var>,
    /// Those that are saved once.
    inputs: Vec<Var>,
    /// Parameters that the caller may supply again, each with its place then and the flag that says whether it does.
    supplied: Vec<(Var, Place, Var)>,
    /// Those that are recalled like any value.
    recalled: Vec<Var>,
}

/// Code that saves some variables, and code that defines copies of them.
#[derive(Default)]
struct Copies {
    save: Block,
    load: Block,
}

impl<'a> Reverser<'a> {
    /// Appends the reverse of a loop over segments to `out`, and returns its forward sweep.
    pub(super) fn checkpointed(&mut self, stmt: &'a Stmt, out: &mut Block) -> Result<Block, String> {
        let Stmt::For(counted) = stmt else { unreachable!("only a counted loop has segments") };
        let imports = self.imports(stmt)?;
        let mut renamed = HashMap::new();
        for &var in &imports.recalled {
            let same = if self.vars.is_scalar(var) {
                self.recall(var.into()).var()
            } else {
                Some(self.recall_place(var.into()).root)
            };
            renamed.extend(same.map(|same| (var, same)));
        }
        let (count, segment) = (self.recall(counted.count), self.vars.twin(counted.counter));
        renamed.insert(counted.counter, segment);
        let (inputs, state) = (self.copies(&imports.inputs, &mut renamed), self.copies(&imports.state, &mut renamed));
        let mut backward = inputs.load;
        for (var, again, _) in &imports.supplied {
            renamed.insert(*var, self.vars.define(&mut backward, self.vars[*var].ty, Expr::Read(again.clone())));
        }

        let (mut first, mut second) = (state.save, state.load);
        self.plain(&counted.body, &mut first);
        let rerun = self.rerun(stmt, &counted.body);
        second.push(Stmt::Scope(self.vars.label(), self.vars.duplicate(&rerun, &mut renamed.clone())));
        self.compare_runs(&imports.state, &renamed, &mut first, &mut second);
        let forward = [vec![Stmt::counted(counted.counter, counted.count, first)], inputs.save].concat();
        backward.push(Stmt::Tape(TapeOp::Fresh));
        backward.push(Stmt::counted_down(segment, count, second));
        let backward = Stmt::Scope(self.vars.label(), backward);
        let flags: Vec<Var> = imports.supplied.iter().map(|&(.., given)| given).collect();
        Ok(self.taped_unless_given(stmt, &flags, (forward, backward), out))
    }

    /// A loop that needs arguments which the caller does not supply again is taped as it is.
    fn taped_unless_given(
        &mut self,
        stmt: &'a Stmt,
        flags: &[Var],
        (forward, backward): (Block, Stmt),
        out: &mut Block,
    ) -> Block {
        let Some((&first, others)) = flags.split_first() else {
            out.push(backward);
            return forward;
        };
        let all = |vars: &mut Vars, block: &mut Block| {
            others
                .iter()
                .fold(first, |all, &flag| vars.define(block, Ty::BOOL, Expr::Int(IntOp::Min, all.into(), flag.into())))
        };
        let (mut both, mut taped_backward) = (Block::new(), Block::new());
        let taped_forward = self.taped(stmt, &mut taped_backward);
        let (given, is_given) = (all(self.vars, &mut both), all(self.vars, out));
        both.push(Stmt::If(given.into(), forward, taped_forward));
        out.push(Stmt::If(is_given.into(), vec![backward], taped_backward));
        both
    }

    fn imports(&self, stmt: &Stmt) -> Result<Imports, String> {
        if !self.fuses {
            return Err("it is in another `#[checkpoint]` loop".into());
        }
        if stmt.may_exit() || stmt.any(&|inner| matches!(inner, Stmt::Abort(_))) {
            return Err("it may be left early".into());
        }
        let passed = |call: &Call| call.args.iter().filter(|arg| matches!(arg, Arg::Inline(_))).count();
        let runs_a_parameter = |call: &Call| !call.rereads || call.varies && passed(call) > call.closures.len();
        if stmt.any(&|inner| matches!(inner, Stmt::Call(call) if runs_a_parameter(call))) {
            return Err("it uses a closure parameter, which the reverse sweep cannot run".into());
        }
        let (locals, written, mut mentioned) = (stmt.locals(), stmt.written(self.vars), BTreeSet::new());
        stmt.mentions(&mut |var| mentioned.extend((!locals.contains(&var)).then_some(var)));
        let (types, mut imports) = (&self.vars.types, Imports::default());
        for var in mentioned {
            let (ty, is_written) = (self.vars[var].ty, written.contains(&var));
            let target = if let Kind::Ref(target, _) = types.kind(ty) { *target } else { ty };
            match self.source(&var.into()) {
                _ if self.may_be_unset(var) => {
                    return Err(format!("{} may have no value before it", self.describe(var)));
                }
                _ if is_written && !types.any(target, &|kind| matches!(kind, Kind::Ref(..))) => imports.state.push(var),
                _ if self.vars.is_scalar(var) && !self.vars[var].mutable => imports.recalled.push(var),
                Source::Unchanged(same) if !is_written && same.whole() == Some(var) => imports.recalled.push(var),
                Source::Supplied(again, given)
                    if !is_written && again.path == [Step::Payload] && types.is_copy(ty) && !self.vars[var].mutable =>
                {
                    imports.supplied.push((var, again, given));
                }
                _ if !types.may_borrow(target) => imports.inputs.push(var),
                _ => return Err(format!("Paladium cannot keep a copy of {}", self.describe(var))),
            }
        }
        Ok(imports)
    }

    fn may_be_unset(&self, var: Var) -> bool {
        self.definitions.get(&var).is_some_and(|found| {
            matches!(self.frames[found.frame].stmts[found.position], Stmt::Declare(declared) if *declared == var)
        })
    }

    fn copies(&mut self, originals: &[Var], renamed: &mut HashMap<Var, Var>) -> Copies {
        let mut copies = Copies::default();
        for &var in originals {
            let (ty, twin, mut load) = (self.vars[var].ty, self.vars.twin(var), Block::new());
            renamed.insert(var, twin);
            if self.vars.is_scalar(var) {
                let value = self.vars.define(&mut copies.save, ty, Expr::Read(var.into()));
                copies.save.push(Stmt::Tape(TapeOp::Push(vec![value.into()])));
                load.push(Stmt::Tape(TapeOp::Pop(vec![twin])));
            } else if let Kind::Ref(target, mutability) = *self.vars.types.kind(ty) {
                let owned = match *self.vars.types.kind(target) {
                    Kind::Seq(item, Storage::Slice) => self.vars.types.add(Kind::Seq(item, Storage::Vec)),
                    _ => target,
                };
                let (copy, held) = (
                    self.boxed(Place::from(var).then(Step::Deref), owned, &mut copies.save),
                    self.vars.add_mutable("held", owned),
                );
                load.extend([
                    Stmt::Tape(TapeOp::PopBoxed(held, copy)),
                    Stmt::Let(twin, Expr::Borrow(held.into(), mutability)),
                ]);
            } else {
                load.push(Stmt::Tape(TapeOp::PopBoxed(twin, self.boxed(var.into(), ty, &mut copies.save))));
            }
            copies.load.splice(..0, load);
        }
        copies
    }

    fn boxed(&mut self, place: Place, ty: Ty, save: &mut Block) -> Var {
        let copy = self.vars.define(save, ty, Expr::Clone(place));
        save.push(Stmt::Tape(TapeOp::PushBoxed(copy.into())));
        copy
    }

    /// Appends `body` as it is, with what its callees save thrown away.
    fn plain(&mut self, body: &Block, out: &mut Block) {
        fn call_forward(stmt: &mut Stmt) {
            if let Stmt::Call(call) = stmt {
                call.sweep = Sweep::Forward(vec![Atom::Bool(true); call.args.len()]);
            }
            stmt.blocks_mut().flatten().for_each(call_forward);
        }
        let mut body = body.clone();
        body.iter_mut().for_each(call_forward);
        if contains(&body, Stmt::uses_tape) {
            let mark = self.vars.add(Ty::USIZE);
            body = [vec![Stmt::Tape(TapeOp::Mark(mark))], body, vec![Stmt::Tape(TapeOp::Rewind(mark))]].concat();
        }
        out.extend(body);
    }

    /// The joint sweep of one segment, to which the variables from outside are like parameters.
    fn rerun(&mut self, stmt: &Stmt, body: &'a Block) -> Block {
        let (locals, mut active) = (stmt.locals(), BTreeSet::new());
        self.active_uses(stmt, &mut |var, _| active.extend([var]));
        for var in active.into_iter().filter(|var| !locals.contains(var)) {
            self.tangent(var);
        }
        let outside = (
            std::mem::take(&mut self.frames),
            std::mem::take(&mut self.definitions),
            std::mem::take(&mut self.supplied),
        );
        let fused = std::mem::replace(&mut self.fuses, false);
        let joint = self.block(body, Keeping::Scope, Some(Iteration::Other)).forward;
        ((self.frames, self.definitions, self.supplied), self.fuses) = (outside, fused);
        self.tangents.retain(|var, _| !locals.contains(var));
        joint
    }

    /// Has the second run of a segment panic unless it leaves the floats that the first one left.
    fn compare_runs(&mut self, state: &[Var], renamed: &HashMap<Var, Var>, first: &mut Block, second: &mut Block) {
        for &var in state {
            let (types, ty) = (&self.vars.types, self.vars[var].ty);
            if types.any(types.referent(ty), &|kind| !matches!(kind, Kind::Float | Kind::Seq(..))) {
                continue;
            }
            let path = if types.may_borrow(ty) { vec![Step::Deref] } else { Vec::new() };
            let (digest, expected) = (
                self.vars.define(first, Ty::USIZE, Expr::Digest(Place { root: var, path: path.clone() })),
                self.vars.add(Ty::USIZE),
            );
            first.push(Stmt::Tape(TapeOp::Push(vec![digest.into()])));
            second.insert(0, Stmt::Tape(TapeOp::Pop(vec![expected])));
            let found = self.vars.define(second, Ty::USIZE, Expr::Digest(Place { root: renamed[&var], path }));
            second.push(Stmt::Tape(TapeOp::ExpectSame([expected.into(), found.into()])));
        }
    }
}
