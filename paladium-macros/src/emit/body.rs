//! A function's body, differentiated.

use paladium_ir::lanes::Outcome;
use paladium_ir::{DottedSweeps, Sweeps};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::explain;
use super::printer::Printer;
use crate::lower::{self, Lowered};
use crate::options::Options;
use crate::signature::Signature;
use crate::{OPTIMISES, hidden};

/// One lowering of a function, with its sweeps.
pub struct Version {
    pub lowered: Lowered,
    pub sweeps: Sweeps,
    pub dotted: DottedSweeps,
}

pub struct Body {
    /// With its calls as they are written. Pictures and GPUs get this in every build.
    pub written: Version,
    /// With its callees inlined, if any are.
    pub inlined: Option<Version>,
    /// What has come of lanes in [`Body::fastest`].
    pub lanes: Option<Outcome>,
    /// The warnings that `explain` asks for.
    pub explanation: Option<TokenStream>,
}

impl Body {
    pub fn new(function: &syn::ItemFn, signature: &Signature, options: &Options, written: Lowered) -> Body {
        let inlined = (OPTIMISES || options.explain).then(|| lower::inlined(function, signature, options, &written));
        let inlined = inlined.flatten();
        let explanation =
            options.explain.then(|| explain::warnings(inlined.as_ref().unwrap_or(&written), function.sig.ident.span()));
        let (written, inlined, lanes) = match inlined {
            _ if !OPTIMISES => (Version::plain(written), None, None),
            Some(inlined) => {
                let (inlined, lanes) = Version::optimised(inlined);
                (Version::plain(written), Some(inlined), Some(lanes))
            }
            None => {
                let (written, lanes) = Version::optimised(written);
                (written, None, Some(lanes))
            }
        };
        Body { written, inlined, lanes, explanation }
    }

    /// The version that the sweeps are printed from.
    pub fn fastest(&self) -> &Version {
        self.inlined.as_ref().unwrap_or(&self.written)
    }

    /// The items that the sweeps need beside them.
    pub fn items(&self, rt: &TokenStream, stem: &str) -> TokenStream {
        let is_same = |(name, fingerprint): (&String, &u64)| {
            let message = format!(
                "the function `{name}` is not as its source file has it, so it cannot be inlined; build again, or mark it \
                 `#[inline(never)]`"
            );
            let name = format_ident!("{name}");
            quote!(
                const _: () = ::core::assert!(#name::FINGERPRINT == #fingerprint, #message);
            )
        };
        let versions = self.inlined.iter().chain([&self.written]);
        let stand_ins = versions.map(|version| version.printer(rt.clone(), stem).stand_ins());
        self.fastest().lowered.inlined.iter().map(is_same).chain(stand_ins).collect()
    }
}

impl Version {
    fn plain(mut lowered: Lowered) -> Version {
        let (sweeps, dotted) = paladium_ir::reverse_with_dots(&mut lowered.function);
        Version { lowered, sweeps, dotted }
    }

    fn optimised(mut lowered: Lowered) -> (Version, Outcome) {
        let (sweeps, lanes, dotted) = paladium_ir::lanes::reverse(&mut lowered.function);
        (Version { lowered, sweeps, dotted }, lanes)
    }

    /// A printer for its sweeps. `stem` tells the function's hidden items from those beside it.
    pub fn printer(&self, rt: TokenStream, stem: &str) -> Printer<'_> {
        let module = if self.lowered.inlined.is_empty() { "stand_ins" } else { "inlined_stand_ins" };
        Printer::new(&self.lowered.function.vars, &self.lowered.host, rt, hidden::item(module, stem))
    }
}
