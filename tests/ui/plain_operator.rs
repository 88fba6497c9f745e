use paladium::prelude::*;

#[derive(Clone, Copy, Differentiable)]
struct Metres(f64);

impl std::ops::Add for Metres {
    type Output = Metres;

    fn add(self, other: Metres) -> Metres {
        Metres(self.0 + other.0)
    }
}

impl std::ops::Index<usize> for Metres {
    type Output = f64;

    fn index(&self, _: usize) -> &f64 {
        &self.0
    }
}

#[differentiable]
fn doubled(length: Metres) -> f64 {
    (length + length).0
}

#[differentiable]
fn indexed(length: Metres) -> f64 {
    length[0]
}

fn main() {}
