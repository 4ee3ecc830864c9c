//! Functions, statements and conditions.

use super::operand::Operand;
use super::{Block, Generator, SOURCE, Value};
use crate::layout::*;
use crate::syntax::*;
use idom::{Error, Label, Location};
use std::mem;

/// Makes `line` what a stack trace shows for the code that follows.
pub fn set_line(b: &Block<'_>, line: u32) {
    b.set_location(Location::new(SOURCE, line, 1));
}

impl<'f> Generator<'f> {
    pub(super) fn function(
        &mut self,
        b: &mut Block<'f>,
        function: &Function,
        values: &[Value<'f>],
    ) -> Result<(), Error> {
        set_line(b, function.line);
        self.enter(b, function, values);
        self.statements(b, &function.body)
    }

    fn statements(&mut self, b: &mut Block<'f>, stmts: &[StmtId]) -> Result<(), Error> {
        stmts.iter().try_for_each(|&stmt| with_stack(|| self.statement(b, stmt)))
    }

    fn statement(&mut self, b: &mut Block<'f>, stmt: StmtId) -> Result<(), Error> {
        match self.program[stmt] {
            Stmt::Expr(expr) => _ = self.expr(b, expr)?,
            Stmt::Print(expr) => {
                let value = self.expr(b, expr)?.boxed(b);
                b.call(self.imports.print, (self.vm, self.memory, value));
            }
            Stmt::Return(expr) => {
                let value = self.expr(b, expr)?.boxed(b);
                b.take().jump(self.ret, [value.into_dyn()]);
            }
            Stmt::Block(ref stmts) => self.scope(b, |this, b| this.statements(b, stmts))?,
            Stmt::If(condition, then, otherwise) => {
                let (to_else, mut else_) = self.block();
                self.jump_if(b, condition, false, to_else)?;
                self.statements(b, &[then])?;
                self.statements(&mut else_, otherwise.as_slice())?;
                self.join(b, else_);
            }
            Stmt::While(condition, body) => {
                let ((again, mut trip), (done, after)) = (self.block(), self.block());
                mem::replace(b, after).jump(again, ());
                self.jump_if(&mut trip, condition, false, done)?;
                self.statements(&mut trip, &[body])?;
                trip.jump(again, ());
            }
            Stmt::Function(variable, function) => {
                set_line(b, self.program[function].line);
                self.define(b, variable, Operand::Constant(NIL));
                self.closure(b, function, Some(variable));
            }
            Stmt::Class(variable, class) => {
                self.define(b, variable, Operand::Constant(NIL));
                self.scope(b, |this, b| this.class(b, variable, class))?;
            }
        }
        Ok(())
    }

    fn class(&mut self, b: &mut Block<'f>, variable: VariableId, id: ClassId) -> Result<(), Error> {
        let (vm, memory, class) = (self.vm, self.memory, &self.program[id]);
        let mut superclass = Operand::Constant(UNDEFINED);
        if let Some((keyword, expr)) = class.superclass {
            superclass = self.expr(b, expr)?;
            self.define(b, keyword, superclass);
        }
        let superclass = superclass.boxed(b);
        let object = b.call(self.imports.new_class, (vm, memory, id.0, superclass));
        self.write(b, variable, Operand::Any(object));
        for &method in &class.methods {
            let (name, closure) = (self.program[method].name, self.closure(b, method, None));
            let object = self.read(b, variable).boxed(b);
            b.call(self.imports.add_method, (vm, memory, object, name.0, closure));
        }
        Ok(())
    }

    /// Jumps to `to` if `condition` is as truthy as `wanted`. `and` and `or` make no value here.
    fn jump_if(
        &mut self,
        b: &mut Block<'f>,
        condition: ExprId,
        wanted: bool,
        to: Label<'f, 'f>,
    ) -> Result<(), Error> {
        with_stack(|| match (&self.program[condition].kind, wanted) {
            (&ExprKind::Not(inner), _) => self.jump_if(b, inner, !wanted, to),
            (&ExprKind::Or(left, right), true) | (&ExprKind::And(left, right), false) => {
                self.jump_if(b, left, wanted, to)?;
                self.jump_if(b, right, wanted, to)
            }
            (&ExprKind::Or(left, right) | &ExprKind::And(left, right), _) => {
                let (skip, skipped) = self.block();
                self.jump_if(b, left, !wanted, skip)?;
                self.jump_if(b, right, wanted, to)?;
                self.join(b, skipped);
                Ok(())
            }
            _ => {
                let truth = self.expr(b, condition)?.is_truthy(b);
                if wanted {
                    b.jump_if(truth, to, ())
                } else {
                    b.jump_unless(truth, to, ())
                }
                Ok(())
            }
        })
    }
}
