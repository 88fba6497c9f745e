use paladium::expr;

fn main() {
    let grads = expr! { let rate = 2.0; rate * rate }.backward();
    println!("{}", grads.rat);
}
