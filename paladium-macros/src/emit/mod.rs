//! IR to Rust.

mod attempts;
mod body;
mod call;
mod callback;
mod closure;
mod content;
mod contract;
mod dots;
mod dotted;
mod effects;
mod entries;
mod explain;
mod expr;
mod in_place;
mod interface;
mod kernel;
mod known;
mod lane_rows;
mod lane_sweeps;
mod lanes;
mod member;
mod nested;
mod picture;
mod printer;
mod program;
mod shader;
mod sketch;
mod stmt;
mod sweeps;

use paladium_ir::lanes::Need;
use paladium_ir::{Stmt, contains};
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};

use crate::host::{locate, private_ident};
use crate::lower::Lowered;
use crate::options::Options;
use crate::signature::Signature;
use crate::{HAS_STD, OPTIMISES};
use body::{Body, Version};
pub use content::{field_key, holds_derivative};
pub use contract::{Bodies, SlotKind};
use entries::Entries;
pub use in_place::gradient;
pub use interface::Interface;
pub use kernel::objections as kernel_objections;
pub use member::{annotation_guard, passive_override, passive_resolvers};
pub use sketch::namesake_link;
pub use stmt::record;

/// The variable that holds the extra part of an `aux` result.
pub fn extra_ident() -> Ident {
    private_ident("extra_result")
}

/// The type of a function's result, with `_` for what is not known.
pub fn spell_result(rt: &TokenStream, Lowered { function, host, .. }: &Lowered) -> TokenStream {
    spell(rt, &function.vars, host, function.vars[function.result].ty)
}

/// `ty` as Rust, with `_` for what is not known.
pub fn spell(rt: &TokenStream, vars: &paladium_ir::Vars, host: &crate::host::Host, ty: paladium_ir::Ty) -> TokenStream {
    printer::Printer::new(vars, host, rt.clone(), private_ident("unused")).spell(ty)
}

/// The attribute that keeps lints off generated code.
fn allow_all() -> TokenStream {
    quote!(#[allow(warnings, unused, non_camel_case_types, non_snake_case, unconditional_panic, arithmetic_overflow, overflowing_literals, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)])
}

/// The items of one expansion.
#[derive(Default)]
pub struct Items {
    /// The user's own, warnings for the user, and the types that these name.
    pub shown: TokenStream,
    /// The rest, on which no lint may fire.
    pub hidden: TokenStream,
}

impl Items {
    /// The items, of which those that are shown can be named from outside.
    pub fn open(self) -> TokenStream {
        let (Items { shown, hidden }, allow) = (self, allow_all());
        quote!(#shown #allow const _: () = { #hidden };)
    }

    /// The items, in a scope of their own.
    pub fn enclosed(self) -> TokenStream {
        let items = self.open();
        quote!(const _: () = { #items };)
    }
}

/// Where a function's sweeps come from.
enum Source {
    Body(Box<Body>),
    /// Its custom rules. With none, something was refused and they are stubs.
    Rules,
    /// The hidden methods of its trait.
    Trait,
}

/// Everything that one function's derivatives are written from.
pub struct Derivatives {
    function: syn::ItemFn,
    signature: Signature,
    options: Options,
    source: Source,
    /// Tells its hidden items from those of the functions beside it.
    stem: String,
    /// Its body, for a GPU.
    sketch: Option<sketch::Sketch>,
}

impl Derivatives {
    pub fn new(
        function: syn::ItemFn,
        signature: Signature,
        options: Options,
        lowered: Option<Lowered>,
        stem: String,
    ) -> Self {
        let body = lowered.map(|lowered| Body::new(&function, &signature, &options, lowered));
        let (source, is_free) =
            (body.map_or(Source::Rules, |body| Source::Body(body.into())), signature.owner.is_none());
        let body = if let Source::Body(body) = &source { Some(&body.written.lowered) } else { None };
        let sketch = body
            .filter(|_| HAS_STD)
            .map(|lowered| sketch::Sketch::new(&function.sig.ident, is_free, options.runtime(), lowered));
        Derivatives { function, signature, options, source, stem, sketch }
    }

    /// Those of a trait's method, which are whatever its `impl` says.
    pub fn dispatching(function: syn::ItemFn, signature: Signature, options: Options, stem: String) -> Self {
        Derivatives { function, signature, options, source: Source::Trait, stem, sketch: None }
    }

    fn lowered(&self) -> Option<&Lowered> {
        if let Source::Body(body) = &self.source { Some(&body.written.lowered) } else { None }
    }

    pub fn interface(&self) -> Interface<'_> {
        Interface::new(&self.function, &self.signature, self.options.runtime(), self.lowered(), &self.stem)
    }

    /// The type with no size whose methods are the sweeps.
    pub fn sweeps_type(&self) -> Ident {
        crate::hidden::item("sweeps", &self.stem)
    }

    fn with_entries<R>(&self, write: impl FnOnce(Entries) -> R) -> R {
        let fastest = if let Source::Body(body) = &self.source { Some(&body.fastest().lowered) } else { None };
        let (is_copy, dispatches) = match fastest {
            Some(Lowered { function, .. }) => (
                function.params.iter().map(|param| function.vars.types.is_copy(function.vars[param.var].ty)).collect(),
                contains(&function.body, |stmt| stmt.is_loop() || matches!(stmt, Stmt::Call(call) if call.fuses)),
            ),
            None => (
                self.signature
                    .parameters
                    .iter()
                    .map(|parameter| crate::written::is_plainly_copy(&parameter.ty))
                    .collect(),
                matches!(self.source, Source::Trait),
            ),
        };
        write(Entries {
            interface: &self.interface(),
            is_copy,
            dispatches,
            paths: self.paths(),
            is_fast: self.options.fast_math,
        })
    }

    /// The runtime's paths that an attempt is compiled for besides the portable one, from the widest. They only matter
    /// to lanes, and AVX-512 only pays with the functions of `fast_math`.
    fn paths(&self) -> &'static [&'static str] {
        let (lanes, body) = match &self.source {
            Source::Body(body) if let Some(lanes) = &body.lanes => (lanes, &body.fastest().lowered.function.body),
            Source::Trait if OPTIMISES => return &["avx2"],
            _ => return &[],
        };
        let has_calls = contains(body, |stmt| matches!(stmt, Stmt::Call(call) if call.fuses));
        let has_lanes = lanes.loops.iter().any(|(_, lanes)| lanes.is_ok())
            || lanes.innermost.iter().any(|&(_, need)| self.options.fast_math || need == Need::Unguarded);
        match (has_calls || has_lanes, self.options.fast_math) {
            (true, true) => &["avx512", "avx2"],
            (true, false) => &["avx2"],
            (false, _) => &[],
        }
    }

    /// Adds the sweeps, and the types that they and the public calls name.
    pub fn declare(&self, items: &mut Items) {
        let (interface, sweeps, allow) = (self.interface(), self.sweeps_type(), allow_all());
        let ((holders, with_generics), rt) = (interface.site_items(), &interface.rt);
        let (named_gradients, run) = self.with_entries(|entries| (entries.named_gradients(), entries.run()));
        let (stand_ins, contract) = contract::functions(self, &interface);
        let marker = quote!(#[doc(hidden)] #[derive(::core::clone::Clone, ::core::marker::Copy)] pub struct #sweeps;);
        let types = [marker, named_gradients].into_iter().chain(holders);
        let (warnings, signature) = (self.warnings(), self.signature_function().filter(|_| HAS_STD));
        items.shown.extend(quote!(#(#allow #types)* #warnings));
        items.hidden.extend(quote! {
            use #rt::MayNotCopy as _;
            #stand_ins
            impl #rt::Callee for #sweeps { const NEW: Self = #sweeps; }
            impl #sweeps { #contract #with_generics #run #signature }
        });
        items.hidden.extend(self.sweeps_in_lanes());
    }

    /// The sweeps for a caller that has lanes, which can only find those of a free function.
    fn sweeps_in_lanes(&self) -> Option<TokenStream> {
        let Source::Body(body) = &self.source else { return None };
        let lanes = body.lanes.as_ref().filter(|_| self.signature.owner.is_none() && !self.signature.aux)?;
        let (sweeps, generics) = (self.sweeps_type(), self.interface().generics);
        let items = |lanes| {
            let printer = body.fastest().printer(self.options.runtime(), &self.stem);
            lane_sweeps::items(lanes, &sweeps, &self.options.krate, &generics, printer)
        };
        lanes.callee.iter().chain(&lanes.dotted_callee).map(items).collect()
    }

    /// What gives all the rows of the Jacobian in one sweep.
    fn rows_in_lanes(&self) -> Option<TokenStream> {
        let Source::Body(body) = &self.source else { return None };
        lane_rows::functions(
            &self.interface(),
            &self.options.krate,
            body.fastest(),
            body.lanes.as_ref()?.rows.as_ref()?,
        )
    }

    /// Code that makes rustc warn, under the lint levels of the function.
    fn warnings(&self) -> Option<TokenStream> {
        let warn = |&span: &proc_macro2::Span| {
            let rt = locate(self.options.runtime(), span);
            quote_spanned!(span=> let _ = #rt::BranchOnEquality;)
        };
        let Source::Body(body) = &self.source else { return None };
        let Version { lowered, sweeps, .. } = &body.written;
        let loops = body.explanation.clone().unwrap_or_else(|| explain::unheeded_checkpoints(lowered, sweeps));
        let warnings: TokenStream = lowered.host.equality_tests.iter().map(warn).chain([loops]).collect();
        let is_lint =
            |attribute: &&syn::Attribute| attribute.path().is_ident("allow") || attribute.path().is_ident("expect");
        let lints =
            self.function.attrs.iter().filter(is_lint).filter_map(|attribute| attribute.meta.require_list().ok());
        let lints = lints.map(|list| &list.tokens);
        (!warnings.is_empty()).then(|| quote!(#(#[allow(#lints)])* const _: () = { #warnings };))
    }

    /// What the public calls need beside the sweeps.
    pub fn program(&self) -> TokenStream {
        self.with_entries(|entries| entries.program(self.rows_in_lanes()))
    }

    /// The calls that only a kernel has.
    pub fn kernel_calls(&self) -> Option<TokenStream> {
        self.options.is_kernel.then(|| self.with_entries(|entries| kernel::Kernel::new(entries).calls()))
    }

    /// Why no GPU can run the function, if it says that one must.
    pub fn gpu_refusal(&self) -> Option<syn::Error> {
        self.sketch.as_ref().filter(|_| self.options.gpu)?.refusal.clone()
    }

    /// The public calls of a free function.
    pub fn entries(&self) -> TokenStream {
        self.entries_as(&syn::parse_quote!(pub))
    }

    /// The public calls, with the given visibility.
    pub fn entries_as(&self, vis: &syn::Visibility) -> TokenStream {
        let (interface, calls) = (self.interface(), self.with_entries(|entries| entries.calls(vis)));
        let names = ["mermaid", "dot"].map(|call| interface.entry_name(call));
        let pictures = (!matches!(self.source, Source::Trait))
            .then(|| picture::functions(&interface.rt, self.lowered(), vis, names));
        let shaders = HAS_STD.then(|| self.shader_entries(vis));
        quote!(#calls #pictures #shaders)
    }
}
