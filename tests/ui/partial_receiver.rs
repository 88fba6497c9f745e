use paladium::prelude::*;

#[derive(Differentiable)]
struct Contract {
    spot: f64,
    years: f64,
}

#[differentiable]
impl Contract {
    #[differentiable(wrt(self.spot))]
    fn price(&self) -> f64 {
        self.spot * self.years
    }
}

#[differentiable]
fn book(contract: &Contract) -> f64 {
    contract.price()
}

#[differentiable]
trait Priced {
    fn value(&self, rate: f64) -> f64;
}

#[differentiable(wrt(rate))]
fn through_an_object(item: &dyn Priced, rate: f64) -> f64 {
    item.value(rate)
}

fn main() {}
