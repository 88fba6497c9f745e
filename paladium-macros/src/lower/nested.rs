//! Derivatives that a differentiable function takes itself.
//!
//! `grad!` becomes a call of the `grad` of a hidden function, whose further parameters are what the closure captures.
//! They have slots but are not in its `wrt`: the outer derivative goes through them, and the inner one does not.

use std::sync::atomic::{AtomicUsize, Ordering};

use paladium_ir::{Kind, Mutability, Storage, Ty};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::parse_quote;
use syn::spanned::Spanned;

use super::scan::Mention;
use super::scope::Key;
use super::value::Val;
use super::{Hint, Lowerer, Res, refuse_at};
use crate::grad::Invocation;
use crate::hidden;
use crate::host::{MENTIONS, Target, private_ident, words};

/// Whether two words name one variable, hygiene and all.
pub fn is_same_variable(a: &Ident, b: &Ident) -> bool {
    Key::of(a) == Key::of(b)
}

/// What `path` calls, if it may be one of a function's public calls that can be differentiated.
pub fn nested_target(path: &syn::Path) -> Option<Target> {
    let [.., owner, call] = Vec::from_iter(&path.segments)[..] else { return None };
    let is_nested = hidden::NESTED.iter().any(|name| call.ident == name)
        && !["self", "super", "crate"].iter().any(|module| owner.ident == module);
    let mut sweeps = path.clone();
    *sweeps.segments.last_mut()? = hidden::nested(&call.ident.to_string()).into();
    is_nested.then(|| Target::Nested { sweeps, function: path.clone() })
}

/// A variable that a closure uses, as a parameter.
struct Capture {
    mention: Ident,
    name: Ident,
    ty: TokenStream,
    argument: Val,
    /// What stands for the variable in the closure.
    code: TokenStream,
}

impl Lowerer {
    /// An invocation of `grad!` that a derivative flows into.
    pub(super) fn gradient(&mut self, mac: &syn::Macro, hint: Hint) -> Res<Val> {
        let invocation: Invocation = syn::parse2(mac.tokens.clone()).map_err(super::Fail::Refused)?;
        let (parameter, output) = (&invocation.parameter().ty, invocation.output());
        let (ty, float) = (self.written(parameter), self.written(&output));
        let at = self.lasting(&invocation.at, Hint::Type(ty))?;
        let scan = self.scan(&syn::ExprClosure { capture: None, ..invocation.closure.clone() }.into());
        let (mut captures, mut fillings): (Vec<Capture>, Vec<TokenStream>) = Default::default();
        for mention in &scan.mentions {
            let known = captures.iter().position(|capture| is_same_variable(&capture.mention, &mention.ident));
            if known.is_none() {
                captures.push(self.capture_for_gradient(mention, captures.len(), float)?);
            }
            fillings.push(captures[known.unwrap_or(captures.len() - 1)].code.clone());
        }
        let closure: syn::ExprClosure =
            syn::parse2(MENTIONS.fill(scan.code, &mut |number, _| fillings[number].clone()))
                .map_err(super::Fail::Refused)?;
        captures.sort_by_key(|capture| !self.is_active(&capture.argument));
        let target = self.declare_closure(&Invocation { closure, ..invocation }, &captures);
        let spans = [mac.span()].into_iter().chain(captures.iter().map(|capture| capture.mention.span())).collect();
        let args = [at].into_iter().chain(captures.into_iter().map(|capture| capture.argument));
        let args = args.map(|arg| self.settle(arg)).collect::<Res<_>>()?;
        let gradient = self.call_function(target, spans, args, hint)?;
        if let (Val::Place(place), true) = (&gradient, self.vars.types.is_float(ty)) {
            self.vars.types.unify(self.vars[place.root].ty, ty);
        }
        Ok(gradient)
    }

    /// The parameter for a captured variable. A float of no known width is taken for a `float`.
    fn capture_for_gradient(&mut self, mention: &Mention, number: usize, float: Ty) -> Res<Capture> {
        let name = private_ident(&format!("capture{number}"));
        let (argument, code) = match mention.val.clone() {
            Val::Ref(place, _) => (Val::Ref(place, Mutability::Shared), quote!(#name)),
            val => match self.place(val)? {
                place if self.vars.types.is_copy(self.vars.place_ty(&place)) => (Val::Place(place), quote!(#name)),
                place => (Val::Ref(place, Mutability::Shared), quote!((*#name))),
            },
        };
        let ty = match &argument {
            Val::Ref(place, _) => self.reference_to(place, Mutability::Shared),
            val => self.place(val.clone()).map(|place| self.place_ty(&place))?,
        };
        self.assume_floats(ty, float);
        let ty = crate::emit::spell(&self.rt, &self.vars, &self.host, ty);
        if words(&ty).iter().any(|word| word == "_") {
            let message = format!("`grad!` must know the type of `{}`; write it on its `let`", mention.ident);
            return refuse_at(&mention.ident, message);
        }
        Ok(Capture { mention: mention.ident.clone(), name, ty, argument, code })
    }

    fn assume_floats(&mut self, ty: Ty, float: Ty) {
        match self.kind(ty) {
            Kind::Float if self.vars.types.name(ty).is_none() => self.vars.types.unify(ty, float),
            Kind::Ref(part, _) | Kind::Seq(part, Storage::Vec | Storage::Slice | Storage::Array(_)) => {
                self.assume_floats(part, float)
            }
            Kind::Tuple(parts) => parts.into_iter().for_each(|part| self.assume_floats(part, float)),
            _ => {}
        }
    }

    /// Declares the hidden function, and a plain one that computes its gradient to the bit as `grad!` does.
    fn declare_closure(&mut self, invocation: &Invocation, captures: &[Capture]) -> Target {
        // The functions of one `impl` share a scope.
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let carried = captures.iter().filter(|capture| self.is_active(&capture.argument)).count();
        let number = COUNT.fetch_add(1, Ordering::Relaxed);
        let [name, plain] = ["closure", "gradient"].map(|part| format_ident!("__paladium_{part}_{number}"));
        let (closure, syn::PatType { pat, ty, .. }, output) =
            (&invocation.closure, invocation.parameter(), invocation.output());
        let (names, types): (Vec<_>, Vec<_>) = captures.iter().map(|capture| (&capture.name, &capture.ty)).unzip();
        let (krate, rt, body, point) = (&self.krate, &self.rt, &closure.body, private_ident("point"));
        let generics = crate::generics::needed_by(&quote!(#closure #output #(#types)*), &self.own_generics);
        let clause = &generics.where_clause;
        let floats = generics
            .type_params()
            .map(|each| &each.ident)
            .filter(|name| self.named_types.get(&name.to_string()).is_some_and(|&ty| self.vars.types.is_float(ty)));
        let predicates = clause.iter().flat_map(|clause| &clause.predicates);
        let items: [syn::Item; 2] = [
            parse_quote! {
                #[#krate::differentiable(crate = #krate, wrt(#point), __carries = #carried)]
                fn #name #generics(#point: #ty, #(#names: #types),*) -> #output #clause { let #pat: #ty = #point; #body }
            },
            parse_quote! {
                fn #plain #generics(#point: #ty, #(#names: #types),*) -> <#ty as #rt::Differentiable>::Tangent
                where #(#predicates,)* #(#floats: #rt::Scalar,)*
                { #krate::grad!(#closure, #point) }
            },
        ];
        // Outside the sweeps they are compiled once, but cannot see the body's own items.
        if self.host.items.is_empty() { &mut self.host.hoisted } else { &mut self.host.items }.extend(items);
        let sweeps = hidden::nested("grad");
        Target::Nested { sweeps: parse_quote!(#name::#sweeps), function: plain.into() }
    }
}
