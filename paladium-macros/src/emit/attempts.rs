//! What a public call runs: an attempt without guards on the widest path, and a careful one if that fails.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::parse_quote;

use super::entries::{DEEPEST_CALL, Entries, local};
use super::interface::Interface;
use crate::host::private_ident;

impl Entries<'_> {
    pub(super) fn dispatched(&self, code: TokenStream) -> TokenStream {
        let rt = &self.interface.rt;
        if self.dispatches { quote!(#rt::dispatch(#[inline(always)] || #code)) } else { code }
    }

    /// `code`, on the widest path that there is. It finds its mode in the variable `mode`.
    fn tuned(&self, code: TokenStream) -> TokenStream {
        let (rt, is_fast, [mode, path]) = (&self.interface.rt, self.is_fast, ["mode", "path"].map(private_ident));
        let on = |path: TokenStream| quote!({ let #mode = #rt::Tuned::<_, #is_fast>(#path); #code });
        let (portable, wide) = (on(quote!(#rt::Portable)), on(quote!(#path)));
        if self.paths.is_empty() {
            return self.dispatched(portable);
        }
        let finders = self.paths.iter().map(|name| format_ident!("{name}"));
        quote!(#(if let ::core::option::Option::Some(#path) = #rt::#finders() {
            #rt::Path::run(#path, #[inline(always)] || #wide)
        } else)* #portable)
    }

    /// What every call but `pullback` comes down to: adds the gradient to the buffers, and keeps part of the result.
    ///
    /// A function that can run twice goes without guards and with speculation first, and again only if that fails.
    /// With `fast_math` it never has guards.
    pub fn run(&self) -> TokenStream {
        let Interface { rt, generics, signature, .. } = self.interface;
        let [seed, keep, tape, kept, held, is_sound] =
            ["seed", "keep", "tape", "kept", "held", "is_sound"].map(private_ident);
        let (site, function, passed, (before, slots, after)) =
            (self.interface.site(), self.interface.function_value(), self.passed(), self.slots());
        let contract_seed = self.contract_seed(&seed);
        let sweep = |mode: TokenStream| quote!(#keep(self.fused(#function, #rt::witness() as #site, #mode, &mut #tape, true, #passed #slots, #contract_seed)));
        let (guarded, unguarded, reset) =
            (sweep(quote!(#rt::Guarded)), sweep(private_ident("mode").into_token_stream()), self.reset());
        let once = |sweep: &TokenStream| quote!({ let mut #tape = #rt::Tape::default(); let #kept = #sweep; #kept });
        let is_finite = self.active().filter(|_| !self.is_fast).map(|parameter| {
            match (Interface::item_of(parameter), local("grad", parameter)) {
                (Some(_), gradient) => quote!(#rt::is_finite(#gradient)),
                (None, gradient) => quote!(#rt::is_finite(::core::slice::from_ref(#gradient))),
            }
        });
        let (may_repeat, copy) = self.copies().unzip();
        let repeats = quote!(self.is_repeatable(#rt::witness() as #site, #rt::Query::effects(#DEEPEST_CALL)));
        // Under `fast_math`, the only attempt differs from a first one in its tape alone.
        let is_alike = self.is_fast && self.is_copy.iter().all(|&is_copy| is_copy);
        let first_tape = if is_alike {
            quote!(if #repeats { GUESSES.tape() } else { #rt::Tape::default() })
        } else {
            quote!(GUESSES.tape())
        };
        let attempt = self.tuned(quote!({
            #copy
            let (mut #tape, #seed) = (#first_tape, ::core::clone::Clone::clone(&#seed));
            let #kept = #unguarded;
            (#kept, GUESSES.held(&#tape), true #(& #is_finite)*)
        }));
        let guarded = once(&guarded);
        // A value that only one branch used would be computed there, and its `sin` apart from its `cos`.
        let with_guards =
            (!self.is_fast).then(|| quote!(if #held { return #rt::rarely(move || { #guarded; #kept }); }));
        let attempts = quote!({
            static GUESSES: #rt::Guesses = #rt::Guesses::new();
            loop {
                let (#kept, #held, #is_sound) = #attempt;
                if #held && #is_sound {
                    return #kept;
                }
                #reset
                #with_guards
            }
        });
        let fast = may_repeat.filter(|_| !is_alike).map(|may_repeat| quote!(if #may_repeat && #repeats #attempts));
        let careful = match (self.is_fast, is_alike) {
            (true, true) => attempts,
            (true, false) => self.tuned(once(&unguarded)),
            (false, _) => self.dispatched(guarded),
        };
        let buffers = self.active().map(|parameter| {
            let (gradient, ty) = (local("grad", parameter), self.interface.buffer(parameter));
            quote!(#gradient: &mut #ty,)
        });
        let adjoints = self.outputs().map(|parameter| {
            let (adjoint, ty) = (local("adjoint", parameter), self.interface.tangent(&parameter.ty));
            quote!(mut #adjoint: #ty,)
        });
        let (declared, bounds, output, seed_type) = (
            self.declared(),
            self.interface.entry_bounds(),
            &signature.output,
            self.interface.tangent(&signature.differentiated),
        );
        let mut generics = generics.clone();
        generics.params.push(parse_quote!(PaladiumKept));
        let parameters = quote!(self, _: #site, #declared #(#buffers)* #seed: #seed_type, #(#adjoints)*);
        quote! {
            #[inline(always)]
            fn run #generics(#parameters #keep: impl ::core::ops::Fn(#output) -> PaladiumKept) -> PaladiumKept #bounds {
                #fast
                #before
                let #kept = #careful;
                #after
                #kept
            }
        }
    }
}
