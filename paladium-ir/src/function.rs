//! A function and its variables.

use std::collections::HashMap;
use std::ops::{Index, IndexMut};

use crate::{Atom, Block, Expr, Label, Place, Step, Stmt, Ty, Types};

/// A piece of the host language that the IR carries without reading: a type, a path or an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Snippet(pub usize);

/// A handle to a variable in [`Vars`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(u32);

impl Var {
    /// The variable's position in order of creation.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What is known of a variable.
#[derive(Clone, Debug)]
pub struct VarInfo {
    /// The user's name for it, or one made from that.
    pub name: Option<String>,
    /// Its type. For a tangent, the type of the value that it mirrors.
    pub ty: Ty,
    /// Whether it may be written after its definition.
    pub mutable: bool,
    /// Whether it is known to borrow from what it was made of, though its type does not show that.
    pub is_view: bool,
    /// The type that the user wrote on it.
    pub annotation: Option<Snippet>,
    /// Set if it holds a tangent.
    pub tangent: Option<TangentInfo>,
}

/// What is known of a variable that holds a tangent.
///
/// A tangent mirrors its value without the references. A missing part is zero: its vectors start empty and
/// grow when an item is reached, so no shape has to be saved for the reverse sweep.
#[derive(Clone, Copy, Debug)]
pub struct TangentInfo {
    /// The variable whose tangent type this one has.
    pub of: Var,
    /// Whether the variable is a reference to a tangent that lives elsewhere.
    pub borrowed: bool,
    /// A flag, without which the caller does not want this tangent and it must not be touched.
    pub wanted: Option<Var>,
}

/// The variables, types and labels of a function and of all that is derived from it.
#[derive(Clone, Debug, Default)]
pub struct Vars {
    /// The types.
    pub types: Types,
    /// The counters of the loops that run again for their reverse, one iteration at a time.
    pub checkpoints: Vec<Var>,
    vars: Vec<VarInfo>,
    labels: u32,
    /// For each twin, the variable that its line of twins started from.
    originals: HashMap<Var, Var>,
}

impl Vars {
    /// A new immutable variable with no name.
    pub fn add(&mut self, ty: Ty) -> Var {
        self.push(VarInfo { name: None, ty, mutable: false, is_view: false, annotation: None, tangent: None })
    }

    /// A new mutable variable.
    pub fn add_mutable(&mut self, name: &str, ty: Ty) -> Var {
        self.push(VarInfo {
            name: Some(name.into()),
            ty,
            mutable: true,
            is_view: false,
            annotation: None,
            tangent: None,
        })
    }

    /// A new variable with all its details.
    pub fn push(&mut self, info: VarInfo) -> Var {
        self.vars.push(info);
        Var(self.vars.len() as u32 - 1)
    }

    /// A new variable with the details of `var`.
    pub fn twin(&mut self, var: Var) -> Var {
        let twin = self.push(self[var].clone());
        self.originals.insert(twin, self.original(var));
        twin
    }

    /// The variable that `var` is a twin of, at any remove, or else itself.
    pub fn original(&self, var: Var) -> Var {
        self.originals.get(&var).copied().unwrap_or(var)
    }

    /// Appends the definition of a new variable to `block`.
    pub fn define(&mut self, block: &mut Block, ty: Ty, expr: Expr) -> Var {
        let var = self.add(ty);
        block.push(Stmt::Let(var, expr));
        var
    }

    /// A new label.
    pub fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    /// How many variables there are.
    pub fn count(&self) -> usize {
        self.vars.len()
    }

    /// The type of `atom`.
    pub fn atom_ty(&self, atom: Atom) -> Ty {
        match atom {
            Atom::Var(var) => self[var].ty,
            Atom::Int(_, ty) | Atom::Float(_, ty) => ty,
            Atom::Bool(_) => Ty::BOOL,
        }
    }

    /// The type of `place`.
    pub fn place_ty(&self, place: &Place) -> Ty {
        place.path.iter().fold(self[place.root].ty, |ty, step| self.types.project(ty, step))
    }

    /// Whether `place` is in a field of a type that is not known, and so may be passive whatever its root is.
    pub fn is_field(&self, place: &Place) -> bool {
        let mut ty = self[place.root].ty;
        place.path.iter().any(|step| {
            let from = std::mem::replace(&mut ty, Ty::OPAQUE);
            ty = self.types.project(from, step);
            matches!(step, Step::Field(_) | Step::Member(_) | Step::Variant { .. })
                && self.types.is_opaque(self.types.referent(from))
        })
    }

    /// Whether `var` is a float.
    pub fn is_float(&self, var: Var) -> bool {
        self.types.is_float(self[var].ty)
    }

    /// Whether `var` is a float, an integer or a `bool`.
    pub fn is_scalar(&self, var: Var) -> bool {
        self.types.is_scalar(self[var].ty)
    }
}

impl Index<Var> for Vars {
    type Output = VarInfo;

    fn index(&self, var: Var) -> &VarInfo {
        &self.vars[var.index()]
    }
}

impl IndexMut<Var> for Vars {
    fn index_mut(&mut self, var: Var) -> &mut VarInfo {
        &mut self.vars[var.index()]
    }
}

/// A parameter of a [`Function`].
#[derive(Clone, Copy, Debug)]
pub struct Param {
    /// The variable that holds it.
    pub var: Var,
    /// Whether it has a derivative.
    pub active: bool,
}

/// A function in the IR.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its variables.
    pub vars: Vars,
    /// Its parameters, in order.
    pub params: Vec<Param>,
    /// The variable that the body stores the result in, once on every path. The body does not declare it.
    pub result: Var,
    /// Its statements.
    pub body: Block,
    /// Whether its caller may be able to run it again, which a joint sweep that speculates needs.
    pub may_repeat: bool,
}
