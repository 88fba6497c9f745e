//! Computes each scalar once: shares equal expressions, and forwards copies, stores and the parts of
//! aggregates to their uses.
//!
//! Assumes that no place is written through a reference that the IR made.

use std::collections::HashMap;

use crate::{Atom, Block, Effect, Expr, IntOp, Place, Shape, Step, Stmt, Ty, Use, Var, Vars};

/// An expression, the type that a cast gives, and the versions of the variables that it reads.
type Key = (Expr, Option<Ty>, Vec<u32>);

#[derive(Default)]
struct Sharing {
    known: HashMap<Key, Atom>,
    replaced: HashMap<Var, Atom>,
    built: HashMap<Var, (Shape, Vec<Atom>)>,
    /// Raised each time a variable may have been written.
    versions: HashMap<Var, u32>,
}

/// Runs the pass. It leaves the replaced definitions behind as copies, mostly unused.
pub fn share(vars: &mut Vars, block: &mut Block) {
    Sharing::default().block(vars, block);
}

impl Sharing {
    fn block(&mut self, vars: &mut Vars, block: &mut Block) {
        let mut learnt = Vec::new();
        for stmt in block {
            stmt.uses_mut(&mut |mut used| {
                used.map_atoms(&mut |atom| atom.var().and_then(|var| self.replaced.get(&var)).copied().unwrap_or(atom));
            });
            let written = stmt.written(vars);
            if stmt.repeats() {
                self.forget(&written);
            }
            stmt.blocks_mut().for_each(|inner| self.block(vars, inner));
            self.forget(&written);
            if let Some((key, value)) = self.visit(vars, stmt) {
                self.known.insert(key.clone(), value);
                learnt.push(key);
            }
        }
        for key in &learnt {
            self.known.remove(key);
        }
    }

    fn forget<'a>(&mut self, written: impl IntoIterator<Item = &'a Var>) {
        written.into_iter().for_each(|&var| *self.versions.entry(var).or_default() += 1);
    }

    /// Simplifies a statement, and says what is known after it.
    fn visit(&mut self, vars: &mut Vars, stmt: &mut Stmt) -> Option<(Key, Atom)> {
        match stmt {
            Stmt::Store(place, value) if vars.types.is_scalar(vars.atom_ty(*value)) => {
                Some((self.key(&Expr::Read(place.clone()), None), *value))
            }
            Stmt::Let(var, Expr::Atom(value)) if vars[*var].mutable && vars.is_scalar(*var) => {
                Some((self.key(&Expr::Read((*var).into()), None), *value))
            }
            Stmt::Let(var, _) if vars[*var].mutable => None,
            Stmt::Let(var, Expr::Build(shape, parts)) => {
                self.built.insert(*var, (*shape, parts.clone()));
                None
            }
            Stmt::Let(var, expr) if vars.is_scalar(*var) && is_repeatable(expr) => {
                let ty = vars.types.resolve(vars[*var].ty);
                count_plainly(vars, expr);
                let key = self.key(expr, matches!(expr, Expr::Cast(_) | Expr::Foreign(_)).then_some(ty));
                let same = match expr {
                    Expr::Atom(atom) => Some(*atom),
                    Expr::Read(place) => self.part(place),
                    _ => None,
                };
                let same = same.or_else(|| self.known.get(&key).copied());
                let Some(same) = same.filter(|&same| vars.types.kind(vars.atom_ty(same)) == vars.types.kind(ty)) else {
                    return Some((key, (*var).into()));
                };
                vars.types.unify(ty, vars.atom_ty(same));
                *expr = Expr::Atom(same);
                self.replaced.insert(*var, same);
                None
            }
            _ => None,
        }
    }

    fn key(&self, expr: &Expr, ty: Option<Ty>) -> Key {
        let mut versions = Vec::new();
        expr.uses(&mut |used| {
            if let Use::Place(place, _) = used {
                versions.push(self.versions.get(&place.root).copied().unwrap_or(0));
            }
        });
        (expr.clone(), ty, versions)
    }

    /// The operand that `place` was built from.
    fn part(&self, place: &Place) -> Option<Atom> {
        let (shape, parts) = self.built.get(&place.root)?;
        let position = match (shape, place.path.as_slice()) {
            (Shape::Tuple, [Step::Field(position)]) => *position,
            (Shape::Array | Shape::Vec, [Step::Index(index)]) => usize::try_from(index.as_int()?).ok()?,
            _ => return None,
        };
        parts.get(position).copied()
    }
}

/// Counts a range of `usize`s with ordinary arithmetic, which other passes understand.
fn count_plainly(vars: &Vars, expr: &mut Expr) {
    if let Expr::Int(op @ (IntOp::Offset | IntOp::Steps), start, other) = *expr
        && vars.types.resolve(vars.atom_ty(start)) == Ty::USIZE
    {
        *expr = match op {
            _ if start.as_int() == Some(0) => Expr::Atom(other),
            IntOp::Offset => Expr::Int(IntOp::Add, start, other),
            _ => Expr::Int(IntOp::SaturatingSub, other, start),
        };
    }
}

fn is_repeatable(expr: &Expr) -> bool {
    match expr {
        Expr::Foreign(foreign) => foreign.effect == Effect::Cheap,
        Expr::Take(_) | Expr::Total(_) | Expr::Zero | Expr::Detach(_) | Expr::Scaled(..) => false,
        _ => true,
    }
}
