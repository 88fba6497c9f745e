//! Reads a run as a pipeline.
//!
//! Every integer that matters is guessed to be a constant, or the count of the first loop plus a constant. A guess
//! only has to be likely, since the generated code tests it.

use super::facts::Facts;
use super::pipeline::{Guess, Pipeline, Position, Stage, Touch};
use super::run::{Run, only_measures};
use crate::rules::Prim;
use crate::tune::Strides;
use crate::{Atom, Block, Comparison, Expr, For, IntOp, Place, Sign, Step, Stmt, Var, Vars};

/// The largest constant that is taken for a distance, and not for a length.
const REACH: i128 = 6;

/// The pipeline of `run`, if each item that it writes is at a constant distance from a counter or from an end.
pub fn read(vars: &mut Vars, facts: &Facts, run: &Run) -> Option<Pipeline> {
    let count =
        run.stages.iter().find_map(|stmt| if let Stmt::For(first) = stmt { Some(first.count) } else { None })?;
    let (sequences, stages, touches, guesses, lengths) = Default::default();
    let pipeline = Pipeline { count, sequences, stages, touches, guesses, lengths };
    let written = run.stages.iter().flat_map(|stmt| &stmt.written(vars) - &stmt.locals()).collect();
    let defined = run.stages.iter().flat_map(Stmt::defined).copied().collect();
    let mut reader = Reader { vars, facts, written, defined, origin: 0, pipeline };
    let Position::End(origin) = reader.likely(count, 0) else { return None };
    if !reader.is_known_before(count) {
        return None;
    }
    reader.origin = origin;
    run.stages.iter().try_for_each(|stmt| reader.stage(stmt))?;
    Some(reader.pipeline)
}

struct Reader<'a> {
    vars: &'a mut Vars,
    facts: &'a Facts,
    written: Vec<Var>,
    /// What the stages themselves define, which cannot be tested before them.
    defined: Vec<Var>,
    /// What the count of the first loop is likely to be, beyond the lengths that it is computed from.
    origin: i128,
    pipeline: Pipeline,
}

impl Reader<'_> {
    fn stage(&mut self, stmt: &Stmt) -> Option<()> {
        let (range, strides, stmts) = match stmt {
            Stmt::For(counted @ For { counter, count, body, .. }) => {
                let Position::End(count) = self.guess(*count)? else { return None };
                (Some((*counter, count)), Some(Strides::of(counted, stmt.locals())), body.as_slice())
            }
            _ => (None, None, std::slice::from_ref(stmt)),
        };
        let (first, mut stage) =
            (self.pipeline.touches.len(), Stage { range, lag: 0, body: Block::new(), touches: Vec::new() });
        for stmt in self.spell_out_sums(stmts) {
            let item = match &stmt {
                Stmt::Let(_, Expr::Read(item)) | Stmt::Store(item, _) => Some(item),
                Stmt::Let(_, Expr::Len(whole)) if !whole.is_checked() => None,
                _ => only_measures(self.vars, &stmt),
            };
            let Some(item) = item.filter(|item| self.written.contains(&item.root)) else {
                let mut strays = false;
                stmt.mentions(&mut |var| strays |= self.written.contains(&var));
                if strays && !matches!(stmt, Stmt::Let(_, Expr::Len(_))) {
                    return None;
                }
                stage.touches.push(None);
                stage.body.push(stmt);
                continue;
            };
            let (sequence, items) = self.items(item, strides.as_ref().zip(range))?;
            // The test stands for a check of bounds.
            if only_measures(self.vars, &stmt).is_none() {
                let (at, writes) = (self.pipeline.stages.len(), matches!(stmt, Stmt::Store(..)));
                stage.touches.push(Some(self.pipeline.touches.len()));
                stage.body.push(stmt);
                self.pipeline.touches.push(Touch { stage: at, sequence, items, writes });
            }
        }
        stage.lag = self.lag(first)?;
        self.pipeline.stages.push(stage);
        Some(())
    }

    /// The lag of the loop whose touches start at `first`: it writes the item of the time, or waits for its inputs. A
    /// loop that reads its own earlier iterations has none.
    fn lag(&self, first: usize) -> Option<i128> {
        let (pipeline, own) = (&self.pipeline, &self.pipeline.touches[first..]);
        let is_apart =
            |write: &Touch| own.iter().any(|other| other.sequence == write.sequence && other.items != write.items);
        let lag = |touch: &Touch| match pipeline.producer(touch.sequence, first) {
            _ if touch.writes => Some(touch.items.0.distance()),
            producer => Some(touch.items.0.distance() - pipeline.lead(producer?)?),
        };
        (!own.iter().filter(|touch| touch.writes).any(is_apart)).then(|| own.iter().filter_map(lag).max().unwrap_or(0))
    }

    /// `stmts`, with each addition to an item as a read and a write.
    fn spell_out_sums(&mut self, stmts: &[Stmt]) -> Block {
        let mut out = Block::new();
        for stmt in stmts {
            match stmt {
                Stmt::Accumulate(item, sign, term) if self.written.contains(&item.root) => {
                    let (ty, prim) =
                        (self.vars.atom_ty(*term), if *sign == Sign::Plus { Prim::Add } else { Prim::Sub });
                    let old = self.vars.define(&mut out, ty, Expr::Read(item.clone()));
                    let new = self.vars.define(&mut out, ty, Expr::prim(prim, [old.into(), *term]));
                    out.push(Stmt::Store(item.clone(), new.into()));
                }
                _ => out.push(stmt.clone()),
            }
        }
        out
    }

    /// The sequence of the float `item`, and the first and the last index that it has there.
    fn items(
        &mut self,
        item: &Place,
        within: Option<(&Strides, (Var, i128))>,
    ) -> Option<(usize, (Position, Position))> {
        let (mut sequence, index) = item.as_item().filter(|_| self.vars.types.is_float(self.vars.place_ty(item)))?;
        let (mut first, mut last) = match within {
            Some((strides, (_, count))) => {
                let (_, offset) = strides.step_of(item).filter(|(at, _)| *at == sequence.path.len())?;
                let add = |sum: i128, &(sign, term): &(Sign, Var)| match self.guess(term.into())? {
                    Position::Start(at) => Some(if sign == Sign::Plus { sum + at } else { sum - at }),
                    Position::End(_) => None,
                };
                let offset = offset.terms.iter().try_fold(offset.constant, add)?;
                (Position::Start(offset), Position::End(count - 1 + offset))
            }
            None => self.guess(index).map(|at| (at, at))?,
        };
        if first < Position::Start(0) {
            return None;
        }
        while let Some(&Step::Span { start, len }) = sequence.path.last() {
            let Position::Start(start) = self.guess(start)? else { return None };
            self.assume(Guess { position: last.plus(1), comparison: Comparison::LessOrEqual, atom: len })?;
            (first, last) = (first.plus(start), last.plus(start));
            sequence.path.pop();
        }
        if sequence.path.iter().any(|step| *step != Step::Deref) || first.distance().abs() > REACH {
            return None;
        }
        let Pipeline { sequences, lengths, .. } = &mut self.pipeline;
        let at = sequences.iter().position(|known| known.root == sequence.root).unwrap_or(sequences.len());
        if at == sequences.len() {
            sequences.push(sequence);
            lengths.push(Position::Start(0));
        }
        lengths[at] = lengths[at].max(last.plus(1));
        Some((at, (first, last)))
    }

    /// What `atom` is, if the test passes.
    fn guess(&mut self, atom: Atom) -> Option<Position> {
        let position = match self.likely(atom, 0) {
            Position::End(at) => Position::End(at - self.origin),
            start => start,
        };
        if position.distance().abs() > REACH || position < Position::Start(0) {
            return None;
        }
        let is_certain = atom == self.pipeline.count || atom.as_int().map(Position::Start) == Some(position);
        if !is_certain {
            self.assume(Guess { position, comparison: Comparison::Equal, atom })?;
        }
        Some(position)
    }

    fn assume(&mut self, guess: Guess) -> Option<()> {
        let guesses = &mut self.pipeline.guesses;
        guesses.extend((!guesses.contains(&guess)).then_some(guess));
        self.is_known_before(guess.atom).then_some(())
    }

    fn is_known_before(&self, atom: Atom) -> bool {
        atom.var().is_none_or(|var| !self.defined.contains(&var))
    }

    /// What `atom` would be if all the lengths that it is computed from were one.
    fn likely(&self, atom: Atom, depth: usize) -> Position {
        let of = |atom: Atom| self.likely(atom, depth + 1);
        match (atom, atom.var().and_then(|var| self.facts.definition(var)).filter(|_| depth < 8)) {
            (Atom::Int(value, _), _) if value <= REACH => Position::Start(value),
            (Atom::Int(value, _), _) => Position::End(self.pipeline.count.as_int().map_or(0, |count| value - count)),
            (_, Some(&Expr::Atom(same))) => of(same),
            (_, Some(&Expr::Int(op, a, b))) => match (op, of(a), of(b)) {
                (IntOp::Add, sum, Position::Start(term)) | (IntOp::Add, Position::Start(term), sum) => sum.plus(term),
                (IntOp::Sub | IntOp::SaturatingSub, whole, Position::Start(part)) => whole.plus(-part),
                (IntOp::Min, a, b) => a.min(b),
                _ => Position::End(0),
            },
            (_, Some(Expr::Len(sequence))) => match self.facts.definition(sequence.root) {
                Some(&Expr::Repeat(_, Some(len))) if sequence.path.is_empty() => of(len),
                _ => Position::End(0),
            },
            _ => Position::End(0),
        }
    }
}
