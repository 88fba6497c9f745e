//! The bodies of the contract's functions, for a function that has been differentiated.

use paladium_ir::{Block, DottedSweeps, Function, Snippet, Stmt, Sweeps, Var};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

use super::body::{Body, Version};
use super::contract::{Bodies, SlotKind};
use super::interface::Interface;
use super::printer::Printer;
use super::sketch::Sketch;
use crate::host::Target;

/// The bodies, and the names that the arguments have in them.
pub fn bodies<'a>(
    interface: &'a Interface<'a>,
    krate: &'a syn::Path,
    body: &'a Body,
    sketch: Option<&Sketch>,
) -> (Vec<Ident>, Bodies) {
    let open = |version @ Version { lowered, sweeps, dotted }: &'a Version| {
        let mut printer = version.printer(interface.rt.clone(), interface.stem);
        let parts = "function site mode tape saved once given again slots seed query \
                     records dot_tape saved_dots dots slot_dots seed_dot result_dot";
        for part in parts.split(' ') {
            printer.fixed(part);
        }
        let names: Vec<Ident> = lowered.function.params.iter().map(|param| printer.name(param.var)).collect();
        (names, Writer::new(interface, krate, &lowered.function, (sweeps, dotted), printer))
    };
    let (names, mut writer) = open(body.fastest());
    let forward = writer.forward();
    let (forward, backward) = (writer.finish(forward), writer.backward());
    let is_repeatable = match body.inlined {
        Some(_) => open(&body.written).1.is_repeatable(sketch),
        None => writer.is_repeatable(sketch),
    };
    let (forward_dots, backward_dots, fused_dots) =
        (writer.forward_dots(), writer.backward_dots(), writer.fused_dots());
    (names, [forward, backward, writer.fused(), forward_dots, backward_dots, fused_dots, is_repeatable])
}

pub(super) struct Writer<'a> {
    pub interface: &'a Interface<'a>,
    krate: &'a syn::Path,
    pub function: &'a Function,
    pub sweeps: &'a Sweeps,
    pub dotted: &'a DottedSweeps,
    pub printer: Printer<'a>,
}

impl<'a> Writer<'a> {
    pub(super) fn new(
        interface: &'a Interface<'a>,
        krate: &'a syn::Path,
        function: &'a Function,
        (sweeps, dotted): (&'a Sweeps, &'a DottedSweeps),
        mut printer: Printer<'a>,
    ) -> Self {
        let with_dots = [&dotted.forward, &dotted.backward].into_iter().chain(&dotted.joint).map(|sweep| &sweep.block);
        [&sweeps.forward, &sweeps.backward, &sweeps.joint]
            .into_iter()
            .chain(with_dots)
            .for_each(|sweep| printer.survey(sweep));
        printer.survey_origins();
        Writer { interface, krate, function, sweeps, dotted, printer }
    }

    /// Says whether the function can run twice, or hands over its sketch.
    fn is_repeatable(&mut self, sketch: Option<&Sketch>) -> TokenStream {
        let Interface { rt, signature, .. } = self.interface;
        let host_calls = super::effects::host_calls(rt, signature, self.printer.host, &self.function.body);
        // Calling itself adds no effect, and would use up the depth.
        let (name, is_free) = (&self.interface.function.sig.ident, self.interface.signature.owner.is_none());
        let is_other = |snippet: &Snippet| !matches!(&self.printer.host.callees[snippet].target, Target::Function(path) if is_free && path.is_ident(name));
        let mut others = Vec::new();
        self.function.body.iter().for_each(|stmt| {
            stmt.walk(&mut |stmt| {
                others.extend(if let Stmt::Call(call) = stmt { Some(call.callee) } else { None }.filter(is_other))
            });
        });
        let [query, mode] = ["query", "mode"].map(|part| self.printer.fixed(part));
        let asks_callees = host_calls.is_some() && !others.is_empty();
        let asks_host = host_calls.as_ref().is_some_and(|calls| !calls.is_empty());
        let answer = match host_calls {
            Some(calls) if asks_callees || asks_host => {
                let each = others.iter().map(|&callee| self.printer.is_repeatable(callee, quote!(#query.deeper())));
                let import = asks_host.then(|| quote!(use #rt::sketch::LinksNothing as _;));
                quote!(#import #query.goes_deeper() #(&& #each)* #(&& #calls.is_repeatable(#query.deeper()))*)
            }
            calls => calls.is_some().into_token_stream(),
        };
        let replays = asks_callees || sketch.is_some_and(|sketch| sketch.links.need_replay());
        self.printer.probes = sketch.map(|sketch| sketch.links.probes.clone()).unwrap_or_default();
        let replay = replays.then(|| self.replay()).map(|replay| quote!(let #mode = #rt::Guarded; #replay));
        let handover = sketch.map(|sketch| sketch.links.answer(&sketch.text, &query, &mut self.printer));
        let probes = std::mem::take(&mut self.printer.probes).into_values().filter(|probe| probe.is_replayed);
        let witnesses = probes.flat_map(|probe| probe.witnesses);
        let body = quote!(#(let #witnesses = #rt::witness();)* #replay #handover #answer);
        if replays || asks_host || sketch.is_some_and(|sketch| !sketch.links.is_empty()) {
            self.finish(body)
        } else {
            quote!({ #body })
        }
    }

    /// The forward sweep, never run, which gives types to the witnesses.
    pub(super) fn replay(&mut self) -> TokenStream {
        let (rt, [given, tape]) = (&self.interface.rt, ["given", "tape"].map(|part| self.printer.fixed(part)));
        // What a closure captures has no type to write, and is in scope as it is.
        let params = self.function.params.iter().zip(&self.interface.signature.parameters);
        let typed = params.filter(|(_, parameter)| !matches!(parameter.ty, syn::Type::Infer(_)));
        let (names, types): (Vec<_>, Vec<_>) =
            typed.map(|(param, parameter)| (self.printer.name(param.var), &parameter.ty)).unzip();
        let forward = self.forward();
        quote!(if false {
            let (#(#names,)* #tape, #given): (#(#types,)* &mut #rt::Tape, [bool; _]) = #rt::never();
            { #forward };
            ::core::unreachable!();
        })
    }

    /// A function's whole body: `code`, with the witnesses and callees that it uses.
    pub(super) fn finish(&mut self, code: TokenStream) -> TokenStream {
        let (rt, witnesses) = (&self.interface.rt, std::mem::take(&mut self.printer.witnesses).into_values());
        self.printer.with_callees(self.krate, quote!(#(let #witnesses = #rt::witness();)* #code))
    }

    /// A sweep that computes the result, then `last`, and then returns the result.
    pub(super) fn computing(&mut self, sweep: &Block, last: TokenStream) -> TokenStream {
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
    pub(super) fn sliced(&self) -> Vec<usize> {
        (0..self.interface.slots.len()).filter(|&at| self.interface.slots[at] == SlotKind::Items).collect()
    }

    /// The variable that holds the length of a sliced parameter.
    pub(super) fn length(&mut self, at: usize) -> TokenStream {
        self.printer.fixed(&format!("len{at}")).into_token_stream()
    }

    /// The code that defines each of those, and the code that saves them unless their parameters are given.
    pub(super) fn lengths(&mut self) -> (TokenStream, TokenStream) {
        let (tape, mut measure, mut save) = (self.printer.fixed("tape"), TokenStream::new(), TokenStream::new());
        for at in self.sliced().into_iter().rev() {
            let [name, flag] =
                [self.function.params[at].var, self.sweeps.params[at].given].map(|var| self.printer.name(var));
            let len = self.length(at);
            measure.extend(quote!(let #len = #name.len();));
            save.extend(quote!(if !#flag { #tape.push(#len); }));
        }
        (measure, save)
    }

    /// The length of a sliced parameter, in a backward sweep.
    pub(super) fn length_again(&mut self, at: usize) -> TokenStream {
        let (argument, saved) = (self.printer.name(self.sweeps.params[at].again), self.printer.fixed("saved"));
        quote!(match &#argument { ::core::option::Option::Some(items) => items.len(), ::core::option::Option::None => #saved.pop() })
    }

    fn forward(&mut self) -> TokenStream {
        let (given, (measure, save)) = (self.printer.fixed("given"), self.lengths());
        let flags: Vec<_> = self.sweeps.params.iter().map(|param| self.printer.name(param.given)).collect();
        let body = self.computing(&self.sweeps.forward, save);
        quote!(let [#(#flags),*] = #given; #measure #body)
    }

    /// The pattern for the flag that says whether `tangent` is wanted.
    pub(super) fn wanted(&mut self, tangent: Var) -> TokenStream {
        let wanted = self.function.vars[tangent].tangent.and_then(|tangent| tangent.wanted);
        wanted.map_or(quote!(_), |wanted| self.printer.name(wanted).into_token_stream())
    }

    /// Defines `tangent` from `slot`, which is for the parameter at `at`. `len` is its length, if it is sliced.
    pub(super) fn open(&mut self, at: usize, tangent: Var, slot: TokenStream, len: TokenStream) -> TokenStream {
        let (rt, parameter) = (&self.interface.rt, &self.interface.signature.parameters[at]);
        let (name, wanted) = (self.printer.name(tangent), self.wanted(tangent));
        if self.interface.slots[at] == SlotKind::Items {
            let ty = self.interface.buffer(parameter);
            return quote!(let (#name, #wanted) = #rt::open::<#ty>(&mut #slot, #len, &mut []););
        }
        let (spare, ty) = (self.printer.fixed(&format!("spare{at}")), self.interface.tangent(&parameter.ty));
        quote!(let mut #spare = #rt::empty(); let (#name, #wanted) = #rt::open::<#ty>(&mut #slot, 0, &mut #spare);)
    }

    /// Opens the slots and takes the seed, from the parameters with these names. `var` gives the variable for each, and
    /// `len` the length of a sliced parameter.
    pub(super) fn open_slots(
        &mut self,
        parameters: [&str; 2],
        var: impl Fn(Var) -> Var,
        len: impl Fn(&mut Self, usize) -> TokenStream,
    ) -> TokenStream {
        let ([slots, seed], signature) = (parameters.map(|part| self.printer.fixed(part)), self.interface.signature);
        let adjoint = self.printer.name(var(self.sweeps.seed));
        let mut code = match (signature.aux, signature.wrapper) {
            (false, _) => quote!(let mut #adjoint = #seed;),
            (true, None) => quote!(let mut #adjoint = #seed.0;),
            (true, Some(_)) => quote!(let mut #adjoint = #seed.map(|pair| pair.0);),
        };
        code.extend(quote!(let mut #slots = #slots;));
        for &at in self.printer.host.callbacks.keys().filter(|_| parameters[0] == "slots") {
            let (own, at) = (self.printer.callback_slot(at), syn::Index::from(at));
            code.extend(quote!(let #own = ::core::cell::RefCell::new(#slots.#at);));
        }
        for (at, slot) in self.sweeps.params.iter().enumerate().filter_map(|(at, param)| Some((at, param.slot?))) {
            let (field, len) = (syn::Index::from(at), len(self, at));
            code.extend(self.open(at, var(slot), quote!(#slots.#field), len));
        }
        code
    }

    /// Defines each argument that may be supplied again, and its flag.
    pub(super) fn take_again(&mut self) -> TokenStream {
        let again = self.printer.fixed("again");
        let (arguments, flags): (Vec<_>, Vec<_>) = self
            .sweeps
            .params
            .iter()
            .map(|param| (self.printer.name(param.again), self.printer.name(param.given)))
            .unzip();
        quote!(let (#(#arguments,)*) = #again; #(let #flags = #arguments.is_some();)*)
    }

    fn backward(&mut self) -> TokenStream {
        let (again, open) = (self.take_again(), self.open_slots(["slots", "seed"], |var| var, Self::length_again));
        let body = self.printer.sweep(&self.sweeps.backward);
        let replay = (!self.printer.witnesses.is_empty()).then(|| self.replay());
        self.finish(quote!(#replay #again #open #body))
    }

    /// What must hold for the joint sweep to run, if anything.
    pub(super) fn needs(&mut self) -> Option<TokenStream> {
        let ([tape, once], conditions) =
            (["tape", "once"].map(|part| self.printer.fixed(part)), self.sweeps.conditions);
        let needs = [conditions.once.then(|| quote!(#once)), conditions.speculates.then(|| quote!(#tape.speculates()))];
        needs.into_iter().flatten().reduce(|first, second| quote!(#first && #second))
    }

    /// The name of each parameter, and whether it can be passed to both sweeps.
    pub(super) fn supplied(&mut self) -> (Vec<Ident>, Vec<bool>) {
        let vars = &self.function.vars;
        self.function
            .params
            .iter()
            .map(|param| (self.printer.name(param.var), vars.types.is_copy(vars[param.var].ty)))
            .unzip()
    }

    /// The joint sweep, which makes the checks that are left to rustc. It is written last.
    pub(super) fn fused(&mut self) -> TokenStream {
        self.printer.checks = true;
        let [function, site, mode, tape, slots, seed] =
            ["function", "site", "mode", "tape", "slots", "seed"].map(|part| self.printer.fixed(part));
        let split = self.needs().map(|needs| {
            let (names, supplied) = self.supplied();
            let again = names.iter().zip(&supplied).map(|(name, &supplied)| {
                if supplied {
                    quote!(::core::option::Option::Some(#name))
                } else {
                    quote!(::core::option::Option::None)
                }
            });
            let (mark, result) = (self.printer.fixed("start"), self.printer.fixed("value"));
            quote!(if !(#needs) {
                let #mark = #tape.mark();
                let #result = self.forward(#function, #site, #mode, #tape, [#(#supplied),*], #(#names),*);
                self.backward(#site, #mode, &mut #tape.saved(), (#(#again,)*), #slots, #seed);
                #tape.rewind(#mark);
                return #result;
            })
        });
        let open = self.open_slots(
            ["slots", "seed"],
            |var| var,
            |this, at| {
                let name = this.printer.name(this.function.params[at].var);
                quote!(#name.len())
            },
        );
        let replay = is_reversed_early(&self.sweeps.joint).then(|| self.replay());
        let body = self.computing(&self.sweeps.joint, TokenStream::new());
        self.finish(quote!(#replay #split #open #body))
    }
}

/// Whether the reverse of a call stands above the call, as it does before an exit, where rustc has yet to learn its types.
pub(super) fn is_reversed_early(sweep: &Block) -> bool {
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
