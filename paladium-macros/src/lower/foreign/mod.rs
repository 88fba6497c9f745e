//! Values that look like those of `ndarray`, `nalgebra`, `glam` or `num-complex`.
//!
//! Their rules are found by rustc, as any type's are. Names only keep such a value from being taken for a float or a
//! standard sequence. A wrong guess does not compile; it never gives a wrong derivative.

mod library;
mod writes;

use paladium_ir::rules::Prim;
use paladium_ir::{Kind, Name, Step, Storage, Ty};
use quote::{quote, quote_spanned};
use syn::Expr;

use super::method::Method;
use super::scope::Key;
use super::value::Val;
use super::{Hint, Lowerer, Res};
use crate::host::INPUTS;
use crate::written::{is_one_of, last_segment, trait_names};

/// Whether any of those crates has its feature on.
const IS_ENABLED: bool = cfg!(feature = "foreign");

/// The types, without a `D` in front or their sizes behind.
const TYPES: &str = "Array ArcArray CowArray ArrayView ArrayRef Complex UnitComplex Mat Quat Matrix SMatrix MatrixView \
    Vector SVector VectorView RowVector Point Translation Rotation Quaternion UnitQuaternion Isometry IsometryMatrix Unit";

/// Methods that give such a value, unless they are called on a type of the user's.
const MAKERS: &str = "t view slice row column mapv sum_axis insert_axis index_axis transpose component_mul cross conj";

/// Methods that give a view of their receiver.
const VIEWERS: &str =
    "t view slice row column rows columns fixed_rows fixed_columns fixed_view index_axis diag broadcast";

/// Functions that give such a value if they are given one.
const KEEPERS: &str = "matmul bmm addmm conv2d max_pool2d batch_norm relu sigmoid softmax log_softmax stop_gradient";

/// Methods that give one inside an `Option` or a `Result`.
const FALLIBLE: &str =
    "try_inverse try_normalize cholesky mean_axis into_shape_with_order to_shape broadcast from_shape_vec";

/// Methods of theirs that give a number or a standard type.
const LEAVERS: &str = "sum mean norm norm_sqr norm_squared magnitude magnitude_squared length length_squared distance \
    distance_squared arg angle trace determinant len nrows ncols dim shape iter into_iter to_vec to_array as_slice";

/// The methods that mean for such a value what they do for a standard sequence.
pub const AS_STANDARD: &str = "iter iter_mut into_iter to_vec is_empty fill";

/// Those that mean something else.
pub const NOT_STANDARD: &str = "to_owned as_slice extend truncate push flatten";

/// Whether a type has such a name, and is not known to be the user's.
pub fn is_type(name: &str) -> bool {
    let stem = name.split(|letter: char| letter.is_ascii_digit()).next().unwrap_or_default();
    let is_listed = |stem: &str| is_one_of(TYPES, stem) || stem == "Vec" && !name.ends_with("Vec");
    [Some(stem), stem.strip_prefix('D'), stem.strip_suffix('D')].into_iter().flatten().any(is_listed)
        && crate::census::record(name).is_none()
}

/// Whether `path` has the name of one of `glam`'s free functions, and is not known to be the user's.
pub fn is_glam_function(path: &syn::Path) -> bool {
    const NAMES: &str = "vec2 vec3 vec3a vec4 mat2 mat3 mat3a mat4 quat dvec2 dvec3 dvec4 dmat2 dmat3 dmat4 dquat";
    let is_listed = |name: String| is_one_of(NAMES, &name) && !crate::census::has_function(&name);
    IS_ENABLED && path.segments.last().is_some_and(|last| is_listed(last.ident.to_string()))
}

impl Lowerer {
    fn written_name(&self, ty: Ty) -> Option<String> {
        let Some(Name::Host(name)) = self.vars.types.name(ty) else { return None };
        Some(last_segment(&syn::parse2(self.host.get(name).clone()).ok()?)?.0)
    }

    pub(super) fn is_foreign_type(&self, ty: Ty) -> bool {
        let types = &self.vars.types;
        IS_ENABLED
            && types.is_opaque(ty)
            && (self.evidence.foreign.iter().any(|&foreign| types.resolve(foreign) == types.resolve(ty))
                || self.written_name(ty).is_some_and(|name| is_type(&name)))
    }

    /// Whether `ty` is known to be a standard type or a struct of the user's.
    fn is_users(&self, ty: Ty) -> bool {
        let is_derived = self.written_name(ty).is_some_and(|name| crate::census::record(&name).is_some());
        !self.vars.types.is_opaque(ty) || is_derived || self.is_record_type(ty) && !self.is_foreign_type(ty)
    }

    /// Whether `val` looks like such a value, or a reference to one.
    pub(super) fn is_foreign(&mut self, val: &Val) -> bool {
        if let Val::Path(path) = val {
            return IS_ENABLED && has_owner(path);
        }
        let ty = self.type_behind(val);
        self.is_foreign_type(ty)
    }

    /// Notes whether `val`, which `expr` gave, looks like one.
    pub(super) fn note_foreign(&mut self, expr: &Expr, val: &Val) {
        if IS_ENABLED && !matches!(expr, Expr::Path(_)) && self.gives_foreign(expr, false) {
            let ty = self.type_behind(val);
            self.evidence.foreign.push(ty);
            self.evidence.with_axes.extend(builds_axes(expr).then_some(ty));
        }
        if let (true, Expr::MethodCall(call), Val::Place(place)) = (IS_ENABLED, expr, val) {
            self.vars[place.root].is_view |= is_one_of(VIEWERS, &call.method.to_string());
        }
    }

    /// Whether `expr` does, once it `is_unwrapped`.
    fn gives_foreign(&mut self, expr: &Expr, is_unwrapped: bool) -> bool {
        match expr {
            Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Group(syn::ExprGroup { expr, .. })
            | Expr::Reference(syn::ExprReference { expr, .. })
            | Expr::Unary(syn::ExprUnary { expr, .. }) => self.gives_foreign(expr, false),
            Expr::Macro(invocation) => self.foreign_macro(&invocation.mac).is_some(),
            Expr::Try(tried) => self.gives_foreign(&tried.expr, true),
            Expr::Binary(binary) => self.gives_foreign(&binary.left, false) || self.gives_foreign(&binary.right, false),
            Expr::Path(path) => match path.path.get_ident().and_then(|name| self.scope.get(&Key::of(name)).cloned()) {
                Some(val) => self.is_foreign(&val),
                None => has_owner(path),
            },
            Expr::Index(index) if let Expr::Path(path) = &*index.expr => {
                let sequence = path.path.get_ident().and_then(|name| self.scope.get(&Key::of(name)).cloned());
                let kind = sequence.and_then(|sequence| self.kind_behind(&sequence));
                matches!(kind, Some(Kind::Seq(item, _)) if self.is_foreign_type(item))
            }
            Expr::Field(_) => self.type_of_field(expr).is_some_and(|ty| self.is_foreign_type(ty)),
            Expr::MethodCall(call) => match call.method.to_string().as_str() {
                "unwrap" | "expect" => self.gives_foreign(&call.receiver, true),
                "dot" if self.has_field() => false,
                name if is_one_of(FALLIBLE, name) => is_unwrapped,
                name if is_one_of(MAKERS, name) => {
                    !self.type_of_field(&call.receiver).is_some_and(|ty| self.is_users(ty))
                }
                name => !is_one_of(LEAVERS, name) && self.gives_foreign(&call.receiver, false),
            },
            Expr::Call(call) if let Expr::Path(path) = &*call.func => {
                let name = path.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
                has_owner(path) && (is_unwrapped || !is_one_of(FALLIBLE, &name))
                    || is_glam_function(&path.path)
                    || is_one_of("arr1 arr2", &name)
                    || is_one_of(KEEPERS, &name) && call.args.iter().any(|arg| self.gives_foreign(arg, false))
            }
            _ => false,
        }
    }

    /// The type of a variable or of a field of one, as far as it is known.
    fn type_of_field(&mut self, expr: &Expr) -> Option<Ty> {
        match expr {
            Expr::Path(path) => {
                let val = self.scope.get(&Key::of(path.path.get_ident()?)).cloned()?;
                Some(self.type_behind(&val))
            }
            Expr::Field(syn::ExprField { base, member: syn::Member::Named(name), .. }) => {
                let (base, step) = (self.type_of_field(base)?, Step::Member(self.host.intern(name)));
                Some(self.vars.types.project(base, &step))
            }
            _ => None,
        }
    }

    /// Whether a method is taken not to change its receiver. A view of one that it might would borrow it mutably.
    pub(super) fn foreign_only_reads(&mut self, receiver: &Val, name: &str, hint: Hint) -> bool {
        let ty = self.type_behind(receiver);
        hint != Hint::Type(Ty::UNIT)
            && (IS_ENABLED && is_one_of(MAKERS, name) && !self.is_users(ty) || self.is_foreign_type(ty))
    }

    /// Whether the function is generic over one of `nalgebra`'s fields.
    fn has_field(&self) -> bool {
        let bounds = crate::generics::bounds(&self.own_generics).into_iter().map(|(_, bound)| bound);
        IS_ENABLED && trait_names(bounds).any(|name| name.ends_with("RealField"))
    }

    /// Whether `expr` may call a method of such a field. rustc could not choose it over that of `Float`, which the
    /// derivatives also ask for, so it must become a primitive.
    pub(super) fn is_field_call(&self, expr: &Expr) -> bool {
        matches!(expr, Expr::MethodCall(call) if self.is_field_method(&call.method.to_string(), call.args.len()))
    }

    fn is_field_method(&self, name: &str, args: usize) -> bool {
        Prim::from_method(name).is_some_and(|prim| prim.arity() == args + 1) && self.has_field()
    }

    /// The expression that one of their macros stands for.
    pub(super) fn foreign_macro(&self, mac: &syn::Macro) -> Option<Expr> {
        IS_ENABLED.then(|| library::expansion(&self.rt, mac)).flatten()
    }

    /// Lowers a constructor that no rule can stand for.
    pub(super) fn foreign_constructor(
        &mut self,
        (path, name): (&syn::ExprPath, &str),
        args: &[Val],
        hint: Hint,
    ) -> Res<Option<Val>> {
        let is_theirs = has_owner(path) || is_one_of("arr1 arr2", name) && !crate::census::has_function(name);
        let code = (IS_ENABLED && is_theirs).then(|| library::constructor(&self.rt, path, name, args.len()));
        let Some(code) = code.flatten() else { return Ok(None) };
        let built = self.inline_library(code, args.to_vec(), hint)?;
        self.demand_array(&built)?;
        Ok(Some(built))
    }

    /// Has rustc check that `val` is an array or a matrix of theirs, since a namesake's methods may do anything.
    fn demand_array(&mut self, val: &Val) -> Res<()> {
        let (place, hole) = (self.place(self.peel(val.clone()))?, INPUTS.ident(0, self.span));
        self.check(quote_spanned!(self.span=> #hole.paladium_is_ndarray_or_nalgebra()), place);
        Ok(())
    }

    /// Lowers a method that no rule can stand for.
    pub(super) fn foreign_method(&mut self, receiver: &Val, method: &Method) -> Res<Option<Val>> {
        let ty = self.type_behind(receiver);
        if !IS_ENABLED || self.kind_behind(receiver) != Some(Kind::Opaque) || self.is_users(ty) {
            return Ok(None);
        }
        if let Some(code) = library::method(&self.rt, &method.name, method.args.len())
            && self.is_foreign(receiver)
            && (self.is_active(receiver) || self.any_active(&method.args))
            // On a matrix of the user's, these are more often counts.
            && (!is_one_of("rows columns", &method.name) || method.hint == Hint::Iterator || self.has_axes(receiver))
        {
            self.demand_array(receiver)?;
            if method.name == "assign" {
                self.note_record(ty);
            }
            return self.library_method(Some(code), receiver, method);
        }
        let is_other = match method.name.as_str() {
            "abs" => self.is_foreign(receiver),
            "min" | "max" | "clamp" => method.args.iter().any(|arg| self.kind_behind(arg) == Some(Kind::Int)),
            _ => false,
        };
        if !is_other && self.is_field_method(&method.name, method.args.len()) {
            return self.float_method(receiver, method);
        }
        self.elementwise_method(receiver, method)
    }

    /// The methods that visit each element. They work on a `Vec` of the elements, where a closure can be inlined.
    fn elementwise_method(&mut self, receiver: &Val, method: &Method) -> Res<Option<Val>> {
        let is_active = self.is_active(receiver);
        match (method.name.as_str(), method.args.as_slice()) {
            (name @ ("mapv" | "mapv_into" | "map"), [function])
                if (name != "map" || self.is_foreign(receiver) && !matches!(receiver, Val::Path(_)))
                    && (is_active || self.is_active(function)) =>
            {
                let parts =
                    self.inline_library(quote!(|array| array.paladium_parts()), vec![receiver.clone()], Hint::None)?;
                let (parts, item) =
                    (self.place(parts)?, self.fresh(if is_active { Kind::Float } else { Kind::Opaque }));
                let fields = vec![self.fresh(Kind::Seq(item, Storage::Vec)), self.fresh(Kind::Opaque)];
                let ty = self.fresh(Kind::Tuple(fields));
                self.vars.types.unify(self.vars.place_ty(&parts), ty);
                let takes_reference =
                    matches!(function, Val::Closure(closure) if closure.code.inputs.iter().any(is_reference));
                let item = if takes_reference { quote!(&items[at]) } else { quote!(items[at]) };
                let code = quote!(|items, layout, f| {
                    let results: Vec<_> = (0..items.len()).map(|at| f(#item)).collect();
                    layout.paladium_fill(results)
                });
                let [items, layout] = [0, 1].map(|at| self.settle(Val::Place(parts.then(Step::Field(at)))));
                self.inline_library(code, vec![items?, layout?, function.clone()], method.hint).map(Some)
            }
            ("iter", []) if is_active && self.has_axes(receiver) => {
                let code = quote!(|array| {
                    let items: Vec<_> = array.paladium_items();
                    items.iter()
                });
                self.inline_library(code, vec![receiver.clone()], method.hint).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Whether `val` is written or built as an array that one number does not index.
    fn has_axes(&mut self, val: &Val) -> bool {
        let ty = self.type_behind(val);
        let types = &self.vars.types;
        self.written_name(ty).is_some_and(|name| names_axes(&name))
            || self.evidence.with_axes.iter().any(|&built| types.resolve(built) == types.resolve(ty))
    }
}

fn names_axes(name: &str) -> bool {
    is_type(name) && name.contains("Array") && !name.ends_with('1')
}

/// Whether `expr` is a constructor of an array that one number may not index.
fn builds_axes(expr: &Expr) -> bool {
    match expr {
        Expr::MethodCall(call) => is_one_of("unwrap expect", &call.method.to_string()) && builds_axes(&call.receiver),
        Expr::Try(tried) => builds_axes(&tried.expr),
        Expr::Call(call) if let Expr::Path(path) = &*call.func => {
            path.path.segments.iter().rev().nth(1).is_some_and(|owner| names_axes(&owner.ident.to_string()))
        }
        _ => false,
    }
}

/// Whether `path` names a function or a constant of such a type.
fn has_owner(path: &syn::ExprPath) -> bool {
    path.path.segments.iter().rev().nth(1).is_some_and(|owner| is_type(&owner.ident.to_string()))
}

fn is_reference(pattern: &syn::Pat) -> bool {
    match pattern {
        syn::Pat::Type(typed) => matches!(*typed.ty, syn::Type::Reference(_)),
        _ => matches!(pattern, syn::Pat::Reference(_)),
    }
}
