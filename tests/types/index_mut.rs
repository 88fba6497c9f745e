//! A hand-written `IndexMut`, whose derivative follows the type's `Index`.

use std::ops::{AddAssign, Index, IndexMut};
use std::rc::Rc;

use paladium::prelude::*;

#[derive(Clone, Copy, Differentiable)]
struct Cell {
    heat: f64,
}

#[differentiable]
impl Cell {
    fn warm(&mut self, by: f64) {
        self.heat += by;
    }

    fn doubled(self) -> f64 {
        2.0 * self.heat
    }
}

#[differentiable]
impl AddAssign for Cell {
    fn add_assign(&mut self, other: Cell) {
        self.heat += other.heat;
    }
}

/// It is read by rows, and written by columns.
#[derive(Differentiable)]
struct Crossed {
    cells: [Cell; 4],
}

#[differentiable]
impl Index<(usize, usize)> for Crossed {
    type Output = Cell;

    fn index(&self, (row, column): (usize, usize)) -> &Cell {
        &self.cells[2 * row + column]
    }
}

impl IndexMut<(usize, usize)> for Crossed {
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut Cell {
        &mut self.cells[2 * column + row]
    }
}

#[differentiable]
fn set(heat: &mut f64, to: f64) {
    *heat = to;
}

/// Tests a way to write `x` to the cell of a grid: it is right where the two agree, and panics where they do not.
macro_rules! writes {
    ($($test:ident: |$grid:ident, $at:ident, $x:ident| $write:expr;)*) => {$(
        #[test]
        fn $test() {
            #[differentiable]
            fn f($x: f64, column: usize) -> f64 {
                let (mut $grid, $at) = (Crossed { cells: [Cell { heat: 0.0 }; 4] }, (0usize, column));
                $write;
                3.0 * $grid.cells[0].heat + $grid.cells[1].heat
            }
            assert_eq!(f::grad(2.0, 0), 3.0);
            for panic in [std::panic::catch_unwind(|| f::grad(2.0, 1)), std::panic::catch_unwind(|| f::jvp(2.0, 1, 1.0).1)] {
                assert!(panic.unwrap_err().downcast_ref::<&str>().unwrap().contains("this `IndexMut` leads elsewhere"));
            }
        }
    )*};
}
writes! {
    a_store_is_checked: |grid, at, x| grid[at] = Cell { heat: x };
    a_sum_into_a_field_is_checked: |grid, at, x| grid[at].heat += x;
    an_assigning_operator_is_checked: |grid, at, x| grid[at] += Cell { heat: x };
    a_method_is_checked: |grid, at, x| grid[at].warm(x);
    a_loan_is_checked: |grid, at, x| set(&mut grid[at].heat, x);
    a_named_reference_is_checked: |grid, at, x| { let cell = &mut grid[at]; cell.heat = x; };
}

#[test]
fn a_method_that_takes_a_copy_only_reads() {
    #[differentiable]
    fn f(x: f64) -> f64 {
        let mut grid = Crossed { cells: [Cell { heat: 0.0 }; 4] };
        grid.cells[1].heat = x;
        grid[(0, 1)].doubled()
    }
    assert_eq!(f::value_and_grad(3.0), (6.0, 2.0));
}

#[test]
fn it_runs_once_and_may_move_the_storage() {
    #[derive(Clone)]
    struct Slot(usize);

    #[derive(Differentiable)]
    struct Growing {
        items: Rc<Vec<f64>>,
        writes: usize,
    }

    #[differentiable]
    impl Index<Slot> for Growing {
        type Output = f64;

        fn index(&self, slot: Slot) -> &f64 {
            &self.items[slot.0]
        }
    }

    impl IndexMut<Slot> for Growing {
        fn index_mut(&mut self, slot: Slot) -> &mut f64 {
            self.writes += 1;
            let items = Rc::make_mut(&mut self.items);
            items.resize(items.len().max(slot.0 + 1), 0.0);
            &mut items[slot.0]
        }
    }

    #[differentiable]
    fn f(x: f64) -> f64 {
        let mut list = Growing { items: Rc::new(Vec::new()), writes: 0 };
        list[Slot(100)] = x * x;
        list.items[100] * list.writes as f64
    }
    assert_eq!(f::value_and_grad(3.0), (9.0, 6.0));
}
