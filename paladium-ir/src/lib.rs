//! Paladium's intermediate representation, its rule table and the transforms on them.
//!
//! This crate is an implementation detail of `paladium`, with no stable interface.

mod access;
mod activity;
mod explain;
mod expr;
mod forward;
mod function;
pub mod lanes;
mod partial;
pub mod picture;
mod print;
pub mod reshape;
mod reverse;
pub mod rules;
mod simplify;
mod stmt;
mod tune;
mod types;

pub use access::{Access, Use, use_counts};
pub use explain::{Explanation, explain};
pub use expr::{Atom, Comparison, Effect, Expr, Foreign, Input, IntOp, Place, Shape, Step};
pub use forward::{DottedSweep, DottedSweeps, Spread};
pub use function::{Function, Param, Snippet, TangentInfo, Var, VarInfo, Vars};
pub use print::Listing;
pub use reverse::{Companions, Conditions, Fate, LoopId, Sweeps, reverse, reverse_with_dots, reverse_without_heap};
pub use simplify::share;
pub use stmt::{
    Arg, Block, Call, Closure, Dotted, Exit, For, Label, Sign, Stmt, Sweep, TapeOp, breaks_to, contains, diverges, size,
};
pub use types::{Kind, Mutability, Name, Storage, Ty, Types, Wrapper};
