//! `grad!` of a function's closure parameter.
//!
//! Only the caller sees the closure's code, so the caller passes the gradient too, as a second closure: the *slope*. The
//! function's body moves to a twin that has a parameter for each slope, and is differentiated like any other function.
//! The plain function takes each closure and its slope as one argument, and calls the twin.

mod argument;
mod body;

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{FnArg, Ident, Type, parse_quote};

pub use argument::{Argument, refusals};
pub use body::{Stage, rewrite};

use super::Answers;
use crate::callback::Callback;
use crate::generics::needed_by;
use crate::hidden;
use crate::host::{private_ident, words};
use crate::options::Options;
use crate::written::Written;

/// A closure parameter whose gradient the function takes.
pub struct Sloped {
    pub position: usize,
    pub name: Ident,
    closure: Callback,
}

/// The parameters of `function` that it puts in `grad!`, or that `takes_grad(..)` lists.
pub fn parameters(function: &syn::ItemFn, options: &Options) -> Vec<Sloped> {
    let words = words(&function.block);
    let sloped = |(position, input): (usize, &FnArg)| {
        let FnArg::Typed(syn::PatType { pat, ty, .. }) = input else { return None };
        let syn::Pat::Ident(syn::PatIdent { ident: name, .. }) = &**pat else { return None };
        let closure = Callback::of(ty, &function.sig.generics)?;
        let is_asked = options.takes_grad.contains(name)
            || words.windows(2).any(|pair| pair[0] == "grad" && *name == pair[1]) && is_in_grad(&function.block, name);
        (is_asked && closure.inputs.len() == 1 && !closure.is_mutable).then(|| Sloped {
            position,
            name: name.clone(),
            closure,
        })
    };
    let can_split = options.rules.is_none() && Callback::returned(&function.sig).is_none();
    function.sig.inputs.iter().enumerate().filter(|_| can_split).filter_map(sloped).collect()
}

/// Whether `code` has `grad!(name, ..)` anywhere.
fn is_in_grad(code: &impl ToTokens, name: &Ident) -> bool {
    let tokens: Vec<TokenTree> = code.to_token_stream().into_iter().collect();
    tokens.iter().enumerate().any(|(at, token)| {
        let TokenTree::Group(group) = token else { return false };
        let is_grad = matches!(&tokens[..at], [.., TokenTree::Ident(word), TokenTree::Punct(bang)]
            if word == "grad" && bang.as_char() == '!');
        let first: TokenStream = group.stream().into_iter().take_while(|token| !is_comma(token)).collect();
        is_grad && words(&first) == [name.to_string()] || is_in_grad(&group.stream(), name)
    })
}

fn is_comma(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == ',')
}

impl Sloped {
    /// The bound of its slope.
    fn slope_bound(&self, rt: &TokenStream) -> TokenStream {
        fn tangent(ty: &Type, float: &Type, rt: &TokenStream) -> TokenStream {
            let of = |part: &Type| tangent(part, float, rt);
            match Written::of(ty) {
                _ if words(ty) == words(float) && matches!(ty, Type::Path(_)) => ty.to_token_stream(),
                Written::Float(_) => ty.to_token_stream(),
                Written::Ref(target, _) => of(target),
                Written::Vec(item) | Written::Slice(item) => {
                    let item = of(item);
                    quote!(#rt::Vec<#item>)
                }
                Written::Array(item, len) => {
                    let item = of(item);
                    quote!([#item; #len])
                }
                Written::Tuple(parts) => {
                    let parts = parts.into_iter().map(of);
                    quote!((#(#parts,)*))
                }
                _ => quote!(<#ty as #rt::Differentiable>::Tangent),
            }
        }
        let input = &self.closure.inputs[0];
        let tangent = tangent(input, &self.closure.output, rt);
        quote!(::core::ops::Fn(#input) -> #tangent)
    }

    fn value_bound(&self) -> TokenStream {
        let Callback { inputs, output, .. } = &self.closure;
        quote!(::core::ops::Fn(#(#inputs),*) -> #output)
    }
}

/// The plain function, which calls the twin on the type `namesake`.
pub fn plain(function: &syn::ItemFn, sloped: &[Sloped], namesake: &Ident, rt: &TokenStream) -> syn::ItemFn {
    let (mut plain, mut args, mut slopes) = (function.clone(), Vec::new(), Vec::new());
    for (position, input) in plain.sig.inputs.iter_mut().enumerate() {
        let FnArg::Typed(syn::PatType { pat, ty, .. }) = input else { continue };
        let name = match &**pat {
            syn::Pat::Ident(binding) => binding.ident.clone(),
            _ => private_ident(&format!("arg{position}")),
        };
        **pat = parse_quote!(#name);
        let Some(sloped) = sloped.iter().find(|sloped| sloped.position == position) else {
            args.push(name.into_token_stream());
            continue;
        };
        let (value, slope) = (sloped.value_bound(), sloped.slope_bound(rt));
        **ty = parse_quote!(impl #rt::Sloped<Value: #value, Slope: #slope>);
        args.push(quote!(#rt::Sloped::parts(&#name).0));
        slopes.push(quote!(#rt::Sloped::parts(&#name).1));
    }
    plain.sig.generics = syn::Generics::default();
    plain.sig.generics = needed_by(&plain, &function.sig.generics);
    let kept = words(&plain.sig.generics.params);
    let generics = function.sig.generics.params.iter().filter_map(|parameter| match parameter {
        syn::GenericParam::Type(syn::TypeParam { ident, .. })
        | syn::GenericParam::Const(syn::ConstParam { ident, .. }) => {
            Some(if kept.contains(&ident.to_string()) { quote!(#ident) } else { quote!(_) })
        }
        syn::GenericParam::Lifetime(_) => None,
    });
    let twin = format_ident!("{}", hidden::SLOPED);
    plain.block = parse_quote!({ #namesake::#twin::<#(#generics),*>(#(#args,)* #(#slopes),*) });
    plain
}

/// The twin, with the function's own `arguments` as its options.
pub fn twin(
    mut function: syn::ItemFn,
    sloped: &[Sloped],
    (options, arguments): (&Options, &TokenStream),
    answers: &Answers,
) -> TokenStream {
    let (krate, rt, names) = (&options.krate, options.runtime(), sloped.iter().map(|sloped| sloped.name.clone()));
    rewrite(&function.sig, &mut function.block, names.collect(), krate, Stage::Derivative(answers));
    for sloped in sloped {
        let (name, value, slope) = (hidden::slope(&sloped.name), sloped.value_bound(), sloped.slope_bound(&rt));
        let FnArg::Typed(input) = &mut function.sig.inputs[sloped.position] else { continue };
        if matches!(input.ty.as_ref(), Type::BareFn(_)) {
            *input.ty = parse_quote!(impl #value + ::core::marker::Copy);
        }
        // The closure may be there for its gradient alone.
        input.attrs.push(parse_quote!(#[allow(unused_variables)]));
        function.sig.inputs.push(parse_quote!(#name: &impl #slope));
    }
    let wrt = options.wrt.iter().map(|wrt| {
        let listed = sloped.iter().filter(|sloped| wrt.iter().any(|listed| listed.name == sloped.name));
        let slopes = listed.map(|sloped| hidden::slope(&sloped.name));
        quote!(wrt(#(#wrt,)* #(#slopes),*))
    });
    let tokens: Vec<TokenTree> = arguments.clone().into_iter().collect();
    let is_kept = |option: &&[TokenTree]| {
        option.first().is_some_and(|name| !["wrt", "name", "crate", "takes_grad"].contains(&&*name.to_string()))
    };
    let others = tokens.split(is_comma).filter(is_kept).map(|option| quote!(#(#option)*));
    let namesake = options.name.clone().unwrap_or(function.sig.ident.clone());
    function.sig.ident = format_ident!("{}", hidden::SLOPED, span = function.sig.ident.span());
    let syn::ItemFn { attrs, sig, block, .. } = function;
    quote! {
        #[#krate::differentiable(crate = #krate)]
        impl #namesake {
            #(#attrs)* #[doc(hidden)] #[differentiable(#(#wrt,)* #(#others),*)] #[allow(clippy::too_many_arguments)]
            pub #sig #block
        }
    }
}
