//! `wgsl` and `cuda`, and how host code finds a function's sketch.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;

use super::interface::Interface;
use super::{Derivatives, Source, allow_all};
use crate::host::words;
use crate::signature::Parameter;
use crate::written::referent;

impl Interface<'_> {
    /// The bounds that let a function's generic types go to a GPU. A kernel also runs on the CPU, so it only asks that
    /// of its floats.
    pub(super) fn portable_bounds(&self, is_kernel: bool) -> TokenStream {
        let (rt, names) = (&self.rt, self.generics.type_params().map(|parameter| &parameter.ident));
        let closures = self.signature.parameters.iter().filter(|parameter| parameter.closure.is_some());
        let closures: Vec<String> = closures.flat_map(|parameter| words(&parameter.ty)).collect();
        let is_data = |name: &syn::Ident| !is_kernel && !closures.contains(&name.to_string());
        let names = names.filter(|name| is_data(name) || self.floats.contains(name));
        quote!(#(for<'paladium> #names: #rt::kernel::Portable,)*)
    }

    /// A witness for what a GPU would hold of a parameter: its items, or its value.
    pub(super) fn held(&self, parameter: &Parameter) -> TokenStream {
        let (rt, ty) = (&self.rt, Interface::item_of(parameter).unwrap_or(referent(&parameter.ty)));
        quote!(#rt::witness::<#ty>())
    }
}

impl Derivatives {
    /// The hidden function of the sweeps that gathers the function's sketch and its types.
    pub(super) fn signature_function(&self) -> Option<TokenStream> {
        if matches!(self.source, Source::Trait) {
            return None;
        }
        let interface = self.interface();
        let Interface { rt, generics, signature, function, .. } = &interface;
        let outline = |parameter: &Parameter| {
            let (name, is_slice, is_active) =
                (parameter.written_name(), Interface::item_of(parameter).is_some(), parameter.is_active);
            let held = interface.held(parameter);
            let layout = if parameter.is_mutable_reference() {
                quote!(::core::option::Option::None)
            } else {
                quote!(#held.layout())
            };
            // A kernel picks the fields out of a whole gradient.
            let picks = parameter
                .picks
                .iter()
                .filter(|_| !self.options.is_kernel)
                .map(|field| field.to_token_stream().to_string().replace("r#", ""));
            quote!((#name, #layout, #is_slice, #is_active, &[#(#picks),*]))
        };
        let (outlines, name, output) =
            (signature.parameters.iter().map(outline), function.sig.ident.unraw().to_string(), &signature.output);
        let (site, bounds, portable) =
            (interface.bare_site(), interface.bounds(), interface.portable_bounds(self.options.is_kernel));
        Some(quote! {
            #[doc(hidden)] #[inline]
            pub fn signature #generics(self, site: #site) -> ::core::result::Result<#rt::kernel::Signature, #rt::kernel::Error> #bounds #portable {
                use #rt::kernel::NotPortable as _;
                let sketch = #rt::sketch::Sketch::of(&|query| self.is_repeatable(site, query));
                #rt::kernel::Signature::new(#name, &[#(#outlines),*], #rt::witness::<#output>().layout(), sketch)
            }
        })
    }

    /// The public calls `wgsl` and `cuda`.
    pub(super) fn shader_entries(&self, vis: &syn::Visibility) -> TokenStream {
        let (interface, sweeps, allow, is_kernel) =
            (self.interface(), self.sweeps_type(), allow_all(), self.options.is_kernel);
        let (rt, site, generics) = (&interface.rt, interface.site(), interface.own_generics());
        let (bounds, portable) = (interface.member_bounds(), interface.portable_bounds(is_kernel));
        let (write, what) = if is_kernel {
            (quote!(entry_points), "a module with its entry points")
        } else {
            (quote!(functions), "functions for other code to call")
        };
        let entry = |(call, language, variant): (&str, &str, TokenStream)| {
            let (name, doc) =
                (interface.entry_name(call), format!("The function and its derivative in {language}, as {what}."));
            quote! {
                #[doc = #doc] #[inline] #allow
                #vis fn #name #generics() -> ::core::result::Result<#rt::kernel::Source, #rt::kernel::Error> #bounds #portable {
                    #rt::kernel::Signature::#write(#sweeps.signature(#rt::witness() as #site), #rt::kernel::Language::#variant)
                }
            }
        };
        let languages = [("wgsl", "WGSL", quote!(Wgsl)), ("cuda", "CUDA", quote!(Cuda))];
        languages.into_iter().filter(|_| !matches!(self.source, Source::Trait)).map(entry).collect()
    }

    /// The impl through which host code finds this function's sketch, by the arguments `key` of `Sketched`. Host code
    /// cannot give generic arguments but those of `owner`, so a function with others needs a sketch with no links.
    pub fn sketched(&self, owner: &impl ToTokens, key: TokenStream) -> Option<TokenStream> {
        let (interface, sketch) = (self.interface(), self.sketch.as_ref()?);
        let (rt, sweeps, site) = (&interface.rt, self.sweeps_type(), interface.site());
        let (head, body) = if interface.own_names(true).is_empty() && interface.own_names(false).is_empty() {
            let (generics, bounds) = (&interface.generics, interface.bounds());
            (
                quote!(impl #generics #rt::sketch::Sketched<#key> for #owner #bounds),
                quote!(#sweeps.is_repeatable(#rt::witness() as #site, query)),
            )
        } else if sketch.links.is_empty() && self.signature.owner.is_none() {
            let text = &sketch.text;
            (quote!(impl #rt::sketch::Sketched<#key> for #owner), quote!(query.offer(#text); false))
        } else {
            return None;
        };
        Some(quote!(#head { #[inline] fn answer(query: #rt::Query) -> bool { #body } }))
    }
}
