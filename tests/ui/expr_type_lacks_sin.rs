use paladium::{NumberLike, expr};

fn wave<T: NumberLike>(x: T) -> T {
    expr! { let x = x; 2 * sin(x) }.eval()
}

fn main() {
    wave(1.0);
}
