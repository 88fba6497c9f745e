//! The callee's side of the call contract: the declarations of the sweeps, with dots and without, and of `is_repeatable`.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::interface::Interface;

use super::{Derivatives, Source, sweeps};

use crate::host::private_ident;
use crate::signature::Parameter;

/// The code of each of the contract's functions, in the order of [`Interface::declarations`] and with its names.
pub type Bodies = [TokenStream; 7];

/// What a parameter's slot is.
#[derive(Clone, Copy, PartialEq)]
pub enum SlotKind {
    /// It takes no derivative.
    Passive,
    /// The parameter's tangent.
    Whole,
    /// The tangents of its items.
    Items,
    /// Its tangent, of which only some fields are complete.
    Partial,
    /// The reverse of a closure.
    Callback,
}

const LETTERS: [(SlotKind, char); 5] = [
    (SlotKind::Passive, 'p'),
    (SlotKind::Whole, 'w'),
    (SlotKind::Items, 'i'),
    (SlotKind::Partial, 'f'),
    (SlotKind::Callback, 'c'),
];

impl SlotKind {
    pub fn letter(self) -> char {
        LETTERS.iter().find(|(kind, _)| *kind == self).map_or('?', |(_, letter)| *letter)
    }

    /// Whether the slot points to a tangent.
    pub fn is_tangent(self) -> bool {
        !matches!(self, SlotKind::Passive | SlotKind::Callback)
    }

    /// Whether the slot takes the whole derivative.
    pub fn is_complete(self) -> bool {
        matches!(self, SlotKind::Whole | SlotKind::Items)
    }

    pub fn from_letter(letter: char) -> Option<SlotKind> {
        LETTERS.iter().find(|(_, own)| *own == letter).map(|(kind, _)| *kind)
    }
}

/// One of the contract's functions.
pub struct Declaration {
    pub name: &'static str,
    pub parameters: Vec<(Ident, TokenStream)>,
    pub output: TokenStream,
}

impl Declaration {
    /// Whether it has a last generic parameter for its directions.
    pub fn has_directions(&self) -> bool {
        self.name == "forward_dots"
    }

    /// Its generic parameters, after the function's `own`.
    pub fn generics(&self, own: &impl quote::ToTokens) -> syn::Generics {
        let mut generics: syn::Generics = syn::parse_quote!(#own);
        generics.params.extend(
            self.has_directions().then(|| -> syn::GenericParam { syn::parse_quote!(const PALADIUM_DIRECTIONS: usize) }),
        );
        generics
    }
}

/// The attributes of a sweep. Only what is inlined into the entry is compiled for the CPU's features.
pub fn attributes() -> TokenStream {
    quote!(#[doc(hidden)] #[cfg_attr(debug_assertions, inline)] #[cfg_attr(not(debug_assertions), inline(always))])
}

impl Interface<'_> {
    /// What a slot points to.
    fn slot_target(&self, parameter: &Parameter, kind: SlotKind) -> TokenStream {
        if kind == SlotKind::Items { self.buffer(parameter) } else { self.tangent(&parameter.ty) }
    }

    /// The type of a tuple of slots for dots, along any directions if `is_wide`. The sweeps without dots make the checks.
    fn dot_slots(&self, slots: &[SlotKind], is_wide: bool) -> TokenStream {
        let rt = &self.rt;
        let bounds = self.signature.parameters.iter().zip(slots).map(|(parameter, &kind)| match kind {
            SlotKind::Callback if is_wide => {
                let types = self.callback_types(parameter);
                quote!(#rt::DotCallback<PALADIUM_DIRECTIONS, #types>)
            }
            SlotKind::Passive | SlotKind::Callback => quote!(::core::marker::Sized),
            kind => match self.slot_target(parameter, kind) {
                target if is_wide => quote!(#rt::DotSlot<PALADIUM_DIRECTIONS, #target>),
                target => quote!(#rt::Slot<#target>),
            },
        });
        quote!((#(impl #bounds,)*))
    }

    fn slot_type(&self, parameter: &Parameter, kind: SlotKind) -> TokenStream {
        let (rt, tangent) = (&self.rt, self.slot_target(parameter, kind));
        match kind {
            SlotKind::Passive => quote!(impl #rt::PassiveSlot),
            SlotKind::Callback => {
                let types = self.callback_types(parameter);
                quote!(impl #rt::Callback<#types>)
            }
            SlotKind::Partial => quote!(impl #rt::Slot<#tangent> + #rt::PartialSlot),
            _ if parameter.is_mutable_reference() => quote!(impl #rt::Slot<#tangent> + #rt::OutputSlot<#tangent>),
            _ => quote!(impl #rt::Slot<#tangent>),
        }
    }

    /// Names for the arguments, where no body gives them any.
    pub fn argument_names(&self) -> Vec<Ident> {
        (0..self.signature.parameters.len()).map(|at| format_ident!("arg{at}")).collect()
    }

    /// The contract's functions, for arguments with these names and slots.
    pub fn declarations(&self, names: &[Ident], slots: &[SlotKind]) -> [Declaration; 7] {
        let Interface { signature, rt, .. } = self;
        let (types, output): (Vec<_>, _) =
            (signature.parameters.iter().map(|parameter| &parameter.ty).collect(), &signature.output);
        let (narrow, wide) = (self.dot_slots(slots, false), self.dot_slots(slots, true));
        let slots = signature.parameters.iter().zip(slots).map(|(parameter, &kind)| self.slot_type(parameter, kind));
        let mut seed = self.tangent(&signature.differentiated);
        if signature.aux {
            seed = quote!((#seed, impl ::core::marker::Sized));
        }
        if signature.wrapper.is_some() {
            seed = quote!(::core::option::Option<#seed>);
        }
        let (one, arity) = (|name, ty| vec![(private_ident(name), ty)], names.len());
        let plain = signature.parameters.iter().map(Parameter::plain_ty);
        // A method is passed in a closure, whose type would grow with each level of a recursion.
        let is_method = signature.parameters.first().is_some_and(Parameter::is_receiver);
        let function = if is_method { quote!(fn) } else { quote!(impl ::core::ops::FnOnce) };
        let function = one("function", quote!(#function(#(#plain),*) -> #output));
        let (site, mode) = (one("site", self.site()), one("mode", quote!(impl #rt::Mode)));
        let bare_site = one("site", self.bare_site());
        let again_types = signature.parameters.iter().map(Parameter::again_ty);
        let start = [function, site, mode.clone(), one("tape", quote!(&mut #rt::Tape))].concat();
        let arguments: Vec<_> = names.iter().zip(&types).map(|(name, ty)| (name.clone(), quote!(#ty))).collect();
        let adjoints = [one("slots", quote!((#(#slots,)*))), one("seed", seed.clone())].concat();
        let (saved, again) = (
            one("saved", quote!(&mut #rt::Saved<'_>)),
            one("again", quote!((#(::core::option::Option<#again_types>,)*))),
        );
        let forward = [start.clone(), one("given", quote!([bool; #arity])), arguments.clone()].concat();
        let backward = [bare_site.clone(), mode, saved, again, adjoints.clone()].concat();
        let fused = [start, one("once", quote!(bool)), arguments, adjoints].concat();

        let (result, aux) = (self.tangent(&signature.wrapped(signature.differentiated.clone())), signature.aux);
        let [wide_tape, narrow_tape] = [quote!(PALADIUM_DIRECTIONS), quote!(1)]
            .map(|along| one("dot_tape", quote!(&mut #rt::Dots<#along, #rt::Tape>)));
        let [wide_result, narrow_result] = [quote!(PALADIUM_DIRECTIONS), quote!(1)]
            .map(|along| one("result_dot", quote!(impl #rt::Outlet<#along, #result, #aux>)));
        let second = [one("dots", narrow.clone()), one("slot_dots", narrow), one("seed_dot", seed)].concat();
        let declare =
            |name, parameters: &[Vec<_>], output| Declaration { name, parameters: parameters.concat(), output };
        [
            declare("forward", std::slice::from_ref(&forward), quote!(#output)),
            declare("backward", std::slice::from_ref(&backward), quote!(())),
            declare("fused", std::slice::from_ref(&fused), quote!(#output)),
            declare(
                "forward_dots",
                &[forward, one("records", quote!(bool)), wide_tape, one("dots", wide), wide_result],
                quote!(#output),
            ),
            declare(
                "backward_dots",
                &[backward, one("saved_dots", quote!(&mut #rt::SavedDots<'_>)), second.clone()],
                quote!(()),
            ),
            declare("fused_dots", &[fused, narrow_tape, second, narrow_result], quote!(#output)),
            declare("is_repeatable", &[bare_site, one("query", quote!(#rt::Query))], quote!(bool)),
        ]
    }
}

/// The stand-ins that a function's calls need, and the contract's functions.
pub fn functions(derivatives: &Derivatives, interface: &Interface) -> (TokenStream, TokenStream) {
    let (rt, names) = (&interface.rt, interface.argument_names());
    let (stand_ins, names, bodies) = match (&derivatives.source, &derivatives.options.rules) {
        (Source::Body(body), _) => {
            let (names, bodies) =
                sweeps::bodies(interface, &derivatives.options.krate, body, derivatives.sketch.as_ref());
            (body.items(rt, interface.stem), names, bodies)
        }
        (Source::Trait, _) => (TokenStream::new(), names, derivatives.dispatch()),
        (Source::Rules, Some(rules)) => (TokenStream::new(), names.clone(), rules.bodies(interface, &names)),
        (Source::Rules, None) => {
            let mut stubs: Bodies = std::array::from_fn(|_| quote!({ #rt::never() }));
            stubs[stubs.len() - 1] = quote!({ false });
            (TokenStream::new(), names, stubs)
        }
    };
    let (bounds, attributes) = (interface.bounds(), attributes());
    let define = |(declaration, body): (Declaration, TokenStream)| {
        let (generics, Declaration { name, parameters, output }) =
            (declaration.generics(&interface.generics), declaration);
        let declare = |(name, ty): (Ident, TokenStream)| {
            let name = derivatives.lowered().map_or(name.clone(), |lowered| lowered.host.unshadowed(&name));
            quote!(#name: #ty)
        };
        let (name, parameters) = (format_ident!("{name}"), parameters.into_iter().map(declare));
        quote!(#attributes pub fn #name #generics(self, #(#parameters),*) -> #output #bounds #body)
    };
    (stand_ins, interface.declarations(&names, &interface.slots).into_iter().zip(bodies).map(define).collect())
}
