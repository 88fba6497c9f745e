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
