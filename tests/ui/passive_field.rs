use paladium::prelude::*;

#[derive(Differentiable)]
struct Cache {
    value: f64,
    #[passive]
    last: f64,
}

struct Plain {
    value: f64,
}

#[differentiable]
fn built(x: f64) -> f64 {
    Cache { value: 1.0, last: x * x }.last
}

#[differentiable]
impl Cache {
    fn assigned(&mut self, x: f64) {
        self.last = self.value * x;
    }
}

#[differentiable]
fn underived(x: f64) -> f64 {
    let plain = Plain { value: x };
    plain.value
}

fn main() {}
