//! A function that returns a closure. It is split in two ordinary differentiable functions: one computes what the
//! closure captures, and the other takes a reference to that and runs the closure's body.
//!
//! Closures among its parameters have no tangents, so a caller lends them to both.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Ident, Stmt, Type, parse_quote};

use super::Answers;
use crate::callback::Callback;
use crate::generics::needed_by;
use crate::host::{locate, private_ident, words};
use crate::options::Options;
use crate::signature::{Context, Parameter, Signature};
use crate::{emit, hidden, lower};

pub fn expand(
    mut function: syn::ItemFn,
    returned: &Callback,
    options: &Options,
    answers: Answers,
) -> syn::Result<TokenStream> {
    let closure = take_closure(&mut function)?;
    function.sig.output = syn::ReturnType::Default;
    let signature = Signature::new(&function.sig, &Options::default(), Context::default(), &mut Vec::new());
    let is_lent = |parameter: &&Parameter| {
        !matches!(parameter.ty, Type::BareFn(_)) && Callback::of(&parameter.ty, &signature.generics).is_some()
    };
    let lent: Vec<&Parameter> = signature.parameters.iter().filter(is_lent).collect();
    let declare = |parameter @ Parameter { pattern, name, ty, .. }: &Parameter| {
        if is_lent(&parameter) { quote!(#name: &#ty) } else { quote!(#pattern: #ty) }
    };
    let (parameters, lent_parameters): (Vec<_>, Vec<_>) =
        (signature.parameters.iter().map(declare).collect(), lent.iter().copied().map(declare).collect());

    let mut bound = Names::default();
    function.sig.inputs.iter().for_each(|input| bound.visit_fn_arg(input));
    function.block.stmts.iter().for_each(|stmt| {
        if let Stmt::Local(local) = stmt {
            bound.visit_pat(&local.pat)
        }
    });
    let (mut own, mut inner) = (Names::default(), Names::default());
    closure.inputs.iter().for_each(|input| own.visit_pat(input));
    inner.visit_expr(&closure.body);
    let is_captured = |name: &Ident| {
        words(&closure.body).contains(&name.to_string())
            && !own.0.contains(name)
            && !lent.iter().any(|lent| lent.name == *name)
    };
    let captured: Vec<Ident> = bound.0.into_iter().filter(is_captured).collect();

    let [captures, call] = [hidden::CAPTURES, hidden::CALL].map(|name| format_ident!("{name}"));
    let (prefix, generics, bounds) = (&function.block.stmts, &signature.generics, &signature.generics.where_clause);
    let first = |types: &[Type]| -> syn::ItemFn {
        parse_quote!(pub fn #captures #generics(#(#parameters),*) -> (#(#types,)*) #bounds { #(#prefix)* (#(#captured,)*) })
    };
    let found = types_of(&first(&vec![parse_quote!(_); captured.len()]), options, answers)?;
    let ty = |(name, found): (&Ident, Type)| -> Type {
        let parameter =
            signature.parameters.iter().find(|parameter| parameter.name == *name && !is_bound_in(prefix, name));
        parameter.map_or_else(|| completed(found, name, prefix, returned), |parameter| parameter.ty.clone())
    };
    let types: Vec<Type> = captured.iter().zip(found).map(ty).collect();

    let (held, mutability) = (private_ident("captures"), returned.is_mutable.then(|| quote!(mut)));
    let open = captured.iter().enumerate().map(|(at, name)| {
        let at = syn::Index::from(at);
        if inner.0.contains(name) {
            quote!(let #name = #held.#at;)
        } else {
            quote!(let #name = &#mutability #held.#at;)
        }
    });
    let mut body = (*closure.body).clone();
    Dereference(captured.iter().filter(|name| !inner.0.contains(name)).collect()).visit_expr_mut(&mut body);
    let patterns =
        closure.inputs.iter().map(|input| if let syn::Pat::Type(typed) = input { &*typed.pat } else { input });
    let Callback { inputs, output, .. } = returned;
    let items = prefix.iter().filter(|stmt| matches!(stmt, Stmt::Item(_)));
    let mut second: syn::ItemFn = parse_quote! {
        pub fn #call(#held: &#mutability (#(#types,)*), #(#lent_parameters,)* #(#patterns: #inputs),*) -> #output { #(#items)* #(#open)* #body }
    };
    second.sig.generics = needed_by(&second, generics);

    let (krate, name, first) = (&options.krate, &function.sig.ident, first(&types));
    let attributes =
        quote!(#[doc(hidden)] #[inline] #[differentiable] #[allow(warnings, unused, clippy::all, clippy::pedantic)]);
    Ok(quote!(#[#krate::differentiable(crate = #krate)] impl #name { #attributes #first #attributes #second }))
}

/// Takes the closure off the end of the body.
fn take_closure(function: &mut syn::ItemFn) -> syn::Result<syn::ExprClosure> {
    fn closure(expr: Expr) -> Option<syn::ExprClosure> {
        match expr {
            Expr::Closure(closure) => Some(closure),
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => closure(*expr),
            Expr::Call(mut call) if words(&call.func).ends_with(&["Box".into(), "new".into()]) => {
                closure(call.args.pop()?.into_value())
            }
            _ => None,
        }
    }
    let last = function
        .block
        .stmts
        .pop()
        .and_then(|last| if let Stmt::Expr(last, None) = last { closure(last) } else { None });
    last.filter(|_| !words(&function.block).contains(&"return".into())).ok_or_else(|| {
        let message = "Paladium differentiates a returned closure that is written as the body's last expression; \
                       make any choice inside that one closure";
        syn::Error::new_spanned(&function.sig.output, message)
    })
}

/// The types of the parts of the tuple that `function` returns, as far as its body shows them.
fn types_of(function: &syn::ItemFn, options: &Options, answers: Answers) -> syn::Result<Vec<Type>> {
    let signature =
        Signature::new(&function.sig, &Options::default(), Context { answers, ..Context::default() }, &mut Vec::new());
    let joined = |errors: Vec<syn::Error>| {
        let all = errors.into_iter().reduce(|mut all, error| {
            all.combine(error);
            all
        });
        all.expect("a refusal has a reason")
    };
    let tuple: syn::TypeTuple = syn::parse2(emit::spell_result(
        &options.runtime(),
        &lower::function(function, &signature, options).map_err(joined)?,
    ))?;
    Ok(tuple.elems.into_iter().collect())
}

/// The `let` of `name` among `stmts`.
fn local_of<'a>(stmts: &'a [Stmt], name: &Ident) -> Option<&'a syn::Local> {
    let mut locals =
        stmts.iter().rev().filter_map(|stmt| if let Stmt::Local(local) = stmt { Some(local) } else { None });
    locals.find(|local| {
        let mut names = Names::default();
        names.visit_pat(&local.pat);
        names.0.contains(name)
    })
}

fn is_bound_in(stmts: &[Stmt], name: &Ident) -> bool {
    local_of(stmts, name).is_some()
}

/// The type of the local `name`: the written one, that of its constructor, or `found` with the closure's own float for
/// whatever is unknown.
fn completed(found: Type, name: &Ident, stmts: &[Stmt], returned: &Callback) -> Type {
    let local = local_of(stmts, name);
    let constructed = match local.and_then(|local| local.init.as_ref()).map(|init| &*init.expr) {
        _ if !matches!(found, Type::Infer(_)) => None,
        Some(Expr::Struct(literal)) => Some(literal.path.segments.iter().collect()),
        Some(Expr::Call(call)) if let Expr::Path(function) = &*call.func => {
            let owner: Vec<_> = function.path.segments.iter().take(function.path.segments.len() - 1).collect();
            owner.last().is_some_and(|last| last.ident.to_string().starts_with(char::is_uppercase)).then_some(owner)
        }
        _ => None,
    };
    match (local.map(|local| &local.pat), constructed) {
        (Some(syn::Pat::Type(typed)), _)
            if matches!(*typed.pat, syn::Pat::Ident(_)) && !words(&typed.ty).contains(&"_".into()) =>
        {
            (*typed.ty).clone()
        }
        (_, Some(path)) => parse_quote!(#(#path)::*),
        _ => {
            let float = if words(&returned.output).contains(&"f32".into()) { quote!(f32) } else { quote!(f64) };
            let fill =
                &mut |leaf: proc_macro2::TokenTree| if leaf.to_string() == "_" { float.clone() } else { leaf.into() };
            Type::Verbatim(locate(crate::host::map_leaves(found.into_token_stream(), fill), name.span()))
        }
    }
}

/// The names that patterns bind, each once.
#[derive(Default)]
struct Names(Vec<Ident>);

impl Visit<'_> for Names {
    fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
        self.0.extend((!self.0.contains(&binding.ident)).then(|| binding.ident.clone()));
        syn::visit::visit_pat_ident(self, binding);
    }
}

/// Puts a `*` in front of each of these variables.
struct Dereference<'a>(Vec<&'a Ident>);

impl VisitMut for Dereference<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Path(path) if self.0.iter().any(|name| path.path.is_ident(*name)) => *expr = parse_quote!((*#path)),
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        field.colon_token.get_or_insert_default();
        self.visit_expr_mut(&mut field.expr);
    }

    fn visit_macro_mut(&mut self, invocation: &mut syn::Macro) {
        let tokens = &invocation.tokens;
        if let Ok(mut list) = syn::parse2::<Expr>(quote!([#tokens])) {
            self.visit_expr_mut(&mut list);
            let inside =
                |token| if let proc_macro2::TokenTree::Group(group) = token { group.stream() } else { token.into() };
            invocation.tokens = list.into_token_stream().into_iter().flat_map(inside).collect();
        }
    }
}
