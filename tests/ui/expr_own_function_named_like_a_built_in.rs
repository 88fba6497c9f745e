use paladium::expr;

fn round(x: f64) -> f64 {
    x * x
}

fn main() {
    let _ = expr! { let x = 2.0; round(x) };
}
