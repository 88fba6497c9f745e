//! The derivatives of other crates' types, in every mode.

#[macro_use]
mod oracle;

mod complex;
mod glam;
mod nalgebra;
mod ndarray;
mod pytorch;
