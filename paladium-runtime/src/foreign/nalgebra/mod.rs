//! `nalgebra`'s matrices, decompositions and transformations.

mod decompositions;
mod geometry;
mod matrix;
mod shape;
mod substitution;
mod transformations;
mod types;

pub use geometry::IsometryTangent;
