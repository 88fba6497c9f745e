//! What can go wrong with a kernel, a device or a shader.

use std::fmt;

/// Why a kernel did not run to its end, or why a function has no WGSL or CUDA.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    item: Option<usize>,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An item used an index that is out of range.
    OutOfRange,
    /// An item failed in another way in which Rust panics, such as an assertion or an integer overflow.
    Panicked,
    /// The function does something that the target cannot.
    Unsupported,
    /// An argument has the wrong length, lives on another device, or does not fit on this one.
    Argument,
    /// There is no such device, or its driver is not installed.
    NoDevice,
    /// The driver failed, or the work is beyond the device's limits.
    Driver,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Error {
        Error { kind, message: message.to_string(), item: None }
    }

    /// A failure of one item of the kernel `kernel`.
    pub(crate) fn in_item(kind: ErrorKind, kernel: &str, item: usize, what: impl fmt::Display) -> Error {
        Error { kind, message: format!("item {item} of the kernel `{kernel}` failed: {what}"), item: Some(item) }
    }

    /// What kind of error this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The first item that failed, if the error is an item's.
    pub fn item(&self) -> Option<usize> {
        self.item
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

/// The message, since this is what `unwrap` and `main` show.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:?}: {}", self.kind, self.message)
    }
}

impl std::error::Error for Error {}

/// Fails unless `what` has the length that it should.
pub(crate) fn check_len(what: impl fmt::Display, found: usize, expected: usize) -> Result<(), Error> {
    if found == expected {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Argument, format!("{what} has {found} items, where {expected} are needed")))
}
