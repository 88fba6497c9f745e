//! `impl Index`. Its body is run again with each result replaced by the route to it, which a tangent can follow.

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, parse_quote};

use super::method::Expander;
use crate::emit::{Items, field_key};
use crate::written::{self, Written};

/// One result of `index`.
struct Route {
    /// The part of `tangent` that it leads to, in terms of `route`.
    part: TokenStream,
    /// The indices on the way.
    steps: Vec<TokenStream>,
}

struct Router<'a> {
    rt: &'a TokenStream,
    routes: Vec<Route>,
    error: Option<syn::Error>,
}

impl Router<'_> {
    /// The route to a place in `self`.
    fn route(&self, place: &Expr) -> Option<Route> {
        let rt = self.rt;
        match place {
            Expr::Path(path) if path.path.is_ident("self") => Some(Route { part: quote!(*tangent), steps: Vec::new() }),
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => self.route(expr),
            Expr::Field(field) => {
                let (Route { part, steps }, key) = (self.route(&field.base)?, field_key(rt, None, &field.member));
                Some(Route { part: quote!(*#rt::field::<#key, _>(&mut #part)), steps })
            }
            Expr::Index(syn::ExprIndex { expr: base, index, .. }) => {
                let Route { part, mut steps } = self.route(base)?;
                let at = steps.len() + 1;
                let Expr::Range(range) = &**index else {
                    steps.push(quote!(#index));
                    return Some(Route { part: quote!(*#rt::at(&mut #part, route[#at])), steps });
                };
                let start = range.start.as_ref().map_or(quote!(0), |start| quote!(#start));
                steps.extend([start, quote!(#place.len())]);
                Some(Route { part: quote!(*#rt::span(&mut #part, route[#at], route[#at + 1])), steps })
            }
            _ => None,
        }
    }

    fn block(&mut self, block: &mut syn::Block) {
        if let Some(syn::Stmt::Expr(last, None)) = block.stmts.last_mut() {
            self.result(last);
        }
    }

    /// Replaces each value that `expr` may have by its route.
    fn result(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Macro(_) | Expr::Return(_) => {}
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => self.result(expr),
            Expr::Block(block) => self.block(&mut block.block),
            Expr::Match(matched) => matched.arms.iter_mut().for_each(|arm| self.result(&mut arm.body)),
            Expr::If(branch) => {
                self.block(&mut branch.then_branch);
                branch.else_branch.iter_mut().for_each(|(_, otherwise)| self.result(otherwise));
            }
            Expr::Reference(reference) if let Some(route) = self.route(&reference.expr) => {
                let (number, steps) = (self.routes.len(), &route.steps);
                *expr = parse_quote!(key(&[#number, #(#steps),*]));
                self.routes.push(route);
            }
            _ => {
                let message = "Paladium follows an `index` whose every result is written as a part of `self`, as in `&self.data[i]`";
                self.error.get_or_insert(syn::Error::new_spanned(expr, message));
            }
        }
    }
}

impl VisitMut for Router<'_> {
    fn visit_expr_return_mut(&mut self, jump: &mut syn::ExprReturn) {
        visit_mut::visit_expr_return_mut(self, jump);
        jump.expr.iter_mut().for_each(|value| self.result(value));
    }

    fn visit_expr_closure_mut(&mut self, _: &mut syn::ExprClosure) {}

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

pub fn expand(block: &syn::ItemImpl, expander: &Expander, rt: &TokenStream) -> syn::Result<TokenStream> {
    let function =
        block.items.iter().find_map(|item| if let syn::ImplItem::Fn(function) = item { Some(function) } else { None });
    let Some(function) = function else { return Ok(TokenStream::new()) };
    let mut function = expander.function(&[], &function.sig, &function.block)?;
    let (Some(syn::FnArg::Typed(index)), syn::ReturnType::Type(_, output)) =
        (function.sig.inputs.last(), &function.sig.output)
    else {
        return Ok(TokenStream::new());
    };
    let mut router = Router { rt, routes: Vec::new(), error: None };
    router.visit_block_mut(&mut function.block);
    router.block(&mut function.block);
    let Router { routes, error: None, .. } = router else { return router.error.map_or(Ok(TokenStream::new()), Err) };

    let (ty, (generics, _, clause), body) =
        (&expander.owner.ty, function.sig.generics.split_for_impl(), &function.block);
    let len = routes.iter().map(|route| route.steps.len() + 1).max().unwrap_or(1);
    let (numbers, parts) = (0..routes.len(), routes.iter().map(|route| &route.part));
    let part = match Written::of(written::referent(output)) {
        Written::Slice(item) => quote!([<#item as #rt::Differentiable>::Tangent]),
        _ => quote!(<#output as #rt::Differentiable>::Tangent),
    };
    let part = crate::host::map_leaves(part, &mut |leaf| {
        if leaf.to_string() == "&" { TokenStream::new() } else { leaf.into() }
    });
    let mut bounded = function.sig.generics.clone();
    for name in function.sig.generics.type_params().map(|parameter| &parameter.ident) {
        bounded.make_where_clause().predicates.push(parse_quote!(#name: #rt::Differentiable));
    }
    let (pattern, index, bounds) = (&index.pat, &index.ty, &bounded.where_clause);
    let receiver = function.sig.receiver().map(|receiver| receiver.self_token);
    let hidden = quote! {
        pub struct Routed<T: ?::core::marker::Sized>(T);

        impl #generics #rt::Indexed<#index> for #ty #clause {
            type Key = #rt::Route<Routed<Self>, #len>;

            #[inline(always)]
            fn locate(&#receiver, index: &#index) -> Self::Key {
                let key = |steps: &[usize]| #rt::Route::new(::core::array::from_fn(|at| steps.get(at).copied().unwrap_or(0)));
                let #pattern = ::core::clone::Clone::clone(index);
                #body
            }
        }

        impl #generics #rt::Routes<#len> for Routed<#ty> #bounds {
            type Whole = <#ty as #rt::Differentiable>::Tangent;
            type Part = #part;

            #[inline(always)]
            fn follow(tangent: &mut Self::Whole, route: [usize; #len]) -> &mut Self::Part {
                match route[0] { #(#numbers => &mut #parts,)* _ => #rt::never() }
            }
        }
    };
    Ok(Items { hidden, ..Items::default() }.enclosed())
}
