//! The public calls of a kernel: `map`, `sum_and_grad` and `map_vjp`.
//!
//! On the CPU they run the function's own sweeps, item by item or in strips. On a GPU they hand its arguments to a
//! `Launch`.

mod phases;
mod strips;

use paladium_ir::Mutability;
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::{Error, Type};

use super::entries::{DEEPEST_CALL, Entries, Report, bundle, local};
use crate::host::private_ident;
use crate::signature::{Parameter, Signature};
use crate::written::{Written, referent};

/// Why a function cannot be a kernel.
pub fn objections(function: &syn::Signature, signature: &Signature) -> Vec<Error> {
    let mut errors = Vec::new();
    if !signature.parameters.first().is_some_and(|first| matches!(Written::of(&first.ty), Written::Int("usize"))) {
        let span = function.inputs.first().map_or(function.ident.span(), syn::spanned::Spanned::span);
        errors.push(Error::new(span, "a kernel's first parameter is the item's index: `i: usize`"));
    }
    for (parameter, input) in signature.parameters.iter().zip(&function.inputs) {
        let message = match parameter.closure {
            Some(_) => "a kernel cannot take a closure; call a `#[differentiable]` function instead",
            None if parameter.is_mutable_reference() => {
                "a kernel's items run at once, so none may have a `&mut`; return the item's result instead"
            }
            None => continue,
        };
        errors.push(Error::new_spanned(input, message));
    }
    if signature.wrapper.is_some() || signature.aux {
        errors.push(Error::new_spanned(
            &function.output,
            "a kernel returns a plain value: no `Option`, `Result` or `aux`",
        ));
    }
    errors
}

/// The items of a parameter that is written as a slice.
fn slice_item(parameter: &Parameter) -> Option<&Type> {
    let Written::Ref(target, Mutability::Shared) = Written::of(&parameter.ty) else { return None };
    if let Written::Slice(item) = Written::of(target) { Some(item) } else { None }
}

/// The variables of a kernel's calls.
struct Names {
    device: Ident,
    count: Ident,
    item: Ident,
    items: Ident,
    job: Ident,
    launch: Ident,
    outcome: Ident,
    tape: Ident,
}

/// What a kernel's calls are written from.
pub struct Kernel<'a> {
    entries: Entries<'a>,
    /// The path of the runtime's part for kernels.
    rt: TokenStream,
    names: Names,
}

impl<'a> Kernel<'a> {
    pub fn new(entries: Entries<'a>) -> Self {
        let [device, count, item, items, job, launch, outcome, tape] =
            ["device", "count", "item", "items", "job", "launch", "outcome", "tape"].map(|name| own(&entries, name));
        let rt = &entries.interface.rt;
        Kernel {
            rt: quote!(#rt::kernel),
            entries,
            names: Names { device, count, item, items, job, launch, outcome, tape },
        }
    }

    /// The parameters after the index, with their positions.
    fn parameters(&self) -> impl Iterator<Item = (usize, &Parameter)> + Clone {
        self.entries.interface.signature.parameters.iter().enumerate().skip(1)
    }

    /// The parameters that every call starts with.
    fn declared(&self) -> TokenStream {
        let (rt, Names { device, count, .. }) = (&self.rt, &self.names);
        let declare = |(_, parameter @ Parameter { name, ty, .. }): (usize, &Parameter)| match slice_item(parameter) {
            Some(item) => quote!(#name: &(impl #rt::Items<#item> + ?::core::marker::Sized)),
            None => quote!(#name: #ty),
        };
        let parameters = self.parameters().map(declare);
        quote!(#device: &#rt::Device, #count: usize, #(#parameters,)*)
    }

    /// The arguments of one item, where `slice` makes each slice from its position among them and its name.
    fn passed(&self, slice: impl Fn(usize, &Ident) -> TokenStream) -> TokenStream {
        let (item, mut slices) = (&self.names.item, 0..);
        let pass = |(_, parameter @ Parameter { name, .. }): (usize, &Parameter)| match slice_item(parameter) {
            Some(_) => slice(slices.next().unwrap_or_default(), name),
            None if matches!(Written::of(&parameter.ty), Written::Ref(..)) => quote!(#name),
            None => {
                let (rt, copy) = (&self.entries.interface.rt, private_ident("paladium_copy"));
                quote!({
                    use #rt::ClonesFreely as _;
                    let #copy = ::core::clone::Clone::clone(&#name);
                    #rt::Probe(&#copy).expect_clone_of(&#name);
                    #copy
                })
            }
        };
        let others: Vec<_> = self.parameters().map(pass).collect();
        quote!(#item, #(#others,)*)
    }

    /// Code that runs `entry` and then `then`, if the device is a GPU. `before` sees the launch.
    fn on_gpu(&self, entry: TokenStream, before: TokenStream, then: TokenStream) -> TokenStream {
        let (rt, interface, Names { device, count, launch, outcome, .. }) =
            (&self.rt, self.entries.interface, &self.names);
        let (sweeps, site, base) = (self.entries.sweeps(), interface.site(), &interface.rt);
        let add = |(_, parameter @ Parameter { name, .. }): (usize, &Parameter)| match (
            slice_item(parameter),
            referent(&parameter.ty),
        ) {
            (Some(item), _) => quote!(#launch.slice(#rt::Items::source(#name), #base::witness::<#item>().encoder())?;),
            (None, ty) => quote!(#launch.value::<#ty>(&#name, #base::witness::<#ty>().encoder())?;),
        };
        let arguments = self.parameters().map(add);
        quote! {
            use #rt::NotPortable as _;
            let #launch = #rt::Launch::on(#device, #rt::Entry::#entry, #count, || #sweeps.signature(#base::witness() as #site))?;
            if let ::core::option::Option::Some(mut #launch) = #launch {
                #(#arguments)* #before
                let mut #outcome = #launch.run()?;
                #then
            }
        }
    }

    /// Defines the slices as the CPU has them, and the job.
    fn on_cpu(&self) -> TokenStream {
        let (rt, interface, Names { count, item, job, .. }) = (&self.rt, self.entries.interface, &self.names);
        let slices = self.parameters().filter(|(_, parameter)| slice_item(parameter).is_some());
        let (slices, texts): (Vec<_>, Vec<_>) = slices.map(|(_, it)| (&it.name, it.written_name())).unzip();
        let (name, function, cut) =
            (interface.function.sig.ident.unraw().to_string(), interface.function_value(), own(&self.entries, "cut"));
        let passed = self.passed(|at, name| quote!(#cut.slice(#at, #name)));
        quote! {
            #(let #slices = #rt::Items::source(#slices).on_host(#texts)?;)*
            let #job = #rt::Job {
                name: #name,
                count: #count,
                slices: &[#((#texts, #slices.len())),*],
                probe: &|#item, #cut| { #function(#passed); },
            };
        }
    }

    /// The active parameters, each with its position and the variable for its gradient.
    fn active(&self) -> impl Iterator<Item = (usize, &Parameter, Ident)> + Clone {
        self.parameters()
            .filter(|(_, it)| it.is_active)
            .map(|(at, parameter)| (at, parameter, local("grad", parameter)))
    }

    /// One item's joint sweep.
    fn sweep(&self, mode: TokenStream, seed: TokenStream) -> TokenStream {
        let (interface, sweeps, tape) = (self.entries.interface, self.entries.sweeps(), &self.names.tape);
        let (rt, function, site, slots) =
            (&interface.rt, interface.function_value(), interface.site(), self.entries.slots().1);
        let passed = self.passed(|_, name| quote!(#name));
        quote!(#sweeps.fused(#function, #rt::witness() as #site, #rt::#mode, &mut #tape, false, #passed #slots, #seed))
    }

    /// The arguments of a job that has a gradient: how to make one, the sweeps of some items as `body` runs them with
    /// the further parameters `more`, and its size.
    fn reversing(&self, more: TokenStream, body: TokenStream) -> TokenStream {
        let (interface, Names { items, tape, .. }) = (self.entries.interface, &self.names);
        let (rt, kernel, gradients) = (&interface.rt, &self.rt, self.active().map(|(.., gradient)| gradient));
        let types = self.active().map(|(_, parameter, _)| interface.tangent(&parameter.ty));
        let zeros = self.active().map(|(_, parameter, _)| self.entries.zero(parameter));
        let buffers = self.active().map(|(_, parameter, gradient)| {
            let ty = interface.buffer(parameter);
            quote!(let #gradient: &mut #ty = #gradient;)
        });
        let sizes = self.active().map(|(_, parameter @ Parameter { name, .. }, _)| match slice_item(parameter) {
            Some(_) => quote!(::core::mem::size_of_val(#name)),
            None => quote!(#kernel::size_of_gradient(&#name)),
        });
        let slices = self.parameters().filter(|(_, it)| slice_item(it).is_some()).map(|(_, it)| &it.name);
        quote! {
            || (#(#zeros,)*),
            |#items, (#(#gradients,)*): &mut (#(#types,)*), #more| #rt::dispatch(#[inline(always)] || {
                let mut #tape = #rt::Tape::default();
                #(let #slices = #slices;)* #(#buffers)* #body
            }),
            0 #(+ #sizes)*
        }
    }

    /// Code that hands each slice's gradient to the launch, and code that takes all the gradients from its outcome.
    /// `target` gives what a slice's is written to.
    fn gpu_gradients(&self, target: impl Fn(&Parameter) -> Ident) -> (TokenStream, TokenStream) {
        let (interface, rt, Names { launch, outcome, .. }) = (self.entries.interface, &self.rt, &self.names);
        let (base, mut before, mut after) = (&interface.rt, TokenStream::new(), TokenStream::new());
        for (at, parameter, gradient) in self.active() {
            let (item, target) = (slice_item(parameter), target(parameter));
            let ty = interface.tangent(item.unwrap_or(&parameter.ty));
            let decoder = quote!(#base::witness::<#ty>().decoder());
            before.extend(item.map(|_| quote!(#launch.gradient::<#ty>(#at, #rt::Gradient::target(#target))?;)));
            after.extend(match item {
                Some(_) => quote!(#outcome.slice(#at, #rt::Gradient::target(#target), #decoder)?;),
                None => quote!(let mut #gradient: #ty = #outcome.value(#decoder)?;),
            });
        }
        (before, after)
    }

    /// What each gradient of the public calls is written to: its variable, its type, and code that writes it. That of a
    /// slice is only written on the CPU.
    fn outputs(&self) -> Vec<(Ident, TokenStream, TokenStream, bool)> {
        let (rt, mut reports, mut outputs) = (&self.rt, self.entries.reports().into_iter(), Vec::new());
        for (_, parameter, _) in self.active() {
            for (at, report) in reports.by_ref().take(parameter.picks.len().max(1)).enumerate() {
                let (out, name, Report { ty, value, .. }) =
                    (local(&format!("out{at}"), parameter), parameter.written_name(), report);
                outputs.push(match slice_item(parameter).map(|item| self.entries.interface.tangent(item)) {
                    Some(item) => {
                        let ty = quote!((impl #rt::Gradient<#item> + ?::core::marker::Sized));
                        (out.clone(), ty, quote!(#rt::Gradient::target(#out).receive(#name, #value)?;), true)
                    }
                    None => (out.clone(), ty, quote!(*#out = #value;), false),
                });
            }
        }
        outputs
    }

    /// The body of a call with a gradient, which it writes to the outputs. On a GPU it runs `entry` after `before`, and
    /// returns `from_gpu`. On the CPU it returns the first of the pair that `job` gives.
    fn differentiating(
        &self,
        entry: TokenStream,
        before: TokenStream,
        from_gpu: TokenStream,
        job: TokenStream,
    ) -> TokenStream {
        let (outputs, (targets, gradients)) = (self.outputs(), self.gpu_gradients(|it| local("out0", it)));
        let of_values = outputs.iter().filter(|(.., is_slice)| !is_slice).map(|(_, _, write, _)| write);
        let on_gpu = self.on_gpu(entry, quote!(#targets #before), quote!(#gradients #(#of_values)* return #from_gpu;));
        let (on_cpu, writes, outcome) =
            (self.on_cpu(), outputs.iter().map(|(_, _, write, _)| write), &self.names.outcome);
        let gradients = self.active().map(|(.., gradient)| gradient);
        quote!(#on_gpu #on_cpu let (#outcome, (#(mut #gradients,)*)) = #job?; #(#writes)* ::core::result::Result::Ok(#outcome))
    }

    /// What lets the items run on several threads.
    fn bounds(&self) -> TokenStream {
        let (interface, marker) = (self.entries.interface, quote!(::core::marker));
        let (bounds, portable, output) =
            (interface.entry_bounds(), interface.portable_bounds(true), &interface.signature.output);
        let shared = self.parameters().map(|(_, Parameter { ty, .. })| match Written::of(ty) {
            Written::Ref(target, _) => quote!(#target: #marker::Sync),
            _ => quote!(#ty: #marker::Sync + ::core::clone::Clone),
        });
        let tangents = self.active().map(|(_, parameter, _)| interface.tangent(&parameter.ty));
        let weight = interface.tangent(output);
        quote!(#bounds #portable #(for<'paladium> #shared,)* #(for<'paladium> #tangents: #marker::Send,)*
            for<'paladium> #output: #marker::Send, for<'paladium> #weight: #marker::Sync,)
    }

    /// The public calls.
    pub fn calls(&self) -> TokenStream {
        let (interface, rt, Names { device, count, item, items, job, launch, outcome, .. }) =
            (self.entries.interface, &self.rt, &self.names);
        let [out, weights, total, is_unguarded] =
            ["out", "weights", "total", "is_unguarded"].map(|name| own(&self.entries, name));
        let (base, output, site, sweeps) =
            (&interface.rt, &interface.signature.output, interface.site(), self.entries.sweeps());
        let (generics, bounds, declared, weight) =
            (interface.own_generics(), self.bounds(), self.declared(), interface.tangent(output));
        let (result, vec, allow) = (quote!(::core::result::Result), quote!(::std::vec::Vec), super::allow_all());
        let (outputs, grads_type) = (self.outputs(), self.entries.grads().1);
        let outs: Vec<&Ident> = outputs.iter().map(|(out, ..)| out).collect();
        let (pattern, out_type) = (bundle(&outs), bundle(outputs.iter().map(|(_, ty, ..)| quote!(&mut #ty))));
        let values = quote!(#outcome.values(#base::witness::<#output>().decoder()));
        let types: Vec<_> = self.entries.reports().into_iter().map(|report| report.ty).collect();
        let owning = |body: TokenStream| {
            quote! {
                #(let mut #outs: #types = #base::empty();)*
                let #outcome = (|#(#outs: &mut #types),*| -> #result<_, #rt::Error> { #body })(#(&mut #outs),*)?;
                #result::Ok((#outcome, #pattern))
            }
        };

        let (function, passed) = (interface.function_value(), self.passed(|_, name| quote!(#name)));
        let (on_gpu, on_cpu) = (self.on_gpu(quote!(Map), quote!(), quote!(return #values;)), self.on_cpu());
        let map = quote!(#on_gpu #on_cpu #job.map(#[inline(always)] |#item| #function(#passed)));

        let summand = quote!(<#output as #rt::Summand>);
        let [unguarded, guarded] = [quote!(Unguarded), quote!(Guarded)].map(|mode| {
            let sweep = self.sweep(mode, quote!(<#weight as #rt::Summand>::total(1.0)));
            quote!(for #item in #items { #total += #summand::term(#sweep); })
        });
        let unguarded = strips::sweep(interface, items).map_or(unguarded, |sweep| quote!(#total = #sweep;));
        let arguments = self.reversing(
            quote!(#is_unguarded),
            quote!(let mut #total = 0.0; if #is_unguarded { #unguarded } else { #guarded } #total),
        );
        let is_repeatable =
            quote!(#sweeps.is_repeatable(#base::witness() as #site, #base::Query::effects(#DEEPEST_CALL)));
        let sum = quote!(#job.sum(#is_repeatable, #arguments).map(|(#total, #out)| (#summand::total(#total), #out)));
        let sum =
            self.differentiating(quote!(Sum), quote!(), quote!(#result::Ok(#summand::total(#outcome.total()))), sum);
        let loss_bounds = quote!(#bounds for<'paladium> #output: #rt::Summand, for<'paladium> #weight: #rt::Summand);
        let explicit = interface.own_names(true);
        let turbofish = quote!(::<#(#explicit),*>);
        let (names, lent) =
            (self.parameters().map(|(_, it)| &it.name), bundle(outs.iter().map(|out| quote!(&mut #out))));

        let sweep = self.sweep(quote!(Guarded), quote!(::core::clone::Clone::clone(&#weights[#item])));
        let each = quote! {
            let mut #total = #vec::with_capacity(#items.len());
            for #item in #items { #total.push(#sweep); }
            #total
        };
        let arguments = self.reversing(quote!(), each);
        let vjp = quote!({ let #weights = #job.weights(#rt::Items::source(#weights))?; #job.map_vjp(#arguments) });
        let weigh = quote!(#launch.weights(#rt::Items::source(#weights), #base::witness::<#weight>().encoder())?;);
        let vjp = owning(self.differentiating(quote!(Vjp), weigh, values, vjp));
        quote! {
            /// The kernel's value for each of the items `0..count`.
            #allow
            pub fn map #generics(#declared) -> #result<#vec<#output>, #rt::Error> #bounds { #map }

            /// The sum of the kernel's values over the items `0..count`, and its gradient.
            #allow
            pub fn sum_and_grad #generics(#declared) -> #result<(#output, #grads_type), #rt::Error> #loss_bounds {
                #(let mut #outs: #types = #base::empty();)*
                let #total = Self::sum_and_grad_into #turbofish(#device, #count, #(#names,)* #lent)?;
                #result::Ok((#total, #pattern))
            }

            /// The sum of the kernel's values over the items `0..count`. Its gradient overwrites `out`, where that in a
            /// slice may be a buffer on the device.
            #allow
            pub fn sum_and_grad_into #generics(#declared #out: #out_type) -> #result<#output, #rt::Error> #loss_bounds {
                let #pattern = #out;
                #sum
            }

            /// The kernel's value for each of the items `0..count`, and the gradient of their sum, where each is
            /// weighted by its adjoint in `weights`.
            #allow
            pub fn map_vjp #generics(#declared #weights: &(impl #rt::Items<#weight> + ?::core::marker::Sized))
                -> #result<(#vec<#output>, #grads_type), #rt::Error> #bounds { #vjp }
        }
    }
}

/// A variable of the calls' own, which no parameter has the name of.
fn own(entries: &Entries, name: &str) -> Ident {
    let is_taken = entries.interface.signature.parameters.iter().any(|parameter| parameter.name == name);
    if is_taken { own(entries, &format!("{name}_")) } else { private_ident(name) }
}
