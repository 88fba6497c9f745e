//! Calls between differentiable functions, and to the libraries that Paladium knows.

mod arguments;
mod iterators;
mod libraries;
mod paths;
