//! Finds a float's adjoint before the statement that computes it has run.
//!
//! That works when the rest of the block is linear in the float, with coefficients that can be computed early.
//! The float's tangent is pushed forward through that rest, and meets the known adjoints at the block's end.

use std::collections::BTreeMap;

use super::Reverser;
use crate::partial::Signed;
use crate::rules::{Prim, Term};
use crate::{Access, Atom, Block, Effect, Expr, Place, Shape, Sign, Step, Stmt, Use, Var};

/// How many operations may be moved in front of the statement for one coefficient.
const MOST_MOVED: usize = 32;

/// For each variable, the parts of it that depend on the float, and by how much.
type Slopes = BTreeMap<Var, Vec<(Vec<Step>, Signed)>>;

impl Reverser<'_> {
    /// Appends code for the adjoint that `output` will have after the current statement.
    pub(super) fn seed(&mut self, output: Var, out: &mut Block) -> Option<Atom> {
        let ty = self.vars[output].ty;
        let mut slopes = Slopes::from([(output, vec![(Vec::new(), Signed(Sign::Plus, Atom::float(1.0, ty)))])]);
        let frame = self.frame();
        let rest = frame.stmts[frame.current + 1..].to_vec();
        let may_abort = rest.iter().any(|stmt| stmt.any(&|stmt| matches!(stmt, Stmt::Abort(_))));
        for stmt in rest {
            self.push_forward(stmt, &mut slopes, may_abort, out)?;
        }

        let mut seed = None;
        for (var, parts) in slopes {
            if self.definitions.get(&var).is_some_and(|definition| definition.frame + 1 == self.frames.len()) {
                continue;
            }
            for (path, slope) in parts {
                let place = self.tangent_place(&Place { root: var, path });
                let ty_there = self.vars.atom_ty(slope.1);
                let adjoint = self.vars.define(out, ty_there, Expr::Read(place));
                let Signed(sign, term) =
                    self.arithmetic(ty_there, out).chain(slope, &Term::Arg(0), &[Some(adjoint.into())]);
                let same = self.vars.types.resolve(ty) == self.vars.types.resolve(ty_there);
                let term = Signed(sign, if same { term } else { self.vars.define(out, ty, Expr::Cast(term)).into() });
                seed = Some(seed.map_or(term, |seed| self.arithmetic(ty, out).sum(seed, term)));
            }
        }
        Some(seed.map_or(Atom::float(0.0, ty), |seed| self.arithmetic(ty, out).settle(seed)))
    }

    fn push_forward(&mut self, stmt: &Stmt, slopes: &mut Slopes, may_abort: bool, out: &mut Block) -> Option<()> {
        let mut depends = false;
        self.active_uses(stmt, &mut |var, access| depends |= access != Access::Accumulate && slopes.contains_key(&var));
        if !depends {
            return (!stmt.may_exit()).then_some(());
        }
        let parts = |atom: &Atom| atom.var().and_then(|var| slopes.get(&var)).cloned().unwrap_or_default();
        let (target, found) = match stmt {
            Stmt::Let(var, Expr::Atom(value)) => (*var, parts(value)),
            Stmt::Store(place, value) => (place.whole()?, parts(value)),
            Stmt::Accumulate(place, sign, value) => {
                let added = parts(value).into_iter().map(|(path, slope)| (path, Signed(slope.0.times(*sign), slope.1)));
                (place.whole()?, parts(&place.root.into()).into_iter().chain(added).collect())
            }
            Stmt::Let(var, Expr::Read(place))
                if place.path.iter().all(|step| matches!(step, Step::Field(_) | Step::Payload)) =>
            {
                let inside = |(path, slope): (Vec<Step>, Signed)| {
                    Some((path.strip_prefix(place.path.as_slice())?.to_vec(), slope))
                };
                (*var, parts(&place.root.into()).into_iter().filter_map(inside).collect())
            }
            Stmt::Let(var, Expr::Build(shape @ (Shape::Tuple | Shape::Present(_)), values)) => {
                let placed = values.iter().enumerate().flat_map(|(position, value)| {
                    parts(value)
                        .into_iter()
                        .map(move |(path, slope)| ([vec![shape.step(position)], path].concat(), slope))
                });
                (*var, placed.collect())
            }
            Stmt::Let(var, Expr::Cast(value)) => {
                let mut cast = |(path, Signed(sign, slope))| {
                    (path, Signed(sign, self.vars.define(out, self.vars[*var].ty, Expr::Cast(slope)).into()))
                };
                (*var, parts(value).into_iter().map(&mut cast).collect())
            }
            Stmt::Let(var, Expr::Prim(prim, args, _)) => {
                (*var, self.through_prim((*var, *prim, args), args.iter().map(parts).collect(), may_abort, out)?)
            }
            _ => return None,
        };
        slopes.remove(&target);
        slopes.extend((!found.is_empty()).then_some((target, found)));
        Some(())
    }

    fn through_prim(
        &mut self,
        operation: (Var, Prim, &[Atom]),
        slopes: Vec<Vec<(Vec<Step>, Signed)>>,
        may_abort: bool,
        out: &mut Block,
    ) -> Option<Vec<(Vec<Step>, Signed)>> {
        let mut total = None;
        for (position, parts) in slopes.into_iter().enumerate() {
            for (_, slope) in parts {
                let mut budget = MOST_MOVED;
                let early =
                    |reverser: &mut Self, atom, out: &mut Block| reverser.early(atom, may_abort, &mut budget, out);
                if let Some(term) = self.times_partial(slope, operation, position, out, early)? {
                    total = Some(
                        total.map_or(term, |total| self.arithmetic(self.vars[operation.0].ty, out).sum(total, term)),
                    );
                }
            }
        }
        Some(total.map(|total| (Vec::new(), total)).into_iter().collect())
    }

    /// `atom`, computed before the current statement. Code that can panic moves only if it was sure to run.
    fn early(&mut self, atom: Atom, may_abort: bool, budget: &mut usize, out: &mut Block) -> Option<Atom> {
        let Some(var) = atom.var().filter(|&var| self.is_late(var)) else {
            return Some(atom);
        };
        *budget = budget.checked_sub(1)?;
        let mut expr = self.definitions[&var].expr?.clone();
        let movable = match &expr {
            Expr::Foreign(code) => code.is_constant() || code.effect == Effect::Cheap && !may_abort,
            Expr::Int(..) | Expr::Read(_) | Expr::Len(_) if !may_abort => true,
            _ => expr.is_total(),
        };
        let mut possible = movable && self.vars.is_scalar(var);
        expr.uses_mut(&mut |mut used| {
            if let Use::Place(place, _) = &used {
                let frame = self.frames.last().expect("a block is open");
                possible &= !self.is_late(place.root)
                    && frame.last_write.get(&place.root).is_none_or(|&last| last < frame.current);
            }
            used.map_atoms(&mut |atom| {
                let moved = possible.then(|| self.early(atom, may_abort, budget, out)).flatten();
                possible &= moved.is_some();
                moved.unwrap_or(atom)
            });
        });
        possible.then(|| self.vars.define(out, self.vars[var].ty, expr).into())
    }

    /// Whether `var` is defined by the current statement or a later one.
    fn is_late(&self, var: Var) -> bool {
        let frame = self.frames.len() - 1;
        self.definitions
            .get(&var)
            .is_some_and(|found| found.frame == frame && found.position >= self.frames[frame].current)
    }
}
