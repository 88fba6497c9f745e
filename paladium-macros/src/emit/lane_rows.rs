//! The functions of a `Program` that give all the rows of its Jacobian in one sweep.

use paladium_ir::lanes::RowSweep;
use paladium_ir::{Kind, Stmt, Storage, Var, Vars, contains};
use proc_macro2::TokenStream;
use quote::quote;

use super::body::Version;
use super::interface::Interface;
use super::stmt::record;

/// The functions, unless the Jacobian has only some parts of a value, or the sweep needs another's witnesses.
pub fn functions(interface: &Interface, krate: &syn::Path, version: &Version, sweep: &RowSweep) -> Option<TokenStream> {
    let (rt, signature, function) = (&interface.rt, interface.signature, &version.lowered.function);
    let mut printer = version.printer(rt.clone(), interface.stem);
    let [mode, tape, args, entries, rows] = ["mode", "tape", "args", "entries", "rows"].map(|part| printer.fixed(part));
    let names: Vec<_> = function.params.iter().map(|param| printer.name(param.var)).collect();
    let (types, output) = (signature.parameters.iter().map(|parameter| &parameter.ty), &signature.output);
    let (float, seed_type) = (printer.spell(sweep.float), printer.spell(function.vars[sweep.seed].ty));
    let [seed, result] = [sweep.seed, function.result].map(|var| printer.name(var));
    let gradients = sweep.gradients.iter().map(|&gradient| printer.name(gradient));
    let gradients = record(gradients.map(|name| quote!(#name)).collect());
    let mut adjoints = Vec::new();
    let mut note = |stmt: &Stmt| {
        adjoints.extend(stmt.defined().iter().filter(|&&var| is_array_adjoint(&function.vars, var)).copied())
    };
    sweep.block.iter().for_each(|stmt| stmt.walk(&mut note));
    let adjoints =
        adjoints.into_iter().map(|var| printer.spell_tangent(function.vars[var].ty)).collect::<Option<Vec<_>>>()?;
    let (count, body) =
        (quote!(#rt::rows_in_lanes::<#float, #output, (#(#adjoints,)*)>()), printer.sweep(&sweep.block));
    let tape = contains(&sweep.block, Stmt::uses_tape).then(|| quote!(let #tape = &mut #rt::Tape::default();));
    let body = printer.with_callees(
        krate,
        quote! {
            let ((#(#names,)*), #rows) = (#args, #count.unwrap_or(0));
            #tape
            let mut #seed: #seed_type = #rt::unit_rows::<#float, _>();
            let #result: #output;
            #body
            (#result, #rt::write_rows::<#float, _, _>(#mode, #gradients, #rows, #entries))
        },
    );
    let is_whole = !signature.aux && signature.parameters.iter().all(|parameter| parameter.picks.is_empty());
    let (inline, is_plain) = (super::contract::attributes(), is_whole && printer.witnesses.is_empty());
    is_plain.then(|| quote! {
        #inline
        fn rows_in_lanes() -> ::core::option::Option<usize> { #count }
        #inline
        fn all_rows(#mode: impl #rt::Mode, #args: (#(#types,)*), #entries: &mut [impl #rt::Scalar]) -> (#output, bool) #body
    })
}

/// Whether `var` is an adjoint that may be large, and is on the stack.
fn is_array_adjoint(vars: &Vars, var: Var) -> bool {
    vars[var].tangent.is_some() && vars.types.any(vars[var].ty, &|kind| matches!(kind, Kind::Seq(_, Storage::Array(_))))
}
