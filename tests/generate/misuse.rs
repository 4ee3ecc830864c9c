//! Builder calls by a careless frontend: any that rustc accepts, with any operands.
//!
//! None may panic. The seal must refuse the function with a report, or give a sound one.

use super::dice::Dice;
use super::operations::{ATOMICS, OPERATIONS, ORDERINGS, VECTOR_OPERATIONS, is_plain, updates_of};
use super::sealed::check_sealed;
use idom::{
    Block, CSignature, CType, Data, Dyn, ErrorKind, Func, Graph, Label, Layout, MemFlags, Module,
    Row, Signature, TrapKind, Ty, Var,
};

type Value<'f> = idom::Value<'f, 'f>;

const ODD_LANE_COUNTS: [usize; 8] = [4, 0, 1, 3, 64, 128, 258, usize::MAX];

/// Gives whether the last function sealed.
pub fn builder_never_panics(bytes: &[u8]) -> bool {
    let dice = &mut Dice::new(bytes);
    let (module, other) = (Module::new(), Module::new());
    let mut funcs = vec![module.import("negate", |x: i32| x.wrapping_neg()).into_dyn()];
    let data = [
        module.data("fixed", &[1, 2]),
        module.mutable_data("open", &[], 2),
        other.data("foreign", &[]),
    ];
    let data = data.map(Result::unwrap);
    let foreign = other.declare_dyn("foreign", Signature::new(&[], &[]));
    let (mut sealed, odds) = (false, dice.pick(&[250, 40, 6]));
    for _ in 0..=dice.below(2) {
        let mut types = || (0..dice.below(4)).map(|_| any_ty(dice, odds)).collect::<Vec<_>>();
        let signature = Signature::new(&types(), &types());
        let func = module.declare_dyn("f", signature.clone());
        funcs.push(func);
        let outcome = module.define_graph(func, |graph, entry, params, ret| {
            let labels = vec![(ret, signature.results().to_vec())];
            let (all, variables) = (params.clone(), Vec::new());
            Frontend {
                dice,
                odds,
                graph,
                funcs: &funcs,
                foreign,
                data,
                in_scope: params,
                all,
                variables,
                labels,
            }
            .function(entry);
        });
        sealed = outcome.is_ok();
        if let Err(error) = outcome {
            assert!(error.kind() != ErrorKind::Internal && !error.notes().is_empty(), "{error}");
            funcs.pop();
        }
    }
    if sealed && module.funcs().all(|func| funcs.contains(&func)) {
        check_sealed(&module, dice);
    }
    sealed
}

fn any_ty(dice: &mut Dice<'_>, odds: usize) -> Ty {
    if !dice.one_in(odds) {
        return dice.plain_ty();
    }
    let borrow = dice.pick(&[Ty::Ref, Ty::RefMut, Ty::Slice, Ty::SliceMut, |_| Ty::Never]);
    borrow(any_layout(dice))
}

fn any_layout(dice: &mut Dice<'_>) -> Layout {
    let ty = dice.plain_ty();
    let leaf = match ty {
        _ if dice.one_in(6) => Layout::atomic(ty),
        Ty::I32 if dice.one_in(3) => Ok(Layout::char()),
        _ if dice.one_in(8) => {
            let fields = vec![Layout::char(); dice.below(2)];
            Layout::enumeration(ty, &[(dice.pick(&[1, 0, 300]), &fields), (2, &[])])
        }
        Ty::Vector(vector) => Layout::vector(vector),
        _ => Layout::scalar(ty),
    };
    let leaf = leaf.or(Layout::scalar(ty.lane())).unwrap();
    let layout = match dice.below(6) {
        0 => Layout::array(leaf, dice.pick(&[2, 0, 1 << 27, u32::MAX])),
        1 => Layout::aligned_structure(&vec![leaf; dice.below(3)], dice.pick(&[8, 0, 3, 4096])),
        _ => Ok(leaf),
    };
    layout.unwrap_or(leaf)
}

struct Frontend<'f, 'a, 'bytes> {
    dice: &'a mut Dice<'bytes>,
    /// One choice in this many is made with no regard for the rules.
    odds: usize,
    graph: Graph<'f>,
    funcs: &'a [Func],
    foreign: Func,
    data: [Data<i32>; 3],
    in_scope: Vec<Value<'f>>,
    all: Vec<Value<'f>>,
    variables: Vec<(Var<'f, 'f>, Ty)>,
    labels: Vec<(Label<'f, 'f, Row>, Vec<Ty>)>,
}

impl<'f> Frontend<'f, '_, '_> {
    fn function(&mut self, entry: Block<'f, 'f>) {
        for _ in 0..self.dice.below(4) {
            let ty = any_ty(self.dice, self.odds);
            let variable = self.graph.declare_var(ty);
            if !self.slips() {
                entry.set(variable, self.value(&entry, ty));
            }
            self.variables.push((variable, ty));
        }
        let mut blocks = Vec::new();
        for _ in 0..self.dice.below(6) {
            let types = self.types();
            let (label, block, params) = self.graph.block(&types);
            self.labels.push((label, types));
            blocks.push((block, params));
        }
        blocks.push((entry, Vec::new()));
        while !blocks.is_empty() {
            let (block, params) = blocks.swap_remove(self.dice.below(blocks.len()));
            self.fill(block, &params, 0);
        }
    }

    fn slips(&mut self) -> bool {
        self.dice.one_in(self.odds)
    }

    fn types(&mut self) -> Vec<Ty> {
        (0..self.dice.below(3)).map(|_| any_ty(self.dice, self.odds)).collect()
    }

    fn keep(&mut self, values: &[idom::Value<'f, '_>]) {
        for &value in values {
            self.in_scope.push(self.graph.unscope(value));
            self.all.push(self.graph.unscope(value));
        }
    }

    fn value_where(&mut self, b: &Block<'f, '_>, fits: impl Fn(Ty) -> bool, or: Ty) -> Value<'f> {
        let (slips, dice) = (self.slips(), &mut *self.dice);
        let fitting: Vec<_> = self.in_scope.iter().copied().filter(|it| fits(it.ty())).collect();
        self.graph.unscope(match dice.below(5) {
            0 if slips => b.never(),
            1 if slips => b.lit::<Dyn>(dice.pick(&[0, -1, 300, i128::MAX])),
            2 if slips => b.int(any_ty(dice, 3), dice.bits() as i64),
            3 if slips && dice.one_in(2) => {
                let count = dice.pick(&ODD_LANE_COUNTS[..6]);
                let lane = |_| {
                    let ty = if dice.one_in(8) { dice.plain_ty().lane() } else { Ty::I8 };
                    dice.scalar(ty)
                };
                b.vector_dyn(&Vec::from_iter((0..count).map(lane)))
            }
            _ if slips && !self.all.is_empty() => dice.pick(&self.all),
            1.. if !fitting.is_empty() => dice.pick(&fitting),
            _ if or.is_scalar() => b.constant(dice.scalar(or)),
            _ if or.is_vector() => b.vector_dyn(&dice.lanes(or)),
            _ => {
                let array = b.array_dyn(or.pointee().unwrap_or_else(|| any_layout(dice)), 2);
                let borrow = if or.is_slice() { array } else { b.element(array, 0) };
                if or.is_mutable() { borrow } else { b.as_shared(borrow) }
            }
        })
    }

    fn value(&mut self, b: &Block<'f, '_>, ty: Ty) -> Value<'f> {
        self.value_where(b, |found| found == ty, ty)
    }

    fn values(&mut self, b: &Block<'f, '_>, types: &[Ty]) -> Vec<Value<'f>> {
        let types = if self.slips() { &self.types() } else { types };
        types.iter().map(|&ty| self.value(b, ty)).collect()
    }

    fn typed<T: idom::types::Scalar>(
        &mut self,
        b: &Block<'f, '_>,
        ty: Ty,
    ) -> idom::Value<'f, 'f, T> {
        self.value(b, ty).typed().unwrap_or_else(|_| self.graph.unscope(b.never()))
    }

    fn edge(&mut self, b: &Block<'f, '_>) -> (Label<'f, 'f, Row>, Vec<Value<'f>>) {
        let (label, types) = self.dice.pick(&self.labels);
        (label, self.values(b, &types))
    }

    fn keys(&mut self, case: usize) -> Vec<i128> {
        let odd = [0, -1, 255, 256, i128::MIN];
        if self.slips() {
            vec![self.dice.pick(&odd); self.dice.below(3)]
        } else {
            vec![case as i128]
        }
    }

    fn fill(&mut self, mut b: Block<'f, '_>, params: &[idom::Value<'f, '_>], depth: usize) {
        let outer = self.in_scope.len();
        self.keep(params);
        for _ in 0..self.dice.below(8) {
            match self.dice.below(12) {
                0..4 => self.arithmetic(&b),
                10 => self.vector_memory(&b),
                11 => self.atomic(&b),
                4 | 5 => self.memory(&b),
                6 if depth < 3 => self.construct(&mut b, depth + 1),
                _ => self.effect(&mut b),
            }
        }
        self.terminate(b);
        self.in_scope.truncate(outer);
    }

    fn terminate(&mut self, b: Block<'f, '_>) {
        let first = self.edge(&b);
        match self.dice.below(8) {
            _ if self.slips() => {}
            0..4 => b.jump(first.0, first.1),
            4 | 5 => {
                let (condition, second) = (self.typed(&b, Ty::Bool), self.edge(&b));
                b.branch(condition, first, second);
            }
            6 => {
                let on = self.value_where(&b, Ty::is_int, Ty::I8);
                let edges: Vec<_> = (0..self.dice.below(6)).map(|_| self.edge(&b)).collect();
                let mut cases = b.switch_to(on, first.0, first.1);
                for (case, (to, args)) in edges.into_iter().enumerate() {
                    cases.case_dyn(self.keys(case), to, args);
                }
            }
            _ if self.dice.one_in(3) => self.tail_call(b),
            _ => b.trap(TrapKind::Unreachable),
        }
    }

    /// Its results need not fit, and its arguments may point into the frame.
    fn tail_call(&mut self, b: Block<'f, '_>) {
        let func = if self.slips() { self.foreign } else { self.dice.pick(self.funcs) };
        let signature = b.module().signature(func).unwrap_or_else(|_| Signature::new(&[], &[]));
        let args = self.values(&b, signature.params());
        if self.dice.one_in(4) {
            let address = b.func_address(func).into_dyn();
            b.tail_call_indirect_dyn(&signature, address, args);
        } else {
            b.tail_call(func, args);
        }
    }

    fn arithmetic(&mut self, b: &Block<'f, '_>) {
        let operations = self.dice.pick(&[&OPERATIONS, &OPERATIONS, &VECTOR_OPERATIONS]);
        let mut operation = self.dice.pick(operations);
        if self.slips() {
            (operation.op, operation.result) =
                (self.dice.pick(idom_builder::ir::OPS), any_ty(self.dice, 3));
        }
        let operands: Vec<_> = operation.operands.iter().map(|&ty| self.value(b, ty)).collect();
        let (a, last) = (operands[0], operands[operands.len() - 1]);
        let result = match self.dice.below(12) {
            0 => b.select(self.typed(b, Ty::Bool), a, last),
            1 if self.slips() => b.convert(operation.op, a, operation.result),
            2 if self.slips() => b.cast::<u16, _>(a).into_dyn(),
            3 if self.slips() => b.bitcast::<f32, _>(a).into_dyn(),
            4 if self.slips() => b.count_ones(a).into_dyn(),
            5 if self.slips() => b.overflowing_mul(a, last).0,
            6 if self.slips() => b.shr(b.abs(a), b.div(a, last)),
            7 if self.slips() => b.add(a, b.float_lit(0.1, 0.1)),
            _ => operation.emit(b, &operands),
        };
        self.keep(&[result]);
    }

    fn memory(&mut self, b: &Block<'f, '_>) {
        let layout =
            if self.slips() { any_layout(self.dice) } else { Layout::scalar(Ty::I32).unwrap() };
        let slice = self.value_where(b, Ty::is_slice, Ty::SliceMut(layout));
        let reference = self.value(b, Ty::RefMut(layout));
        let (index, ty) = (self.typed(b, Ty::I64), any_ty(self.dice, self.odds));
        let item = if self.slips() { self.dice.pick(&self.data) } else { self.data[0] };
        let result = match self.dice.below(16) {
            0 => b.len(slice).into_dyn(),
            1 => b.element(slice, index),
            2 => b.subslice(slice, index, self.typed(b, Ty::I64)),
            3 => b.data(item).into_dyn(),
            4 => b.as_shared(reference),
            5 => return b.write(reference, self.value(b, Ty::I32)),
            6 => {
                b.array_dyn(any_layout(self.dice), self.dice.pick(&[3, 3, 0, 1 << 28, usize::MAX]))
            }
            7 if self.slips() => b.field_dyn(reference, self.dice.pick(&[0, 1, u32::MAX])),
            8 if self.slips() => b.as_slice(reference),
            9 => {
                let (pointer, offset) = (self.value(b, Ty::Ptr), self.dice.pick(&[0, i32::MIN]));
                match self.dice.below(7) {
                    0 => b.load_dyn(ty, pointer, offset, MemFlags::new().read_only()),
                    1 => return b.store_at(pointer, offset, self.value(b, ty), MemFlags::new()),
                    2 => return b.copy(pointer, self.value(b, Ty::Ptr), index),
                    3 => return b.fill(pointer, self.typed(b, Ty::I8), index),
                    4 => b.byte_offset(pointer, self.value_where(b, Ty::is_int, Ty::I8)),
                    5 => b.data_address(item).into_dyn(),
                    _ => b.as_ptr(slice),
                }
            }
            _ => b.read(reference),
        };
        self.keep(&[result]);
    }

    fn vector_memory(&mut self, b: &Block<'f, '_>) {
        let layout =
            if self.slips() { any_layout(self.dice) } else { Layout::scalar(Ty::I16).unwrap() };
        let lanes = if self.slips() { self.dice.pick(&ODD_LANE_COUNTS) } else { 2 };
        let reference = b.as_vector_dyn(self.value(b, Ty::SliceMut(layout)), lanes);
        let old = b.read(reference);
        if is_plain(old.ty()) {
            b.write(reference, self.value(b, old.ty()));
        }
        self.keep(&[reference, old]);
    }

    fn atomic(&mut self, b: &Block<'f, '_>) {
        let held = self.dice.pick(&ATOMICS);
        let ty = if self.slips() { any_ty(self.dice, 3) } else { held };
        let atomic = match self.dice.below(8) {
            7 => b.as_atomic_dyn(self.value(b, Ty::Ptr), ty),
            _ => self.value(b, Ty::Ref(Layout::atomic(held).unwrap())),
        };
        // Every operation may have the first ordering.
        let orderings = if self.slips() { &ORDERINGS[..] } else { &ORDERINGS[..1] };
        let (ordering, failure) = (self.dice.pick(orderings), self.dice.pick(orderings));
        let ops = if self.slips() { idom_builder::ir::OPS } else { updates_of(held) };
        let operand = self.value(b, ty);
        let old = match self.dice.below(8) {
            0 => b.atomic_load(atomic, ordering),
            1 => return b.atomic_store(atomic, operand, ordering),
            2 => b.compare_exchange(atomic, operand, self.value(b, ty), ordering, failure),
            3 => return b.fence(ordering),
            4 if self.slips() => b.read(atomic),
            _ => b.atomic_rmw(self.dice.pick(ops), atomic, operand, ordering),
        };
        self.keep(&[atomic, old]);
    }

    fn effect(&mut self, b: &mut Block<'f, '_>) {
        let func = if self.slips() { self.foreign } else { self.dice.pick(self.funcs) };
        let signature = b.module().signature(func).unwrap_or_else(|_| Signature::new(&[], &[]));
        let results = match self.dice.below(24) {
            0..6 if !self.variables.is_empty() => {
                let (variable, ty) = self.dice.pick(&self.variables);
                let old = b.value(variable);
                b.set(variable, self.value(b, ty));
                vec![old]
            }
            6..9 => b.call(func, self.values(b, signature.params())),
            9 => {
                let args = self.values(b, signature.params());
                b.call_indirect_dyn(&signature, b.func_address(func).into_dyn(), args)
            }
            10 => {
                let mut c_type = || match self.dice.below(3) {
                    0 => CType::Struct(any_layout(self.dice)),
                    _ => CType::Scalar(any_ty(self.dice, self.odds)),
                };
                let signature = CSignature::variadic(&[c_type()], &[c_type()], Some(c_type()));
                let args = self.values(b, signature.operands().params());
                b.call_c(&signature, self.value(b, Ty::Ptr), args).into_iter().collect()
            }
            11 | 12 => {
                let (condition, (to, args)) = (self.typed(b, Ty::Bool), self.edge(b));
                return b.jump_if(condition, to, args);
            }
            13 => return b.trap_if(self.typed(b, Ty::Bool), TrapKind::User(u16::MAX)),
            14 => return b.charge(self.typed(b, Ty::I64)),
            15 => return b.mark_cold(),
            16 => return b.name_block(self.dice.pick(&["entry", "", "a b"])),
            17 => return self.terminate(b.take()),
            18 => {
                let (variable, ty) = (b.declare_var::<Dyn>(), any_ty(self.dice, self.odds));
                if !self.slips() {
                    b.set(variable, self.value(b, ty));
                }
                let variable = self.graph.unscope_var(b.name_var(variable, "x"));
                if self.slips() {
                    self.variables.push((variable, ty));
                }
                vec![b.value(variable)]
            }
            _ => vec![b.name_value(self.value(b, Ty::I64), self.dice.pick(&["x", "1", "\n"]))],
        };
        self.keep(&results);
    }

    /// A guard of the scoped form, whose arms may be opened twice and whose label may escape.
    fn construct(&mut self, b: &mut Block<'f, '_>, depth: usize) {
        let (outer, types) = (self.labels.len(), self.types());
        let opens = if self.slips() { self.dice.pick(&[0, 2]) } else { 1 };
        let results = match self.dice.below(4) {
            0 => {
                let condition = self.typed(b, Ty::Bool);
                let (mut guard, join) = b.if_::<Row>(condition);
                self.labels.push((self.graph.unscope_label(join), types));
                (0..opens).for_each(|_| self.fill(guard.then(), &[], depth));
                self.fill(guard.else_(), &[], depth);
                guard.end()
            }
            1 => {
                let on = self.value_where(b, Ty::is_int, Ty::I64);
                let (mut guard, join) = b.switch::<Row, _>(on);
                self.labels.push((self.graph.unscope_label(join), types));
                for case in 0..self.dice.below(3) {
                    let arm = guard.case_dyn(self.keys(case));
                    self.fill(arm, &[], depth);
                }
                (0..opens).for_each(|_| self.fill(guard.default(), &[], depth));
                guard.end()
            }
            2 => {
                let carried = self.types();
                let first = self.values(b, &carried);
                let (mut guard, again, exit) = b.loop_::<Row, Row>(first);
                self.labels.push((self.graph.unscope_label(again), carried));
                self.labels.push((self.graph.unscope_label(exit), types));
                for _ in 0..opens {
                    let (body, params) = guard.body();
                    self.fill(body, &params, depth);
                }
                guard.end()
            }
            _ => {
                let (mut guard, exit) = b.labels::<Row>();
                self.labels.push((self.graph.unscope_label(exit), types.clone()));
                self.labels.push((self.graph.unscope_label(guard.label_dyn(&types)), types));
                self.fill(guard.start(), &[], depth);
                for _ in 0..opens {
                    let index = if self.slips() { self.dice.below(outer + 1) } else { outer + 1 };
                    let (body, params) = guard.open(self.labels[index].0);
                    self.fill(body, &params, depth);
                }
                guard.end()
            }
        };
        if !self.slips() {
            self.labels.truncate(outer);
        }
        self.keep(&results);
    }
}
