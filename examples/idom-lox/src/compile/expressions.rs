//! Expressions. A failed `assert!` is a Lox run-time error, with that message.

use super::operand::Operand;
use super::statements::set_line;
use super::{Block, Generator, Value};
use crate::layout::*;
use crate::syntax::*;
use idom::{Error, emit};

impl<'f> Generator<'f> {
    pub(super) fn expr(&mut self, b: &mut Block<'f>, id: ExprId) -> Result<Operand<'f>, Error> {
        with_stack(|| self.expr_at(b, &self.program[id].kind, self.program[id].line))
    }

    fn expr_at(
        &mut self,
        b: &mut Block<'f>,
        kind: &ExprKind,
        line: u32,
    ) -> Result<Operand<'f>, Error> {
        Ok(match *kind {
            ExprKind::Nil => Operand::Constant(NIL),
            ExprKind::Bool(truth) => Operand::Constant(if truth { TRUE } else { FALSE }),
            ExprKind::Number(number) => Operand::Number(b.value(number)),
            ExprKind::String(text) => Operand::Constant(self.jit.area.literal(text) as Word),
            ExprKind::Read(place) => {
                set_line(b, line);
                self.check_defined(b, place);
                self.read(b, place.variable)
            }
            ExprKind::Assign(place, value) => {
                let value = self.operands(b, &[value], line)?[0];
                self.check_defined(b, place);
                self.write(b, place.variable, value);
                value
            }
            ExprKind::Define(variable, value) => {
                let value = self.operands(b, &[value], line)?[0];
                self.define(b, variable, value);
                Operand::Constant(NIL)
            }
            ExprKind::Not(value) => {
                let truth = self.expr(b, value)?.is_truthy(b);
                Operand::Bool(emit!(b, !truth))
            }
            ExprKind::Negate(value) => {
                let value = self.operands(b, &[value], line)?[0];
                let (is_number, x) = (value.is_number(b), value.float(b));
                emit!(b, assert!(is_number, "Operand must be a number."));
                Operand::Number(emit!(b, -x))
            }
            ExprKind::Add(left, right) => {
                let operands = self.operands(b, &[left, right], line)?;
                self.add(b, operands[0], operands[1])
            }
            ExprKind::Numeric(op, left, right) => {
                // The operands need no roots: if either is an object, it is never looked at.
                let (left, right) = (self.expr(b, left)?, self.expr(b, right)?);
                set_line(b, line);
                numeric(b, op, left, right)
            }
            ExprKind::Equal(left, right) => {
                let operands = self.operands(b, &[left, right], line)?;
                Operand::Bool(operands[0].equals(b, operands[1]))
            }
            ExprKind::And(left, right) => self.short_circuit(b, left, false, right)?,
            ExprKind::Or(left, right) => self.short_circuit(b, left, true, right)?,
            ExprKind::Call(ref operands) => {
                let values = self.words(b, operands, line)?;
                let entry = match self.known_callee(operands) {
                    Some(function) => b.value(Entry::Function(function).index()),
                    None => self.entry_of(b, values[0], values.len() - 1),
                };
                self.call(b, entry, &values)?
            }
            ExprKind::Get(object, property) => {
                let object = self.words(b, &[object], line)?[0];
                Operand::Any(self.get_property(b, property, object))
            }
            ExprKind::Set(operands, site) => {
                let operands = self.operands(b, &operands, line)?;
                self.set_field(b, site, operands[0], operands[1])
            }
            ExprKind::Invoke(ref operands, property) => {
                let mut values = self.words(b, operands, line)?;
                let entry;
                (entry, values[0]) = self.find_callee(b, property, values[0], values.len() - 1);
                self.call(b, entry, &values)?
            }
            ExprKind::GetSuper(operands, name) => {
                let values = self.words(b, &operands, line)?;
                let args = (self.vm, self.memory, name.0, values[0], values[1]);
                Operand::Any(b.call(self.imports.bind_super, args))
            }
            ExprKind::InvokeSuper(ref operands, superclass, method) => {
                let values = self.words(b, operands, line)?;
                let superclass = self.words(b, &[superclass], line)?[0];
                let entry = self.find_super(b, method, superclass, values.len() - 1);
                self.call(b, entry, &values)?
            }
        })
    }

    /// Evaluates the operands of something on `line`, in order. One waits in a root if a later one
    /// may collect garbage.
    fn operands(
        &mut self,
        b: &mut Block<'f>,
        exprs: &[ExprId],
        line: u32,
    ) -> Result<Vec<Operand<'f>>, Error> {
        let at_risk = exprs.iter().rposition(|&expr| self.program[expr].may_collect).unwrap_or(0);
        self.scope(b, |this, b| {
            let (mut operands, mut waiting, mut unchanging) = (Vec::new(), Vec::new(), Vec::new());
            for (index, &expr) in exprs.iter().enumerate() {
                let operand = this.expr(b, expr)?;
                operands.push(operand);
                if let (Operand::Any(word), true) = (operand, index < at_risk) {
                    match this.program[expr].kind {
                        // The variable is as good as a root.
                        ExprKind::Read(Place { variable, .. })
                            if !this.program[variable].is_assigned =>
                        {
                            unchanging.push((index, variable));
                        }
                        _ => waiting.push((index, this.root(b, word))),
                    }
                }
            }
            set_line(b, line);
            for (index, root) in waiting {
                operands[index] = Operand::Any(b.value(root));
            }
            for (index, variable) in unchanging {
                operands[index] = this.read(b, variable);
            }
            Ok(operands)
        })
    }

    /// The same as [`Self::operands`], boxed.
    fn words(
        &mut self,
        b: &mut Block<'f>,
        exprs: &[ExprId],
        line: u32,
    ) -> Result<Vec<Value<'f>>, Error> {
        Ok(self.operands(b, exprs, line)?.into_iter().map(|operand| operand.boxed(b)).collect())
    }

    fn add(&self, b: &mut Block<'f>, left: Operand<'f>, right: Operand<'f>) -> Operand<'f> {
        let (x, y) = (left.float(b), right.float(b));
        let (x_is_number, y_is_number) = (left.is_number(b), right.is_number(b));
        if matches!((left, right), (Operand::Number(_), _) | (_, Operand::Number(_))) {
            return Operand::Number(emit!(b, {
                assert!(x_is_number & y_is_number, "Operands must be two numbers or two strings.");
                x + y
            }));
        }
        let (vm, memory, concatenate) = (self.vm, self.memory, self.imports.concatenate);
        let (left, right) = (left.boxed(b), right.boxed(b));
        Operand::Any(emit!(b, 'sum: {
            if x_is_number {
                if y_is_number {
                    break 'sum (x + y).to_bits() + NUMBERS;
                }
            }
            concatenate(vm, memory, left, right)
        }))
    }

    /// Gives `left` if it is as truthy as `decisive`, and otherwise `right`.
    fn short_circuit(
        &mut self,
        b: &mut Block<'f>,
        left: ExprId,
        decisive: bool,
        right: ExprId,
    ) -> Result<Operand<'f>, Error> {
        let left = self.expr(b, left)?;
        let (truth, left) = (left.is_truthy(b), left.boxed(b));
        let (result, (to_right, mut otherwise)) = (b.var(left), self.block());
        b.jump_if(b.ne(truth, decisive), to_right, ());
        let right = self.expr(&mut otherwise, right)?.boxed(&mut otherwise);
        otherwise.set(result, right);
        self.join(b, otherwise);
        Ok(Operand::Any(b.value(result)))
    }
}

fn numeric<'f>(
    b: &mut Block<'f>,
    op: NumericOp,
    left: Operand<'f>,
    right: Operand<'f>,
) -> Operand<'f> {
    for operand in [left, right].into_iter().filter(|it| !matches!(it, Operand::Number(_))) {
        let is_number = operand.is_number(b);
        emit!(b, assert!(is_number, "Operands must be numbers."));
    }
    let (x, y) = (left.float(b), right.float(b));
    match op {
        NumericOp::Subtract => Operand::Number(emit!(b, x - y)),
        NumericOp::Multiply => Operand::Number(emit!(b, x * y)),
        NumericOp::Divide => Operand::Number(emit!(b, x / y)),
        NumericOp::Less => Operand::Bool(emit!(b, x < y)),
        NumericOp::Greater => Operand::Bool(emit!(b, x > y)),
    }
}
