use paladium::expr;

fn double(x: f64) -> f64 {
    2.0 * x
}

fn main() {
    let _ = expr! { let x = 2.0; double(x) };
}
