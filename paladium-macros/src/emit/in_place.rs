//! The gradient of a closure as one expression, for `grad!`.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::printer::Printer;
use super::sweeps::Writer;
use super::{Interface, allow_all};
use crate::host::private_ident;
use crate::lower::Lowered;
use crate::options::Options;
use crate::signature::Signature;

/// The gradient in the first parameter, which is `point`. The others are the variables `captures`.
pub fn gradient(
    (function, signature, options): (&syn::ItemFn, &Signature, &Options),
    mut lowered: Lowered,
    point: &Ident,
    captures: &[Ident],
) -> TokenStream {
    lowered.function.may_repeat = false;
    let (mut sweeps, dotted) = paladium_ir::reverse_with_dots(&mut lowered.function);
    sweeps.conditions.once = false;
    let (rt, params) = (options.runtime(), &lowered.function.params);
    let interface = Interface::new(function, signature, rt.clone(), Some(&lowered), "closure");
    let mut printer =
        Printer::new(&lowered.function.vars, &lowered.host, rt.clone(), crate::hidden::item("stand_ins", "closure"));
    params[1..].iter().zip(captures).for_each(|(param, name)| printer.call_it(param.var, name.clone()));
    let [mode, tape, once, slots, seed] = ["mode", "tape", "once", "slots", "seed"].map(|part| printer.fixed(part));
    let (stand_ins, argument, gradient) =
        (printer.stand_ins(), printer.name(params[0].var), private_ident("paladium_gradient"));
    let body = Writer::new(&interface, &options.krate, &lowered.function, (&sweeps, &dotted), printer).fused();
    let (allow, ty, loss) =
        (allow_all(), interface.tangent(&signature.parameters[0].ty), interface.tangent(&signature.output));
    quote! {
        #allow
        let #gradient = {
            #stand_ins
            let (#argument, #mode, #tape, #once) = (#point, #rt::Guarded, &mut #rt::Tape::default(), true);
            let mut #gradient: #ty = #rt::Differentiable::zero_tangent(&#argument);
            let (#slots, #seed) = ((&mut #gradient,), <#loss as #rt::Loss>::unit_seed());
            let _ = #body;
            #gradient
        };
        ::core::convert::identity(#gradient)
    }
}
