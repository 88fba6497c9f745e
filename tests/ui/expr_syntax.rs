use paladium::expr;

fn main() {
    let _ = expr! {
        let x = 2.0;
        let x = 3.0;
        let mut y = 1.0;
        let square = x ^ 2;
        let spaced = x * *2;
        let wide: f64 = x * x;
        let half = x / ;
        let wave = x.sine();
        let angle = atan2(x);
        let power = 2.0.powi(x);
        x
    };
    let _ = expr! { let x = 2.0; x * x; };
}
