//! Writes a pipeline as its first iterations, the merged loop, and its last iterations.
//!
//! Each write makes a version of its sequence. A read finds the value of the last version that covers its item, which
//! in the loop is the producer's, carried over as many iterations as the read lags. Only the last version is stored,
//! and only once what it overwrites has been loaded.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::pipeline::{Pipeline, Position, Stage, shifted};
use crate::{Atom, Block, Expr, Stmt, Ty, Var, Vars, size};

/// How many more iterations may be written out at each end than it takes to start every loop.
const WIDEST_MARGIN: i128 = 4;

/// The most statements in the result.
const MOST_STATEMENTS: usize = 1200;

/// The most values that the loop carries. More would not stay in registers.
const MOST_CARRIED: usize = 20;

/// The touch that has written a value, or `None` for what was there before the run.
type Version = Option<usize>;

pub struct Merged {
    pub block: Block,
    /// The least count at which the items at its two ends are apart.
    pub shortest: i128,
    /// The sequences of which it reads an item before it overwrites that.
    pub carries_over: HashSet<Var>,
}

/// The pipeline with the fewest iterations written out that leave the loop regular.
pub fn write_out(vars: &mut Vars, pipeline: &Pipeline) -> Option<Merged> {
    let loops = pipeline.stages.iter().filter_map(|stage| Some((stage.lag, stage.range?.1 + stage.lag)));
    let (start, end) = (loops.clone().map(|times| times.0).max()?, loops.map(|times| times.1).min()?);
    let write = |margin: i128| {
        let (values, renamed, carries_over) = Default::default();
        let times = (start + margin, end - margin);
        Writer { vars, pipeline, times, values, renamed, carries_over, widest: times.0.max(-times.1) }.all()
    };
    (0..=WIDEST_MARGIN).find_map(write).filter(|merged| size(&merged.block) <= MOST_STATEMENTS)
}

/// The recent values of one sequence, as the reads between two of its writes see them.
struct Chain {
    sequence: usize,
    producer: Version,
    /// How far the newest is ahead of the time.
    lead: i128,
    /// The variables that hold the others, from the newest.
    carried: Vec<Var>,
}

struct Writer<'a> {
    vars: &'a mut Vars,
    pipeline: &'a Pipeline,
    /// The loop's first time, and how far its end is from the count.
    times: (i128, i128),
    /// The items that are known, by sequence and version.
    values: BTreeMap<(usize, Version, Position), Atom>,
    /// What stands for the variables of the single statements that have been written.
    renamed: HashMap<Var, Var>,
    carries_over: HashSet<Var>,
    /// The greatest distance of an item from its end.
    widest: i128,
}

impl Writer<'_> {
    fn all(mut self) -> Option<Merged> {
        let (stages, (start, end), mut block) = (&self.pipeline.stages, self.times, Block::new());
        let mut is_late = Vec::new();
        for stage in stages {
            is_late.push(stage.range.is_none() && self.waits(stage));
            match stage.range {
                Some(_) if self.waits(stage) => return None,
                Some(_) => (0..start - stage.lag)
                    .try_for_each(|at| self.once(stage, Position::Start(at), false, &mut block))?,
                None if self.waits(stage) => {}
                None => self.once(stage, Position::Start(0), false, &mut block)?,
            }
        }
        let chains = self.chains(&mut block)?;
        let mut stored = HashSet::new();
        self.store(&mut stored, &mut block);
        self.repeat(&chains, &mut block)?;
        for (stage, is_late) in stages.iter().zip(is_late) {
            match stage.range {
                Some((_, count)) => {
                    (end - stage.lag..count).try_for_each(|at| self.once(stage, Position::End(at), true, &mut block))?
                }
                None if is_late => self.once(stage, Position::Start(0), true, &mut block)?,
                None => {}
            }
        }
        self.store(&mut stored, &mut block);
        Some(Merged { block, shortest: 2 * self.widest + 2, carries_over: self.carries_over })
    }

    /// Whether `stage` touches an item at the end that the run writes, or needs what another such has defined.
    fn waits(&self, stage: &Stage) -> bool {
        let singles = self.pipeline.stages.iter().filter(|other| other.range.is_none()).flat_map(|other| &other.body);
        let is_missing =
            |var: &Var| !self.renamed.contains_key(var) && stage.body.iter().all(|own| !own.defined().contains(var));
        let (missing, mut waits): (Vec<Var>, _) =
            (singles.flat_map(Stmt::defined).copied().filter(is_missing).collect(), false);
        stage.body.iter().for_each(|stmt| stmt.mentions(&mut |var| waits |= missing.contains(&var)));
        let is_at_the_end = |&at: &usize| {
            let touch = self.pipeline.touches[at];
            let item @ Position::End(_) = touch.items.0 else { return false };
            touch.writes || self.version(touch.sequence, at, item).is_some()
        };
        waits || stage.touches.iter().flatten().any(is_at_the_end)
    }

    /// The version that `item` has just before the touch `end`.
    fn version(&self, sequence: usize, end: usize, item: Position) -> Version {
        let covers =
            |&at: &usize| (self.pipeline.touches[at].items.0..=self.pipeline.touches[at].items.1).contains(&item);
        self.pipeline.writers(sequence, end).find(covers)
    }

    fn last_version(&self, sequence: usize, item: Position) -> Version {
        self.version(sequence, self.pipeline.touches.len(), item)
    }

    fn index(&mut self, position: Position, out: &mut Block) -> Atom {
        match position {
            Position::Start(at) => Atom::Int(at, Ty::USIZE),
            Position::End(at) => shifted(self.vars, self.pipeline.count, at, out),
        }
    }

    /// Appends one iteration of a loop, or a single statement. `is_late` says that the merged loop has run.
    fn once(&mut self, stage: &Stage, counter: Position, is_late: bool, out: &mut Block) -> Option<()> {
        let index = self.index(counter, out);
        for (stmt, touch) in self.copy(stage, index, out).into_iter().zip(&stage.touches) {
            let Some(at) = *touch else {
                out.push(stmt);
                continue;
            };
            let touch = self.pipeline.touches[at];
            let item = if stage.range.is_some() { counter.plus(touch.items.0.distance()) } else { touch.items.0 };
            self.widest = self.widest.max(item.distance().abs());
            match stmt {
                Stmt::Store(_, value) => drop(self.values.insert((touch.sequence, Some(at), item), value)),
                _ => {
                    let value = self.read(touch.sequence, at, item, is_late, out)?;
                    out.push(Stmt::Let(stmt.defined()[0], Expr::Atom(value)));
                }
            }
        }
        Some(())
    }

    /// The body of `stage` on variables of its own, with its counter at `index`.
    fn copy(&mut self, stage: &Stage, index: Atom, out: &mut Block) -> Block {
        let Some((counter, _)) = stage.range else { return self.vars.duplicate(&stage.body, &mut self.renamed) };
        let mut renamed = self.renamed.clone();
        renamed.insert(counter, self.vars.define(out, Ty::USIZE, Expr::Atom(index)));
        self.vars.duplicate(&stage.body, &mut renamed)
    }

    /// What `item` holds just before the touch `end`, if that can be had by now.
    fn read(&mut self, sequence: usize, end: usize, item: Position, is_late: bool, out: &mut Block) -> Option<Atom> {
        self.widest = self.widest.max(item.distance().abs());
        let key = (sequence, self.version(sequence, end, item), item);
        if let Some(&value) = self.values.get(&key) {
            return Some(value);
        }
        let last = self.last_version(sequence, item);
        let is_unstored = |write: usize| match self.pipeline.lead(write) {
            Some(lead) => item >= self.span(lead).end,
            None => matches!(item, Position::End(_)),
        };
        let is_intact = !is_late || last.is_none_or(is_unstored);
        if key.1.is_some() || !is_intact {
            return None;
        }
        let index = self.index(item, out);
        let value = self.load(sequence, index, last.is_some(), out);
        self.values.insert(key, value);
        Some(value)
    }

    fn load(&mut self, sequence: usize, index: Atom, is_overwritten: bool, out: &mut Block) -> Atom {
        let item = self.pipeline.sequences[sequence].at(index);
        self.carries_over.extend(is_overwritten.then_some(item.root));
        self.vars.define(out, self.vars.place_ty(&item), Expr::Read(item)).into()
    }

    /// Appends the stores of the last versions that are known by now, and not yet `stored`.
    fn store(&mut self, stored: &mut HashSet<(usize, Position)>, out: &mut Block) {
        for ((sequence, version, item), value) in self.values.clone() {
            let is_the_loops = |at: usize| self.pipeline.lead(at).is_some_and(|lead| self.span(lead).contains(&item));
            if version.is_some_and(|at| !is_the_loops(at))
                && version == self.last_version(sequence, item)
                && stored.insert((sequence, item))
            {
                let index = self.index(item, out);
                out.push(Stmt::Store(self.pipeline.sequences[sequence].at(index), value));
            }
        }
    }

    /// The items that the loop reaches at this `lead`.
    fn span(&self, lead: i128) -> std::ops::Range<Position> {
        Position::Start(self.times.0 + lead)..Position::End(self.times.1 + lead)
    }

    /// Whether all the items that the loop reaches at `lead` have this `version` just before the touch `end`.
    fn is_regular(&self, sequence: usize, end: usize, lead: i128, version: Version) -> bool {
        let span = self.span(lead);
        let is_outside = |at: usize| !span.contains(&self.pipeline.touches[at].items.0);
        let is_covered = |at: usize| {
            let (first, last) = self.pipeline.touches[at].items;
            first <= span.start && span.end <= last.plus(1)
        };
        version.is_none_or(is_covered)
            && self.pipeline.writers(sequence, end).take_while(|&at| Some(at) != version).all(is_outside)
    }

    /// How far ahead the loop loads what `sequence` held before the run: as far as any read of that, and as its store.
    fn lead_of_load(&self, sequence: usize) -> Option<i128> {
        let pipeline = self.pipeline;
        let reads =
            pipeline.flows().filter(|&(read, write)| write.is_none() && pipeline.touches[read].sequence == sequence);
        let store = pipeline.producer(sequence, pipeline.touches.len());
        reads.map(|(read, _)| read).chain(store).filter_map(|at| pipeline.lead(at)).max()
    }

    /// The chain of each read in a loop, by the last write before it. Appends the definitions of their variables.
    fn chains(&mut self, out: &mut Block) -> Option<BTreeMap<(usize, Version), Chain>> {
        let (pipeline, end, mut chains) = (self.pipeline, self.pipeline.touches.len(), BTreeMap::new());
        for (read, producer) in pipeline.flows() {
            let sequence = pipeline.touches[read].sequence;
            let lead = producer.map_or_else(|| self.lead_of_load(sequence), |at| pipeline.lead(at))?;
            // A single item is stored before the loop runs, so the loop must not load it.
            let is_looped = pipeline.producer(sequence, end).is_some();
            if !self.is_regular(sequence, if is_looped { read } else { end }, lead, producer) {
                return None;
            }
            let key = (sequence, pipeline.writers(sequence, read).next());
            let Chain { carried, .. } =
                chains.entry(key).or_insert(Chain { sequence, producer, lead, carried: Vec::new() });
            for behind in carried.len() as i128 + 1..=lead - pipeline.lead(read)? {
                let first = self.read(sequence, read, self.span(lead - behind).start, false, out)?;
                let name = self.vars[pipeline.sequences[sequence].root].name.clone().unwrap_or("item".into());
                carried.push(self.vars.add_mutable(&format!("{name}_behind"), self.vars.atom_ty(first)));
                out.extend(carried.last().map(|&var| Stmt::Let(var, Expr::Atom(first))));
            }
        }
        (chains.values().map(|chain| chain.carried.len()).sum::<usize>() <= MOST_CARRIED).then_some(chains)
    }

    /// Whether the loop stores what the write `at` gives it, or `None` if only some of that is the last version.
    fn is_stored(&self, at: usize) -> Option<bool> {
        let (pipeline, end) = (self.pipeline, self.pipeline.touches.len());
        let sequence = pipeline.touches[at].sequence;
        let last = pipeline.producer(sequence, end);
        self.is_regular(sequence, end, pipeline.lead(at)?, last).then_some(last == Some(at))
    }

    /// Appends the merged loop, and notes what it leaves in the chains.
    fn repeat(&mut self, chains: &BTreeMap<(usize, Version), Chain>, out: &mut Block) -> Option<()> {
        let (pipeline, (start, end)) = (self.pipeline, self.times);
        let (step, mut body) = (self.vars.add(Ty::USIZE), Block::new());
        let mut newest: HashMap<(usize, Version), Atom> = HashMap::new();
        let mut behind: HashMap<Var, Atom> = HashMap::new();
        for &Chain { sequence, producer, lead, ref carried } in chains.values() {
            behind.extend(carried.iter().map(|&var| (var, self.current(var, &mut body))));
            if producer.is_none() && !newest.contains_key(&(sequence, None)) {
                let index = shifted(self.vars, step.into(), start + lead, &mut body);
                newest.insert((sequence, None), self.load(sequence, index, true, &mut body));
            }
        }
        for stage in pipeline.stages.iter().filter(|stage| stage.range.is_some()) {
            let counter = shifted(self.vars, step.into(), start - stage.lag, &mut body);
            for (stmt, touch) in self.copy(stage, counter, &mut body).into_iter().zip(&stage.touches) {
                let Some(at) = *touch else {
                    body.push(stmt);
                    continue;
                };
                let (sequence, lead) = (pipeline.touches[at].sequence, pipeline.lead(at)?);
                self.widest = self.widest.max((start + lead).abs()).max((end + lead).abs());
                if let Stmt::Store(_, value) = stmt {
                    newest.insert((sequence, Some(at)), value);
                    if self.is_stored(at)? {
                        let index = shifted(self.vars, step.into(), start + lead, &mut body);
                        body.push(Stmt::Store(pipeline.sequences[sequence].at(index), value));
                    }
                    continue;
                }
                let chain = &chains[&(sequence, pipeline.writers(sequence, at).next())];
                let value = match usize::try_from(chain.lead - lead).ok()? {
                    0 => newest[&(sequence, chain.producer)],
                    distance => behind[&chain.carried[distance - 1]],
                };
                body.push(Stmt::Let(stmt.defined()[0], Expr::Atom(value)));
            }
        }
        for Chain { sequence, producer, carried, .. } in chains.values() {
            let newer = [newest[&(*sequence, *producer)]].into_iter().chain(carried.iter().map(|var| behind[var]));
            body.extend(carried.iter().zip(newer).map(|(&var, value)| Stmt::Store(var.into(), value)));
        }
        let count = shifted(self.vars, pipeline.count, end - start, out);
        out.push(Stmt::counted(step, count, body));
        for &Chain { sequence, producer, lead, ref carried } in chains.values() {
            for (&var, behind) in carried.iter().zip(1..) {
                let value = self.current(var, out);
                self.values.insert((sequence, producer, self.span(lead - behind).end), value);
            }
        }
        Some(())
    }

    fn current(&mut self, var: Var, out: &mut Block) -> Atom {
        self.vars.define(out, self.vars[var].ty, Expr::Read(var.into())).into()
    }
}
