//! How a function hands its *sketch* to the GPU emitters.
//!
//! A sketch is the function's IR as text, and the *links* that only rustc can resolve: callees, constants and types.
//! Finding a callee takes a replay of the function for its types, and `is_repeatable` has one already. So the same
//! walk over the calls answers both questions, and a function that never goes to a GPU pays for little but a string.

use std::any::type_name;
use std::borrow::Cow;
use std::cell::RefCell;
use std::marker::PhantomData;

use super::{Probe, Query, Witness};
use crate::portable::{Layout, Number};
use crate::{Portable, Scalar};

/// A function, with all that it refers to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sketch {
    pub(crate) text: Cow<'static, str>,
    pub(crate) links: Vec<Link>,
}

/// What the text of a [`Sketch`] refers to by its position.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Link {
    /// Something that has no sketch or no layout, such as the operator of two floats.
    Unknown,
    Callee(Sketch),
    /// A function that is among its own callers.
    Recursion,
    Constant(Layout, Vec<u64>),
    Type(Number),
    /// A function or an operator that has no sketch, but that the linker may know by its name and these types.
    Foreign(Foreign),
}

/// The names of the types in a call.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Foreign {
    pub operands: Vec<&'static str>,
    pub result: &'static str,
}

/// The sketches that are being collected, from the outermost caller inwards.
pub(super) type Open = RefCell<Vec<Sketch>>;

impl Sketch {
    /// The sketch of the function that `walk` asks, if it has one.
    pub fn of(walk: &dyn Fn(Query) -> bool) -> Option<Sketch> {
        if let Link::Callee(sketch) = Link::made_by(|links| _ = walk(links.callee())) { Some(sketch) } else { None }
    }
}

impl Link {
    /// The one link that `add` adds.
    pub(crate) fn made_by(add: impl FnOnce(Links)) -> Link {
        let open = RefCell::new(vec![Sketch { text: "".into(), links: Vec::new() }]);
        add(Links(&open));
        open.take().pop().and_then(|mut holder| holder.links.pop()).unwrap_or(Link::Unknown)
    }
}

impl<'a> Query<'a> {
    /// Whether it asks for a sketch.
    #[inline(always)]
    pub fn wants_sketch(self) -> bool {
        self.open.is_some()
    }

    /// Answers with `text`, which has no links, if it asks for a sketch.
    #[inline]
    pub fn offer(self, text: &'static str) {
        if self.wants_sketch() {
            self.sketch(text).into_iter().for_each(Links::close);
        }
    }

    /// Answers for a function that has no sketch with the names of its types, if it asks for one.
    #[inline]
    pub(crate) fn offer_types(self, operands: &[&'static str], result: &'static str) {
        let Some(open) = self.open else { return };
        if let Some(link) = open.borrow_mut().last_mut().and_then(|caller| caller.links.last_mut()) {
            *link = Link::Foreign(Foreign { operands: operands.to_vec(), result });
        }
    }

    /// Answers with `text`, and takes its links in order unless the function is among its own callers.
    #[inline(never)]
    pub fn sketch(self, text: &'static str) -> Option<Links<'a>> {
        let open = self.open?;
        let mut sketches = open.borrow_mut();
        if sketches.iter().any(|caller| caller.text == text) {
            *sketches.last_mut()?.links.last_mut()? = Link::Recursion;
            return None;
        }
        sketches.push(Sketch { text: text.into(), links: Vec::new() });
        Some(Links(open))
    }
}

/// Takes the links of a sketch. It has no destructor, which would add a path for unwinding to every function.
#[derive(Clone, Copy)]
pub struct Links<'a>(&'a Open);

impl<'a> Links<'a> {
    fn push(self, link: Link) {
        self.0.borrow_mut().last_mut().expect("its sketch is open").links.push(link);
    }

    /// Adds a link, which whoever answers the query fills in.
    pub fn callee(self) -> Query<'a> {
        self.push(Link::Unknown);
        Query { depth: 0, open: Some(self.0) }
    }

    /// Adds the length of an array.
    pub fn length(self, len: usize) {
        self.push(Link::Constant(usize::device_layout(), vec![len as u64]));
    }

    /// Adds a type, which may be an alias of a number.
    pub fn number<T: ?Sized>(self) {
        self.push(Number::named(type_name::<T>()).map_or(Link::Unknown, Link::Type));
    }

    /// Ends the sketch.
    pub fn close(self) {
        let mut sketches = self.0.borrow_mut();
        let sketch = sketches.pop().expect("its sketch is open");
        *sketches.last_mut().and_then(|caller| caller.links.last_mut()).expect("it was asked for") =
            Link::Callee(sketch);
    }
}

/// The type of a constant that a GPU can have a copy of.
pub trait Tabular {
    /// Its layout and its numbers.
    fn table(&self) -> (Layout, Vec<u64>);
}

impl<T: Portable> Tabular for T {
    fn table(&self) -> (Layout, Vec<u64>) {
        let mut numbers = Vec::new();
        self.write_numbers(&mut numbers);
        (T::device_layout(), numbers)
    }
}

impl<T: Portable> Tabular for &[T] {
    fn table(&self) -> (Layout, Vec<u64>) {
        let mut numbers = Vec::new();
        self.iter().for_each(|item| item.write_numbers(&mut numbers));
        (Layout::Array(T::device_layout().into(), self.len()), numbers)
    }
}

impl<T: Tabular> Probe<'_, T> {
    /// Adds the constant.
    pub fn link(self, links: Links) {
        let (layout, numbers) = self.0.table();
        links.push(Link::Constant(layout, numbers));
    }
}

/// The answer for a constant of a generic float type.
pub trait LinksFloat {
    /// Adds the constant.
    fn link(self, links: Links);
}

impl<T: Scalar> LinksFloat for Probe<'_, T> {
    fn link(self, links: Links) {
        let constant = |number: Number| Link::Constant(Layout::Number(number), vec![number.bits_of(self.0.widened())]);
        links.push(Number::named(type_name::<T>()).map_or(Link::Unknown, constant));
    }
}

/// The answer for what a GPU cannot have.
pub trait LinksNothing {
    /// Adds a link that leads nowhere.
    fn link(&self, links: Links) {
        links.push(Link::Unknown);
    }

    /// Nothing is known of a plain function's effects.
    #[inline(always)]
    fn is_repeatable(&self, _: Query) -> bool {
        false
    }
}

impl<T: ?Sized> LinksNothing for Probe<'_, T> {}

/// A type with a function that host code may call, where no call site names its sweeps.
///
/// `Key` is `()` on a free function's namesake, a [`Named`] for a method, and the row of an operator, which has a
/// `Right` operand too.
pub trait Sketched<Key, Right = ()> {
    /// Asks the function for its sketch, or whether it is free of effects.
    fn answer(query: Query) -> bool;
}

/// The key of the inherent function whose name has this hash.
pub struct Named<const HASH: u64>;

impl<const HASH: u64, T: Sketched<Named<HASH>>> Sketched<Named<HASH>> for &T {
    fn answer(query: Query) -> bool {
        T::answer(query)
    }
}

impl<const HASH: u64, T: Sketched<Named<HASH>>> Sketched<Named<HASH>> for &mut T {
    fn answer(query: Query) -> bool {
        T::answer(query)
    }
}

/// A function of `T` that host code calls, and that may be differentiable.
pub struct HostCall<T: ?Sized, Key, Right = ()> {
    types: PhantomData<(Witness<T>, Key, Right)>,
    is_meant: bool,
}

impl<T: ?Sized> Witness<T> {
    /// Makes `T` the type of `value`.
    pub fn notice(self, _value: &T) {}

    /// The function that `T` is the namesake of.
    pub fn function(self) -> HostCall<T, ()> {
        HostCall { types: PhantomData, is_meant: true }
    }

    /// A method of `T`.
    pub fn method<const HASH: u64>(self) -> HostCall<T, Named<HASH>> {
        HostCall { types: PhantomData, is_meant: true }
    }

    /// A function that gives a `T`, and is written as one of `owner`.
    pub fn constructor<const HASH: u64>(self, owner: &str) -> HostCall<T, Named<HASH>> {
        let path = type_name::<T>().split('<').next().unwrap_or_default();
        HostCall { types: PhantomData, is_meant: path.rsplit("::").next() == Some(owner) }
    }

    /// An operator with a `T` on its left.
    pub fn operator<Row, Right>(self, _: Witness<Right>) -> HostCall<T, Row, Right> {
        HostCall { types: PhantomData, is_meant: true }
    }
}

impl<T: Sketched<Key, Right> + ?Sized, Key, Right> HostCall<T, Key, Right> {
    /// Adds the callee.
    pub fn link(self, links: Links) {
        let query = links.callee();
        if self.is_meant {
            T::answer(query);
        }
    }

    /// Whether the callee is free of effects.
    #[inline(always)]
    pub fn is_repeatable(self, query: Query) -> bool {
        self.is_meant && T::answer(query)
    }
}

impl<T: ?Sized, Key, Right> LinksNothing for HostCall<T, Key, Right> {
    fn link(&self, links: Links) {
        let query = links.callee();
        if self.is_meant {
            query.offer_types(&[type_name::<T>(), type_name::<Right>()], type_name::<T>());
        }
    }
}

/// What stands in for a namesake where host code calls a function that has none.
pub enum Unsketched {
    /// A namesake has this variant too, which a glob imports.
    PaladiumNamesake,
}
