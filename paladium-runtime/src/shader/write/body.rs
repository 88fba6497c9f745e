//! The statements of a function. Neither language can leave two loops at once, so a jump that does sets a flag.

use std::collections::{BTreeSet, HashMap};

use paladium_ir::{Expr, For, IntOp, Label, Sign, Stmt, TapeOp, Var, breaks_to, diverges, use_counts};

use super::expr::{Code, Level};
use super::library::Library;
use super::names::Namer;
use super::{Language, Text};
use crate::Error;
use crate::portable::Number;
use crate::shader::Signature;
use crate::shader::link::refusal;
use crate::shader::passes::Tape;
use crate::shader::program::{Fault, Location, Op, Program};

/// How many operations one written expression may hold.
const MOST_INLINED: usize = 6;

/// What the functions of one module share.
pub struct Shared {
    pub language: Language,
    pub namer: Namer,
    pub library: Library,
    /// The faults that the code can report. A fault's code is one more than its position.
    pub faults: Vec<Fault>,
    start: Location,
}

impl Shared {
    pub fn new(signature: &Signature, language: Language) -> Shared {
        let namer = Namer::new(&signature.name);
        let library = Library::new(language, &namer.prefix);
        Shared { language, namer, library, faults: Vec::new(), start: signature.sketch.location() }
    }

    pub fn code(&mut self, fault: &Fault) -> usize {
        self.faults.extend((!self.faults.contains(fault)).then(|| fault.clone()));
        self.faults.iter().take_while(|own| *own != fault).count() + 1
    }

    /// Comments that say what each code means.
    pub fn legend(&self, text: &mut Text) {
        self.faults.iter().zip(1..).for_each(|(fault, code)| text.comment(format!("  {code}: {fault}")));
    }
}

/// Where a body's statements reach what is outside it. In each text, `#` stands for the operand.
#[derive(Default)]
pub struct Outlets {
    /// Gives up, with a fault's code.
    pub fail: String,
    /// Gives out each number of the result.
    pub values: Vec<String>,
    /// Gives out each float of the gradient in the parameters that are not slices.
    pub gradients: Vec<String>,
    /// Adds to a slice's gradient, at the index `@`.
    pub adders: HashMap<Var, String>,
    /// The slot of the tape at a height.
    pub slot: String,
    /// The number of slots, if they may run out.
    pub capacity: Option<String>,
}

pub struct Writer<'a> {
    pub module: &'a mut Shared,
    pub program: &'a Program,
    pub text: Text,
    pub namer: Namer,
    pub outlets: Outlets,
    /// Expressions that will be written where they are used, with their sizes.
    pub pending: HashMap<Var, (Code, usize)>,
    names: HashMap<Var, String>,
    uses: HashMap<Var, usize>,
    /// For each open loop, the label that its `break` jumps to, if any.
    loops: Vec<Option<Label>>,
    flags: HashMap<Label, String>,
    height: String,
    refusal: Option<Error>,
}

impl<'a> Writer<'a> {
    pub fn new(module: &'a mut Shared, program: &'a Program) -> Self {
        let mut writer = Writer {
            namer: module.namer.clone(),
            module,
            program,
            text: Text::default(),
            outlets: Outlets::default(),
            pending: HashMap::new(),
            names: HashMap::new(),
            uses: use_counts(&program.body),
            loops: Vec::new(),
            flags: HashMap::new(),
            height: String::new(),
            refusal: None,
        };
        if let Some(wide) = program.wide_number().filter(|_| writer.module.language == Language::Wgsl) {
            writer.refuse(wide.name(), format!("WGSL has no `{}`; use 32 bits, or CUDA", wide.name()));
        }
        writer
    }

    /// Refuses the program where it first uses the type or the row `name`.
    pub fn refuse(&mut self, name: &str, why: String) {
        self.refusal.get_or_insert(refusal(self.program.first_uses.get(name).unwrap_or(&self.module.start), why));
    }

    pub fn finish(self) -> Result<String, Error> {
        self.refusal.map_or(Ok(self.text.text), Err)
    }

    pub fn name(&mut self, var: Var) -> String {
        let info = &self.program.vars[var];
        let wish = info.name.as_deref().unwrap_or(if info.tangent.is_some() { "d" } else { "t" });
        self.names.entry(var).or_insert_with(|| self.namer.fresh(wish)).clone()
    }

    /// Says how to write `var`, which is declared outside the body.
    pub fn call_it(&mut self, var: Var, name: String) {
        self.names.insert(var, name);
    }

    /// Defines `var` as `value`, if the body uses it.
    pub fn load(&mut self, var: Var, value: String) {
        if self.uses.contains_key(&var) {
            self.constant(var, value);
        }
    }

    fn constant(&mut self, var: Var, value: String) {
        let name = self.name(var);
        self.text.line(self.module.language.constant(&name, self.program.number_of(var.into()), value));
    }

    /// Declares a tape of `slots` in the function itself.
    pub fn local_tape(&mut self, tape: Tape, slots: &str) {
        let (name, language) = (self.namer.fresh("tape"), self.module.language);
        let typed = language.typed(&name, language.ty(tape.slot()), &[slots]);
        self.text.line(format!("{}{typed};", language.pick("var ", "")));
        self.outlets.slot = format!("{name}[#]");
    }

    /// Writes the program's body.
    pub fn body(&mut self) {
        if paladium_ir::contains(&self.program.body, |stmt| matches!(stmt, Stmt::Tape(_))) {
            self.height = self.namer.fresh("height");
            self.declare(&self.height.clone(), Number::U32, None);
        }
        self.block(&self.program.body);
    }

    fn declare(&mut self, name: &str, number: Number, len: Option<usize>) {
        let language = self.module.language;
        self.text.line(language.variable(name, language.ty(number), len.as_slice()));
    }

    fn block(&mut self, block: &[Stmt]) {
        for (position, stmt) in block.iter().enumerate() {
            match stmt {
                Stmt::Let(var, Expr::Zero) => {
                    let name = self.name(*var);
                    self.declare(&name, self.program.number_of((*var).into()), self.program.array_len(*var));
                }
                Stmt::Let(var, expr) => self.define(*var, expr, &block[position + 1..]),
                _ => self.stmt(stmt),
            }
        }
    }

    /// Defines `var`, or leaves it to be written in the one place that uses it, if that is soon in the same block.
    fn define(&mut self, var: Var, expr: &Expr, after: &[Stmt]) {
        let (vars, operands) = (&self.program.vars, expr.mentioned());
        let size = 1 + operands.iter().filter_map(|operand| self.pending.get(operand)).map(|it| it.1).sum::<usize>();
        let mentions = |stmt: &Stmt| {
            let mut is_mentioned = false;
            stmt.uses(&mut |used| used.vars(&mut |other| is_mentioned |= other == var));
            is_mentioned
        };
        // Nothing is stored between here and the use, so the expression has the same value there.
        let user = after.iter().take(32).find(|stmt| mentions(stmt) || !matches!(stmt, Stmt::Let(..)));
        let is_written_once = |stmt: &Stmt| match stmt {
            Stmt::For(_) | Stmt::Let(_, Expr::Int(IntOp::SaturatingSub, ..)) => false,
            Stmt::Run(foreign, _) => !matches!(self.program.op(foreign).0, Op::Value(_)),
            _ => true,
        };
        let is_inlined = vars[var].name.is_none()
            && self.uses.get(&var) == Some(&1)
            && size <= MOST_INLINED
            && user.is_some_and(|user| mentions(user) && is_written_once(user));
        let code = self.expr(var, expr);
        if is_inlined {
            self.pending.insert(var, (code, size));
        } else {
            self.constant(var, code.0);
        }
    }

    fn fail_if(&mut self, condition: &str, fault: &Fault) {
        let fail = self.outlets.fail.replace('#', &format!("{}u", self.module.code(fault)));
        self.text.line(format!("if ({condition}) {{ {fail} }}"));
    }

    fn stmt(&mut self, stmt: &Stmt) {
        let language = self.module.language;
        match stmt {
            Stmt::Store(place, value) => {
                let (place, value) = (self.place(place), self.atom(*value).0);
                self.text.line(format!("{place} = {value};"));
            }
            Stmt::Accumulate(place, sign, term) => {
                let (term, is_plus) = (self.atom(*term), *sign == Sign::Plus);
                let line = match self.outlets.adders.get(&place.root).cloned() {
                    Some(adder) => {
                        let term = if is_plus { term.0 } else { format!("-{}", term.within(Level::Primary)) };
                        adder.replace('@', &self.index(place).unwrap_or_default()).replace('#', &term)
                    }
                    None => format!("{} {}= {};", self.place(place), if is_plus { '+' } else { '-' }, term.0),
                };
                self.text.line(line);
            }
            Stmt::Run(foreign, _) => {
                let (op, operands) = self.program.op(foreign);
                let operand = self.atom(operands[0]);
                match op {
                    Op::Check(fault) => {
                        self.fail_if(&format!("!{}", operand.within(Level::Primary)), &self.program.faults[fault]);
                    }
                    Op::Value(position) => self.text.line(self.outlets.values[position].replace('#', &operand.0)),
                    Op::Gradient(position) => self.text.line(self.outlets.gradients[position].replace('#', &operand.0)),
                    _ => unreachable!("{op:?} is not a statement"),
                }
            }
            Stmt::If(condition, then, otherwise) => {
                let condition = self.atom(*condition);
                let (condition, then, otherwise) = match then.is_empty() {
                    true => (format!("!{}", condition.within(Level::Primary)), otherwise, then),
                    false => (condition.0, then, otherwise),
                };
                self.text.line(format!("if ({condition}) {{"));
                self.block(then);
                if !otherwise.is_empty() {
                    self.text.line("} else {");
                    self.block(otherwise);
                }
                self.text.line("}");
            }
            Stmt::For(_) | Stmt::Loop(_) => self.repeated(stmt, None),
            Stmt::Scope(label, body) => self.scope(*label, body),
            Stmt::Break(label, _) if self.loops.last() == Some(&Some(*label)) => self.text.line("break;"),
            Stmt::Break(label, _) => self.text.line(format!("{} = true;\nbreak;", self.flags[label])),
            Stmt::Tape(TapeOp::Push(values)) => {
                let (height, count) = (self.height.clone(), values.len());
                if let Some(capacity) = self.outlets.capacity.clone() {
                    self.fail_if(&format!("{height} + {count}u > {capacity}"), &Fault::Tape);
                }
                for (at, &value) in values.iter().enumerate() {
                    let word = language.to_word(self.program.number_of(value), &self.atom(value).0);
                    self.text.line(format!("{} = {word};", self.slot(at)));
                }
                self.text.line(format!("{height} += {count}u;"));
            }
            Stmt::Tape(TapeOp::Pop(vars)) => {
                self.text.line(format!("{} -= {}u;", self.height, vars.len()));
                for (at, &var) in vars.iter().enumerate() {
                    self.load(var, language.of_word(self.program.number_of(var.into()), &self.slot(at)));
                }
            }
            Stmt::Tape(TapeOp::Mark(mark)) => self.constant(*mark, self.height.clone()),
            Stmt::Tape(TapeOp::Rewind(mark)) => {
                let mark = self.name(*mark);
                self.text.line(format!("{} = {mark};", self.height));
            }
            Stmt::Tape(TapeOp::Turn) | Stmt::Unreachable => {}
            other => unreachable!("a linked program has no {other:?}"),
        }
    }

    fn slot(&self, at: usize) -> String {
        self.outlets.slot.replace('#', &if at == 0 { self.height.clone() } else { format!("{} + {at}u", self.height) })
    }

    fn scope(&mut self, label: Label, body: &[Stmt]) {
        if !breaks_to(body, label) {
            return self.block(body);
        }
        let is_nested = |stmt: &Stmt| {
            (stmt.is_loop() || matches!(stmt, Stmt::Scope(..))) && breaks_to(std::slice::from_ref(stmt), label)
        };
        let ends_in_its_loop = matches!(body, [before @ .., last] if last.is_loop() && !breaks_to(before, label));
        let inside: Vec<&[Stmt]> =
            if ends_in_its_loop { body[body.len() - 1].blocks().map(Vec::as_slice).collect() } else { vec![body] };
        if inside.iter().any(|block| paladium_ir::contains(block, is_nested)) {
            let flag = self.namer.fresh("is_done");
            self.declare(&flag, Number::Bool, None);
            self.flags.insert(label, flag);
        }
        match body {
            [before @ .., last] if ends_in_its_loop => {
                self.block(before);
                self.repeated(last, Some(label));
            }
            _ => {
                let ending = if diverges(body) { None } else { Some("break;") };
                self.looped(self.module.language.pick("loop {", "for (;;) {").into(), body, Some(label), ending);
            }
        }
    }

    /// A loop, whose `break` jumps to `label`.
    fn repeated(&mut self, stmt: &Stmt, label: Option<Label>) {
        let language = self.module.language;
        let (head, body) = match stmt {
            &Stmt::For(For { counter, count, descending, ref body, .. }) => {
                let (counter, count) = (self.name(counter), self.atom(count).0);
                let declare = language.pick("var", "unsigned");
                let down = format!("for ({declare} {counter} = {count}; {counter} > 0u;) {{\n{counter} -= 1u;");
                (if descending { down } else { language.counting(&counter, "0u", count, 1) }, body)
            }
            _ => (language.pick("loop {", "for (;;) {").into(), stmt.blocks().next().expect("it is a loop")),
        };
        self.looped(head, body, label, None);
    }

    /// Writes a loop, and after it the next step of each jump that goes further out.
    fn looped(&mut self, head: String, body: &[Stmt], label: Option<Label>, ending: Option<&str>) {
        self.text.line(head);
        self.loops.push(label);
        let open: Vec<Label> = self.loops[..self.loops.len() - 1].iter().flatten().copied().collect();
        self.block(body);
        self.loops.pop();
        ending.into_iter().chain(["}"]).for_each(|line| self.text.line(line));
        let raised: BTreeSet<&String> =
            open.iter().filter(|&&outer| breaks_to(body, outer)).map(|outer| &self.flags[outer]).collect();
        raised.into_iter().for_each(|flag| self.text.line(format!("if ({flag}) {{ break; }}")));
    }
}

impl Tape {
    /// The type of a slot.
    pub fn slot(self) -> Number {
        if self.words == 2 { Number::U64 } else { Number::U32 }
    }
}
