//! Operands, places and expressions.

use paladium_ir::rules::Prim;
use paladium_ir::{Atom, Comparison, Expr, IntOp, Place, Var};

use super::Language::{Cuda, Wgsl};
use super::body::Writer;
use super::listed;
use crate::portable::Number;
use crate::shader::program::Op;

/// How tightly an expression binds, tightest first. WGSL wants brackets around most mixtures, so there are few levels.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Level {
    Primary,
    Prefix,
    Product,
    Sum,
    Other,
}

pub struct Code(pub String, pub Level);

impl Code {
    /// The expression, in brackets if it binds more loosely than `level`.
    pub fn within(self, level: Level) -> String {
        if self.1 <= level { self.0 } else { format!("({})", self.0) }
    }
}

fn infix(a: Code, symbol: &str, b: Code) -> Code {
    let (level, left, right) = match symbol {
        "*" | "/" | "%" => (Level::Product, Level::Product, Level::Prefix),
        "+" | "-" => (Level::Sum, Level::Sum, Level::Product),
        "<" | "<=" | "==" | "!=" => (Level::Other, Level::Sum, Level::Sum),
        _ => (Level::Other, Level::Prefix, Level::Prefix),
    };
    Code(format!("{} {symbol} {}", a.within(left), b.within(right)), level)
}

fn call(function: &str, args: impl IntoIterator<Item = Code>) -> Code {
    Code(format!("{function}({})", listed(args.into_iter().map(|arg| arg.0))), Level::Primary)
}

impl Writer<'_> {
    pub fn atom(&mut self, atom: Atom) -> Code {
        let (number, language) = (self.program.number_of(atom), self.module.language);
        let text = match atom {
            Atom::Var(var) => {
                return self.pending.remove(&var).map_or_else(|| Code(self.name(var), Level::Primary), |it| it.0);
            }
            Atom::Bool(holds) => holds.to_string(),
            Atom::Float(bits, _) => self.float(number, f64::from_bits(bits)),
            Atom::Int(value, _) if !number.range().contains(&value) => {
                self.refuse(number.name(), format!("{value} is out of the range that `{}` has there", number.name()));
                "0".into()
            }
            Atom::Int(value, _) => {
                let suffix = match (number.words(), number.is_signed()) {
                    (2, is_signed) => {
                        if is_signed {
                            "ll"
                        } else {
                            "ull"
                        }
                    }
                    (_, true) => language.pick("i", ""),
                    (_, false) => "u",
                };
                // The lowest integer has no literal.
                let is_lowest = value < 0 && value == *number.range().start();
                if is_lowest { format!("({}{suffix} - 1{suffix})", value + 1) } else { format!("{value}{suffix}") }
            }
        };
        let level = if text.starts_with('-') { Level::Prefix } else { Level::Primary };
        Code(text, level)
    }

    pub fn float(&mut self, number: Number, value: f64) -> String {
        let (bits, language) = (number.bits_of(value), self.module.language);
        match (number.float_of(bits).is_finite(), number, language) {
            (true, Number::F32, _) => format!("{:?}f", value as f32),
            (true, ..) => format!("{value:?}"),
            (false, _, Wgsl) => format!("{}({bits:#x}u)", self.helper("from_bits")),
            (false, Number::F32, Cuda) => language.of_word(number, &format!("{bits:#x}u")),
            (false, _, Cuda) => language.of_word(number, &format!("{bits:#x}ull")),
        }
    }

    fn helper(&mut self, name: &str) -> String {
        self.module.library.function(name).expect("the library has it")
    }

    /// A constant that WGSL does not evaluate while it compiles, when an overflow or a NaN is an error.
    fn hidden(&mut self, atom: Atom) -> Code {
        let (code, number) = (self.atom(atom), self.program.number_of(atom));
        if self.module.language == Cuda || atom.var().is_some() || number == Number::Bool || number.words() == 2 {
            return code;
        }
        call(&self.helper(&format!("same_{}", Wgsl.ty(number))), [code])
    }

    /// Operands, of which one is no constant.
    fn operands(&mut self, atoms: &[Atom]) -> Vec<Code> {
        let is_constant = atoms.iter().all(|atom| atom.var().is_none());
        atoms.iter().map(|&atom| if is_constant { self.hidden(atom) } else { self.atom(atom) }).collect()
    }

    fn binary(&mut self, a: Atom, symbol: &str, b: Atom) -> Code {
        // A constant that divides or shifts must be in range, even in code that a check skips.
        let is_risky = b.as_int().is_some_and(|b| match symbol {
            "/" | "%" => b == 0,
            "<<" | ">>" => b >= 32,
            _ => false,
        });
        let is_constant = a.var().is_none() && b.var().is_none();
        let (a, b) = (self.atom(a), if is_risky || is_constant { self.hidden(b) } else { self.atom(b) });
        infix(a, symbol, b)
    }

    /// An operator that wraps around, which in C++ only those of unsigned integers do.
    fn wrapping(&mut self, a: Atom, symbol: &str, b: Atom) -> Code {
        let (number, language) = (self.program.number_of(a), self.module.language);
        if language == Wgsl || !number.is_signed() {
            return self.binary(a, symbol, b);
        }
        let (a, b) = (language.to_word(number, &self.atom(a).0), self.atom(b));
        Code(language.convert(number, infix(Code(a, Level::Primary), symbol, b).0), Level::Primary)
    }

    fn select(&self, condition: Code, then: Code, otherwise: Code) -> Code {
        if self.module.language == Wgsl {
            // A `<` and a later `>` in one list would be read as the brackets of a template.
            let condition = Code(condition.within(Level::Sum), Level::Primary);
            return call(
                "select",
                [otherwise, then]
                    .map(|code| Code(code.within(Level::Sum), Level::Primary))
                    .into_iter()
                    .chain([condition]),
            );
        }
        let [condition, then, otherwise] = [condition, then, otherwise].map(|code| code.within(Level::Sum));
        Code(format!("{condition} ? {then} : {otherwise}"), Level::Other)
    }

    /// The index of a place that is an item.
    pub fn index(&mut self, place: &Place) -> Option<String> {
        let (_, index) = place.as_item()?;
        // A constant that is out of range does not compile, though a check keeps it from being used.
        let len = self.program.array_len(place.root);
        let is_outside = index.as_int().zip(len).is_some_and(|(index, len)| index >= len as i128);
        Some(self.atom(if is_outside { Atom::index(0) } else { index }).0)
    }

    pub fn place(&mut self, place: &Place) -> String {
        let root = self.name(place.root);
        self.index(place).map_or(root.clone(), |index| format!("{root}[{index}]"))
    }

    /// The value of `var`.
    pub fn expr(&mut self, var: Var, expr: &Expr) -> Code {
        let (number, language) = (self.program.number_of(var.into()), self.module.language);
        match *expr {
            Expr::Atom(atom) | Expr::Detach(atom) => self.atom(atom),
            Expr::Read(ref place) => match self.place(place) {
                word if number == Number::Bool && !self.program.vars[place.root].mutable => {
                    Code(language.of_word(number, &word), Level::Primary)
                }
                code => Code(code, Level::Primary),
            },
            Expr::Not(atom) => Code(format!("!{}", self.atom(atom).within(Level::Primary)), Level::Prefix),
            Expr::Cast(atom) => Code(language.convert(number, self.hidden(atom).0), Level::Primary),
            Expr::Prim(prim, ref args, _) => self.prim(prim, args),
            Expr::Compare(comparison, a, b) => self.comparison(comparison, a, b),
            Expr::Int(IntOp::Add, a, b) => self.wrapping(a, "+", b),
            Expr::Int(IntOp::Sub, a, b) => self.wrapping(a, "-", b),
            Expr::Int(IntOp::Mul, a, b) => self.wrapping(a, "*", b),
            Expr::Int(IntOp::Div, a, b) => self.binary(a, "/", b),
            Expr::Int(IntOp::Rem, a, b) => self.binary(a, "%", b),
            Expr::Int(IntOp::Min, a, b) => call("min", self.operands(&[a, b])),
            // Only the power rule has a signed one, and it subtracts a constant.
            Expr::Int(IntOp::SaturatingSub, a, b) => {
                let ty = self.program.vars[var].ty;
                let floor = b.as_int().map_or(b, |b| Atom::Int(number.range().start() + b, ty));
                infix(call("max", self.operands(&[a, floor])), "-", self.atom(b))
            }
            Expr::Foreign(ref foreign) => match self.program.op(foreign) {
                (Op::Bits("<<"), operands) => self.wrapping(operands[0], "<<", operands[1]),
                (Op::Bits(symbol), operands) => self.binary(operands[0], symbol, operands[1]),
                (Op::Select, operands) => {
                    let [condition, then, otherwise] = [0, 1, 2].map(|at| self.atom(operands[at]));
                    self.select(condition, then, otherwise)
                }
                (Op::Reinterpret, operands) => {
                    let (source, code) = (self.program.number_of(operands[0]), self.hidden(operands[0]).0);
                    Code(language.of_word(number, &language.to_word(source, &code)), Level::Primary)
                }
                (Op::Test(test), operands) => call(&self.helper(test), [self.atom(operands[0])]),
                (op, _) => unreachable!("{op:?} is not left as an expression"),
            },
            ref other => unreachable!("a linked program has no {other:?}"),
        }
    }

    fn comparison(&mut self, comparison: Comparison, a: Atom, b: Atom) -> Code {
        let is_float = self.program.number_of(a).is_float();
        let not = |code: Code| Code(format!("!{}", code.within(Level::Primary)), Level::Prefix);
        match comparison {
            Comparison::Less => self.binary(a, "<", b),
            Comparison::LessOrEqual => self.binary(a, "<=", b),
            // A WGSL driver may take it that no float is NaN.
            Comparison::Equal | Comparison::NotEqual if is_float && self.module.language == Wgsl => {
                let equal = call(&self.helper("equals"), [self.atom(a), self.atom(b)]);
                if comparison == Comparison::Equal { equal } else { not(equal) }
            }
            Comparison::Equal => self.binary(a, "==", b),
            Comparison::NotEqual => self.binary(a, "!=", b),
        }
    }

    fn prim(&mut self, prim: Prim, args: &[Atom]) -> Code {
        match prim {
            Prim::Add if self.module.language == Wgsl && matches!(args[1], Atom::Float(0, _)) => {
                call(&self.helper("add_zero"), [self.atom(args[0])])
            }
            Prim::Add => self.binary(args[0], "+", args[1]),
            Prim::Sub => self.binary(args[0], "-", args[1]),
            Prim::Mul => self.binary(args[0], "*", args[1]),
            Prim::Div | Prim::Quotient => self.binary(args[0], "/", args[1]),
            Prim::Neg => Code(format!("-{}", self.atom(args[0]).within(Level::Primary)), Level::Prefix),
            _ => {
                let function = self.module.library.row(prim).unwrap_or_else(|| {
                    self.refuse(prim.name(), format!("{:?} has no `{}`", self.module.language, prim.name()));
                    String::new()
                });
                call(&function, self.operands(args))
            }
        }
    }
}
