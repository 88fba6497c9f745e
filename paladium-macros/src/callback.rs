//! What a signature says of the closures that a function takes and returns.

use paladium_ir::Mutability;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Type, TypeParamBound, parse_quote};

use crate::generics::{bounds_of, trait_path};
use crate::written::{self, Written, is_one_of};

/// The signature of a closure.
#[derive(Clone)]
pub struct Callback {
    pub inputs: Vec<Type>,
    pub output: Type,
    /// Whether it is `FnMut`.
    pub is_mutable: bool,
    /// The function pointer or the `Box` that the user wrote, if it is one.
    pub written: Option<Box<Type>>,
}

impl Callback {
    /// The signature of `ty`, if it is a closure or a reference to one.
    pub fn of(ty: &Type, generics: &syn::Generics) -> Option<Callback> {
        match Written::of(written::referent(ty)) {
            Written::Other(Type::ImplTrait(syn::TypeImplTrait { bounds, .. }))
            | Written::Other(Type::TraitObject(syn::TypeTraitObject { bounds, .. })) => {
                Self::bounded_by(bounds.iter().collect())
            }
            Written::Other(Type::BareFn(pointer)) if pointer.unsafety.is_none() => {
                let inputs = pointer.inputs.iter().map(|input| input.ty.clone()).collect();
                Some(Callback {
                    inputs,
                    output: result(&pointer.output),
                    is_mutable: false,
                    written: Some(Box::new(pointer.clone().into())),
                })
            }
            Written::Other(ty) => Self::bounded_by(bounds_of(generics, ty)),
            _ => None,
        }
    }

    /// The signature of the closure that a function returns, bare or in a `Box`.
    pub fn returned(signature: &syn::Signature) -> Option<Callback> {
        let output = result(&signature.output);
        Self::of(boxed(&output).unwrap_or(&output), &Default::default()).filter(|returned| returned.written.is_none())
    }

    fn bounded_by(bounds: Vec<&TypeParamBound>) -> Option<Callback> {
        let mut traits = bounds.into_iter().filter_map(trait_path).filter_map(|path| path.segments.last());
        let pointer = traits.clone().find(|last| last.ident == "Pointer");
        let written =
            pointer.and_then(|pointer| written::type_arguments(&pointer.arguments).pop()).cloned().map(Box::new);
        let function = traits.find(|last| is_one_of("Fn FnMut FnOnce", &last.ident.to_string()))?;
        let syn::PathArguments::Parenthesized(signature) = &function.arguments else { return None };
        let (inputs, output) = (signature.inputs.iter().cloned().collect(), result(&signature.output));
        Some(Callback { inputs, output, is_mutable: function.ident == "FnMut", written })
    }

    /// Whether no derivative can come out of it.
    pub fn is_discrete(&self) -> bool {
        let is_output = |input: &Type| matches!(Written::of(input), Written::Ref(_, Mutability::Mutable));
        let writes = self.inputs.iter().any(|input| is_output(input) && !written::is_plainly_discrete(input));
        let keeps = self.is_mutable && !self.inputs.iter().all(written::is_plainly_discrete);
        written::is_plainly_discrete(&self.output) && !writes && !keeps
    }

    /// The function pointer with this signature.
    pub fn pointer(&self) -> TokenStream {
        let Callback { inputs, output, .. } = self;
        quote!(fn(#(#inputs),*) -> #output)
    }

    /// The signature as it can be written in any module, with `_` for the types that have paths.
    fn portable(&self) -> TokenStream {
        let (inputs, output) = (self.inputs.iter().map(portable).collect(), portable(&self.output));
        let (lent, pointer) =
            (self.is_mutable.then(|| quote!(&mut)), Callback { inputs, output, written: None, ..*self }.pointer());
        quote!(#lent #pointer)
    }
}

/// What `ty` holds, if it is a `Box`.
fn boxed(ty: &Type) -> Option<&Type> {
    written::last_segment(ty).filter(|(name, _)| name == "Box").and_then(|(_, mut parts)| parts.pop())
}

fn result(output: &syn::ReturnType) -> Type {
    match output {
        syn::ReturnType::Default => parse_quote!(()),
        syn::ReturnType::Type(_, ty) => (**ty).clone(),
    }
}

fn portable(ty: &Type) -> Type {
    let around = |part: &Type, build: &dyn Fn(Type) -> Type| build(portable(part));
    match Written::of(ty) {
        Written::Float(_) | Written::Int(_) | Written::Bool => ty.clone(),
        Written::Vec(item) => around(item, &|item| parse_quote!(Vec<#item>)),
        Written::Slice(item) => around(item, &|item| parse_quote!([#item])),
        Written::Array(item, len @ syn::Expr::Lit(_)) => around(item, &|item| parse_quote!([#item; #len])),
        Written::Array(item, _) => around(item, &|item| parse_quote!([#item; _])),
        Written::Ref(target, Mutability::Shared) => around(target, &|target| parse_quote!(&#target)),
        Written::Ref(target, Mutability::Mutable) => around(target, &|target| parse_quote!(&mut #target)),
        Written::Tuple(parts) => {
            let parts = parts.into_iter().map(portable);
            parse_quote!((#(#parts,)*))
        }
        Written::Maybe(..) | Written::Inferred | Written::Other(_) => parse_quote!(_),
    }
}

/// What a function that takes or returns closures tells its callers.
#[derive(Clone)]
pub struct Shape {
    /// For each parameter, its signature if it is a closure.
    pub parameters: Vec<Option<Callback>>,
    pub returned: Option<Callback>,
    /// The positions of the closures whose gradients it takes.
    pub slopes: Vec<usize>,
}

impl Shape {
    /// The shape of a function that takes the gradients of the parameters at `slopes`, unless it has no closures.
    pub fn of(signature: &syn::Signature, slopes: Vec<usize>) -> Option<Shape> {
        let parameter = |(position, input): (usize, &syn::FnArg)| match input {
            syn::FnArg::Typed(input) => Callback::of(&input.ty, &signature.generics).filter(|closure| {
                closure.written.is_none() || !matches!(*input.ty, Type::BareFn(_)) || slopes.contains(&position)
            }),
            syn::FnArg::Receiver(_) => None,
        };
        let parameters = signature.inputs.iter().enumerate().map(parameter).collect();
        let shape = Shape { parameters, returned: Callback::returned(signature), slopes };
        (shape.returned.is_some() || shape.parameters.iter().any(Option::is_some)).then_some(shape)
    }

    /// The signature of the parameter at `position`, if the function takes its gradient.
    pub fn sloped(&self, position: usize) -> Option<&Callback> {
        self.parameters.get(position)?.as_ref().filter(|_| self.slopes.contains(&position))
    }

    /// A function pointer with `_` for whatever is no closure, as in `fn(fn(f64) -> f64, _) -> _`. An `FnMut` has
    /// `&mut` in front, and a closure whose gradient is taken has `&`.
    pub fn to_text(&self) -> String {
        let part = |closure: &Option<Callback>| closure.as_ref().map_or(quote!(_), Callback::portable);
        let parameters = self.parameters.iter().enumerate().map(|(position, closure)| {
            let (mark, part) = (self.slopes.contains(&position).then(|| quote!(&)), part(closure));
            quote!(#mark #part)
        });
        let returned = part(&self.returned);
        quote!(fn(#(#parameters),*) -> #returned).to_string()
    }

    pub fn from_text(text: &str) -> Option<Shape> {
        let none = syn::Generics::default();
        let Callback { inputs, output, .. } = Callback::of(&syn::parse_str(text).ok()?, &none)?;
        let is_marked = |ty: &Type, mark| matches!(Written::of(ty), Written::Ref(_, found) if found == mark);
        let part =
            |ty: &Type| Some(Callback { is_mutable: is_marked(ty, Mutability::Mutable), ..Callback::of(ty, &none)? });
        let slopes = (0..inputs.len()).filter(|&position| is_marked(&inputs[position], Mutability::Shared)).collect();
        Some(Shape { parameters: inputs.iter().map(part).collect(), returned: part(&output), slopes })
    }
}

/// Lets each function pointer or boxed closure that `function` calls be any closure in its derivatives, which can then be passed one
/// that has a derivative. One that the body uses in any other way stays as it is.
pub fn open_pointers(function: &mut syn::ItemFn, rt: &TokenStream) {
    struct Uses<'a> {
        name: &'a syn::Ident,
        called: usize,
        passed: usize,
    }
    impl syn::visit::Visit<'_> for Uses<'_> {
        fn visit_expr_call(&mut self, call: &syn::ExprCall) {
            let is_named = |expr: &&syn::Expr| matches!(expr, syn::Expr::Path(path) if path.path.is_ident(self.name));
            self.called += usize::from(is_named(&&*call.func));
            self.passed += call.args.iter().filter(is_named).count();
            syn::visit::visit_expr_call(self, call);
        }
    }
    let words = crate::host::words(&function.block);
    for input in &mut function.sig.inputs {
        let syn::FnArg::Typed(syn::PatType { pat, ty, .. }) = input else { continue };
        let syn::Pat::Ident(binding) = &**pat else { continue };
        let closure = Callback::of(boxed(ty).unwrap_or(ty), &Default::default());
        let Some(Callback { inputs, output, .. }) = closure.filter(|closure| !closure.is_discrete()) else { continue };
        let bounds = match (Written::of(ty), boxed(ty)) {
            (Written::Other(Type::BareFn(_)), _) => {
                quote!(::core::ops::Fn(#(#inputs),*) -> #output + ::core::marker::Copy)
            }
            (_, Some(Type::TraitObject(object))) if !inputs.iter().all(written::is_plainly_discrete) => {
                let function = object.bounds.iter().find(|&bound| written::is_function([bound]));
                quote!(#function)
            }
            _ => continue,
        };
        let mut uses = Uses { name: &binding.ident, called: 0, passed: 0 };
        syn::visit::visit_block(&mut uses, &function.block);
        if uses.called > 0 && uses.called + uses.passed == words.iter().filter(|word| binding.ident == word).count() {
            **ty = parse_quote!(impl #bounds + #rt::Pointer<#ty>);
        }
    }
}
