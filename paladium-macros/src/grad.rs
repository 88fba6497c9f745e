//! `grad!` in plain code: the closure's joint sweep, written out in place.
//!
//! The closure is lowered as a function whose further parameters are the variables that it may capture. They are passive
//! and of unknown types, and the sweep calls them by their own names. Inside a differentiable function, `lower/nested.rs`
//! reads the invocation too.

use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Token, Type, parse_quote};

use crate::options::Options;
use crate::signature::{Context, Signature};
use crate::written::Written;

/// The arguments of `grad!`.
pub struct Invocation {
    pub closure: syn::ExprClosure,
    pub at: syn::Expr,
}

impl Parse for Invocation {
    fn parse(input: ParseStream) -> syn::Result<Invocation> {
        const FORM: &str = "`grad!` takes a closure of one parameter with its type written, and a point: \
                            `grad!(|x: f64| x * x, at)`";
        let mut function: syn::Expr = input.parse()?;
        while let syn::Expr::Group(syn::ExprGroup { expr, .. }) | syn::Expr::Paren(syn::ExprParen { expr, .. }) =
            function
        {
            function = *expr;
        }
        let closure = match function {
            syn::Expr::Closure(closure) if matches!(Vec::from_iter(&closure.inputs)[..], [syn::Pat::Type(_)]) => {
                closure
            }
            other => return Err(syn::Error::new_spanned(other, FORM)),
        };
        input.parse::<Token![,]>().map_err(|error| syn::Error::new(error.span(), FORM))?;
        let at = input.parse()?;
        input.parse::<Option<Token![,]>>()?;
        Ok(Invocation { closure, at })
    }
}

impl Invocation {
    /// The closure's parameter.
    pub fn parameter(&self) -> &syn::PatType {
        let Some(syn::Pat::Type(parameter)) = self.closure.inputs.first() else { unreachable!("parsing has checked") };
        parameter
    }

    /// The closure's result: as it is written, or else the float that its parameter is made of.
    pub fn output(&self) -> Type {
        fn float_in(ty: &Type) -> Type {
            match Written::of(ty) {
                Written::Vec(part) | Written::Slice(part) | Written::Array(part, _) | Written::Ref(part, _) => {
                    float_in(part)
                }
                Written::Tuple(parts) if !parts.is_empty() => float_in(parts[0]),
                Written::Float(_) => ty.clone(),
                _ if generic_name(ty).is_some() => ty.clone(),
                _ => parse_quote!(f64),
            }
        }
        match &self.closure.output {
            syn::ReturnType::Type(_, ty) => (**ty).clone(),
            syn::ReturnType::Default => float_in(&self.parameter().ty),
        }
    }
}

/// The name of `ty`, if it is one letter, as that of a generic float is.
fn generic_name(ty: &Type) -> Option<Ident> {
    syn::parse2::<Ident>(ty.to_token_stream()).ok().filter(|name| name.to_string().len() == 1)
}

/// Appends each word of `code` that may be a variable, once. The rest do no harm, since nothing mentions them as one.
fn variables(code: TokenStream, found: &mut Vec<Ident>) {
    let mut tokens = code.into_iter().peekable();
    while let Some(token) = tokens.next() {
        let is_called = match tokens.peek() {
            Some(TokenTree::Group(arguments)) => arguments.delimiter() == Delimiter::Parenthesis,
            _ => false,
        };
        match token {
            TokenTree::Group(group) => variables(group.stream(), found),
            TokenTree::Ident(word) if !is_called && !word.to_string().starts_with(char::is_uppercase) => {
                let is_name = word == "self" || syn::parse2::<Ident>(word.to_token_stream()).is_ok();
                let is_new = !found.iter().any(|known| crate::lower::is_same_variable(known, &word));
                found.extend((is_name && is_new).then_some(word));
            }
            _ => {}
        }
    }
}

pub fn expand(krate: &TokenStream, input: TokenStream) -> TokenStream {
    gradient(krate, input).unwrap_or_else(|errors| {
        let errors = errors.into_iter().map(syn::Error::into_compile_error);
        quote!({ #(#errors)* })
    })
}

fn gradient(krate: &TokenStream, input: TokenStream) -> Result<TokenStream, Vec<syn::Error>> {
    crate::limits::check(&input).map_err(|error| vec![error])?;
    let invocation: Invocation = syn::parse2(input).map_err(|error| vec![error])?;
    let (parameter, body, output) = (invocation.parameter(), &invocation.closure.body, invocation.output());
    let mut names = Vec::new();
    variables(parameter.pat.to_token_stream(), &mut names);
    let bound = names.len();
    variables(body.to_token_stream(), &mut names);
    let captures = names.split_off(bound);

    let (generic, name) = (generic_name(&output).into_iter(), Ident::new("closure", Span::mixed_site()));
    let mut function: syn::ItemFn = parse_quote!(fn #name<#(#generic: Float)*>(#parameter) -> #output { #body });
    function.sig.inputs.extend(captures.iter().map(|capture| {
        let pattern =
            syn::PatIdent { attrs: Vec::new(), by_ref: None, mutability: None, ident: capture.clone(), subpat: None };
        syn::FnArg::Typed(syn::PatType {
            attrs: Vec::new(),
            pat: Box::new(pattern.into()),
            colon_token: Default::default(),
            ty: parse_quote!(_),
        })
    }));
    let (options, mut errors) = (Options { krate: parse_quote!(#krate), ..Options::default() }, Vec::new());
    let mut signature = Signature::new(&function.sig, &options, Context::default(), &mut errors);
    signature.parameters[1..].iter_mut().for_each(|capture| capture.is_active = false);
    if !signature.parameters[0].is_active
        || signature.parameters[0].is_mutable_reference()
        || signature.wrapper.is_some()
    {
        let message = "`grad!` needs a closure that reads floats and returns one; use a `#[differentiable]` function";
        return Err(vec![syn::Error::new_spanned(parameter, message)]);
    }
    let lowered = crate::lower::function(&function, &signature, &options)?;
    let (ty, at) = (&parameter.ty, &invocation.at);
    let point = Ident::new("point", Span::mixed_site());
    let gradient = crate::emit::gradient((&function, &signature, &options), lowered, &point, &captures);
    Ok(quote!({ let #point: #ty = #at; #gradient }))
}
