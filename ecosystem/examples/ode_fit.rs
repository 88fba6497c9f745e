//! Fits the rates of a predator-prey model to samples of it. `diffsol` integrates the model and its adjoint.

use argmin::core::{CostFunction, Error, Executor, Gradient, State};
use argmin::solver::{linesearch::MoreThuenteLineSearch, quasinewton::LBFGS};
use diffsol::{AdjointOdeSolverMethod, NalgebraLU, NalgebraMat, OdeBuilder, OdeEquationsImplicitAdjoint};
use diffsol::{NalgebraContext, NalgebraVec, OdeSolverMethod, OdeSolverProblem, OdeSolverState, Scale, Vector};
use paladium::differentiable;

type Matrix = NalgebraMat<f64>;

const TIMES: [f64; 6] = [0.5, 1.0, 1.5, 2.0, 2.5, 3.0];
const COUNT: f64 = 2.0 * TIMES.len() as f64;

/// The rates of change of prey and predators. The parameters are logarithms, so that any value of them will do.
#[differentiable]
fn growth(x: &[f64], p: &[f64]) -> [f64; 2] {
    let meetings = p[1].exp() * x[0] * x[1];
    [p[0].exp() * x[0] - meetings, meetings - p[2].exp() * x[1]]
}

/// `diffsol`'s adjoint closures expect the negative of the vector-Jacobian product.
fn negated_vjp(x: &[f64], p: &[f64], v: &[f64]) -> (Vec<f64>, Vec<f64>) {
    growth::vjp(x, p, [-v[0], -v[1]]).1
}

/// Stands for the type of the equations, which has closures in it.
trait Equations: OdeEquationsImplicitAdjoint<M = Matrix, V = NalgebraVec<f64>, T = f64, C = NalgebraContext> {}

impl<E: OdeEquationsImplicitAdjoint<M = Matrix, V = NalgebraVec<f64>, T = f64, C = NalgebraContext>> Equations for E {}

fn model(p: &[f64]) -> Result<OdeSolverProblem<impl Equations + use<>>, Error> {
    let builder = OdeBuilder::<Matrix>::new().p(p.to_vec()).rtol(1e-9).atol([1e-9]).rhs_adjoint_implicit(
        |x, p, _, out| out.copy_from_slice(&growth(x, p)),
        |x, p, _, v, out| out.copy_from_slice(&growth::jvp(x, p, (v, &[0.0; 3])).1),
        |x, p, _, v, out| out.copy_from_slice(&negated_vjp(x, p, v).0),
        |x, p, _, v, out| out.copy_from_slice(&negated_vjp(x, p, v).1),
    );
    Ok(builder.init_adjoint(|_, _, x| x.fill(1.0), |_, _, _, out| out.fill(0.0), 2).build()?)
}

fn simulate(p: &[f64]) -> Result<Matrix, Error> {
    Ok(model(p)?.bdf::<NalgebraLU<f64>>()?.solve_dense(&TIMES)?.0)
}

/// Half the mean squared distance from these samples.
struct Misfit(Matrix);

impl CostFunction for Misfit {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, p: &Vec<f64>) -> Result<f64, Error> {
        let residuals = simulate(p)? - &self.0;
        Ok((0..TIMES.len()).map(|at| residuals[(0, at)].powi(2) + residuals[(1, at)].powi(2)).sum::<f64>()
            / (2.0 * COUNT))
    }
}

impl Gradient for Misfit {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, p: &Vec<f64>) -> Result<Vec<f64>, Error> {
        let model = model(p)?;
        let mut forward = model.bdf::<NalgebraLU<f64>>()?;
        let (checkpoints, samples, _) = forward.solve_dense_with_checkpointing(&TIMES, None)?;
        let backward = model.bdf_solver_adjoint::<NalgebraLU<f64>, _>(checkpoints, Some(forward), Some(1))?;
        let (state, _) =
            backward.solve_adjoint_backwards_pass(&TIMES, &[&((samples - &self.0) * Scale(1.0 / COUNT))])?;
        Ok(state.into_common().sg.clone_as_vec())
    }
}

fn main() -> Result<(), Error> {
    let truth = [1.5, 0.8, 1.2].map(f64::ln);
    let solver = LBFGS::new(MoreThuenteLineSearch::new(), 7).with_tolerance_grad(1e-6)?;
    let start = [1.4, 0.9, 1.1].map(f64::ln).to_vec();
    let state = Executor::new(Misfit(simulate(&truth)?), solver)
        .configure(|state| state.param(start).max_iters(50))
        .run()?
        .state;

    let fitted = state.get_best_param().expect("the solver was given a start");
    println!("rates: {:.4?} after {} steps", fitted.iter().map(|p| p.exp()).collect::<Vec<_>>(), state.get_iter());
    assert!(fitted.iter().zip(truth).all(|(fitted, truth)| (fitted - truth).abs() < 1e-3));
    Ok(())
}
