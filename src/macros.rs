//! The macros that are called like functions. Each passes on the path of this crate, which may have been renamed.

/// Mathematics with named variables, differentiated at compile time.
///
/// A `let` that uses no earlier `let` of the block declares a variable. `**` is a power. The result
/// is an `Expr`, with `eval`, `backward`, `trace` and `graph`. `docs/expr.md` has the whole syntax.
#[cfg(feature = "std")]
#[macro_export]
macro_rules! expr {
    ($($input:tt)*) => { $crate::__private::expr!($crate $($input)*) };
}

/// The gradient of a closure at a point: `grad!(|x: f64| x * x * a, at)`.
///
/// The closure is written in place, with one parameter whose type is written. What it captures is constant for this
/// gradient, but not for that of a `#[differentiable]` function around it. Inside such a function, it may also be named:
/// a closure parameter, a closure in a `let`, or a differentiable function. `docs/forward.md` has more.
#[macro_export]
macro_rules! grad {
    ($($input:tt)*) => { $crate::__private::grad!($crate $($input)*) };
}
