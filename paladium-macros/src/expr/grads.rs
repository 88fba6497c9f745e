//! The type of an expression's gradient, which has a field for each variable.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::runtime;
use super::tree::Block;

/// The type's definition, and a closure that makes one from an array.
pub fn define(block: &Block, names: &[String]) -> (TokenStream, TokenStream) {
    let (rt, count) = (runtime(), names.len());
    let fields: Vec<_> = block.variables.iter().map(|variable| &variable.name).collect();
    // A struct with no fields must still use its parameter.
    let spare_field = (count == 0).then(|| quote!(none: [__T; 0]));
    let definition = quote! {
        #[allow(non_snake_case, dead_code)]
        #[derive(::core::fmt::Debug, ::core::clone::Clone, ::core::marker::Copy, ::core::cmp::PartialEq)]
        struct Grads<__T> { #(#fields: __T,)* #spare_field }

        #[allow(dead_code)]
        impl<__T> Grads<__T> {
            fn iter(&self) -> ::core::array::IntoIter<(&'static str, &__T), #count> {
                ::core::iter::IntoIterator::into_iter([#((#names, &self.#fields)),*])
            }

            fn get(&self, __name: &str) -> ::core::option::Option<&__T> {
                #rt::find(self.iter(), __name)
            }
        }

        impl<'a, __T> ::core::iter::IntoIterator for &'a Grads<__T> {
            type Item = (&'static str, &'a __T);
            type IntoIter = ::core::array::IntoIter<Self::Item, #count>;

            fn into_iter(self) -> Self::IntoIter {
                self.iter()
            }
        }

        impl<__T> ::core::iter::IntoIterator for Grads<__T> {
            type Item = (&'static str, __T);
            type IntoIter = ::core::array::IntoIter<Self::Item, #count>;

            fn into_iter(self) -> Self::IntoIter {
                ::core::iter::IntoIterator::into_iter([#((#names, self.#fields)),*])
            }
        }

        impl<__T> ::core::ops::Index<&str> for Grads<__T> {
            type Output = __T;

            #[track_caller]
            fn index(&self, __name: &str) -> &__T {
                match self.get(__name) {
                    ::core::option::Option::Some(__entry) => __entry,
                    ::core::option::Option::None => #rt::no_such_variable(__name, [#(#names),*]),
                }
            }
        }

        impl<__T: ::core::fmt::Display> ::core::fmt::Display for Grads<__T> {
            fn fmt(&self, __f: &mut ::core::fmt::Formatter) -> ::core::fmt::Result {
                #rt::write_entries(__f, self.iter())
            }
        }
    };
    let entries: Vec<_> = (0..count).map(|at| format_ident!("__entry{at}")).collect();
    let constructor = match count {
        0 => quote!(|__none| Grads { none: __none }),
        _ => quote!(|[#(#entries),*]| Grads { #(#fields: #entries),* }),
    };
    (definition, constructor)
}
