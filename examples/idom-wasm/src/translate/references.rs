//! Calls, tail calls, references and tables.

use super::environment::{EXTENTS, TABLES, pointer};
use super::function::{Function, Value, typed};
use crate::error::Fault;
use crate::runtime::{FuncEntry, Ref, RefTable, address};
use idom::{Op, Signature, Ty};
use std::mem::offset_of;
use std::sync::atomic::Ordering::Relaxed;
use wasmparser::HeapType;

impl<'f, 'e> Function<'f, 'e> {
    pub fn visit_call(&mut self, index: u32) {
        self.call(self.env.funcs[index as usize], &[], self.env.signature_of(index).params().len());
    }

    pub fn visit_return_call(&mut self, index: u32) {
        self.pop_args(self.env.signature_of(index).params().len());
        self.close().tail_call(self.env.funcs[index as usize], &self.args);
    }

    pub fn visit_call_indirect(&mut self, ty: u32, table: u32) {
        let (signature, code) = self.pop_callee(ty, table);
        self.after_call(self.b().call_indirect_dyn(signature, code, &self.args));
    }

    pub fn visit_return_call_indirect(&mut self, ty: u32, table: u32) {
        let (signature, code) = self.pop_callee(ty, table);
        self.close().tail_call_indirect_dyn(signature, code, &self.args);
    }

    /// Pops an index and the arguments, checks that element, and gives its signature and its code.
    fn pop_callee(&mut self, ty: u32, table: u32) -> (&'e Signature, Value<'f>) {
        let element = self.pop_element(table, Fault::UndefinedElement);
        let b = self.b();
        let entry: Value<'f, *mut u8> = b.load_at(element, 0, TABLES);
        b.trap_if(b.eq(entry, pointer(0)), Fault::NullElement.kind());
        let actual: Value<'f, u32> = b.load_at(entry, offset_of!(FuncEntry, ty) as i32, TABLES);
        b.trap_if(b.ne(actual, self.env.type_ids[ty as usize].0), Fault::CallType.kind());
        let code = b.load_dyn(Ty::Ptr, entry, offset_of!(FuncEntry, code) as i32, TABLES);
        let signature = &self.env.signatures[ty as usize];
        self.pop_args(signature.params().len());
        (signature, code)
    }

    pub fn visit_ref_null(&mut self, _: HeapType) {
        self.push(self.constant(Ty::Ptr, 0));
    }

    pub fn visit_ref_func(&mut self, index: u32) {
        self.push(self.constant(Ty::Ptr, address(&*self.env.objects.funcs[index as usize])));
    }

    pub fn visit_ref_is_null(&mut self) {
        self.is_zero();
    }

    pub fn visit_table_get(&mut self, table: u32) {
        let element = self.pop_element(table, Fault::TableBounds);
        self.push(self.b().load_dyn(Ty::Ptr, element, 0, TABLES));
    }

    pub fn visit_table_set(&mut self, table: u32) {
        let (value, element) = (self.pop(), self.pop_element(table, Fault::TableBounds));
        self.b().store_at(element, 0, value, TABLES);
    }

    pub fn visit_table_size(&mut self, table: u32) {
        self.push(self.table_extent(table).1.into_dyn());
    }

    pub fn visit_table_grow(&mut self, table: u32) {
        self.call(self.env.helpers.table_grow, &[table], 2);
    }

    pub fn visit_table_fill(&mut self, table: u32) {
        self.call(self.env.helpers.table_fill, &[table], 3);
    }

    pub fn visit_table_copy(&mut self, table: u32, source: u32) {
        self.call(self.env.helpers.table_copy, &[table, source], 3);
    }

    pub fn visit_table_init(&mut self, segment: u32, table: u32) {
        self.call(self.env.helpers.table_init, &[table, segment], 3);
    }

    pub fn visit_elem_drop(&mut self, segment: u32) {
        self.call(self.env.helpers.elem_drop, &[segment], 0);
    }

    /// Pops an index, checks it, and gives the address of that element.
    fn pop_element(&mut self, table: u32, fault: Fault) -> Value<'f, *mut Ref> {
        let (index, (base, len)) = (typed::<u32>(self.pop()), self.table_extent(table));
        let b = self.b();
        b.trap_if(b.ge(index, len), fault.kind());
        let wide = b.convert(Op::ZeroExtend, index, Ty::I64);
        b.byte_offset(base, b.shl(wide, size_of::<Ref>().ilog2()))
    }

    /// Where a table's elements are, and how many.
    fn table_extent(&self, table: u32) -> (Value<'f, *mut Ref>, Value<'f, u32>) {
        let (table, b): (&RefTable, _) = (&self.env.objects.tables[table as usize], self.b());
        if !table.can_grow() {
            return (b.value(table.base.load(Relaxed)), b.value(table.len()));
        }
        let at = b.value(pointer(address(table)));
        let base = b.load_at(at, offset_of!(RefTable, base) as i32, EXTENTS);
        (base, b.load_at(at, offset_of!(RefTable, len) as i32, EXTENTS))
    }
}
