//! The bodies of the contract's functions, for a function that has been differentiated.

use paladium_ir::{Block, Effect, Expr, Function, Snippet, Stmt, Sweeps, contains};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::contract::{Bodies, SlotKind};
use super::interface::Interface;
use super::printer::Printer;
use crate::host::Target;

/// The bodies, and the names that the arguments have in them.
pub fn bodies<'a>(
    interface: &'a Interface<'a>,
    krate: &'a syn::Path,
    function: &'a Function,
    sweeps: &'a Sweeps,
    mut printer: Printer<'a>,
) -> (Vec<Ident>, Bodies) {
    for part in ["function", "site", "mode", "tape", "saved", "once", "given", "again", "slots", "seed", "depth"] {
        printer.fixed(part);
    }
    let names = function.params.iter().map(|param| printer.name(param.var)).collect();
    [&sweeps.forward, &sweeps.backward, &sweeps.joint].into_iter().for_each(|sweep| printer.survey(sweep));
    printer.survey_origins();
    let mut writer = Writer { interface, krate, function, sweeps, printer };
    let forward = writer.forward();
    let (forward, backward, is_repeatable) = (writer.finish(forward), writer.backward(), writer.is_repeatable());
    writer.printer.checks = true;
    (names, Bodies { forward, backward, fused: writer.fused(), is_repeatable })
}

struct Writer<'a> {
    interface: &'a Interface<'a>,
    krate: &'a syn::Path,
    function: &'a Function,
    sweeps: &'a Sweeps,
    printer: Printer<'a>,
}

impl Writer<'_> {
    fn is_repeatable(&mut self) -> TokenStream {
        let has_effects = contains(&self.function.body, |stmt| match stmt {
            Stmt::Let(_, Expr::Foreign(foreign)) | Stmt::Run(foreign, _) => foreign.effect == Effect::Unknown,
            Stmt::Call(call) => call.args.iter().any(|arg| matches!(arg, paladium_ir::Arg::Inline(_))),
            _ => false,
        });
        // Calling itself adds no effect, and would use up the depth.
        let (name, is_free) = (&self.interface.function.sig.ident, self.interface.signature.owner.is_none());
        let is_other = |snippet: &Snippet| !matches!(&self.printer.host.callees[snippet].target, Target::Function(path) if is_free && path.is_ident(name));
        let mut others = Vec::new();
        self.function.body.iter().for_each(|stmt| {
            stmt.walk(&mut |stmt| {
                others.extend(if let Stmt::Call(call) = stmt { Some(call.callee) } else { None }.filter(is_other))
            });
        });
        if has_effects || others.is_empty() {
            return quote!({ !#has_effects });
        }
        let depth = self.printer.fixed("depth");
        let (each, replay): (Vec<_>, _) =
            (others.iter().map(|&callee| self.printer.is_repeatable(callee, &depth)).collect(), self.replay());
        let (mode, rt) = (self.printer.fixed("mode"), &self.interface.rt);
        self.finish(quote!(let #mode = #rt::Guarded; #replay #depth > 0 #(&& #each)*))
    }

    /// The forward sweep, never run, which gives types to the witnesses.
    fn replay(&mut self) -> TokenStream {
        let (rt, [given, tape]) = (&self.interface.rt, ["given", "tape"].map(|part| self.printer.fixed(part)));
        let names: Vec<_> = self.function.params.iter().map(|param| self.printer.name(param.var)).collect();
        let (types, forward) =
            (self.interface.signature.parameters.iter().map(|parameter| &parameter.ty), self.forward());
        quote!(if false {
            let (#(#names,)* #tape, #given): (#(#types,)* &mut #rt::Tape, [bool; _]) = #rt::never();
            { #forward };
            ::core::unreachable!();
        })
    }

    /// A function's whole body: `code`, with the witnesses and callees that it uses.
    fn finish(&mut self, code: TokenStream) -> TokenStream {
        let (rt, witnesses) = (&self.interface.rt, std::mem::take(&mut self.printer.witnesses).into_values());
        self.printer.with_callees(self.krate, quote!(#(let #witnesses = #rt::witness();)* #code))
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
        (0..self.interface.slots.len()).filter(|&at| self.interface.slots[at] == SlotKind::Items).collect()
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
        let [again, saved] = ["again", "saved"].map(|part| self.printer.fixed(part));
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
        let replay = (!self.printer.witnesses.is_empty()).then(|| self.replay());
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
                let #result = self.forward(#function, #site, #mode, #tape, [#(#supplied),*], #(#names),*);
                self.backward(#site, #mode, &mut #tape.saved(), (#(#again,)*), #slots, #seed);
                #tape.rewind(#mark);
                return #result;
            })
        });
        let open = self.open_slots(|this, at| {
            let name = this.printer.name(this.function.params[at].var);
            quote!(#name.len())
        });
        let replay = is_reversed_early(&self.sweeps.joint).then(|| self.replay());
        let body = self.computing(&self.sweeps.joint, TokenStream::new());
        self.finish(quote!(#replay #split #open #body))
    }
}

/// Whether the reverse of a call stands above the call, as it does before an exit, where rustc has yet to learn its types.
fn is_reversed_early(sweep: &Block) -> bool {
    let (mut called, mut is_early) = (Vec::new(), false);
    for stmt in sweep {
        stmt.walk(&mut |stmt| match stmt {
            Stmt::Call(call) if call.args.is_empty() => is_early |= !called.contains(&call.callee),
            Stmt::Call(call) => called.push(call.callee),
            _ => {}
        });
    }
    is_early
}
