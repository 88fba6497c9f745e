//! The types that a GPU can hold, and how their numbers are laid out there.

use std::ops::RangeInclusive;
use std::slice::Iter;

use crate::generated::for_tuples;

/// A type that can go to a GPU: a number of up to 64 bits, a `bool`, or an array or a tuple of portable types.
///
/// `#[derive(Differentiable)]` implements it for a struct whose fields are all portable, and for its tangent.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot go to a device",
    note = "a device holds numbers, and arrays, tuples and `#[derive(Differentiable)]` structs of them"
)]
pub trait Portable: Sized {
    /// Its shape.
    #[doc(hidden)]
    fn device_layout() -> Layout;

    /// Appends the bits of each number, in the order of the layout. Signed integers are sign-extended.
    #[doc(hidden)]
    fn write_numbers(&self, numbers: &mut Vec<u64>);

    /// The reverse of `write_numbers`.
    #[doc(hidden)]
    fn read_numbers(numbers: &mut Iter<u64>) -> Self;
}

/// The shape of a [`Portable`] type, or of a slice of one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    /// A scalar.
    Number(Number),
    /// An array, with its length.
    Array(Box<Layout>, usize),
    /// A struct with its name, or a tuple without one.
    Record(Option<&'static str>, Vec<Member>),
    /// A slice. Only a whole parameter is one.
    Slice(Box<Layout>),
}

/// A field in a [`Layout`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    /// Its name, or its position.
    pub name: &'static str,
    /// Whether the tangent has it too.
    pub is_active: bool,
    /// Its shape.
    pub layout: Layout,
}

/// The numbers of one type in a slice's items, which a device keeps in one array, item after item.
///
/// Floats that have a derivative are apart from those that have none, so a gradient is laid out like its column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Column {
    pub number: Number,
    pub is_active: bool,
}

/// A field of a struct, as the derive gives it: its name, whether it is active, and its layout.
type Declared = (&'static str, bool, fn() -> Layout);

impl Layout {
    /// That of a struct.
    pub fn record(name: &'static str, fields: &[Declared]) -> Layout {
        let member = |&(name, is_active, layout): &Declared| Member { name, is_active, layout: layout() };
        Layout::Record(Some(name), fields.iter().map(member).collect())
    }

    /// The column of each number of one value, or of one item of a slice.
    pub(crate) fn leaves(&self) -> Vec<Column> {
        match self {
            &Layout::Number(number) => vec![Column { number, is_active: number.is_float() }],
            Layout::Array(item, len) => item.leaves().repeat(*len),
            Layout::Slice(item) => item.leaves(),
            Layout::Record(_, members) => {
                let of_member = |member: &Member| {
                    let is_active = member.is_active;
                    let leaves = member.layout.leaves().into_iter();
                    leaves.map(move |leaf| Column { is_active: leaf.is_active && is_active, ..leaf })
                };
                members.iter().flat_map(of_member).collect()
            }
        }
    }

    /// The columns of a slice, or of a slice of such values, each with how many numbers an item has in it.
    pub(crate) fn columns(&self) -> Vec<(Column, usize)> {
        let mut columns: Vec<(Column, usize)> = Vec::new();
        for leaf in self.leaves() {
            match columns.iter_mut().find(|(column, _)| *column == leaf) {
                Some((_, width)) => *width += 1,
                None => columns.push((leaf, 1)),
            }
        }
        columns
    }

    /// The parts that have a derivative.
    pub(crate) fn tangent(&self) -> Layout {
        match self {
            Layout::Number(number) if number.is_float() => self.clone(),
            Layout::Number(_) => Layout::Record(None, Vec::new()),
            Layout::Array(item, len) => Layout::Array(item.tangent().into(), *len),
            Layout::Slice(item) => Layout::Slice(item.tangent().into()),
            Layout::Record(name, members) => {
                let active = members.iter().filter(|member| member.is_active);
                let members = active.map(|member| Member { layout: member.layout.tangent(), ..*member });
                Layout::Record(*name, members.collect())
            }
        }
    }
}

macro_rules! numbers {
    ($($variant:ident $ty:ident $range:expr, $write:expr, $read:expr;)*) => {
        /// A type of scalar.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Number {
            $(#[doc = concat!("`", stringify!($ty), "`.")] $variant),*
        }

        impl Number {
            /// Its name in Rust.
            pub(crate) fn name(self) -> &'static str {
                match self {
                    $(Number::$variant => stringify!($ty)),*
                }
            }

            /// The type with this name in Rust.
            pub(crate) fn named(name: &str) -> Option<Number> {
                [$(Number::$variant),*].into_iter().find(|number| number.name() == name)
            }

            /// The values of an integer type on a GPU, where `usize` and `isize` have 32 bits.
            pub(crate) fn range(self) -> RangeInclusive<i128> {
                match self {
                    $(Number::$variant => $range),*
                }
            }
        }

        $(impl Portable for $ty {
            fn device_layout() -> Layout {
                Layout::Number(Number::$variant)
            }

            #[inline]
            fn write_numbers(&self, numbers: &mut Vec<u64>) {
                numbers.push($write(*self));
            }

            #[inline]
            fn read_numbers(numbers: &mut Iter<u64>) -> Self {
                $read(*numbers.next().expect("there are as many numbers as the layout has"))
            }
        })*
    };
}

macro_rules! span {
    ($ty:ty) => {
        <$ty>::MIN.into()..=<$ty>::MAX.into()
    };
}

numbers! {
    Bool bool 0..=1, u64::from, |bits| bits != 0;
    U8 u8 span!(u8), u64::from, |bits| bits as u8;
    U16 u16 span!(u16), u64::from, |bits| bits as u16;
    U32 u32 span!(u32), u64::from, |bits| bits as u32;
    U64 u64 span!(u64), u64::from, u64::from;
    Usize usize span!(u32), |value| value as u64, |bits| bits as usize;
    I8 i8 span!(i8), |value| value as u64, |bits| bits as i8;
    I16 i16 span!(i16), |value| value as u64, |bits| bits as i16;
    I32 i32 span!(i32), |value| value as u64, |bits| bits as i32;
    I64 i64 span!(i64), |value| value as u64, |bits| bits as i64;
    Isize isize span!(i32), |value| value as u64, |bits| bits as isize;
    F32 f32 0..=0, |value: f32| u64::from(value.to_bits()), |bits| f32::from_bits(bits as u32);
    F64 f64 0..=0, f64::to_bits, f64::from_bits;
}

impl Number {
    pub(crate) fn is_float(self) -> bool {
        matches!(self, Number::F32 | Number::F64)
    }

    pub(crate) fn is_signed(self) -> bool {
        *self.range().start() < 0
    }

    /// Whether a GPU has fewer bits for it than Rust may.
    pub(crate) fn is_narrowed(self) -> bool {
        matches!(self, Number::Usize | Number::Isize)
    }

    /// The bits of the nearest float of this type.
    pub(crate) fn bits_of(self, value: f64) -> u64 {
        if self == Number::F32 { (value as f32).to_bits().into() } else { value.to_bits() }
    }

    /// The float of this type with these bits.
    pub(crate) fn float_of(self, bits: u64) -> f64 {
        if self == Number::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
    }

    /// How many 32-bit words it takes on a GPU.
    pub(crate) fn words(self) -> usize {
        if matches!(self, Number::F64 | Number::U64 | Number::I64) { 2 } else { 1 }
    }
}

impl<T: Portable, const N: usize> Portable for [T; N] {
    fn device_layout() -> Layout {
        Layout::Array(Box::new(T::device_layout()), N)
    }

    #[inline]
    fn write_numbers(&self, numbers: &mut Vec<u64>) {
        self.iter().for_each(|item| item.write_numbers(numbers));
    }

    #[inline]
    fn read_numbers(numbers: &mut Iter<u64>) -> Self {
        std::array::from_fn(|_| T::read_numbers(numbers))
    }
}

macro_rules! tuple {
    ($($part:ident $at:tt)*) => {
        #[allow(unused_variables, clippy::unused_unit, reason = "`()` has no parts")]
        impl<$($part: Portable),*> Portable for ($($part,)*) {
            fn device_layout() -> Layout {
                let members = vec![$(Member { name: stringify!($at), is_active: true, layout: $part::device_layout() }),*];
                Layout::Record(None, members)
            }

            #[inline]
            fn write_numbers(&self, numbers: &mut Vec<u64>) {
                $(self.$at.write_numbers(numbers);)*
            }

            #[inline]
            fn read_numbers(numbers: &mut Iter<u64>) -> Self {
                ($($part::read_numbers(numbers),)*)
            }
        }
    };
}
tuple!();
for_tuples!(tuple);
