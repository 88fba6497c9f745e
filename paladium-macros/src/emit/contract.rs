//! The callee's side of the call contract: `forward`, `backward`, `fused` and `is_repeatable`.

use std::collections::BTreeSet;

use paladium_ir::{Block, Effect, Expr, Function, Snippet, Stmt, Sweeps, contains};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::interface::Interface;
use super::printer::Printer;
use crate::host::Host;
use crate::options::Options;

/// A sweep's code, with the names that its parameters have in it.
pub struct Bodies {
    pub forward: TokenStream,
    pub backward: TokenStream,
    pub fused: TokenStream,
    pub is_repeatable: TokenStream,
}

/// The contract's functions. Without a function to differentiate, they are stubs that keep callers compiling.
pub fn functions(
    interface: &Interface,
    options: &Options,
    differentiated: Option<(&Function, &Host, &Sweeps)>,
) -> TokenStream {
    let Interface { signature, rt, generics, .. } = interface;
    let (no_vars, no_host) = Default::default();
    let mut printer = differentiated.map_or_else(
        || Printer::new(&no_vars, &no_host, rt.clone()),
        |(function, host, _)| Printer::new(&function.vars, host, rt.clone()),
    );
    let [function, site, mode, tape, saved, once, given, again, slots, seed, depth] =
        ["function", "site", "mode", "tape", "saved", "once", "given", "again", "slots", "seed", "depth"]
            .map(|part| printer.fixed(part));
    let names: Vec<_> = match differentiated {
        Some((function, ..)) => function.params.iter().map(|param| printer.name(param.var)).collect(),
        None => (0..signature.parameters.len()).map(|at| format_ident!("arg{at}")).collect(),
    };
    let stub = quote!({ #rt::never() });
    let Bodies { forward, backward, fused, is_repeatable } = match differentiated {
        Some((function, _, sweeps)) => Writer { interface, krate: &options.krate, function, sweeps, printer }.bodies(),
        None if let Some(rules) = &options.rules => rules.bodies(interface, &names),
        None => Bodies { forward: stub.clone(), backward: stub.clone(), fused: stub, is_repeatable: quote!({ false }) },
    };

    let (types, arity): (Vec<_>, _) =
        (signature.parameters.iter().map(|parameter| &parameter.ty).collect(), names.len());
    let slot_type = |(parameter, &has_slot): (&crate::signature::Parameter, &bool)| {
        let tangent = if Interface::has_slice_slot(parameter) {
            interface.buffer(parameter)
        } else {
            interface.tangent(&parameter.ty)
        };
        match (has_slot, parameter.is_mutable_reference()) {
            (false, _) => quote!(impl #rt::PassiveSlot),
            (true, false) => quote!(impl #rt::Slot<#tangent>),
            (true, true) => quote!(impl #rt::Slot<#tangent> + #rt::OutputSlot<#tangent>),
        }
    };
    let slot_types: Vec<_> = signature.parameters.iter().zip(&interface.has_slot).map(slot_type).collect();
    let mut seed_type = interface.tangent(&signature.differentiated);
    if signature.aux {
        seed_type = quote!((#seed_type, impl ::core::marker::Sized));
    }
    if signature.wrapper.is_some() {
        seed_type = quote!(::core::option::Option<#seed_type>);
    }
    let (output, site_type, bounds) = (&signature.output, interface.site(), interface.bounds());
    let plain = quote!(#function: impl ::core::ops::FnOnce(#(#types),*) -> #output);
    // Only what is inlined into the entry is compiled for the CPU's features.
    let attributes =
        quote!(#[doc(hidden)] #[cfg_attr(debug_assertions, inline)] #[cfg_attr(not(debug_assertions), inline(always))]);
    quote! {
        #attributes
        pub fn forward #generics(
            #plain, #site: #site_type, #mode: impl #rt::Mode, #tape: &mut #rt::Tape, #given: [bool; #arity], #(#names: #types),*
        ) -> #output #bounds #forward

        #attributes
        pub fn backward #generics(
            #site: #site_type, #mode: impl #rt::Mode, #saved: &mut #rt::Saved<'_>,
            #again: (#(::core::option::Option<#types>,)*), #slots: (#(#slot_types,)*), #seed: #seed_type,
        ) #bounds #backward

        #attributes
        pub fn fused #generics(
            #plain, #site: #site_type, #mode: impl #rt::Mode, #tape: &mut #rt::Tape, #once: bool, #(#names: #types,)*
            #slots: (#(#slot_types,)*), #seed: #seed_type,
        ) -> #output #bounds #fused

        #[doc(hidden)]
        pub const fn is_repeatable(#depth: u32) -> bool #is_repeatable
    }
}

struct Writer<'a> {
    interface: &'a Interface<'a>,
    krate: &'a syn::Path,
    function: &'a Function,
    sweeps: &'a Sweeps,
    printer: Printer<'a>,
}

impl Writer<'_> {
    fn bodies(mut self) -> Bodies {
        let sweeps = self.sweeps;
        [&sweeps.forward, &sweeps.backward, &sweeps.joint].into_iter().for_each(|sweep| self.printer.survey(sweep));
        let forward = self.forward();
        let depth = self.printer.fixed("depth");
        let has_effects = contains(&self.function.body, |stmt| match stmt {
            Stmt::Let(_, Expr::Foreign(foreign)) | Stmt::Run(foreign, _) => foreign.effect == Effect::Unknown,
            Stmt::Call(call) => call.args.iter().any(|arg| matches!(arg, paladium_ir::Arg::Inline(_))),
            _ => false,
        });
        // Calling itself adds no effect, and would use up the depth.
        let is_other =
            |snippet: &Snippet| !self.printer.host.callees[snippet].path.is_ident(&self.interface.function.sig.ident);
        let others: Vec<Snippet> = self.callees().into_iter().filter(is_other).collect();
        let is_repeatable = if has_effects || others.is_empty() {
            quote!({ !#has_effects })
        } else {
            self.printer.with_callees(self.krate, &others, self.printer.callees_are_repeatable(&others, &depth))
        };
        Bodies { forward: self.finish(forward), backward: self.backward(), fused: self.fused(), is_repeatable }
    }

    fn callees(&self) -> Vec<Snippet> {
        let mut found = BTreeSet::new();
        self.function.body.iter().for_each(|stmt| {
            stmt.walk(&mut |stmt| found.extend(if let Stmt::Call(call) = stmt { Some(call.callee.0) } else { None }))
        });
        found.into_iter().map(Snippet).collect()
    }

    /// A function's whole body: `code`, with the witnesses and callees that it uses.
    fn finish(&mut self, code: TokenStream) -> TokenStream {
        let (rt, witnesses) = (&self.interface.rt, std::mem::take(&mut self.printer.witnesses).into_values());
        self.printer.with_callees(self.krate, &self.callees(), quote!(#(let #witnesses = #rt::witness();)* #code))
    }

    /// A sweep that computes the result, then `last`, and then returns the result.
    fn computing(&mut self, sweep: &Block, last: TokenStream) -> TokenStream {
        let (signature, extra) = (self.interface.signature, super::extra_ident());
        let (result, finish) = (self.printer.name(self.function.result), self.printer.fixed("finish"));
        let (ty, output) = (signature.wrapped(signature.differentiated.clone()), &signature.output);
        let mirrors: TokenStream =
            self.function.params.iter().filter_map(|param| self.printer.mirror(param.var)).collect();
        let (body, with_extra) = (self.printer.sweep(sweep), quote!((value, extra.unwrap())));
        let (extra_type, whole) = match crate::written::Written::of(&signature.value) {
            crate::written::Written::Tuple(parts) if signature.aux => (
                parts[1].clone(),
                if signature.wrapper.is_some() { quote!(value.map(|value| #with_extra)) } else { with_extra },
            ),
            _ => (syn::parse_quote!(()), quote!(value)),
        };
        let prologue = quote! {
            let mut #extra: ::core::option::Option<#extra_type> = ::core::option::Option::None;
            let #finish = |value: #ty, extra: ::core::option::Option<#extra_type>| -> #output { #whole };
        };
        if signature.aux || signature.wrapper.is_some() {
            quote!(#mirrors #prologue let #result: #ty; #body #last #finish(#result, #extra))
        } else {
            quote!(#mirrors let #result: #ty; #body #last #result)
        }
    }

    /// The parameters whose slots are slices, whose lengths the backward sweep must know.
    fn sliced(&self) -> Vec<usize> {
        let parameters = &self.interface.signature.parameters;
        (0..parameters.len())
            .filter(|&at| self.interface.has_slot[at] && Interface::has_slice_slot(&parameters[at]))
            .collect()
    }

    fn forward(&mut self) -> TokenStream {
        let (given, tape) = (self.printer.fixed("given"), self.printer.fixed("tape"));
        let flags: Vec<_> = self.sweeps.params.iter().map(|param| self.printer.name(param.given)).collect();
        let (mut measure, mut save) = (TokenStream::new(), TokenStream::new());
        for at in self.sliced().into_iter().rev() {
            let (name, len, flag) =
                (self.printer.name(self.function.params[at].var), self.printer.fixed(&format!("len{at}")), &flags[at]);
            measure.extend(quote!(let #len = #name.len();));
            save.extend(quote!(if !#flag { #tape.push(#len); }));
        }
        let body = self.computing(&self.sweeps.forward, save);
        quote!(let [#(#flags),*] = #given; #measure #body)
    }

    /// Opens the slots and takes the seed. `len` gives the length of a sliced parameter.
    fn open_slots(&mut self, len: impl Fn(&mut Self, usize) -> TokenStream) -> TokenStream {
        let (rt, signature, sliced) = (&self.interface.rt, self.interface.signature, self.sliced());
        let (slots, seed, adjoint) =
            (self.printer.fixed("slots"), self.printer.fixed("seed"), self.printer.name(self.sweeps.seed));
        let mut code = match (signature.aux, signature.wrapper) {
            (false, _) => quote!(let mut #adjoint = #seed;),
            (true, None) => quote!(let mut #adjoint = #seed.0;),
            (true, Some(_)) => quote!(let mut #adjoint = #seed.map(|pair| pair.0);),
        };
        code.extend(quote!(let mut #slots = #slots;));
        for (at, slot) in self.sweeps.params.iter().enumerate().filter_map(|(at, param)| Some((at, param.slot?))) {
            let wanted = self.function.vars[slot]
                .tangent
                .and_then(|tangent| tangent.wanted)
                .map(|wanted| self.printer.name(wanted));
            let (wanted, slot, field) =
                (wanted.map_or(quote!(_), |wanted| quote!(#wanted)), self.printer.name(slot), syn::Index::from(at));
            code.extend(if sliced.contains(&at) {
                let (len, ty) = (len(self, at), self.interface.buffer(&signature.parameters[at]));
                quote!(let (#slot, #wanted) = #rt::open::<#ty>(&mut #slots.#field, #len, &mut []);)
            } else {
                let (spare, ty) = (self.printer.fixed(&format!("spare{at}")), self.interface.tangent(&signature.parameters[at].ty));
                quote!(let mut #spare = #rt::empty(); let (#slot, #wanted) = #rt::open::<#ty>(&mut #slots.#field, 0, &mut #spare);)
            });
        }
        code
    }

    fn backward(&mut self) -> TokenStream {
        let (rt, signature) = (&self.interface.rt, self.interface.signature);
        let [again, saved, given, tape] = ["again", "saved", "given", "tape"].map(|part| self.printer.fixed(part));
        let (arguments, flags): (Vec<_>, Vec<_>) = self
            .sweeps
            .params
            .iter()
            .map(|param| (self.printer.name(param.again), self.printer.name(param.given)))
            .unzip();
        let open = self.open_slots(|_, at| {
            let argument = &arguments[at];
            quote!(match &#argument { ::core::option::Option::Some(items) => items.len(), ::core::option::Option::None => #saved.pop() })
        });
        let body = self.printer.sweep(&self.sweeps.backward);
        // The forward sweep, never run, gives types to the witnesses.
        let replay = (!self.printer.witnesses.is_empty()).then(|| {
            let names: Vec<_> = self.function.params.iter().map(|param| self.printer.name(param.var)).collect();
            let (types, forward) = (signature.parameters.iter().map(|parameter| &parameter.ty), self.forward());
            quote!(if false {
                let (#(#names,)* #tape, #given): (#(#types,)* &mut #rt::Tape, [bool; _]) = #rt::never();
                { #forward };
                ::core::unreachable!();
            })
        });
        self.finish(quote!(#replay let (#(#arguments,)*) = #again; #(let #flags = #arguments.is_some();)* #open #body))
    }

    fn fused(&mut self) -> TokenStream {
        let [function, site, mode, tape, once, slots, seed] =
            ["function", "site", "mode", "tape", "once", "slots", "seed"].map(|part| self.printer.fixed(part));
        let conditions = self.sweeps.conditions;
        let needs = [conditions.once.then(|| quote!(#once)), conditions.speculates.then(|| quote!(#tape.speculates()))];
        let split = needs.iter().any(Option::is_some).then(|| {
            let (names, supplied): (Vec<_>, Vec<_>) = self
                .function
                .params
                .iter()
                .map(|param| {
                    (self.printer.name(param.var), self.function.vars.types.is_copy(self.function.vars[param.var].ty))
                })
                .unzip();
            let again = names.iter().zip(&supplied).map(|(name, &supplied)| {
                if supplied {
                    quote!(::core::option::Option::Some(#name))
                } else {
                    quote!(::core::option::Option::None)
                }
            });
            let (needs, mark, result) =
                (needs.iter().flatten(), self.printer.fixed("start"), self.printer.fixed("value"));
            quote!(if !(#(#needs)&&*) {
                let #mark = #tape.mark();
                let #result = Self::forward(#function, #site, #mode, #tape, [#(#supplied),*], #(#names),*);
                Self::backward(#site, #mode, &mut #tape.saved(), (#(#again,)*), #slots, #seed);
                #tape.rewind(#mark);
                return #result;
            })
        });
        let open = self.open_slots(|this, at| {
            let name = this.printer.name(this.function.params[at].var);
            quote!(#name.len())
        });
        let body = self.computing(&self.sweeps.joint, TokenStream::new());
        self.finish(quote!(#split #open #body))
    }
}
