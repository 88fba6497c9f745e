//! The twin of an operator's `impl`, for the runtime's `Operator` or `Assignment`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::parse_quote;

use crate::emit::Derivatives;
use crate::host::{Op, private_ident};
use crate::written::{Written, type_arguments};

/// Gives the last parameter the type that the trait at `path` names, whose lifetimes the function may have left out.
pub fn spell_operand(signature: &mut syn::Signature, path: &syn::Path) {
    let named = path.segments.last().and_then(|last| type_arguments(&last.arguments).pop());
    if let (Some(named), Some(syn::FnArg::Typed(operand))) = (named, signature.inputs.last_mut()) {
        *operand.ty = named.clone();
    }
}

/// An `impl` of `Sum` or `Product` as one of the runtime's trait that takes the items in a `Vec`.
pub fn on_a_vec(mut block: syn::ItemImpl, rt: &TokenStream) -> syn::ItemImpl {
    let Some((_, path, _)) = &mut block.trait_ else { return block };
    let Some(last) = path.segments.last() else { return block };
    let item = type_arguments(&last.arguments).pop().unwrap_or(&block.self_ty).clone();
    let name = format_ident!("{}Of", last.ident);
    *path = parse_quote!(#rt::#name<#item>);
    for member in &mut block.items {
        let syn::ImplItem::Fn(syn::ImplItemFn { sig, block, .. }) = member else { continue };
        let Some(syn::FnArg::Typed(syn::PatType { pat, .. })) = sig.inputs.first() else { continue };
        let (items, output) = (private_ident("items"), &sig.output);
        block.stmts.insert(0, parse_quote!(let #pat = #items.into_iter();));
        *sig = parse_quote!(fn total_of(#items: #rt::Vec<#item>) #output);
    }
    block
}

pub fn twin((op, assigns): (Op, bool), derivatives: &Derivatives) -> TokenStream {
    let interface = derivatives.interface();
    let (rt, signature, generics, bounds) =
        (&interface.rt, interface.signature, &interface.generics, interface.bounds());
    let (sweeps, site, output) = (derivatives.sweeps_type(), interface.site(), &signature.output);
    let (site, function) = (quote!(#rt::witness() as #site), interface.function_value());
    let row = op.marker();
    let inline = quote!(#[cfg_attr(debug_assertions, inline)] #[cfg_attr(not(debug_assertions), inline(always))]);
    let (mode, option) = (quote!(mode: impl #rt::Mode), quote!(::core::option::Option));
    let types: Vec<_> = signature.parameters.iter().map(|parameter| &parameter.ty).collect();
    let (left, right) = match types[..] {
        [left, right] => (left, quote!(#right)),
        [left] => (left, quote!(())),
        _ => return TokenStream::new(),
    };
    let tapes = quote!((records, tape, dot_tape): #rt::Tapes<PALADIUM_DIRECTIONS>);
    let saved = quote!((saved, saved_dots): (&mut #rt::Saved, &mut #rt::SavedDots));
    let second = quote!(dots: #rt::Pair<Self, #right>, [slots, slot_dots]: [#rt::Pair<Self, #right>; 2]);
    if let (true, Written::Ref(left, _)) = (assigns, Written::of(left)) {
        let sketched = derivatives.sketched(left, quote!(#rt::Update<#rt::#row>, #right));
        return quote! {
            #sketched
            impl #generics #rt::Assignment<#rt::#row, #right> for #left #bounds {
                #inline
                fn assign(_: impl ::core::ops::FnOnce(&mut Self, #right), #mode, tape: &mut #rt::Tape, given: bool, left: &mut Self, right: #right) {
                    #sweeps.forward(#function, #site, mode, tape, [false, given], left, right);
                }
                #inline
                fn assign_back(#mode, saved: &mut #rt::Saved, again: #option<#right>, slots: #rt::Pair<Self, #right>) {
                    #sweeps.backward(#site, mode, saved, (#option::None, again), slots, ());
                }
                #inline
                fn assign_dots<const PALADIUM_DIRECTIONS: usize>(
                    _: impl ::core::ops::FnOnce(&mut Self, #right), #mode, #tapes, given: bool, (left, right): (&mut Self, #right),
                    dots: #rt::DotPair<PALADIUM_DIRECTIONS, Self, #right>,
                ) {
                    #sweeps.forward_dots(#function, #site, mode, tape, [false, given], left, right, records, dot_tape, dots, #rt::Discard);
                }
                #inline
                fn assign_back_dots(#mode, #saved, again: #option<#right>, #second) {
                    #sweeps.backward_dots(#site, mode, saved, (#option::None, again), slots, (), saved_dots, dots, slot_dots, ());
                }
                #inline
                fn assigns_purely(query: #rt::Query) -> bool {
                    #sweeps.is_repeatable(#site, query)
                }
            }
        };
    }
    let (forward, backward) = if types.len() == 1 {
        (quote!(#function, #site, mode, tape, [given[0]], left), quote!((again.0,), (slots.0,)))
    } else {
        (quote!(#function, #site, mode, tape, given, left, right), quote!(again, slots))
    };
    let [dots, slot_dots] =
        [quote!(dots), quote!(slot_dots)].map(|pair| if types.len() == 1 { quote!((#pair.0,)) } else { pair });
    let seed = quote!(<#output as #rt::Differentiable>::Tangent);
    let sketched = derivatives.sketched(left, quote!(#rt::#row, #right)).filter(|_| matches!(op, Op::Row(_)));
    quote! {
        #sketched
        impl #generics #rt::Operator<#rt::#row, #right, #output> for #left #bounds {
            #inline
            fn operate(
                _: impl ::core::ops::FnOnce(Self, #right) -> #output, #mode, tape: &mut #rt::Tape, given: [bool; 2], left: Self, right: #right,
            ) -> #output {
                #sweeps.forward(#forward)
            }
            #inline
            fn operate_back(
                #mode, saved: &mut #rt::Saved, again: (#option<Self>, #option<#right>), slots: #rt::Pair<Self, #right>,
                seed: #seed,
            ) {
                #sweeps.backward(#site, mode, saved, #backward, seed);
            }
            #inline
            fn operate_dots<const PALADIUM_DIRECTIONS: usize>(
                _: impl ::core::ops::FnOnce(Self, #right) -> #output, #mode, #tapes, given: [bool; 2], (left, right): (Self, #right),
                dots: #rt::DotPair<PALADIUM_DIRECTIONS, Self, #right>, result_dot: impl #rt::Outlet<PALADIUM_DIRECTIONS, #seed, false>,
            ) -> #output {
                #sweeps.forward_dots(#forward, records, dot_tape, #dots, result_dot)
            }
            #inline
            fn operate_back_dots(#mode, #saved, again: (#option<Self>, #option<#right>), #second, (seed, seed_dot): (#seed, #seed)) {
                #sweeps.backward_dots(#site, mode, saved, #backward, seed, saved_dots, #dots, #slot_dots, seed_dot);
            }
            #inline
            fn operates_purely(query: #rt::Query) -> bool {
                #sweeps.is_repeatable(#site, query)
            }
        }
    }
}
