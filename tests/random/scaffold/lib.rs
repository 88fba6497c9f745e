//! What each of the two sources of a program imports, and the `main` that compares them.

pub mod subject {
    pub use paladium::{math::relu, prelude::*};
    include!("subject.rs");
}

pub mod oracle {
    pub use random::judge::jet::{Jet as f64, lit, relu, stop_gradient};
    pub use random::update;
    include!("oracle.rs");
}

#[macro_export]
macro_rules! compare {
    ($($call:ident)*) => {
        mod oracle;
        mod subject;

        fn main() -> std::process::ExitCode {
            use random::judge::{Call, judge};
            use subject::f;
            judge(|p| $crate::at!(f, p), |p| $crate::at!(oracle::f, p), &[$((stringify!($call), $crate::call!($call))),*])
        }
    };
}

#[macro_export]
macro_rules! call {
    (value_and_grad) => {
        Call::Reverse(|p| $crate::at!(f::value_and_grad, p))
    };
    (pullback) => {
        Call::Reverse(|p| {
            let (value, pullback) = $crate::at!(f::pullback, p);
            (value, pullback(1.0))
        })
    };
    (jvp) => {
        Call::Forward(|p, d| $crate::at!(f::jvp, p, (&d.0, &d.1, d.2, d.3)))
    };
    (hvp) => {
        Call::Second(|p, d| $crate::at!(f::hvp, p, (&d.0, &d.1, d.2, d.3)))
    };
}

#[macro_export]
macro_rules! at {
    ($f:path, $p:ident $(, $direction:expr)?) => {
        $f(&$p.active.0, &$p.active.1, $p.active.2, $p.active.3, &$p.data, &$p.rows, $p.k $(, $direction)?)
    };
}
