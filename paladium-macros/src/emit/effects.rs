//! Whether a function has effects, as far as its host code shows.
//!
//! A call that is given no differentiated value is host code, which may do anything. But a function of a type in the
//! signature, such as `Vec3::new`, may well be differentiable, and can then be asked. A free function cannot: a plain
//! one may hide a differentiable one, whose type would still show.

use paladium_ir::{Arg, Block, Effect, Expr, Stmt};
use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::visit::{self, Visit};

use crate::HAS_STD;
use crate::host::Host;
use crate::signature::Signature;

/// The functions that `body` calls as host code, each as a `HostCall`, unless it may have other effects.
pub fn host_calls(rt: &TokenStream, signature: &Signature, host: &Host, body: &Block) -> Option<Vec<TokenStream>> {
    let mut calls = Calls { rt, types: Types::default(), found: Some(Vec::new()) };
    signature
        .parameters
        .iter()
        .map(|parameter| &parameter.ty)
        .chain([&signature.output])
        .for_each(|ty| calls.types.visit_type(ty));
    let mut visit = |stmt: &Stmt| match stmt {
        Stmt::Let(_, Expr::Foreign(code)) | Stmt::Run(code, _)
            if code.effect == Effect::Unknown && calls.found.is_some() =>
        {
            let before = calls.count();
            syn::parse2(host.get(code.code).clone()).iter().filter(|_| HAS_STD).for_each(|expr| calls.visit_expr(expr));
            // Whatever else made it unknown is an effect.
            if calls.count() == before {
                calls.found = None;
            }
        }
        Stmt::Call(call) if call.args.iter().any(|arg| matches!(arg, Arg::Inline(_))) => calls.found = None,
        _ => {}
    };
    body.iter().for_each(|stmt| stmt.walk(&mut visit));
    calls.found
}

/// The names that are whole types in a signature.
#[derive(Default)]
struct Types(Vec<syn::Ident>);

impl Visit<'_> for Types {
    fn visit_type_path(&mut self, ty: &syn::TypePath) {
        self.0.extend(ty.path.get_ident().filter(|_| ty.qself.is_none()).cloned());
        ty.path.segments.iter().for_each(|segment| self.visit_path_arguments(&segment.arguments));
    }
}

struct Calls<'a> {
    rt: &'a TokenStream,
    types: Types,
    found: Option<Vec<TokenStream>>,
}

impl Calls<'_> {
    fn count(&self) -> Option<usize> {
        self.found.as_ref().map(Vec::len)
    }

    fn callee(&self, function: &syn::Expr) -> Option<TokenStream> {
        let syn::Expr::Path(syn::ExprPath { qself: None, path, .. }) = function else { return None };
        let (rt, [owner, name]) = (self.rt, <[_; 2]>::try_from(path.segments.iter().collect::<Vec<_>>()).ok()?);
        let (owner, name) = (&owner.ident, name.ident.unraw().to_string());
        self.types.0.contains(owner).then(|| quote!(#rt::witness::<#owner>().method::<{ #rt::key(#name) }>()))
    }
}

impl Visit<'_> for Calls<'_> {
    fn visit_expr(&mut self, expr: &syn::Expr) {
        use syn::Expr as E;
        match expr {
            E::Call(call) => {
                let callee = self.callee(&call.func);
                self.found = self.found.take().zip(callee).map(|(found, callee)| [found, vec![callee]].concat());
                call.args.iter().for_each(|arg| self.visit_expr(arg));
            }
            E::Lit(_)
            | E::Path(_)
            | E::Paren(_)
            | E::Group(_)
            | E::Unary(_)
            | E::Cast(_)
            | E::Field(_)
            | E::Index(_) => visit::visit_expr(self, expr),
            E::Tuple(_) | E::Array(_) | E::Repeat(_) => visit::visit_expr(self, expr),
            E::Reference(reference) if reference.mutability.is_none() => visit::visit_expr(self, expr),
            E::Binary(binary) if !crate::lower::is_compound(&binary.op) => visit::visit_expr(self, expr),
            _ => self.found = None,
        }
    }
}
