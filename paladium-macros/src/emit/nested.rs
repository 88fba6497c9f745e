//! What lets a differentiable function call the `grad`, the `value_and_grad` or the `jvp` of this one.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;

use super::Derivatives;
use super::contract::SlotKind;
use super::interface::Interface;
use super::member::method_resolvers;
use crate::hidden;
use crate::signature::Parameter;
use crate::written::Written;

/// The most parameters that the runtime has sweeps for.
const MOST_PARAMETERS: usize = 10;

impl Interface<'_> {
    /// The runtime's `Channel` for a parameter.
    fn channel(&self, parameter: &Parameter, kind: SlotKind) -> TokenStream {
        let is_float = |ty| {
            matches!(Written::of(ty), Written::Float(_))
                || self.floats.iter().any(|float| *float == quote!(#ty).to_string())
        };
        let way = match Written::of(&parameter.ty) {
            _ if is_float(&parameter.ty) => "Word",
            Written::Int(_) | Written::Bool => "Word",
            Written::Ref(target, paladium_ir::Mutability::Shared) if matches!(Written::of(target), Written::Slice(item) if is_float(item)) => {
                "Floats"
            }
            _ => "Lost",
        };
        let kind = match kind {
            SlotKind::Whole => "Whole",
            SlotKind::Items => "Items",
            SlotKind::Partial => "Partial",
            _ => "Passive",
        };
        let (rt, [kind, way]) = (&self.rt, [kind, way].map(|name| format_ident!("{name}")));
        quote!(#rt::Channel<#rt::channel::#kind, #rt::channel::#way>)
    }
}

impl Derivatives {
    /// The type of the sweeps of each of [`hidden::NESTED`]. Where there are none, it is the stand-in that refuses.
    fn nested_sweeps(&self) -> [TokenStream; 3] {
        let (interface, sweeps, signature) = (self.interface(), self.sweeps_type(), &self.signature);
        let (rt, arity) = (&interface.rt, signature.parameters.len());
        let parameters = signature.parameters.iter().zip(interface.slots.iter().copied());
        let writes = parameters.clone().any(|(parameter, kind)| parameter.is_mutable_reference() && kind.is_tangent());
        if writes || signature.aux || signature.wrapper.is_some() || !(1..=MOST_PARAMETERS).contains(&arity) {
            return [arity, arity, arity + 1].map(|arity| quote!(#rt::Plain<#arity, true>));
        }
        let channels = parameters.map(|(parameter, kind)| interface.channel(parameter, kind));
        let channels = quote!((#(#channels,)*));
        let direction = match signature.parameters.iter().filter(|parameter| parameter.is_active).collect::<Vec<_>>()[..]
        {
            [only] if Interface::item_of(only).is_some() => quote!(Items),
            _ => quote!(Whole),
        };
        [
            quote!(#rt::NestedGrad<#sweeps, #channels, #rt::Alone>),
            quote!(#rt::NestedGrad<#sweeps, #channels, #rt::WithValue>),
            quote!(#rt::NestedJvp<#sweeps, #channels, #rt::Channel<#rt::channel::#direction, #rt::channel::Lost>>),
        ]
    }

    /// The constants of a free function's type that hold them.
    pub fn nested_constants(&self) -> TokenStream {
        let (rt, names, types) = (self.options.runtime(), hidden::NESTED.map(hidden::nested), self.nested_sweeps());
        quote!(#(#[doc(hidden)] pub const #names: #types = #rt::Callee::NEW;)*)
    }

    /// The resolvers that give them for a method.
    pub(super) fn nested_resolvers(&self, vis: &syn::Visibility) -> TokenStream {
        let resolver = |(call, sweeps)| {
            let ident = format_ident!("{}_{call}", self.function.sig.ident.unraw());
            method_resolvers(
                &self.options.runtime(),
                vis,
                &syn::Signature { ident, ..self.function.sig.clone() },
                sweeps,
            )
        };
        hidden::NESTED.into_iter().zip(self.nested_sweeps()).filter_map(resolver).collect()
    }
}
