//! A kernel's unguarded attempt as Rust, where it runs in strips.
//!
//! One loop scatters a strip and gathers the next, so that their waits for memory overlap.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::phases::{Strip, strip};
use crate::emit::entries::local;
use crate::emit::printer::Printer;
use crate::emit::{Interface, SlotKind};
use crate::host::private_ident;

/// How many items a strip has. Its columns stay in the nearest cache.
const LENGTH: usize = 64;

/// An expression that adds the gradient of the range `items` to the buffers, and gives the sum of their values.
pub fn sweep(interface: &Interface, items: &Ident) -> Option<TokenStream> {
    let (rt, lowered) = (&interface.rt, interface.lowered?);
    if !lowered.generic_floats.is_empty() || interface.slots.contains(&SlotKind::Partial) {
        return None;
    }
    let Strip { function, phases, start, at, total, columns, slots } = strip(lowered.function.clone())?;
    let mut printer = Printer::new(&function.vars, &lowered.host, rt.clone(), private_ident("unused"));
    let [mode, range, len, next, more, both] =
        ["mode", "items", "len", "next", "more", "both"].map(|part| printer.fixed(part));
    let (mut names, mut values) = (vec![mode, range.clone()], vec![quote!(#rt::Unguarded), quote!(#items)]);
    for ((param, slot), parameter) in function.params.iter().zip(slots).zip(&interface.signature.parameters).skip(1) {
        let (name, gradient) = (&parameter.name, local("grad", parameter));
        names.extend([param.var].into_iter().chain(slot).map(|var| printer.name(var)));
        values.push(quote!(#name));
        // One check of an index then serves the slice and its gradient.
        let whole = Interface::item_of(parameter).map_or(quote!(*#gradient), |_| quote!(#gradient[..#name.len()]));
        values.extend(slot.map(|_| quote!(&mut #whole)));
    }
    phases.iter().for_each(|phase| printer.survey(phase));
    if !printer.mirrored.is_empty() {
        return None;
    }
    let (columns, types): (Vec<_>, Vec<_>) = columns.into_iter().map(|column| printer.binding(column)).unzip();
    let [start, at, total] = [start, at, total].map(|var| printer.name(var));
    let [gather, compute, scatter] = phases.map(|phase| printer.sweep(&phase));
    let witnesses = std::mem::take(&mut printer.witnesses).into_values();
    let zeros = quote!([::core::default::Default::default(); #LENGTH]);
    let body = quote! {
        let (#(#names,)*) = (#(#values,)*);
        #(let #witnesses = #rt::witness();)*
        #(let #columns: #types = #zeros;)*
        let (mut #total, mut #start, mut #len) = (0.0f64, #range.start, 0);
        loop {
            let (#next, #more) = (#start + #len, ::core::cmp::min(#range.end - #start - #len, #LENGTH));
            let #both = ::core::cmp::min(#len, #more);
            for #at in 0..#both { { #scatter } let #start = #next; #gather }
            for #at in #both..#len { #scatter }
            for #at in #both..#more { let #start = #next; #gather }
            if #more == 0 { break #total; }
            (#start, #len) = (#next, #more);
            for #at in 0..#len { #compute }
        }
    };
    let own_items = &lowered.host.items;
    Some(quote!({ #(#own_items)* { use #rt::lookup::*; #body } }))
}
