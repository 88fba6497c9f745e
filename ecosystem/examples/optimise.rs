//! Minimises Rosenbrock's function with `argmin`: by L-BFGS, and by Newton's method.

use argmin::core::{Error, Executor, State};
use argmin::solver::{linesearch::MoreThuenteLineSearch, newton::Newton, quasinewton::LBFGS};
use paladium::{argmin::problem, differentiable};

#[differentiable(wrt(x))]
fn rosenbrock(x: &[f64], steepness: f64) -> f64 {
    x.windows(2).map(|pair| steepness * (pair[1] - pair[0] * pair[0]).powi(2) + (1.0 - pair[0]).powi(2)).sum()
}

fn main() -> Result<(), Error> {
    let (problem, start) = (problem!(rosenbrock(_, 100.0)), vec![-1.2, 1.0]);

    let lbfgs = LBFGS::new(MoreThuenteLineSearch::new(), 7);
    let state = Executor::new(problem, lbfgs).configure(|state| state.param(start.clone()).max_iters(100)).run()?.state;
    report("L-BFGS", state.get_iter(), state.get_best_param());

    let state =
        Executor::new(problem, Newton::<f64>::new()).configure(|state| state.param(start).max_iters(7)).run()?.state;
    report("Newton", state.get_iter(), state.get_param());
    Ok(())
}

fn report(method: &str, steps: u64, x: Option<&Vec<f64>>) {
    let x = x.expect("the solver was given a start");
    println!("{method}: {x:.6?} after {steps} steps");
    assert!(x.iter().all(|x| (x - 1.0).abs() < 1e-6), "the minimum is at ones");
}
