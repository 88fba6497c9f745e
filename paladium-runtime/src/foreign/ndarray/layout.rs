//! Arrays to and from lists of their elements.

use core::marker::PhantomData;

use ndarray::{ArrayD, ArrayRef, ArrayView, ArrayViewD, Dimension, IxDyn, ShapeBuilder};

use super::shape::{Array, floats, from_floats, into_floats};
use crate::foreign::elements::{Elements, Refill, Refills};
use crate::foreign::prelude::*;

/// The lengths of an array, and the order in which its `map` visits and stores the elements.
#[derive(Clone)]
pub struct Layout<D> {
    lengths: IxDyn,
    /// Its strides, if it fills its memory in another order than the standard one.
    strides: Option<IxDyn>,
    axes: PhantomData<D>,
}

impl<D> Layout<D> {
    fn array<S>(&self, items: Vec<S>) -> ArrayD<S> {
        let Some(strides) = self.strides.clone() else { return from_floats(self.lengths.slice(), items) };
        ArrayD::from_shape_vec(self.lengths.clone().strides(strides), items).expect("they are the strides of an array")
    }

    fn items<S: Scalar>(&self, array: &ArrayViewD<S>) -> Vec<S> {
        if self.strides.is_none() {
            return floats(array).into_owned();
        }
        let mut ordered = self.array(vec![S::zero(); array.len()]);
        ordered.assign(array);
        ordered.into_raw_vec_and_offset().0
    }
}

impl<T: Clone, D: Dimension> Elements for ArrayRef<T, D> {
    type Item = T;
    type Layout = Layout<D>;

    fn paladium_items(&self) -> Vec<T> {
        floats(&self.view().into_dyn()).into_owned()
    }

    fn paladium_parts(&self) -> (Vec<T>, Refill<Layout<D>>) {
        let (items, strides) = match self.as_slice_memory_order().filter(|_| !self.is_standard_layout()) {
            Some(items) => {
                (items.to_vec(), Some(self.strides().iter().map(|&stride| stride as usize).collect::<Vec<_>>()))
            }
            None => (self.paladium_items(), None),
        };
        (
            items,
            Refill(Layout { lengths: IxDyn(self.shape()), strides: strides.as_deref().map(IxDyn), axes: PhantomData }),
        )
    }
}

impl<D: Dimension + 'static> Refills for Layout<D> {
    type Filled<T: Scalar> = ndarray::Array<T, D>;

    fn filled<T: Scalar>(&self, items: Vec<T>) -> ndarray::Array<T, D> {
        self.array(items).into_dimensionality().expect("it has the axes that it had")
    }
}

/// The index in `whole` of each element of the view that `part` takes and copies, and the shape of that view.
pub fn places<T, D: Dimension, Part: Dimension>(
    whole: &ArrayRef<T, D>,
    part: impl Fn(ArrayView<usize, D>) -> ndarray::Array<usize, Part>,
) -> (Vec<D>, Part) {
    // No array as large as `whole` is made, since a loop may write it a row at a time.
    let origin = D::zeros(whole.ndim());
    let along = |axis: Option<usize>| {
        let (mut strides, len) = (origin.clone(), axis.map_or(1, |axis| whole.shape()[axis]));
        axis.into_iter().for_each(|axis| strides[axis] = 1);
        let positions: Vec<usize> = (0..len).collect();
        part(ArrayView::from_shape(whole.raw_dim().strides(strides), &positions).expect("the axis has these positions"))
    };
    let shape = along(None).raw_dim();
    let mut places = vec![origin.clone(); shape.size()];
    for axis in 0..whole.ndim() {
        places.iter_mut().zip(&along(Some(axis))).for_each(|(place, &position)| place[axis] = position);
    }
    (places, shape)
}

type Order<D> = Passive<Refill<Layout<D>>>;

names!([D: Dimension + 'static] Order<D> { ByRef: paladium_fill = refill; });

rules! { |mode, y, dy|
    [D: Dimension + 'static] parts(a: Array) -> (List, Order<D>) { linear = (y.1.0.items(&a), None); terms = y.1.0.array(dy.0); }
    [D: Dimension + 'static] refill(layout: Order<D>, items: List) -> Array {
        linear = layout.0.array(items.known.to_vec());
        terms = None, layout.0.items(&dy.view());
    }
    floats(a: Array) -> List { linear = floats(&a).into_owned(); terms = from_floats(a.shape(), dy); }
    from(items: List, none: ()) -> Array { linear = from_floats(y.shape(), items.known.to_vec()); terms = into_floats(dy), (); }
    fill(items: List) -> Array { linear = from_floats(y.shape(), items.known.to_vec()); terms = into_floats(dy); }
    [P: Shape] fill(lengths: P, items: List) -> Array {
        linear = from_floats(y.shape(), items.known.to_vec());
        terms = P::empty(), into_floats(dy);
    }
    [P: Shape] repeat(lengths: P, x: Number) -> Array { linear = ArrayD::from_elem(y.shape(), x); terms = P::empty(), dy.sum(); }
}
