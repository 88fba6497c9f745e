//! Indices that advance by one with a loop's counter.

use std::collections::{HashMap, HashSet};

use crate::{Atom, Block, Expr, For, IntOp, Place, Sign, Step, Stmt, Ty, Var, Vars};

/// `counter + terms + constant`, where no term changes in the loop.
#[derive(Clone, Default)]
pub struct Offset {
    pub terms: Vec<(Sign, Var)>,
    pub constant: i128,
}

/// What is known of one loop's indices.
pub struct Strides {
    offsets: HashMap<Var, Offset>,
    varying: HashSet<Var>,
}

impl Strides {
    /// `varying` holds the variables that the loop defines or writes.
    pub fn of(counted: &For, varying: HashSet<Var>) -> Strides {
        let mut strides = Strides { offsets: HashMap::from([(counted.counter, Offset::default())]), varying };
        for stmt in &counted.body {
            let found = match *stmt {
                Stmt::Let(var, Expr::Int(IntOp::Add, a, b)) => strides
                    .shifted(a, Sign::Plus, b)
                    .or_else(|| strides.shifted(b, Sign::Plus, a))
                    .map(|offset| (var, offset)),
                Stmt::Let(var, Expr::Int(IntOp::Sub, a, b)) => {
                    strides.shifted(a, Sign::Minus, b).map(|offset| (var, offset))
                }
                _ => None,
            };
            strides.offsets.extend(found);
        }
        strides
    }

    fn shifted(&self, base: Atom, sign: Sign, shift: Atom) -> Option<Offset> {
        let mut offset = self.offsets.get(&base.var()?)?.clone();
        match shift {
            Atom::Int(value, _) => offset.constant += if sign == Sign::Plus { value } else { -value },
            Atom::Var(var) if !self.varying.contains(&var) => offset.terms.push((sign, var)),
            _ => return None,
        }
        offset.terms.sort_by_key(|&(sign, var)| (sign == Sign::Minus, var));
        Some(offset)
    }

    /// Whether `var` advances by one with the counter.
    pub fn advances(&self, var: Var) -> bool {
        self.offsets.contains_key(&var)
    }

    /// Whether the loop defines or writes `var`.
    pub fn varies(&self, var: Var) -> bool {
        self.varying.contains(&var)
    }

    /// Whether every iteration reaches the same part through `place`.
    pub fn is_steady(&self, place: &Place) -> bool {
        !place.atoms().filter_map(Atom::var).any(|var| self.varies(var))
    }

    /// The position of the step at which `place` first varies, and its offset, if it advances by one there.
    pub fn step_of(&self, place: &Place) -> Option<(usize, &Offset)> {
        let varies = |step: &Step| !self.is_steady(&Place::from(place.root).then(*step));
        let at = place.path.iter().position(varies)?;
        let Step::Index(Atom::Var(index)) = place.path[at] else { return None };
        Some((at, self.offsets.get(&index)?))
    }
}

impl Offset {
    /// Appends code for the index in the first iteration. What is added comes first, so nothing underflows.
    pub fn start(&self, vars: &mut Vars, block: &mut Block) -> Atom {
        let constant = |value: i128| Atom::Int(value.max(0), Ty::USIZE);
        let terms = self.terms.iter().map(|&(sign, var)| (sign, var.into()));
        let all = terms.chain([(Sign::Minus, constant(-self.constant))]);
        all.fold(constant(self.constant), |sum, (sign, term)| match sign {
            _ if term.as_int() == Some(0) => sum,
            Sign::Plus => plus(vars, block, term, sum),
            Sign::Minus => vars.define(block, Ty::USIZE, Expr::Int(IntOp::Sub, sum, term)).into(),
        })
    }
}

/// `a + b`.
pub fn plus(vars: &mut Vars, block: &mut Block, a: Atom, b: Atom) -> Atom {
    if b.as_int() == Some(0) { a } else { vars.define(block, Ty::USIZE, Expr::Int(IntOp::Add, a, b)).into() }
}
