//! The public calls that are written once, in the runtime, and the `Program` through which they reach the sweeps.

use paladium_ir::Mutability;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::parse_quote;

use super::contract::{SlotKind, attributes};
use super::entries::{DEEPEST_CALL, Entries, bundle, local};
use super::stmt::record;
use crate::host::{private_ident, words};
use crate::signature::Parameter;
use crate::written::Written;

/// The gradients as the public calls give them, but in nested tuples if they are too many for a `Tangent`.
fn inputs(parts: Vec<TokenStream>) -> TokenStream {
    if parts.len() == 1 { bundle(parts) } else { record(parts) }
}

impl Entries<'_> {
    /// The parameters that have slots.
    fn slotted(&self) -> impl Iterator<Item = &Parameter> {
        let parameters = self.interface.signature.parameters.iter().zip(&self.interface.slots);
        parameters.filter(|(_, kind)| kind.is_tangent()).map(|(parameter, _)| parameter)
    }

    /// A value for each parameter, in nested tuples: `part` of one that has a slot, and `passive` for any other.
    fn all_slots(&self, passive: TokenStream, mut part: impl FnMut(&Parameter) -> TokenStream) -> TokenStream {
        let parameters = self.interface.signature.parameters.iter().zip(&self.interface.slots);
        record(
            parameters
                .map(|(parameter, kind)| if kind.is_tangent() { part(parameter) } else { passive.clone() })
                .collect(),
        )
    }

    /// The pattern that gives each slot the name that plays `part`.
    fn slot_pattern(&self, part: &str) -> TokenStream {
        self.all_slots(quote!(_), |parameter| local(part, parameter).into_token_stream())
    }

    /// The tuple that a sweep takes, with `slot` for each parameter that has one.
    fn each_slot(&self, mut slot: impl FnMut(&Parameter, SlotKind) -> TokenStream) -> TokenStream {
        let (rt, parameters) = (&self.interface.rt, self.interface.signature.parameters.iter());
        let slots = parameters.zip(&self.interface.slots).map(|(parameter, &kind)| match kind {
            SlotKind::Passive | SlotKind::Callback => quote!(#rt::Discard),
            kind => slot(parameter, kind),
        });
        quote!((#(#slots,)*))
    }

    /// The slots that have the names that play `part`.
    fn named_slots(&self, part: &str) -> TokenStream {
        self.each_slot(|parameter, _| local(part, parameter).into_token_stream())
    }

    /// The slots of the adjoints, of which those that may be left out are there if `wanted`.
    fn adjoint_slots(&self, wanted: TokenStream) -> TokenStream {
        let rt = &self.interface.rt;
        self.each_slot(|parameter, kind| match local("grad", parameter) {
            slot if kind == SlotKind::Partial => quote!(#rt::Picked(#slot)),
            slot if parameter.is_mutable_reference() => quote!(#slot),
            slot => quote!(#wanted.then_some(#slot)),
        })
    }

    /// A name for each gradient of the public calls.
    fn input_names(&self) -> Vec<Ident> {
        (0..self.reports().len()).map(|at| private_ident(&format!("input{at}"))).collect()
    }

    fn input_pattern(&self) -> TokenStream {
        inputs(self.input_names().iter().map(|name| quote!(#name)).collect())
    }

    /// The slots, from the inputs.
    fn expansion(&self) -> TokenStream {
        let (rt, mut inputs, whole) = (&self.interface.rt, self.input_names().into_iter(), private_ident("whole"));
        let slot = |parameter: &Parameter| {
            if parameter.is_active && parameter.picks.is_empty() {
                let input = inputs.next();
                return quote!(#input);
            }
            let (keys, ty) = (
                parameter.picks.iter().map(|field| super::field_key(rt, None, field)),
                self.interface.tangent(&parameter.ty),
            );
            let parts: Vec<Ident> = inputs.by_ref().take(parameter.picks.len()).collect();
            quote!({ let mut #whole: #ty = #rt::empty(); #(*#rt::field::<#keys, _>(&mut #whole) = #parts;)* #whole })
        };
        self.all_slots(quote!(()), slot)
    }

    /// `result`, and zeros in the shape of the outputs unless it is a failure.
    fn shaped(&self, result: TokenStream) -> TokenStream {
        let (rt, signature) = (&self.interface.rt, self.interface.signature);
        let [whole, value, zero] = ["result", "value", "zero"].map(private_ident);
        let (loss, seed) = (signature.aux.then(|| quote!(.0)), self.contract_seed(&zero));
        let written = record(self.outputs().map(|output| self.zero(output)).collect());
        let payload = match signature.wrapper {
            Some(_) => quote!(#rt::Maybe::payload(&#whole)),
            None => quote!(::core::option::Option::Some(&#whole)),
        };
        quote! {
            let #whole = #result;
            let ::core::option::Option::Some(#value) = #payload else { return (#whole, ::core::option::Option::None) };
            let #zero = #rt::Differentiable::zero_tangent(&(*#value) #loss);
            (#whole, ::core::option::Option::Some((#seed, #written)))
        }
    }

    /// The `impl` of `Program` for the sweeps, with any functions that it has for `rows` in lanes.
    pub fn program(&self, rows: Option<TokenStream>) -> TokenStream {
        let (interface, sweeps, inline) = (self.interface, self.sweeps(), attributes());
        let (rt, generics, bounds, site) =
            (&interface.rt, &interface.generics, interface.entry_bounds(), interface.site());
        let (parameters, output, option) =
            (&interface.signature.parameters, &interface.signature.output, quote!(::core::option::Option));
        let [mode, tape, saved, given, again, args, seed] =
            ["mode", "tape", "saved", "given", "again", "args", "seed"].map(private_ident);
        let [records, dot_tape, saved_dots, dots] = ["records", "dot_tape", "saved_dots", "dots"].map(private_ident);
        let [result_dot, second, all] = ["result_dot", "second", "all"].map(private_ident);
        let (names, types): (Vec<_>, Vec<_>) =
            parameters.iter().map(|parameter| (&parameter.name, &parameter.ty)).unzip();
        let (pattern, tuple, arity) = (quote!((#(#names,)*)), quote!((#(#types,)*)), names.len());
        let (start, function, passed) =
            (quote!(#rt::witness() as #site, #mode), interface.function_value(), self.passed());

        let reports = self.reports();
        let tangent = |parameter: &Parameter| interface.tangent(&parameter.ty);
        let (slots_type, written_type) =
            (self.all_slots(quote!(()), tangent), record(self.outputs().map(tangent).collect()));
        let inputs_type = self::inputs(reports.iter().map(|report| report.ty.clone()).collect());
        let (seed_type, reported) =
            (self.seed_type(), self::inputs(reports.into_iter().map(|report| report.value).collect()));
        let shaped = quote!(#rt::Shaped<#output, (#seed_type, #written_type)>);

        let nothing = (0..arity).map(|_| quote!(#option::None));
        let (copies, copy, supplied) = match (self.copies(), quote!((#(#nothing,)*))) {
            (Some((copies, _)), nothing) => {
                let copy = types.iter().zip(&self.is_copy).enumerate().map(|(at, (ty, &is_copy))| {
                    let at = syn::Index::from(at);
                    if is_copy { quote!(#args.#at) } else { quote!(#rt::Copies::<#ty>::copy_of(&#args.#at)) }
                });
                (
                    copies.clone(),
                    quote!(if #copies { #option::Some((#(#copy,)*)) } else { #option::None }),
                    quote!(match #again { #option::Some(#pattern) => (#(#option::Some(#names),)*), _ => #nothing }),
                )
            }
            (None, nothing) => (quote!(false), quote!(#option::None), nothing),
        };
        let zeros = self.active().map(|parameter @ Parameter { name, .. }| {
            let (gradient, value) = (local("grad", parameter), parameter.is_mutable_reference().then(|| quote!(&**)));
            quote!(let mut #gradient = #rt::Differentiable::zero_tangent(#value #name);)
        });
        let [grads, arg_dots, grad_dots] = ["grad", "dot", "grad_dot"].map(|part| self.slot_pattern(part));
        let [gradients, each_dot] = ["grad", "dot"].map(|part| self.slotted().map(move |each| local(part, each)));
        let [written_slots, written] =
            ["grad", "written"].map(|part| self.outputs().map(move |each| local(part, each)));
        let written_pattern = record(written.clone().map(|name| quote!(#name)).collect());
        let mut positions = (0..).map(syn::Index::from);
        let wide = self.each_slot(|_, _| {
            let at = positions.next();
            quote!(#all.parts(|#all| #all.#at.take()))
        });

        let (inputs, expansion, dispatches) = (self.input_pattern(), self.expansion(), self.dispatches);
        let (writes, tunes) = (self.slotted().any(Parameter::is_mutable_reference), !self.paths.is_empty());
        let (slots, some_slots) = (self.adjoint_slots(quote!(true)), self.adjoint_slots(quote!(#second.wants_slots)));
        let (dot_slots, grad_dot_slots) = (self.named_slots("dot"), self.named_slots("grad_dot"));
        let open = quote!(let (#grads, #arg_dots, #grad_dots) = (#second.slots, #second.dots, #second.slot_dots););
        let forward = self.shaped(quote!(#sweeps.forward(#function, #start, #tape, [#copies; #arity], #passed)));
        let forward_dots = self.shaped(quote!(
            #sweeps.forward_dots(#function, #start, #tape, [#copies && #given; #arity], #passed #records, #dot_tape, #wide, #result_dot.lend())
        ));
        quote! {
            impl #generics #rt::Program<(#site, #tuple, #output, #inputs_type, #slots_type, #seed_type, #written_type)> for #sweeps #bounds {
                const DISPATCHES: bool = #dispatches;
                const WRITES: bool = #writes;
                const TUNES: bool = #tunes;
                #rows

                #inline
                fn repeats() -> #option<&'static #rt::Guesses> {
                    static GUESSES: #rt::Guesses = #rt::Guesses::new();
                    (#copies && #sweeps.is_repeatable(#rt::witness() as #site, #rt::Query::effects(#DEEPEST_CALL))).then_some(&GUESSES)
                }
                #inline
                fn copy(#args: &#tuple) -> #option<#tuple> { #copy }
                #inline
                fn zeros(#pattern: &#tuple) -> #inputs_type { #(#zeros)* #reported }
                #inline
                fn expand(#inputs: #inputs_type) -> #slots_type { #expansion }
                #inline
                fn report(#grads: #slots_type) -> #inputs_type { #(let mut #gradients = #gradients;)* #reported }
                #inline
                fn exchange(#grads: &mut #slots_type, #written_pattern: &mut #written_type) {
                    #(::core::mem::swap(#written_slots, #written);)*
                }
                #inline
                fn forward(#mode: impl #rt::Mode, #tape: &mut #rt::Tape, #pattern: #tuple) -> #shaped { #forward }
                #inline
                fn backward(
                    #mode: impl #rt::Mode, #saved: &mut #rt::Saved, #again: #option<#tuple>, #grads: &mut #slots_type, #seed: #seed_type,
                ) {
                    #sweeps.backward(#start, #saved, #supplied, #slots, #seed)
                }
                #inline
                fn forward_dots<const PALADIUM_DIRECTIONS: usize>(
                    #mode: impl #rt::Mode, (#records, #tape, #dot_tape): #rt::Tapes<PALADIUM_DIRECTIONS>, #given: bool, #pattern: #tuple,
                    #dots: &mut #rt::Dots<PALADIUM_DIRECTIONS, #slots_type>,
                    #result_dot: &mut #rt::Dots<PALADIUM_DIRECTIONS, #seed_type>,
                ) -> #shaped {
                    let mut #all = #dots.parts(|#arg_dots| (#(#option::Some(#each_dot),)*));
                    #forward_dots
                }
                #inline
                fn backward_dots(
                    #mode: impl #rt::Mode, #saved: &mut #rt::Saved, #again: #option<#tuple>, #saved_dots: &mut #rt::SavedDots,
                    #second: #rt::Second<#slots_type, #seed_type>,
                ) {
                    #open
                    #sweeps.backward_dots(
                        #start, #saved, #supplied, #some_slots, #second.seed, #saved_dots, #dot_slots, #grad_dot_slots, #second.seed_dot,
                    )
                }
                #inline
                fn fused_dots(
                    #mode: impl #rt::Mode, #tape: &mut #rt::Tape, #pattern: #tuple, #dot_tape: &mut #rt::Dots<1, #rt::Tape>,
                    #second: #rt::Second<#slots_type, #seed_type>,
                ) -> #output {
                    #open
                    #sweeps.fused_dots(
                        #function, #start, #tape, true, #(#names,)* #some_slots, #second.seed,
                        #dot_tape, #dot_slots, #grad_dot_slots, #second.seed_dot, #rt::Discard,
                    )
                }
            }
        }
    }

    /// The type of [`Entries::contract_seed`].
    fn seed_type(&self) -> TokenStream {
        let signature = self.interface.signature;
        let seed = self.interface.tangent(&signature.differentiated);
        let seed = if signature.aux { quote!((#seed, ())) } else { seed };
        if signature.wrapper.is_some() { quote!(::core::option::Option<#seed>) } else { seed }
    }

    /// The type of `dx`, in which each part is passed as its parameter is, and the inputs that it gives.
    fn direction(&self, dx: &Ident) -> (TokenStream, TokenStream) {
        let lent = self.active().flat_map(|parameter| match parameter.picks.len() {
            0 => vec![matches!(Written::of(&parameter.ty), Written::Ref(_, Mutability::Shared | Mutability::Mutable))],
            picks => vec![false; picks],
        });
        let (rt, names, parts) = (&self.interface.rt, self.input_names(), self.reports().into_iter().zip(lent));
        let (types, values): (Vec<_>, Vec<_>) = parts
            .zip(&names)
            .map(|((report, is_lent), name)| match report.buffer {
                buffer if is_lent => (quote!(&#buffer), quote!(#rt::ToOwned::to_owned(#name))),
                _ => (report.ty, quote!(#name)),
            })
            .unzip();
        let (pattern, inputs) = (bundle(&names), self::inputs(values));
        (bundle(types), quote!({ let #pattern = #dx; #inputs }))
    }

    /// The type of a matrix's entries: a generic float, `f32` if the signature names no `f64`, or `f64`.
    fn entry_type(&self) -> Ident {
        let signature = self.interface.signature;
        let named: Vec<String> =
            self.active().map(|parameter| &parameter.ty).chain([&signature.differentiated]).flat_map(words).collect();
        let is_named = |name: &str| named.iter().any(|word| word == name);
        let generic = self.interface.floats.iter().find(|float| is_named(&float.to_string()));
        generic.cloned().unwrap_or(format_ident!("{}", if is_named("f32") && !is_named("f64") { "f32" } else { "f64" }))
    }

    /// `jvp`, `jacobian`, `jacobian_into`, `hvp` and `hessian`.
    pub fn of_the_program(&self, vis: &syn::Visibility) -> TokenStream {
        let (interface, sweeps, allow) = (self.interface, self.sweeps(), super::allow_all());
        let (rt, signature, name) = (&interface.rt, interface.signature, interface.function.sig.ident.unraw());
        let [dx, out, result, found, value, seed] =
            ["dx", "out", "result", "found", "value", "seed"].map(private_ident);
        let (site, names) = (interface.site(), signature.parameters.iter().map(|parameter| &parameter.name));
        let start = quote!(#sweeps, #rt::witness() as #site, (#(#names,)*));
        let ((dx_type, inputs), entry) = (self.direction(&dx), self.entry_type());
        let (matrix, value_type) = (signature.wrapped(parse_quote!(#rt::Matrix<#entry>)), &signature.value);
        let finish = |call: TokenStream, then: TokenStream| {
            let mapped = self.mapped(quote!(#result), then);
            quote!(let (#result, #found) = #call; #mapped)
        };

        let written: Vec<_> = self.outputs().map(|output| local("written", output)).map(|name| quote!(#name)).collect();
        let (payload, loss) = (signature.wrapper.map(|_| quote!(#rt::unwrap)), signature.aux.then(|| quote!(.0)));
        let (pattern, dy, dy_type) =
            (record(written.clone()), self.with_result(quote!(#payload(#seed) #loss), written), self.dy_type());
        let jvp = finish(
            quote!(#rt::jvp(#start, #inputs)),
            quote!({ let (#seed, #pattern) = #rt::unwrap(#found); (#value, #dy) }),
        );

        let loss = interface.tangent(&signature.differentiated);
        let (is_loss, unit) =
            (quote!(for<'paladium> #loss: #rt::Loss), quote!(let #seed = <#loss as #rt::Loss>::unit_seed();));
        // Dropping the value inside the sweep lets the optimiser skip what only the value needs.
        let (seed, forget) = (self.contract_seed(&seed), self.mapped(quote!(#result), quote!(())));
        let (pattern, grads, (_, grads_type)) = (self.input_pattern(), bundle(self.input_names()), self.grads());
        let hvp = finish(
            quote!(#rt::hvp(#start, #inputs, #seed, |#result| #forget)),
            quote!({ let #pattern = #found; #grads }),
        );
        let hessian = finish(quote!(#rt::hessian(#start, #seed, |#result| #forget)), quote!(#found));

        let calls = [
            (
                "jvp",
                format!("The value of `{name}`, and the derivative of its outputs along `dx`."),
                quote!(#dx: #dx_type),
                signature.wrapped(parse_quote!((#value_type, #dy_type))),
                quote!(),
                jvp,
            ),
            (
                "jacobian",
                format!(
                    "The Jacobian of `{name}`: a row for each float of its outputs, and a column for each of its inputs."
                ),
                quote!(),
                matrix.clone(),
                quote!(),
                finish(quote!(#rt::jacobian(#start)), quote!(#found)),
            ),
            (
                "jacobian_into",
                format!("The value of `{name}`. Its Jacobian overwrites `out`, row by row."),
                quote!(#out: &mut [impl #rt::Scalar]),
                signature.output.clone(),
                quote!(),
                quote!(#rt::jacobian_into(#start, #out)),
            ),
            (
                "hvp",
                format!("The Hessian of `{name}`, times `dx`."),
                quote!(#dx: #dx_type),
                signature.wrapped(parse_quote!(#grads_type)),
                is_loss.clone(),
                quote!(#unit #hvp),
            ),
            ("hessian", format!("The Hessian of `{name}`."), quote!(), matrix, is_loss, quote!(#unit #hessian)),
        ];
        let (generics, bounds, (declared, receive)) =
            (interface.own_generics(), interface.entry_bounds(), self.declared_publicly());
        let define = |(call, doc, last, ty, bound, body)| {
            let call = interface.entry_name(call);
            quote!(#[doc = #doc] #[inline] #[track_caller] #allow #vis fn #call #generics(#declared #last) -> #ty #bounds #bound { #receive #body })
        };
        calls.map(define).into_iter().collect()
    }
}
