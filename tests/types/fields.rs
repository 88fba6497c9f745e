//! Code on the fields of derived structs, whose types the macro knows when they are of this crate.

use paladium::prelude::*;

#[derive(Clone, Differentiable)]
struct Cell<T> {
    corners: [T; 2],
    pair: (T, usize),
}

#[derive(Clone, Differentiable)]
struct Grid {
    cells: Vec<Cell<f64>>,
    history: Vec<f64>,
    width: usize,
    #[passive]
    weights: Vec<f64>,
}

#[differentiable]
impl Grid {
    fn new(x: &[f64]) -> Grid {
        let cells = x.chunks(3).map(|x| Cell { corners: [x[0], x[1]], pair: (x[2], 1) }).collect();
        Grid { cells, history: vec![x[0]], width: 2, weights: vec![0.5, 2.0] }
    }

    fn relax(&mut self) {
        for i in 0..self.width {
            let cell = &mut self.cells[i];
            cell.corners[cell.pair.1] *= cell.pair.0 * self.weights[i];
            cell.corners.swap(0, 1);
            self.history.push(cell.corners[0].sin());
        }
        self.history.rotate_left(1);
        self.history = self.history.windows(2).map(|pair| pair[0] * pair[1] + 0.3).collect();
    }

    fn total(&self) -> f64 {
        let corners: f64 = self.cells.iter().flat_map(|cell| cell.corners).sum();
        let Grid { history, weights, .. } = self;
        corners * history.iter().zip(weights).map(|(h, w)| h * w).sum::<f64>() + self.history.clone().pop().unwrap()
    }
}

#[test]
fn sequences_tuples_and_generic_structs_in_fields() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut grid = Grid::new(x);
        grid.relax();
        grid.relax();
        grid.total()
    }
    agrees!(f);
}

#[test]
fn two_structs_share_a_name_and_a_field() {
    mod flat {
        #[derive(paladium::Differentiable)]
        pub struct Twin {
            pub part: f64,
        }
    }
    #[derive(Differentiable)]
    struct Twin {
        part: Vec<f32>,
    }
    #[differentiable]
    fn f(a: &flat::Twin, b: &Twin) -> f64 {
        let second: f32 = b.part[1];
        a.part * f64::from(second)
    }
    let (of_a, of_b) = f::grad(&flat::Twin { part: 2.0 }, &Twin { part: vec![1.0, 3.0] });
    assert_eq!((of_a.part, of_b.part), (3.0, vec![0.0, 2.0]));
}
