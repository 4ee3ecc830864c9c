//! SSA repair. The definitions become the writes of a variable, and the seal places the block
//! parameters that its reads need, as it does for any variable.

use super::editor::Editor;
use super::handles::At;
use crate::error::{Error, ErrorKind};
use crate::ir::{Const, Site, Ty};
use crate::types::{Value, Var};

impl<'f> Editor<'f> {
    /// Repairs SSA form for a value that has several definitions. It gives a variable that holds
    /// whichever of `definitions` ran last, or else `default`. Read it with
    /// [`value_at`](Self::value_at), or use it as an operand in [`at`](Self::at).
    ///
    /// When the edit ends, blocks get the parameters that those reads need, and no others. Without
    /// a default, the edit fails if a path reaches a read and passes no definition.
    ///
    /// # Errors
    /// If there is no definition, or they and the default do not all have one type.
    #[track_caller]
    pub fn repair<T>(
        &mut self,
        definitions: &[Value<'f, '_, T>],
        default: Option<Const>,
    ) -> Result<Var<'f, 'f, T>, Error> {
        let Some(first) = definitions.first() else {
            let report = self.refusal(ErrorKind::ArgumentCount, "`repair` needs a definition");
            return Err(report
                .help("for a variable that starts with none, use `declare_var`")
                .into());
        };
        let ty = default.map_or(first.ty(), Const::ty);
        for &definition in definitions {
            self.live_as(definition, ty)?;
        }
        let var = self.declare_var(ty).0;
        self.state().draft.variables[var.0 as usize].name =
            self.original.value_name(first.0.id).map(|name| name.to_owned().into());
        for definition in definitions {
            self.definitions.entry(definition.0.id).or_default().push(var);
        }
        self.repairs.push((var, default));
        Ok(Var::new(var))
    }

    /// A variable with no value yet, which code at any place may set and read. The edit fails if
    /// some path reads it before setting it.
    #[track_caller]
    pub fn declare_var(&mut self, ty: Ty) -> Var<'f, 'f> {
        let mut state = self.state();
        state.position = 0;
        Var::new(state.variable(ty))
    }

    /// The function's roots, in the order of [`Inst::root`](crate::ir::Inst::root). Code at any place
    /// may set and read them.
    pub fn roots(&self) -> Vec<Var<'f, 'f>> {
        self.state().draft.roots.iter().copied().map(Var::new).collect()
    }

    /// What a variable holds at a place.
    ///
    /// # Errors
    /// If `at` is no place for code.
    #[track_caller]
    pub fn value_at<T>(
        &mut self,
        at: At<'f>,
        var: Var<'f, '_, T>,
    ) -> Result<Value<'f, 'f, T>, Error> {
        // A closure cannot track its caller, and an unset read should blame the user's line.
        let site = Site { caller: Some(std::panic::Location::caller()), position: 0 };
        self.at(at, |b| {
            let mut state = b.state();
            let read = state.draft.access(b.id, var.0, None, site);
            Value::new(state.raw(read))
        })
    }
}
