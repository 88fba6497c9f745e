//! The part of the random tests that each program is linked with. It does not depend on Paladium.

pub mod judge;
pub mod seed;
