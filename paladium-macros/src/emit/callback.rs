//! Calls of the function's closure parameters, as Rust.

use paladium_ir::{Call, Dotted, Sweep};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::closure::values;
use super::printer::Printer;
use crate::host::{Callee, locate, private_ident};

/// One argument of a closure.
struct Argument {
    /// Its field in a tuple of slots.
    slot: syn::Index,
    /// Whether any call gives it a derivative.
    is_active: bool,
    is_output: bool,
}

impl Printer<'_> {
    /// One sweep of a call of the closure parameter at `position`.
    pub fn call_back(&mut self, position: usize, call: &Call, callee: &Callee) -> TokenStream {
        let describe = |(&is_active, at): (&bool, usize)| Argument {
            slot: at.into(),
            is_active,
            is_output: callee.lent.contains(&at),
        };
        let arguments: Vec<Argument> = self.host.callbacks[&position].iter().zip(1..).map(describe).collect();
        let (sweep, dotted) = match &call.sweep {
            Sweep::Dotted(dotted) => (&dotted.sweep, Some(&**dotted)),
            sweep => (sweep, None),
        };
        let Sweep::Backward { slots, seed, .. } = sweep else {
            let (rt, tape) = (self.rt.clone(), self.fixed("tape"));
            let args: Vec<TokenStream> = call.args.iter().map(|arg| self.arg(arg, callee)).collect();
            let (function, args) = (&args[0], &args[1..]);
            let refusal = super::closure::refusal_without_std();
            let run = quote!({ #refusal let _lent = #rt::lend(#tape); (#function)(#(#args),*) });
            let run = dotted.map_or(run.clone(), |dotted| self.run_with_dots(position, &arguments, dotted, run));
            return self.result_of(call, run);
        };
        let (rt, own, [saved, saved_dots]) =
            (self.rt.clone(), self.callback_slot(position), ["saved", "saved_dots"].map(|part| self.fixed(part)));
        let [each, each_dot, adjoints] = ["each_slot", "each_dot", "adjoints"].map(private_ident);
        let (slots, seed) = (self.slots(slots, call), seed.map_or(quote!(#rt::empty()), |seed| self.atom(seed).0));
        let taken = self.taken(&arguments, &each, quote!(take_output));
        let code = match dotted {
            None => {
                let added = self.added(&arguments, &each, quote!(#adjoints));
                quote!(let mut #adjoints = #taken; #rt::Callback::reverse_run(&mut &#own, #saved, &mut #adjoints, #seed); #added)
            }
            Some(dotted) => {
                let dots: Vec<_> = dotted.slots.iter().map(|dot| self.optional_dot_slot(dot, false)).collect();
                let seed_dot = dotted.seed.map_or(quote!(#rt::empty()), |seed| self.atom(seed).0);
                let taken_dots = self.taken(&arguments, &each_dot, quote!(Exchange::take_adjoint));
                let added = [
                    self.added(&arguments, &each, quote!(#adjoints.0)),
                    self.added(&arguments, &each_dot, quote!(#adjoints.1)),
                ];
                quote! {
                    let mut #each_dot = (#(#dots,)*);
                    let mut #adjoints = (#taken, #taken_dots);
                    #rt::Callback::reverse_run_dots(&mut &#own, #saved, #saved_dots, &mut #adjoints, (#seed, #seed_dot));
                    #(#added)*
                }
            }
        };
        locate(quote!({ let mut #each = #slots; #code }), callee.span)
    }

    /// The list of the adjoints that the outputs have in the slots `each`, which the runtime's function `take` gives.
    fn taken(&self, arguments: &[Argument], each: &Ident, take: TokenStream) -> TokenStream {
        let rt = &self.rt;
        let entry = |argument @ Argument { slot, .. }: &Argument| match (argument.is_active, argument.is_output) {
            (false, _) => quote!(#rt::Sink),
            (true, true) => quote!(#rt::#take(&mut #each.#slot)),
            (true, false) => quote!(#rt::empty()),
        };
        values(rt, arguments.iter().map(entry).collect())
    }

    /// The pattern for a list with an entry for each argument, and the name and the slot of each that `is_wanted`.
    fn entries(
        &self,
        arguments: &[Argument],
        is_wanted: fn(&Argument) -> bool,
    ) -> (TokenStream, Vec<Ident>, Vec<syn::Index>) {
        let name = |argument: &Argument| private_ident(&format!("entry{}", argument.slot.index));
        let wanted = arguments.iter().filter(|argument| argument.is_active && is_wanted(argument));
        let (names, slots) = wanted.map(|argument| (name(argument), argument.slot.clone())).unzip();
        (values(&self.rt, arguments.iter().map(name).collect()), names, slots)
    }

    /// Adds the entries of `list` to the slots `each`.
    fn added(&self, arguments: &[Argument], each: &Ident, list: TokenStream) -> TokenStream {
        let (rt, (pattern, names, slots)) = (&self.rt, self.entries(arguments, |_| true));
        quote!(let #pattern = #list; #(#rt::Exchange::add_adjoint(&mut #each.#slots, #names);)*)
    }

    /// `run`, with dots going to the closure before it and coming back after it.
    fn run_with_dots(
        &mut self,
        position: usize,
        arguments: &[Argument],
        dotted: &Dotted,
        run: TokenStream,
    ) -> TokenStream {
        let (rt, own, [along, tapes, k]) = (
            self.rt.clone(),
            self.callback_dots(position),
            ["along", "dot_tape", "direction"].map(|part| self.fixed(part)),
        );
        let [each, dots, result, value] = ["each_dot", "argument_dots", "result_dots", "run_value"].map(private_ident);
        let slots: Vec<_> = dotted.args.iter().map(|dot| self.optional_dot_slot(dot, true)).collect();
        let entry = |Argument { slot, is_active, .. }: &Argument| {
            if *is_active { quote!(#rt::DotExchange::copy_dot(&mut #each.#slot, #k)) } else { quote!(#rt::Sink) }
        };
        let (given, outlet) =
            (values(&rt, arguments.iter().map(entry).collect()), self.optional_dot_slot(&dotted.result, true));
        let (pattern, names, outputs) = self.entries(arguments, |argument| argument.is_output);
        quote!({
            let mut #each = (#(#slots,)*);
            let (mut #dots, mut #result) = (#along.each(|#k| #given), #along.each(|_| #rt::empty()));
            #rt::DotCallback::begin_run(&mut &#own, #tapes, &mut #dots);
            let #value = #run;
            #rt::DotCallback::end_run(&mut &#own, #tapes, &mut #dots, &mut #result);
            for #k in #along.all() {
                let #pattern = &mut #dots[#k];
                #(#rt::DotExchange::replace_dot(&mut #each.#outputs, #k, #rt::take(#names));)*
            }
            #rt::Outlet::<_, _, false>::fill(#outlet, #result);
            #value
        })
    }
}
