//! Arrays, slices, `Vec` and tuples.

mod arrays;
mod references;
mod slices;
mod vectors;
