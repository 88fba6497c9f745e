//! `Portable`, for a struct and its tangent. Each has it if all its fields have.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;

use super::declaration::stored;
use super::input::{Field, Input, Side, Style, Variant, implement};
use crate::host::words;

/// Words that are in no portable type, of which a type that holds itself has one.
const POINTERS: [&str; 5] = ["Vec", "Box", "Rc", "Arc", "Option"];

pub fn impls(input: &Input) -> TokenStream {
    let [Variant { name: None, style, fields }] = input.variants.as_slice() else { return TokenStream::new() };
    let has_pointer = fields.iter().flat_map(|field| words(&field.ty)).any(|word| POINTERS.contains(&word.as_str()));
    if !crate::HAS_STD || has_pointer || input.value.generics.lifetimes().next().is_some() {
        return TokenStream::new();
    }
    let of_value = fields.iter().map(|field| (field, field.ty.to_token_stream()));
    let placeholder = (*style == Style::Tuple).then(|| quote!(()));
    let of_tangent = fields.iter().filter_map(|field| Some((field, stored(input, field).or(placeholder.clone())?)));
    [portable(input, &input.value, of_value.collect()), portable(input, &input.tangent, of_tangent.collect())]
        .into_iter()
        .collect()
}

fn portable(input: &Input, side: &Side, fields: Vec<(&Field, TokenStream)>) -> TokenStream {
    let (rt, name, mut generics) = (&input.rt, side.name.unraw().to_string(), side.generics.clone());
    let (rt, (fields, types)): (_, (Vec<_>, Vec<_>)) = (quote!(#rt::kernel), fields.into_iter().unzip());
    // The `for` keeps a bound that is plainly false from being an error.
    let bounds = types.iter().map(|ty| -> syn::WherePredicate { syn::parse_quote!(for<'__any> #ty: #rt::Portable) });
    generics.make_where_clause().predicates.extend(bounds);
    let (names, active) = (fields.iter().map(|field| field.name()), fields.iter().map(|field| field.carrier.is_some()));
    let members: Vec<_> = fields.iter().map(|field| &field.member).collect();
    let items = quote! {
        #[inline]
        fn device_layout() -> #rt::Layout {
            #rt::Layout::record(#name, &[#((#names, #active, <#types as #rt::Portable>::device_layout)),*])
        }
        #[inline]
        fn write_numbers(&self, __numbers: &mut ::std::vec::Vec<u64>) {
            #(#rt::Portable::write_numbers(&self.#members, __numbers);)*
        }
        #[inline]
        fn read_numbers(__numbers: &mut ::core::slice::Iter<u64>) -> Self {
            Self { #(#members: #rt::Portable::read_numbers(__numbers)),* }
        }
    };
    implement(&generics, quote!(#rt::Portable), side.ty(), items)
}
