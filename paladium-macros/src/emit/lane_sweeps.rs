//! A function's sweeps for a caller that has lanes, with dots and without.

use paladium_ir::lanes::LaneSweeps;
use paladium_ir::{Block, Kind, Name, Ty, Var, use_counts};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::lanes::{family, item_ident, paired};
use super::printer::Printer;
use crate::host::words;

/// A sweep's position in [`LaneSweeps::dots`].
#[derive(Clone, Copy, PartialEq)]
enum Entry {
    Forward,
    Backward,
    Fused,
}

/// The items that give the type `sweeps` a function's sweeps in lanes, unless it is generic in more than the floats
/// of its signature.
pub fn items(
    lanes: &LaneSweeps,
    sweeps: &Ident,
    krate: &syn::Path,
    own: &syn::Generics,
    printer: Printer,
) -> Option<TokenStream> {
    let mut writer = Writer { lanes, krate, printer };
    let (rt, attributes) = (writer.printer.rt.clone(), super::contract::attributes());
    let [mode, tape, saved, given, again, dots, slots, seed] =
        ["mode", "tape", "saved", "given", "again", "dots", "slots", "seed"].map(|part| writer.printer.fixed(part));
    let [depth, args, site, dot_tape, saved_dots, slot_dots, seed_dot] =
        ["depth", "args", "site", "dot_tape", "saved_dots", "slot_dots", "seed_dot"]
            .map(|part| writer.printer.fixed(part));
    let printer = &writer.printer;
    let types: Vec<_> = lanes.params.iter().map(|&param| printer.spell(printer.vars[param].ty)).collect();
    let generics = lanes.params.iter().filter_map(|&param| {
        let Name::Item(position, item) = printer.vars.types.name(writer.item_ty(param)?)? else { return None };
        let (name, float) = (item_ident(position), printer.spell(item));
        Some(quote!(#name: #rt::LaneItem<#float>))
    });
    let predicates = own.where_clause.iter().flat_map(|clause| &clause.predicates);
    let predicates = predicates.filter(|predicate| bounds_by_a_trait(predicate));
    let (floats, bounds) = (own.type_params(), quote!(where #(#predicates,)*));
    let generics = quote!(<#(#floats,)* #(#generics),*>);
    let slot_types = lanes.sweeps.params.iter().map(|param| match param.slot.map(|slot| writer.slot_type(slot)) {
        Some(tangent) => quote!(impl #rt::Slot<#tangent>),
        None => quote!(impl ::core::marker::Sized),
    });
    let (slot_types, output, arity) =
        (quote!((#(#slot_types,)*)), printer.spell(printer.vars[lanes.result].ty), types.len());
    let signature = quote!(((#(#types,)*), #output));
    let (in_signature, lifetimes) = (words(&signature), words(&quote!(#generics #bounds)));
    if own.const_params().next().is_some()
        || own.type_params().any(|float| !in_signature.contains(&float.ident.to_string()))
        || own.lifetimes().any(|declared| lifetimes.contains(&declared.lifetime.ident.to_string()))
    {
        return None;
    }

    let has_dots = lanes.dots.is_some();
    let both = |plain: TokenStream, dot: TokenStream| paired(plain, has_dots.then_some(dot));
    let parameter = |[name, dot_name]: [&Ident; 2], [ty, dot_ty]: [TokenStream; 2]| {
        let (pattern, ty) = (both(quote!(#name), quote!(#dot_name)), both(ty, dot_ty));
        quote!(#pattern: #ty)
    };
    let tapes = parameter([&tape, &dot_tape], [quote!(&mut #rt::Tape), quote!(&mut #rt::Dots<1, #rt::Tape>)]);
    let saved = parameter([&saved, &saved_dots], [quote!(&mut #rt::Saved<'_>), quote!(&mut #rt::SavedDots<'_>)]);
    let dots = if has_dots { quote!(#dots: #slot_types) } else { quote!(#dots: ()) };
    let slots = parameter([&slots, &slot_dots], [slot_types.clone(), slot_types]);
    let (seed, output) =
        (parameter([&seed, &seed_dot], [output.clone(), output.clone()]), both(output.clone(), output));
    let (site, args) = (quote!(self, #site: #rt::Witness<#signature>), quote!(#args: (#(#types,)*)));
    let (start, again) = (quote!(#site, #mode: impl #rt::Mode), quote!(#again: (#(::core::option::Option<#types>,)*)));

    let callees = writer.printer.lanes_are_ready(&lanes.calls, quote!(#depth - 1));
    let are_ready = writer.printer.with_callees(krate, quote!(#depth > 0 && #callees));
    let (forward, backward, fused) = (writer.forward(), writer.backward(), writer.fused());
    let [forward_name, backward_name, fused_name] = writer.names();
    let ready_name = format_ident!("{}_are_ready", family(has_dots));
    let marker = (!has_dots).then(|| quote!(impl #generics #rt::TakesLanes<#signature> for #sweeps #bounds {}));
    Some(quote! {
        #marker
        impl #sweeps {
            #[doc(hidden)]
            #[inline]
            pub fn #ready_name #generics(#site, #depth: u32) -> bool #bounds #are_ready

            #attributes
            pub fn #forward_name #generics(#start, #tapes, #given: [bool; #arity], #args, #dots) -> #output #bounds #forward

            #attributes
            pub fn #backward_name #generics(#start, #saved, #again, #dots, #slots, #seed) #bounds #backward

            #attributes
            pub fn #fused_name #generics(#start, #tapes, #args, #dots, #slots, #seed) -> #output #bounds #fused
        }
    })
}

fn bounds_by_a_trait(predicate: &syn::WherePredicate) -> bool {
    let is_trait = |bound: &syn::TypeParamBound| matches!(bound, syn::TypeParamBound::Trait(_));
    matches!(predicate, syn::WherePredicate::Type(predicate) if predicate.bounds.iter().any(is_trait))
}

struct Writer<'a> {
    lanes: &'a LaneSweeps,
    krate: &'a syn::Path,
    printer: Printer<'a>,
}

impl<'a> Writer<'a> {
    fn names(&self) -> [Ident; 3] {
        ["forward", "backward", "fused"].map(|name| format_ident!("{name}_{}", family(self.lanes.dots.is_some())))
    }

    fn block(&self, entry: Entry) -> &'a Block {
        let sweeps = &self.lanes.sweeps;
        [&sweeps.forward, &sweeps.backward, &sweeps.joint][entry as usize]
    }

    /// The dot that `var` has in a sweep, if the sweeps have dots.
    fn dot(&self, entry: Entry, var: Var) -> Option<Var> {
        self.lanes.dots.as_ref()?[entry as usize].get(&var).copied()
    }

    /// The type of the items of a parameter or a slot, if it is a slice.
    fn item_ty(&self, var: Var) -> Option<Ty> {
        let types = &self.printer.vars.types;
        if let Kind::Seq(item, _) = types.kind(types.referent(self.printer.vars[var].ty)) { Some(*item) } else { None }
    }

    fn slot_type(&self, slot: Var) -> TokenStream {
        match self.item_ty(slot).map(|item| self.printer.spell(item)) {
            Some(item) => quote!([#item]),
            None => self.printer.spell(self.printer.vars[slot].ty),
        }
    }

    /// The position and the slot of each active parameter.
    fn slots(&self) -> Vec<(usize, Var)> {
        self.lanes.sweeps.params.iter().enumerate().filter_map(|(at, param)| Some((at, param.slot?))).collect()
    }

    /// The positions of the slices whose lengths the backward sweep must know, with the variables that hold those.
    fn lengths(&mut self) -> Vec<(usize, Ident)> {
        let sliced: Vec<_> = self.slots().into_iter().filter(|&(_, slot)| self.item_ty(slot).is_some()).collect();
        sliced.into_iter().map(|(at, _)| (at, self.printer.fixed(&format!("len{at}")))).collect()
    }

    /// Defines `tangent` from `slot`, which is for the parameter at `at`.
    fn open(&mut self, at: usize, tangent: Var, slot: TokenStream) -> TokenStream {
        let (rt, wanted) =
            (self.printer.rt.clone(), self.printer.vars[tangent].tangent.and_then(|tangent| tangent.wanted));
        let wanted = wanted.map(|wanted| self.printer.name(wanted)).map_or(quote!(_), |wanted| quote!(#wanted));
        let (name, ty) = (self.printer.name(tangent), self.slot_type(tangent));
        let [len, own, spare] = [format!("len{at}"), format!("slot_of_{name}"), format!("spare_of_{name}")]
            .map(|part| self.printer.fixed(&part));
        let (len, nothing) = if self.item_ty(tangent).is_some() {
            (quote!(#len), quote!([]))
        } else {
            (quote!(0), quote!(#rt::empty()))
        };
        quote! {
            let (mut #own, mut #spare) = (#slot, #nothing);
            let (#name, #wanted) = #rt::open::<#ty>(&mut #own, #len, &mut #spare);
        }
    }

    /// Opens the dots of the parameters that a sweep uses. A backward one has them only with their arguments.
    fn open_dots(&mut self, entry: Entry) -> TokenStream {
        let (dots, counts, mut code) = (self.printer.fixed("dots"), use_counts(self.block(entry)), TokenStream::new());
        for (at, &param) in self.lanes.params.iter().enumerate() {
            let Some(dot) = self.dot(entry, param) else { continue };
            let wanted = self.printer.vars[dot].tangent.and_then(|tangent| tangent.wanted);
            if [dot].iter().chain(&wanted).any(|var| counts.contains_key(var)) {
                let (given, field) = (self.printer.name(self.lanes.sweeps.params[at].given), syn::Index::from(at));
                let slot = if entry == Entry::Backward {
                    quote!(#given.then_some(#dots.#field))
                } else {
                    quote!(#dots.#field)
                };
                code.extend(self.open(at, dot, slot));
            }
        }
        code
    }

    /// Opens the slots and takes the seed, and does the same for their dots.
    fn open_adjoints(&mut self, entry: Entry) -> TokenStream {
        let mut code = TokenStream::new();
        for (parts, is_dot) in [(["slots", "seed"], false), (["slot_dots", "seed_dot"], true)] {
            let own = |this: &Self, var: Var| if is_dot { this.dot(entry, var) } else { Some(var) };
            let ([slots, seed], adjoint) =
                (parts.map(|part| self.printer.fixed(part)), own(self, self.lanes.sweeps.seed));
            code.extend(
                adjoint.map(|adjoint| self.printer.name(adjoint)).map(|adjoint| quote!(let mut #adjoint = #seed;)),
            );
            for (at, slot) in self.slots() {
                let field = syn::Index::from(at);
                code.extend(own(self, slot).map(|slot| self.open(at, slot, quote!(#slots.#field))));
            }
        }
        code
    }

    /// `first`, a sweep that computes the result from the arguments, and `last`.
    fn computing(&mut self, entry: Entry, first: TokenStream, last: TokenStream) -> TokenStream {
        let (rt, args, result) = (self.printer.rt.clone(), self.printer.fixed("args"), self.lanes.result);
        let names: Vec<_> = self.lanes.params.iter().map(|&param| self.printer.name(param)).collect();
        let (measured, lengths): (Vec<_>, Vec<_>) =
            self.lengths().into_iter().map(|(at, len)| (&names[at], len)).unzip();
        let (ty, dot) = (
            self.printer.spell(self.printer.vars[result].ty),
            self.dot(entry, result).map(|dot| self.printer.name(dot)),
        );
        let (result, dots, body) =
            (self.printer.name(result), self.open_dots(entry), self.printer.sweep(self.block(entry)));
        let (outputs, output) =
            ([&result].into_iter().chain(&dot), paired(quote!(#result), dot.as_ref().map(|dot| quote!(#dot))));
        let code = quote! {
            let (#(mut #names,)*) = #args;
            #(let #lengths = #measured.len();)*
            #(let mut #outputs: #ty = #rt::empty();)*
            #first #dots #body #last #output
        };
        self.printer.with_callees(self.krate, code)
    }

    fn forward(&mut self) -> TokenStream {
        let [given, tape] = ["given", "tape"].map(|part| self.printer.fixed(part));
        let flags: Vec<_> = self.lanes.sweeps.params.iter().map(|param| self.printer.name(param.given)).collect();
        let (sliced, lengths): (Vec<_>, Vec<_>) =
            self.lengths().into_iter().rev().map(|(at, len)| (&flags[at], len)).unzip();
        self.computing(
            Entry::Forward,
            quote!(let [#(#flags),*] = #given;),
            quote!(#(if !#sliced { #tape.push(#lengths); })*),
        )
    }

    fn backward(&mut self) -> TokenStream {
        let [again, saved] = ["again", "saved"].map(|part| self.printer.fixed(part));
        let names = self
            .lanes
            .sweeps
            .params
            .iter()
            .map(|param| (self.printer.name(param.again), self.printer.name(param.given)));
        let (arguments, flags): (Vec<_>, Vec<_>) = names.unzip();
        let (sliced, lengths): (Vec<_>, Vec<_>) =
            self.lengths().into_iter().map(|(at, len)| (&arguments[at], len)).unzip();
        let (dots, adjoints) = (self.open_dots(Entry::Backward), self.open_adjoints(Entry::Backward));
        let (option, body) = (quote!(::core::option::Option), self.printer.sweep(self.block(Entry::Backward)));
        let code = quote! {
            let (#(#arguments,)*) = #again;
            #(let #flags = #arguments.is_some();)*
            #(let #lengths = match &#sliced { #option::Some(items) => items.len(), #option::None => #saved.pop() };)*
            #dots #adjoints #body
        };
        self.printer.with_callees(self.krate, code)
    }

    fn fused(&mut self) -> TokenStream {
        if self.lanes.sweeps.joint.is_empty() {
            return self.split();
        }
        let open = self.open_adjoints(Entry::Fused);
        self.computing(Entry::Fused, open, TokenStream::new())
    }

    /// The joint sweep as the other two.
    fn split(&mut self) -> TokenStream {
        let [site, mode, tape, args, dots, slots, seed, result] =
            ["site", "mode", "tape", "args", "dots", "slots", "seed", "value"].map(|part| self.printer.fixed(part));
        let [dot_tape, slot_dots, seed_dot, mark, dot_mark] =
            ["dot_tape", "slot_dots", "seed_dot", "start", "dot_start"].map(|part| self.printer.fixed(part));
        let (rt, option, has_dots) =
            (self.printer.rt.clone(), quote!(::core::option::Option), self.lanes.dots.is_some());
        let names: Vec<_> = self.lanes.params.iter().map(|&param| self.printer.name(param)).collect();
        let given: Vec<bool> = self
            .lanes
            .params
            .iter()
            .map(|&param| self.printer.vars.types.is_copy(self.printer.vars[param].ty))
            .collect();
        let again = names
            .iter()
            .zip(&given)
            .map(|(name, &given)| if given { quote!(#option::Some(#name)) } else { quote!(#option::None) });
        let fields = (0..names.len()).filter(|_| has_dots).map(syn::Index::from);
        let [tapes, saved, slots, seed] = [
            (quote!(&mut *#tape), quote!(&mut *#dot_tape)),
            (quote!(&mut #tape.saved()), quote!(&mut #dot_tape[0].saved_dots())),
            (quote!(#slots), quote!(#slot_dots)),
            (quote!(#seed), quote!(#seed_dot)),
        ]
        .map(|(plain, dot)| paired(plain, has_dots.then_some(dot)));
        let (mark_dots, rewind_dots) = has_dots
            .then(|| (quote!(let #dot_mark = #dot_tape[0].mark();), quote!(#dot_tape[0].rewind(#dot_mark);)))
            .unzip();
        let [forward, backward, _] = self.names();
        quote!({
            let ((#(#names,)*), mut #dots, #mark) = (#args, #dots, #tape.mark());
            #mark_dots
            let #result = self.#forward(#site, #mode, #tapes, [#(#given),*], (#(#names,)*), (#(#rt::Lent(&mut #dots.#fields),)*));
            self.#backward(#site, #mode, #saved, (#(#again,)*), #dots, #slots, #seed);
            #tape.rewind(#mark);
            #rewind_dots
            #result
        })
    }
}
