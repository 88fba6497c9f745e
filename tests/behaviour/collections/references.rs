//! Local references, and writes through them.

use paladium::prelude::*;

#[test]
#[allow(clippy::assign_op_pattern)]
fn mutable_reference_to_a_scalar() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = x[0];
        let r = &mut y;
        *r *= x[1];
        let again = &mut *r;
        *again = again.sin() * *again;
        *r += x[2];
        y * y
    }
    agrees!(f);
}

#[test]
fn a_reference_keeps_the_index_it_was_made_with() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut v = x.to_vec();
        let mut i = 1;
        let (read, write) = (&x[i], &mut v[i + 1]);
        i += 3;
        *write *= read * x[i];
        v[2] * v[i]
    }
    agrees!(f);
}

#[test]
fn a_reference_is_pointed_elsewhere() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut best = &x[0];
        for v in x {
            if v > best {
                best = v;
            }
        }
        best * best * x[1]
    }
    agrees!(f);
}

#[test]
#[allow(clippy::useless_vec)]
fn rows_borrowed_in_turn() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut m = vec![x[..3].to_vec(), x[3..].to_vec()];
        for i in 0..2 {
            let row = &mut m[i];
            let pivot = row[i];
            for v in &mut row[1..] {
                *v /= pivot;
            }
            row.push(pivot);
        }
        m[0][2] * m[1][2] + m[1][3]
    }
    agrees!(f);
}

#[test]
fn disjoint_halves() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut v = x.to_vec();
        let (low, high) = v.split_at_mut(3);
        for i in 0..3 {
            low[i] *= high[2 - i];
            high[i] += low[i];
        }
        std::mem::swap(&mut low[0], &mut high[1]);
        v[0] * v[2] + v[4] * v[5]
    }
    agrees!(f);
}

#[test]
fn mutable_accessors() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut v = x.to_vec();
        *v.first_mut().unwrap() *= x[1];
        if let Some(t) = v.get_mut(2) {
            *t = t.exp();
        }
        if let Some((head, tail)) = v.split_first_mut() {
            tail[1] *= *head;
        }
        if let [a, .., z] = v.as_mut_slice() {
            *z *= *a;
        }
        v[2] * v[5]
    }
    agrees!(f);
}

#[test]
fn collections_of_references() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let rows: Vec<&[f64]> = vec![&x[..3], &x[2..], x];
        let picks = [&x[1], &x[1], &x[4]];
        let (mut a, mut b) = (x[0], x[5]);
        for t in [&mut a, &mut b] {
            *t *= rows[1][0] * picks[2];
        }
        rows[0][2] * a + rows[2][3] * b * picks[0] * picks[1]
    }
    agrees!(f);
}
