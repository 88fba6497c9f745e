//! Expressions: the choice between lowering one and leaving it to rustc, and the forms that build values.

use paladium_ir::{Atom, Expr, Kind, Shape, Step, Storage, Ty};
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::Visit;

use super::scope::Key;
use super::value::{Range, Val};
use super::{Fail, Hint, Lowerer, Res, refuse_at};
use crate::written::{self, Written};

pub type List = Punctuated<syn::Expr, syn::Token![,]>;

impl Lowerer {
    /// Lowers an expression. It fails only by diverging: a refusal is recorded, and gives [`Val::Poison`].
    pub(super) fn expr(&mut self, expr: &syn::Expr, hint: Hint) -> Res<Val> {
        let outer = std::mem::replace(&mut self.span, anchor(expr));
        let levels = if matches!(expr, syn::Expr::Call(_) | syn::Expr::MethodCall(_)) { 2 } else { 1 };
        let result = self.deeper(levels, |this| this.lower_or_leave(expr, hint));
        self.span = outer;
        if let Ok(val) = &result
            && super::record::makes_record(expr)
        {
            let ty = self.type_behind(val);
            self.note_record(ty);
        }
        if let Ok(val) = &result {
            self.note_foreign(expr, val);
        }
        self.recover(result)
    }

    fn lower_or_leave(&mut self, expr: &syn::Expr, hint: Hint) -> Res<Val> {
        let is_followed =
            self.hindsight.follows_closures && self.is_symbolic(expr) || self.is_for_gpu && iterates(expr);
        if is_risky(expr, hint) && !self.is_field_call(expr) && !is_followed {
            let scan = self.scan(expr);
            if scan.is_foreign && !scan.is_stuck() && self.is_passive(&scan) {
                return self.verbatim(expr, scan);
            }
        }
        let (statements, errors, span) = (self.block.len(), self.errors.len(), self.span);
        let result = self.structured(expr, hint);
        let refused = matches!(result, Err(Fail::Refused(_)));
        if refused || self.errors.len() > errors {
            let scan = self.scan(expr);
            let is_passive = self.is_passive(&scan);
            if is_passive {
                self.hindsight.host_iterators.extend(scan.iterators.iter().flatten().cloned());
            }
            // Only rustc can tell whether an opaque value holds a float.
            if !scan.is_stuck() && (is_passive || refused && self.errors.len() == errors && self.may_be_passive(&scan))
            {
                self.block.truncate(statements);
                self.errors.truncate(errors);
                self.span = span;
                return self.verbatim(expr, scan);
            }
        }
        result
    }

    fn structured(&mut self, expr: &syn::Expr, hint: Hint) -> Res<Val> {
        use syn::Expr as E;
        match expr {
            E::Paren(syn::ExprParen { expr, .. }) | E::Group(syn::ExprGroup { expr, .. }) => self.expr(expr, hint),
            E::Lit(literal) => self.literal(&literal.lit),
            E::Path(path) => self.path(path),
            E::Field(_) | E::Index(_) | E::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), .. }) => {
                self.place_expr(expr, hint)
            }
            E::Reference(reference) => self.reference(reference, hint),
            E::Unary(unary) => self.unary(unary, hint),
            E::Binary(binary) => self.binary(binary, hint),
            E::Cast(cast) => self.cast(cast),
            E::Assign(assign) => {
                let right = match *assign.left {
                    E::Struct(_) => self.place_expr(&assign.right, Hint::None),
                    _ => self.operand(&assign.right, Hint::None),
                }?;
                self.assign(&assign.left, right).map(|()| Val::UNIT)
            }
            E::Tuple(tuple) if hint == Hint::Return && self.outcome.aux => self.with_extra(tuple),
            E::Tuple(tuple) => {
                self.operands(&tuple.elems, |this, at| this.hint_inside(hint, Step::Field(at))).map(Val::Tuple)
            }
            E::Array(array) => self.list(Shape::Array, &array.elems, hint),
            E::Repeat(repeat) => self.repeat(repeat, Shape::Array, hint),
            E::Range(range) => self.range(range),
            E::Block(block) => self.block_expr(block.label.as_ref(), &block.block, hint),
            E::Unsafe(block) => refuse_at(
                block.unsafe_token,
                "Paladium cannot follow a derivative through `unsafe` code; index the slice in safe code",
            ),
            E::If(branch) => self.branch(branch, hint),
            E::Match(matched) => self.matched(matched, hint),
            E::ForLoop(each) => self.for_loop(each),
            E::While(syn::ExprWhile { attrs, .. }) | E::Loop(syn::ExprLoop { attrs, .. })
                if let Some(attribute) = crate::checkpoint::find(attrs) =>
            {
                refuse_at(attribute, crate::checkpoint::NO_COUNT)
            }
            E::While(repeated) => {
                self.repeat_while(repeated.label.as_ref(), Some(&repeated.cond), &repeated.body, Hint::Type(Ty::UNIT))
            }
            E::Loop(repeated) => self.repeat_while(repeated.label.as_ref(), None, &repeated.body, hint),
            E::Break(jump) => self.break_loop(jump),
            E::Continue(jump) => self.continue_loop(jump),
            E::Return(jump) => self.early_return(jump.expr.as_deref()),
            E::Try(tried) => self.question_mark(&tried.expr),
            E::Closure(closure) => self.closure(closure),
            E::Call(call) => self.call(call, hint),
            E::MethodCall(call) => self.method_call(call, hint),
            E::Macro(invocation) => self.macro_call(&invocation.mac, hint),
            E::Struct(literal) => self.struct_literal(literal),
            E::Async(block) => refuse_at(
                block.async_token,
                "Paladium cannot follow a derivative into an `async` block; give it `stop_gradient(..)` of the value",
            ),
            E::RawAddr(_) => refuse_at(expr, POINTER),
            _ => refuse_at(
                expr,
                "Paladium cannot differentiate this kind of expression; compute the differentiated value outside it",
            ),
        }
    }

    /// Lowers an expression, and reads it at once.
    pub(super) fn operand(&mut self, expr: &syn::Expr, hint: Hint) -> Res<Val> {
        let val = self.expr(expr, hint)?;
        self.settle(val)
    }

    /// Lowers each expression in turn, all of them even if one is refused.
    pub(super) fn operands(&mut self, exprs: &List, hint: impl Fn(&Self, usize) -> Hint) -> Res<Vec<Val>> {
        let mut vals = Vec::new();
        for (at, expr) in exprs.iter().enumerate() {
            match self.operand(expr, hint(self, at)) {
                Err(Fail::Diverged) => return Err(Fail::Diverged),
                val => vals.push(val),
            }
        }
        vals.into_iter().collect()
    }

    fn literal(&mut self, literal: &syn::Lit) -> Res<Val> {
        let (digits, suffix, is_float) = match literal {
            syn::Lit::Bool(value) => return Ok(Val::Atom(Atom::Bool(value.value))),
            syn::Lit::Int(value) => (value.base10_digits(), value.suffix(), value.suffix().starts_with('f')),
            syn::Lit::Float(value) => (value.base10_digits(), value.suffix(), true),
            _ => return self.refuse("this is not a number"),
        };
        let ty = match syn::parse_str(suffix) {
            Ok(suffix) => self.written(&suffix),
            Err(_) => self.fresh(if is_float { Kind::Float } else { Kind::Int }),
        };
        self.host.literal_types.push(ty);
        let atom = if is_float {
            digits.parse().ok().filter(|value: &f64| value.is_finite()).map(|value| Atom::float(value, ty))
        } else {
            digits.parse().ok().map(|value| Atom::Int(value, ty))
        };
        atom.map_or_else(|| self.refuse("this number is out of range"), |atom| Ok(Val::Atom(atom)))
    }

    fn path(&mut self, path: &syn::ExprPath) -> Res<Val> {
        let names: Vec<String> = path.path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        if let Some(val) = path.path.get_ident().and_then(|ident| self.scope.get(&Key::of(ident))) {
            return Ok(val.clone());
        }
        if let Some(only) = path.path.segments.first().filter(|_| names.len() == 1)
            && let Some(mut full) = self.imported(&only.ident)
        {
            full.path.segments.last_mut().into_iter().for_each(|last| last.arguments = only.arguments.clone());
            return self.path(&full);
        }
        let is_constant = |name: &str| !name.chars().any(char::is_lowercase);
        let ty = match names[..] {
            ["None"] | [.., "Option", "None"] => return Ok(self.none(path)),
            [name] => self.constants.get(name).copied(),
            [.., owner @ ("f32" | "f64"), "consts", _] => Some(if owner == "f32" { Ty::F32 } else { Ty::F64 }),
            [.., owner, name]
                if is_constant(name)
                    && !name.contains("DIGITS")
                    && !name.contains("_EXP")
                    && !matches!(name, "BITS" | "RADIX") =>
            {
                written::number(owner).and_then(|_| syn::parse_str(owner).ok()).map(|owner| self.written(&owner))
            }
            _ => None,
        };
        Ok(match ty {
            Some(ty) => self.constant(path, ty).into(),
            None => Val::Path(path.clone().into()),
        })
    }

    /// `[a, b]` or `vec![a, b]`.
    pub(super) fn list(&mut self, shape: Shape, exprs: &List, hint: Hint) -> Res<Val> {
        let inner = self.hint_inside(hint, Step::Index(Atom::index(0)));
        let vals = self.operands(exprs, |_, _| inner).and_then(|vals| self.as_slices_if_any(vals))?;
        let kinds: Vec<_> = vals.iter().map(|val| self.kind_behind(val)).collect();
        // Items of unknown types may have to coerce to one another, which only works in the literal itself.
        let is_unknown =
            |(kind, val): (&Option<Kind>, &Val)| *kind == Some(Kind::Opaque) || matches!(val, Val::Closure(_));
        if kinds.iter().zip(&vals).all(is_unknown) && !vals.is_empty() && !self.any_active(&vals) {
            self.leave_if_passive(&syn::parse_quote!([#exprs]))?;
        }
        let has_floats =
            kinds.iter().zip(&vals).any(|(kind, val)| *kind == Some(Kind::Float) && self.reference_kind(val).is_none());
        let item = self.fresh(if has_floats { Kind::Float } else { Kind::Opaque });
        let parts = vals.into_iter().map(|val| self.stored(item, val)).collect::<Res<Vec<_>>>()?;
        let storage = match shape {
            Shape::Array => Storage::Array(Some(self.host.intern(proc_macro2::Literal::usize_unsuffixed(parts.len())))),
            _ => Storage::Vec,
        };
        let ty = self.fresh(Kind::Seq(item, storage));
        Ok(self.define(ty, Expr::Build(shape, parts)).into())
    }

    /// If one of the items of a list is a slice, the references to arrays and `Vec`s among them coerce to slices.
    fn as_slices_if_any(&mut self, vals: Vec<Val>) -> Res<Vec<Val>> {
        if !vals.iter().any(|val| matches!(self.kind_behind(val), Some(Kind::Seq(_, Storage::Slice)))) {
            return Ok(vals);
        }
        let coerced = |val: Val| match (self.reference_kind(&val), self.kind_behind(&val)) {
            (Some(by), Some(Kind::Seq(_, Storage::Array(_) | Storage::Vec))) => {
                Ok(Val::Ref(self.whole_span(self.peel(val))?, by))
            }
            _ => Ok(val),
        };
        vals.into_iter().map(coerced).collect()
    }

    /// `[a; n]` or `vec![a; n]`.
    pub(super) fn repeat(&mut self, repeat: &syn::ExprRepeat, shape: Shape, hint: Hint) -> Res<Val> {
        let item = self.expr(&repeat.expr, self.hint_inside(hint, Step::Index(Atom::index(0))))?;
        if matches!(item, Val::Path(_)) && shape == Shape::Array || matches!(&*repeat.expr, syn::Expr::Const(_)) {
            return self.refuse("a constant is repeated by rustc");
        }
        let item = self.atom(item)?;
        let (storage, len) = if shape == Shape::Array {
            let len =
                (!matches!(*repeat.len, syn::Expr::Infer(_))).then(|| self.host.intern(repeat.len.to_token_stream()));
            (Storage::Array(len), None)
        } else {
            let len = self.expr(&repeat.len, Hint::Type(Ty::USIZE))?;
            (Storage::Vec, Some(self.usize(len)?))
        };
        let ty = self.fresh(Kind::Seq(self.vars.atom_ty(item), storage));
        Ok(self.define(ty, Expr::Repeat(item, len)).into())
    }

    fn range(&mut self, range: &syn::ExprRange) -> Res<Val> {
        let ty = self.fresh(Kind::Int);
        let mut bounds = [None; 2];
        for (bound, expr) in bounds.iter_mut().zip([&range.start, &range.end]) {
            let Some(expr) = expr else { continue };
            let val = self.expr(expr, Hint::Type(ty))?;
            let is_text = matches!(&**expr, syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Char(_), .. }));
            if is_text || self.kind_behind(&val) == Some(Kind::Float) {
                return self.refuse("a range of differentiated floats cannot be used; compare with its bounds");
            }
            *bound = Some(self.scalar(val, ty)?);
        }
        Ok(Val::Range(Range {
            start: bounds[0],
            end: bounds[1],
            inclusive: matches!(range.limits, syn::RangeLimits::Closed(_)),
        }))
    }

    fn cast(&mut self, cast: &syn::ExprCast) -> Res<Val> {
        let val = self.expr(&cast.expr, Hint::None)?;
        let target = self.written(&cast.ty);
        let is_active = self.is_active(&val);
        self.note_cast(&val);
        match (Written::of(&cast.ty), self.kind_behind(&val)) {
            (Written::Other(syn::Type::Ptr(_)), _) => refuse_at(&cast.ty, POINTER),
            (Written::Ref(..), _) if is_active => Ok(val),
            (
                Written::Float(_) | Written::Int(_) | Written::Other(_) | Written::Inferred,
                Some(Kind::Float | Kind::Int | Kind::Bool | Kind::Opaque),
            ) if is_active || self.vars.types.is_scalar(target) && self.kind_behind(&val) != Some(Kind::Opaque) => {
                if self.vars.types.is_opaque(target) {
                    let float = self.fresh(Kind::Float);
                    self.vars.types.unify(target, float);
                }
                self.convert(val, target)
            }
            _ if is_active => self.refuse("this cast would lose a derivative; cast each float by itself"),
            _ => {
                let ty = &cast.ty;
                Ok(self
                    .host_value(
                        target,
                        paladium_ir::Effect::Contained,
                        &[val],
                        |parts| quote::quote!(#(#parts)* as #ty),
                    )?
                    .into())
            }
        }
    }

    /// A number as another type of number.
    pub(super) fn convert(&mut self, val: Val, target: Ty) -> Res<Val> {
        let source = self.peel(val);
        let source = self.atom(source)?;
        Ok(self.define(target, Expr::Cast(source)).into())
    }
}

const POINTER: &str = "Paladium cannot follow a derivative through a raw pointer; use a reference or an index";

/// The token that best stands for `expr` in a message.
fn anchor(expr: &syn::Expr) -> proc_macro2::Span {
    match expr {
        syn::Expr::MethodCall(call) => call.method.span(),
        syn::Expr::Binary(binary) => binary.op.span(),
        syn::Expr::Assign(assign) => assign.eq_token.span,
        syn::Expr::Try(tried) => tried.question_token.span,
        syn::Expr::Block(block) => block.block.brace_token.span.open(),
        syn::Expr::If(branch) => branch.if_token.span,
        syn::Expr::Match(matched) => matched.match_token.span,
        syn::Expr::ForLoop(each) => each.for_token.span,
        syn::Expr::While(repeated) => repeated.while_token.span,
        syn::Expr::Loop(repeated) => repeated.loop_token.span,
        syn::Expr::Call(call) => call.func.span(),
        syn::Expr::Paren(inner) => inner.paren_token.span.open(),
        _ => expr.span(),
    }
}

/// Whether `expr` has a closure or an iterator in it.
fn iterates(expr: &syn::Expr) -> bool {
    struct Finder(bool);
    impl Visit<'_> for Finder {
        fn visit_expr(&mut self, expr: &syn::Expr) {
            self.0 |= matches!(expr, syn::Expr::Closure(_) | syn::Expr::ForLoop(_))
                || matches!(expr, syn::Expr::MethodCall(call) if call.method == "iter");
            if !self.0 {
                syn::visit::visit_expr(self, expr);
            }
        }
    }
    let mut finder = Finder(false);
    finder.visit_expr(expr);
    finder.0
}

/// Whether taking `expr` apart could change its temporaries or its inference, if it has parts of unknown types.
fn is_risky(expr: &syn::Expr, hint: Hint) -> bool {
    use syn::Expr as E;
    fn starts_with_call(expr: &E) -> bool {
        match expr {
            E::Field(syn::ExprField { base: expr, .. })
            | E::Index(syn::ExprIndex { expr, .. })
            | E::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), expr, .. })
            | E::Paren(syn::ExprParen { expr, .. }) => starts_with_call(expr),
            _ => matches!(expr, E::Call(_) | E::MethodCall(_) | E::Macro(_)),
        }
    }
    match expr {
        E::If(_) | E::Match(_) | E::Block(_) | E::Unsafe(_) | E::Loop(_) | E::While(_) | E::ForLoop(_) => true,
        E::MethodCall(call) => hint != Hint::Iterator && call.method != "unwrap",
        E::Field(_) | E::Index(_) | E::Unary(_) => starts_with_call(expr),
        E::Reference(syn::ExprReference { expr, .. }) | E::Assign(syn::ExprAssign { left: expr, .. }) => {
            starts_with_call(expr)
        }
        _ => false,
    }
}
