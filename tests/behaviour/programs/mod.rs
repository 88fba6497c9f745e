//! Whole programs from unlike fields, written with no thought of differentiation.

mod finance;
mod geometry;
mod learning;
mod linear_algebra;
mod physics;
