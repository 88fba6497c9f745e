//! The names of the hidden items through which callers find a function's derivatives.

use proc_macro2::Ident;
use quote::format_ident;

/// The method whose result names the sweeps of the method `name`, and says how it takes `self`.
pub fn resolver(name: &str) -> Ident {
    format_ident!("__paladium_method_{name}")
}

/// The method that hands over the receiver of the method `name`.
pub fn taker(name: &str) -> Ident {
    format_ident!("__paladium_receiver_{name}")
}

/// The method whose result is the sweeps of the function `name`, for a call by its path.
pub fn path_resolver(name: &str) -> Ident {
    format_ident!("__paladium_path_{name}")
}

/// The method of a trait that is one `part` of the contract of its method `name`.
pub fn of_trait(part: &str, name: &str) -> Ident {
    format_ident!("__paladium_{part}_{name}")
}

/// The public calls that a differentiable function can make.
pub const NESTED: [&str; 3] = ["grad", "value_and_grad", "jvp"];

/// The constant beside one of those that holds its sweeps.
pub fn nested(call: &str) -> Ident {
    format_ident!("__paladium_nested_{call}")
}

/// The item that plays `part` for the function that `stem` names.
pub fn item(part: &str, stem: &str) -> Ident {
    format_ident!("__paladium_{part}_of_{stem}")
}

/// For a function that returns a closure, the function that computes what that captures.
pub const CAPTURES: &str = "__paladium_captures";

/// The function that runs that closure.
pub const CALL: &str = "__paladium_call";

/// What stands for `Self` outside its trait.
pub fn this() -> Ident {
    format_ident!("Implementor")
}

/// For a function that takes the gradient of a closure parameter, its twin.
pub const SLOPED: &str = "__paladium_sloped";

/// The parameter of that twin that gives the gradient of `closure`.
pub fn slope(closure: &Ident) -> Ident {
    format_ident!("__paladium_slope_of_{}", closure, span = closure.span())
}
