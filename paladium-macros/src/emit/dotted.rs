//! The bodies of the contract's functions with dots, for a function that has been differentiated.

use paladium_ir::{DottedSweep, Var, use_counts};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::contract::SlotKind;
use super::interface::Interface;
use super::sweeps::{Writer, is_reversed_early};

impl Interface<'_> {
    /// `fused_dots` as the other two sweeps. `supplied` says which arguments can be copied, and `fixed` gives names.
    pub fn split_dots(&self, names: &[Ident], supplied: &[bool], fixed: impl FnMut(&str) -> Ident) -> TokenStream {
        let [function, site, mode, tape, slots, seed, dot_tape, dots, slot_dots, seed_dot, result_dot, start, value] =
            [
                "function",
                "site",
                "mode",
                "tape",
                "slots",
                "seed",
                "dot_tape",
                "dots",
                "slot_dots",
                "seed_dot",
                "result_dot",
                "start",
                "value",
            ]
            .map(fixed);
        let (rt, option) = (&self.rt, quote!(::core::option::Option));
        let again = names.iter().zip(supplied);
        let again =
            again.map(|(name, &supplied)| if supplied { quote!(#option::Some(#name)) } else { quote!(#option::None) });
        let lent = self.slots.iter().enumerate().map(|(at, &kind)| match syn::Index::from(at) {
            _ if !kind.is_tangent() => quote!(#rt::Discard),
            at => quote!(#rt::one(#rt::Lent(&mut #dots.#at))),
        });
        quote! {
            let (#start, mut #dots) = ((#tape.mark(), #dot_tape[0].mark()), #dots);
            let #value = self.forward_dots(
                #function, #site, #mode, #tape, [#(#supplied),*], #(#names,)* true, #dot_tape, (#(#lent,)*), #result_dot,
            );
            self.backward_dots(
                #site, #mode, &mut #tape.saved(), (#(#again,)*), #slots, #seed,
                &mut #dot_tape[0].saved_dots(), #dots, #slot_dots, #seed_dot,
            );
            #tape.rewind(#start.0);
            #dot_tape[0].rewind(#start.1);
            return #value;
        }
    }
}

impl Writer<'_> {
    /// The position and the dot of each parameter whose dot `sweep` uses.
    fn used_dots(&self, sweep: &DottedSweep) -> Vec<(usize, Var)> {
        let counts = use_counts(&sweep.block);
        let wanted = |dot: &Var| self.function.vars[*dot].tangent.and_then(|tangent| tangent.wanted);
        let is_used =
            |(_, dot): &(usize, Var)| [*dot].into_iter().chain(wanted(dot)).any(|var| counts.contains_key(&var));
        let params = self.function.params.iter().enumerate();
        params.filter_map(|(at, param)| Some((at, *sweep.dots.get(&param.var)?))).filter(is_used).collect()
    }

    /// The type of the result's dot.
    fn result_tangent(&self) -> TokenStream {
        let signature = self.interface.signature;
        self.interface.tangent(&signature.wrapped(signature.differentiated.clone()))
    }

    pub(super) fn forward_dots(&mut self) -> TokenStream {
        let (rt, sweep, spread) = (&self.interface.rt, &self.dotted.forward, &self.dotted.spread);
        let [given, records, dot_tape, dots, result_dot, along] =
            ["given", "records", "dot_tape", "dots", "result_dot", "along"].map(|part| self.printer.fixed(part));
        let flags: Vec<_> = self.sweeps.params.iter().map(|param| self.printer.name(param.given)).collect();
        let [is_recording, count, own] =
            [spread.records, spread.count, sweep.dots[&self.function.result]].map(|var| self.printer.name(var));
        let mut open = TokenStream::new();
        for &at in self.printer.host.callbacks.keys() {
            let (own, field) = (self.printer.callback_dots(at), syn::Index::from(at));
            open.extend(quote!(let #own = ::core::cell::RefCell::new(#dots.#field);));
        }
        for (at, dot) in self.used_dots(sweep) {
            let (parameter, field) = (&self.interface.signature.parameters[at], syn::Index::from(at));
            let (name, wanted) = (self.printer.name(dot), self.wanted(dot));
            open.extend(if self.interface.slots[at] == SlotKind::Items {
                let (ty, argument) = (self.interface.buffer(parameter), self.printer.name(self.function.params[at].var));
                quote!(let (mut #name, #wanted): (#rt::Dots<_, &mut #ty>, _) = #rt::open_item_dots(#along, &mut #dots.#field, #argument.len());)
            } else {
                let (ty, spare) = (self.interface.tangent(&parameter.ty), self.printer.fixed(&format!("spare_dots{at}")));
                quote! {
                    let mut #spare = ::core::option::Option::None;
                    let (mut #name, #wanted) = #rt::open_dots::<_, #ty>(#along, &mut #dots.#field, &mut #spare);
                }
            });
        }
        let ((measure, save), ty) = (self.lengths(), self.result_tangent());
        self.printer.spread = Some(spread);
        let body = self.computing(&sweep.block, quote!(#save #rt::Outlet::fill(#result_dot, #own);));
        self.printer.spread = None;
        self.finish(quote! {
            let ([#(#flags),*], #is_recording, #along, mut #dots) = (#given, #records, #dot_tape.along(), #dots);
            #(let #flags = #flags | !#records;)*
            let (#count, mut #own) = (#along.count(), #along.zeros(#rt::witness::<#ty>()));
            #open #measure #body
        })
    }

    /// Opens the slots and their dots, and takes the seed and its dot. The lengths must have been named.
    fn open_adjoints(&mut self, sweep: &DottedSweep) -> TokenStream {
        let len = |this: &mut Self, at: usize| this.length(at);
        let own = self.open_slots(["slots", "seed"], |var| var, len);
        let dots = self.open_slots(["slot_dots", "seed_dot"], |var| sweep.dots[&var], len);
        quote!(#own #dots)
    }

    pub(super) fn backward_dots(&mut self) -> TokenStream {
        let (sweep, dots) = (&self.dotted.backward, self.printer.fixed("dots"));
        let (again, mut open) = (self.take_again(), TokenStream::new());
        for at in self.sliced() {
            let (name, len) = (self.length(at), self.length_again(at));
            open.extend(quote!(let #name = #len;));
        }
        for (at, dot) in self.used_dots(sweep) {
            let (given, slot, field) = (
                self.printer.name(self.sweeps.params[at].given),
                self.printer.fixed(&format!("dot{at}")),
                syn::Index::from(at),
            );
            let len = self.length(at);
            open.extend([
                quote!(let mut #slot = #given.then_some(#dots.#field);),
                self.open(at, dot, quote!(#slot), len),
            ]);
        }
        let (adjoints, body) = (self.open_adjoints(sweep), self.printer.sweep(&sweep.block));
        let replay = (!self.printer.witnesses.is_empty()).then(|| self.replay());
        self.finish(quote!(#replay #again #open #adjoints #body))
    }

    pub(super) fn fused_dots(&mut self) -> TokenStream {
        let (names, supplied) = self.supplied();
        let split = self.interface.split_dots(&names, &supplied, |part| self.printer.fixed(part));
        let Some(sweep) = &self.dotted.joint else { return quote!({ #split }) };
        let split = self.needs().map(|needs| quote!(if !(#needs) { #split }));
        let (rt, [dots, result_dot]) =
            (&self.interface.rt, ["dots", "result_dot"].map(|part| self.printer.fixed(part)));
        let (own, ty) = (self.printer.name(sweep.dots[&self.function.result]), self.result_tangent());
        let (mut open, _) = self.lengths();
        for (at, dot) in self.used_dots(sweep) {
            let (field, len) = (syn::Index::from(at), self.length(at));
            open.extend(self.open(at, dot, quote!(#dots.#field), len));
        }
        let (adjoints, replay) = (self.open_adjoints(sweep), is_reversed_early(&sweep.block).then(|| self.replay()));
        let body = self.computing(&sweep.block, quote!(#rt::Outlet::fill(#result_dot, #rt::one(#own));));
        self.finish(
            quote!(#replay #split let (mut #dots, mut #own): (_, #ty) = (#dots, #rt::empty()); #open #adjoints #body),
        )
    }
}
