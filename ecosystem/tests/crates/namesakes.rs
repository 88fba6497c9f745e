//! With the features on, a user's own types and functions may still have the names of the crates'.

use paladium::prelude::*;

#[derive(Clone, Differentiable)]
struct Vector3 {
    parts: Vec<f64>,
}

#[differentiable]
impl Vector3 {
    fn mapv(&self, factor: f64) -> f64 {
        self.parts[0] * factor
    }

    fn row(&self) -> Vec<f64> {
        self.parts.clone()
    }
}

#[differentiable]
fn matmul(a: &[f64], b: &[f64]) -> Vec<f64> {
    vec![a[0] * b[0]]
}

#[test]
fn they_keep_their_own_meanings() {
    #[differentiable]
    fn f(v: &Vector3) -> f64 {
        let (mut row, mut product) = (v.row(), matmul(&v.parts, &v.parts));
        row.push(v.mapv(3.0));
        product.push(row[1]);
        product.iter().sum()
    }
    assert_eq!(f::grad(&Vector3 { parts: vec![2.0] }).parts, [7.0]);
}

#[test]
fn a_trait_that_a_call_does_not_find_changes_nothing() {
    #[allow(dead_code, reason = "the crates' own methods are found first")]
    trait Halved {
        fn length(&self) -> f64 {
            0.5
        }

        fn sum(&self) -> f64 {
            0.5
        }
    }

    impl Halved for glam::DVec2 {}
    impl Halved for nalgebra::Vector2<f64> {}

    #[differentiable]
    fn f(x: f64) -> f64 {
        glam::DVec2::new(x, 0.0).length() + nalgebra::Vector2::new(x, x).sum()
    }
    assert_eq!(f::value_and_grad(2.0), (6.0, 3.0));
}
