//! The methods that give or take an `Option` or a `Result`.

use paladium_ir::Wrapper;
use proc_macro2::TokenStream;
use quote::quote;

fn present(wrapper: Wrapper) -> TokenStream {
    match wrapper {
        Wrapper::Option => quote!(Some),
        Wrapper::Result => quote!(Ok),
        Wrapper::Either => quote!(__paladium::present),
    }
}

/// A consumer such as `collect` or `sum`, into an `Option` or a `Result`.
pub fn until_failure(consumer: &syn::Ident, wrapper: Wrapper) -> TokenStream {
    let present = present(wrapper);
    let failure =
        if wrapper == Wrapper::Result { quote!(Err(reason) => return Err(reason)) } else { quote!(_ => return None) };
    quote!(|items| {
        let mut all = Vec::new();
        for item in items { match item { Some(value) => all.push(value), #failure } }
        #present(all.into_iter().#consumer())
    })
}

/// Methods of `Option` and `Result`. The pattern `Some` stands for `Ok` too.
pub fn maybe(name: &str, wrapper: Wrapper) -> Option<TokenStream> {
    let present = present(wrapper);
    let (absent, reason) = match wrapper {
        Wrapper::Option | Wrapper::Either => (quote!(_), quote!()),
        Wrapper::Result => (quote!(Err(reason)), quote!(reason)),
    };
    let same = match wrapper {
        Wrapper::Option => quote!(None),
        Wrapper::Result => quote!(Err(reason)),
        Wrapper::Either => quote!(__paladium::absent(wrapped)),
    };
    let (arguments, if_present, if_absent) = match name {
        "unwrap_or" => (quote!(other), quote!(value), quote!(other)),
        "unwrap_or_else" => (quote!(f), quote!(value), quote!(f(#reason))),
        "unwrap_or_default" => (quote!(), quote!(value), quote!(Default::default())),
        "map" => (quote!(f), quote!(#present(f(value))), same),
        "map_or" => (quote!(other, f), quote!(f(value)), quote!(other)),
        "map_or_else" => (quote!(other, f), quote!(f(value)), quote!(other(#reason))),
        "map_err" => (quote!(f), quote!(Ok(value)), quote!(Err(f(reason)))),
        "and_then" => (quote!(f), quote!(f(value)), same),
        "or" => (quote!(other), quote!(#present(value)), quote!(other)),
        "or_else" => (quote!(f), quote!(#present(value)), quote!(f(#reason))),
        "ok" => {
            return Some(quote!(|result| match result {
                Ok(value) => Some(value),
                _ => None,
            }));
        }
        "ok_or" => {
            return Some(quote!(|option, reason| match option {
                Some(value) => Ok(value),
                _ => Err(reason),
            }));
        }
        "ok_or_else" => {
            return Some(quote!(|option, f| match option {
                Some(value) => Ok(value),
                _ => Err(f()),
            }));
        }
        "filter" => (quote!(keep), quote!(if keep(&value) { Some(value) } else { None }), same),
        "copied" => (quote!(), quote!(#present(*value)), same),
        "cloned" => (quote!(), quote!(#present(value.clone())), same),
        "is_some_and" | "is_ok_and" => (quote!(test), quote!(test(value)), quote!(false)),
        "is_none_or" => (quote!(test), quote!(test(value)), quote!(true)),
        "zip" => (quote!(other), quote!(other.map(|second| (value, second))), same),
        "flatten" => (quote!(), quote!(value), same),
        "into_iter" => return Some(quote!(|option| ::core::iter::once(option).flatten())),
        "iter" => return Some(quote!(|ref option| ::core::iter::once(option.as_ref()).flatten())),
        "take" => return Some(quote!(|ref mut option| ::core::mem::replace(option, None))),
        "replace" => return Some(quote!(|ref mut option, value| ::core::mem::replace(option, Some(value)))),
        "get_or_insert" | "get_or_insert_with" => {
            let called = name.ends_with("with").then(|| quote!(()));
            return Some(quote!(|ref mut option, value| {
                if option.is_none() {
                    *option = Some(value #called);
                }
                option.as_mut().unwrap()
            }));
        }
        _ => return None,
    };
    Some(quote!(|wrapped, #arguments| match wrapped { Some(value) => #if_present, #absent => #if_absent }))
}

/// Methods of `bool`.
pub fn boolean(name: &str) -> Option<TokenStream> {
    match name {
        "then" => Some(quote!(|holds, f| if holds { Some(f()) } else { None })),
        "then_some" => Some(quote!(|holds, value| if holds { Some(value) } else { None })),
        _ => None,
    }
}
