//! Side effects happen once and in order.

use std::cell::RefCell;
use std::fmt::Write as _;
use std::io::{BufRead, Write};
use std::sync::atomic::{AtomicUsize, Ordering};

use paladium::prelude::*;

#[test]
fn printing_and_asserting_on_active_values() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let y = x[0] * x[1];
        assert!(y.is_finite(), "y is {y}, from {:?}", &x[..2]);
        assert_eq!(x.len(), 6);
        assert_ne!(y, 0.0);
        debug_assert!(x.iter().all(|v| v.abs() < 10.0));
        println!("y = {y:.3}, sin y = {}", y.sin());
        eprintln!("{x:?} {total:>8.2}", total = x.iter().sum::<f64>());
        y * y
    }
    agrees!(f);
}

#[test]
fn dbg_passes_its_value_through() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        dbg!(x[0] * x[1]) * x[2]
    }
    agrees!(f);
}

#[test]
fn a_log_is_the_same_under_every_call() {
    #[differentiable(wrt(t))]
    fn term(t: f64, log: &mut String) -> f64 {
        write!(log, "term({t}) ").unwrap();
        t * t
    }

    #[differentiable(wrt(x))]
    fn f(x: &[f64], log: &mut String) -> f64 {
        log.push_str("start ");
        let mut total = 0.0;
        for &t in x {
            total += term(t, log);
            log.push_str(&format!("total={total} "));
        }
        term(total, log);
        log.push_str("end");
        total * total
    }
    let x = [1.0, 2.0];
    let mut logs = [const { String::new() }; 4];
    assert_eq!(f::grad(&x, &mut logs[0]), [20.0, 40.0]);
    assert_eq!(f::value_and_grad(&x, &mut logs[1]).0, 25.0);
    assert_eq!(f::vjp(&x, &mut logs[2], 0.0).1, [0.0, 0.0]);
    assert_eq!(f::pullback(&x, &mut logs[3]).1(1.0), [20.0, 40.0]);
    assert_eq!(logs, ["start term(1) total=1 term(2) total=5 term(5) end"; 4]);
}

#[test]
fn a_hidden_effect_in_a_summed_loop_happens_once() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    fn ticket() -> f64 {
        (CALLS.fetch_add(1, Ordering::Relaxed) + 1) as f64
    }

    #[differentiable]
    fn term(t: f64) -> f64 {
        t * ticket()
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x.iter().map(|&t| term(t)).sum::<f64>().powi(2)
    }
    assert_eq!(f::grad(&[1.0, 1.0, 1.0]), [12.0, 24.0, 36.0]);
    assert_eq!(CALLS.load(Ordering::Relaxed), 3);
}

#[test]
fn stages_of_a_chain_take_turns() {
    #[differentiable(wrt(x))]
    fn f(x: &[f64], log: &RefCell<String>) -> f64 {
        x.iter()
            .map(|t| {
                log.borrow_mut().push('m');
                t * t
            })
            .filter(|&t| {
                log.borrow_mut().push('f');
                t > 1.0
            })
            .take(2)
            .fold(1.0, |y, t| {
                log.borrow_mut().push('*');
                y * t
            })
    }
    let log = RefCell::default();
    assert_eq!(f::grad(&[2.0, 0.5, 3.0, 4.0], &log), [36.0, 0.0, 24.0, 0.0]);
    assert_eq!(log.into_inner(), "mf*mfmf*");
}

#[test]
fn guards_are_dropped_at_the_end_of_their_scope() {
    struct Guard<'a>(&'a RefCell<String>, char);
    impl Drop for Guard<'_> {
        fn drop(&mut self) {
            self.0.borrow_mut().push(self.1);
        }
    }

    #[differentiable(wrt(x))]
    fn f(x: f64, log: &RefCell<String>) -> f64 {
        let _outer = Guard(log, 'o');
        let mut y = x;
        {
            let _block = Guard(log, 'b');
            y *= x;
        }
        for _ in 0..2 {
            let _inner = Guard(log, 'i');
            y *= x;
            log.borrow_mut().push('-');
        }
        y
    }
    let log = RefCell::default();
    assert_eq!(f::grad(2.0, &log), 32.0);
    assert_eq!(log.into_inner(), "b-i-io");
}

#[test]
fn reading_and_writing_streams() {
    #[differentiable(wrt(w))]
    fn f(w: f64, input: impl BufRead, output: &mut dyn Write) -> std::io::Result<f64> {
        let mut loss = 0.0;
        for line in input.lines() {
            let target: f64 = line?.trim().parse().unwrap();
            loss += (w - target).powi(2);
            writeln!(output, "{loss}")?;
        }
        Ok(loss)
    }
    let mut output = Vec::new();
    assert_eq!(f::value_and_grad(3.0, &b"1\n2\n"[..], &mut output).unwrap(), (5.0, 6.0));
    assert_eq!(output, b"4\n5\n");
}

#[test]
fn a_derivative_taken_inside_passive_code() {
    #[differentiable]
    fn cube(t: f64) -> f64 {
        let mut y = 1.0;
        for _ in 0..3 {
            y *= t;
        }
        y
    }

    fn slope(k: u32) -> f64 {
        cube::grad(f64::from(k))
    }

    #[differentiable]
    fn f(x: f64) -> f64 {
        let mut y = 1.0;
        for k in 1..3 {
            y *= x * slope(k);
        }
        y
    }
    assert_eq!(f::value_and_grad(2.0), (144.0, 144.0));
}

#[test]
fn a_method_with_a_standard_name_may_change_its_receiver() {
    struct Ramp {
        level: f64,
    }

    impl Ramp {
        fn get(&mut self) -> f64 {
            self.level += 1.0;
            self.level
        }
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut ramp = Ramp { level: 1.0 };
        let before = x[0] * ramp.level;
        let during = x[1] * ramp.get();
        before * during + x[2] * ramp.level
    }
    agrees!(f);
}

#[test]
fn a_passive_call_has_the_effects_of_its_callee() {
    use paladium::__private::{Query, witness};

    static CALLS: AtomicUsize = AtomicUsize::new(0);

    #[derive(Clone, Copy, Differentiable)]
    struct Scale(f64);

    #[differentiable]
    impl Scale {
        fn new(by: f64) -> Scale {
            Scale(by)
        }

        fn counted(by: f64) -> Scale {
            CALLS.fetch_add(1, Ordering::Relaxed);
            Scale(by)
        }
    }
    fn plain(x: f64) -> f64 {
        CALLS.fetch_add(1, Ordering::Relaxed);
        x
    }
    #[differentiable]
    fn quiet(s: Scale) -> f64 {
        let other = Scale::new(2.0 * 1.5);
        (s.0 * s.0).sqrt() * other.0
    }
    #[differentiable]
    fn through_a_constructor(s: Scale) -> f64 {
        let other = Scale::counted(2.0 * 1.5);
        (s.0 * s.0).sqrt() * other.0
    }
    #[differentiable]
    fn through_an_argument(s: Scale) -> f64 {
        let other = Scale::new(plain(3.0));
        (s.0 * s.0).sqrt() * other.0
    }
    assert!(quiet::SWEEPS.is_repeatable(witness(), Query::effects(4)));
    // At zero, an attempt without guards would have to be repeated.
    let origin = Scale(0.0);
    assert_eq!(
        [quiet::grad(origin).0, through_a_constructor::grad(origin).0, through_an_argument::grad(origin).0],
        [0.0; 3]
    );
    assert_eq!(CALLS.load(Ordering::Relaxed), 2);
}
