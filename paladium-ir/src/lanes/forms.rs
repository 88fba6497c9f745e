//! Decides which variables have lanes, and gives them their types.
//!
//! Every float that the code defines has lanes. Anything else has them only if it may differ between iterations, and
//! is not a count: all lanes are guessed to agree on those.

use std::collections::{HashMap, HashSet};

use super::{LaneOp, Obstacle};
use crate::{Atom, Expr, Kind, Mutability, Name, Place, Stmt, Storage, TapeOp, Ty, Types, Var, Vars, Wrapper};

/// How a variable is held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// Once, for all lanes.
    #[default]
    Shared,
    /// It is a scalar that has lanes, or its floats have them.
    Lanes,
    /// Its floats are held as the caller holds those of the parameter at this position.
    Like(usize),
}

/// The form of each variable.
#[derive(Default)]
pub struct Forms {
    /// Whether the lanes share all the function's own values, and differ in their adjoints alone.
    pub are_adjoints: bool,
    forms: HashMap<Var, Form>,
    counts: HashSet<Var>,
    /// References that take the form of whatever variable they are stored in.
    blanks: HashSet<Var>,
    used: HashSet<Var>,
    has_changed: bool,
}

impl Forms {
    /// The form of `var`.
    pub fn of(&self, var: Var) -> Form {
        self.forms.get(&var).copied().unwrap_or_default()
    }

    /// Says that `var` needs at least this form.
    pub fn raise(&mut self, var: Var, form: Form) {
        if form > self.of(var) {
            self.forms.insert(var, form);
            self.has_changed = true;
        }
    }

    /// Finds the forms of the variables that `block` defines.
    pub fn infer(&mut self, vars: &Vars, block: &[Stmt]) {
        block.iter().for_each(|stmt| stmt.walk(&mut |stmt| self.survey(stmt)));
        self.has_changed = true;
        while std::mem::take(&mut self.has_changed) {
            self.block(vars, block, false);
        }
    }

    /// Gives each variable the type of its form.
    pub fn apply(&self, vars: &mut Vars) -> Result<(), Obstacle> {
        let mut forms: Vec<_> = self.forms.iter().collect();
        forms.sort();
        for (&var, &form) in forms {
            let (ty, is_scalar) = (vars[var].ty, vars.is_scalar(var));
            vars[var].ty =
                if is_scalar { lanes_of(&mut vars.types, ty)? } else { reshaped(&mut vars.types, ty, form)? };
            vars[var].annotation = None;
            if is_scalar && !vars[var].mutable {
                vars[var].tangent = None;
            }
        }
        Ok(())
    }

    /// Whether nothing mentions `var`.
    pub fn is_unused(&self, var: Var) -> bool {
        !self.used.contains(&var)
    }

    fn survey(&mut self, stmt: &Stmt) {
        stmt.uses(&mut |used| used.vars(&mut |var| self.used.extend([var])));
        match stmt {
            Stmt::For(counted) => self.counts.extend(counted.count.var()),
            Stmt::Let(_, Expr::Repeat(_, Some(len))) => self.counts.extend(len.var()),
            Stmt::Let(var, Expr::Zero | Expr::PopSlice) => self.blanks.extend([*var]),
            _ => {}
        }
    }

    fn block(&mut self, vars: &Vars, block: &[Stmt], is_masked: bool) {
        let mut popped = Form::Lanes;
        for stmt in block {
            let are_adjoints = self.are_adjoints;
            let has_lanes =
                |var: Var| if are_adjoints { vars[var].tangent.is_some() } else { is_made_of_floats(vars, var, stmt) };
            for &var in stmt.defined().iter().filter(|&&var| has_lanes(var)) {
                self.raise(var, Form::Lanes);
            }
            match stmt {
                // The dots of a slice are popped just after it, and are held as it is.
                Stmt::Let(dots, Expr::PopSlice) if vars[*dots].tangent.is_some() => self.raise(*dots, popped),
                Stmt::Let(slice, Expr::PopSlice) => popped = self.of(*slice),
                Stmt::Let(var, expr) => self.raise(*var, self.of_expr(vars, *var, expr)),
                Stmt::Store(place, value) if let Some(var) = place.whole() => self.store(vars, var, *value, is_masked),
                _ => {}
            }
            let masks = matches!(stmt, Stmt::If(condition, ..) if self.of_atom(*condition) == Form::Lanes);
            stmt.blocks().for_each(|inner| self.block(vars, inner, is_masked || masks));
        }
    }

    fn store(&mut self, vars: &Vars, var: Var, value: Atom, is_masked: bool) {
        if vars.is_scalar(var) {
            return self.raise(var, if is_masked { Form::Lanes } else { self.of_atom(value) });
        }
        match value.var().filter(|value| self.blanks.contains(value)) {
            Some(blank) => self.raise(blank, self.of(var)),
            None => self.raise(var, self.of_atom(value)),
        }
    }

    /// The form of `atom`.
    pub fn of_atom(&self, atom: Atom) -> Form {
        atom.var().map_or(Form::Shared, |var| self.of(var))
    }

    /// Whether the lanes may reach different parts through `place`.
    pub fn scatters(&self, place: &Place) -> bool {
        place.atoms().any(|index| self.of_atom(index) == Form::Lanes)
    }

    fn of_expr(&self, vars: &Vars, var: Var, expr: &Expr) -> Form {
        if let Expr::Lanes(LaneOp::BusyCounters, _) = expr {
            return Form::Lanes;
        }
        if vars.is_scalar(var) {
            let counts = |used: Var| vars.is_scalar(used) || vars.is_float(var);
            let varies = expr.mentioned().into_iter().any(|used| counts(used) && self.of(used) == Form::Lanes);
            return if varies && !self.counts.contains(&var) { Form::Lanes } else { Form::Shared };
        }
        match expr {
            Expr::Atom(atom) | Expr::Detach(atom) => self.of_atom(*atom),
            Expr::Borrow(place, Mutability::Shared) | Expr::View(place, Mutability::Shared) if self.scatters(place) => {
                Form::Lanes
            }
            Expr::Read(place)
            | Expr::Clone(place)
            | Expr::Take(place)
            | Expr::Borrow(place, _)
            | Expr::View(place, _) => self.of(place.root),
            _ => Form::Shared,
        }
    }
}

/// Whether `stmt` makes `var` out of the lanes' own floats. A `bool` on the tape counts, since its push cannot be seen.
fn is_made_of_floats(vars: &Vars, var: Var, stmt: &Stmt) -> bool {
    let (types, ty) = (&vars.types, vars[var].ty);
    let has_floats = types.any(ty, &|kind| *kind == Kind::Float);
    match stmt {
        _ if types.is_float(ty) || vars[var].tangent.is_some_and(|tangent| !tangent.borrowed) => true,
        Stmt::Tape(TapeOp::Pop(_)) => *types.kind(ty) == Kind::Bool,
        Stmt::Tape(_) | Stmt::DotTape(_) | Stmt::Let(_, Expr::Repeat(..) | Expr::Build(..) | Expr::PopSlice) => {
            has_floats
        }
        Stmt::Declare(_) => has_floats && !types.may_borrow(ty),
        _ => false,
    }
}

/// The type of a scalar in lanes.
pub fn lanes_of(types: &mut Types, scalar: Ty) -> Result<Ty, Obstacle> {
    if !is_named(types, scalar) {
        return Err("it has a number whose type is written nowhere");
    }
    Ok(types.named(types.kind(scalar).clone(), Name::Lanes(scalar)))
}

/// Whether `ty` is a scalar whose name is known, and has no lanes.
pub fn is_named(types: &Types, ty: Ty) -> bool {
    match types.name(ty) {
        Some(Name::Primitive(_)) => true,
        Some(Name::Host(_)) => types.is_float(ty),
        _ => *types.kind(ty) == Kind::Bool,
    }
}

/// `ty`, with its floats in the given form.
fn reshaped(types: &mut Types, ty: Ty, form: Form) -> Result<Ty, Obstacle> {
    let kind = match (types.kind(ty).clone(), form) {
        (Kind::Float, Form::Like(position)) => return Ok(types.named(Kind::Float, Name::Item(position, ty))),
        (Kind::Float, _) => return lanes_of(types, ty),
        (Kind::Seq(item, storage), _) if storage != Storage::Array(None) => {
            Kind::Seq(reshaped(types, item, form)?, storage)
        }
        (Kind::Tuple(parts), _) => {
            Kind::Tuple(parts.into_iter().map(|part| reshaped(types, part, form)).collect::<Result<_, _>>()?)
        }
        (Kind::Maybe(payload, Wrapper::Option), _) => Kind::Maybe(reshaped(types, payload, form)?, Wrapper::Option),
        // A caller lends a slice where the function asks for a `&Vec`.
        (Kind::Ref(target, mutability), _) if let Kind::Seq(item, Storage::Vec) = *types.kind(target) => {
            let item = reshaped(types, item, form)?;
            Kind::Ref(types.add(Kind::Seq(item, Storage::Slice)), mutability)
        }
        (Kind::Ref(target, mutability), _) => Kind::Ref(reshaped(types, target, form)?, mutability),
        _ => return Err("it has a value that is not known to be made of floats"),
    };
    Ok(types.add(kind))
}
