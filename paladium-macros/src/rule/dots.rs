//! The contract's functions with dots, around a rule.
//!
//! Beside the variables of `sweeps`, these are in scope.
//!
//! | variable | holds |
//! |---|---|
//! | `kept_of_x` | a `&` to the argument `x` as it was, from which each call of a rule gets its `copy_of_x` |
//! | `dx_of_x` | its dot along the current direction, in the shape of `zero_of_x` |
//! | `zero_dy` | zeros in the shape of all the outputs |

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::Expr;
use syn::ext::IdentExt;

use super::Writer;
use super::argument::{Argument, Store};
use super::call::bundle;
use super::form::Form;
use crate::emit::record;
use crate::host::private_ident;
use crate::written::{self, Written};

/// The path of `rule` without its generic arguments, if it names a free function.
fn free_function(rule: &Expr) -> Option<syn::Path> {
    let Expr::Path(syn::ExprPath { qself: None, path, .. }) = rule else { return None };
    let is_type = |name: String| name.starts_with(char::is_uppercase) || written::number(&name).is_some();
    let mut path = path.clone();
    path.segments.iter_mut().for_each(|segment| segment.arguments = syn::PathArguments::None);
    (!path.segments.iter().any(|segment| is_type(segment.ident.to_string()))).then_some(path)
}

impl Writer<'_> {
    fn name(&self) -> String {
        self.interface.function.sig.ident.unraw().to_string()
    }

    /// One variable that plays `part` for each active argument, in nested tuples.
    pub(super) fn each_active(&self, part: &str) -> TokenStream {
        record(self.active().map(|argument| argument.local(part).into_token_stream()).collect())
    }

    /// Defines each `copy` that `is_read`.
    pub(super) fn copies(&self, is_read: impl Fn(&Argument) -> bool) -> TokenStream {
        let read = self.arguments.iter().filter(|argument| is_read(argument));
        read.map(|argument| argument.copy(&argument.local("copy"), argument.local("kept").into_token_stream()))
            .collect()
    }

    /// Defines each `kept` that `is_read`, from its `copy`.
    pub(super) fn keep_copies(&self, is_read: impl Fn(&Argument) -> bool) -> TokenStream {
        let keep = |argument: &Argument| {
            let (kept, borrowed) = (argument.local("kept"), argument.borrow(argument.local("copy")));
            quote!(let #kept = #borrowed;)
        };
        self.arguments.iter().filter(|argument| is_read(argument)).map(keep).collect()
    }

    /// The way to save the dots of the active arguments and of the outputs.
    fn dot_store(&self) -> Store {
        let inputs = record(self.active().map(|argument| self.interface.tangent(argument.target)).collect());
        let outputs = self.dy_type();
        Store::new(self.interface, quote!((#inputs, #outputs)), "the dots")
    }

    /// Whether the derivatives of the rule `form` can be had at all, and the function that must have them.
    fn second_order(&self, form: &Form) -> Option<Option<syn::Path>> {
        const MOST_ARGUMENTS: usize = 10;
        match form {
            Form::Linear(_) => Some(None),
            Form::Vjp(_) if self.interface.signature.aux || self.arguments.len() > MOST_ARGUMENTS => None,
            Form::Vjp(rule) | Form::Elementwise(rule) => free_function(rule).map(Some),
            _ => None,
        }
    }

    pub(super) fn forward_dots(&self, form: &Form) -> TokenStream {
        let (rt, signature) = (&self.interface.rt, self.interface.signature);
        let [tape, records, dot_tape, dots, result_dot, along, at, zero, zero_dy, memo, dy, own, result] = [
            "tape",
            "records",
            "dot_tape",
            "dots",
            "result_dot",
            "along",
            "at",
            "zero",
            "zero_dy",
            "memo",
            "dy",
            "own",
            "result",
        ]
        .map(private_ident);
        let before = self.arguments.iter().map(|argument| {
            let (position, name, dot) = (&argument.position, &argument.name, argument.local("dot"));
            let kept = (self.rules.jvp.is_some() || form.reads(argument.parameter)).then(|| {
                let (copy, kept) = (argument.local("original"), argument.local("kept"));
                let (define, borrowed) = (argument.copy(&copy, argument.borrow(name)), argument.borrow(&copy));
                quote!(#define let #kept = #borrowed;)
            });
            let open = argument.parameter.is_active.then(|| {
                let (zero, (ty, len)) =
                    (self.define_zero(&argument.local("zero"), argument.borrow(name)), self.slot_of(argument));
                quote!(#zero let mut #dot = #rt::DotSlot::<_, #ty>::dots(&mut #dots.#position, #len);)
            });
            quote!(#kept #open)
        });
        let left = self.outputs().map(|output| self.define_zero(&output.local("left"), output.borrow(&output.name)));
        let read = self.active().map(|argument| {
            let [dx, zero, dot] = ["dx", "zero", "dot"].map(|part| argument.local(part));
            quote!(let #dx = #rt::filled(#zero.clone(), #dot.as_ref().map(|#dots| #rt::Buffer::copy_all(&*#dots[#at])));)
        });
        let write = self.outputs().map(|output| {
            let (dot, part) = (output.local("dot"), output.local("part"));
            quote!(if let ::core::option::Option::Some(#dots) = &mut #dot { #rt::overwrite(&mut *#dots[#at], #part); })
        });
        let (dx, (demand, outputs)) = (self.each_active("dx"), self.output_dots(form));
        let zeros = self.of_outputs(quote!(#zero), |output| output.local("left").into_token_stream());
        let parts = self.of_outputs(quote!(#result), |output| output.local("part").into_token_stream());
        let wrapped =
            if signature.wrapper.is_some() { quote!(::core::option::Option::Some(#result)) } else { quote!(#result) };
        let ((save_before, save_after, save_outcome), save_dots) = match self.second_order(form) {
            Some(_) => (self.saves(form), self.dot_store().save(quote!(&::core::clone::Clone::clone(&#own)))),
            None => Default::default(),
        };
        let (define_zero, unused) =
            (self.define_zero(&zero, self.differentiated()), self.active().map(|argument| argument.local("dx")));
        let call = self.call(
            form,
            quote! {
                #define_zero #(#left)*
                let (#memo, #zero_dy) = (&#memo, #zeros);
                #rt::Outlet::fill(#result_dot, #along.each(|#at| {
                    #(#read)*
                    // Zero beats infinity, whatever the rule would say.
                    let #dy = if true #(&& #rt::is_all_zero(&#unused))* { #zero_dy.clone() } else { #outputs };
                    let #own = (#dx, #dy);
                    if #records {
                        let #tape = &mut #dot_tape[#at];
                        #save_dots
                    }
                    let #result = ();
                    let #parts = #own.1;
                    #(#write)*
                    #wrapped
                }));
                if #records { #save_after }
            },
        );
        quote! {
            #demand
            let (#along, mut #dots) = (#dot_tape.along(), #dots);
            #(#before)*
            if #records { #save_before }
            #call
            if #records { #save_outcome }
            #result
        }
    }

    /// The check that forward mode has a rule, and the dots of the outputs.
    fn output_dots(&self, form: &Form) -> (TokenStream, TokenStream) {
        let (rt, name, zero_dy) = (&self.interface.rt, self.name(), private_ident("zero_dy"));
        let copies = self.copies(|argument| form.reads(argument.parameter));
        let dots = match (&self.rules.jvp, form) {
            (Some(rule), _) => self.jvp(rule),
            (None, Form::Elementwise(slope)) => {
                let dx = self.active().map(|argument| argument.local("dx"));
                let dots = self.elementwise(form, slope, quote!(#(#dx)*), &zero_dy);
                quote!({ #copies #dots })
            }
            (None, Form::Linear(_)) if let Some(dots) = self.applied_to_dots(form) => quote!({ #copies #dots }),
            (None, Form::Linear(_) | Form::FiniteDifferences) => self.by_rows(form),
            (None, _) => {
                let message = format!(
                    "`{name}` has a rule for reverse mode only, and forward mode needs a `jvp`; add `jvp = ..` to its options"
                );
                return (self.demand(quote!(true), true, &message), self.by_rows(form));
            }
        };
        (TokenStream::new(), quote!(#rt::checked_dot(#dots, &#zero_dy, #name)))
    }

    /// A linear function is its own derivative, if it takes and gives its own tangents.
    fn applied_to_dots(&self, form: &Form) -> Option<TokenStream> {
        let (input, signature) = (self.active().next()?, self.interface.signature);
        let (name, dx, lend) = (&input.name, input.local("dx"), input.reference.map(|_| quote!(&)));
        let others = self.arguments.iter().filter(|argument| !argument.parameter.is_active);
        let (names, copies): (Vec<_>, Vec<_>) = others.map(|other| (&other.name, other.local("copy"))).unzip();
        let (call, fits) = (self.primal(form), self.is_tangent(input.target) && self.is_tangent(&signature.output));
        (fits && !signature.aux).then(|| quote!({ #(let #names = #copies;)* let #name = #lend #dx.clone(); #call }))
    }

    /// Whether `ty` is its own tangent, or a slice of such.
    fn is_tangent(&self, ty: &syn::Type) -> bool {
        match Written::of(ty) {
            Written::Vec(item) | Written::Slice(item) | Written::Array(item, _) => self.is_tangent(item),
            Written::Tuple(parts) => parts.into_iter().all(|part| self.is_tangent(part)),
            _ => self.is_float(ty),
        }
    }

    /// The dots of the outputs, from a gradient for each of their floats.
    fn by_rows(&self, form: &Form) -> TokenStream {
        let (rt, name) = (&self.interface.rt, self.name());
        let [mode, zero_dy, dy, wanted, whole] = ["mode", "zero_dy", "dy", "wanted", "whole"].map(private_ident);
        let (copies, gradient) = (self.copies(|argument| form.reads(argument.parameter)), self.gradient(form));
        let (parts, dots) = (
            bundle(self.active().map(|argument| argument.local("part"))),
            self.active().map(|argument| argument.local("dot")),
        );
        let checked = self.active().enumerate().map(|(at, argument)| {
            let (part, zero, parameter) =
                (argument.local("part"), argument.local("zero"), argument.parameter.written_name());
            quote!({
                let mut #whole = #zero.clone();
                #rt::deliver(#wanted[#at].then_some(&mut #whole), #part, &#zero, [#name, #parameter]);
                #whole
            })
        });
        let dx = record(self.active().map(|argument| argument.local("dx")).map(|dx| quote!(#dx.clone())).collect());
        let (checked, count) = (record(checked.collect()), self.active().count());
        quote!({
            let #wanted: [bool; #count] = [#(#dots.is_some()),*];
            #rt::transposed(#mode, &#zero_dy, &#dx, |#dy| { #copies let #parts = #gradient; #checked })
        })
    }

    pub(super) fn backward_dots(&self, form: &Form) -> TokenStream {
        let (rt, name) = (&self.interface.rt, self.name());
        let message = format!(
            "`{name}` has no second derivative; give it a `vjp` or an `elementwise` rule that is the name of a \
             `#[differentiable]` function, active in all the values that it is given"
        );
        let Some(function) = self.second_order(form) else { return self.demand(quote!(true), false, &message) };
        let [saved, saved_dots, holder, dy, dy_dot, value_dot, slots, slot_dots, seed, seed_dot] =
            ["saved", "saved_dots", "holder", "dy", "dy_dot", "value_dot", "slots", "slot_dots", "seed", "seed_dot"]
                .map(private_ident);
        let (dx, load) = (self.each_active("dx"), self.dot_store().load(&holder));
        let outputs = self.of_outputs(quote!(#value_dot), |_| quote!(_));
        let (open, open_dots) =
            (self.open("slot", &slots, &seed, &dy), self.open("slot_dot", &slot_dots, &seed_dot, &dy_dot));
        let (deliver, deliver_dots) = (self.deliver("slot", "part"), self.deliver("slot_dot", "part_dot"));
        let [parts, part_dots] =
            ["part", "part_dot"].map(|part| bundle(self.active().map(|argument| argument.local(part))));
        let is_read = |argument: &Argument| form.reads(argument.parameter);
        let both = self.gradient_and_dot(form);
        let body = self.backward(
            form,
            [self.keep_copies(is_read), quote! {
                let #value_dot = ();
                let (#dx, #outputs) = #saved_dots.with(|#saved| { let #holder; let #dy = ::core::clone::Clone::clone(#load); #dy });
                #open_dots #open
                if !#rt::is_all_zero(&#dy) || !#rt::is_all_zero(&#dy_dot) {
                    let (#parts, #part_dots) = #both;
                    if !#rt::is_all_zero(&#dy) { #deliver }
                    #deliver_dots
                }
            }]
            .into_iter()
            .collect(),
        );
        let Some(function) = function else { return body };
        let needed: Vec<bool> = match form {
            Form::Vjp(_) => {
                let has_floats = !written::is_plainly_discrete(&self.interface.signature.value);
                self.arguments.iter().map(|argument| argument.parameter.is_active).chain([has_floats, true]).collect()
            }
            _ => vec![true; 2],
        };
        let (arity, positions) = (needed.len(), (0..needed.len()).filter(|&at| needed[at]));
        let demand = self.demand(quote!(!(true #(&& __paladium_rule::ACTIVE[#positions])*)), false, &message);
        quote!(type __paladium_rule = #rt::Plain<#arity, false>; { use #function as __paladium_rule; #demand #body })
    }

    /// A call of the differentiable `rule` in forward mode, which gives its result and that result's dot, of type `ty`.
    fn rule_with_dots(
        &self,
        rule: TokenStream,
        args: Vec<(TokenStream, Option<TokenStream>)>,
        ty: TokenStream,
    ) -> TokenStream {
        let (rt, [mode, dot, value]) = (&self.interface.rt, ["mode", "rule_dot", "rule_value"].map(private_ident));
        let (arity, tape, values) = (args.len(), quote!(#rt::Tape::default()), args.iter().map(|(value, _)| value));
        let dots = args
            .iter()
            .map(|(_, dot)| dot.as_ref().map_or(quote!(#rt::Discard), |dot| quote!(#rt::one(&mut #dot.clone()))));
        quote!({
            let mut #dot: #ty = #rt::empty();
            let #value = __paladium_rule::SWEEPS.forward_dots(
                #rule, #rt::witness(), #mode, &mut #tape, [true; #arity], #(#values,)*
                false, &mut #rt::one(#tape), (#(#dots,)*), #rt::one(&mut #dot),
            );
            (#value, #dot)
        })
    }

    /// The gradient and its dot.
    fn gradient_and_dot(&self, form: &Form) -> TokenStream {
        let rt = &self.interface.rt;
        let [mode, value, value_dot, dy, dy_dot] = ["mode", "value", "value_dot", "dy", "dy_dot"].map(private_ident);
        let (copies, gradient) = (self.copies(|argument| form.reads(argument.parameter)), self.gradient(form));
        let [own, linear] = [&dy, &dy_dot].map(|adjoint| quote!({ #copies let #dy = #adjoint.clone(); #gradient }));
        match form {
            Form::Vjp(rule) => {
                let dot_of = |argument: &Argument| {
                    argument.parameter.is_active.then(|| argument.local("dx").into_token_stream())
                };
                let args = self
                    .arguments
                    .iter()
                    .map(|argument| (argument.local("copy").into_token_stream(), dot_of(argument)));
                let last = [(quote!(#value), Some(quote!(#value_dot))), (quote!(#dy.clone()), Some(quote!(#dy_dot)))];
                let call = self.rule_with_dots(self.typed_vjp(rule), args.chain(last).collect(), self.gradient_type());
                let [parts, dots] =
                    ["part", "part_dot"].map(|part| self.active().map(move |argument| argument.local(part)));
                let (zeros, lazy) = (self.active().map(|argument| argument.local("zero")), bundle(dots.clone()));
                let filled = bundle(
                    zeros
                        .zip(dots)
                        .map(|(zero, dot)| quote!(#rt::filled(#zero.clone(), ::core::option::Option::Some(#dot)))),
                );
                let parts = bundle(parts);
                quote!({ #copies let (#parts, #lazy) = #call; (#parts, #filled) })
            }
            Form::Elementwise(slope) => {
                let input = self.active().next().expect("the signature was checked");
                let ([kept, dx, zero], float) =
                    (["kept", "dx", "zero"].map(|part| input.local(part)), self.float_in(input.target));
                let ([a, b, da, db], y) = (["a", "b", "da", "db"].map(private_ident), self.differentiated());
                let args = vec![(quote!(#a), Some(quote!(#da))), (quote!(#b), Some(quote!(#db)))];
                let call = self.rule_with_dots(quote!(#slope), args, float.clone());
                let bend = quote!(#rt::bend(#mode, |[#a, #b, #da, #db]: [#float; 4]| #call.1, (#kept, #y), (&#dx, &#value_dot), &#dy, &#zero));
                quote!((#own, #rt::filled(#bend, ::core::option::Option::Some(#linear))))
            }
            _ => quote!((#own, #linear)),
        }
    }
}
