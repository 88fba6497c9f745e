//! Hands a model's residuals and Jacobian to the `levenberg-marquardt` crate.

use levenberg_marquardt::{LeastSquaresProblem, LevenbergMarquardt};
use nalgebra::{DMatrix, DVector, Dyn, Owned};

use crate::dataset::Dataset;
use crate::models::Model;

/// Where the solver stopped.
pub struct Fit {
    pub parameters: Vec<f64>,
    /// The parameters' standard deviations, which are NaN if the Jacobian is singular.
    pub deviations: Vec<f64>,
    /// How often the residuals were computed.
    pub evaluations: usize,
}

struct Regression<'a> {
    model: &'a Model,
    dataset: &'a Dataset,
    parameters: DVector<f64>,
}

impl LeastSquaresProblem<f64, Dyn, Dyn> for Regression<'_> {
    type ResidualStorage = Owned<f64, Dyn>;
    type JacobianStorage = Owned<f64, Dyn, Dyn>;
    type ParameterStorage = Owned<f64, Dyn>;

    fn set_params(&mut self, parameters: &DVector<f64>) {
        self.parameters.copy_from(parameters);
    }

    fn params(&self) -> DVector<f64> {
        self.parameters.clone()
    }

    fn residuals(&self) -> Option<DVector<f64>> {
        Some(self.model.residuals(self.parameters.as_slice(), self.dataset).into())
    }

    fn jacobian(&self) -> Option<DMatrix<f64>> {
        let jacobian = (self.model.jacobian)(self.parameters.as_slice(), &self.dataset.predictors);
        Some(DMatrix::from_row_slice(jacobian.rows(), jacobian.cols(), jacobian.as_slice()))
    }
}

impl Regression<'_> {
    /// The roots of the diagonal of s² (JᵀJ)⁻¹. That inverse is R⁻¹R⁻ᵀ for J = QR, which does not square J's condition.
    fn deviations(&self) -> Option<Vec<f64>> {
        let jacobian = self.jacobian()?;
        let (observations, parameters) = jacobian.shape();
        let s = self.residuals()?.norm() / ((observations - parameters) as f64).sqrt();
        let inverse = jacobian.qr().r().solve_upper_triangular(&DMatrix::identity(parameters, parameters))?;
        Some(inverse.row_iter().map(|row| s * row.norm()).collect())
    }
}

/// Fits `model` to `dataset`. Every problem gets the same settings.
pub fn least_squares(model: &Model, dataset: &Dataset, start: &[f64]) -> Fit {
    // The default bound of 100 lets the first step from BoxBOD's far start land where its exponential is flat.
    let solver = LevenbergMarquardt::new().with_tol(f64::EPSILON).with_stepbound(10.0).with_patience(1000);
    let (fitted, report) = solver.minimize(Regression { model, dataset, parameters: start.to_vec().into() });
    Fit {
        parameters: fitted.parameters.as_slice().to_vec(),
        deviations: fitted.deviations().unwrap_or_else(|| vec![f64::NAN; start.len()]),
        evaluations: report.number_of_evaluations,
    }
}

#[cfg(test)]
mod tests {
    use super::least_squares;
    use crate::dataset::Dataset;
    use crate::dataset::tests::SAMPLE;
    use crate::digits;
    use crate::models::Model;

    #[test]
    fn exact_data_give_back_their_parameters() {
        let dataset = Dataset::parse(SAMPLE).unwrap();
        for start in &dataset.starts {
            let fit = least_squares(Model::of(&dataset).unwrap(), &dataset, start);
            assert_eq!(digits(&fit.parameters, &[2.0, 2.0]), 11.0);
        }
    }

    /// With two values of `x`, the curve goes through both means, and `b1` is the mean at 1.
    #[test]
    fn the_deviation_of_a_mean() {
        let dataset = Dataset {
            predictors: [1.0, 1.0, 2.0, 2.0].map(|x| vec![x]).into(),
            responses: vec![1.0, 3.0, 7.0, 9.0],
            ..Dataset::parse(SAMPLE).unwrap()
        };
        let fit = least_squares(Model::of(&dataset).unwrap(), &dataset, &[1.0, 1.0]);
        assert!(digits(&fit.deviations[..1], &[1.0]) > 7.0, "{:?}", fit.deviations);
    }
}
