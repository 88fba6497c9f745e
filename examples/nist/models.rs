//! The models, and the choice of one by the formula that a file states. `b[0]` is the file's `b1`.

use std::f64::consts::{PI, TAU};

use paladium::Matrix;
use paladium::prelude::*;

use crate::dataset::{Dataset, Error};

#[differentiable(wrt(b))]
fn bennett5(b: &[f64], x: f64) -> f64 {
    b[0] * (b[1] + x).powf(-1.0 / b[2])
}

#[differentiable(wrt(b))]
fn chwirut(b: &[f64], x: f64) -> f64 {
    (-b[0] * x).exp() / (b[1] + b[2] * x)
}

#[differentiable(wrt(b))]
fn dan_wood(b: &[f64], x: f64) -> f64 {
    b[0] * x.powf(b[1])
}

#[differentiable(wrt(b))]
fn eckerle4(b: &[f64], x: f64) -> f64 {
    b[0] / b[1] * (-0.5 * ((x - b[2]) / b[1]).powi(2)).exp()
}

#[differentiable(wrt(b))]
fn enso(b: &[f64], x: f64) -> f64 {
    let cycle = |period: f64, even: f64, odd: f64| even * (TAU * x / period).cos() + odd * (TAU * x / period).sin();
    b[0] + cycle(12.0, b[1], b[2]) + cycle(b[3], b[4], b[5]) + cycle(b[6], b[7], b[8])
}

#[differentiable(wrt(b))]
fn gauss(b: &[f64], x: f64) -> f64 {
    let peak = |height: f64, centre: f64, width: f64| height * (-((x - centre) / width).powi(2)).exp();
    b[0] * (-b[1] * x).exp() + peak(b[2], b[3], b[4]) + peak(b[5], b[6], b[7])
}

#[differentiable(wrt(b))]
fn lanczos(b: &[f64], x: f64) -> f64 {
    b.chunks(2).map(|term| term[0] * (-term[1] * x).exp()).sum()
}

#[differentiable(wrt(b))]
fn mgh09(b: &[f64], x: f64) -> f64 {
    b[0] * (x * x + x * b[1]) / (x * x + x * b[2] + b[3])
}

#[differentiable(wrt(b))]
fn mgh10(b: &[f64], x: f64) -> f64 {
    b[0] * (b[1] / (x + b[2])).exp()
}

#[differentiable(wrt(b))]
fn mgh17(b: &[f64], x: f64) -> f64 {
    b[0] + b[1] * (-x * b[3]).exp() + b[2] * (-x * b[4]).exp()
}

#[differentiable(wrt(b))]
fn misra1a(b: &[f64], x: f64) -> f64 {
    b[0] * (1.0 - (-b[1] * x).exp())
}

#[differentiable(wrt(b))]
fn misra1b(b: &[f64], x: f64) -> f64 {
    b[0] * (1.0 - (1.0 + b[1] * x / 2.0).powi(-2))
}

#[differentiable(wrt(b))]
fn misra1c(b: &[f64], x: f64) -> f64 {
    b[0] * (1.0 - (1.0 + 2.0 * b[1] * x).powf(-0.5))
}

#[differentiable(wrt(b))]
fn misra1d(b: &[f64], x: f64) -> f64 {
    b[0] * b[1] * x / (1.0 + b[1] * x)
}

#[differentiable(wrt(b))]
fn nelson(b: &[f64], time: f64, temperature: f64) -> f64 {
    b[0] - b[1] * time * (-b[2] * temperature).exp()
}

#[differentiable(wrt(b))]
fn rat42(b: &[f64], x: f64) -> f64 {
    b[0] / (1.0 + (b[1] - b[2] * x).exp())
}

#[differentiable(wrt(b))]
fn rat43(b: &[f64], x: f64) -> f64 {
    b[0] / (1.0 + (b[1] - b[2] * x).exp()).powf(1.0 / b[3])
}

#[differentiable(wrt(coefficients))]
fn polynomial(coefficients: &[f64], x: f64) -> f64 {
    coefficients.iter().rev().fold(0.0, |sum, coefficient| sum * x + coefficient)
}

/// A ratio of polynomials of one degree.
#[differentiable(wrt(b))]
fn rational(b: &[f64], x: f64) -> f64 {
    let (above, below) = b.split_at(b.len() / 2 + 1);
    polynomial(above, x) / (1.0 + x * polynomial(below, x))
}

#[differentiable(wrt(b))]
fn roszman1(b: &[f64], x: f64) -> f64 {
    b[0] - b[1] * x - (b[2] / (x - b[3])).atan() / PI
}

/// The same on another branch of the arctangent, for which Ceres Solver's copy of the file certifies its `b1`.
#[differentiable(wrt(b))]
fn roszman1_by_quadrant(b: &[f64], x: f64) -> f64 {
    b[0] - b[1] * x - b[2].atan2(x - b[3]) / PI
}

/// A formula that a file may state, and the code for it.
pub struct Model {
    formula: &'static str,
    predictor_names: &'static [&'static str],
    /// The formula's right side at each observation, from the parameters and the predictors.
    pub predictions: fn(&[f64], &[Vec<f64>]) -> Vec<f64>,
    /// Their derivatives in the parameters.
    pub jacobian: fn(&[f64], &[Vec<f64>]) -> Matrix,
}

macro_rules! models {
    ($($function:ident($($predictor:ident = $column:literal),+): $formula:literal,)*) => {[$(
        Model {
            formula: $formula,
            predictor_names: &[$(stringify!($predictor)),+],
            predictions: |b, rows| rows.iter().map(|row| $function(b, $(row[$column]),+)).collect(),
            jacobian: |b, rows| {
                let gradients = rows.iter().flat_map(|row| $function::grad(b, $(row[$column]),+));
                Matrix::from_row_major(rows.len(), b.len(), gradients.collect())
            },
        }
    ),*]};
}

#[rustfmt::skip]
static MODELS: &[Model] = &models![
    bennett5(x = 0): "y = b1 * (b2+x)**(-1/b3) + e",
    chwirut(x = 0): "y = exp(-b1*x) / (b2+b3*x) + e",
    dan_wood(x = 0): "y = b1 * x**b2 + e",
    eckerle4(x = 0): "y = (b1/b2) * exp(-0.5*((x-b3)/b2)**2) + e",
    enso(x = 0): "y = b1 + b2*cos(2*pi*x/12) + b3*sin(2*pi*x/12) + b5*cos(2*pi*x/b4) + b6*sin(2*pi*x/b4)
        + b8*cos(2*pi*x/b7) + b9*sin(2*pi*x/b7) + e",
    gauss(x = 0): "y = b1*exp(-b2*x) + b3*exp(-(x-b4)**2 / b5**2) + b6*exp(-(x-b7)**2 / b8**2) + e",
    lanczos(x = 0): "y = b1*exp(-b2*x) + b3*exp(-b4*x) + b5*exp(-b6*x) + e",
    mgh09(x = 0): "y = b1 * (x**2+x*b2) / (x**2+x*b3+b4) + e",
    mgh10(x = 0): "y = b1 * exp(b2/(x+b3)) + e",
    mgh17(x = 0): "y = b1 + b2*exp(-x*b4) + b3*exp(-x*b5) + e",
    misra1a(x = 0): "y = b1 * (1-exp(-b2*x)) + e",
    misra1b(x = 0): "y = b1 * (1-(1+b2*x/2)**(-2)) + e",
    misra1c(x = 0): "y = b1 * (1-(1+2*b2*x)**(-.5)) + e",
    misra1d(x = 0): "y = b1*b2*x * ((1+b2*x)**(-1)) + e",
    nelson(x1 = 0, x2 = 1): "log(y) = b1 - b2*x1 * exp(-b3*x2) + e",
    rat42(x = 0): "y = b1 / (1+exp(b2-b3*x)) + e",
    rat43(x = 0): "y = b1 / ((1+exp(b2-b3*x))**(1/b4)) + e",
    rational(x = 0): "y = (b1 + b2*x + b3*x**2) / (1 + b4*x + b5*x**2) + e",
    rational(x = 0): "y = (b1 + b2*x + b3*x**2 + b4*x**3) / (1 + b5*x + b6*x**2 + b7*x**3) + e",
    roszman1(x = 0): "pi = 3.141592653589793238462643383279E0 y = b1 - b2*x - arctan(b3/(x-b4))/pi + e",
    roszman1_by_quadrant(x = 0): "pi = 3.141592653589793238462643383279E0 y = b1 - b2*x - arctan(b3/(x-b4))/pi + e",
];

/// A formula without its spaces, and with one kind of bracket.
fn normalised(formula: &str) -> String {
    formula.replace(char::is_whitespace, "").replace('[', "(").replace(']', ")")
}

impl Model {
    /// The model with the file's formula. Of two, it is the one that the certified parameters fit better.
    pub fn of(dataset: &Dataset) -> Result<&'static Model, Error> {
        let error = |message| Error { line: dataset.formula_line, message };
        let formula = normalised(&dataset.formula);
        let candidates: Vec<&Model> = MODELS.iter().filter(|model| normalised(model.formula) == formula).collect();
        for model in &candidates {
            model.check_shape(dataset).map_err(error)?;
        }
        let misfit = |model: &Model| model.residuals(&dataset.certified, dataset).iter().map(|r| r * r).sum::<f64>();
        let best = candidates.into_iter().min_by(|a, b| misfit(a).total_cmp(&misfit(b)));
        best.ok_or_else(|| error(format!("no model in examples/nist/models.rs has the formula `{}`", dataset.formula)))
    }

    fn check_shape(&self, dataset: &Dataset) -> Result<(), String> {
        let used = (1..).take_while(|number| self.formula.contains(&format!("b{number}"))).count();
        let listed = dataset.certified.len();
        if used != listed {
            return Err(format!("this formula has {used} parameters, but the file lists {listed}"));
        }
        if self.predictor_names != dataset.predictor_names {
            let (used, listed) = (self.predictor_names.join(" "), dataset.predictor_names.join(" "));
            return Err(format!("this formula needs the columns `y {used}`, but the file has `y {listed}`"));
        }
        Ok(())
    }

    /// The formula's right side less its left, at each observation.
    pub fn residuals(&self, b: &[f64], dataset: &Dataset) -> Vec<f64> {
        let left = |y: f64| if self.formula.starts_with("log(y)") { y.ln() } else { y };
        let predictions = (self.predictions)(b, &dataset.predictors);
        predictions.iter().zip(&dataset.responses).map(|(prediction, &y)| prediction - left(y)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::{Model, roszman1, roszman1_by_quadrant};
    use crate::dataset::tests::SAMPLE;
    use crate::dataset::{Dataset, Error};

    fn refusal_after(old: &str, new: &str) -> String {
        let Error { line, message } = Model::of(&Dataset::parse(&SAMPLE.replace(old, new)).unwrap()).err().unwrap();
        assert_eq!(line, 5);
        message
    }

    #[test]
    fn an_edited_model_is_refused() {
        assert!(refusal_after("x**b2", "x**-b2").ends_with("has the formula `y = b1*x**-b2 + e`"));
        assert_eq!(
            refusal_after("b2 =  5         1.5       2.0E+00     2E-1", ""),
            "this formula has 2 parameters, but the file lists 1"
        );
        assert_eq!(refusal_after("y     x", "y t"), "this formula needs the columns `y x`, but the file has `y t`");
    }

    #[test]
    fn the_certified_parameters_pick_the_branch_of_the_arctangent() {
        let (b, x) = ([0.2, 1e-3, 10.0, -1.0], -5.0);
        for y in [roszman1(&b, x), roszman1_by_quadrant(&b, x)] {
            let dataset = Dataset {
                formula: "pi = 3.141592653589793238462643383279E0 y = b1 - b2*x - arctan[b3/(x-b4)]/pi + e".to_owned(),
                certified: b.to_vec(),
                predictor_names: vec!["x".to_owned()],
                predictors: vec![vec![x]],
                responses: vec![y],
                ..Dataset::default()
            };
            assert_eq!(Model::of(&dataset).unwrap().residuals(&b, &dataset), [0.0]);
        }
    }
}
