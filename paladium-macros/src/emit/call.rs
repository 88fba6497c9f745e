//! Calls of other differentiable functions as Rust.
//!
//! Beside each differentiable function stands a type of the same name, with its sweeps. A caller imports that
//! name over a stand-in from the runtime. If the function has no such type, the stand-in shows through, and
//! either runs it as it is or explains why it cannot.

use paladium_ir::{Arg, Atom, Call, Mutability, Place, Snippet, Sweep};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;

use super::printer::{Code, Level, Printer, Witnessed};
use crate::host::{Callee, locate};
use crate::lower::libm_function;

fn alias(snippet: Snippet, callee: &Callee) -> Ident {
    let name = callee.path.segments.last().map(|segment| &segment.ident);
    format_ident!("{}_{}", name.expect("a path has a segment"), snippet.0, span = callee.path.span())
}

impl Printer<'_> {
    /// `body`, in the scope of the function's own items and of the given callees.
    pub fn with_callees(&self, krate: &syn::Path, callees: &[Snippet], body: TokenStream) -> TokenStream {
        let (rt, items) = (&self.rt, &self.host.items);
        let (mut stand_ins, mut imports) = (TokenStream::new(), TokenStream::new());
        for &snippet in callees {
            let callee = &self.host.callees[&snippet];
            let (alias, arity, writes, mut path) =
                (alias(snippet, callee), callee.arg_spans.len(), callee.writes, callee.path.clone());
            path.segments.iter_mut().for_each(|segment| segment.arguments = syn::PathArguments::None);
            imports.extend(quote!(use #path as #alias;));
            let plain = quote!(#rt::Plain<#arity, #writes>);
            let Some((name, (prim, ty))) = self.libm_namesake(callee) else {
                stand_ins.extend(quote!(type #alias = #plain;));
                continue;
            };
            let (ty, probe) = (self.spell(ty), format_ident!("{alias}_probe"));
            let args: Vec<Ident> = (0..arity).map(|at| format_ident!("arg{at}")).collect();
            let types = (0..arity).map(|at| if prim.takes_integer(at) { quote!(i32) } else { ty.clone() });
            stand_ins.extend(quote! {
                #[#krate::differentiable(crate = #krate)]
                fn #alias(#(#args: #types),*) -> #ty { #rt::libm::#name(#(#args),*) }
                type #probe = #plain;
            });
            imports.extend(quote!(use #path as #probe;));
        }
        quote!({ #(#items)* #stand_ins { use #rt::{Callee as _, Mode as _}; #imports #body } })
    }

    /// The function of `libm` that `callee` may have been imported from.
    fn libm_namesake<'c>(
        &self,
        callee: &'c Callee,
    ) -> Option<(&'c Ident, (paladium_ir::rules::Prim, paladium_ir::Ty))> {
        let name = callee.path.get_ident()?;
        libm_function(&name.to_string())
            .filter(|(prim, _)| prim.arity() == callee.arg_spans.len())
            .map(|found| (name, found))
    }

    /// Whether each of the callees can run twice, as an expression.
    pub fn callees_are_repeatable(&self, callees: &[Snippet], depth: &Ident) -> TokenStream {
        let aliases = callees.iter().map(|&snippet| alias(snippet, &self.host.callees[&snippet]));
        quote!(#depth > 0 #(&& #aliases::is_repeatable(#depth - 1))*)
    }

    pub fn call(&mut self, call: &Call) -> TokenStream {
        let callee = &self.host.callees[&call.callee];
        let (alias, path, span) = (alias(call.callee, callee), &callee.path, callee.path.span());
        let (rt, site) = (self.rt.clone(), self.witness(Witnessed::Site(call.callee.0)));
        let [mode, tape, saved, once] = ["mode", "tape", "saved", "once"].map(|part| self.fixed(part));
        let args: Vec<TokenStream> =
            call.args.iter().zip(&callee.arg_spans).map(|(arg, &span)| locate(self.arg(arg), span)).collect();
        let value = match &call.sweep {
            Sweep::Plain => quote!(#path(#(#args),*)),
            Sweep::Forward(given) => {
                let given = given.iter().map(|&flag| self.atom(flag));
                quote_spanned!(span=> #alias::forward(#path, #site, #mode, #tape, [#(#given),*], #(#args),*))
            }
            Sweep::Fused { slots, seed, once: outside_loops } => {
                let (slots, seed) = (self.slots(slots, &callee.arg_spans), self.atom(*seed));
                let once = if *outside_loops { quote!(#once) } else { quote!(false) };
                quote_spanned!(span=> #alias::fused(#path, #site, #mode, #tape, #once, #(#args,)* #slots, #seed))
            }
            Sweep::Backward { again, slots, seed } => {
                let gone = quote!(#alias::gone());
                let supply = |again: &Option<(Arg, Atom)>| match again
                    .as_ref()
                    .map(|(arg, flag)| (self.arg(arg), *flag))
                {
                    Some((arg, Atom::Bool(true))) => quote!(::core::option::Option::Some(#arg)),
                    Some((arg, flag)) => {
                        let flag = self.atom(flag);
                        quote!(if #flag { ::core::option::Option::Some(#arg) } else { ::core::option::Option::None })
                    }
                    None => gone.clone(),
                };
                let again: Vec<TokenStream> = again.iter().map(supply).collect();
                let (slots, seed) = (
                    self.slots(slots, &callee.arg_spans),
                    seed.map_or(quote!(#alias::unused()), |seed| self.atom(seed).0),
                );
                return quote_spanned!(span=> #alias::backward(#site, #mode, #saved, (#(#again,)*), #slots, #seed););
            }
        };
        let mut checks = TokenStream::new();
        if let Some(syn::PathArguments::AngleBracketed(generics)) =
            path.segments.last().map(|segment| &segment.arguments)
        {
            checks.extend(quote!(#alias::with_generics #generics(#site);));
        }
        if let Some((name, _)) = self.libm_namesake(callee) {
            let (probe, located) = (format_ident!("{alias}_probe"), locate(rt.clone(), span));
            checks.extend(quote_spanned!(span=> if false { #located::same_function(#probe::own_or(0u8, #path), #probe::own_or(0u8, #rt::libm::#name)); }));
        }
        let Some(result) = call.result else { return quote!(#checks #value;) };
        let value = if self.vars.is_scalar(result) { quote!(#rt::bare(&#value)) } else { value };
        let definition = self.define(result, Code(value, Level::Primary));
        quote!(#checks #definition)
    }

    fn arg(&mut self, arg: &Arg) -> TokenStream {
        match arg {
            Arg::Value(atom) => self.atom(*atom).0,
            Arg::Place(place) => self.place(place, false).0,
            Arg::Ref(place, mutability) => self.borrow(place, *mutability).0,
            Arg::Inline(foreign) => self.foreign(foreign),
        }
    }

    fn slots(&mut self, slots: &[Option<Place>], spans: &[Span]) -> TokenStream {
        let rt = self.rt.clone();
        let span =
            slots.iter().zip(spans).rfind(|(slot, _)| slot.is_some()).map_or(Span::call_site(), |(_, span)| *span);
        let slot = |(slot, &span): (&Option<Place>, &Span)| {
            let Some(place) = slot else { return locate(quote!(#rt::Discard), span) };
            let tangent = self.borrow(place, Mutability::Mutable);
            let wanted =
                self.vars[place.root].tangent.and_then(|tangent| tangent.wanted).map(|wanted| self.name(wanted));
            let optional = |wanted| quote!(if #wanted { ::core::option::Option::Some(#tangent) } else { ::core::option::Option::None });
            locate(wanted.map_or(tangent.0.clone(), optional), span)
        };
        let slots = slots.iter().zip(spans).map(slot);
        // rustc reports a slot that does not fit at the whole tuple.
        quote_spanned!(span=> (#(#slots,)*))
    }
}
