//! Paladium's procedural macros. Use them through the `paladium` crate.

#[cfg(test)]
mod any_input;
mod callback;
mod census;
mod checkpoint;
mod configure;
mod derive;

mod emit;
mod expr;
mod generics;
mod grad;
mod hidden;
mod host;
mod item;
mod limits;
mod lower;
mod options;
mod rows;
mod rule;
mod siblings;
mod signature;
mod template;
#[cfg(test)]
mod tests;
mod written;

/// Whether the runtime has `std`, and so GPUs and thread-locals.
const HAS_STD: bool = cfg!(feature = "std");

/// Whether to inline, merge loops and make lanes, which would only slow down a debug build and its compiling. This crate
/// is built in the user's profile.
const OPTIMISES: bool = !cfg!(debug_assertions);

/// Gives a function its derivatives, as plain code generated at compile time.
///
/// The function stays as it is written. Beside it stands a type of the same name, with the calls `grad`,
/// `value_and_grad`, `value_and_grad_into`, `trace`, `vjp`, `pullback`, `jvp`, `jacobian`, `jacobian_into`, `hvp` and
/// `hessian`.
///
/// | option | meaning |
/// |---|---|
/// | `wrt(a, b)` | the parameters to differentiate in; without it, all that may hold floats |
/// | `aux` | the result is `(loss, extra)`, and only `loss` is differentiated |
/// | `vjp = path`, `jvp = path` | rules, in place of reading the body; `docs/rules.md` has every form |
/// | `forward = path`, `backward = path` | a rule that saves what it chooses, and is told which gradients are wanted |
/// | `elementwise = slope` | the rule of a function that maps each float by itself |
/// | `linear = transpose` | the rule of a linear function |
/// | `finite_differences` | an estimate, from calling the function again |
/// | `explain` | a warning under each loop says how it is differentiated |
/// | `takes_grad(f)` | the closure parameter `f` is passed on to a function that takes its gradient |
/// | `gpu` | code that the macro can see no GPU would run is a compile error |
/// | `name = Ident` | another name for the type, if a module has the function's |
/// | `crate = path` | where `paladium` is, if the dependency is renamed |
#[proc_macro_attribute]
pub fn differentiable(arguments: proc_macro::TokenStream, item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    item::expand(arguments.into(), checkpoint::disarm(item.into())).into()
}

/// Makes a differentiable function a kernel, which runs once for each of many items on a `Device`.
///
/// Its first parameter is the item's index, a `usize`. It takes the options of `#[differentiable]` and has all its
/// calls, and also `map`, `sum_and_grad`, `sum_and_grad_into` and `map_vjp`. `docs/kernels.md` has more.
#[proc_macro_attribute]
pub fn kernel(arguments: proc_macro::TokenStream, item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    item::expand_kernel(arguments.into(), item.into()).into()
}

/// Lets a struct or an enum carry derivatives, and declares its tangent type.
///
/// The tangent of `Line` is `LineTangent`, with the same visibility, variants and field names. A field of integers,
/// `bool`s or text has no derivative and is left out, and so is one marked `#[passive]`. `docs/types.md` has more.
///
/// | in `#[paladium(..)]` | on | meaning |
/// |---|---|---|
/// | `tangent = Ident` | the type | another name for the tangent |
/// | `bound(T: Trait, ..)` | the type | bounds to use in place of those inferred from the fields |
/// | `crate = path` | the type | where `paladium` is, if the dependency is renamed |
/// | `boxed` | a field | keeps the field's tangent in a `Box`, for types that contain each other |
#[proc_macro_derive(Differentiable, attributes(passive, paladium))]
pub fn derive_differentiable(item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    derive::expand(item.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// The first token of `input`, which is the `$crate` of the macro that users call, and the rest.
fn split_crate(input: proc_macro::TokenStream) -> (proc_macro2::TokenStream, proc_macro2::TokenStream) {
    let mut tokens = proc_macro2::TokenStream::from(input).into_iter();
    (tokens.next().into_iter().collect(), tokens.collect())
}

/// What `paladium::expr!` expands to.
#[doc(hidden)]
#[proc_macro]
pub fn expr(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let (krate, block) = split_crate(input);
    expr::expand(&krate, block).into()
}

/// What `paladium::grad!` expands to.
#[doc(hidden)]
#[proc_macro]
pub fn grad(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let (krate, invocation) = split_crate(input);
    grad::expand(&krate, invocation).into()
}

/// Goes on with an expansion of `#[differentiable]` that has had a question answered.
#[doc(hidden)]
#[proc_macro]
pub fn resume(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    syn::parse(input).map_or_else(syn::Error::into_compile_error, item::Expansion::resume).into()
}

/// A closure argument in a plain body, whose callee has answered.
#[doc(hidden)]
#[proc_macro]
pub fn argument(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    syn::parse(input).map_or_else(syn::Error::into_compile_error, item::Argument::expand).into()
}

/// The rule table, as types.
#[doc(hidden)]
#[proc_macro]
pub fn rows(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    rows::expand().into()
}
