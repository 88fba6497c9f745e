//! What is known of each value's type, and unification to learn more.
//!
//! A macro sees no types, so knowledge is partial: anything may stay [`Kind::Opaque`], and a scalar may be
//! known as a float without its width.

use std::collections::BTreeSet;

use crate::{Snippet, Step};

/// A handle to a type in [`Types`]. Handles that were unified stand for one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Ty(u32);

impl Ty {
    /// A type of which nothing is known, and nothing can be learnt.
    pub const OPAQUE: Ty = Ty(0);
    /// `bool`.
    pub const BOOL: Ty = Ty(1);
    /// `usize`.
    pub const USIZE: Ty = Ty(2);
    /// `i32`.
    pub const I32: Ty = Ty(3);
    /// `f32`.
    pub const F32: Ty = Ty(4);
    /// `f64`.
    pub const F64: Ty = Ty(5);
    /// `()`.
    pub const UNIT: Ty = Ty(6);

    /// A number that tells this handle from the others.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The shape of a type.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// Not known.
    Opaque,
    /// A floating-point scalar.
    Float,
    /// A primitive integer.
    Int,
    /// `bool`.
    Bool,
    /// A sequence of items.
    Seq(Ty, Storage),
    /// A tuple.
    Tuple(Vec<Ty>),
    /// An `Option` or a `Result`, with its payload.
    Maybe(Ty, Wrapper),
    /// A reference that exists at run time.
    Ref(Ty, Mutability),
}

/// How a sequence is stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    /// `Vec<T>`.
    Vec,
    /// `[T]`.
    Slice,
    /// `[T; N]`, with `N` if it is written anywhere.
    Array(Option<Snippet>),
}

/// The two types that may lack their payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wrapper {
    /// `Option<T>`.
    Option,
    /// `Result<T, E>`. `E` is passive.
    Result,
    /// One of the two.
    Either,
}

/// Whether a reference may write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mutability {
    /// `&`.
    Shared,
    /// `&mut`.
    Mutable,
}

/// How a scalar or opaque type is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Name {
    /// A primitive type, such as `f64`.
    Primitive(&'static str),
    /// An alias, a generic parameter or a type of the user's.
    Host(Snippet),
    /// One of this type for each lane.
    Lanes(Ty),
    /// An item of the slice parameter at this position: a float of this type, which has lanes if the caller's has.
    Item(usize, Ty),
}

#[derive(Clone, Debug)]
struct Node {
    kind: Kind,
    name: Option<Name>,
    /// The fields that an opaque type is known to have, each with its type.
    fields: Vec<(Step, Ty)>,
    parent: Ty,
}

/// The types of one function.
#[derive(Clone, Debug)]
pub struct Types(Vec<Node>);

impl Default for Types {
    fn default() -> Self {
        let mut types = Types(Vec::new());
        types.add(Kind::Opaque);
        types.named(Kind::Bool, Name::Primitive("bool"));
        types.named(Kind::Int, Name::Primitive("usize"));
        types.named(Kind::Int, Name::Primitive("i32"));
        types.named(Kind::Float, Name::Primitive("f32"));
        types.named(Kind::Float, Name::Primitive("f64"));
        types.add(Kind::Tuple(Vec::new()));
        types
    }
}

impl Types {
    /// A new type with no name.
    pub fn add(&mut self, kind: Kind) -> Ty {
        let ty = Ty(self.0.len() as u32);
        self.0.push(Node { kind, name: None, fields: Vec::new(), parent: ty });
        ty
    }

    /// A new type with a name.
    pub fn named(&mut self, kind: Kind, name: Name) -> Ty {
        let ty = self.add(kind);
        self.0[ty.index()].name = Some(name);
        ty
    }

    /// The names that the host program has for float types: aliases and generic parameters.
    pub fn float_names(&self) -> BTreeSet<Snippet> {
        let name = |node: &Node| match self.name(node.parent) {
            Some(Name::Host(name)) if self.is_float(node.parent) => Some(name),
            _ => None,
        };
        self.0.iter().filter_map(name).collect()
    }

    /// Records the type of each of these fields of the opaque type `ty`.
    pub fn set_fields(&mut self, ty: Ty, fields: Vec<(Step, Ty)>) {
        let ty = self.resolve(ty);
        self.0[ty.index()].fields = fields;
    }

    /// The one handle that stands for all that were unified with `ty`.
    pub fn resolve(&self, mut ty: Ty) -> Ty {
        while self.0[ty.index()].parent != ty {
            ty = self.0[ty.index()].parent;
        }
        ty
    }

    /// The shape of `ty`.
    pub fn kind(&self, ty: Ty) -> &Kind {
        &self.0[self.resolve(ty).index()].kind
    }

    /// How `ty` is written, if it is a scalar or opaque and that is known.
    pub fn name(&self, ty: Ty) -> Option<Name> {
        self.0[self.resolve(ty).index()].name
    }

    /// Records that `a` and `b` are one type. A conflict is left for rustc to report.
    pub fn unify(&mut self, a: Ty, b: Ty) {
        let (a, b) = (self.resolve(a), self.resolve(b));
        if a == b || a == Ty::OPAQUE || b == Ty::OPAQUE || self.contains(a, b) || self.contains(b, a) {
            return;
        }
        let kind = match (self.kind(a).clone(), self.kind(b).clone()) {
            (Kind::Opaque, known) | (known, Kind::Opaque) => known,
            (Kind::Seq(x, s), Kind::Seq(y, t)) => {
                self.unify(x, y);
                match (s, t) {
                    (Storage::Array(n), Storage::Array(m)) => Kind::Seq(x, Storage::Array(n.or(m))),
                    _ if s == t => Kind::Seq(x, s),
                    // References to different sequences coerce to one slice type.
                    _ => return,
                }
            }
            (Kind::Tuple(xs), Kind::Tuple(ys)) if xs.len() == ys.len() => {
                xs.iter().zip(ys).for_each(|(&x, y)| self.unify(x, y));
                Kind::Tuple(xs)
            }
            // Whatever coerces to a slice need not be one.
            (Kind::Ref(x, _), Kind::Ref(y, _))
                if self.is_slice(x) && self.is_opaque(y) || self.is_slice(y) && self.is_opaque(x) =>
            {
                return;
            }
            (Kind::Maybe(x, _), Kind::Maybe(y, _)) | (Kind::Ref(x, _), Kind::Ref(y, _)) => {
                return self.unify(x, y);
            }
            (x, y) if x == y => x,
            _ => return,
        };
        let (root, child) = (a.min(b), a.max(b));
        self.0[root.index()].name = match (self.name(root), self.name(child)) {
            (Some(Name::Primitive(_)), Some(Name::Primitive(_))) => return,
            (_, primitive @ Some(Name::Primitive(_))) => primitive,
            (first, second) => first.or(second),
        };
        self.0[root.index()].kind = kind;
        let fields = std::mem::take(&mut self.0[child.index()].fields);
        self.0[root.index()].fields.extend(fields);
        self.0[child.index()].parent = root;
    }

    fn parts(&self, ty: Ty) -> &[Ty] {
        match self.kind(ty) {
            Kind::Seq(part, _) | Kind::Maybe(part, _) | Kind::Ref(part, _) => std::slice::from_ref(part),
            Kind::Tuple(parts) => parts,
            Kind::Opaque | Kind::Float | Kind::Int | Kind::Bool => &[],
        }
    }

    fn contains(&self, outer: Ty, inner: Ty) -> bool {
        self.parts(outer).iter().any(|&part| self.resolve(part) == inner || self.contains(part, inner))
    }

    /// Whether `test` holds of `ty` or of any type inside it.
    pub fn any(&self, ty: Ty, test: &impl Fn(&Kind) -> bool) -> bool {
        test(self.kind(ty)) || self.parts(ty).iter().any(|&part| self.any(part, test))
    }

    /// `ty` without its outer references.
    pub fn referent(&self, ty: Ty) -> Ty {
        match self.kind(ty) {
            Kind::Ref(target, _) => self.referent(*target),
            _ => ty,
        }
    }

    /// The type that `step` leads to. A span keeps the type of its sequence.
    pub fn project(&self, ty: Ty, step: &Step) -> Ty {
        if let (Step::Deref, Kind::Ref(target, _)) = (step, self.kind(ty)) {
            return *target;
        }
        if let (Step::Index(_), Some(Name::Lanes(item))) = (step, self.name(ty)) {
            return item;
        }
        match (step, self.kind(self.referent(ty))) {
            (Step::Index(_), Kind::Seq(part, _)) | (Step::Payload, Kind::Maybe(part, _)) => *part,
            (Step::Span { .. }, Kind::Seq(..)) => self.referent(ty),
            (Step::Field(at), Kind::Tuple(parts)) => parts.get(*at).copied().unwrap_or(Ty::OPAQUE),
            (_, Kind::Opaque) => {
                let fields = &self.0[self.resolve(self.referent(ty)).index()].fields;
                fields.iter().find(|(field, _)| field == step).map_or(Ty::OPAQUE, |&(_, ty)| ty)
            }
            _ => Ty::OPAQUE,
        }
    }

    /// Whether `ty` is a float.
    pub fn is_float(&self, ty: Ty) -> bool {
        *self.kind(ty) == Kind::Float
    }

    /// Whether `ty` is `[T]`.
    pub fn is_slice(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), Kind::Seq(_, Storage::Slice))
    }

    /// Whether `ty` is opaque.
    pub fn is_opaque(&self, ty: Ty) -> bool {
        *self.kind(ty) == Kind::Opaque
    }

    /// Whether `ty` is a float, an integer or `bool`: what the tape can hold.
    pub fn is_scalar(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), Kind::Float | Kind::Int | Kind::Bool)
    }

    /// Whether `ty` surely holds no float, and so never a derivative.
    pub fn is_discrete(&self, ty: Ty) -> bool {
        !self.any(ty, &|kind| matches!(kind, Kind::Float | Kind::Opaque))
    }

    /// Whether using a `ty` by value surely leaves it in place.
    pub fn is_copy(&self, ty: Ty) -> bool {
        match self.kind(ty) {
            Kind::Float | Kind::Int | Kind::Bool | Kind::Ref(_, Mutability::Shared) => true,
            Kind::Seq(_, Storage::Array(_)) | Kind::Tuple(_) | Kind::Maybe(_, Wrapper::Option) => {
                self.parts(ty).iter().all(|&part| self.is_copy(part))
            }
            _ => false,
        }
    }

    /// Whether a `ty` may hold a borrow of something else.
    pub fn may_borrow(&self, ty: Ty) -> bool {
        self.any(ty, &|kind| matches!(kind, Kind::Opaque | Kind::Ref(..)))
    }
}
