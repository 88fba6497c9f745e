//! The user's type, as the derive sees it. A struct is an enum with one variant, which has no name.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::Parse;
use syn::{Attribute, Data, DeriveInput, Generics, Ident, Member, Token, Type, WherePredicate};

use super::bounds;
use crate::written::{self, Written};

/// A type to derive for.
pub struct Input {
    pub vis: syn::Visibility,
    pub value: Side,
    pub tangent: Side,
    pub variants: Vec<Variant>,
    /// The path of what generated code calls.
    pub rt: TokenStream,
}

/// The user's type or its tangent.
pub struct Side {
    pub name: Ident,
    /// With every bound that its impls need.
    pub generics: Generics,
}

/// A variant of an enum, or the whole of a struct.
pub struct Variant {
    pub name: Option<Ident>,
    pub style: Style,
    pub fields: Vec<Field>,
}

/// How the fields are written.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Named,
    Tuple,
    Unit,
}

/// A field of the user's type.
pub struct Field {
    pub vis: syn::Visibility,
    pub member: Member,
    pub ty: Type,
    /// A type with the field's tangent that names no lifetime and no `Self`. A passive field has none.
    pub carrier: Option<Type>,
    /// Whether its tangent is kept in a `Box`, because it holds the tangent that it is part of.
    pub is_boxed: bool,
}

/// What `#[paladium(..)]` says of the whole type.
#[derive(Default)]
struct Options {
    krate: Option<syn::Path>,
    tangent: Option<Ident>,
    bound: Option<Vec<WherePredicate>>,
}

impl Input {
    pub fn new(item: DeriveInput) -> syn::Result<Input> {
        if let Some(attribute) = named(&item.attrs, "passive").next() {
            return Err(syn::Error::new_spanned(attribute, "`#[passive]` goes on a field or a variant"));
        }
        let options = Options::parse(&item.attrs)?;
        let krate = options.krate.unwrap_or_else(|| syn::parse_quote!(::paladium));
        let rt = quote!(#krate::__private);
        let variants = match &item.data {
            Data::Struct(data) => vec![Variant::new(&item, None, &data.fields, false)?],
            Data::Enum(data) if !data.variants.is_empty() => {
                let variant = |variant: &syn::Variant| {
                    Variant::new(&item, Some(variant.ident.clone()), &variant.fields, is_passive(&variant.attrs)?)
                };
                data.variants.iter().map(variant).collect::<syn::Result<_>>()?
            }
            _ => {
                return Err(syn::Error::new(
                    item.ident.span(),
                    "only a struct, or an enum with a variant, has a tangent",
                ));
            }
        };
        let carriers: Vec<&Type> = variants.iter().flat_map(Variant::active).map(|(_, carrier)| carrier).collect();
        let needed = options.bound.unwrap_or_else(|| bounds::inferred(&item, &carriers, &rt));
        let [value, tangent] = bounds::generics(&item.generics, &carriers, needed);
        let name = options.tangent.unwrap_or_else(|| format_ident!("{}Tangent", item.ident));
        Ok(Input {
            vis: item.vis,
            value: Side { name: item.ident, generics: value },
            tangent: Side { name, generics: tangent },
            variants,
            rt,
        })
    }

    /// The fields that have a derivative, in every variant.
    pub fn active(&self) -> impl Iterator<Item = (&Field, &Type)> {
        self.variants.iter().flat_map(Variant::active)
    }

    /// The trait `Checked`, for a carrier that may have no derivative. The runtime's `derived.rs` says how it works.
    pub fn checked(&self, carrier: &Type) -> Option<TokenStream> {
        let (rt, leaves) = (&self.rt, bounds::unbounded(carrier, &self.value.generics));
        (!leaves.is_empty()).then(|| quote!(#rt::Checked<{ #(#rt::check_field::<#leaves>())&* }>))
    }
}

impl Side {
    /// The type, with its generic arguments.
    pub fn ty(&self) -> TokenStream {
        let (name, (_, arguments, _)) = (&self.name, self.generics.split_for_impl());
        quote!(#name #arguments)
    }

    /// An impl of `name` for this type.
    pub fn implement(&self, name: TokenStream, items: TokenStream) -> TokenStream {
        implement(&self.generics, name, self.ty(), items)
    }
}

/// An impl of the trait `name` for `ty`.
pub fn implement(generics: &Generics, name: TokenStream, ty: TokenStream, items: TokenStream) -> TokenStream {
    let (parameters, _, bounds) = generics.split_for_impl();
    quote!(#[automatically_derived] impl #parameters #name for #ty #bounds { #items })
}

impl Variant {
    fn new(item: &DeriveInput, name: Option<Ident>, fields: &syn::Fields, all_passive: bool) -> syn::Result<Variant> {
        let style = match fields {
            syn::Fields::Named(_) => Style::Named,
            syn::Fields::Unnamed(_) => Style::Tuple,
            syn::Fields::Unit => Style::Unit,
        };
        let field = |(field, member): (&syn::Field, Member)| {
            let is_active = !(is_passive(&field.attrs)? || all_passive || needs_no_marking(&field.ty));
            let carrier = is_active.then(|| bounds::carrier(item, &field.ty));
            let is_marked_boxed = is_marked_boxed(&field.attrs)?;
            let is_boxed = carrier.as_ref().is_some_and(|carrier| is_marked_boxed || holds(carrier, &item.ident));
            Ok(Field { vis: field.vis.clone(), member, ty: field.ty.clone(), carrier, is_boxed })
        };
        Ok(Variant { name, style, fields: fields.iter().zip(fields.members()).map(field).collect::<syn::Result<_>>()? })
    }

    /// The fields that have a derivative, each with its carrier.
    pub fn active(&self) -> impl Iterator<Item = (&Field, &Type)> {
        self.fields.iter().filter_map(|field| Some((field, field.carrier.as_ref()?)))
    }
}

impl Field {
    /// Its name without `r#`, or its position.
    pub fn name(&self) -> String {
        match &self.member {
            Member::Named(name) => name.unraw().to_string(),
            Member::Unnamed(position) => position.index.to_string(),
        }
    }
}

impl Options {
    fn parse(attributes: &[Attribute]) -> syn::Result<Options> {
        let mut options = Options::default();
        for attribute in named(attributes, "paladium") {
            attribute.parse_nested_meta(|meta| {
                match meta.path.to_token_stream().to_string().as_str() {
                    "crate" => options.krate = Some(meta.value()?.call(syn::Path::parse_mod_style)?),
                    "tangent" => options.tangent = Some(meta.value()?.parse()?),
                    "bound" => {
                        let list;
                        syn::parenthesized!(list in meta.input);
                        options.bound =
                            Some(list.parse_terminated(WherePredicate::parse, Token![,])?.into_iter().collect());
                    }
                    _ => {
                        return Err(
                            meta.error("unknown option; a type's are `tangent = ..`, `bound(..)` and `crate = ..`")
                        );
                    }
                }
                Ok(())
            })?;
        }
        Ok(options)
    }
}

fn named<'a>(attributes: &'a [Attribute], name: &str) -> impl Iterator<Item = &'a Attribute> {
    attributes.iter().filter(move |attribute| attribute.path().is_ident(name))
}

fn is_passive(attributes: &[Attribute]) -> syn::Result<bool> {
    named(attributes, "passive").try_fold(false, |_, attribute| attribute.meta.require_path_only().map(|_| true))
}

fn is_marked_boxed(attributes: &[Attribute]) -> syn::Result<bool> {
    named(attributes, "paladium").try_fold(false, |_, attribute| {
        attribute.parse_nested_meta(|meta| {
            if meta.path.is_ident("boxed") { Ok(()) } else { Err(meta.error("unknown option; a field's is `boxed`")) }
        })?;
        Ok(true)
    })
}

fn needs_no_marking(ty: &Type) -> bool {
    written::is_plainly_discrete(ty) || written::last_segment(ty).is_some_and(|(name, _)| name == "PhantomData")
}

/// Whether the tangent of `ty` has that of the type `name` inside it, and not in a `Vec`.
fn holds(ty: &Type, name: &Ident) -> bool {
    match Written::of(ty) {
        Written::Array(part, _) | Written::Maybe(part, _) | Written::Ref(part, _) => holds(part, name),
        Written::Tuple(parts) => parts.into_iter().any(|part| holds(part, name)),
        Written::Other(ty) => {
            bounds::is_named(ty, name)
                || written::last_segment(ty).is_some_and(|(_, parts)| parts.into_iter().any(|part| holds(part, name)))
        }
        _ => false,
    }
}
