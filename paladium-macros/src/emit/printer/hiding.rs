//! Checks that no trait of the user's hides a method that a call is taken for.
//!
//! Each check is a call that never runs, on a type that rustc tries before that of the method. A trait of Paladium's has
//! a method of that name for every type, so the call is ambiguous if another trait has one too.

use std::collections::BTreeMap;

use paladium_ir::{Kind, Mutability, Place, Snippet, Storage, Ty};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::{Printer, Witnessed};
use crate::host::{Callee, Rival, Subject, Target, private_ident, words};
use crate::written::is_one_of;

/// The name of the method that `callee` is, if it is to be checked. The prelude's own traits hide some.
fn checked_name(callee: &Callee) -> Option<&Ident> {
    let Target::Method { name, is_dynamic: false, .. } = &callee.target else { return None };
    let text = name.to_string();
    (!is_one_of("as_ref to_owned", &text) && !text.starts_with("paladium_")).then_some(name)
}

impl Printer<'_> {
    /// The trait that the checks call, whose name rustc shows as the way out, and a type on which they always pass.
    pub fn sentinel(&self) -> Option<TokenStream> {
        let names =
            self.host.callees.values().filter_map(checked_name).chain(self.host.rivals.iter().map(|it| &it.name));
        let names: BTreeMap<String, &Ident> = names.map(|name| (name.to_string(), name)).collect();
        let names: Vec<Ident> = names.into_values().map(as_generated).collect();
        (!names.is_empty()).then(|| {
            quote! {
                pub trait RenameYoursOrCallItByItsPath: ::core::marker::Sized { #(fn #names(self) {})* }
                impl<T> RenameYoursOrCallItByItsPath for T {}
                pub struct Nothing;
                impl Nothing { #(pub fn #names(self) {})* }
            }
        })
    }

    /// The check of a call whose resolver has been found, on the receiver at `place`.
    pub fn resolved_unhidden(&mut self, snippet: Snippet, place: &Place) -> Option<TokenStream> {
        let callee = &self.host.callees[&snippet];
        let (name, Target::Method { reference, .. }) = (checked_name(callee).filter(|_| self.checks)?, &callee.target)
        else {
            return None;
        };
        let (rt, module, key) = (self.rt.clone(), self.stand_in_module.clone(), callee.target.name());
        let (found, place) = (self.witness(Witnessed::Callee(snippet.0)), self.place(place, false));
        let borrow = reference.map(|by| if by == Mutability::Shared { quote!(.shared()) } else { quote!(.lent()) });
        let earlier = ["first", "second", "third"].map(private_ident);
        Some(quote!({
            use #module::RenameYoursOrCallItByItsPath as _;
            let (#(#earlier),*) =
                #rt::Search::<{ #rt::key(#key) }, _, _>(#rt::witness_of(&#place)#borrow, #found).earlier(#module::Nothing);
            #(#earlier.#name();)*
        }))
    }

    /// The checks of the methods that are known by their names.
    pub fn named_unhidden(&self) -> Option<TokenStream> {
        let (rt, module, mut checks) = (&self.rt, &self.stand_in_module, BTreeMap::new());
        for Rival { name, subject, references } in self.host.rivals.iter().filter(|_| self.checks) {
            let borrow = |by: &Mutability| if *by == Mutability::Shared { quote!(&) } else { quote!(&mut) };
            let (borrows, ty): (TokenStream, _) = (references.iter().map(borrow).collect(), private_ident("receiver"));
            for (any, one) in self.spell_subject(*subject) {
                // What the first type leaves open, the second settles once the call has been looked up.
                let check = quote! {
                    let #ty = #rt::witness::<#borrows #any>();
                    #ty.pin(#rt::never()).#name();
                    let _: #rt::Witness<#borrows #one> = #ty;
                };
                checks.entry(check.to_string()).or_insert(check);
            }
        }
        let checks: TokenStream = checks.into_values().collect();
        (!checks.is_empty()).then(|| quote!(if false { use #module::RenameYoursOrCallItByItsPath as _; #checks }))
    }

    /// The types that a subject may have, each with `_` for what is not known, and then with nothing left open.
    fn spell_subject(&self, subject: Subject) -> Vec<(TokenStream, TokenStream)> {
        let (rt, types) = (&self.rt, &self.vars.types);
        let whole = |ty: Ty| Some(self.spell(ty)).filter(|name| !words(name).iter().any(|word| word == "_"));
        let part = |ty: Option<Ty>| ty.and_then(whole).map_or((quote!(_), quote!(())), |name| (name.clone(), name));
        let of_kind = |ty: Ty, is_wanted: fn(&Storage) -> bool| match types.kind(ty) {
            Kind::Seq(item, storage) => is_wanted(storage).then(|| part(Some(*item))),
            _ => Some(part(None)),
        };
        let spelt = match subject {
            Subject::Vec(ty) => of_kind(ty, |storage| *storage == Storage::Vec)
                .map(|(any, one)| (quote!(#rt::Vec<#any>), quote!(#rt::Vec<#one>))),
            Subject::Array(ty) => of_kind(ty, |storage| matches!(storage, Storage::Array(_)))
                .map(|(any, one)| (quote!([#any; _]), quote!([#one; 0]))),
            Subject::Slice(ty) => of_kind(ty, |_| true).map(|(any, one)| (quote!([#any]), quote!([#one]))),
            Subject::Float(ty) => match whole(ty) {
                Some(name) => Some((name.clone(), name)),
                None if !self.host.type_parameters.is_empty() => None,
                None => return vec![(quote!(f32), quote!(f32)), (quote!(f64), quote!(f64))],
            },
            Subject::Option => Some((quote!(::core::option::Option<_>), quote!(::core::option::Option<()>))),
            Subject::Iterator => Some((quote!(::core::iter::Empty<_>), quote!(::core::iter::Empty<()>))),
            Subject::Tensor => Some((quote!(#rt::AnyArray<_, _, _>), quote!(#rt::OneArray))),
        };
        spelt.into_iter().collect()
    }
}

/// `name`, as if the macro had written it.
fn as_generated(name: &Ident) -> Ident {
    let mut name = name.clone();
    name.set_span(proc_macro2::Span::call_site());
    name
}
