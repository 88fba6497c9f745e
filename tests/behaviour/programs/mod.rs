//! Whole programs from unlike fields, written with no thought of differentiation.

mod astronomy;
mod audio;
mod biology;
mod chemistry;
mod finance;
mod geometry;
mod hydrology;
mod learning;
mod linear_algebra;
mod physics;
mod sequences;
