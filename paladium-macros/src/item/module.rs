//! An inline module, where the attribute stands for the attribute or the derive on each item.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Item, parse_quote};

use super::method::Marking;
use super::{is_named, take_attribute};
use crate::host::words;
use crate::options::Options;
use crate::template::is_template;

pub fn expand(mut module: syn::ItemMod, options: syn::Result<Options>) -> TokenStream {
    let (options, mut errors) = match options {
        Ok(options) => (options, Vec::new()),
        Err(error) => (Options::default(), vec![error]),
    };
    errors.extend(options.check_only_crate(&module.ident).err());
    match &mut module.content {
        Some((_, items)) => items.iter_mut().for_each(|item| mark(item, &options.krate)),
        None => errors.push(syn::Error::new_spanned(
            &module.ident,
            "Paladium can only see into a module whose items are written here",
        )),
    }
    let errors = errors.into_iter().map(syn::Error::into_compile_error);
    quote!(#module #(#errors)*)
}

fn mark(item: &mut Item, krate: &syn::Path) {
    let (attributes, arguments) = match item {
        Item::Fn(function) if function.attrs.iter().any(|attribute| is_named(attribute, "kernel")) => return,
        Item::Fn(function) => {
            let arguments = match Marking::take(&mut function.attrs) {
                Marking::Unmarked if is_template(function, &Options::default()) => Some(TokenStream::new()),
                marking => marking.arguments(&function.sig),
            };
            (&mut function.attrs, arguments)
        }
        Item::Impl(syn::ItemImpl { attrs, .. })
        | Item::Trait(syn::ItemTrait { attrs, .. })
        | Item::Mod(syn::ItemMod { attrs, content: Some(_), .. }) => {
            let arguments = match Marking::take(attrs) {
                Marking::Passive => None,
                Marking::Explicit(arguments) => Some(arguments),
                Marking::Unmarked => Some(TokenStream::new()),
            };
            (attrs, arguments)
        }
        Item::Struct(syn::ItemStruct { attrs, .. }) | Item::Enum(syn::ItemEnum { attrs, .. }) => {
            let derives = |attribute: &syn::Attribute| {
                is_named(attribute, "derive") && words(attribute).contains(&"Differentiable".into())
            };
            if take_attribute(attrs, "passive").is_none() && !attrs.iter().any(derives) {
                attrs.splice(
                    ..0,
                    [parse_quote!(#[derive(#krate::Differentiable)]), parse_quote!(#[paladium(crate = #krate)])],
                );
            }
            return;
        }
        Item::Const(syn::ItemConst { attrs, .. })
        | Item::Static(syn::ItemStatic { attrs, .. })
        | Item::Type(syn::ItemType { attrs, .. }) => {
            take_attribute(attrs, "passive");
            return;
        }
        _ => return,
    };
    let Some(arguments) = arguments else { return };
    let own_crate = words(&arguments).first().is_some_and(|first| first == "crate")
        || arguments.to_token_stream().to_string().contains("crate =");
    let krate_option = (!own_crate).then(|| quote!(crate = #krate,));
    attributes.push(parse_quote!(#[#krate::differentiable(#krate_option #arguments)]));
}
