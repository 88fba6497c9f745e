//! Closures that are passed, as Rust.
//!
//! A closure keeps the signature that its callee asks for, and finds the tape on loan. Its reverse is a second
//! closure, which stands in its slot.

use paladium_ir::{Access, Call, Closure, Kind, Mutability, Var};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

use super::printer::{Printer, Witnessed};
use crate::host::{CLOSURE, Passed, locate};

/// `parts` as the runtime's list of adjoints, which may be a type, a value or a pattern.
pub fn list(rt: &TokenStream, parts: Vec<impl ToTokens>, entry: fn(TokenStream) -> TokenStream) -> TokenStream {
    parts.into_iter().rev().fold(quote!(()), |tail, head| {
        let head = entry(head.into_token_stream());
        quote!((#rt::Entry #head, #tail))
    })
}

/// `parts` as such a list, which is a value or a pattern.
pub fn values(rt: &TokenStream, parts: Vec<impl ToTokens>) -> TokenStream {
    list(rt, parts, |part| quote!((#part)))
}

fn closure_at(call: &Call, position: usize) -> Option<&Closure> {
    call.closures.iter().find(|closure| closure.position == position)
}

/// An error, if the runtime has no thread-local through which to lend a closure the tape.
pub fn refusal_without_std() -> Option<TokenStream> {
    let message = "passing a closure between differentiable functions needs Paladium's feature `std`";
    (!crate::HAS_STD).then(|| quote!(::core::compile_error!(#message);))
}

impl Printer<'_> {
    /// The variable that holds the slot of the closure parameter at `position`.
    pub fn callback_slot(&mut self, position: usize) -> Ident {
        self.fixed(&format!("callback{position}"))
    }

    /// The variable that holds the slot for its dots.
    pub fn callback_dots(&mut self, position: usize) -> Ident {
        self.fixed(&format!("callback_dots{position}"))
    }

    fn port(&mut self, call: &Call, position: usize) -> Ident {
        self.fixed(&format!("port{}_{position}", call.callee.0))
    }

    /// The dots that a dotted `closure` captures, which it reaches through its port.
    fn held(&mut self, closure: &Closure) -> Vec<Ident> {
        let vars = self.vars;
        closure.captured().into_iter().filter(|&var| vars[var].tangent.is_some()).map(|var| self.name(var)).collect()
    }

    /// A witness for the type of `tangent`, which is that of a closure's parameter or result.
    fn type_of(&mut self, tangent: Var) -> Ident {
        self.witness(Witnessed::Tangent(self.vars[tangent].tangent.map_or(tangent, |tangent| tangent.of)))
    }

    /// What must come before a call that is passed closures.
    pub fn before_closures(&mut self, call: &Call) -> TokenStream {
        let rt = self.rt.clone();
        let refusal = refusal_without_std();
        let mut code = if call.closures.is_empty() { quote!() } else { quote!(#refusal let _shield = #rt::shield();) };
        for closure in call.closures.iter().filter(|closure| !closure.dots.is_empty()) {
            let (port, held, along) = (self.port(call, closure.position), self.held(closure), self.fixed("along"));
            code.extend(quote!(let #port = #rt::port(#along, (#(&mut #held,)*));));
        }
        code
    }

    /// `code`, with the closure that is the argument of `call` at `position`, if there is one.
    pub fn with_closure(&mut self, code: TokenStream, call: &Call, position: usize) -> TokenStream {
        let Some(closure @ Closure { params, result, .. }) = closure_at(call, position) else { return code };
        let (rt, tape, loan) = (self.rt.clone(), self.fixed("tape"), self.fixed("loan"));
        let (bindings, types): (Vec<_>, Vec<_>) = params.iter().map(|&param| self.binding(param)).unzip();
        let ties: TokenStream = params.iter().map(|&param| self.tie(param)).collect();
        let (body, result) = (self.block(&closure.body), self.name(*result));
        let body = if closure.dots.is_empty() { body } else { self.through_port(call, closure, body) };
        let closure = quote!(|#(#bindings: #types),*| { let mut #loan = #rt::loan(); let #tape = &mut #loan.tape; #ties #body #result });
        CLOSURE.fill(code, &mut |_, _| closure.clone())
    }

    /// The `body` of a dotted closure, which first takes its dots from its port and then leaves them there.
    fn through_port(&mut self, call: &Call, closure: &Closure, body: TokenStream) -> TokenStream {
        let (rt, port, held) = (self.rt.clone(), self.port(call, closure.position), self.held(closure));
        let [along, tapes, run, k] = ["along", "dot_tape", "run", "direction"].map(|part| self.fixed(part));
        let (dots, types): (Vec<_>, Vec<_>) =
            closure.dots.iter().map(|&dot| (self.name(dot), self.type_of(dot))).unzip();
        let (result, params, fields) =
            (&dots[dots.len() - 1], &dots[..dots.len() - 1], (0..held.len()).map(syn::Index::from));
        let given = values(&rt, params.iter().map(|dot| quote!(#dot[#k])).collect());
        let left = values(&rt, params.iter().map(|dot| quote!(#rt::take(&mut #dot[#k]))).collect());
        quote! {
            let #run = &mut *#port.enter();
            let #tapes = &mut #run.tapes;
            #(let mut #held = &mut *#run.held.#fields;)*
            #(let mut #dots = #along.zeros(#types);)*
            for #k in #along.all() {
                if let ::core::option::Option::Some(arguments) = #run.arguments[#k].take() { #given = arguments; }
            }
            #body
            for #k in #along.all() {
                (#run.arguments[#k], #run.result[#k]) = (::core::option::Option::Some(#left), #rt::take(&mut #result[#k]));
            }
        }
    }

    /// The slot for the dots of the closure that is the argument of `call` at `position`, in a forward sweep.
    pub fn closure_dots(&mut self, passed: Passed, call: &Call, position: usize) -> TokenStream {
        match passed {
            Passed::Written { .. } => {
                let port = self.port(call, position);
                quote!(&#port)
            }
            Passed::Onward(own) => {
                let (own, rt) = (self.callback_dots(own), &self.rt);
                quote!(#rt::OnwardDots(&mut &#own))
            }
        }
    }

    /// The slot of the closure that is the argument of `call` at `position`.
    pub fn closure_slot(&mut self, passed: Passed, call: &Call, position: usize) -> TokenStream {
        let (rt, span) = (self.rt.clone(), self.host.callees[&call.callee].arg_spans[position]);
        let (captures, closure) = match passed {
            Passed::Written { captures } => (captures, closure_at(call, position).expect("it is written here")),
            Passed::Onward(own) => {
                let own = self.callback_slot(own);
                return locate(quote!(#rt::Onward(&mut &#own)), span);
            }
        };
        let content = if captures && self.checks { quote!(Floats) } else { quote!(Empty) };
        let (captures, vars) = (quote!(#rt::witness::<#rt::#content>()), self.vars);
        let originals = closure.params.iter().filter_map(|&param| vars[param].tangent).map(|tangent| tangent.of);
        let needed: Vec<Ident> = originals.map(|param| self.witness(Witnessed::Needed(param))).collect();
        let chosen = needed.iter().rev().fold(quote!(#rt::witness::<()>()), |tail, head| quote!(#head.before(#tail)));

        // What the closure writes through a parameter must not end in a sink.
        let mut checks = TokenStream::new();
        for (&param, own) in closure.params.iter().zip(&needed) {
            let tangent = (self.checks && self.is_output(closure, param)).then(|| self.type_of(param)).into_iter();
            let any = quote!(#captures #(.or(#needed.content()))*);
            checks.extend(locate(quote!(#(#rt::keeps_derivative(#own, #tangent.content().and(#any));)*), span));
        }

        let tangents: Vec<Var> = closure.params.iter().chain([&closure.result]).chain(&closure.dots).copied().collect();
        let (names, types): (Vec<_>, Vec<_>) = tangents.iter().map(|&var| (self.name(var), self.type_of(var))).unzip();
        let halves = names.chunks(closure.params.len() + 1).filter_map(<[Ident]>::split_last);
        let (seeds, lists): (Vec<_>, Vec<_>) =
            halves.map(|(seed, params)| (seed, values(&rt, params.to_vec()))).unzip();
        let [saved, saved_dots] = ["saved", "saved_dots"].map(|part| self.fixed(part));
        let (slot, inputs, adjoints) = match lists.as_slice() {
            [list] => (quote!(reverse), quote!(#saved, #list, #(#seeds)*), quote!(#list)),
            _ => {
                (quote!(reverse_dots), quote!(#saved, #saved_dots, (#(#lists),*), (#(#seeds),*)), quote!((#(#lists),*)))
            }
        };
        let body = self.block(&closure.body);
        let sweep =
            quote!(#[inline(always)] |#inputs| { #(let mut #names = #types.pin(#names);)* #checks #body #adjoints });
        let slot = locate(quote!(#rt::#slot), span);
        quote_spanned!(span=> #slot(#captures, #chosen, #sweep))
    }

    /// Whether the reverse `closure` takes an adjoint from what was left in the parameter with this `tangent`.
    fn is_output(&self, closure: &Closure, tangent: Var) -> bool {
        let mut is_used = false;
        let note =
            &mut |place: &paladium_ir::Place, access| is_used |= place.root == tangent && access != Access::Accumulate;
        closure.body.iter().for_each(|stmt| stmt.places(note));
        is_used && matches!(self.vars.types.kind(self.vars[tangent].ty), Kind::Ref(_, Mutability::Mutable))
    }
}
