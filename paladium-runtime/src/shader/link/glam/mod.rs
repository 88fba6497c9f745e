//! The operators and functions of `glam`'s types, spelt out in scalars. Their derivatives follow from that.

mod floats;
mod matrix;
mod quaternion;
mod vector;

use std::cell::RefCell;

use paladium_ir::{Atom, Kind};

use super::node::Node;
use super::{Linker, Res};
use crate::generated::sketch::Foreign;
use floats::{Floats, Pen};
use matrix::Matrix;

const COMPONENTS: [&str; 4] = ["x", "y", "z", "w"];
const COLUMNS: [&str; 4] = ["x_axis", "y_axis", "z_axis", "w_axis"];

/// A type that `glam` has operators for.
#[derive(Clone, Copy, PartialEq)]
enum Family {
    Float,
    Vector(usize),
    Quaternion,
    Matrix(usize),
}

impl Family {
    /// That of the type with this name, or of what it refers to.
    fn of(name: &str) -> Option<Family> {
        let name = name.trim_start_matches("&mut ").trim_start_matches('&');
        if matches!(name, "f32" | "f64") {
            return Some(Family::Float);
        }
        let name = name.strip_prefix("glam::")?.rsplit("::").next()?.trim_start_matches('D').trim_end_matches('A');
        match name.split_at_checked(3)? {
            ("Vec", len) => len.parse().ok().map(Family::Vector),
            ("Mat", len) => len.parse().ok().map(Family::Matrix),
            _ => (name == "Quat").then_some(Family::Quaternion),
        }
    }

    /// The function that makes one from its fields.
    fn constructor(self) -> &'static str {
        match self {
            Family::Matrix(_) => "from_cols",
            Family::Quaternion => "from_xyzw",
            _ => "new",
        }
    }
}

/// An argument or a result.
#[derive(Clone)]
enum Value<'a> {
    /// A float, a vector or a quaternion.
    Floats(Floats<'a>),
    Matrix(Matrix<'a>),
    Array(Vec<Floats<'a>>),
    /// An integer that is known before the program runs.
    Position(usize),
}

impl Linker {
    /// The call of `name` in the given `form`, if it is one of `glam`'s that a GPU has.
    pub(super) fn glam(&mut self, types: &Foreign, form: &str, name: &str, args: &[Node]) -> Res<Option<Node>> {
        let name = name.rsplit("::").next().unwrap_or(name);
        let operands: Vec<_> = types.operands.iter().take(args.len()).map(|name| Family::of(name)).collect();
        let family = match (form, &operands[..]) {
            ("operator", [Some(Family::Float), right]) => *right,
            ("operator", [_, None]) => None,
            // An array is made from a vector.
            ("call", [source, ..]) if name == "from" => Family::of(types.result).or(*source),
            ("call", _) => Family::of(types.result),
            _ => operands.first().copied().flatten(),
        };
        let Some(family) = family.filter(|&family| family != Family::Float) else { return Ok(None) };
        let (name, assigns) = match name.strip_suffix('=') {
            Some(plain) => (plain, true),
            None if name == "from" && Family::of(types.result).is_none() => ("to_array", false),
            None if form == "call" && is_named_after_type(name) => (family.constructor(), false),
            None => (name, false),
        };

        let float = self.program.vars.types.add(Kind::Float);
        let pen = Pen { linker: RefCell::new(self), float };
        let taken = match (name, family) {
            ("from_slice", Family::Vector(len)) => Some(len),
            ("from_slice", _) => Some(4),
            ("from_cols_slice", Family::Matrix(len)) => Some(len * len),
            _ => None,
        };
        let values = args.iter().map(|arg| read(&pen, arg.clone(), taken)).collect::<Res<Option<Vec<_>>>>()?;
        let result = values.and_then(|values| match family {
            Family::Matrix(len) => matrix::call(&pen, len, name, &values),
            Family::Vector(len) => vector::call(len, name, &values),
            _ => quaternion::call(name, &values),
        });
        let Some(result) = result.map(|result| write(&pen, result)).transpose()? else { return Ok(None) };
        if !assigns {
            return Ok(Some(result));
        }
        let place = self.peel(args[0].clone())?;
        self.assign(place, result).map(|()| Some(Node::UNIT))
    }
}

/// Whether a function is a free one, such as `vec3`.
fn is_named_after_type(name: &str) -> bool {
    ["vec", "mat", "quat"].iter().any(|stem| name.trim_start_matches('d').starts_with(stem))
}

/// What `node` holds. Of a sequence, it is as many items as are `taken`, or else all.
fn read<'a>(pen: &'a Pen<'a>, node: Node, taken: Option<usize>) -> Res<Option<Value<'a>>> {
    let parts = |nodes: Vec<Node>| {
        let floats =
            |node| Ok(if let Some(Value::Floats(floats)) = read(pen, node, None)? { Some(floats) } else { None });
        nodes.into_iter().map(floats).collect::<Res<Option<Vec<_>>>>()
    };
    let named = |fields: &[(String, Node)], names: [&str; 4]| {
        let field = |name: &&str| fields.iter().find(|(own, _)| own == name).map(|(_, field)| field.clone());
        names.get(..fields.len()).filter(|names| names.len() > 1)?.iter().map(field).collect::<Option<Vec<_>>>()
    };
    let node = pen.linker.borrow_mut().peel(node)?;
    Ok(match node {
        Node::Record(fields) if let Some(columns) = named(&fields, COLUMNS) => {
            parts(columns)?.map(Matrix).map(Value::Matrix)
        }
        Node::Record(fields) if let Some(floats) = named(&fields, COMPONENTS) => {
            parts(floats)?.map(|floats| Value::Floats(Floats::joined(floats)))
        }
        Node::Sequence(sequence) => {
            let Some(len) = taken.or(sequence.len.as_int().map(|len| len as usize)) else { return Ok(None) };
            let item = |at| pen.linker.borrow_mut().checked_item(&sequence, Atom::index(at));
            parts((0..len).map(item).collect::<Res<_>>()?)?.map(Value::Array)
        }
        Node::Scalar(_) | Node::Cell(_) => {
            let linker = &mut *pen.linker.borrow_mut();
            let atom = linker.load(node)?;
            if linker.program.vars.types.is_float(linker.program.vars.atom_ty(atom)) {
                linker.unify(atom, pen.float).map(|()| Some(Value::Floats(pen.scalar(atom))))?
            } else {
                atom.as_int().map(|at| Value::Position(at as usize))
            }
        }
        _ => None,
    })
}

fn write(pen: &Pen, value: Value) -> Res<Node> {
    let record =
        |names: [&str; 4], parts: Vec<Node>| Node::Record(names.map(String::from).into_iter().zip(parts).collect());
    let node = |floats: Floats| match *floats.atoms() {
        [scalar] => Node::Scalar(scalar),
        ref atoms => record(COMPONENTS, atoms.iter().copied().map(Node::Scalar).collect()),
    };
    Ok(match value {
        Value::Floats(floats) => node(floats),
        Value::Matrix(Matrix(columns)) => record(COLUMNS, columns.into_iter().map(node).collect()),
        Value::Array(items) => pen.linker.borrow_mut().array(items.into_iter().map(node).collect(), "_")?,
        Value::Position(at) => Node::Scalar(Atom::index(at)),
    })
}

/// The arguments, if each is a float, a vector or a quaternion. An array stands for its items.
fn all_floats<'a>(args: &[Value<'a>]) -> Option<Vec<Floats<'a>>> {
    let floats = |arg: &Value<'a>| match arg {
        Value::Floats(floats) => Some(vec![*floats]),
        Value::Array(items) => Some(items.clone()),
        _ => None,
    };
    args.iter().map(floats).collect::<Option<Vec<_>>>().map(|all| all.concat())
}
