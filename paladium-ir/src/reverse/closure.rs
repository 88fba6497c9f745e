//! The reverse of a call's closures. Each is the body of a loop that the callee drives.

use std::collections::{BTreeSet, HashSet};

use super::frame::{Definition, Iteration, Keeping};
use super::{Reverser, tangent_var};
use crate::partial::Signed;
use crate::{Access, Block, Closure, Expr, Place, Sign, Stmt, Var};

/// The closures of a call's two sweeps, and the code that follows the backward one.
#[derive(Default)]
pub struct Reversed {
    pub forward: Vec<Closure>,
    pub backward: Vec<Closure>,
    pub after: Block,
}

impl<'a> Reverser<'a> {
    /// A closure cannot borrow a tangent that a slot or another closure has, so it adds to one of its own, which is
    /// defined in `out`.
    pub(super) fn closures(&mut self, closures: &'a [Closure], slots: &[Option<Place>], out: &mut Block) -> Reversed {
        let mut borrowed: HashSet<Var> = slots.iter().flatten().map(|slot| slot.root).collect();
        let mut reversed = Reversed::default();
        for closure in closures {
            let mut apart = Vec::new();
            for var in self.only_read(closure) {
                let real = self.tangent(var);
                if !borrowed.insert(real) {
                    let own = tangent_var(self.vars, var, false);
                    out.push(Stmt::Let(own, Expr::Zero));
                    self.tangents.insert(var, own);
                    apart.push((var, own, real));
                }
            }
            self.closure(closure, &mut reversed);
            for (var, own, real) in apart {
                self.tangents.insert(var, real);
                self.add_to(&var.into(), Signed(Sign::Plus, own.into()), &mut reversed.after);
            }
        }
        reversed
    }

    /// The active variables that `closure` captures and does not write.
    fn only_read(&self, closure: &Closure) -> BTreeSet<Var> {
        let mut read = closure.captured();
        read.retain(|&var| self.activity.has(var));
        let forget = &mut |var, access| {
            if !matches!(access, Access::Read | Access::Consume) {
                read.remove(&var);
            }
        };
        closure.body.iter().for_each(|stmt| self.active_uses(stmt, forget));
        read
    }

    fn closure(&mut self, closure: &'a Closure, reversed: &mut Reversed) {
        let frame = self.frames.len();
        let mut tangent = |var: Var| {
            let tangent = tangent_var(self.vars, var, false);
            self.tangents.insert(var, tangent);
            self.definitions.insert(var, Definition { frame, position: 0, expr: None });
            tangent
        };
        let (params, result) = (closure.params.iter().copied().map(&mut tangent).collect(), tangent(closure.result));
        self.open(closure.body.iter().collect(), Keeping::Tape, Some(Iteration::Other));
        let mut pair = self.statements(&[]);
        for &param in &closure.params {
            if let Some(adjoint) = self.frame().adjoints.remove(&param) {
                self.add_to(&param.into(), adjoint, &mut pair.backward);
            }
        }
        let pair = self.close(pair, None).body;
        reversed.forward.push(Closure {
            body: pair.forward,
            params: closure.params.clone(),
            dots: Vec::new(),
            ..*closure
        });
        reversed.backward.push(Closure {
            position: closure.position,
            params,
            result,
            dots: Vec::new(),
            body: pair.backward,
        });
    }
}
