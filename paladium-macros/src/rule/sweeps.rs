//! The contract's functions around a rule.
//!
//! `fused` and `backward` both end by applying the rule, with the same variables in scope. The first has them from the
//! call, and the second from the tape, where `forward` put them.
//!
//! | variable | holds |
//! |---|---|
//! | `copy_of_x` | the argument `x` as it was, if the rule reads it |
//! | `zero_of_x` | a tangent of zeros in its shape, if it is active |
//! | `left_of_x` | the same after the call, if it is an output |
//! | `value` | a `&` to the result, if the rule reads it |
//! | `zero` | a tangent of zeros in the result's shape |
//! | `memo` | a `&` to what the user's `forward` saved, if there is one |

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::ext::IdentExt;

use super::Writer;
use super::argument::{Argument, Store};
use super::call::bundle;
use super::form::Form;
use crate::emit::{Bodies, Interface};
use crate::host::private_ident;
use crate::written::is_plainly_copy;

impl Writer<'_> {
    pub(super) fn bodies(&self) -> Bodies {
        let (rt, form, name) = (&self.interface.rt, &self.rules.reverse.0, &self.interface.function.sig.ident);
        let message =
            format!("`{name}` has only a `jvp` rule, and reverse mode needs a `vjp`; add `vjp = ..` to its options");
        let demand = matches!(form, Form::Transposed(_)).then(|| self.demand(quote!(true), true, &message));
        let (fused, backward) = (self.fused(form), self.backward(form, self.apply(form)));
        let (names, supplied): (Vec<_>, Vec<_>) =
            self.arguments.iter().map(|each| (each.name.clone(), is_plainly_copy(&each.parameter.ty))).unzip();
        [
            self.forward(form),
            quote!(#demand #backward),
            quote!(#demand #fused),
            self.forward_dots(form),
            self.backward_dots(form),
            self.interface.split_dots(&names, &supplied, private_ident),
            quote!(false),
        ]
        .map(|body| quote!({ use #rt::{AsSlice as _, Boxed as _, Compared as _, InWords as _, Unsaved as _}; #body }))
    }

    /// A statement that does not build, once it is needed, if a rule `is_missing`. With a `detour`, the other mode's
    /// will do where Paladium picks the mode.
    pub(super) fn demand(&self, is_missing: TokenStream, detour: bool, message: &str) -> TokenStream {
        let (rt, mode, name) = (&self.interface.rt, private_ident("mode"), &self.interface.function.sig.ident);
        quote!({
            enum #name {}
            impl #rt::Lack for #name {
                const IS_MISSING: bool = #is_missing;
                const HAS_DETOUR: bool = #detour;
                const MESSAGE: &'static str = #message;
            }
            #rt::demand::<#name, _>(#rt::Mode::chooser(#mode));
        })
    }

    fn fused(&self, form: &Form) -> TokenStream {
        let [zero, memo] = ["zero", "memo"].map(private_ident);
        let before = self.arguments.iter().map(|argument| {
            let borrowed = argument.borrow(&argument.name);
            let copy = form.reads(argument.parameter).then(|| argument.copy(&argument.local("copy"), borrowed.clone()));
            let zero = argument.parameter.is_active.then(|| self.define_zero(&argument.local("zero"), borrowed));
            quote!(#copy #zero)
        });
        let left = self.outputs().map(|output| self.define_zero(&output.local("left"), output.borrow(&output.name)));
        let (zero, apply) = (self.define_zero(&zero, self.differentiated()), self.apply(form));
        let call = self.call(form, quote!(#zero #(#left)* let #memo = &#memo; #apply));
        let result = private_ident("result");
        quote!(#(#before)* #call #result)
    }

    fn forward(&self, form: &Form) -> TokenStream {
        let ((before, after, outcome), result) = (self.saves(form), private_ident("result"));
        let call = self.call(form, after);
        quote!(#before #call #outcome #result)
    }

    /// What a forward sweep saves before the call, after one that succeeds, and after any.
    pub(super) fn saves(&self, form: &Form) -> (TokenStream, TokenStream, TokenStream) {
        let (rt, signature) = (&self.interface.rt, self.interface.signature);
        let [tape, given, value, memo, result] = ["tape", "given", "value", "memo", "result"].map(private_ident);
        let zero_of = |borrowed| quote!(&#rt::Differentiable::zero_tangent(#borrowed));
        let before = self.arguments.iter().filter_map(|argument| {
            let (borrowed, at) = (argument.borrow(&argument.name), &argument.position);
            let save = match form.reads(argument.parameter) {
                true => argument.store().save(borrowed),
                false if argument.parameter.is_active => self.shape_of(argument).save(zero_of(borrowed)),
                false => return None,
            };
            Some(quote!(if !#given[#at] { #save }))
        });
        let mut after = match form.reads_result() {
            true => self.result_store(form).save(quote!(#value)),
            false => self.result_store(form).save(zero_of(self.differentiated())),
        };
        after.extend(self.outputs().map(|output| self.shape_of(output).save(zero_of(output.borrow(&output.name)))));
        after.extend(matches!(form, Form::Saving { .. }).then(|| quote!(#tape.push_boxed(#memo);)));
        let outcome = signature.wrapper.map(|_| quote!(#tape.push(#rt::is_present(&#result));));
        (before.collect(), after, outcome.unwrap_or_default())
    }

    /// Gets back what was saved, and then runs `apply` unless the call failed.
    pub(super) fn backward(&self, form: &Form, apply: TokenStream) -> TokenStream {
        let (rt, signature) = (&self.interface.rt, self.interface.signature);
        let [saved, value, zero, memo, holder] = ["saved", "value", "zero", "memo", "holder"].map(private_ident);
        let pop_memo = match form {
            Form::Saving { forward, .. } => {
                // The user's `forward`, never run, gives the memo its type.
                let (forward, ty) = (self.saving_forward(forward), private_ident("memo_type"));
                let arguments = self.arguments.iter().map(|_| quote!(#rt::never()));
                let unwrap = signature.wrapper.map(|_| quote!(#rt::unwrap));
                quote! {
                    let #ty = #rt::witness();
                    if false { #ty.pin(#unwrap(#forward(#(#arguments),*)).1); }
                    let #memo = #saved.pop_boxed(#ty);
                }
            }
            _ => TokenStream::new(),
        };
        let outputs: Vec<_> = self.outputs().collect();
        let left = outputs.iter().rev().map(|output| load_zero(&self.shape_of(output), &output.local("left")));
        let result = if form.reads_result() {
            let (load, zero) = (self.result_store(form).load(&holder), self.define_zero(&zero, self.differentiated()));
            quote!(let #holder; let #value = #load; #zero)
        } else {
            load_zero(&self.result_store(form), &zero)
        };
        let before: TokenStream = self.arguments.iter().rev().map(|argument| self.restore(form, argument)).collect();
        // After a failure, only the arguments are on the tape.
        let failure = signature.wrapper.map(|_| quote!(if !#saved.pop::<bool>() { #before return; }));
        quote!(#failure #pop_memo #(#left)* #result #before #apply)
    }

    /// Defines an argument's `copy` and `zero`, from the caller's own or from the tape.
    fn restore(&self, form: &Form, argument: &Argument) -> TokenStream {
        let [again, supplied, holder, found] = ["again", "supplied", "holder", "found"].map(private_ident);
        let (at, borrowed, zero) = (&argument.position, argument.borrow(quote!(*#supplied)), argument.local("zero"));
        let is_supplied = quote!(let ::core::option::Option::Some(#supplied) = &#again.#at);
        let choose = |own: TokenStream, loaded: TokenStream| quote!(if #is_supplied { #own } else { #loaded });
        if form.reads(argument.parameter) {
            let (target, source) = (argument.target, choose(borrowed, argument.store().load(&holder)));
            let copy = argument.copy(&argument.local("copy"), quote!(#found));
            let zero = argument.parameter.is_active.then(|| self.define_zero(&zero, quote!(#found)));
            quote!(let #holder; let #found: &#target = #source; #copy #zero)
        } else if argument.parameter.is_active {
            let (own, loaded) = (self.define_zero(&zero, borrowed), load_zero(&self.shape_of(argument), &zero));
            let source = choose(quote!(#own #zero), quote!(#loaded #zero));
            quote!(let #zero = #source;)
        } else {
            TokenStream::new()
        }
    }

    /// Defines `result`. If that is no failure, runs `then` with `value`, and with `memo` by value.
    pub(super) fn call(&self, form: &Form, then: TokenStream) -> TokenStream {
        let (rt, call) = (&self.interface.rt, self.primal(form));
        let [result, outcome, value, memo] = ["result", "outcome", "value", "memo"].map(private_ident);
        let pattern = if matches!(form, Form::Saving { .. }) { quote!((#result, #memo)) } else { quote!(#result) };
        let finish = quote!({ let #memo = (); let #pattern = #outcome; { let #value = &#result; #then } #result });
        match self.interface.signature.wrapper {
            Some(_) => quote!(let #result = #call.map(|#outcome| #finish);),
            None => quote!(let #result = #rt::apply(#call, #[inline(always)] |#outcome| #finish);),
        }
    }

    /// What the slot of an active argument points to, and its length.
    pub(super) fn slot_of(&self, argument: &Argument) -> (TokenStream, TokenStream) {
        let zero = argument.local("zero");
        if Interface::has_slice_slot(argument.parameter) {
            (self.interface.buffer(argument.parameter), quote!(#zero.len()))
        } else {
            (self.interface.tangent(argument.target), quote!(0))
        }
    }

    /// Opens `slots` under the names that play `part`, and defines `dy` from them and `seed`.
    pub(super) fn open(&self, part: &str, slots: &Ident, seed: &Ident, dy: &Ident) -> TokenStream {
        let (rt, signature, zero) = (&self.interface.rt, self.interface.signature, private_ident("zero"));
        let open = self.active().map(|argument| {
            let (at, slot, (ty, len)) = (&argument.position, argument.local(part), self.slot_of(argument));
            quote!(let mut #slot = #rt::Slot::<#ty>::tangent(&mut #slots.#at, #len);)
        });
        let seed =
            if signature.wrapper.is_some() { quote!(#seed) } else { quote!(::core::option::Option::Some(#seed)) };
        let (loss, dy_type) = (signature.aux.then(|| quote!(.map(|pair| pair.0))), self.dy_type());
        // Only the first of the two adjoints of a sweep with dots needs to leave the zeros in place.
        let keep = (part == "slot_dot").then(|| quote!(.clone()));
        let adjoint = self.of_outputs(quote!(#rt::filled(#zero #keep, #seed #loss)), |output| {
            let (slot, left) = (output.local(part), output.local("left"));
            quote!(#rt::filled(#left #keep, #slot.as_deref_mut().map(#rt::Buffer::take_all)))
        });
        quote!(let mut #slots = #slots; #(#open)* let #dy: #dy_type = #adjoint;)
    }

    /// Adds each variable that plays `part` to the one that plays `slot`.
    pub(super) fn deliver(&self, slot: &str, part: &str) -> TokenStream {
        let (rt, function) = (&self.interface.rt, self.interface.function.sig.ident.unraw().to_string());
        let deliver = |argument: &Argument| {
            let ([slot, part, zero], name) =
                ([slot, part, "zero"].map(|part| argument.local(part)), argument.parameter.name.unraw().to_string());
            quote!(#rt::deliver(#slot, #part, &#zero, [#function, #name]);)
        };
        self.active().map(deliver).collect()
    }

    /// Opens the slots, and adds the rule's gradient to those that are wanted.
    fn apply(&self, form: &Form) -> TokenStream {
        let (rt, [slots, seed, dy, wanted]) =
            (&self.interface.rt, ["slots", "seed", "dy", "wanted"].map(private_ident));
        let (each_slot, count) = (self.active().map(|argument| argument.local("slot")), self.active().count());
        let parts = bundle(self.active().map(|argument| argument.local("part")));
        let (open, gradient, deliver) =
            (self.open("slot", &slots, &seed, &dy), self.gradient(form), self.deliver("slot", "part"));
        quote! {
            #open
            let #wanted: [bool; #count] = [#(#each_slot.is_some()),*];
            // Zero beats infinity, whatever the rule would say.
            if #wanted.contains(&true) && !#rt::is_all_zero(&#dy) {
                let #parts = #gradient;
                #deliver
            }
        }
    }

    pub(super) fn define_zero(&self, name: &Ident, borrowed: TokenStream) -> TokenStream {
        let rt = &self.interface.rt;
        quote!(let #name = #rt::Differentiable::zero_tangent(#borrowed);)
    }

    fn shape_of(&self, argument: &Argument) -> Store {
        Store::of_shape(self.interface, argument.target, &format!("`{}`", argument.parameter.name))
    }

    /// The way to save the result, or its shape if the rule does not read it.
    fn result_store(&self, form: &Form) -> Store {
        let signature = self.interface.signature;
        if form.reads_result() {
            Store::of_value(self.interface, &signature.value, "the result")
        } else {
            Store::of_shape(self.interface, &signature.differentiated, "the result")
        }
    }
}

/// Defines `name` as the tangent of zeros that `store` saved.
fn load_zero(store: &Store, name: &Ident) -> TokenStream {
    let holder = private_ident("holder");
    let load = store.load(&holder);
    quote!(let #holder; let #name = ::core::clone::Clone::clone(#load);)
}
