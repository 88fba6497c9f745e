//! Merging loops changes no bit of a function's value: random pipelines, run by an interpreter before and after.

use std::collections::HashMap;

use paladium_ir::rules::Prim;
use paladium_ir::{Atom, Comparison, Expr, Function, Input, IntOp, Place, Sign, Step, Stmt, Var, reshape};

use super::lowered;

#[derive(Clone, Debug, PartialEq)]
enum Value {
    /// An integer or a `bool`.
    Int(i128),
    Float(f64),
    Items(Vec<f64>),
}

/// Runs the little that the pipelines need. `None` is a panic.
struct Machine(HashMap<Var, Value>);

impl Machine {
    fn value(&self, atom: Atom) -> Value {
        match atom {
            Atom::Var(var) => self.0[&var].clone(),
            Atom::Int(value, _) => Value::Int(value),
            Atom::Bool(value) => Value::Int(value.into()),
            Atom::Float(bits, _) => Value::Float(f64::from_bits(bits)),
        }
    }

    fn int(&self, atom: Atom) -> i128 {
        if let Value::Int(value) = self.value(atom) { value } else { panic!("{atom:?} is no integer") }
    }

    fn float(&self, atom: Atom) -> f64 {
        if let Value::Float(value) = self.value(atom) { value } else { panic!("{atom:?} is no float") }
    }

    /// The floats at `place`.
    fn floats(&mut self, place: &Place) -> Option<&mut [f64]> {
        let range = |step: &Step| match *step {
            Step::Index(at) => Some(self.int(at) as usize..self.int(at) as usize + 1),
            Step::Span { start, len } => Some(self.int(start) as usize..(self.int(start) + self.int(len)) as usize),
            _ => None,
        };
        let ranges: Vec<_> = place.path.iter().filter_map(range).collect();
        match self.0.get_mut(&place.root)? {
            Value::Items(items) => ranges.into_iter().try_fold(&mut items[..], |items, range| items.get_mut(range)),
            Value::Float(value) => Some(std::slice::from_mut(value)),
            Value::Int(_) => panic!("{place:?} has no floats"),
        }
    }

    fn expr(&mut self, expr: &Expr) -> Option<Value> {
        Some(match *expr {
            Expr::Atom(atom) => self.value(atom),
            Expr::Read(ref place) if place.path.is_empty() => self.0[&place.root].clone(),
            Expr::Read(ref place) => Value::Float(self.floats(place)?[0]),
            Expr::Clone(ref place) => Value::Items(self.floats(place)?.to_vec()),
            Expr::Len(ref place) => Value::Int(self.floats(place)?.len() as i128),
            Expr::Repeat(item, Some(len)) => Value::Items(vec![self.float(item); self.int(len) as usize]),
            Expr::Prim(Prim::Add, ref args, _) => Value::Float(self.float(args[0]) + self.float(args[1])),
            Expr::Prim(Prim::Sub, ref args, _) => Value::Float(self.float(args[0]) - self.float(args[1])),
            Expr::Prim(Prim::Mul, ref args, _) => Value::Float(self.float(args[0]) * self.float(args[1])),
            Expr::Compare(Comparison::Equal, a, b) => Value::Int((self.int(a) == self.int(b)).into()),
            Expr::Compare(Comparison::LessOrEqual, a, b) => Value::Int((self.int(a) <= self.int(b)).into()),
            Expr::Int(IntOp::Add | IntOp::Offset, a, b) => Value::Int(self.int(a) + self.int(b)),
            Expr::Int(IntOp::Sub, a, b) => Value::Int(Some(self.int(a) - self.int(b)).filter(|&rest| rest >= 0)?),
            Expr::Int(IntOp::SaturatingSub, a, b) => Value::Int((self.int(a) - self.int(b)).max(0)),
            Expr::Int(IntOp::Steps, a, b) => Value::Int((self.int(b) - self.int(a)).max(0)),
            Expr::Int(IntOp::Min, a, b) => Value::Int(self.int(a).min(self.int(b))),
            Expr::Foreign(ref check) if let [Input::Reads(place)] = &check.inputs[..] => {
                self.floats(place).map(|_| Value::Int(0))?
            }
            _ => panic!("the interpreter lacks {expr:?}"),
        })
    }

    fn run(&mut self, block: &[Stmt]) -> Option<()> {
        for stmt in block {
            match stmt {
                Stmt::Let(var, expr) => drop(self.expr(expr).map(|value| self.0.insert(*var, value))?),
                Stmt::Store(place, value) if place.path.is_empty() => {
                    drop(self.0.insert(place.root, self.value(*value)))
                }
                Stmt::Store(place, value) => self.floats(place)?[0] = self.float(*value),
                Stmt::Accumulate(place, Sign::Plus, term) => self.floats(place)?[0] += self.float(*term),
                Stmt::Accumulate(place, Sign::Minus, term) => self.floats(place)?[0] -= self.float(*term),
                Stmt::If(holds, then, otherwise) => self.run(if self.int(*holds) == 1 { then } else { otherwise })?,
                Stmt::For(counted) => (0..self.int(counted.count)).try_for_each(|at| {
                    self.0.insert(counted.counter, Value::Int(at));
                    self.run(&counted.body)
                })?,
                Stmt::Declare(_) => {}
                _ => panic!("the interpreter lacks {stmt:?}"),
            }
        }
        Some(())
    }
}

/// The result of `function`, and what it leaves in `out`.
fn outputs(function: &Function, args: &[Value; 3]) -> Option<[Value; 2]> {
    let mut machine = Machine(function.params.iter().map(|param| param.var).zip(args.clone()).collect());
    machine.run(&function.body)?;
    Some([function.result, function.params[1].var].map(|var| machine.0[&var].clone()))
}

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len())]
    }

    /// A loop, or a statement on one item.
    fn stage(&mut self) -> String {
        let mut names = vec!["a", "b", "c", "out"];
        let (target, sign) = (names.remove(self.below(4)), self.pick(&["=", "=", "=", "+=", "-="]));
        names.push("x");
        let (first, second) = (self.pick(&names), self.pick(&names));
        let (start, end) = (self.below(3), self.below(3));
        let ends = ["0", "1", "2", "n - 1", "n - 2", "x.len() - 1"];
        let [near, far, own] = [(); 3].map(|()| format!("i + {} - {start}", self.below(start + end + 1)));
        match self.below(12) {
            0..=2 => format!("{target}[{}] {sign} 0.5 * {first}[{}];", self.pick(&ends), self.pick(&ends)),
            3 => format!("{target}[{}] = 0.25;", self.pick(&ends)),
            4 => format!(
                "for (to, from) in {target}[{start}..].iter_mut().zip(&{first}[{end}..]) {{ *to {sign} 0.5 * from; }}"
            ),
            5 => {
                format!("for i in {start}..n - {end} {{ {target}[{own}] = 0.5 * {target}[{near}] + {first}[{far}]; }}")
            }
            6 => format!("for i in 0..m {{ {target}[i] {sign} 0.5 * {first}[i]; }}"),
            _ => format!(
                "for i in {start}..n - {end} {{ {target}[i] {sign} 0.5 * {first}[{near}] - 0.25 * {second}[{far}]; }}"
            ),
        }
    }

    fn program(&mut self) -> String {
        let stages: String = (0..2 + self.below(5)).map(|_| self.stage()).collect();
        let head = self.pick(&["", "for _ in 0..n", "for _ in 0..n", "for m in n - 2..n + 1"]);
        let result = self.pick(&["x[0]", "x[0]", "a.iter().sum::<f64>()", "b.iter().sum::<f64>() + c[1]"]);
        format!(
            "fn f(x: &[f64], out: &mut [f64], m: usize) -> f64 {{
                let n = x.len();
                let mut a = x.to_vec();
                let mut b = vec![0.5_f64; n];
                let mut c = vec![0.25_f64; n];
                {head} {{ {stages} }}
                {result}
            }}"
        )
    }
}

#[test]
fn merged_loops_compute_what_they_did_apart() {
    let programs = std::env::var("PIPELINES").map_or(300, |count| count.parse().expect("it is a count"));
    let (mut random, mut merged) = (Random(1), 0);
    for _ in 0..programs {
        let text = random.program();
        let mut before = lowered(syn::parse_str(&text).expect("it is Rust"));
        reshape::unroll(&mut before);
        let mut after = before.clone();
        if reshape::merge(&mut after).is_empty() {
            continue;
        }
        merged += 1;
        for n in (1..16).chain([23]) {
            let (len, m) = [(n, n), (n, n), (n, n), (n + 1, n), (n - 1, n), (n, n - 1)][random.below(6)];
            let [x, out] =
                [n, len].map(|len| Value::Items((0..len).map(|_| random.below(1000) as f64 / 999.0).collect()));
            let args = [x, out, Value::Int(m as i128)];
            assert_eq!(outputs(&after, &args), outputs(&before, &args), "with {n}, {len} and {m} in\n{text}");
        }
    }
    assert!(merged > programs / 4, "only {merged} programs were merged");
}
