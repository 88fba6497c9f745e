//! The arithmetic operators of a tangent, each in terms of the trait `Tangent`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::parse_quote;

use super::input::{Input, implement};

/// `+`, `-` and their assigning forms between tangents, and `-`, `*` and `/` with a scalar.
pub fn arithmetic(input: &Input) -> TokenStream {
    let (rt, side) = (&input.rt, &input.tangent);
    let (owned, ops) = (side.ty(), quote!(::core::ops));
    let mut with_scalar = side.generics.clone();
    with_scalar.params.push(parse_quote!(__Scalar: #rt::Scalar));
    let clone = |operand| quote!(<#owned as ::core::clone::Clone>::clone(#operand));
    // Each way to pass a tangent, with the owned tangent that it gives.
    let operands = |name: TokenStream| [(owned.clone(), name.clone()), (quote!(&#owned), clone(name))];

    let mut assignments = Vec::new();
    for (ty, term) in operands(quote!(__other)) {
        assignments.push((&side.generics, "Add", ty.clone(), quote!(#rt::add_checked(self, #term))));
        assignments.push((&side.generics, "Sub", ty, quote!(#rt::add_checked(self, #rt::scaled(#term, -1.0_f64)))));
    }
    let divide = quote! {
        let __divisor = #rt::Scalar::widened(__other);
        #rt::Differentiable::visit_floats_mut(self, &mut |__entry| *__entry /= __divisor)
    };
    assignments.push((&with_scalar, "Mul", quote!(__Scalar), quote!(#rt::Tangent::scale_by(self, __other))));
    assignments.push((&with_scalar, "Div", quote!(__Scalar), divide));

    let mut impls = TokenStream::new();
    for (generics, name, right, body) in assignments {
        let (operator, method) = (format_ident!("{name}"), format_ident!("{}", name.to_lowercase()));
        let (assigning, assign) = (format_ident!("{operator}Assign"), format_ident!("{method}_assign"));
        let items = quote!(#[inline] #[track_caller] fn #assign(&mut self, __other: #right) { #body });
        impls.extend(implement(generics, quote!(#ops::#assigning<#right>), owned.clone(), items));
        for (left, result) in operands(quote!(self)) {
            let items = quote! {
                type Output = #owned;

                #[inline]
                #[track_caller]
                fn #method(self, __other: #right) -> #owned {
                    let mut __result = #result;
                    #ops::#assigning::#assign(&mut __result, __other);
                    __result
                }
            };
            impls.extend(implement(generics, quote!(#ops::#operator<#right>), left, items));
        }
    }
    for (ty, _) in operands(TokenStream::new()) {
        let negate = quote!(type Output = #owned; #[inline] fn neg(self) -> #owned { self * -1.0_f64 });
        impls.extend(implement(&side.generics, quote!(#ops::Neg), ty.clone(), negate));
        // With `f32` on the left as well, rustc could not infer the type of `0.5 * tangent`.
        let scale = quote!(type Output = #owned; #[inline] fn mul(self, __other: #ty) -> #owned { __other * self });
        impls.extend(implement(&side.generics, quote!(#ops::Mul<#ty>), quote!(f64), scale));
    }
    impls
}
