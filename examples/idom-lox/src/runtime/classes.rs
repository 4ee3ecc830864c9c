//! Classes, and their shapes.
//!
//! A shape gives each method a place in the class, and each field a place in every instance. A place
//! never changes, so an inline cache may keep it. Classes from the same declarations share a shape,
//! so a loop that declares classes makes no new ones.

use super::heap::out_of_memory;
use super::{Vm, error};
use crate::layout::*;
use crate::syntax::{ClassId, FunctionId, INIT, NameId, Program};
use hashbrown::HashMap;
use idom::{Roots, Trap};
use std::ops::Index;

pub struct Shape {
    pub name: NameId,
    /// The declarations of the superclasses and then of the class, each once.
    lineage: Vec<ClassId>,
    pub methods: HashMap<NameId, Method>,
    pub fields: HashMap<NameId, usize>,
    pub class_words: usize,
    pub instance_words: usize,
}

#[derive(Clone, Copy)]
pub struct Method {
    /// Where the class has its closure.
    pub slot: usize,
    function: FunctionId,
}

impl Shape {
    /// It starts with the fields that the methods assign, which are usually all that it needs.
    fn new(program: &Program, name: NameId, lineage: Vec<ClassId>) -> Shape {
        let (mut methods, mut fields) = (HashMap::<_, Method>::new(), HashMap::new());
        let mut class_words = INITIALIZER + 1;
        for class in lineage.iter().map(|&class| &program[class]) {
            for &function in &class.methods {
                let name = program[function].name;
                let slot = match methods.get(&name) {
                    Some(overridden) => overridden.slot,
                    None if name == INIT => INITIALIZER,
                    None => class_words,
                };
                class_words = class_words.max(slot + 1);
                methods.insert(name, Method { slot, function });
            }
            for &field in &class.fields {
                let slot = 1 + fields.len();
                fields.entry(field).or_insert(slot);
            }
        }
        Shape { name, lineage, methods, class_words, instance_words: 1 + fields.len(), fields }
    }
}

#[derive(Default)]
pub struct Shapes {
    all: Vec<Shape>,
    by_lineage: HashMap<Vec<ClassId>, ShapeId>,
    /// The shape whose instances the next collection must enlarge, and their present size.
    growing: Option<(ShapeId, usize)>,
}

impl Index<ShapeId> for Shapes {
    type Output = Shape;
    fn index(&self, shape: ShapeId) -> &Shape {
        &self.all[shape.0]
    }
}

impl Shapes {
    fn find(&mut self, program: &Program, class: ClassId, parent: Option<ShapeId>) -> ShapeId {
        let inherited = parent.map_or(&[][..], |parent| &self[parent].lineage);
        let lineage = inherited.iter().copied().filter(|&other| other != class).chain([class]);
        *self.by_lineage.entry(lineage.collect()).or_insert_with_key(|lineage| {
            self.all.push(Shape::new(program, program[class].name, lineage.clone()));
            ShapeId(self.all.len() - 1)
        })
    }

    /// Gives the slot of a new field. If [`Self::is_growing`] then, it exists after a collection.
    pub fn add_field(&mut self, id: ShapeId, name: NameId) -> usize {
        let shape = &mut self.all[id.0];
        let slot = 1 + shape.fields.len();
        shape.fields.insert(name, slot);
        if slot == shape.instance_words {
            self.growing = Some((id, slot));
            // The spare slots make the number of collections logarithmic.
            shape.instance_words += 1 + slot / 4;
        }
        slot
    }

    pub fn is_growing(&self) -> bool {
        self.growing.is_some()
    }

    pub fn words_before_growing(&self, header: Header) -> Option<usize> {
        let (shape, words) = self.growing?;
        (header.kind() == Kind::Instance && header.shape() == shape).then_some(words)
    }

    pub fn finish_growing(&mut self) {
        self.growing = None;
    }
}

/// Makes a class with the methods of `superclass`, which is [`UNDEFINED`] if there is none.
pub fn new_class(
    roots: Roots<'_>,
    vm: &mut Vm,
    memory: &mut Memory,
    declaration: usize,
    superclass: Word,
) -> Result<Word, Trap> {
    let parent = match Header::of(memory, superclass) {
        _ if superclass == UNDEFINED => None,
        header if header.kind() == Kind::Class => Some(header.shape()),
        _ => return Err(error("Superclass must be a class.")),
    };
    let id = vm.shapes.find(vm.program, ClassId(declaration), parent);
    if id.0 as Word > SHAPE_MASK {
        return Err(out_of_memory());
    }
    let mut held = [superclass];
    let class = vm.allocate(roots, memory, vm.shapes[id].class_words, &mut held)?;

    let ([superclass], shape) = (held, &vm.shapes[id]);
    let arity = shape.methods.get(&INIT).map_or(0, |init| vm.program[init.function].params.len());
    let header = Header::new(Kind::Class).with_shape(id).with_arity(arity);
    memory[class] = header.with_payload(Entry::Stub(Stub::Construct).index()).0;
    memory[class + INSTANCE_WORDS] = shape.instance_words as Word;
    for (name, inherited) in parent.iter().flat_map(|&parent| &vm.shapes[parent].methods) {
        memory[class + shape.methods[name].slot] = memory[superclass as usize + inherited.slot];
    }
    Ok(class as Word)
}

pub fn add_method(vm: &mut Vm, memory: &mut Memory, class: Word, name: usize, closure: Word) {
    let shape = &vm.shapes[Header::of(memory, class).shape()];
    memory[class as usize + shape.methods[&NameId(name)].slot] = closure;
}
