//! A user's traits whose methods have the names of standard ones. `ui/hiding_trait.rs` has those that hide them.

use paladium::prelude::*;

#[test]
fn one_that_a_call_does_not_find_changes_nothing() {
    #[allow(dead_code, reason = "the standard methods are found first")]
    trait Stack {
        fn push(&mut self, _: f64) {}
        fn len(&self) -> usize {
            0
        }
        fn first(&self) -> Option<&f64> {
            None
        }
        fn to_vec(&self) -> Vec<f64> {
            vec![0.0; 7]
        }
    }

    impl Stack for Vec<f64> {}

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut all: Vec<f64> = x.to_vec();
        all.push(*x.first().unwrap());
        let copy = all.clone();
        copy[all.len() - 1] * all[..].first().unwrap()
    }
    agrees!(f);
}

#[test]
fn a_path_says_which_is_meant() {
    #[allow(dead_code, reason = "the slice's is called")]
    trait Backwards {
        fn first(&self) -> Option<&f64> {
            None
        }
    }

    impl Backwards for Vec<f64> {}

    #[differentiable]
    trait Cubes {
        fn sin(self) -> f64;
    }

    #[differentiable]
    impl Cubes for f64 {
        fn sin(self) -> f64 {
            self * self * self
        }
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let all: Vec<f64> = x.to_vec();
        <[f64]>::first(&all).unwrap() * <f64 as Cubes>::sin(x[1])
    }
    agrees!(f);
}
