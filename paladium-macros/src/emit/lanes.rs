//! Code in lanes as Rust: its operations and its calls.

use paladium_ir::lanes::{LaneCall, LaneOp, Need};
use paladium_ir::{Arg, Atom, Call, Input, Kind, Mutability, Place, Sign, Snippet, Sweep, Ty};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::printer::{Code, Level, Printer};
use crate::host::Target;

/// How deep a loop's calls may go for it to run in lanes. A recursion goes deeper.
const DEEPEST_CALL: u32 = 8;

/// The type parameter that is the item of the slice parameter at `position`.
pub fn item_ident(position: usize) -> Ident {
    format_ident!("PaladiumItem{position}")
}

/// What stands for `lanes` in the names of the contract's functions.
pub fn family(has_dots: bool) -> &'static str {
    if has_dots { "dotted_lanes" } else { "lanes" }
}

/// `plain`, or if there is a `dot` the pair of the two.
pub fn paired(plain: TokenStream, dot: Option<TokenStream>) -> TokenStream {
    dot.map_or(plain.clone(), |dot| quote!((#plain, #dot)))
}

impl Printer<'_> {
    /// An operation across lanes.
    pub fn lane_op(&mut self, op: &LaneOp, inputs: &[Input]) -> TokenStream {
        let (rt, [mode, tape]) = (self.rt.clone(), ["mode", "tape"].map(|part| self.fixed(part)));
        let function = match op {
            LaneOp::Ready(need, calls) => {
                let callees = self.lanes_are_ready(calls, quote!(#DEEPEST_CALL));
                // A float with a name of the user's may be a dual number.
                let floats = self.vars.types.float_names().into_iter().map(|name| self.snippet(name));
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
            LaneOp::AddProduct(Sign::Plus) => quote!(#rt::Simd::add_product),
            LaneOp::AddProduct(Sign::Minus) => quote!(#rt::Simd::sub_product),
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

    /// Whether the callees of all these `calls` have lanes.
    pub fn lanes_are_ready(&mut self, calls: &[LaneCall], depth: TokenStream) -> TokenStream {
        let each = calls.iter().map(|&LaneCall { callee, signature, has_dots }| {
            let ((sweeps, signature), name) =
                (self.sweeps_in_lanes(callee, signature), format_ident!("{}_are_ready", family(has_dots)));
            quote!(#sweeps.#name(#signature, #depth))
        });
        quote!(true #(&& #each)*)
    }

    /// The value whose methods are a callee's sweeps in lanes, and the witness of their signature.
    fn sweeps_in_lanes(&mut self, callee: Snippet, signature: Ty) -> (TokenStream, TokenStream) {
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
        let ((sweeps, witness), rt) = (self.sweeps_in_lanes(call.callee, signature), self.rt.clone());
        let dotted = if let Sweep::Dotted(dotted) = &call.sweep { Some(&**dotted) } else { None };
        let [mode, tape, saved, dot_tape, saved_dots] =
            ["mode", "tape", "saved", "dot_tape", "saved_dots"].map(|part| self.fixed(part));
        let tapes = paired(quote!(&mut *#tape), dotted.map(|_| quote!(&mut *#dot_tape)));
        let args: Vec<TokenStream> = call.args.iter().map(|arg| self.lane_arg(arg)).collect();
        let dots = dotted.map_or(quote!(()), |dotted| self.lane_dots(&dotted.args));
        let mut adjoints = |slots: &[Option<Place>], seed: Option<Atom>| {
            let slots = paired(self.slots(slots, call), dotted.map(|dotted| self.lane_dots(&dotted.slots)));
            let mut or_zero = |seed: Option<Atom>| seed.map_or(quote!(#rt::empty()), |seed| self.atom(seed).0);
            let seed = paired(or_zero(seed), dotted.map(|dotted| or_zero(dotted.seed)));
            quote!(#slots, #seed)
        };
        let (name, arguments) = match call.sweep.plain() {
            Sweep::Plain | Sweep::Dotted(_) => unreachable!("only sweeps have lanes"),
            Sweep::Forward(given) => {
                let given = given.iter().map(|&flag| self.atom(flag));
                ("forward", quote!(#tapes, [#(#given),*], (#(#args,)*), #dots))
            }
            Sweep::Fused { slots, seed, .. } => {
                let adjoints = adjoints(slots, Some(*seed));
                ("fused", quote!(#tapes, (#(#args,)*), #dots, #adjoints))
            }
            Sweep::Backward { again, slots, seed } => {
                let (adjoints, saved) =
                    (adjoints(slots, *seed), paired(quote!(&mut *#saved), dotted.map(|_| quote!(&mut *#saved_dots))));
                let again = again.iter().zip(self.parts(self.parts(signature)[0]));
                let again = again.map(|(again, ty)| self.lane_again(again.as_ref(), ty));
                ("backward", quote!(#saved, (#(#again,)*), #dots, #adjoints))
            }
        };
        let name = format_ident!("{name}_{}", family(dotted.is_some()));
        let mut value = quote!(#sweeps.#name(#witness, #mode, #arguments));
        if let (Some(dotted), Some(_)) = (dotted, call.result) {
            let (result, dot) =
                (self.fixed("value"), dotted.result.as_ref().map_or(quote!(_), |dot| self.place(dot, true).0));
            value = quote!(({ let #result; (#result, #dot) = #value; #result }));
        }
        call.result.map_or(quote!(#value;), |result| self.define(result, Code(value, Level::Primary)))
    }

    fn lane_dots(&mut self, places: &[Option<Place>]) -> TokenStream {
        let slots = places.iter().map(|place| self.optional_dot_slot(place, false));
        quote!((#(#slots,)*))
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
