//! The rule table as Rust, for floats that a caller could not tell from a type of the user's.

use paladium_ir::rules::{Prim, Term};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::hidden;

const OPERATORS: [Prim; 6] = [Prim::Add, Prim::Sub, Prim::Mul, Prim::Div, Prim::Rem, Prim::Neg];

/// `term` in the arguments `args` and the `result`. Those that it reads are noted in `reads`.
fn term(of: &Term, reads: &mut [bool; 4]) -> TokenStream {
    match of {
        Term::Arg(at) => {
            reads[*at] = true;
            let at = syn::Index::from(*at);
            quote!(args.#at)
        }
        Term::Result => {
            reads[3] = true;
            quote!(result)
        }
        Term::Const(value) => quote!(lit::<T>(#value)),
        Term::Apply(prim, terms) => {
            let (name, terms) = (format_ident!("{}", prim.name()), terms.iter().map(|inner| term(inner, reads)));
            quote!(prim::#name::<T>(#(#terms),*))
        }
        Term::ToFloat(inner) => {
            let inner = term(inner, reads);
            quote!(lit::<T>(f64::from(#inner)))
        }
        Term::Pred(inner) => {
            let inner = term(inner, reads);
            quote!(#inner.saturating_sub(1))
        }
    }
}

fn row(prim: Prim) -> TokenStream {
    let (name, mut reads) = (format_ident!("{}", prim.name()), [false; 4]);
    let is_float = |at: usize| at < prim.arity() && !prim.takes_integer(at);
    let [second, third] = [1, 2].map(|at| {
        if is_float(at) {
            quote!(T)
        } else if at < prim.arity() {
            quote!(i32)
        } else {
            quote!(())
        }
    });
    let partials = [0, 1, 2].map(|at| match is_float(at).then(|| prim.partial(at)) {
        None => quote!(()),
        Some(None) => quote!(empty()),
        Some(Some(Term::Const(value))) => quote!(factor * lit::<T>(#value)),
        Some(Some(partial)) => {
            let partial = term(&partial, &mut reads);
            quote!(mode.chain(factor, #partial))
        }
    });
    quote! {
        pub enum #name {}

        impl<T: Scalar> Row<T> for #name {
            type Second = #second;
            type Third = #third;
            const READS: [bool; 4] = [#(#reads),*];

            #[inline(always)]
            fn partials(mode: impl Mode, args: Arguments<Self, T>, result: T, factor: T) -> <Arguments<Self, T> as Differentiable>::Tangent {
                (#(#partials),*)
            }
        }
    }
}

/// A type for each row that is an operator or a method, and the resolvers of those methods. The runtime's items must be
/// in scope.
pub fn expand() -> TokenStream {
    let methods: Vec<Prim> =
        Prim::ALL.iter().copied().filter(|prim| Prim::from_method(prim.name()).is_some()).collect();
    let rows = OPERATORS.iter().chain(methods.iter().filter(|prim| !OPERATORS.contains(prim))).map(|&prim| row(prim));
    let resolvers = methods.iter().map(|prim| {
        let (resolver, row, arity) = (hidden::resolver(prim.name()), format_ident!("{}", prim.name()), prim.arity());
        quote!(fn #resolver(&self) -> Method<ByValue, Self, RowMethod<#row, #arity>> { Callee::NEW })
    });
    quote! {
        #(#rows)*

        pub trait FloatMethods: Scalar { #(#resolvers)* }

        impl<T: Scalar> FloatMethods for T {}
    }
}
