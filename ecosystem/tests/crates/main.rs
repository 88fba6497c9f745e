//! The derivatives of other crates' types, in every mode.

#[macro_use]
mod oracle;

mod building;
mod complex;
mod glam;
mod nalgebra;
mod namesakes;
mod ndarray;
mod products;
mod pytorch;
