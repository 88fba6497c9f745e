//! Calls under the contract as Rust.
//!
//! Each call first finds a value with no size, whose methods are its callee's sweeps. A free function has a type of its
//! own name that holds it, which a caller imports over a stand-in from the runtime. A method has a hidden resolver, which
//! takes `&self` and so wins over a stand-in that takes `&mut self`. If a stand-in shows through, it either runs the
//! function as it is or explains why it cannot.

use paladium_ir::{Arg, Atom, Call, Mutability, Place, Snippet, Sweep};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};

use super::known;
use super::printer::{Code, Level, Printer, Witnessed};
use crate::hidden;
use crate::host::{Callee, Origin, Target, blamed, locate, private_ident};
use crate::item::is_named;
use crate::lower::{is_glam_function, libm_function};

/// The name of a call's stand-in, and for a free function of the import over it.
fn alias(snippet: Snippet, callee: &Callee) -> Ident {
    format_ident!("{}_{}", callee.target.name(), snippet.0, span = callee.span)
}

/// The function of `libm` that `callee` may have been imported from.
fn libm_namesake(callee: &Callee) -> Option<(&Ident, (paladium_ir::rules::Prim, paladium_ir::Ty))> {
    let Target::Function(path) = &callee.target else { return None };
    let name = path.get_ident().filter(|_| !crate::census::may_hide(path))?;
    libm_function(&name.to_string())
        .filter(|(prim, _)| prim.arity() == callee.arg_spans.len())
        .map(|found| (name, found))
}

/// Whether `item`, of the caller's own body, is the differentiable function at `path`, and another may have its name.
fn hides_namesake(item: &syn::Item, path: &syn::Path) -> bool {
    let syn::Item::Fn(syn::ItemFn { attrs, sig, .. }) = item else { return false };
    path.is_ident(&sig.ident)
        && attrs.iter().any(|attribute| is_named(attribute, "differentiable"))
        && crate::census::has_function(&sig.ident.to_string())
}

impl Printer<'_> {
    fn callees(&self) -> Vec<(Ident, &Callee)> {
        let mut callees: Vec<_> = self.host.callees.iter().collect();
        callees.sort_by_key(|(snippet, _)| snippet.0);
        callees.into_iter().map(|(&snippet, callee)| (alias(snippet, callee), callee)).collect()
    }

    /// `body`, in the scope of the function's own items and of the free functions that it calls.
    pub fn with_callees(&self, krate: &syn::Path, body: TokenStream) -> TokenStream {
        let (rt, items) = (&self.rt, &self.host.items);
        let (mut stand_ins, mut imports) = (TokenStream::new(), TokenStream::new());
        for (alias, callee) in self.callees() {
            let Target::Function(path) = &callee.target else { continue };
            let (arity, writes, mut path) = (callee.arg_spans.len(), callee.writes, path.clone());
            path.segments.iter_mut().for_each(|segment| segment.arguments = syn::PathArguments::None);
            if crate::census::may_hide(&path) || items.iter().any(|item| hides_namesake(item, &path)) {
                imports.extend(quote!(type #alias = #path;));
                continue;
            }
            imports.extend(quote!(use #path as #alias;));
            let plain = if is_glam_function(&path) { quote!(OfGlam) } else { quote!(Plain) };
            let plain = quote!(#rt::#plain<#arity, #writes>);
            let Some((name, (prim, ty))) = libm_namesake(callee) else {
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
        let unhidden = self.named_unhidden();
        quote!({ #(#items)* #stand_ins #unhidden { use #rt::lookup::*; #imports #body } })
    }

    /// The module with the stand-in of each method and associated function that is called, and the hoisted items.
    pub fn stand_ins(&self) -> TokenStream {
        let (rt, module) = (&self.rt, &self.stand_in_module);
        let stand_in = |(alias, callee): (Ident, &Callee)| {
            let (arity, writes, name) = (callee.arg_spans.len(), callee.writes, callee.target.name());
            let plain = quote!(#rt::Plain<#arity, #writes>);
            let methods = match callee.target {
                Target::Method { lends_mutably, .. } => {
                    let (resolver, take, mutability) =
                        (hidden::resolver(&name), hidden::taker(&name), lends_mutably.then(|| quote!(mut)));
                    quote! {
                        fn #resolver(&mut self) -> #rt::Method<#rt::AsPassed, Self, #plain> { #rt::Callee::NEW }
                        #[inline(always)]
                        fn #take(&#mutability self) -> &#mutability Self { self }
                    }
                }
                Target::Associated { of_trait: false, .. } => {
                    let resolver = hidden::path_resolver(&name);
                    quote!(fn #resolver(&mut self, _: impl ::core::marker::Sized) -> #plain { #rt::Callee::NEW })
                }
                _ => return None,
            };
            let known = known::traits(rt, &alias, callee).into_iter().map(|(_, code)| code);
            Some(quote!(pub trait #alias { #methods } impl<T: ?::core::marker::Sized> #alias for T {} #(#known)*))
        };
        let traits: Vec<_> = self.callees().into_iter().filter_map(stand_in).chain(self.sentinel()).collect();
        let (module, hoisted) = ((!traits.is_empty()).then(|| quote!(mod #module { #(#traits)* })), &self.host.hoisted);
        quote!(#module #(#hoisted)*)
    }

    /// The value whose methods are the sweeps of a call.
    pub fn sweeps(&mut self, snippet: Snippet) -> TokenStream {
        let callee = &self.host.callees[&snippet];
        let (rt, alias) = (self.rt.clone(), alias(snippet, callee));
        let tokens = match &callee.target {
            Target::Function(_) => quote!(#alias::SWEEPS),
            Target::Callback(..) => unreachable!("a closure has no sweeps"),
            Target::Nested { sweeps, .. } => quote!(#sweeps),
            Target::Associated { .. } | Target::Method { .. } => {
                let found = self.witness(Witnessed::Callee(snippet.0));
                let sweeps = matches!(callee.target, Target::Method { .. }).then(|| quote!(.sweeps()));
                quote!(#found.get()#sweeps)
            }
            Target::Operator { op, assigns, .. } => {
                let row = op.marker();
                if *assigns { quote!(#rt::Update::<#rt::#row>::NEW) } else { quote!(#rt::Operation::<#rt::#row>::NEW) }
            }
        };
        locate(tokens, callee.span)
    }

    /// Whether a call can run twice, as an expression that passes `query` on.
    pub fn is_repeatable(&mut self, snippet: Snippet, query: TokenStream) -> TokenStream {
        let (sweeps, site) = (self.sweeps(snippet), self.witness(Witnessed::Site(snippet.0)));
        let span = self.host.callees[&snippet].span;
        let site = blamed(site.into_token_stream(), span);
        quote_spanned!(span=> #sweeps.is_repeatable(#site, #query))
    }

    /// Code that finds the callee of `call`, and the function itself as a value.
    fn resolve(&mut self, call: &Call) -> (TokenStream, TokenStream) {
        let callee = &self.host.callees[&call.callee];
        let (rt, alias, span, module) =
            (self.rt.clone(), alias(call.callee, callee), callee.span, self.stand_in_module.clone());
        let (site, sweeps, name) =
            (self.witness(Witnessed::Site(call.callee.0)), self.sweeps(call.callee), callee.target.name());
        let known = known::traits(&rt, &alias, callee).into_iter().map(|(name, _)| name);
        let imports = quote!(use #module::{#alias as _, #(#known as _),*};);
        let turbofish = |path: &syn::Path| match &path.segments.last()?.arguments {
            syn::PathArguments::AngleBracketed(generics) => Some(quote!(#sweeps.with_generics #generics(#site);)),
            _ => None,
        };
        match &callee.target {
            Target::Function(path) => {
                let is_libms = libm_namesake(callee).map(|(name, _)| {
                    let (probe, located) = (format_ident!("{alias}_probe"), locate(rt.clone(), span));
                    quote_spanned!(span=> if false { #located::same_function(#probe::own_or(0u8, #path), #probe::own_or(0u8, #rt::libm::#name)); })
                });
                let generics = turbofish(path);
                // The stand-in for a function of `libm` has a check of its own.
                let function =
                    if is_libms.is_some() { quote!(#path) } else { locate(quote!(#alias::own_function(#path)), span) };
                (quote!(#generics #is_libms), function)
            }
            Target::Nested { function, .. } => (TokenStream::new(), quote!(#function)),
            Target::Associated { path, of_trait } => {
                let (found, function) = (self.witness(Witnessed::Callee(call.callee.0)), self.fixed("callee"));
                let named = |name: Ident| {
                    let mut sibling = path.clone();
                    sibling.path.segments.last_mut().into_iter().for_each(|last| *last = name.clone().into());
                    sibling
                };
                let resolver = hidden::path_resolver(&name);
                let resolve = if *of_trait {
                    let resolver = named(resolver);
                    quote!(found.pin(#resolver(#rt::never(), #function)))
                } else {
                    let owner = named(format_ident!("paladium_witness"));
                    match known::of_wrapper(&alias, &path.path) {
                        Some(known) => quote!(found.pin(#module::#known::#resolver(#owner().imagine(), #function))),
                        None => quote!(#imports found.pin((*#owner().imagine()).#resolver(#function))),
                    }
                };
                let (resolve, generics) = (locate(resolve, span), turbofish(&path.path));
                (quote!(let #function = #path; if false { let found = #found; #resolve; } #generics), quote!(#function))
            }
            Target::Method { name: method, turbofish, .. } => {
                let Some(Arg::Receiver(place, _)) = call.args.first() else { unreachable!("a method has a receiver") };
                let unhidden = self.resolved_unhidden(call.callee, place);
                let (found, place, resolver) =
                    (self.witness(Witnessed::Callee(call.callee.0)), self.place(place, false), hidden::resolver(&name));
                let resolve =
                    locate(quote!(#found.pin((*#rt::witness_of(&#place).bare().bare().imagine()).#resolver())), span);
                // The closure gives rustc the types among the generic arguments, but not the constants.
                let is_constant = |argument: &syn::GenericArgument| matches!(argument, syn::GenericArgument::Const(_));
                let generics = turbofish.iter().filter(|generics| generics.args.iter().any(is_constant));
                let names: Vec<Ident> = (0..call.args.len()).map(|at| private_ident(&format!("arg{at}"))).collect();
                let (receiver, others) = (&names[0], &names[1..]);
                (
                    quote!(#imports if false { #resolve; #unhidden } #(#sweeps.with_generics #generics(#site);)*),
                    quote!(#[inline(always)] |#(#names),*| #receiver.#method #turbofish(#(#others),*)),
                )
            }
            Target::Callback(..) => unreachable!("a closure is called as it is"),
            Target::Operator { plain, .. } => {
                let (sweeps, site) = (blamed(sweeps, span), blamed(site.into_token_stream(), span));
                let left = self.arg(&call.args[0], callee);
                let demand = quote_spanned!(span=> if false { #sweeps.demand(#site, &(#left)); });
                (demand, locate(quote!(#[inline(always)] #plain), span))
            }
        }
    }

    pub fn call(&mut self, call: &Call) -> TokenStream {
        let callee = &self.host.callees[&call.callee];
        if let Target::Callback(position, _) = callee.target {
            return self.call_back(position, call, callee);
        }
        let span = callee.span;
        let site = blamed(self.witness(Witnessed::Site(call.callee.0)).into_token_stream(), span);
        let sweeps = blamed(self.sweeps(call.callee), span);
        let [mode, tape, saved, once] = ["mode", "tape", "saved", "once"].map(|part| self.fixed(part));
        let method =
            matches!(callee.target, Target::Method { .. }).then(|| self.witness(Witnessed::Callee(call.callee.0)));
        // What concerns a receiver goes through its method, which knows how that is taken.
        let adapt = |at: usize, step: TokenStream, code: TokenStream| match &method {
            Some(method) if at == 0 => quote_spanned!(span=> #method.get().#step(#code)),
            _ => code,
        };
        let arg = |(at, (arg, &span))| {
            let code = locate(adapt(at, quote!(receiver), self.arg(arg, callee)), span);
            self.with_closure(code, call, at)
        };
        let args: Vec<TokenStream> = call.args.iter().zip(&callee.arg_spans).enumerate().map(arg).collect();
        let (sweep, suffix, dots) = match &call.sweep {
            Sweep::Dotted(dotted) => (&dotted.sweep, "_dots", locate(self.dot_arguments(call, dotted, &sweeps), span)),
            sweep => (sweep, "", TokenStream::new()),
        };
        let named = |sweep: &str| format_ident!("{sweep}{suffix}", span = span);
        let (sweep, rest) = match sweep {
            Sweep::Plain | Sweep::Dotted(_) => unreachable!("only sweeps are printed"),
            Sweep::Forward(given) => {
                let given = given.iter().enumerate().map(|(at, &flag)| adapt(at, quote!(given), self.atom(flag).0));
                (named("forward"), quote!([#(#given),*], #(#args,)* #dots))
            }
            Sweep::Fused { slots, seed, once: outside_loops } => {
                let (slots, seed) = (self.slots(slots, call), self.atom(*seed));
                let once = if *outside_loops { quote!(#once) } else { quote!(false) };
                (named("fused"), quote!(#once, #(#args,)* #slots, #seed, #dots))
            }
            Sweep::Backward { again, slots, seed } => {
                let supply = |(at, again): (usize, &Option<(Arg, Atom)>)| match again {
                    Some((arg, flag)) => adapt(at, quote!(again), self.again(arg, *flag, callee)),
                    None if at == 0 && method.is_some() => {
                        adapt(at, quote!(again), quote!(::core::option::Option::None))
                    }
                    None => quote!(#sweeps.gone()),
                };
                let again: Vec<TokenStream> = again.iter().enumerate().map(supply).collect();
                let (slots, seed) =
                    (self.slots(slots, call), seed.map_or(quote!(#sweeps.unused()), |seed| self.atom(seed).0));
                let backward = named("backward");
                return quote_spanned!(span=> #sweeps.#backward(#site, #mode, #saved, (#(#again,)*), #slots, #seed, #dots););
            }
        };
        let (resolve, function) = self.resolve(call);
        let value = quote_spanned!(span=> #sweeps.#sweep(#function, #site, #mode, #tape, #rest));
        let shield = self.before_closures(call);
        self.result_of(
            call,
            if resolve.is_empty() && shield.is_empty() { value } else { quote!({ #resolve #shield #value }) },
        )
    }

    /// Defines the result of `call`, if it has one, as `value`.
    pub fn result_of(&mut self, call: &Call, value: TokenStream) -> TokenStream {
        let rt = &self.rt;
        let Some(result) = call.result else { return quote!(#value;) };
        let value = if self.vars.is_scalar(result) { quote!(#rt::bare(&#value)) } else { value };
        self.define(result, Code(value, Level::Primary))
    }

    pub fn arg(&mut self, arg: &Arg, callee: &Callee) -> TokenStream {
        match arg {
            Arg::Value(atom) => self.atom(*atom).0,
            Arg::Place(place) => self.place(place, false).0,
            Arg::Ref(place, mutability) => self.borrow(place, *mutability).0,
            Arg::Receiver(place, _) => {
                let writes = matches!(callee.target, Target::Method { lends_mutably: true, .. });
                let (receiver, take) =
                    (self.unwatched(place, writes).within(Level::Primary), hidden::taker(&callee.target.name()));
                let taken = quote!(#receiver.#take());
                self.watched(place, &taken).unwrap_or(taken)
            }
            Arg::Inline(foreign) => self.foreign(foreign),
        }
    }

    /// An argument for a backward sweep, which is there if `flag` holds, and if it can be copied where it must be.
    fn again(&mut self, arg: &Arg, flag: Atom, callee: &Callee) -> TokenStream {
        let (rt, option, code) = (self.rt.clone(), quote!(::core::option::Option), self.arg(arg, callee));
        let value = match arg {
            // Taking the copy apart lets it coerce.
            Arg::Place(place) if !self.vars.types.is_copy(self.vars.place_ty(place)) => {
                quote!(match #rt::Probe(&#code).spare() { #option::Some(copy) => #option::Some(copy), _ => #option::None })
            }
            _ => quote!(#option::Some(#code)),
        };
        if flag == Atom::Bool(true) {
            return value;
        }
        let flag = self.atom(flag);
        quote!(if #flag { #value } else { #option::None })
    }

    pub fn slots(&mut self, slots: &[Option<Place>], call: &Call) -> TokenStream {
        let callee = &self.host.callees[&call.callee];
        let (rt, spans) = (self.rt.clone(), &callee.arg_spans);
        let is_wanted = |at: &usize| slots[*at].is_some() || callee.closures.contains_key(at);
        let span = (0..slots.len()).rfind(is_wanted).map_or(callee.span, |at| spans[at]);
        let slot = |(at, ((slot, &span), origin)): (usize, ((&Option<Place>, &Span), &Origin))| {
            if let Some(&passed) = callee.closures.get(&at) {
                return self.closure_slot(passed, call, at);
            }
            let Some(place) = slot else {
                let is_vouched = !self.checks && callee.lent.contains(&at);
                return locate(
                    if is_vouched { quote!(#rt::vouched(#rt::Discard)) } else { quote!(#rt::Discard) },
                    span,
                );
            };
            let mut slot = self.borrow(place, Mutability::Mutable).0;
            if let Some(wanted) = self.vars[place.root].tangent.and_then(|tangent| tangent.wanted) {
                let wanted = self.name(wanted);
                slot = quote!(if #wanted { ::core::option::Option::Some(#slot) } else { ::core::option::Option::None });
            }
            let slot = match origin {
                _ if matches!(callee.target, Target::Operator { .. }) => slot,
                _ if !self.checks => quote!(#rt::vouched(#slot)),
                Origin::Certain => slot,
                Origin::Fields(_) => {
                    let content = self.content_of_origin(origin);
                    quote!(#content.flag(#slot))
                }
            };
            blamed(slot, span)
        };
        let slots = slots.iter().zip(spans).zip(&callee.origins).enumerate().map(slot);
        // rustc reports a slot that does not fit at the whole tuple.
        quote_spanned!(span=> (#(#slots,)*))
    }
}
