//! Closures, which are inlined wherever they are called.

use std::rc::Rc;

use paladium_ir::Ty;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};

use super::control::Reach;
use super::pattern::Refutable;
use super::scope::{Key, Scope};
use super::value::Val;
use super::{Fail, Hint, Lowerer, Res, refuse_at};
use crate::host::{CLOSURE, words};
use crate::written::Written;

const UNSEEN: &str = "Paladium cannot see the body of this closure, so it cannot differentiate it; call a \
    `#[differentiable]` function, a closure written in this function or an `impl Fn` parameter, or pass \
    `stop_gradient(..)` of the value";

/// What a closure is the body of.
#[derive(Clone)]
pub enum Role {
    Function,
    /// A `for` loop with this label, whose jumps belong to the given context.
    LoopBody(Option<syn::Lifetime>, usize),
}

/// A closure, with what its free names stood for where it was written.
#[derive(Clone)]
pub struct Closure {
    pub code: syn::ExprClosure,
    pub scope: Scope,
    role: Role,
    /// The code that lends it, if it is not used by value.
    pub lending: Option<TokenStream>,
    /// The variables that it has moved in, and may change.
    owned: Vec<Key>,
}

impl Val {
    /// A closure, inside more of the code that lends it.
    pub fn wrapped(self, wrap: impl FnOnce(TokenStream) -> TokenStream) -> Val {
        match self {
            Val::Closure(closure) => {
                let lending = Some(wrap(closure.lending()));
                Val::Closure(Rc::new(Closure { lending, ..Rc::unwrap_or_clone(closure) }))
            }
            Val::Callback(position, code) => Val::Callback(position, wrap(code)),
            val => val,
        }
    }
}

impl Closure {
    pub fn new(code: syn::ExprClosure, scope: Scope, role: Role) -> Closure {
        Closure { code, scope, role, lending: None, owned: Vec::new() }
    }

    /// The closure for rustc. What it moves has been copied already.
    pub fn as_host_code(&self) -> syn::Expr {
        let code = syn::ExprClosure { capture: None, ..self.code.clone() };
        match &self.lending {
            Some(lending) => {
                let lent = CLOSURE.fill(lending.clone(), &mut |_, _| quote!((#code)));
                syn::parse_quote!(#lent)
            }
            None => code.into(),
        }
    }

    /// The code that lends it, with a hole for the closure itself.
    pub fn lending(&self) -> TokenStream {
        self.lending.clone().unwrap_or_else(|| CLOSURE.ident(0, Span::call_site()).into_token_stream())
    }

    pub fn arity(&self) -> usize {
        self.code.inputs.len()
    }

    pub fn is_loop_body(&self) -> bool {
        matches!(self.role, Role::LoopBody(..))
    }
}

impl Lowerer {
    pub(super) fn closure(&mut self, code: &syn::ExprClosure) -> Res<Val> {
        if let Some(token) = code.asyncness {
            return refuse_at(token, "an `async` closure cannot be differentiated");
        }
        let mut closure = Closure::new(code.clone(), self.scope.capture(&code.body), Role::Function);
        if code.capture.is_some() {
            let used: Vec<_> =
                self.scan_closure(&closure).mentions.iter().map(|mention| Key::of(&mention.ident).name).collect();
            for (key, val) in closure.scope.innermost().into_iter().filter(|(key, _)| used.contains(&key.name)) {
                if let Val::Place(place) = &val
                    && self.vars[place.root].mutable
                {
                    let value = self.atom(val)?;
                    closure.scope.bind(key.clone(), Val::Place(self.cell(&key.name, value)));
                    closure.owned.push(key);
                }
            }
        }
        Ok(Val::Closure(Rc::new(closure)))
    }

    pub(super) fn capture(&self, code: syn::ExprClosure, role: Role) -> Val {
        let scope = self.scope.capture(&code.body);
        Val::Closure(Rc::new(Closure::new(code, scope, role)))
    }

    /// `closure` by value. If that leaves the original usable, the two change their own variables apart.
    pub(super) fn copy_closure(&mut self, mut closure: Rc<Closure>) -> Res<Val> {
        if closure.lending.is_none() && !closure.owned.is_empty() && self.scan_closure(&closure).assigns {
            let copy = Rc::make_mut(&mut closure);
            for key in &copy.owned {
                let value = copy.scope.get(key).cloned().map_or(Err(Fail::Poisoned), |val| self.atom(val))?;
                copy.scope.bind(key.clone(), Val::Place(self.cell(&key.name, value)));
            }
        }
        Ok(Val::Closure(closure))
    }

    /// Calls a closure or a function.
    pub(super) fn apply(&mut self, function: &Val, args: Vec<Val>, hint: Hint) -> Res<Val> {
        match function {
            Val::Closure(closure) => self.inline(closure, args, hint),
            Val::Native(native) => native(self, args),
            Val::Callback(position, _) => self.call_back(*position, function.clone(), args, hint),
            Val::Path(path) => {
                let args = args.into_iter().map(|arg| self.settle(arg)).collect::<Res<Vec<_>>>()?;
                self.call_path(path, vec![self.span; args.len()], args, hint)
            }
            Val::Shared(function) => self.apply(function, args, hint),
            Val::Poison => Err(Fail::Poisoned),
            _ if self.any_active(&args) => {
                self.hindsight.follows_closures = true;
                self.refuse(UNSEEN)
            }
            _ => self.plain_call(function.clone(), args),
        }
    }

    /// Inlines a closure of the compiler's own, which sees none of the user's names.
    pub(super) fn inline_library(&mut self, code: TokenStream, args: Vec<Val>, hint: Hint) -> Res<Val> {
        let code: syn::ExprClosure =
            syn::parse2(crate::host::locate(code, self.span)).expect("the library is valid Rust");
        // Anywhere else, a variant or a tuple struct looks like a constant.
        let callable = |(arg, parameter): (Val, &syn::Pat)| match (arg, parameter) {
            (Val::Path(path), syn::Pat::Ident(name)) if name.ident == "f" && !super::call::is_function(&path) => {
                let call = crate::host::locate(quote!(|field| #path(field)), self.span);
                Val::Closure(Closure::new(syn::parse_quote!(#call), Scope::default(), Role::Function).into())
            }
            (arg, _) => arg,
        };
        let fits = args.len() == code.inputs.len();
        let args = if fits { args.into_iter().zip(&code.inputs).map(callable).collect() } else { args };
        self.inline(&Closure::new(code, Scope::default(), Role::Function), args, hint)
    }

    fn inline(&mut self, closure: &Closure, args: Vec<Val>, hint: Hint) -> Res<Val> {
        let code = &closure.code;
        if code.inputs.len() != args.len() {
            return self.refuse(format!("this takes {} arguments, but is given {}", code.inputs.len(), args.len()));
        }
        let hint = match &code.output {
            syn::ReturnType::Type(_, ty) => Hint::Type(self.written(ty)),
            syn::ReturnType::Default if hint == Hint::Iterator => hint,
            syn::ReturnType::Default => self.hinted(hint).map_or(Hint::None, Hint::Type),
        };
        self.contexts += 1;
        let context = if let Role::LoopBody(_, context) = closure.role { context } else { self.contexts };
        let outer =
            (std::mem::replace(&mut self.scope, closure.scope.clone()), std::mem::replace(&mut self.context, context));
        let body = |this: &mut Self, hint| {
            code.inputs.iter().zip(args).try_for_each(|(pattern, arg)| this.bind(pattern, arg, Refutable::No))?;
            match &*code.body {
                syn::Expr::Block(body) if closure.is_loop_body() => this.statements(&body.block, hint),
                body => this.operand(body, hint),
            }
        };
        let can_return = || {
            words(&code.body).iter().any(|word| word == "return")
                || code.body.to_token_stream().to_string().contains('?')
        };
        let result = match &closure.role {
            Role::LoopBody(label, _) => self
                .join(Reach::Continue(label.clone()), Hint::Type(Ty::UNIT), |this, _| body(this, Hint::Type(Ty::UNIT))),
            Role::Function if can_return() => self.join(Reach::Return, hint, |this, _| body(this, hint)),
            Role::Function => body(self, hint),
        };
        (self.scope, self.context) = outer;
        match &code.output {
            syn::ReturnType::Type(_, ty) => self.annotate_passive(result?, ty),
            syn::ReturnType::Default => result,
        }
    }

    /// Gives the passive parts of `val` their written type, which may be all that tells `f32` from `f64` in a literal.
    fn annotate_passive(&mut self, val: Val, ty: &syn::Type) -> Res<Val> {
        match (val, Written::of(ty)) {
            (Val::Tuple(parts), Written::Tuple(types)) if parts.len() == types.len() => {
                let parts = parts.into_iter().zip(types).map(|(part, ty)| self.annotate_passive(part, ty));
                parts.collect::<Res<_>>().map(Val::Tuple)
            }
            (val, Written::Ref(..)) => Ok(val),
            (val, _) if self.is_active(&val) => Ok(val),
            (val, _) => self.annotate(val, ty),
        }
    }
}
