//! Closures and functions that are passed to a callee, and closures that a callee returns.

use std::rc::Rc;

use paladium_ir::rules::Prim;
use paladium_ir::{Effect, Foreign, Kind, Stmt};
use quote::{ToTokens, format_ident, quote};
use syn::parse_quote;

use super::closure::{Closure, Role};
use super::scope::{Key, Scope};
use super::value::Val;
use super::{Hint, Lowerer, Res};
use crate::callback::{self, Callback, Shape};
use crate::hidden;
use crate::host::{Passed, Target, locate, private_ident};

/// What is known of the parameter that a closure is passed to.
#[derive(Clone)]
pub enum Expected {
    Unknown,
    /// Its callee is not differentiable, or takes no closure with a derivative there.
    Plain,
    Closure(Box<Callback>),
}

/// A closure as an argument.
pub struct Argument {
    pub code: Foreign,
    pub passed: Passed,
    /// Its body, if it is written here.
    pub closure: Option<paladium_ir::Closure>,
}

/// `count` names for the parameters of a closure of the compiler's own.
fn names(count: usize) -> Vec<syn::Ident> {
    (0..count).map(|at| private_ident(&format!("arg{at}"))).collect()
}

impl Lowerer {
    /// What the function at `path` says of its closures, if it is known to say anything or nothing.
    pub(super) fn shape_of(&self, path: &syn::Path) -> Option<Option<Shape>> {
        let declared = self.host.items.iter().find_map(|item| match item {
            syn::Item::Fn(function) if path.segments.len() == 1 && path.segments[0].ident == function.sig.ident => {
                Some(function)
            }
            _ => None,
        });
        let Some(mut function) = declared.cloned() else { return self.answers.of(path).map(Shape::from_text) };
        let is_annotated = function
            .attrs
            .iter()
            .any(|attribute| crate::host::words(attribute.path()).contains(&"differentiable".into()));
        callback::open_pointers(&mut function, &self.rt);
        Some(
            Shape::of(&function.sig, Vec::new())
                .filter(|_| is_annotated)
                .and_then(|shape| Shape::from_text(&shape.to_text())),
        )
    }

    /// What `target` takes at each of `count` positions.
    pub(super) fn expected(&self, target: &Target, count: usize) -> Vec<Expected> {
        let shape = match target {
            Target::Function(path) => self.shape_of(path),
            Target::Associated { .. } | Target::Method { .. } => None,
            Target::Callback(..) | Target::Nested { .. } | Target::Operator { .. } => Some(None),
        };
        let at = |position: usize| match shape.as_ref().map(|shape| shape.as_ref()?.parameters.get(position)?.clone()) {
            None => Expected::Unknown,
            Some(closure) => closure
                .filter(|closure| !closure.is_discrete())
                .map(Box::new)
                .map_or(Expected::Plain, Expected::Closure),
        };
        (0..count).map(at).collect()
    }

    /// `val` as a closure whose parameters have the expected types, if it is a closure or a function.
    fn as_closure(&mut self, val: &Val, expected: &Expected) -> Option<Closure> {
        let inputs = if let Expected::Closure(expected) = expected { expected.inputs.as_slice() } else { &[] };
        let mut closure = match val {
            Val::Closure(closure) => Closure::clone(closure),
            Val::Path(path) if super::call::is_function(path) => {
                let name = path.path.segments.last()?.ident.to_string();
                let guess = Prim::from_method(&name).map_or(1, Prim::arity);
                let names = names(if let Expected::Closure(_) = expected { inputs.len() } else { guess });
                let names: Vec<_> = names.iter().map(|name| locate(quote!(#name), self.span)).collect();
                Closure::new(parse_quote!(|#(#names),*| #path(#(#names),*)), Scope::default(), Role::Function)
            }
            _ => return None,
        };
        for (pattern, ty) in closure.code.inputs.iter_mut().zip(inputs) {
            if !matches!(pattern, syn::Pat::Type(_)) && !matches!(ty, syn::Type::Infer(_)) {
                let ty = syn::parse2(locate(ty.to_token_stream(), self.span)).ok()?;
                *pattern = syn::PatType {
                    attrs: Vec::new(),
                    pat: pattern.clone().into(),
                    colon_token: Default::default(),
                    ty,
                }
                .into();
            }
        }
        Some(closure)
    }

    /// `val` as the argument at `position`, if it is a closure that is passed with its derivative.
    pub(super) fn pass(&mut self, val: &Val, position: usize, expected: &Expected) -> Res<Option<Argument>> {
        let is_active = self.is_active(val);
        match (val, expected) {
            (_, Expected::Plain) => Ok(None),
            (&Val::Callback(own, _), _) if is_active => {
                self.pass_on(own);
                let code = self.host_code(Effect::Unknown, std::slice::from_ref(val), |parts| parts[0].clone())?;
                Ok(Some(Argument { code, passed: Passed::Onward(own), closure: None }))
            }
            _ => {
                let Some(closure) = self.as_closure(val, expected) else { return Ok(None) };
                let (lending, errors) = (closure.lending(), self.errors.len());
                let output = if let Expected::Closure(expected) = expected { Some(&expected.output) } else { None };
                let lowered = self.closure_body(closure, position, output);
                // One that cannot be differentiated may not have to be, which rustc checks.
                if !is_active && (lowered.is_err() || self.errors.len() > errors) {
                    self.errors.truncate(errors);
                    return Ok(None);
                }
                let code = Foreign { code: self.host.add(lending), inputs: Vec::new(), effect: Effect::Unknown };
                Ok(Some(Argument { code, passed: Passed::Written { captures: is_active }, closure: Some(lowered?) }))
            }
        }
    }

    fn closure_body(
        &mut self,
        closure: Closure,
        position: usize,
        output: Option<&syn::Type>,
    ) -> Res<paladium_ir::Closure> {
        let (patterns, function) = (closure.code.inputs.clone(), Val::Closure(Rc::new(closure)));
        let (mut params, mut result) = (Vec::new(), self.unseen);
        let body = self.loop_body(|this| {
            params = patterns.iter().map(|pattern| this.closure_param(pattern)).collect();
            let ty = output.map_or(paladium_ir::Ty::OPAQUE, |output| this.written(output));
            let ty = this.learnable(ty);
            result = this.vars.add_mutable("result", ty);
            this.emit(Stmt::Declare(result));
            let args = params.iter().map(|&param| this.variable(param)).collect();
            let val =
                this.apply(&function, args, if this.kind(ty) == Kind::Opaque { Hint::None } else { Hint::Type(ty) })?;
            this.store(&result.into(), val)
        })?;
        Ok(paladium_ir::Closure { position, params, result, dots: Vec::new(), body })
    }

    fn closure_param(&mut self, pattern: &syn::Pat) -> paladium_ir::Var {
        let ty = if let syn::Pat::Type(typed) = pattern { self.written(&typed.ty) } else { self.fresh(Kind::Opaque) };
        let var = self.vars.add(ty);
        self.vars[var].name = super::pattern::names(pattern).first().map(|binding| Key::of(&binding.ident).name);
        self.activity.mark(var);
        self.activity.lent.insert(var);
        self.host.closure_params.insert(var);
        var
    }

    /// The closure that the function at `path` returns. It calls the second half of that function on what the first
    /// half gives.
    pub(super) fn make_closure(
        &mut self,
        path: &syn::ExprPath,
        shape: &Shape,
        returned: &Callback,
        args: Vec<Val>,
    ) -> Res<Val> {
        let half = |name: &str| {
            let mut half = path.clone();
            let generics = half.path.segments.last_mut().map(|last| std::mem::take(&mut last.arguments));
            let arguments = generics.filter(|_| name == hidden::CAPTURES).unwrap_or_default();
            half.path.segments.push(syn::PathSegment { ident: format_ident!("{name}", span = self.span), arguments });
            half
        };
        let (first, second) = (half(hidden::CAPTURES), half(hidden::CALL));
        let (mut scope, mut lent, mut vals) = (Scope::default(), Vec::new(), Vec::new());
        for (at, val) in args.into_iter().enumerate() {
            let Some(Some(expected)) = shape.parameters.get(at) else {
                vals.push(val);
                continue;
            };
            let val = self
                .as_closure(&val, &Expected::Closure(expected.clone().into()))
                .map_or(val, |closure| Val::Closure(closure.into()));
            let (name, val) = (
                private_ident(&format!("closure{at}")),
                match val {
                    Val::Closure(_) | Val::Callback(..) => val.wrapped(|code| quote!((&#code))),
                    val => Val::Ref(self.place(val)?, paladium_ir::Mutability::Shared),
                },
            );
            scope.bind(Key::of(&name), val.clone());
            lent.push(name);
            vals.push(val);
        }
        let value =
            self.call_path(&first, vec![self.span; vals.len()], vals, Hint::None).and_then(|val| self.atom(val))?;
        let (captures, held) = (private_ident("captures"), self.cell("captures", value));
        self.vars[held.root].mutable = returned.is_mutable;
        scope.bind(Key::of(&captures), Val::Place(held));

        let (names, inputs, mutability) =
            (names(returned.inputs.len()), &returned.inputs, returned.is_mutable.then(|| quote!(mut)));
        let code =
            locate(quote!(|#(#names: #inputs),*| #second(&#mutability #captures, #(#lent,)* #(#names),*)), self.span);
        Ok(Val::Closure(Closure::new(parse_quote!(#code), scope, Role::Function).into()))
    }
}
