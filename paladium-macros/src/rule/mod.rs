//! Custom rules: the call contract for a function whose body is not read.
//!
//! `form` reads the options, `call` calls the user's rule, `argument` copies and saves what it needs, and `sweeps` puts
//! these together. `dots` adds forward mode and second order.

mod argument;
mod call;
mod dots;
mod form;
mod sweeps;

use proc_macro2::Ident;

use crate::emit::{Bodies, Interface};
use argument::Argument;
pub use form::Rules;

/// A function with custom rules, while its sweeps are written.
struct Writer<'a> {
    interface: &'a Interface<'a>,
    rules: &'a Rules,
    arguments: Vec<Argument<'a>>,
}

impl Rules {
    /// The bodies of the contract's functions, in which the arguments have these `names`.
    pub fn bodies(&self, interface: &Interface, names: &[Ident]) -> Bodies {
        let arguments = names.iter().enumerate().map(|(at, name)| Argument::new(interface, at, name.clone())).collect();
        Writer { interface, rules: self, arguments }.bodies()
    }
}
