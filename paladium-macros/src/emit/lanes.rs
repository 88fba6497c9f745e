//! Code in lanes as Rust: its operations, its calls, and a function's sweeps for a caller that has lanes.

use paladium_ir::lanes::{LaneCall, LaneOp, LaneSweeps, Need};
use paladium_ir::{Arg, Atom, Block, Call, Input, Kind, Mutability, Name, Sign, Sweep, Ty, Var};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::printer::{Code, Level, Printer};
use crate::host::{Target, words};

/// How deep a loop's calls may go for it to run in lanes. A recursion goes deeper.
const DEEPEST_CALL: u32 = 8;

/// The type parameter that is the item of the slice parameter at `position`.
pub fn item_ident(position: usize) -> Ident {
    format_ident!("PaladiumItem{position}")
}

impl Printer<'_> {
    /// An operation across lanes.
    pub fn lane_op(&mut self, op: &LaneOp, inputs: &[Input]) -> TokenStream {
        let (rt, [mode, tape]) = (self.rt.clone(), ["mode", "tape"].map(|part| self.fixed(part)));
        let function = match op {
            LaneOp::Ready(need, calls) => {
                let callees = self.lanes_are_ready(calls, quote!(#DEEPEST_CALL));
                let mut floats: Vec<_> = self.host.generic_floats.iter().copied().collect();
                floats.sort_by_key(|name| name.0);
                let floats = floats.into_iter().map(|name| self.snippet(name));
                let may_retreat = (*need == Need::Retreat).then(|| quote!(#tape.takes_lanes() &&));
                return quote!((#(#rt::suits_lanes::<#floats>() &&)* #may_retreat #callees));
            }
            LaneOp::GiveUp => quote!(#tape.give_up_lanes),
            LaneOp::Counters => quote!(#rt::lanes::counters),
            LaneOp::Spread => quote!(#rt::lanes::Spread::spread),
            LaneOp::BusyCounters => quote!(#rt::lanes::busy_counters),
            LaneOp::Delayed => quote!(#rt::lanes::delayed),
            LaneOp::Simd => return quote!(#rt::Simd(#mode)),
            LaneOp::Load => quote!(#rt::Simd::load),
            LaneOp::Store => quote!(#rt::Simd::store),
            LaneOp::AddTerms => quote!(#rt::Simd::add_terms),
            LaneOp::AccumulateBatch(Sign::Plus) => quote!(#rt::LaneItem::add_batch),
            LaneOp::AccumulateBatch(Sign::Minus) => quote!(#rt::LaneItem::sub_batch),
            LaneOp::Busy => quote!(#rt::Simd::busy),
            LaneOp::Arithmetic(prim) => {
                let name = format_ident!("{}", prim.name());
                quote!(#rt::Simd::#name)
            }
            LaneOp::Total => quote!(#rt::Simd::total),
            LaneOp::Accumulate(Sign::Plus) => quote!(#rt::LaneItem::add_lanes),
            LaneOp::Accumulate(Sign::Minus) => quote!(#rt::LaneItem::sub_lanes),
            LaneOp::Select => quote!(#rt::lanes::select),
            LaneOp::Any => quote!(#rt::lanes::any),
            LaneOp::Agree => quote!(#rt::lanes::agree),
            LaneOp::Transpose => quote!(#rt::lanes::transpose),
        };
        let inputs = inputs.iter().map(|input| match input {
            Input::Value(atom) => self.atom(*atom),
            Input::Reads(place) | Input::Measures(place) => self.borrow(place, Mutability::Shared),
            Input::Writes(place) => self.borrow(place, Mutability::Mutable),
        });
        quote!(#function(#(#inputs),*))
    }

    /// `code`, in a closure that is not even compiled for a sweep that lacks what it needs.
    pub fn only_with(&mut self, need: Need, code: TokenStream) -> TokenStream {
        let (mode, method) =
            (self.fixed("mode"), if need == Need::FastMath { quote!(if_fast) } else { quote!(if_tuned) });
        quote!(#mode.#method(#[inline(always)] || { #code });)
    }

    fn lanes_are_ready(&mut self, calls: &[LaneCall], depth: TokenStream) -> TokenStream {
        let each = calls.iter().map(|&call| {
            let (sweeps, signature) = self.sweeps_in_lanes(call);
            quote!(#sweeps.lanes_are_ready(#signature, #depth))
        });
        quote!(true #(&& #each)*)
    }

    /// The value whose methods are a callee's sweeps in lanes, and the witness of their signature.
    fn sweeps_in_lanes(&mut self, (callee, signature): LaneCall) -> (TokenStream, TokenStream) {
        let (rt, signature) = (self.rt.clone(), self.spell(signature));
        let is_free = matches!(self.host.callees[&callee].target, Target::Function(_));
        let (sweeps, witness) =
            (if is_free { self.sweeps(callee) } else { quote!(()) }, quote!(#rt::witness::<#signature>()));
        (quote!(#rt::LaneProbe(#sweeps, #witness).in_lanes()), witness)
    }

    fn parts(&self, tuple: Ty) -> Vec<Ty> {
        if let Kind::Tuple(parts) = self.vars.types.kind(tuple) { parts.clone() } else { Vec::new() }
    }

    /// A call whose arguments and result have the types of `signature`.
    pub fn call_in_lanes(&mut self, call: &Call, signature: Ty) -> TokenStream {
        let (sweeps, witness) = self.sweeps_in_lanes((call.callee, signature));
        let (rt, [mode, tape, saved]) = (self.rt.clone(), ["mode", "tape", "saved"].map(|part| self.fixed(part)));
        let args: Vec<TokenStream> = call.args.iter().map(|arg| self.lane_arg(arg)).collect();
        let value = match &call.sweep {
            Sweep::Plain | Sweep::Dotted(_) => unreachable!("only sweeps without dots have lanes"),
            Sweep::Forward(given) => {
                let given = given.iter().map(|&flag| self.atom(flag));
                quote!(#sweeps.forward_lanes(#witness, #mode, #tape, [#(#given),*], (#(#args,)*)))
            }
            Sweep::Fused { slots, seed, .. } => {
                let (slots, seed) = (self.slots(slots, call), self.atom(*seed));
                quote!(#sweeps.fused_lanes(#witness, #mode, #tape, (#(#args,)*), #slots, #seed))
            }
            Sweep::Backward { again, slots, seed } => {
                let types = self.parts(self.parts(signature)[0]);
                let again: Vec<_> =
                    again.iter().zip(types).map(|(again, ty)| self.lane_again(again.as_ref(), ty)).collect();
                let (slots, seed) =
                    (self.slots(slots, call), seed.map_or(quote!(#rt::empty()), |seed| self.atom(seed).0));
                quote!(#sweeps.backward_lanes(#witness, #mode, #saved, (#(#again,)*), #slots, #seed))
            }
        };
        call.result.map_or(quote!(#value;), |result| self.define(result, Code(value, Level::Primary)))
    }

    fn lane_arg(&mut self, arg: &Arg) -> TokenStream {
        match arg {
            Arg::Value(atom) => self.atom(*atom).0,
            Arg::Place(place) => self.place(place, false).0,
            Arg::Ref(place, mutability) => {
                let writes = *mutability == Mutability::Mutable;
                let (items, mutability) =
                    (self.place(place, writes).within(Level::Primary), writes.then(|| quote!(mut)));
                quote!(&#mutability #items[..])
            }
            Arg::Receiver(..) | Arg::Inline(_) => unreachable!("a call with such an argument has no lanes"),
        }
    }

    fn lane_again(&mut self, again: Option<&(Arg, Atom)>, ty: Ty) -> TokenStream {
        let (option, ty) = (quote!(::core::option::Option), self.spell(ty));
        let Some((arg, flag)) = again else { return quote!(#option::None::<#ty>) };
        let (arg, flag) = (self.lane_arg(arg), self.atom(*flag));
        quote!(if #flag { #option::Some(#arg) } else { #option::None })
    }
}

/// The items that give the type `sweeps` a function's sweeps in lanes, unless it is generic in more than the floats
/// of its signature.
pub fn callee(
    lanes: &LaneSweeps,
    sweeps: &Ident,
    krate: &syn::Path,
    own: &syn::Generics,
    printer: Printer,
) -> Option<TokenStream> {
    let mut writer = Writer { lanes, krate, printer };
    let (rt, attributes) = (writer.printer.rt.clone(), super::contract::attributes());
    let [mode, tape, saved, given, again, slots, seed, depth, args, site] =
        ["mode", "tape", "saved", "given", "again", "slots", "seed", "depth", "args", "site"]
            .map(|part| writer.printer.fixed(part));
    let printer = &writer.printer;
    let types: Vec<_> = lanes.params.iter().map(|&param| printer.spell(writer.passed_ty(param))).collect();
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
    let (output, arity) = (printer.spell(printer.vars[lanes.result].ty), types.len());
    let signature = quote!(((#(#types,)*), #output));
    let (in_signature, lifetimes) = (words(&signature), words(&quote!(#generics #bounds)));
    if own.const_params().next().is_some()
        || own.type_params().any(|float| !in_signature.contains(&float.ident.to_string()))
        || own.lifetimes().any(|declared| lifetimes.contains(&declared.lifetime.ident.to_string()))
    {
        return None;
    }
    let (start, adjoints) =
        (quote!(self, #site: #rt::Witness<#signature>), quote!(#slots: (#(#slot_types,)*), #seed: #output));
    let callees = writer.printer.lanes_are_ready(&lanes.calls, quote!(#depth - 1));
    let are_ready = writer.printer.with_callees(krate, quote!(#depth > 0 && #callees));
    let (forward, backward, fused) = (writer.forward(), writer.backward(), writer.fused());
    Some(quote! {
        impl #generics #rt::TakesLanes<#signature> for #sweeps #bounds {}
        impl #sweeps {
            #[doc(hidden)]
            #[inline]
            pub fn lanes_are_ready #generics(#start, #depth: u32) -> bool #bounds #are_ready

            #attributes
            pub fn forward_lanes #generics(#start, #mode: impl #rt::Mode, #tape: &mut #rt::Tape, #given: [bool; #arity], #args: (#(#types,)*)) -> #output #bounds #forward

            #attributes
            pub fn backward_lanes #generics(#start, #mode: impl #rt::Mode, #saved: &mut #rt::Saved<'_>, #again: (#(::core::option::Option<#types>,)*), #adjoints) #bounds #backward

            #attributes
            pub fn fused_lanes #generics(#start, #mode: impl #rt::Mode, #tape: &mut #rt::Tape, #args: (#(#types,)*), #adjoints) -> #output #bounds #fused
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

impl Writer<'_> {
    fn passed_ty(&self, param: Var) -> Ty {
        self.printer.vars[param].ty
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

    /// The positions of the slices whose lengths the backward sweep must know.
    fn sliced(&self) -> Vec<usize> {
        let slots = self.lanes.sweeps.params.iter().map(|param| param.slot);
        slots
            .enumerate()
            .filter(|(_, slot)| slot.is_some_and(|slot| self.item_ty(slot).is_some()))
            .map(|(at, _)| at)
            .collect()
    }

    /// `first`, a sweep that computes the result from the arguments, and `last`.
    fn computing(&mut self, first: TokenStream, sweep: &Block, last: TokenStream) -> TokenStream {
        let (rt, args, result) =
            (self.printer.rt.clone(), self.printer.fixed("args"), self.printer.name(self.lanes.result));
        let names: Vec<_> = self.lanes.params.iter().map(|&param| self.printer.name(param)).collect();
        let (ty, body) = (self.printer.spell(self.printer.vars[self.lanes.result].ty), self.printer.sweep(sweep));
        let code =
            quote!(let (#(mut #names,)*) = #args; let mut #result: #ty = #rt::empty(); #first #body #last #result);
        self.printer.with_callees(self.krate, code)
    }

    fn forward(&mut self) -> TokenStream {
        let [given, tape] = ["given", "tape"].map(|part| self.printer.fixed(part));
        let flags: Vec<_> = self.lanes.sweeps.params.iter().map(|param| self.printer.name(param.given)).collect();
        let save = self.sliced().into_iter().rev().map(|at| {
            let (name, flag) = (self.printer.name(self.lanes.params[at]), &flags[at]);
            quote!(if !#flag { #tape.push(#name.len()); })
        });
        let save = save.collect();
        self.computing(quote!(let [#(#flags),*] = #given;), &self.lanes.sweeps.forward, save)
    }

    /// Opens the slots and takes the seed. `len` gives the length of a slice.
    fn open_slots(&mut self, len: impl Fn(usize) -> TokenStream) -> TokenStream {
        let (rt, [slots, seed]) = (self.printer.rt.clone(), ["slots", "seed"].map(|part| self.printer.fixed(part)));
        let adjoint = self.printer.name(self.lanes.sweeps.seed);
        let mut code = quote!(let (mut #adjoint, mut #slots) = (#seed, #slots););
        for (at, slot) in self.lanes.sweeps.params.iter().enumerate().filter_map(|(at, param)| Some((at, param.slot?)))
        {
            let wanted = self.printer.vars[slot].tangent.and_then(|tangent| tangent.wanted);
            let wanted = wanted.map(|wanted| self.printer.name(wanted)).map_or(quote!(_), |wanted| quote!(#wanted));
            let (name, ty, field) = (self.printer.name(slot), self.slot_type(slot), syn::Index::from(at));
            let (len, nothing) =
                if self.item_ty(slot).is_some() { (len(at), quote!([])) } else { (quote!(0), quote!(#rt::empty())) };
            let spare = self.printer.fixed(&format!("spare{at}"));
            code.extend(quote!(let mut #spare = #nothing; let (#name, #wanted) = #rt::open::<#ty>(&mut #slots.#field, #len, &mut #spare);));
        }
        code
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
        let open = self.open_slots(|at| {
            let argument = &arguments[at];
            quote!(match &#argument { ::core::option::Option::Some(items) => items.len(), ::core::option::Option::None => #saved.pop() })
        });
        let body = self.printer.sweep(&self.lanes.sweeps.backward);
        self.printer.with_callees(
            self.krate,
            quote!(let (#(#arguments,)*) = #again; #(let #flags = #arguments.is_some();)* #open #body),
        )
    }

    fn fused(&mut self) -> TokenStream {
        let names: Vec<_> = self.lanes.params.iter().map(|&param| self.printer.name(param)).collect();
        if !self.lanes.sweeps.joint.is_empty() {
            let open = self.open_slots(|at| {
                let name = &names[at];
                quote!(#name.len())
            });
            return self.computing(open, &self.lanes.sweeps.joint, TokenStream::new());
        }
        let [site, mode, tape, args, slots, seed, mark, result] =
            ["site", "mode", "tape", "args", "slots", "seed", "start", "value"].map(|part| self.printer.fixed(part));
        let given: Vec<bool> =
            self.lanes.params.iter().map(|&param| self.printer.vars.types.is_copy(self.passed_ty(param))).collect();
        let again = names.iter().zip(&given).map(|(name, &given)| {
            if given { quote!(::core::option::Option::Some(#name)) } else { quote!(::core::option::Option::None) }
        });
        quote!({
            let ((#(#names,)*), #mark) = (#args, #tape.mark());
            let #result = self.forward_lanes(#site, #mode, #tape, [#(#given),*], (#(#names,)*));
            self.backward_lanes(#site, #mode, &mut #tape.saved(), (#(#again,)*), #slots, #seed);
            #tape.rewind(#mark);
            #result
        })
    }
}
