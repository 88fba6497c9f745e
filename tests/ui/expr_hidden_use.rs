use paladium::expr;

fn main() {
    let _ = expr! {
        let x = 2.0;
        let branch = if x > 0.0 { x } else { 0.0 };
        let item = [x, 1.0][0];
        let converted = f64::from_bits(x.to_bits());
        Clone::clone(x)
    };
}
