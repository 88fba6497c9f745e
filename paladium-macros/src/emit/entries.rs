//! The public calls: `grad` and its relatives.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Ident, parse_quote};

use super::contract::SlotKind;
use super::interface::Interface;
use crate::hidden;
use crate::host::{locate, private_ident, words};
use crate::signature::Parameter;
use crate::written::{self, Written};

/// How deep the calls of a function are searched for effects.
pub(super) const DEEPEST_CALL: u32 = 24;

/// What the public calls are written from.
pub struct Entries<'a> {
    pub interface: &'a Interface<'a>,
    /// For each parameter, whether it is known to be `Copy`.
    pub is_copy: Vec<bool>,
    /// Whether there is enough work in the function to pay for choosing vector instructions.
    pub dispatches: bool,
    /// The runtime's paths that an attempt is compiled for besides the portable one, from the widest.
    pub paths: &'a [&'a str],
    /// Whether the function has `fast_math`.
    pub is_fast: bool,
}

/// One gradient of a public call: that in a parameter, or in a field of one.
pub(super) struct Report {
    name: Ident,
    pub ty: TokenStream,
    /// What a buffer for it points to.
    pub buffer: TokenStream,
    /// The gradient, from that of its parameter.
    pub value: TokenStream,
}

/// One thing by itself, and any other number as a tuple.
pub(super) fn bundle(parts: impl IntoIterator<Item = impl ToTokens>) -> TokenStream {
    let parts: Vec<_> = parts.into_iter().collect();
    if parts.len() == 1 { quote!(#(#parts)*) } else { quote!((#(#parts),*)) }
}

/// The variable that plays `part` for a parameter.
pub(super) fn local(part: &str, parameter: &Parameter) -> Ident {
    private_ident(&format!("{part}_of_{}", parameter.name.unraw()))
}

impl Entries<'_> {
    pub(super) fn active(&self) -> impl Iterator<Item = &Parameter> + Clone {
        self.interface.signature.parameters.iter().filter(|parameter| parameter.is_active)
    }

    /// The active `&mut` parameters, which are outputs too.
    pub(super) fn outputs(&self) -> impl Iterator<Item = &Parameter> + Clone {
        self.active().filter(|parameter| parameter.is_mutable_reference())
    }

    pub(super) fn declared(&self) -> TokenStream {
        let declare = |Parameter { name, ty, .. }: &Parameter| quote!(#name: #ty,);
        self.interface.signature.parameters.iter().map(declare).collect()
    }

    /// A constant that says whether the arguments can be copied, and code that binds their names to copies if so.
    pub(super) fn copies(&self) -> Option<(TokenStream, TokenStream)> {
        let (rt, parameters) = (&self.interface.rt, self.interface.signature.parameters.iter());
        let unknown = parameters.zip(&self.is_copy).filter(|(_, is_copy)| !**is_copy).map(|(parameter, _)| parameter);
        let may_copy = |parameter: &Parameter| {
            parameter.closure.is_none() && !matches!(Written::of(&parameter.ty), Written::Vec(_) | Written::Ref(..))
        };
        let (names, types): (Vec<_>, Vec<_>) = unknown.clone().map(|Parameter { name, ty, .. }| (name, ty)).unzip();
        let holds = if types.is_empty() { quote!(true) } else { quote!(const { #(#rt::Copies::<#types>::HOLDS)&&* }) };
        unknown
            .clone()
            .all(may_copy)
            .then(|| (holds, quote!(#(let #names = #rt::Copies::<#types>::copy_of(&#names);)*)))
    }

    /// The parameters of a public call, and the code that gives its receiver the name that it has in generated code.
    pub(super) fn declared_publicly(&self) -> (TokenStream, Option<TokenStream>) {
        let parameters = &self.interface.signature.parameters;
        let declare = |parameter @ Parameter { name, ty, .. }: &Parameter| {
            if parameter.is_receiver() { quote!(self: #ty,) } else { quote!(#name: #ty,) }
        };
        let receiver = parameters.first().filter(|first| first.is_receiver());
        (parameters.iter().map(declare).collect(), receiver.map(|Parameter { name, .. }| quote!(let #name = self;)))
    }

    /// Each gradient that the public calls give.
    pub(super) fn reports(&self) -> Vec<Report> {
        let (rt, mut reports) = (&self.interface.rt, Vec::new());
        for parameter in self.active() {
            let (gradient, ty) = (local("grad", parameter), self.interface.tangent(&parameter.ty));
            let pick = |field: &syn::Member| {
                let key = super::field_key(rt, None, field);
                let name = match field {
                    syn::Member::Named(name) => name.clone(),
                    syn::Member::Unnamed(at) => format_ident!("{}_{}", parameter.written_name(), at.index),
                };
                let ty = locate(quote!(<#ty as #rt::Field<#key>>::Part), field.span());
                Report { name, buffer: ty.clone(), ty, value: quote!(#rt::take(#rt::field::<#key, _>(&mut #gradient))) }
            };
            reports.extend(parameter.picks.iter().map(pick));
            if parameter.picks.is_empty() {
                reports.push(Report {
                    name: parameter.name.clone(),
                    buffer: self.interface.buffer(parameter),
                    ty,
                    value: quote!(#gradient),
                });
            }
        }
        reports.iter_mut().for_each(|report| report.name.set_span(proc_macro2::Span::call_site()));
        reports
    }

    /// The gradients as a public call gives them, and their type.
    pub(super) fn grads(&self) -> (TokenStream, TokenStream) {
        let reports = self.reports();
        (bundle(reports.iter().map(|report| &report.value)), bundle(reports.iter().map(|report| &report.ty)))
    }

    pub(super) fn passed(&self) -> TokenStream {
        let pass = |parameter @ Parameter { name, .. }: &Parameter| {
            if parameter.is_mutable_reference() { quote!(&mut *#name,) } else { quote!(#name,) }
        };
        self.interface.signature.parameters.iter().map(pass).collect()
    }

    pub(super) fn zero(&self, parameter @ Parameter { name, .. }: &Parameter) -> TokenStream {
        let rt = &self.interface.rt;
        if parameter.is_mutable_reference() {
            quote!(#rt::Differentiable::zero_tangent(&*#name))
        } else {
            quote!(#rt::Differentiable::zero_tangent(&#name))
        }
    }

    /// Defines a gradient of zeros for each active parameter.
    fn zeros(&self) -> TokenStream {
        let define = |parameter| {
            let (gradient, ty, zero) =
                (local("grad", parameter), self.interface.tangent(&parameter.ty), self.zero(parameter));
            quote!(let mut #gradient: #ty = #zero;)
        };
        self.active().map(define).collect()
    }

    /// Zeroes the buffers of the gradient.
    pub(super) fn reset(&self) -> TokenStream {
        let rt = &self.interface.rt;
        let reset = |parameter @ Parameter { name, .. }: &Parameter| {
            let (gradient, text, deref) = (
                local("grad", parameter),
                name.unraw().to_string(),
                parameter.is_mutable_reference().then(|| quote!(*)),
            );
            match Interface::item_of(parameter) {
                Some(_) => quote!(#rt::reset_items(#text, &#name[..], #gradient);),
                None => quote!(#rt::Differentiable::reset_tangent(&#deref #name, #gradient);),
            }
        };
        self.active().map(reset).collect()
    }

    /// Code before a reverse sweep, the slots to pass it, and code after it. A `&mut` parameter's slot starts as
    /// its `adjoint`, so its gradient is moved to the buffer afterwards.
    pub(super) fn slots(&self) -> (TokenStream, TokenStream, TokenStream) {
        let (rt, mut before, mut after) = (&self.interface.rt, TokenStream::new(), TokenStream::new());
        let slot = |(parameter, &kind): (&Parameter, &SlotKind)| {
            let (gradient, adjoint, ty) =
                (local("grad", parameter), local("adjoint", parameter), self.interface.tangent(&parameter.ty));
            match (kind.is_tangent(), parameter.is_active, parameter.is_mutable_reference()) {
                _ if kind == SlotKind::Partial => return quote!(#rt::Picked(&mut *#gradient)),
                (false, ..) | (true, false, false) => return quote!(#rt::Discard),
                (true, true, false) => return quote!(&mut *#gradient),
                (true, false, true) => before.extend(quote!(let mut #adjoint: #ty = #rt::empty();)),
                (true, true, true) if Interface::item_of(parameter).is_some() => {
                    after.extend(quote!(#rt::add_items(#gradient, #adjoint);))
                }
                (true, true, true) => after.extend(quote!(#rt::add(#gradient, #adjoint);)),
            }
            quote!(&mut #adjoint)
        };
        let slots: Vec<_> = self.interface.signature.parameters.iter().zip(&self.interface.slots).map(slot).collect();
        (before, quote!((#(#slots,)*)), after)
    }

    /// The seed as the sweeps take it.
    pub(super) fn contract_seed(&self, seed: &Ident) -> TokenStream {
        let signature = self.interface.signature;
        let seed = if signature.aux { quote!((#seed, ())) } else { quote!(#seed) };
        if signature.wrapper.is_some() { quote!(::core::option::Option::Some(#seed)) } else { seed }
    }

    /// `result`, with `then` made of what it holds, which is called `value`.
    pub(super) fn mapped(&self, result: TokenStream, then: TokenStream) -> TokenStream {
        let value = private_ident("value");
        if self.interface.signature.wrapper.is_some() {
            quote!(#result.map(move |#value| #then))
        } else {
            quote!({ let #value = #result; #then })
        }
    }

    pub(super) fn sweeps(&self) -> Ident {
        hidden::item("sweeps", self.interface.stem)
    }

    /// A call of `run` on buffers that `pass` makes from each gradient variable.
    fn call_run(&self, pass: TokenStream, seeds: TokenStream, keep: TokenStream) -> TokenStream {
        let (rt, site, passed) = (&self.interface.rt, self.interface.site(), self.passed());
        let gradients = self.active().map(|parameter| local("grad", parameter));
        let sweeps = self.sweeps();
        quote!(#sweeps.run(#rt::witness() as #site, #passed #(#pass #gradients,)* #seeds #keep))
    }

    /// The calls for a result that is one float, and the type of the gradients that `trace` names.
    fn of_a_loss(&self, vis: &syn::Visibility) -> TokenStream {
        let Interface { rt, signature, function, .. } = self.interface;
        let (generics, named) = (self.interface.own_generics(), self.named());
        let ((declared, receive), zeros, name) = (self.declared_publicly(), self.zeros(), function.sig.ident.unraw());
        let (loss, value_type, bounds) =
            (self.interface.tangent(&signature.differentiated), &signature.value, self.interface.entry_bounds());
        let bounds = quote!(#bounds for<'paladium> #loss: #rt::Loss);
        let unused = self.outputs().map(|_| quote!(#rt::empty()));
        let seeds = quote!(<#loss as #rt::Loss>::unit_seed(), #(#unused,)*);
        let (value, out) = (private_ident("value"), private_ident("out"));
        let (reports, (grads, grads_type)) = (self.reports(), self.grads());
        let (fields, gradients) =
            (reports.iter().map(|report| &report.name), reports.iter().map(|report| &report.value));
        let types: Vec<_> = reports.iter().map(|report| &report.ty).collect();
        let out_type = bundle(reports.iter().map(|Report { buffer, .. }| quote!(&mut #buffer)));
        let whole = self.call_run(quote!(&mut), seeds.clone(), quote!(|result| result));
        // Dropping the value inside the sweep lets the optimiser skip what only the value needs.
        let forget = self.mapped(quote!(result), quote!(()));
        let entries = [
            (
                "grad",
                "The gradient of",
                quote!(#grads_type),
                self.mapped(self.call_run(quote!(&mut), seeds.clone(), quote!(|result| #forget)), grads.clone()),
            ),
            (
                "value_and_grad",
                "The value and the gradient of",
                quote!((#value_type, #grads_type)),
                self.mapped(whole.clone(), quote!((#value, #grads))),
            ),
            (
                "trace",
                "The value, and the gradient under the parameters' names, of",
                quote!(#rt::Traced<#value_type, #named<#(#types),*>>),
                self.mapped(whole, quote!(#rt::Traced { value: #value, grads: #named { #(#fields: #gradients),* } })),
            ),
        ];
        let allow = super::allow_all();
        let entries = entries.map(|(entry, what, ty, body)| {
            let (entry, doc, ty) =
                (self.interface.entry_name(entry), format!("{what} `{name}`."), signature.wrapped(parse_quote!(#ty)));
            quote!(#[doc = #doc] #[inline] #allow #vis fn #entry #generics(#declared) -> #ty #bounds { #receive #zeros #body })
        });
        let (into, entry, output) =
            (self.overwriting(&out, seeds), self.interface.entry_name("value_and_grad_into"), &signature.output);
        let doc = format!("The value of `{name}`. Its gradient overwrites `out`.");
        quote! {
            #(#entries)*

            #[doc = #doc]
            #[inline]
            #[track_caller]
            #allow
            #vis fn #entry #generics(#declared #out: #out_type) -> #output #bounds { #receive #into }
        }
    }

    /// The body of `value_and_grad_into`.
    fn overwriting(&self, out: &Ident, seeds: TokenStream) -> TokenStream {
        let (rt, reset, result) = (&self.interface.rt, self.reset(), private_ident("result"));
        let (mut buffers, mut before, mut after) = (Vec::new(), TokenStream::new(), TokenStream::new());
        for parameter in self.active() {
            let gradient = local("grad", parameter);
            for (at, field) in parameter.picks.iter().enumerate() {
                let (buffer, key) = (local(&format!("field{at}"), parameter), super::field_key(rt, None, field));
                after.extend(quote!(*#buffer = #rt::take(#rt::field::<#key, _>(#gradient));));
                buffers.push(buffer);
            }
            if parameter.picks.is_empty() {
                buffers.push(gradient);
            } else {
                before.extend(quote!(let #gradient = &mut #rt::empty();));
            }
        }
        let (buffers, run) = (bundle(buffers), self.call_run(quote!(), seeds, quote!(|result| result)));
        quote!(let #buffers = #out; #before #reset let #result = #run; #after #result)
    }

    /// Whether the result is `()` and there are other outputs.
    fn leaves_out_result(&self) -> bool {
        let result = Written::of(&self.interface.signature.differentiated);
        matches!(result, Written::Tuple(parts) if parts.is_empty()) && self.outputs().next().is_some()
    }

    /// Something for each output. The result comes first, unless it is left out.
    pub(super) fn with_result(&self, result: TokenStream, others: Vec<TokenStream>) -> TokenStream {
        bundle((!self.leaves_out_result()).then_some(result).into_iter().chain(others))
    }

    /// The tangent of the outputs.
    pub(super) fn dy_type(&self) -> TokenStream {
        let (interface, outputs) = (self.interface, self.outputs());
        self.with_result(
            interface.tangent(&interface.signature.differentiated),
            outputs.map(|output| interface.tangent(&output.ty)).collect(),
        )
    }

    /// `vjp` and `pullback`.
    fn of_any_result(&self, vis: &syn::Visibility) -> TokenStream {
        let Interface { rt, generics, signature, function, .. } = self.interface;
        let (own, sweeps, allow) = (self.interface.own_generics(), self.sweeps(), super::allow_all());
        let [vjp_name, pullback_name] = ["vjp", "pullback"].map(|call| self.interface.entry_name(call));
        let [dy, seed, value, tape, shape] = ["dy", "seed", "value", "tape", "shape"].map(private_ident);
        let ((declared, receive), passed, zeros, bounds, name) = (
            self.declared_publicly(),
            self.passed(),
            self.zeros(),
            self.interface.entry_bounds(),
            function.sig.ident.unraw(),
        );
        let adjoints: Vec<_> = self.outputs().map(|parameter| local("adjoint", parameter)).collect();
        let (is_unit, dy_type) = (self.leaves_out_result(), self.dy_type());
        let pattern = self.with_result(quote!(#seed), adjoints.iter().map(|adjoint| quote!(mut #adjoint)).collect());
        let unpack = quote!(let #seed = (); let #pattern = #dy;);
        let loss = signature.aux.then(|| quote!(.0));
        let zero_dy = self.with_result(
            quote!(#rt::Differentiable::zero_tangent(&#value #loss)),
            self.outputs().map(|output| self.zero(output)).collect(),
        );
        let gradients: Vec<_> = self.active().map(|parameter| local("grad", parameter)).collect();
        let ((grads, grads_type), value_type) = (self.grads(), &signature.value);

        let run = self.call_run(quote!(&mut), quote!(#seed, #(#adjoints,)*), quote!(|result| result));
        let vjp = self.mapped(run, quote!({ #rt::check_seed(&#shape, &#zero_dy); (#value, #grads) }));
        let (given_type, take) = if is_unit {
            (quote!(impl #rt::OutputSeed<#dy_type>), quote!(#rt::OutputSeed::into_seed(#dy)))
        } else {
            (dy_type.clone(), quote!(#dy))
        };
        let vjp_type = signature.wrapped(parse_quote!((#value_type, #grads_type)));

        // The closure holds on to the arguments that it can name, and the tape has what it needs of the others.
        let holds = |(parameter, &is_copy): (&Parameter, &bool)| {
            is_copy && parameter.closure.is_none() && written::is_fully_known(&parameter.ty, generics)
        };
        let held: Vec<bool> = signature.parameters.iter().zip(&self.is_copy).map(holds).collect();
        let again = signature.parameters.iter().zip(&held).map(|(Parameter { name, .. }, &held)| {
            if held { quote!(::core::option::Option::Some(#name)) } else { quote!(::core::option::Option::None) }
        });
        let mentioned: Vec<String> = signature
            .parameters
            .iter()
            .zip(&held)
            .filter(|(_, held)| **held)
            .flat_map(|(parameter, _)| words(&parameter.ty))
            .chain(words(&quote!(#dy_type #grads_type)))
            .collect();
        let lifetimes = generics
            .lifetimes()
            .map(|declared| &declared.lifetime)
            .filter(|lifetime| mentioned.contains(&lifetime.ident.to_string()));
        let captures = self.interface.generic_names();
        let pullback_type = signature.wrapped(syn::Type::Verbatim(quote!((#value_type, impl ::core::ops::FnOnce(#dy_type) -> #grads_type + use<#(#lifetimes,)* #(#captures),*>))));
        let (site, function, contract_seed, (before, slots, after)) =
            (self.interface.site(), self.interface.function_value(), self.contract_seed(&seed), self.slots());
        let forward = self.dispatched(
            quote!(#sweeps.forward(#function, #rt::witness() as #site, #rt::Guarded, &mut #tape, [#(#held),*], #passed)),
        );
        let backward = self.dispatched(quote!(#sweeps.backward(#rt::witness() as #site, #rt::Guarded, &mut #tape.saved(), (#(#again,)*), #slots, #contract_seed)));
        let pullback = self.mapped(
            forward,
            quote!({
                let #shape: #dy_type = #zero_dy;
                (#value, move |#dy: #dy_type| {
                    #rt::check_seed(&#dy, &#shape);
                    #unpack
                    { #(let #gradients = &mut #gradients;)* #before #backward; #after }
                    #grads
                })
            }),
        );
        let docs = [
            format!("The value of `{name}`, and its gradient weighted by `dy`, the adjoint of its outputs."),
            format!("The value of `{name}`, and a function from the adjoint of its outputs to the gradient."),
        ];
        let [vjp_doc, pullback_doc] = docs;
        quote! {
            #[doc = #vjp_doc]
            #[inline]
            #[track_caller]
            #allow
            #vis fn #vjp_name #own(#declared #dy: #given_type) -> #vjp_type #bounds {
                #receive
                let #dy: #dy_type = #take;
                let #shape = ::core::clone::Clone::clone(&#dy);
                #unpack #zeros #vjp
            }

            #[doc = #pullback_doc]
            #[inline]
            #allow
            #vis fn #pullback_name #own(#declared) -> #pullback_type #bounds {
                #receive
                let mut #tape = #rt::Tape::default();
                #zeros #pullback
            }
        }
    }

    /// The name of the struct that `trace` gives its gradients in.
    fn named(&self) -> Ident {
        let capitalise = |word: &str| {
            word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect::<String>()
        };
        format_ident!("GradientsOf{}", self.interface.stem.split('_').map(capitalise).collect::<String>())
    }

    /// The struct itself.
    pub fn named_gradients(&self) -> TokenStream {
        let (name, named) = (self.interface.function.sig.ident.unraw(), self.named());
        let (fields, types): (Vec<_>, Vec<_>) =
            self.reports().into_iter().enumerate().map(|(at, report)| (report.name, format_ident!("D{at}"))).unzip();
        let (doc, field_docs) = (
            format!("The gradient of `{name}`, by parameter."),
            fields.iter().map(|field| format!("The gradient in `{field}`.")),
        );
        quote! {
            #[doc = #doc]
            #[doc(hidden)]
            #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug, ::core::cmp::PartialEq)]
            pub struct #named<#(#types),*> { #(#[doc = #field_docs] pub #fields: #types),* }
        }
    }

    /// The public calls.
    pub fn calls(&self, vis: &syn::Visibility) -> TokenStream {
        [self.of_a_loss(vis), self.of_any_result(vis), self.of_the_program(vis)].into_iter().collect()
    }
}
