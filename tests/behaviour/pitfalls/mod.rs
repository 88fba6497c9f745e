//! Small functions of the kinds that other differentiators have got wrong, each with its answer.

mod flow;
mod limits;
mod singularities;
