//! The callee's side of the call contract: the declarations of `forward`, `backward`, `fused` and `is_repeatable`.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::interface::Interface;
use super::printer::Printer;
use super::{Derivatives, Source, sweeps};
use crate::hidden;
use crate::host::private_ident;
use crate::signature::Parameter;

/// The code of each of the contract's functions, whose parameters are named as in [`Declaration`].
pub struct Bodies {
    pub forward: TokenStream,
    pub backward: TokenStream,
    pub fused: TokenStream,
    pub is_repeatable: TokenStream,
}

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
}

const LETTERS: [(SlotKind, char); 4] =
    [(SlotKind::Passive, 'p'), (SlotKind::Whole, 'w'), (SlotKind::Items, 'i'), (SlotKind::Partial, 'f')];

impl SlotKind {
    pub fn letter(self) -> char {
        LETTERS.iter().find(|(kind, _)| *kind == self).map_or('?', |(_, letter)| *letter)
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

/// The attributes of a sweep. Only what is inlined into the entry is compiled for the CPU's features.
pub fn attributes() -> TokenStream {
    quote!(#[doc(hidden)] #[cfg_attr(debug_assertions, inline)] #[cfg_attr(not(debug_assertions), inline(always))])
}

impl Interface<'_> {
    fn slot_type(&self, parameter: &Parameter, kind: SlotKind) -> TokenStream {
        let rt = &self.rt;
        let tangent = if kind == SlotKind::Items { self.buffer(parameter) } else { self.tangent(&parameter.ty) };
        match kind {
            SlotKind::Passive => quote!(impl #rt::PassiveSlot),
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
    pub fn declarations(&self, names: &[Ident], slots: &[SlotKind]) -> [Declaration; 4] {
        let Interface { signature, rt, .. } = self;
        let (types, output): (Vec<_>, _) =
            (signature.parameters.iter().map(|parameter| &parameter.ty).collect(), &signature.output);
        let slots = signature.parameters.iter().zip(slots).map(|(parameter, &kind)| self.slot_type(parameter, kind));
        let mut seed = self.tangent(&signature.differentiated);
        if signature.aux {
            seed = quote!((#seed, impl ::core::marker::Sized));
        }
        if signature.wrapper.is_some() {
            seed = quote!(::core::option::Option<#seed>);
        }
        let (one, arity) = (|name, ty| vec![(private_ident(name), ty)], names.len());
        let function = one("function", quote!(impl ::core::ops::FnOnce(#(#types),*) -> #output));
        let (site, mode) = (one("site", self.site()), one("mode", quote!(impl #rt::Mode)));
        let start = [function, site.clone(), mode.clone(), one("tape", quote!(&mut #rt::Tape))].concat();
        let arguments: Vec<_> = names.iter().zip(&types).map(|(name, ty)| (name.clone(), quote!(#ty))).collect();
        let adjoints = [one("slots", quote!((#(#slots,)*))), one("seed", seed)].concat();
        let (saved, again) =
            (one("saved", quote!(&mut #rt::Saved<'_>)), one("again", quote!((#(::core::option::Option<#types>,)*))));
        let declare =
            |name, parameters: &[Vec<_>], output| Declaration { name, parameters: parameters.concat(), output };
        [
            declare(
                "forward",
                &[start.clone(), one("given", quote!([bool; #arity])), arguments.clone()],
                quote!(#output),
            ),
            declare("backward", &[site.clone(), mode, saved, again, adjoints.clone()], quote!(())),
            declare("fused", &[start, one("once", quote!(bool)), arguments, adjoints], quote!(#output)),
            declare("is_repeatable", &[site, one("depth", quote!(u32))], quote!(bool)),
        ]
    }
}

/// The stand-ins that a function's calls need, and the contract's functions.
pub fn functions(derivatives: &Derivatives, interface: &Interface) -> (TokenStream, TokenStream) {
    let (rt, names) = (&interface.rt, interface.argument_names());
    let (stand_ins, names, bodies) = match (&derivatives.source, &derivatives.options.rules) {
        (Source::Body(body), _) => {
            let (lowered, module) = (&body.0, hidden::item("stand_ins", interface.stem));
            let printer = Printer::new(&lowered.function.vars, &lowered.host, rt.clone(), module);
            let stand_ins = printer.stand_ins();
            let (names, bodies) =
                sweeps::bodies(interface, &derivatives.options.krate, &lowered.function, &body.1, printer);
            (stand_ins, names, bodies)
        }
        (Source::Trait, _) => (TokenStream::new(), names, derivatives.dispatch()),
        (Source::Rules, Some(rules)) => (TokenStream::new(), names.clone(), rules.bodies(interface, &names)),
        (Source::Rules, None) => {
            let stub = quote!({ #rt::never() });
            (
                TokenStream::new(),
                names,
                Bodies { forward: stub.clone(), backward: stub.clone(), fused: stub, is_repeatable: quote!({ false }) },
            )
        }
    };
    let (generics, bounds, attributes) = (&interface.generics, interface.bounds(), attributes());
    let define = |(Declaration { name, parameters, output }, body): (Declaration, TokenStream)| {
        let declare = |(name, ty): (Ident, TokenStream)| {
            let name = derivatives.lowered().map_or(name.clone(), |lowered| lowered.host.unshadowed(&name));
            quote!(#name: #ty)
        };
        let (name, parameters) = (format_ident!("{name}"), parameters.into_iter().map(declare));
        quote!(#attributes pub fn #name #generics(self, #(#parameters),*) -> #output #bounds #body)
    };
    let bodies = [bodies.forward, bodies.backward, bodies.fused, bodies.is_repeatable];
    (stand_ins, interface.declarations(&names, &interface.slots).into_iter().zip(bodies).map(define).collect())
}
