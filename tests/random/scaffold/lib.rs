//! What each of the two sources of a program imports, and the `main` that compares them.

pub mod double {
    pub use paladium::math::{logsumexp, relu, sigmoid};
    pub use paladium::prelude::*;
    include!("double.rs");
}

pub mod single {
    pub use paladium::math::{logsumexp, relu, sigmoid};
    pub use paladium::prelude::*;
    include!("single.rs");
}

pub mod oracle {
    pub use random::judge::jet::{Jet as f64, Jet as T, lit, logsumexp, relu, sigmoid, stop_gradient};
    pub use random::update;
    include!("oracle.rs");
}

/// Runs the program whose position is the argument.
#[macro_export]
macro_rules! main {
    ($($program:ident = $path:literal)*) => {
        $(#[path = $path] mod $program;)*

        fn main() -> std::process::ExitCode {
            [$($program::main),*][std::env::args().nth(1).unwrap().parse::<usize>().unwrap()]()
        }
    };
}

#[macro_export]
macro_rules! compare {
    ($dialect:ident $name:ident: $($call:ident)*) => {
        mod oracle;
        mod subject;

        pub fn main() -> std::process::ExitCode {
            use random::judge::{Call, Subject};
            use subject::$name as f;
            Subject {
                plain: |p| $crate::value!($dialect, f, p),
                oracle: |p| $crate::value!($dialect, oracle::$name, p),
                calls: &[$((stringify!($call), $crate::call!($call))),*],
            }
            .judge()
        }
    };
}

#[macro_export]
macro_rules! value {
    (Kernel, $f:path, $p:ident) => {
        (0..=$p.k).map(|k| $f(k, &$p.active.0, &$p.active.1, $p.active.2, $p.active.3, &$p.data, &$p.table())).sum()
    };
    ($dialect:ident, $f:path, $p:ident) => {
        $crate::at!($f, $p)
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
    ($device:ident) => {
        Call::Kernel(|p| {
            let (x, w, a, b) = &p.active;
            f::sum_and_grad($crate::devices::$device(), p.k + 1, x, w, *a, *b, &p.data, &p.table())
                .unwrap_or_else($crate::devices::give_up)
        })
    };
}

#[macro_export]
macro_rules! at {
    ($f:path, $p:ident $(, $direction:expr)?) => {
        $f(&$p.active.0, &$p.active.1, $p.active.2, $p.active.3, &$p.data, &$p.rows, $p.k $(, $direction)?)
    };
}

/// Each is opened once, so that it keeps what it has compiled.
pub mod devices {
    macro_rules! device {
        ($feature:literal $name:ident $($unwrap:tt)*) => {
            #[cfg(feature = $feature)]
            pub fn $name() -> &'static paladium::Device {
                static DEVICE: std::sync::OnceLock<paladium::Device> = std::sync::OnceLock::new();
                DEVICE.get_or_init(|| paladium::Device::$name() $($unwrap)*)
            }
        };
    }

    /// Ends the program. A refusal is no fault.
    pub fn give_up<T>(error: paladium::Error) -> T {
        assert_eq!(error.kind(), paladium::ErrorKind::Unsupported, "{error}");
        println!("{}: {error}", random::judge::REFUSED);
        std::process::exit(1)
    }

    device!("cpu" cpu);
    device!("wgpu" wgpu.unwrap());
    device!("cuda" cuda.unwrap());
}
