//! Mutable variables. The seal turns them into block parameters, unless they are roots.

use super::{Block, Operand};
use crate::ir::{Ty, name_of};
use crate::types::{Rootable, Type, Var};

impl<'f, 's> Block<'f, 's> {
    /// A variable that starts as `init`. It is scoped like a value, so it is never read unset.
    #[must_use]
    #[track_caller]
    pub fn var<T: Type>(&self, init: impl Operand<'f, T>) -> Var<'f, 's, T> {
        let init = self.operand(init);
        if T::IS_AGGREGATE {
            let var = self.declare_group(T::flat_repr());
            self.set_group(var, init);
            return Var::new(var);
        }
        let mut state = self.state();
        let var = state.variable(init.ty);
        state.set(self.id, var, init);
        Var::new(var)
    }

    /// A variable with no value yet, as Rust's `let x;` is. It is a seal error if some path reads
    /// it before setting it. A `Dyn` one takes the type of the first value that it is set to.
    #[must_use]
    #[track_caller]
    pub fn declare_var<T: Type>(&self) -> Var<'f, 's, T> {
        if T::IS_AGGREGATE {
            return Var::new(self.declare_group(T::flat_repr()));
        }
        let ty = T::known_ty().unwrap_or(Ty::Never);
        Var::new(self.state().variable(ty))
    }

    /// A variable that is a root: a collector can see it and change it during a call, through
    /// [`Roots`](crate::Roots). A value that was read from it before that call stays as it was.
    ///
    /// It holds its value until it is set again or the function ends, even after its scope.
    #[must_use]
    #[track_caller]
    pub fn root<T: Rootable>(&self, init: impl Operand<'f, T>) -> Var<'f, 's, T> {
        let init = self.operand_as(init, Ty::I64);
        let mut state = self.state();
        // Only dead code may have a placeholder, which the seal checks.
        let known = Some(init.ty).filter(|&ty| ty != Ty::Never).or(T::known_ty());
        let site = state.site();
        let var = state.root(known.unwrap_or(Ty::I64), None, site);
        state.set(self.id, var, init);
        Var::new(var)
    }

    /// Sets a variable.
    #[inline]
    #[track_caller]
    pub fn set<T: Type>(&self, var: Var<'f, '_, T>, value: impl Operand<'f, T>) {
        let value = self.operand(value);
        if var.0.is_group() {
            return self.set_group(var.0, value);
        }
        self.state().set(self.id, var.0, value);
    }

    /// Names a variable in errors, and the parameters that it becomes in IR text. Gives it back.
    pub fn name_var<'v, T>(&self, var: Var<'f, 'v, T>, name: impl AsRef<str>) -> Var<'f, 'v, T> {
        let name = name_of(name);
        if !var.0.is_group() {
            self.state().draft.variables[var.0.0 as usize].name = Some(name);
        }
        var
    }
}
