//! Closures, which are inlined wherever they are called.

use std::rc::Rc;

use paladium_ir::Ty;

use super::control::Reach;
use super::pattern::Refutable;
use super::scope::Scope;
use super::value::Val;
use super::{Fail, Hint, Lowerer, Res, refuse_at};
use crate::host::words;

/// What a closure is the body of.
pub enum Role {
    Function,
    /// A `for` loop with this label, whose jumps belong to the given context.
    LoopBody(Option<syn::Lifetime>, usize),
}

/// A closure, with what its free names stood for where it was written.
pub struct Closure {
    code: syn::ExprClosure,
    pub scope: Scope,
    role: Role,
}

impl Closure {
    /// The closure for rustc. What it moves has been copied already.
    pub fn as_host_code(&self) -> syn::Expr {
        syn::ExprClosure { capture: None, ..self.code.clone() }.into()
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
        let mut closure = Closure { code: code.clone(), scope: self.scope.capture(&code.body), role: Role::Function };
        if code.capture.is_some() {
            let used: Vec<_> = self
                .scan_closure(&closure)
                .mentions
                .iter()
                .map(|mention| super::scope::Key::of(&mention.ident).name)
                .collect();
            for (key, val) in closure.scope.innermost().into_iter().filter(|(key, _)| used.contains(&key.name)) {
                if let Val::Place(place) = &val
                    && self.vars[place.root].mutable
                {
                    let value = self.atom(val)?;
                    closure.scope.bind(key.clone(), Val::Place(self.cell(&key.name, value)));
                }
            }
        }
        Ok(Val::Closure(Rc::new(closure)))
    }

    pub(super) fn capture(&self, code: syn::ExprClosure, role: Role) -> Val {
        Val::Closure(Rc::new(Closure { scope: self.scope.capture(&code.body), code, role }))
    }

    /// Calls a closure or a function.
    pub(super) fn apply(&mut self, function: &Val, args: Vec<Val>, hint: Hint) -> Res<Val> {
        match function {
            Val::Closure(closure) => self.inline(closure, args, hint),
            Val::Native(native) => native(self, args),
            Val::Path(path) => {
                let args = args.into_iter().map(|arg| self.settle(arg)).collect::<Res<Vec<_>>>()?;
                self.call_path(path, vec![self.span; args.len()], args, hint)
            }
            Val::Shared(function) => self.apply(function, args, hint),
            Val::Poison => Err(Fail::Poisoned),
            _ if self.any_active(&args) => self.refuse(
                "Paladium cannot see the body of this closure, so it cannot differentiate it; call a `#[differentiable]` function \
                 or a closure written in this function, or pass `stop_gradient(..)` of the value",
            ),
            _ => self.plain_call(function.clone(), args),
        }
    }

    /// Inlines a closure of the compiler's own, which sees none of the user's names.
    pub(super) fn inline_library(&mut self, code: proc_macro2::TokenStream, args: Vec<Val>, hint: Hint) -> Res<Val> {
        let code = syn::parse2(crate::host::locate(code, self.span)).expect("the library is valid Rust");
        self.inline(&Closure { code, scope: Scope::default(), role: Role::Function }, args, hint)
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
                || quote::ToTokens::to_token_stream(&code.body).to_string().contains('?')
        };
        let result = match &closure.role {
            Role::LoopBody(label, _) => self
                .join(Reach::Continue(label.clone()), Hint::Type(Ty::UNIT), |this, _| body(this, Hint::Type(Ty::UNIT))),
            Role::Function if can_return() => self.join(Reach::Return, hint, |this, _| body(this, hint)),
            Role::Function => body(self, hint),
        };
        (self.scope, self.context) = outer;
        result
    }
}
