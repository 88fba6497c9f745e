//! Float types, conversions, generics, and every operator and method of `std`.

mod generics;
mod operations;
mod types;
